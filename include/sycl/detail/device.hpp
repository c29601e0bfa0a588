// The platform, its devices, and the ways to choose one.

#pragma once

#include <vector>

#include "opencl_object.hpp"

namespace sycl {

enum class aspect {
#pragma push_macro("__SYCL_ASPECT")
#undef __SYCL_ASPECT
#define __SYCL_ASPECT(name, number) name = number,
#include "../info/aspects.def"
#pragma pop_macro("__SYCL_ASPECT")
};

// An executable may meet a later library, with devices of any kind.
template <aspect Aspect> struct any_device_has : std::true_type {};
template <aspect Aspect> struct all_devices_have : std::false_type {};
template <aspect Aspect> inline constexpr bool any_device_has_v = any_device_has<Aspect>::value;
template <aspect Aspect> inline constexpr bool all_devices_have_v = all_devices_have<Aspect>::value;

namespace info {

enum class device_type { cpu, gpu, accelerator, custom, automatic, host, all };
enum class partition_property {
    no_partition,
    partition_equally,
    partition_by_counts,
    partition_by_affinity_domain
};
enum class partition_affinity_domain {
    not_applicable,
    numa,
    L4_cache,
    L3_cache,
    L2_cache,
    L1_cache,
    next_partitionable
};

} // namespace info

class device;
class platform;

namespace ext::oneapi {
enum class peer_access { access_supported, atomics_supported };
} // namespace ext::oneapi

namespace detail {

template <class Selector>
using when_selector = when<std::is_invocable_r_v<int, const Selector &, const device &>>;

// The last bit stands for all aspects that no device has.
constexpr std::uint64_t bit_of(aspect which) noexcept {
    return 1ull << (int(which) < 63 ? int(which) : 63);
}

inline std::uint32_t device_count() {
    std::uint32_t count = 0;
    check(lockstep_device_count(LOCKSTEP_INTERFACE_VERSION, &count));
    return count;
}

} // namespace detail

int default_selector_v(const device &candidate);

class device : public detail::backend_object<device> {
public:
    device() : device(default_selector_v) {}

    template <class Selector, detail::when_selector<Selector> = 0>
    explicit device(const Selector &selector) : state_(0) {
        int best = -1;
        for (std::uint32_t index = 0, count = detail::device_count(); index < count; index++) {
            if (const int score = selector(device(numbered{index})); score > best) {
                best = score;
                state_ = index;
            }
        }
        detail::demand(best >= 0, errc::runtime,
                       "no device matches the selector. `lockstep devices` lists them, and with "
                       "LOCKSTEP_CPU_AS_GPU=1 the CPU answers as a GPU");
    }

    bool is_cpu() const { return has(aspect::cpu); }
    bool is_gpu() const { return has(aspect::gpu); }
    bool is_accelerator() const { return has(aspect::accelerator); }
    bool is_host() const { return false; }

    platform get_platform() const;

    bool has(aspect wanted) const {
        return lockstep_device_number(state_, LOCKSTEP_DEVICE_ASPECTS) & detail::bit_of(wanted);
    }
    bool has_extension(const std::string &name) const {
        return detail::lists(detail::opencl_device(state_), detail::query::device_extensions, name);
    }

    // See device_architecture.hpp.
    template <class Architecture> bool ext_oneapi_architecture_is(Architecture wanted) const {
        return is_of_architecture(*this, wanted);
    }

    // Neither device can follow a pointer to the device memory of the other.
    bool ext_oneapi_can_access_peer(const device &, ext::oneapi::peer_access = {}) const {
        return false;
    }
    void ext_oneapi_enable_peer_access(const device &) const {
        detail::fail(errc::invalid, "the device cannot access that peer");
    }
    void ext_oneapi_disable_peer_access(const device &) const {
        detail::fail(errc::invalid, "access to that peer is not enabled");
    }

    template <info::partition_property, class How = std::vector<std::size_t>>
    std::vector<device> create_sub_devices(const How &) const {
        detail::fail(errc::feature_not_supported, "the device cannot be partitioned");
    }

    LOCKSTEP_APART static std::vector<device>
    get_devices(info::device_type type = info::device_type::all) {
        if (type == info::device_type::automatic)
            return {device()};
        std::vector<device> found;
        for (std::uint32_t index = 0, count = detail::device_count(); index < count; index++) {
            const device candidate(numbered{index});
            // The first types have the numbers of their aspects.
            if (type == info::device_type::all ||
                (type <= info::device_type::custom && candidate.has(aspect(type))))
                found.push_back(candidate);
        }
        return found;
    }

private:
    friend detail::inside;
    struct numbered {
        std::uint32_t index;
    };
    explicit device(numbered number) : state_(number.index) {}
    std::uint32_t identity() const noexcept { return state_; }

