// sycl_ext_oneapi_bfloat16: the upper half of a float.

#pragma once

#include "../../detail/values/half.hpp"

namespace sycl::ext::oneapi {

class bfloat16 : sycl::detail::narrow::narrow_float<bfloat16, false> {
public:
    bfloat16() = default;

    template <class T, std::enable_if_t<sycl::detail::is_number<T> || __is_same(T, half), int> = 0>
    constexpr bfloat16(T x) noexcept : bits(nearest(static_cast<float>(x))) {}

    template <class T, std::enable_if_t<
                           sycl::detail::wraps_float<T, bfloat16> && !__is_same(T, half), int> = 0>
    explicit constexpr bfloat16(const T &x) : bfloat16(static_cast<float>(x)) {}

    constexpr operator float() const noexcept {
        return sycl::detail::from_bits<float>(std::uint32_t(bits) << 16);
    }

    constexpr operator half() const noexcept { return float(*this); }

private:
    std::uint16_t bits;

    // Ties go to even, and a NaN stays one.
    static constexpr std::uint16_t nearest(float x) {
        std::uint32_t wide = sycl::detail::bits_of(x);
        return (x != x ? wide | 0x400000 : wide + 0x7fff + (wide >> 16 & 1)) >> 16;
    }
};

} // namespace sycl::ext::oneapi

template <>
class std::numeric_limits<sycl::ext::oneapi::bfloat16>
    : public sycl::detail::narrow_limits<sycl::ext::oneapi::bfloat16, 7> {
public:
    static constexpr bool is_iec559 = false;
};

template <>
struct std::hash<sycl::ext::oneapi::bfloat16>
    : sycl::detail::narrow_hash<sycl::ext::oneapi::bfloat16> {};
