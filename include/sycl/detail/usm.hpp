// Unified shared memory.

#pragma once

#include "queue.hpp"

namespace sycl {

namespace usm {
enum class alloc {
    host = LOCKSTEP_MEMORY_HOST,
    device = LOCKSTEP_MEMORY_DEVICE,
    shared = LOCKSTEP_MEMORY_SHARED,
    unknown
};
} // namespace usm

namespace detail {

template <class T>
T *allocate(std::size_t align, std::size_t count, const device &where, const context &owner,
            usm::alloc kind) {
    using element = std::conditional_t<std::is_void_v<T>, char, T>;
    if (kind != usm::alloc::host)
        demand_member(owner, where);
    if (kind == usm::alloc::unknown || count > SIZE_MAX / sizeof(element) || (align & (align - 1)))
        return nullptr;
    device home = where;
    // Host memory that suits a GPU suits every device.
    for (const device &member : inside::state(owner)->devices)
        if (kind == usm::alloc::host && !is_on_host(member))
            home = member;
    const lockstep_origin origin{std::uint32_t(kind), inside::state(home), inside::identity(owner)};
    return static_cast<T *>(lockstep_allocate(&origin, count * sizeof(element),
                                              align < alignof(element) ? alignof(element) : align));
}

inline bool find_origin(const void *address, const context &owner, lockstep_origin &origin) {
    return lockstep_origin_of(address, &origin) && origin.context == inside::identity(owner);
}

} // namespace detail

// Each function counts bytes if it is given no type.

template <class T = void>
T *aligned_alloc(std::size_t align, std::size_t count, const device &where, const context &owner,
                 usm::alloc kind, const property_list & = {}) {
    return detail::allocate<T>(align, count, where, owner, kind);
}
template <class T = void>
T *aligned_alloc(std::size_t align, std::size_t count, const queue &user, usm::alloc kind,
                 const property_list & = {}) {
    return detail::allocate<T>(align, count, user.get_device(), user.get_context(), kind);
}
template <class T = void>
T *malloc(std::size_t count, const device &where, const context &owner, usm::alloc kind,
          const property_list & = {}) {
    return detail::allocate<T>(0, count, where, owner, kind);
}
template <class T = void>
T *malloc(std::size_t count, const queue &user, usm::alloc kind, const property_list & = {}) {
    return sycl::aligned_alloc<T>(0, count, user, kind);
}

// The arguments after `kind` are the parameters that name the context, and maybe the device.
#define LOCKSTEP_ALLOCATORS(kind, where, ...)                                                      \
    template <class T = void>                                                                      \
    T *aligned_alloc_##kind(std::size_t align, std::size_t count, __VA_ARGS__,                     \
                            const property_list & = {}) {                                          \
        return detail::allocate<T>(align, count, where, owner, usm::alloc::kind);                  \
    }                                                                                              \
    template <class T = void>                                                                      \
    T *aligned_alloc_##kind(std::size_t align, std::size_t count, const queue &user,               \
                            const property_list & = {}) {                                          \
        return sycl::aligned_alloc<T>(align, count, user, usm::alloc::kind);                       \
    }                                                                                              \
    template <class T = void>                                                                      \
    T *malloc_##kind(std::size_t count, __VA_ARGS__, const property_list & = {}) {                 \
        return detail::allocate<T>(0, count, where, owner, usm::alloc::kind);                      \
    }                                                                                              \
    template <class T = void>                                                                      \
    T *malloc_##kind(std::size_t count, const queue &user, const property_list & = {}) {           \
        return sycl::aligned_alloc<T>(0, count, user, usm::alloc::kind);                           \
    }
LOCKSTEP_ALLOCATORS(device, where, const device &where, const context &owner)
LOCKSTEP_ALLOCATORS(shared, where, const device &where, const context &owner)
LOCKSTEP_ALLOCATORS(host, owner.get_devices()[0], const context &owner)
#undef LOCKSTEP_ALLOCATORS

inline void free(void *address, const context &) { detail::check(lockstep_free(address)); }
inline void free(void *address, const queue &) { detail::check(lockstep_free(address)); }

inline usm::alloc get_pointer_type(const void *address, const context &owner) {
    lockstep_origin origin;
    return detail::find_origin(address, owner, origin) ? usm::alloc(origin.kind)
                                                       : usm::alloc::unknown;
}

inline device get_pointer_device(const void *address, const context &owner) {
    lockstep_origin origin;
    detail::demand(detail::find_origin(address, owner, origin), errc::invalid,
                   "the pointer is not within an allocation of this context");
    if (origin.kind == LOCKSTEP_MEMORY_HOST)
        return owner.get_devices()[0];
    return device::get_devices()[origin.device];
}

template <class T, usm::alloc Kind, std::size_t Alignment = 0>
class LOCKSTEP_VERSIONED usm_allocator {
    static_assert(Kind != usm::alloc::device, "the host cannot make objects in device memory");

public:
    using value_type = T;
    using propagate_on_container_copy_assignment = std::true_type;
    using propagate_on_container_move_assignment = std::true_type;
    using propagate_on_container_swap = std::true_type;

    template <class U> struct rebind {
        using other = usm_allocator<U, Kind, Alignment>;
    };

    usm_allocator() = delete;
    usm_allocator(const context &owner, const device &where, const property_list & = {})
        : owner_(owner), where_(where) {
        if (Kind != usm::alloc::host)
            detail::demand_member(owner, where);
    }
    usm_allocator(const queue &user, const property_list & = {})
        : usm_allocator(user.get_context(), user.get_device()) {}
    // There is no move, since a container goes on using an allocator that it has moved from.
    usm_allocator(const usm_allocator &) = default;
    usm_allocator &operator=(const usm_allocator &) = default;
    template <class U>
    usm_allocator(const usm_allocator<U, Kind, Alignment> &other) noexcept
        : owner_(other.owner_), where_(other.where_) {}

    T *allocate(std::size_t count) {
        T *memory = detail::allocate<T>(Alignment, count, where_, owner_, Kind);
        detail::demand(memory || count == 0, errc::memory_allocation,
                       "usm_allocator cannot allocate that much");
        return memory;
    }
    void deallocate(T *memory, std::size_t) { sycl::free(memory, owner_); }

    template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
    bool operator==(const usm_allocator<U, OtherKind, OtherAlignment> &other) const noexcept {
        return Kind == OtherKind && Alignment == OtherAlignment && owner_ == other.owner_ &&
               where_ == other.where_;
    }
    template <class U, usm::alloc OtherKind, std::size_t OtherAlignment>
    bool operator!=(const usm_allocator<U, OtherKind, OtherAlignment> &other) const noexcept {
        return !(*this == other);
    }

private:
    template <class, usm::alloc, std::size_t> friend class usm_allocator;

    context owner_;
    device where_;
};

} // namespace sycl
