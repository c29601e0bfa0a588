// C's complex functions for kernels, compiled together with c_library.cpp.
//
// Zeros, infinities and NaNs get the results of C17's Annex G, and no step overflows or underflows
// where the result fits. Each function tests once for all such cases, and otherwise takes the
// textbook's formula.

// Marks a case that most launches never meet.
#define EXCEPTIONAL(condition) __builtin_expect_with_probability(condition, true, 0)

#define OVERLOADS(name)                                                                            \
    template <class... T> auto name##_(float x, T... rest) {                                       \
        return __builtin_##name##f(x, rest...);                                                    \
    }                                                                                              \
    template <class... T> auto name##_(double x, T... rest) { return __builtin_##name(x, rest...); }

namespace {

OVERLOADS(asinh)
OVERLOADS(atan2)
OVERLOADS(copysign)
OVERLOADS(cos)
OVERLOADS(cosh)
OVERLOADS(exp)
OVERLOADS(fabs)
OVERLOADS(fma)
OVERLOADS(fmax)
OVERLOADS(hypot)
OVERLOADS(log)
OVERLOADS(log1p)
OVERLOADS(sin)
OVERLOADS(sinh)
OVERLOADS(sqrt)

template <class T> struct Complex {
    T re, im;

    static constexpr bool is_float = sizeof(T) == sizeof(float);
    static constexpr T infinity = __builtin_inf(), nan = __builtin_nan("");
    static constexpr T epsilon = is_float ? __FLT_EPSILON__ : __DBL_EPSILON__;
    static constexpr T half_pi = 1.57079632679489661923, log_2 = 0.69314718055994530942;
    // Outside these bounds, a sum of two parts may overflow, or lose digits as a denormal.
    static constexpr T huge = (is_float ? __FLT_MAX__ : __DBL_MAX__) / 4;
    static constexpr T tiny = (is_float ? __FLT_MIN__ : __DBL_MIN__) / epsilon;
    // The largest whole number whose exponential is finite.
    static constexpr T exp_limit = is_float ? 88 : 709;

    bool is_infinite() const { return __builtin_isinf(re) || __builtin_isinf(im); }
    bool is_finite() const { return __builtin_isfinite(re) && __builtin_isfinite(im); }
    bool is_lost() const { return re != re && im != im; }
    T larger_part() const { return fmax_(fabs_(re), fabs_(im)); }
    // Beside such a number, 1 is lost in rounding.
    bool is_far() const { return larger_part() > 1 / epsilon; }

    Complex times_i() const { return {-im, re}; }
    Complex over_i() const { return {im, -re}; }
    Complex scaled(T factor) const { return {re * factor, im * factor}; }
    Complex conjugate() const { return {re, -im}; }
    Complex plain_product(Complex w) const {
        return {re * w.re - im * w.im, re * w.im + im * w.re};
    }

    // A power of four that brings the larger part between `tiny` and `huge`.
    T safe_scale() const {
        const T larger = larger_part();
        return larger > huge ? T(0.25) : larger < tiny ? 1 / (epsilon * epsilon) : 1;
    }

    // For an infinity, its direction; otherwise the number, with zero for a NaN.
    Complex tamed() const {
        auto part = [&](T x) {
            return is_infinite() || x != x ? copysign_(T(__builtin_isinf(x) != 0), x) : x;
        };
        return {part(re), part(im)};
    }

    Complex operator*(Complex w) const {
        const Complex product = plain_product(w);
        const bool overflows = __builtin_isinf(larger_part() * w.larger_part());
        if (product.is_lost() && (is_infinite() || w.is_infinite() || overflows))
            return tamed().plain_product(w.tamed()).scaled(infinity);
        return product;
    }

    Complex operator/(Complex w) const {
        const T scale = w.larger_part();
        if (EXCEPTIONAL(scale == 0) && w.is_finite())
            return scaled(copysign_(infinity, w.re));
        if (EXCEPTIONAL(w.is_infinite()) && is_finite())
            return scaled(0.25).plain_product(w.tamed().conjugate()).scaled(0);
        // Scaling keeps the squares in range.
        const Complex unit{w.re / scale, w.im / scale};
        const Complex inverse =
            unit.conjugate().scaled(1 / (unit.re * unit.re + unit.im * unit.im));
        const T own_scale = safe_scale();
        if (EXCEPTIONAL(own_scale != 1)) {
            const Complex quotient = scaled(own_scale).plain_product(inverse);
            if (quotient.is_lost() && is_infinite() && w.is_finite())
                return tamed().plain_product(unit.conjugate()).scaled(infinity);
            return Complex{quotient.re / scale, quotient.im / scale}.scaled(1 / own_scale);
        }
        const Complex quotient = plain_product(inverse);
        return {quotient.re / scale, quotient.im / scale};
    }

    Complex proj() const { return is_infinite() ? Complex{infinity, copysign_(T(0), im)} : *this; }

    // This number times `share * exp(x)`, for an `x` past the limit. A zero part stays one.
    Complex times_huge_exp(T x, T share) const {
        const T step = exp_(exp_limit);
        Complex product = scaled(share * step);
        x -= exp_limit;
        if (x > exp_limit) {
            product = product.scaled(step);
            x -= exp_limit;
        }
        product = product.scaled(exp_(x));
        return {re == 0 ? re : product.re, im == 0 ? im : product.im};
    }

    Complex exp() const {
        const Complex direction{cos_(im), sin_(im)};
        if (!EXCEPTIONAL(!(re <= exp_limit) | !__builtin_isfinite(im)))
            return direction.scaled(exp_(re));
        if (__builtin_isfinite(im))
            return direction.times_huge_exp(re, 1);
        if (re == -infinity)
            return {0, copysign_(T(0), im)};
        return {re == infinity ? re : nan, nan};
    }

    bool strains_hyperbolics() const { return !(fabs_(re) <= exp_limit) | !__builtin_isfinite(im); }

    Complex sinh() const {
        const T sine = sin_(im), cosine = cos_(im);
        if (!EXCEPTIONAL(strains_hyperbolics()))
            return {sinh_(re) * cosine, cosh_(re) * sine};
        if (__builtin_isfinite(im))
            return Complex{re < 0 ? -cosine : cosine, sine}.times_huge_exp(fabs_(re), 0.5);
        return {re == 0 ? re : __builtin_isinf(re) ? infinity : nan, nan};
    }

    Complex cosh() const {
        const T sine = sin_(im), cosine = cos_(im);
        if (!EXCEPTIONAL(strains_hyperbolics()))
            return {cosh_(re) * cosine, sinh_(re) * sine};
        if (__builtin_isfinite(im))
            return Complex{cosine, re < 0 ? -sine : sine}.times_huge_exp(fabs_(re), 0.5);
        return {__builtin_isinf(re) ? infinity : nan, re == 0 ? 0 : nan};
    }

    Complex tanh() const {
        if (EXCEPTIONAL(!__builtin_isfinite(im))) {
            if (__builtin_isinf(re))
                return {copysign_(T(1), re), copysign_(T(0), im)};
            return {re == 0 ? re : nan, nan};
        }
        const T sine = sin_(im), cosine = cos_(im);
        if (fabs_(re) > 20)
            return {copysign_(T(1), re), 4 * sine * cosine * exp_(-2 * fabs_(re))};
        const T growth = sinh_(re), divisor = growth * growth + cosine * cosine;
        return {growth * cosh_(re) / divisor, im == 0 ? im : sine * cosine / divisor};
    }

    Complex sin() const { return times_i().sinh().over_i(); }
    Complex cos() const { return times_i().cosh(); }
    Complex tan() const { return times_i().tanh().over_i(); }

    // The squared length less one. Near the unit circle, the squares' rounding errors decide it.
    T norm_minus_one() const {
        const T large = larger_part(), small = fabs_(re) == large ? im : re;
        const T large_square = large * large, small_square = small * small;
        const T error = fma_(large, large, -large_square) + fma_(small, small, -small_square);
        return (large_square - 1) + small_square + error;
    }

    T log_of_length() const {
        const T scale = safe_scale();
        if (EXCEPTIONAL(scale != 1))
            return log_(hypot_(re * scale, im * scale)) - log_(scale);
        const T length = hypot_(re, im);
        return length > T(0.7) && length < T(1.4) ? log1p_(norm_minus_one()) / 2 : log_(length);
    }

    Complex log() const { return {log_of_length(), atan2_(im, re)}; }
    Complex pow(Complex w) const { return (w * log()).exp(); }

    Complex sqrt() const {
        if (__builtin_isinf(im))
            return {infinity, im};
        const T scale = safe_scale();
        const Complex safe = scaled(scale);
        T large = sqrt_((fabs_(safe.re) + hypot_(safe.re, safe.im)) / 2);
        if (EXCEPTIONAL(scale != 1))
            large /= sqrt_(scale);
        const T small = large == 0 ? 0 : fabs_(im) / (2 * large);
        return re < 0 ? Complex{small, copysign_(large, im)} : Complex{large, copysign_(small, im)};
    }

    // The inverse functions go by the roots of 1 - z and 1 + z, which get the branch cuts right.
    Complex root_below() const { return Complex{1 - re, -im}.sqrt(); }
    Complex root_above() const { return Complex{1 + re, im}.sqrt(); }

    Complex asin() const {
        if (EXCEPTIONAL(is_far()))
            return {atan2_(re, fabs_(im)), copysign_(log_of_length() + log_2, im)};
        const Complex u = root_below(), v = root_above();
        return {re == 0 ? re : atan2_(re, u.re * v.re - u.im * v.im),
                asinh_(u.re * v.im - u.im * v.re)};
    }

    Complex acos() const {
        if (EXCEPTIONAL(is_far()))
            return {atan2_(fabs_(im), re), copysign_(log_of_length() + log_2, -im)};
        const Complex u = root_below(), v = root_above();
        return {re == 0 ? half_pi : 2 * atan2_(u.re, v.re), asinh_(v.re * u.im - v.im * u.re)};
    }

    Complex acosh() const {
        const Complex angle = acos();
        return {fabs_(angle.im), im != im ? angle.re : copysign_(angle.re, im)};
    }

    Complex atanh() const {
        if (EXCEPTIONAL(is_far())) {
            const T angle = im != im ? nan : copysign_(half_pi, im);
            if (is_infinite())
                return {copysign_(T(0), re), angle};
            const T half_length = hypot_(re / 2, im / 2);
            return {re / half_length / 4 / half_length, re != re ? nan : angle};
        }
        const T x = fabs_(re), angle = atan2_(2 * im, 0 - norm_minus_one()) / 2;
        // Beside a pole, the square of the distance from it would underflow.
        if (EXCEPTIONAL(x == 1 && fabs_(im) < epsilon))
            return {copysign_((log_2 - log_(fabs_(im))) / 2, re), angle};
        const T gap = (1 - x) * (1 - x) + im * im;
        return {re == 0 ? re : copysign_(log1p_(4 * x / gap) / 4, re), angle};
    }

    Complex asinh() const { return times_i().asin().over_i(); }
    Complex atan() const { return times_i().atanh().over_i(); }
};

} // namespace

