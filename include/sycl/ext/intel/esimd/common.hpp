// The marks of ESIMD code, its element types, and its hints about memory.

#pragma once

#include "../../../sycl.hpp"

#define SYCL_ESIMD_KERNEL LOCKSTEP_ANNOTATE(sycl_explicit_simd)
#define SYCL_ESIMD_FUNCTION LOCKSTEP_ANNOTATE(sycl_explicit_simd)
#define ESIMD_INLINE inline __attribute__((always_inline))
#define ESIMD_NOINLINE __attribute__((noinline))

namespace sycl::ext::intel::esimd {

template <class T, int N> class simd;
template <int N> class simd_mask;
template <class Base, class Region> class simd_view;

namespace detail {

using sycl::detail::when;

// How an element is held in one of Clang's vectors.
template <class T>
using raw_t = std::conditional_t<
    __is_same(T, half), _Float16,
    std::conditional_t<__is_same(T, oneapi::bfloat16), std::uint16_t, std::remove_cv_t<T>>>;

// Clang would align a vector to its whole size, which no kernel argument can be.
template <class T, int N> struct raw_vector {
    using type __attribute__((ext_vector_type(N), aligned(sizeof(T)))) = raw_t<T>;
};
template <class T, int N> using vector_type_t = typename raw_vector<T, N>::type;

template <class T>
inline constexpr bool is_narrow_float = __is_same(T, half) || __is_same(T, oneapi::bfloat16);
template <class T>
inline constexpr bool is_scalar = sycl::detail::is_number<T> || is_narrow_float<T>;

// The base of every simd, mask and view.
struct any_vector {};
template <class T> inline constexpr bool is_vector = std::is_base_of_v<any_vector, T>;

// What an operand has in it. A scalar has the length 0.
template <class T, bool = is_vector<T>> struct operand {
    using element = T;
    static constexpr int length = 0;
    static constexpr bool is_mask = false, is_view = false;
};
template <class T> struct operand<T, true> {
    using element = typename T::element_type;
    static constexpr int length = T::length;
    static constexpr bool is_mask = T::is_mask, is_view = T::is_view;
};
template <class T> using element_t = typename operand<T>::element;
template <class... T> inline constexpr int length_of = std::max({operand<T>::length...});
template <class T> inline constexpr bool is_operand = is_vector<T> || is_scalar<T>;

// `v[i]` is a view, and stands for a scalar beside longer vectors.
template <class T>
inline constexpr bool acts_as_scalar =
    is_scalar<T> || (operand<T>::is_view && operand<T>::length == 1);

// Whether operands can meet element by element.
template <class... T>
inline constexpr bool are_operands =
    (is_operand<T> && ...) && ((acts_as_scalar<T> || operand<T>::length == length_of<T...>) && ...);

// C++'s usual conversions, in which a 16-bit float ranks between the integers and `float`.
template <class A, class B> auto promote() {
    if constexpr (!is_narrow_float<A> && !is_narrow_float<B>)
        return decltype(A() + B())();
    else if constexpr (__is_same(A, B) || std::is_floating_point_v<A>)
        return A();
    else if constexpr (std::is_floating_point_v<B> || !is_narrow_float<A>)
        return B();
    else
        return std::conditional_t<is_narrow_float<B>, float, A>();
}
template <class A, class B> using promoted_t = decltype(promote<element_t<A>, element_t<B>>());

// The first type, unless it was left to be deduced.
template <class Given, class Deduced>
using given_or = std::conditional_t<std::is_void_v<Given>, std::remove_cv_t<Deduced>, Given>;

// The base of every hint. A CPU needs none: it takes any address that suits the element.
struct hint {};

} // namespace detail

struct element_aligned_tag : detail::hint {};
struct vector_aligned_tag : detail::hint {};
template <std::size_t> struct overaligned_tag : detail::hint {};
inline constexpr element_aligned_tag element_aligned;
inline constexpr vector_aligned_tag vector_aligned;
template <std::size_t Bytes> inline constexpr overaligned_tag<Bytes> overaligned;

enum class cache_hint : std::uint8_t {
    none,
    uncached,
    cached,
    write_back,
    write_through,
    streaming,
    read_invalidate,
    const_cached
};

template <int Bytes> inline constexpr overaligned_tag<Bytes> alignment;
template <cache_hint> inline constexpr detail::hint cache_hint_L1;
template <cache_hint> inline constexpr detail::hint cache_hint_L2;
template <cache_hint> inline constexpr detail::hint cache_hint_L3;

template <class... Hints> struct properties : detail::hint {
    constexpr properties(Hints...) {}
};

struct saturation_on_tag : std::true_type {};
struct saturation_off_tag : std::false_type {};
inline constexpr saturation_on_tag saturation_on;
inline constexpr saturation_off_tag saturation_off;

} // namespace sycl::ext::intel::esimd