    std::uint32_t state_;
};

class platform : public detail::backend_object<platform> {
public:
    platform() {}
    template <class Selector, detail::when_selector<Selector> = 0>
    explicit platform(const Selector &selector) : platform(device(selector).get_platform()) {}

    std::vector<device> get_devices(info::device_type type = info::device_type::all) const {
        return device::get_devices(type);
    }

    bool has(aspect wanted) const {
        for (const device &member : get_devices())
            if (!member.has(wanted))
                return false;
        return true;
    }
    bool has_extension(const std::string &name) const {
        return detail::lists(lockstep_opencl_platform(), detail::query::platform_extensions, name);
    }
    bool is_host() const { return false; }

    context khr_get_default_context() const;
    context ext_oneapi_get_default_context() const;

    static std::vector<platform> get_platforms() { return {platform()}; }

private:
    friend detail::inside;
    int identity() const noexcept { return 0; }
};

inline platform device::get_platform() const { return {}; }

namespace detail {

inline std::uint64_t number_of(const device &subject, std::uint32_t query) {
    return lockstep_device_number(inside::state(subject), query);
}

// True of the CPU even while it answers as a GPU.
inline bool is_on_host(const device &subject) {
    return number_of(subject, LOCKSTEP_DEVICE_IS_HOST_MEMORY);
}

inline int score_if(bool suits, const device &candidate) {
    return suits ? int(number_of(candidate, LOCKSTEP_DEVICE_PREFERENCE)) : -1;
}

} // namespace detail

// They are functions, so that `?:` can choose between them.
inline int default_selector_v(const device &candidate) { return detail::score_if(true, candidate); }
inline int cpu_selector_v(const device &candidate) {
    return detail::score_if(detail::is_on_host(candidate), candidate);
}
inline int gpu_selector_v(const device &candidate) {
    return detail::score_if(candidate.is_gpu(), candidate);
}
inline int accelerator_selector_v(const device &candidate) {
    return detail::score_if(candidate.is_accelerator(), candidate);
}

namespace detail {

struct aspect_filter {
    std::uint64_t wanted = 0, denied = 0;

    int operator()(const device &candidate) const {
        const std::uint64_t aspects = number_of(candidate, LOCKSTEP_DEVICE_ASPECTS);
        return score_if((aspects & wanted) == wanted && (aspects & denied) == 0, candidate);
    }
};

} // namespace detail

inline detail::aspect_filter aspect_selector(const std::vector<aspect> &wanted,
                                             const std::vector<aspect> &denied = {}) {
    detail::aspect_filter filter;
    for (const aspect one : wanted)
        filter.wanted |= detail::bit_of(one);
    for (const aspect one : denied)
        filter.denied |= detail::bit_of(one);
    return filter;
}

template <class... Rest> detail::aspect_filter aspect_selector(aspect first, Rest... rest) {
    return aspect_selector(std::vector<aspect>{first, rest...});
}

template <aspect... Wanted> detail::aspect_filter aspect_selector() {
    return aspect_selector(std::vector<aspect>{Wanted...});
}

// The selectors of SYCL 1.2.1.
class device_selector {
public:
    device_selector() = default;
    device_selector(const device_selector &) = default;
    device_selector &operator=(const device_selector &) = default;
    virtual ~device_selector() = default;

    virtual int operator()(const device &candidate) const = 0;
    device select_device() const { return device(*this); }
};

#define LOCKSTEP_SELECTOR(name, score)                                                             \
    class name : public device_selector {                                                          \
    public:                                                                                        \
        int operator()(const device &candidate) const override { return score(candidate); }        \
    };
LOCKSTEP_SELECTOR(default_selector, default_selector_v)
LOCKSTEP_SELECTOR(cpu_selector, cpu_selector_v)
LOCKSTEP_SELECTOR(gpu_selector, gpu_selector_v)
LOCKSTEP_SELECTOR(accelerator_selector, accelerator_selector_v)
LOCKSTEP_SELECTOR(host_selector, cpu_selector_v)
#undef LOCKSTEP_SELECTOR

} // namespace sycl

template <> struct std::hash<sycl::device> : sycl::detail::identity_hash {};
template <> struct std::hash<sycl::platform> : sycl::detail::identity_hash {};
