// Accessors to local memory.

#pragma once

#include "buffer_state.hpp"
#include "elements.hpp"

namespace sycl {

namespace detail {

// Reserves local memory in a command group, and gives its offset. See handler.hpp.
inline std::size_t reserve_local(handler &commands, std::size_t size, std::size_t align);

// The compiler knows this class by its name, and the library reads its first member.
template <class T, int Dims> class LOCKSTEP_VERSIONED local_storage {
    static constexpr int N = at_least_one<Dims>;

public:
    local_storage() = default;

    template <int D = Dims, when<D == 0> = 0>
    local_storage(handler &commands, const property_list & = {}) {
        reserve(range<1>(1), commands);
    }
    template <int D = Dims, when<D != 0> = 0>
    local_storage(range<N> extent, handler &commands, const property_list & = {}) {
        reserve(extent, commands);
    }

    template <class Property> bool has_property() const noexcept { return false; }
    template <class Property> Property get_property() const {
        return property_list().get_property<Property>();
    }

    local_ptr<T> get_pointer() const noexcept { return local_ptr<T>(first()); }

protected:
    friend inside;
    template <class, int> friend class local_storage;

    template <class U> void share(const local_storage<U, Dims> &other) noexcept {
        offset_ = other.offset_;
        extent_ = other.extent_;
        identity_ = other.identity_;
    }

    T *first() const noexcept {
        if (__lockstep_is_device()) {
            void *start = static_cast<char *>(__lockstep_local_memory()) + offset_;
            return static_cast<T *>(start);
        }
        return nullptr;
    }
    const range<N> &extent() const noexcept { return extent_; }
    const range<N> &whole() const noexcept { return extent_; }
    std::uint64_t identity() const noexcept { return identity_; }

private:
    void reserve(range<N> extent, handler &commands) {
        offset_ = std::uint32_t(reserve_local(commands, bytes_of(extent, sizeof(T)), alignof(T)));
        extent_ = extent;
        identity_ = lockstep_serial();
    }

    std::uint64_t identity_ = 0;
    std::uint32_t offset_ = 0;
    range<N> extent_;
};

template <class T, int Dims, bool IsAtomic = false>
using local_elements = elements<local_storage<T, Dims>, T, Dims,
                                element_reference<T, IsAtomic, access::address_space::local_space>>;

} // namespace detail

template <class T, int Dims> class local_accessor : public detail::local_elements<T, Dims> {
    using base = detail::local_elements<T, Dims>;

public:
    template <access::decorated Decorated> using accessor_ptr = local_ptr<T, Decorated>;

    using base::base;
    local_accessor() = default;
    template <class U, detail::when<std::is_same_v<const U, T> && !std::is_const_v<U>> = 0>
    local_accessor(const local_accessor<U, Dims> &other) noexcept {
        this->share(other);
    }

    LOCKSTEP_ASSIGN_ELEMENT(local_accessor)

    template <access::decorated Decorated> accessor_ptr<Decorated> get_multi_ptr() const noexcept {
        return accessor_ptr<Decorated>(this->first());
    }
};

// Its spelling in SYCL 1.2.1.
template <class T, int Dims, access_mode Mode, access::placeholder Placeholder>
class accessor<T, Dims, Mode, target::local, Placeholder>
    : public detail::local_elements<T, Dims, Mode == access_mode::atomic> {
    using base = detail::local_elements<T, Dims, Mode == access_mode::atomic>;

public:
    using base::base;

    LOCKSTEP_ASSIGN_ELEMENT(accessor)
};

} // namespace sycl

template <class T, int Dims>
struct std::hash<sycl::local_accessor<T, Dims>> : sycl::detail::identity_hash {};
