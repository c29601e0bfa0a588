// Pointers that name an address space. The compiler infers address spaces by itself, so these only
// wrap a plain pointer, and decorated types are the same as undecorated ones.

#pragma once

#include <cstddef>
#include <iterator>

#include "../../lockstep/compiler.hpp"
#include "access.hpp"
#include "index.hpp"

extern "C" __attribute__((const)) int __lockstep_address_space(const void *) noexcept;

namespace sycl {

using addrspace = access::address_space;
inline constexpr addrspace addrspace_global = addrspace::global_space;
inline constexpr addrspace addrspace_local = addrspace::local_space;
inline constexpr addrspace addrspace_private = addrspace::private_space;
inline constexpr addrspace addrspace_generic = addrspace::generic_space;

template <class T> struct remove_decoration {
    using type = T;
};
template <class T> using remove_decoration_t = typename remove_decoration<T>::type;

namespace detail {

// Whether a pointer to `From` may become one to `To` unasked: by gaining const, or losing its type.
template <class From, class To>
inline constexpr bool widens_element =
    (std::is_void_v<To> || std::is_same_v<std::remove_cv_t<From>, std::remove_cv_t<To>>) &&
    (std::is_const_v<To> || !std::is_const_v<From>);

constexpr bool widens_space(addrspace from, addrspace to) {
    return from == to || (to == addrspace_generic && from != addrspace::constant_space);
}

constexpr addrspace space_of(target memory) {
    return memory == target::local             ? addrspace_local
           : memory == target::constant_buffer ? addrspace::constant_space
                                               : addrspace_global;
}

template <class T, access_mode Mode>
using element_through = std::conditional_t<Mode == access_mode::read, const T, T>;

} // namespace detail

// Comparison and the distance of two pointers are the built-in ones, through the conversion.
template <class T, addrspace Space, access::decorated Decorated = access::decorated::legacy>
class multi_ptr {
    static constexpr bool is_legacy = Decorated == access::decorated::legacy;

    template <class From, addrspace FromSpace>
    static constexpr bool widens =
        detail::widens_element<From, T> && detail::widens_space(FromSpace, Space);
    template <class From, addrspace FromSpace>
    static constexpr bool narrows =
        !widens<From, FromSpace> && (FromSpace == Space || FromSpace == addrspace_generic) &&
        (detail::widens_element<From, T> ||
         (std::is_void_v<From> && (std::is_const_v<T> || !std::is_const_v<From>)));
    // Older code points at what it only reads without saying const.
    template <class From, access_mode Mode, target Target>
    static constexpr bool views =
        Target != target::host_task && Target != target::host_buffer &&
        widens<std::conditional_t<is_legacy || Target == target::constant_buffer, From,
                                  detail::element_through<From, Mode>>,
               detail::space_of(Target)>;

public:
    static constexpr bool is_decorated = Decorated == access::decorated::yes;
    static constexpr addrspace address_space = Space;

    using value_type = T;
    using element_type = T;
    using pointer = T *;
    using reference = std::add_lvalue_reference_t<T>;
    using iterator_category = std::random_access_iterator_tag;
    using difference_type = std::ptrdiff_t;
    using pointer_t = pointer;
    using const_pointer_t = const T *;
    using reference_t = reference;
    using const_reference_t = std::add_lvalue_reference_t<const T>;

    multi_ptr() = default;
    constexpr multi_ptr(std::nullptr_t) noexcept {}
    template <bool Legacy = is_legacy, detail::when<Legacy> = 0>
    constexpr multi_ptr(pointer address) noexcept : address_(address) {}
    template <bool Legacy = is_legacy, detail::when<!Legacy> = 0>
    constexpr explicit multi_ptr(pointer address) noexcept : address_(address) {}

    template <class U, addrspace S, access::decorated D, detail::when<widens<U, S>> = 0>
    constexpr multi_ptr(const multi_ptr<U, S, D> &other) noexcept : address_(other.get()) {}
    template <class U, addrspace S, access::decorated D, detail::when<narrows<U, S>> = 0>
    constexpr explicit multi_ptr(const multi_ptr<U, S, D> &other) noexcept
        : address_(static_cast<pointer>(other.get())) {}

    template <class U, int Dims, access_mode Mode, target Target, access::placeholder Placeholder,
              detail::when<views<U, Mode, Target>> = 0>
    multi_ptr(const accessor<U, Dims, Mode, Target, Placeholder> &memory)
        : address_(const_cast<U *>(static_cast<const U *>(memory.get_pointer()))) {}
    template <class U, int Dims, detail::when<widens<U, addrspace_local>> = 0>
    multi_ptr(const local_accessor<U, Dims> &memory)
        : address_(static_cast<U *>(memory.get_pointer())) {}

