// The scalar part of sycl_ext_oneapi_complex. It computes with `std::complex`, in `float` for
// `half`.

#pragma once

#include <complex>

#include "../../../../sycl.hpp"

namespace sycl::ext::oneapi::experimental {

template <class T> class complex {
    static_assert(std::is_same_v<T, half> || std::is_same_v<T, float> || std::is_same_v<T, double>,
                  "a complex number has parts of half, float or double");

public:
    using value_type = T;
    // The type that it computes in.
    using standard = std::complex<std::conditional_t<std::is_same_v<T, half>, float, T>>;

    constexpr complex(T real = T(), T imaginary = T()) : real_(real), imaginary_(imaginary) {}
    template <class U> constexpr complex(const complex<U> &z) : complex(T(z.real()), T(z.imag())) {}
    template <class U>
    constexpr complex(const std::complex<U> &z) : complex(T(z.real()), T(z.imag())) {}
    template <class U> constexpr operator std::complex<U>() const {
        return {U(real_), U(imaginary_)};
    }

    constexpr T real() const { return real_; }
    constexpr T imag() const { return imaginary_; }
    void real(T value) { real_ = value; }
    void imag(T value) { imaginary_ = value; }

#define LOCKSTEP_OPERATOR(op)                                                                      \
    friend complex operator op(const complex &z, const complex &w) {                               \
        return z.widened() op w.widened();                                                         \
    }                                                                                              \
    friend complex operator op(const complex &z, T y) { return z.widened() op part(y); }           \
    friend complex operator op(T x, const complex &w) { return part(x) op w.widened(); }           \
    friend complex &operator op## = (complex & z, T y) { return z = z op y; }                      \
    template <class U> friend complex &operator op## = (complex & z, const complex<U> &w) {        \
        return z = z op complex(w);                                                                \
    }
    LOCKSTEP_OPERATOR(+)
    LOCKSTEP_OPERATOR(-)
    LOCKSTEP_OPERATOR(*)
    LOCKSTEP_OPERATOR(/)
#undef LOCKSTEP_OPERATOR

    friend complex operator+(const complex &z) { return z; }
    friend complex operator-(const complex &z) { return {-z.real_, -z.imaginary_}; }
    friend constexpr bool operator==(const complex &z, const complex &w) {
        return z.real_ == w.real_ && z.imaginary_ == w.imaginary_;
    }
    friend constexpr bool operator!=(const complex &z, const complex &w) { return !(z == w); }

    template <class Letter, class Traits>
    friend auto &operator>>(std::basic_istream<Letter, Traits> &text, complex &z) {
        standard read;
        if (text >> read)
            z = read;
        return text;
    }
    template <class Letter, class Traits>
    friend auto &operator<<(std::basic_ostream<Letter, Traits> &text, const complex &z) {
        return text << z.widened();
    }
    friend const stream &operator<<(const stream &text, const complex &z) {
        return text << '(' << z.real_ << ',' << z.imaginary_ << ')';
    }

    constexpr standard widened() const { return {part(real_), part(imaginary_)}; }

private:
    using part = typename standard::value_type;

    T real_, imaginary_;
};

template <class T> struct is_gencomplex : std::false_type {};
template <class T> struct is_gencomplex<complex<T>> : std::true_type {};

#define LOCKSTEP_FUNCTION(Result, name)                                                            \
    template <class T> Result name(const complex<T> &z) { return Result(std::name(z.widened())); }
LOCKSTEP_FUNCTION(T, real)
LOCKSTEP_FUNCTION(T, imag)
LOCKSTEP_FUNCTION(T, abs)
LOCKSTEP_FUNCTION(T, arg)
LOCKSTEP_FUNCTION(T, norm)
LOCKSTEP_FUNCTION(complex<T>, conj)
LOCKSTEP_FUNCTION(complex<T>, proj)
LOCKSTEP_FUNCTION(complex<T>, sqrt)
LOCKSTEP_FUNCTION(complex<T>, exp)
LOCKSTEP_FUNCTION(complex<T>, log)
LOCKSTEP_FUNCTION(complex<T>, log10)
LOCKSTEP_FUNCTION(complex<T>, sin)
LOCKSTEP_FUNCTION(complex<T>, cos)
LOCKSTEP_FUNCTION(complex<T>, tan)
LOCKSTEP_FUNCTION(complex<T>, asin)
LOCKSTEP_FUNCTION(complex<T>, acos)
LOCKSTEP_FUNCTION(complex<T>, atan)
LOCKSTEP_FUNCTION(complex<T>, sinh)
LOCKSTEP_FUNCTION(complex<T>, cosh)
LOCKSTEP_FUNCTION(complex<T>, tanh)
LOCKSTEP_FUNCTION(complex<T>, asinh)
LOCKSTEP_FUNCTION(complex<T>, acosh)
LOCKSTEP_FUNCTION(complex<T>, atanh)
#undef LOCKSTEP_FUNCTION

template <class T> complex<T> polar(const T &radius, const T &angle = T()) {
    return {radius * sycl::cos(angle), radius * sycl::sin(angle)};
}
template <class T> complex<T> pow(const complex<T> &z, const complex<T> &w) {
    return std::pow(z.widened(), w.widened());
}
template <class T> complex<T> pow(const complex<T> &z, typename complex<T>::value_type y) {
    return pow(z, complex<T>(y));
}
template <class T> complex<T> pow(typename complex<T>::value_type x, const complex<T> &w) {
    return pow(complex<T>(x), w);
}

} // namespace sycl::ext::oneapi::experimental
