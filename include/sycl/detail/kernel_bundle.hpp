// Kernels as objects, and bundles of them. Each kernel is a device image of its own, and is
// compiled when it is first launched; so a bundle only selects kernels and carries constants. One
// that comes from OpenCL has programs instead.

#pragma once

#include <mutex>
#include <string_view>

#include "../../lockstep/compiler.hpp"
#include "context.hpp"
#include "specialization.hpp"

namespace sycl {

class kernel_id : public detail::by_reference<kernel_id> {
public:
    kernel_id() = delete;
    const char *get_name() const noexcept { return state_->name; }

private:
    friend detail::factory;
    friend detail::inside;
    explicit kernel_id(const lockstep_kernel *record) noexcept : state_(record) {}
    const void *identity() const noexcept { return state_; }

    const lockstep_kernel *state_;
};

inline std::vector<kernel_id> get_kernel_ids() {
    std::vector<kernel_id> ids;
    const auto add = [](void *data, const lockstep_kernel *record) noexcept {
        static_cast<std::vector<kernel_id> *>(data)->push_back(
            detail::factory::make<kernel_id>(record));
    };
    lockstep_kernels(add, &ids);
    return ids;
}

namespace detail {

// The stable name of a kernel's name type.
inline std::string_view type_name_of(const char *kernel_name) noexcept {
    return {kernel_name, std::strcspn(kernel_name, ".")};
}

// Whether a stable name may be that of a type that only one file can name, so that another file may
// have another type of that name. Such a name has an unnamed namespace, or the L of `static`.
constexpr bool may_be_local(const char *name) noexcept {
    for (; *name; name++)
        if ((name[0] == 'L' && name[1] >= '1' && name[1] <= '9') ||
            (name[0] == '_' && __builtin_strncmp(name, "_GLOBAL__N", 10) == 0))
            return true;
    return false;
}

// A kernel that has such a type for its name, if there is one.
template <class Name> inline const lockstep_kernel *record_named = nullptr;

// A launch calls this, and so it also runs when the launch's code is loaded.
template <class Name, class Body, class Functor>
__attribute__((constructor(101))) void note_record() {
    if (!record_named<Name>)
        record_named<Name> = lockstep::kernel_of<Name, Body, Functor>();
}

// `known` is null, or a kernel of that name, which tells the file that a local name belongs to.
inline const kernel_id *find_named(const std::vector<kernel_id> &ids, const char *name,
                                   const lockstep_kernel *known) noexcept {
    const lockstep_module *file = known && may_be_local(name) ? known->module : nullptr;
    for (const kernel_id &candidate : ids)
        if (type_name_of(candidate.get_name()) == type_name_of(name) &&
            (!file || inside::state(candidate)->module == file))
            return &candidate;
    return nullptr;
}

template <class Name> const kernel_id *find_named(const std::vector<kernel_id> &ids) noexcept {
    return find_named(ids, __builtin_sycl_unique_stable_name(Name), record_named<Name>);
}

inline std::uint64_t number_of(const kernel_id &subject, const device &where, std::uint32_t query) {
    std::uint64_t number = 0;
    check(lockstep_kernel_number(inside::state(subject), inside::state(where), query, &number));
    return number;
}

inline bool runs_on_any(const kernel_id &subject, const std::vector<device> &devices) {
    for (const device &candidate : devices)
        if (number_of(subject, candidate, LOCKSTEP_KERNEL_IS_COMPATIBLE))
            return true;
    return false;
}

struct bundle {
    context owner;
    std::vector<device> devices;
    std::vector<kernel_id> kernels;
    constant_values constants;
    list<opencl_object> programs = {};

    // Adds what `other` has for this bundle's devices.
    void add(const bundle &other) {
        for (const kernel_id &member : other.kernels)
            if (!contains(kernels, member) && runs_on_any(member, devices))
                kernels.push_back(member);
        constants.add(other.constants);
        for (const opencl_object &program : other.programs)
            add_program(program);
    }