#define OF(T, z)                                                                                   \
    Complex<T> { __real__ z, __imag__ z }
#define RETURN(value)                                                                              \
    auto result = value;                                                                           \
    return __builtin_complex(result.re, result.im)
#define COMPLEX_1(T, F, name)                                                                      \
    _Complex T c##name##F(_Complex T z) { RETURN(OF(T, z).name()); }

// F is the suffix of C's names, and M is the compiler's.
// clang-format off
#define COMPLEX_FUNCTIONS(T, F, M)                                                                 \
    _Complex T __mul##M##3(T a, T b, T c, T d) { RETURN((Complex<T>{a, b} * Complex<T>{c, d})); }  \
    _Complex T __div##M##3(T a, T b, T c, T d) { RETURN((Complex<T>{a, b} / Complex<T>{c, d})); }  \
    _Complex T cpow##F(_Complex T z, _Complex T w) { RETURN(OF(T, z).pow(OF(T, w))); }             \
    T cabs##F(_Complex T z) { return hypot_(__real__ z, __imag__ z); }                             \
    T carg##F(_Complex T z) { return atan2_(__imag__ z, __real__ z); }                             \
    COMPLEX_1(T, F, exp) COMPLEX_1(T, F, log) COMPLEX_1(T, F, sqrt) COMPLEX_1(T, F, proj)          \
    COMPLEX_1(T, F, sin) COMPLEX_1(T, F, cos) COMPLEX_1(T, F, tan)                                 \
    COMPLEX_1(T, F, sinh) COMPLEX_1(T, F, cosh) COMPLEX_1(T, F, tanh)                              \
    COMPLEX_1(T, F, asin) COMPLEX_1(T, F, acos) COMPLEX_1(T, F, atan)                              \
    COMPLEX_1(T, F, asinh) COMPLEX_1(T, F, acosh) COMPLEX_1(T, F, atanh)
// clang-format on

extern "C" {
COMPLEX_FUNCTIONS(float, f, sc)
COMPLEX_FUNCTIONS(double, , dc)
}
