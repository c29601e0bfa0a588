// What the 16-bit floating-point classes share: operators, streaming and limits.

#pragma once

#include <istream>
#include <limits>
#include <ostream>

#include "bit_cast.hpp"

namespace sycl::detail {

template <class T>
inline constexpr bool is_number =
    std::is_arithmetic_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

// A class other than `Narrow` that converts to `float`.
template <class T, class Narrow>
inline constexpr bool wraps_float =
    std::is_class_v<T> && !__is_base_of(Narrow, T) && std::is_convertible_v<const T &, float>;

template <class Narrow, class A, class B>
using if_arithmetic_on =
    std::enable_if_t<__is_same(A, Narrow) ? __is_same(B, Narrow) || is_number<B>
                                          : __is_same(B, Narrow) && is_number<A>,
                     int>;

// Arithmetic in `float` rounds twice, and still gives the nearest 16-bit result.
#define LOCKSTEP_ARITHMETIC(op)                                                                    \
    template <class A, class B, if_arithmetic_on<Self, A, B> = 0>                                  \
    friend constexpr auto operator op(A a, B b) {                                                  \
        using Other = std::conditional_t<__is_same(A, Self), B, A>;                                \
        constexpr bool is_wider = std::is_floating_point_v<Other>;                                 \
        using Wide = std::conditional_t<is_wider, Other, float>;                                   \
        return std::conditional_t < is_wider && Widens, Other, Self > (Wide(a) op Wide(b));        \
    }                                                                                              \
    template <class B, if_arithmetic_on<Self, Self, B> = 0>                                        \
    friend constexpr Self &operator op## = (Self & a, B b) {                                       \
        return a = Self(a op b);                                                                   \
    }

// Argument-dependent lookup on these numbers must find nothing else, so they have a namespace.
namespace narrow {

// If `Widens`, arithmetic with a wider floating-point type gives that type.
// Comparisons need no operators, because `Self` converts to `float` exactly.
template <class Self, bool Widens> class narrow_float {
    LOCKSTEP_ARITHMETIC(+)
    LOCKSTEP_ARITHMETIC(-)
    LOCKSTEP_ARITHMETIC(*)
    LOCKSTEP_ARITHMETIC(/)

    friend constexpr Self operator+(Self x) { return x; }
    friend constexpr Self operator-(Self x) { return Self(-float(x)); }
    friend constexpr Self &operator++(Self &x) { return x += 1; }
    friend constexpr Self &operator--(Self &x) { return x -= 1; }
    friend constexpr Self operator++(Self &x, int) {
        Self before = x;
        ++x;
        return before;
    }
    friend constexpr Self operator--(Self &x, int) {
        Self before = x;
        --x;
        return before;
    }

    friend std::istream &operator>>(std::istream &in, Self &x) {
        float wide = 0;
        in >> wide;
        x = wide;
        return in;
    }
};

} // namespace narrow

#undef LOCKSTEP_ARITHMETIC

// The limits of an IEEE 754 format of 16 bits, of which `Fraction` follow the binary point.
template <class T, int Fraction> class narrow_limits : public std::numeric_limits<float> {
    static constexpr int bias = (1 << (14 - Fraction)) - 1;
    static constexpr int infinite = (2 * bias + 1) << Fraction;
    static constexpr T of(int bits) { return from_bits<T>(static_cast<std::uint16_t>(bits)); }
    static constexpr int decimal(int binary) { return binary * 30103 / 100000; }

public:
    static constexpr int digits = Fraction + 1;
    static constexpr int digits10 = decimal(Fraction);
    static constexpr int max_digits10 = decimal(digits) + 2;
    static constexpr int min_exponent = 2 - bias;
    static constexpr int max_exponent = bias + 1;
    static constexpr int min_exponent10 = decimal(1 - bias);
    static constexpr int max_exponent10 = decimal(max_exponent);

    static constexpr T min() noexcept { return of(1 << Fraction); }
    static constexpr T max() noexcept { return of(infinite - 1); }
    static constexpr T lowest() noexcept { return -max(); }
    static constexpr T epsilon() noexcept { return of((bias - Fraction) << Fraction); }
    static constexpr T round_error() noexcept { return 0.5f; }
    static constexpr T infinity() noexcept { return of(infinite); }
    static constexpr T quiet_NaN() noexcept { return of(infinite | 1 << (Fraction - 1)); }
    static constexpr T signaling_NaN() noexcept { return of(infinite | 1 << (Fraction - 2)); }
    static constexpr T denorm_min() noexcept { return of(1); }
};

template <class T> struct narrow_hash {
    std::size_t operator()(T x) const noexcept { return x == 0 ? 0 : bits_of(x); }
};

} // namespace sycl::detail
