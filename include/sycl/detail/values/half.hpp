// The IEEE 754 16-bit floating-point type.

#pragma once

#include <functional>

#include "narrow_float.hpp"

namespace sycl {

namespace detail::narrow {

class half : narrow_float<half, true> {
public:
    half() = default;

    template <class T, std::enable_if_t<is_number<T> || __is_same(T, _Float16), int> = 0>
    constexpr half(T x) noexcept : value(static_cast<_Float16>(x)) {}

    template <class T, std::enable_if_t<wraps_float<T, half>, int> = 0>
    explicit constexpr half(const T &x) : half(static_cast<float>(x)) {}

    constexpr operator float() const noexcept { return value; }

private:
    _Float16 value;
};

} // namespace detail::narrow

using half = detail::narrow::half;

namespace detail {

template <class T>
inline constexpr bool is_real = __is_same(T, float) || __is_same(T, double) || __is_same(T, half);

// The type in which to compute with a `T`.
template <class T> using widened_t = std::conditional_t<__is_same(T, half), float, T>;

} // namespace detail
} // namespace sycl

template <>
class std::numeric_limits<sycl::half> : public sycl::detail::narrow_limits<sycl::half, 10> {};

template <> struct std::hash<sycl::half> : sycl::detail::narrow_hash<sycl::half> {};