    void add_program(const opencl_object &program) {
        for (const opencl_object &known : programs)
            if (known.get() == program.get())
                return;
        programs.add(program);
    }

    // Compiles and links its programs as far as `state`.
    void advance(bundle_state state) {
        list<void *> handles;
        for (const opencl_object &program : programs)
            handles.add(program.get());
        list<opencl_object> results;
        const auto add = [](void *data, void *program) noexcept {
            static_cast<list<opencl_object> *>(data)->add(opencl_object(program));
        };
        // The states have the numbers of the library's stages.
        check_opencl(lockstep_opencl_advance(handles.begin(), handles.size(), std::uint32_t(state),
                                             add, &results));
        programs.swap(results);
    }

    bool has_constant(const void *key) const noexcept {
        for (const kernel_id &member : kernels)
            if (lockstep_kernel_has_constant(inside::state(member), key))
                return true;
        return false;
    }
};

// An empty bundle for some of the `allowed` devices.
inline bundle bundle_for(const context &owner, const std::vector<device> &devices,
                         const std::vector<device> &allowed) {
    demand(!devices.empty(), errc::invalid, "a kernel bundle needs a device");
    bundle made{owner, {}, {}, {}};
    for (const device &member : devices) {
        demand(contains(allowed, member), errc::invalid,
               "the device does not belong to the context or the kernel bundle");
        if (!contains(made.devices, member))
            made.devices.push_back(member);
    }
    return made;
}

} // namespace detail

template <class Name> kernel_id get_kernel_id() {
    const std::vector<kernel_id> ids = get_kernel_ids();
    const kernel_id *found = detail::find_named<Name>(ids);
    detail::demand(found, errc::runtime, "no kernel has this name");
    return *found;
}

inline bool is_compatible(const std::vector<kernel_id> &ids, const device &where) {
    for (const kernel_id &one : ids)
        if (!detail::runs_on_any(one, {where}))
            return false;
    return true;
}

template <class Name> bool is_compatible(const device &where) {
    return is_compatible({get_kernel_id<Name>()}, where);
}

template <bundle_state State>
class device_image : public detail::by_reference<device_image<State>> {
public:
    device_image() = delete;

    bool has_kernel(const kernel_id &id) const noexcept { return id == kernel_; }
    bool has_kernel(const kernel_id &id, const device &where) const noexcept {
        return has_kernel(id) && is_compatible({id}, where);
    }

private:
    friend detail::factory;
    friend detail::inside;
    explicit device_image(const kernel_id &id) : kernel_(id) {}
    const void *identity() const noexcept { return detail::inside::identity(kernel_); }

    kernel_id kernel_;
};

namespace detail {

// What OpenCL was given for a bundle's files and kernels, since it must get the same each time.
class given_objects {
public:
    template <class Make> opencl_object find_or(const void *subject, Make make) {
        const std::lock_guard lock(mutex_);
        for (const entry &known : entries_)
            if (known.subject == subject)
                return known.object;
        const opencl_object made = make();
        entries_.add({subject, made});
        return made;
    }

    void forget() {
        const std::lock_guard lock(mutex_);
        list<entry>().swap(entries_);
    }

private:
    struct entry {
        const void *subject;
        opencl_object object;
    };

    std::mutex mutex_;
    list<entry> entries_;
};

template <bundle_state State> struct bundle_with_images : bundle {
    explicit bundle_with_images(const bundle &plain) : bundle(plain) {
        for (const kernel_id &member : kernels)
            images.push_back(factory::make<device_image<State>>(member));
    }

    std::vector<device_image<State>> images;
    given_objects given;
};

// A kernel has one of the two.
struct kernel_source {
    const lockstep_kernel *record;
    opencl_object opencl;
};

} // namespace detail

class kernel : public detail::backend_object<kernel> {
    using bundle = std::shared_ptr<detail::bundle_with_images<bundle_state::executable>>;

public:
    kernel() = delete;

