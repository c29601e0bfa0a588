// The C library's functions that C++ kernels may call and OpenCL C lacks.
//
// This file is compiled for the host's target, so that its calling convention is that of the
// callers, and then becomes device code with them.

using size = __SIZE_TYPE__;

// Marks a case that most launches never meet.
#define EXCEPTIONAL(condition) __builtin_expect_with_probability(condition, true, 0)

#define MATH_1(name)                                                                               \
    static float name##_(float x) { return __builtin_##name##f(x); }                               \
    static double name##_(double x) { return __builtin_##name(x); }
#define MATH_2(name)                                                                               \
    static float name##_(float x, float y) { return __builtin_##name##f(x, y); }                   \
    static double name##_(double x, double y) { return __builtin_##name(x, y); }
// clang-format off
MATH_1(sin) MATH_1(cos) MATH_1(sinh) MATH_1(cosh) MATH_1(asinh) MATH_1(exp) MATH_1(log)
MATH_1(log1p) MATH_1(sqrt) MATH_1(fabs) MATH_2(hypot) MATH_2(atan2) MATH_2(copysign) MATH_2(fmax)
    // clang-format on

    namespace {

    template <class T> struct Complex {
        T re, im;

        static constexpr T infinity = __builtin_inf();

        bool is_infinite() const { return __builtin_isinf(re) || __builtin_isinf(im); }
        bool is_finite() const { return __builtin_isfinite(re) && __builtin_isfinite(im); }
        bool is_lost() const { return re != re && im != im; }
        Complex times_i() const { return {-im, re}; }
        Complex over_i() const { return {im, -re}; }
        Complex scaled(T factor) const { return {re * factor, im * factor}; }
        Complex conjugate() const { return {re, -im}; }
        Complex plain_product(Complex w) const {
            return {re * w.re - im * w.im, re * w.im + im * w.re};
        }

        // For an infinity, its direction; otherwise the number, with zero for a NaN.
        Complex tamed() const {
            auto part = [&](T x) {
                return is_infinite() || x != x ? copysign_(T(__builtin_isinf(x) != 0), x) : x;
            };
            return {part(re), part(im)};
        }

        Complex operator*(Complex w) const {
            Complex product = plain_product(w);
            if (product.is_lost() && (is_infinite() || w.is_infinite()))
                return tamed().plain_product(w.tamed()).scaled(infinity);
            return product;
        }

        Complex operator/(Complex w) const {
            T scale = fmax_(fabs_(w.re), fabs_(w.im));
            if (EXCEPTIONAL(scale == 0) && w.is_finite())
                return scaled(copysign_(infinity, w.re));
            if (EXCEPTIONAL(w.is_infinite()) && is_finite())
                return plain_product(w.tamed().conjugate()).scaled(0);
            // Scaling keeps the squares in range.
            Complex unit{w.re / scale, w.im / scale};
            T norm = unit.re * unit.re + unit.im * unit.im;
            Complex quotient = plain_product(unit.conjugate().scaled(1 / norm));
            if (EXCEPTIONAL(quotient.is_lost()) && is_infinite() && w.is_finite())
                return tamed().plain_product(unit.conjugate()).scaled(infinity);
            return {quotient.re / scale, quotient.im / scale};
        }

        // A zero stays one, even times an infinity.
        static T times(T x, T y) {
            return y == 0 && !__builtin_isfinite(x) ? y * copysign_(T(1), x) : x * y;
        }

        Complex exp() const { return {exp_(re) * cos_(im), times(exp_(re), sin_(im))}; }
        Complex sinh() const { return {sinh_(re) * cos_(im), times(cosh_(re), sin_(im))}; }
        Complex cosh() const { return {cosh_(re) * cos_(im), times(sinh_(re), sin_(im))}; }
        Complex sin() const { return times_i().sinh().over_i(); }
        Complex cos() const { return times_i().cosh(); }
        Complex tan() const { return times_i().tanh().over_i(); }
        Complex asinh() const { return times_i().asin().over_i(); }
        Complex atan() const { return times_i().atanh().over_i(); }
        Complex proj() const {
            return is_infinite() ? Complex{infinity, copysign_(T(0), im)} : *this;
        }

        Complex log() const {
            T length = hypot_(re, im), large = fmax_(fabs_(re), fabs_(im));
            T small = fabs_(re) == large ? im : re;
            bool is_near_one = length > T(0.7) && length < T(1.4);
            return {is_near_one ? log1p_((large - 1) * (large + 1) + small * small) / 2
                                : log_(length),
                    atan2_(im, re)};
        }

        Complex pow(Complex w) const {
            if (re == 0 && im == 0)
                return {T(w.re == 0 && w.im == 0), 0};
            return (w * log()).exp();
        }

        Complex sqrt() const {
            if (__builtin_isinf(im))
                return {infinity, im};
            T large = sqrt_(fabs_(re) / 2 + hypot_(re, im) / 2);
            T small = large == 0 ? 0 : fabs_(im) / (2 * large);
            return re < 0 ? Complex{small, copysign_(large, im)}
                          : Complex{large, copysign_(small, im)};
        }

        Complex tanh() const {
            T s = sin_(im), c = cos_(im), h = sinh_(re);
            if (fabs_(re) > 20)
                return {copysign_(T(1), re), 4 * s * c * exp_(-2 * fabs_(re))};
            return {h * cosh_(re) / (h * h + c * c), s * c / (h * h + c * c)};
        }

        // These go by the roots of 1 - z and 1 + z, which get the branch cuts right.
        Complex root_below() const { return Complex{1 - re, -im}.sqrt(); }
        Complex root_above() const { return Complex{1 + re, im}.sqrt(); }

        Complex asin() const {
            Complex u = root_below(), v = root_above();
            return {atan2_(re, u.re * v.re - u.im * v.im), asinh_(u.re * v.im - u.im * v.re)};
        }

        Complex acos() const {
            Complex u = root_below(), v = root_above();
            return {2 * atan2_(u.re, v.re), asinh_(v.re * u.im - v.im * u.re)};
        }

        Complex acosh() const {
            Complex angle = acos();
            return {fabs_(angle.im), copysign_(angle.re, im)};
        }

        Complex atanh() const {
            T x = fabs_(re), gap = (1 - x) * (1 - x) + im * im;
            return {copysign_(log1p_(4 * x / gap) / 4, re),
                    atan2_(2 * im, (1 - x) * (1 + x) - im * im) / 2};
        }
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
#define FOR_TYPE(T, F, M)                                                                          \
    _Complex T __mul##M##3(T a, T b, T c, T d) { RETURN((Complex<T>{a, b} * Complex<T>{c, d})); }  \
    _Complex T __div##M##3(T a, T b, T c, T d) { RETURN((Complex<T>{a, b} / Complex<T>{c, d})); }  \
    _Complex T cpow##F(_Complex T z, _Complex T w) { RETURN(OF(T, z).pow(OF(T, w))); }             \
    T cabs##F(_Complex T z) { return hypot_(__real__ z, __imag__ z); }                             \
    T carg##F(_Complex T z) { return atan2_(__imag__ z, __real__ z); }                             \
    COMPLEX_1(T, F, exp) COMPLEX_1(T, F, log) COMPLEX_1(T, F, sqrt) COMPLEX_1(T, F, proj)          \
    COMPLEX_1(T, F, sin) COMPLEX_1(T, F, cos) COMPLEX_1(T, F, tan)                                 \
    COMPLEX_1(T, F, sinh) COMPLEX_1(T, F, cosh) COMPLEX_1(T, F, tanh)                              \
    COMPLEX_1(T, F, asin) COMPLEX_1(T, F, acos) COMPLEX_1(T, F, atan)                              \
    COMPLEX_1(T, F, asinh) COMPLEX_1(T, F, acosh) COMPLEX_1(T, F, atanh)                           \
    long lround##F(T x) { return long(__builtin_round##F(x)); }                                    \
    long long llround##F(T x) { return lround##F(x); }                                             \
    long lrint##F(T x) { return long(__builtin_rint##F(x)); }                                      \
    long long llrint##F(T x) { return lrint##F(x); }                                               \
    T nearbyint##F(T x) { return __builtin_rint##F(x); }                                           \
    T nan##F(const char *) { return __builtin_nan##F(""); }                                        \
    T scalbn##F(T x, int n) { return __builtin_ldexp##F(x, n); }                                   \
    T scalbln##F(T x, long n) { return scalbn##F(x, n < -9999 ? -9999 : n > 9999 ? 9999 : n); }    \
    void sincos##F(T x, T *sine, T *cosine) { *sine = sin_(x), *cosine = cos_(x); }
// clang-format on

template <class T> struct Division {
    T quotient, remainder;
};

extern "C" {

FOR_TYPE(float, f, sc)
FOR_TYPE(double, , dc)

int abs(int x) { return x < 0 ? -x : x; }
long labs(long x) { return x < 0 ? -x : x; }
long long llabs(long long x) { return x < 0 ? -x : x; }
Division<int> div(int x, int y) { return {x / y, x % y}; }
Division<long> ldiv(long x, long y) { return {x / y, x % y}; }
Division<long long> lldiv(long long x, long long y) { return {x / y, x % y}; }

void *memcpy(void *to, const void *from, size count) { return __builtin_memcpy(to, from, count); }
void *memmove(void *to, const void *from, size count) { return __builtin_memmove(to, from, count); }
void *memset(void *to, int byte, size count) { return __builtin_memset(to, byte, count); }

int memcmp(const unsigned char *x, const unsigned char *y, size count) {
    for (size i = 0; i < count; i++)
        if (x[i] != y[i])
            return x[i] - y[i];
    return 0;
}

const void *memchr(const unsigned char *bytes, int wanted, size count) {
    for (size i = 0; i < count; i++)
        if (bytes[i] == (unsigned char)wanted)
            return bytes + i;
    return nullptr;
}

size strlen(const char *text) {
    size length = 0;
    while (text[length])
        length++;
    return length;
}

int strncmp(const unsigned char *x, const unsigned char *y, size count) {
    for (size i = 0; i < count; i++)
        if (x[i] != y[i] || !x[i])
            return x[i] - y[i];
    return 0;
}

int strcmp(const unsigned char *x, const unsigned char *y) { return strncmp(x, y, size(-1)); }
void *strcpy(char *to, const char *from) { return memcpy(to, from, strlen(from) + 1); }

int printf(const char *, ...);
int puts(const char *text) { return printf("%s\n", text); }

[[noreturn]] void __assert_fail(const char *, const char *, unsigned, const char *);
}

namespace std {
// The checks of a hardened libstdc++.
void __glibcxx_assert_fail(const char *file, int line, const char *function,
                           const char *condition) {
    __assert_fail(condition, file, line, function);
}
} // namespace std