    constexpr pointer get() const noexcept { return address_; }
    constexpr pointer get_raw() const noexcept { return address_; }
    constexpr pointer get_decorated() const noexcept { return address_; }
    constexpr operator pointer() const noexcept { return address_; }
    constexpr pointer operator->() const noexcept { return address_; }
    constexpr reference operator*() const noexcept { return *address_; }
    constexpr reference operator[](difference_type index) const noexcept { return address_[index]; }

    // A hint that the hardware's own prefetching makes needless.
    void prefetch(std::size_t) const noexcept {}

    friend constexpr multi_ptr operator+(const multi_ptr &p, difference_type n) noexcept {
        return multi_ptr(p.address_ + n);
    }
    friend constexpr multi_ptr operator+(difference_type n, const multi_ptr &p) noexcept {
        return p + n;
    }
    friend constexpr multi_ptr operator-(const multi_ptr &p, difference_type n) noexcept {
        return multi_ptr(p.address_ - n);
    }
    friend constexpr multi_ptr &operator+=(multi_ptr &p, difference_type n) noexcept {
        return p = p + n;
    }
    friend constexpr multi_ptr &operator-=(multi_ptr &p, difference_type n) noexcept {
        return p = p - n;
    }
    friend constexpr multi_ptr &operator++(multi_ptr &p) noexcept { return p += 1; }
    friend constexpr multi_ptr &operator--(multi_ptr &p) noexcept { return p -= 1; }
    friend constexpr multi_ptr operator++(multi_ptr &p, int) noexcept {
        return multi_ptr(p.address_++);
    }
    friend constexpr multi_ptr operator--(multi_ptr &p, int) noexcept {
        return multi_ptr(p.address_--);
    }

    // Null comes before every address.
    friend bool operator<(const multi_ptr &, std::nullptr_t) noexcept { return false; }
    friend bool operator>(const multi_ptr &p, std::nullptr_t) noexcept { return p.address_; }
    friend bool operator<=(const multi_ptr &p, std::nullptr_t) noexcept { return !p.address_; }
    friend bool operator>=(const multi_ptr &, std::nullptr_t) noexcept { return true; }
    friend bool operator<(std::nullptr_t, const multi_ptr &p) noexcept { return p.address_; }
    friend bool operator>(std::nullptr_t, const multi_ptr &) noexcept { return false; }
    friend bool operator<=(std::nullptr_t, const multi_ptr &) noexcept { return true; }
    friend bool operator>=(std::nullptr_t, const multi_ptr &p) noexcept { return !p.address_; }

private:
    pointer address_ = nullptr;
};

template <class T, int Dims, access_mode Mode, target Target, access::placeholder Placeholder>
multi_ptr(accessor<T, Dims, Mode, Target, Placeholder>)
    -> multi_ptr<detail::element_through<T, Mode>, detail::space_of(Target), access::decorated::no>;
template <class T, int Dims>
multi_ptr(local_accessor<T, Dims>) -> multi_ptr<T, addrspace_local, access::decorated::no>;

#define LOCKSTEP_POINTERS(space)                                                                   \
    template <class T, access::decorated Decorated = access::decorated::legacy>                    \
    using space##_ptr = multi_ptr<T, addrspace::space##_space, Decorated>;                         \
    template <class T> using raw_##space##_ptr = space##_ptr<T, access::decorated::no>;            \
    template <class T> using decorated_##space##_ptr = space##_ptr<T, access::decorated::yes>;
LOCKSTEP_POINTERS(global)
LOCKSTEP_POINTERS(local)
LOCKSTEP_POINTERS(private)
LOCKSTEP_POINTERS(generic)
LOCKSTEP_POINTERS(constant)
#undef LOCKSTEP_POINTERS

template <class T, access::decorated Decorated = access::decorated::legacy>
using device_ptr = global_ptr<T, Decorated>;
template <class T, access::decorated Decorated = access::decorated::legacy>
using host_ptr = global_ptr<T, Decorated>;

// Gives null for an address in another space.
template <addrspace Space, access::decorated Decorated, class T>
multi_ptr<T, Space, Decorated> address_space_cast(T *address) noexcept {
    // The vocabulary counts constant memory as global.
    constexpr int number = Space == addrspace_private ? 0 : Space == addrspace_local ? 3 : 1;
    if constexpr (Space != addrspace_generic) {
        if (__lockstep_is_device() && __lockstep_address_space(address) != number)
            return nullptr;
    }
    return multi_ptr<T, Space, Decorated>(address);
}

template <class T, addrspace Space, access::decorated Decorated = access::decorated::legacy>
multi_ptr<T, Space, Decorated> make_ptr(typename multi_ptr<T, Space, Decorated>::pointer address) {
    return multi_ptr<T, Space, Decorated>(address);
}

} // namespace sycl