    context get_context() const;
    kernel_bundle<bundle_state::executable> get_kernel_bundle() const;

    using backend_object::get_info;
    template <class Descriptor>
    typename Descriptor::return_type get_info(const device &where) const {
        detail::demand_member(get_context(), where);
        detail::demand(number(where, LOCKSTEP_KERNEL_IS_COMPATIBLE), errc::invalid,
                       "the kernel cannot run on the device");
        return Descriptor::of([&](std::uint32_t query) { return number(where, query); });
    }

    template <class Descriptor, class Queue, class... Rest>
    typename Descriptor::return_type ext_oneapi_get_info(const Queue &user,
                                                         const Rest &...rest) const {
        return Descriptor::of(*this, user.get_device(), rest...);
    }

private:
    friend detail::factory;
    friend detail::inside;
    kernel(const detail::kernel_source &source, bundle owner)
        : state_(source), bundle_(std::move(owner)) {}
    const void *identity() const noexcept {
        return state_.record ? state_.record : static_cast<const void *>(state_.opencl.get());
    }

    std::uint64_t number(const device &where, std::uint32_t query) const {
        const std::uint32_t place = detail::inside::state(where);
        std::uint64_t answer = 0;
        detail::check(state_.record ? lockstep_kernel_number(state_.record, place, query, &answer)
                                    : lockstep_opencl_kernel_number(state_.opencl.get(), place,
                                                                    query, &answer));
        return answer;
    }

    detail::kernel_source state_;
    bundle bundle_;
};

template <bundle_state State>
class kernel_bundle : public detail::backend_object<kernel_bundle<State>> {
    using state = detail::bundle_with_images<State>;

public:
    using device_image_iterator = const device_image<State> *;

    kernel_bundle() = delete;

    bool empty() const noexcept { return state_->kernels.empty() && state_->programs.empty(); }
    context get_context() const noexcept { return state_->owner; }
    std::vector<device> get_devices() const noexcept { return state_->devices; }
    std::vector<kernel_id> get_kernel_ids() const { return state_->kernels; }
    device_image_iterator begin() const { return state_->images.data(); }
    device_image_iterator end() const { return begin() + state_->images.size(); }

    bool has_kernel(const kernel_id &id) const noexcept {
        return detail::contains(state_->kernels, id);
    }
    bool has_kernel(const kernel_id &id, const device &where) const noexcept {
        return has_kernel(id) && is_compatible({id}, where);
    }
    template <class Name> bool has_kernel() const noexcept { return named<Name>(); }
    template <class Name> bool has_kernel(const device &where) const noexcept {
        return named<Name>() && has_kernel(*named<Name>(), where);
    }

    template <bundle_state S = State, detail::when<S == bundle_state::executable> = 0>
    kernel get_kernel(const kernel_id &id) const {
        detail::demand(has_kernel(id), errc::invalid, "the kernel is not in the bundle");
        return detail::factory::make<kernel>(detail::kernel_source{detail::inside::state(id), {}},
                                             state_);
    }
    template <class Name> kernel get_kernel() const { return get_kernel(get_kernel_id<Name>()); }

    bool contains_specialization_constants() const noexcept {
        return state_->has_constant(nullptr);
    }
    bool native_specialization_constant() const noexcept {
        return contains_specialization_constants();
    }
    template <auto &Id> bool has_specialization_constant() const noexcept {
        return state_->has_constant(std::addressof(detail::constant<Id>::bytes()));
    }
    template <auto &Id, bundle_state S = State, detail::when<S == bundle_state::input> = 0>
    void set_specialization_constant(detail::constant_type<Id> value) {
        state_->constants.template set<Id>(value);
        state_->given.forget();
    }
    template <auto &Id> detail::constant_type<Id> get_specialization_constant() const {
        return state_->constants.template get<Id>();
    }

private:
    friend detail::factory;
    friend detail::inside;
    explicit kernel_bundle(std::shared_ptr<state> shared) : state_(std::move(shared)) {}
    explicit kernel_bundle(const detail::bundle &plain) : state_(new state(plain)) {}
    const void *identity() const noexcept { return state_.get(); }

