// bit_cast, and the integer types that hold a value's bits.

#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>
#if __cplusplus >= 202002L
#include <bit>
#endif

#include "../features.hpp"

namespace sycl {

#ifdef __cpp_lib_bit_cast
// The same function, so that a call is not ambiguous where both namespaces are in use.
using std::bit_cast;
#else
template <class To, class From,
          std::enable_if_t<sizeof(To) == sizeof(From) && std::is_trivially_copyable_v<To> &&
                               std::is_trivially_copyable_v<From>,
                           int> = 0>
constexpr To bit_cast(const From &from) noexcept {
    return __builtin_bit_cast(To, from);
}
#endif

namespace detail {

template <std::size_t Bytes>
using signed_of_size = std::conditional_t<
    Bytes == 1, std::int8_t,
    std::conditional_t<Bytes == 2, std::int16_t,
                       std::conditional_t<Bytes == 4, std::int32_t, std::int64_t>>>;

template <class T> using bits_t = std::make_unsigned_t<signed_of_size<sizeof(T)>>;

template <class T> constexpr bits_t<T> bits_of(T x) { return __builtin_bit_cast(bits_t<T>, x); }

template <class T> constexpr T from_bits(bits_t<T> bits) { return __builtin_bit_cast(T, bits); }

template <class T> constexpr bool top_bit(T x) { return bits_of(x) >> (sizeof(T) * 8 - 1); }

} // namespace detail
} // namespace sycl
