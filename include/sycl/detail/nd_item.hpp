// A work-item's place in an nd_range. It holds nothing: each member asks the device.

#pragma once

#include "group.hpp"
#include "sub_group.hpp"

namespace sycl {

namespace ext::oneapi::experimental {
template <int Dims> class root_group;
} // namespace ext::oneapi::experimental

template <int Dims = 1> class nd_item : public detail::group_operations<Dims> {
public:
    static constexpr int dimensions = Dims;

    nd_item() = delete;

#define LOCKSTEP_MEMBER(Result, name, query)                                                       \
    Result<Dims> name() const noexcept { return detail::here::query<Dims>(); }                     \
    std::size_t name(int dimension) const noexcept { return name()[dimension]; }
    LOCKSTEP_MEMBER(id, get_global_id, global_id)
    LOCKSTEP_MEMBER(id, get_local_id, local_id)
    LOCKSTEP_MEMBER(id, get_offset, global_offset)
    LOCKSTEP_MEMBER(range, get_global_range, global_size)
    LOCKSTEP_MEMBER(range, get_local_range, local_size)
    LOCKSTEP_MEMBER(range, get_group_range, num_groups)
#undef LOCKSTEP_MEMBER

    group<Dims> get_group() const noexcept {
        return detail::factory::make<group<Dims>>(get_local_range());
    }
    std::size_t get_group(int dimension) const noexcept {
        return detail::here::group_id<Dims>()[dimension];
    }
    sub_group get_sub_group() const noexcept { return detail::factory::make<sub_group>(nullptr); }
    template <int N = Dims> auto ext_oneapi_get_root_group() const noexcept {
        return detail::factory::make<ext::oneapi::experimental::root_group<N>>(*this);
    }
    nd_range<Dims> get_nd_range() const noexcept {
        return {get_global_range(), get_local_range(), get_offset()};
    }

    std::size_t get_global_linear_id() const noexcept {
        return detail::linearize(get_global_id() - get_offset(), get_global_range());
    }
    std::size_t get_local_linear_id() const noexcept {
        return detail::here::local_linear_id<Dims>();
    }
    std::size_t get_group_linear_id() const noexcept { return get_group().get_group_linear_id(); }

    void
    barrier(access::fence_space fenced = access::fence_space::global_and_local) const noexcept {
        if (__lockstep_is_device())
            __lockstep_note_fenced(int(fenced) + 1);
        detail::barrier<memory_scope::work_group>();
    }

    friend bool operator==(const nd_item &, const nd_item &) noexcept { return true; }
    friend bool operator!=(const nd_item &, const nd_item &) noexcept { return false; }

private:
    friend detail::factory;
    explicit nd_item(std::nullptr_t) noexcept {}
};

} // namespace sycl