    template <class Name> const kernel_id *named() const noexcept {
        return detail::find_named<Name>(state_->kernels);
    }

    std::shared_ptr<state> state_;
};

inline kernel_bundle<bundle_state::executable> kernel::get_kernel_bundle() const {
    return detail::factory::make<kernel_bundle<bundle_state::executable>>(bundle_);
}

inline context kernel::get_context() const { return bundle_->owner; }

namespace detail {

template <class Kernel> std::string attributes_of(const Kernel &subject) {
    if (void *handle = inside::state(subject).opencl.get())
        return opencl_info<std::string>(handle, query::kernel_attributes);
    std::string text;
    const auto assign = [](void *data, const char *start, std::uint64_t size) noexcept {
        static_cast<std::string *>(data)->assign(start, size);
    };
    const device where = subject.get_kernel_bundle().get_devices()[0];
    check(lockstep_kernel_attributes(inside::state(subject).record, inside::state(where), assign,
                                     &text));
    return text;
}

template <class Kernel> std::uint32_t arguments_of(const Kernel &subject) {
    void *handle = inside::state(subject).opencl.get();
    demand(handle, errc::invalid, "a kernel that is written in C++ has no arguments");
    return opencl_info<std::uint32_t>(handle, query::kernel_arguments);
}

} // namespace detail

namespace info::kernel {
LOCKSTEP_INFO(num_args, std::uint32_t, detail::arguments_of(self))
LOCKSTEP_INFO(attributes, std::string, detail::attributes_of(self))
} // namespace info::kernel

// Here `self` is a function that answers a `lockstep_kernel_query`.
namespace info::kernel_device_specific {
LOCKSTEP_INFO(global_work_size, range<3>,
              (detail::fail(errc::invalid, "the kernel is not a built-in one"), return_type()))
LOCKSTEP_INFO(work_group_size, std::size_t, self(LOCKSTEP_KERNEL_GROUP_SIZE))
LOCKSTEP_INFO(compile_work_group_size, range<3>,
              {self(LOCKSTEP_KERNEL_REQUIRED_EXTENT + 2), self(LOCKSTEP_KERNEL_REQUIRED_EXTENT + 1),
               self(LOCKSTEP_KERNEL_REQUIRED_EXTENT)})
LOCKSTEP_INFO(preferred_work_group_size_multiple, std::size_t, self(LOCKSTEP_KERNEL_SUB_GROUP_SIZE))
LOCKSTEP_INFO(private_mem_size, std::size_t, 0)
LOCKSTEP_INFO(max_sub_group_size, std::uint32_t, return_type(self(LOCKSTEP_KERNEL_SUB_GROUP_SIZE)))
LOCKSTEP_INFO(max_num_sub_groups, std::uint32_t,
              return_type((work_group_size::of(self) - 1) / max_sub_group_size::of(self) + 1))
LOCKSTEP_INFO(compile_num_sub_groups, std::uint32_t, 0)
LOCKSTEP_INFO(compile_sub_group_size, std::uint32_t,
              return_type(self(LOCKSTEP_KERNEL_REQUIRED_SUB_GROUP_SIZE)))
} // namespace info::kernel_device_specific

} // namespace sycl

template <> struct std::hash<sycl::kernel_id> : sycl::detail::identity_hash {};
template <> struct std::hash<sycl::kernel> : sycl::detail::identity_hash {};
template <sycl::bundle_state State>
struct std::hash<sycl::device_image<State>> : sycl::detail::identity_hash {};
template <sycl::bundle_state State>
struct std::hash<sycl::kernel_bundle<State>> : sycl::detail::identity_hash {};
