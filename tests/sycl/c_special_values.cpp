// <cmath> and <complex> agree with the host's on zeros, infinities, NaNs and the ends of the range.

#include <complex>

#include "each_item.hpp"

template <class T> std::vector<T> special_values() {
    using limits = std::numeric_limits<T>;
    const T largest = limits::max(), overflow = std::log(largest);
    const T sizes[] = {0,
                       3 * limits::denorm_min(),
                       limits::min(),
                       limits::epsilon() / 8,
                       0.5,
                       0.6,
                       0.8,
                       1,
                       1.5,
                       2,
                       25,
                       overflow + T(0.25),
                       2 * overflow,
                       1 / limits::epsilon(),
                       4 * std::sqrt(largest),
                       largest * T(0.9),
                       limits::infinity(),
                       limits::quiet_NaN()};
    std::vector<T> values;
    for (const T size : sizes)
        values.insert(values.end(), {size, -size});
    return values;
}

template <class T> bool is_near(T got, T wanted, T size) {
    using limits = std::numeric_limits<T>;
    if (std::isnan(wanted))
        return std::isnan(got);
    const T tolerance = 32 * limits::epsilon() * size + 4 * limits::denorm_min();
    return got == wanted || (std::isfinite(wanted) && std::abs(got - wanted) <= tolerance);
}

enum class Match {
    // Each part is near, and has the same sign wherever C fixes it.
    by_part,
    // Infinite, or lost, or near for the size of the whole: what C asks of arithmetic.
    as_whole
};

template <class T>
bool agree(Match match, std::complex<T> got, std::complex<T> wanted, bool signs_are_fixed) {
    const auto is_infinite = [](auto z) { return std::isinf(z.real()) || std::isinf(z.imag()); };
    if (match == Match::as_whole) {
        const T size = std::fmax(std::abs(wanted.real()), std::abs(wanted.imag()));
        if (is_infinite(wanted))
            return is_infinite(got);
        return is_near(got.real(), wanted.real(), size) && is_near(got.imag(), wanted.imag(), size);
    }
    const auto part = [&](T x, T y) {
        return is_near(std::abs(x), std::abs(y), std::abs(y)) &&
               (!signs_are_fixed || std::isnan(y) || std::signbit(x) == std::signbit(y));
    };
    return part(got.real(), wanted.real()) && part(got.imag(), wanted.imag());
}

// Calls `visit` with the name and the result of each function. A real result is a real part.
// The host divides in a wider type, `Exact`, since its own division may overflow on the way.
template <class Exact, class T, class Visit> void each_function(T x, T y, Visit visit) {
    using C = std::complex<T>;
    const auto divide = [](C a, C b) { return std::complex<Exact>(a) / std::complex<Exact>(b); };
    const C z(x, y);
    int exponent = 0;
    T whole = 0;
#define EACH(match, ...) visit(#__VA_ARGS__, Match::match, C(__VA_ARGS__));
#define COMPLEX(name) EACH(by_part, std::name(z))
#define REAL_1(name) EACH(by_part, std::name(x))
#define REAL_2(name) EACH(by_part, std::name(x, y))
#define BOTH(name) COMPLEX(name) REAL_1(name)
    // clang-format off
    BOTH(exp) BOTH(log) BOTH(sqrt) BOTH(sin) BOTH(cos) BOTH(tan) BOTH(sinh) BOTH(cosh) BOTH(tanh)
    BOTH(asin) BOTH(acos) BOTH(atan) BOTH(asinh) BOTH(acosh) BOTH(atanh) BOTH(abs)
    COMPLEX(arg) COMPLEX(proj)
    REAL_1(cbrt) REAL_1(ceil) REAL_1(erf) REAL_1(erfc) REAL_1(exp2) REAL_1(expm1) REAL_1(floor)
    REAL_1(ilogb) REAL_1(lgamma) REAL_1(log10) REAL_1(log1p) REAL_1(log2) REAL_1(logb)
    REAL_1(nearbyint) REAL_1(rint) REAL_1(round) REAL_1(tgamma) REAL_1(trunc)
    REAL_2(atan2) REAL_2(copysign) REAL_2(fdim) REAL_2(fmod) REAL_2(hypot) REAL_2(nextafter)
    REAL_2(pow) REAL_2(remainder)
    EACH(as_whole, std::fmin(x, y)) EACH(as_whole, std::fmax(x, y))
    EACH(by_part, std::fma(x, y, T(-1))) EACH(by_part, std::ldexp(x, -30))
    EACH(by_part, std::scalbln(x, 1L << 40)) EACH(by_part, std::remquo(x, y, &exponent))
    EACH(by_part, std::frexp(x, &exponent)) EACH(by_part, std::isfinite(x) ? exponent : 0)
    EACH(by_part, std::modf(x, &whole)) EACH(by_part, whole)
    EACH(as_whole, z * C(0.25, 0.5)) EACH(as_whole, z * C(INFINITY, NAN))
    EACH(as_whole, divide(z, C(2, 1))) EACH(as_whole, divide(C(3, -4), z))
    EACH(as_whole, divide(z, C(y, x)))
    EACH(as_whole, std::pow(C(0), z))
    // clang-format on
}

template <class T> int differences(sycl::queue &queue) {
    const std::vector<T> values = special_values<T>();
    const std::size_t count = values.size();
    std::size_t functions = 0;
    each_function<T>(T(), T(), [&](auto...) { functions++; });
    auto inputs = shared_zeros<T>(queue, count);
    auto results = shared_zeros<std::complex<T>>(queue, count * count * functions);
    std::copy(values.begin(), values.end(), inputs.begin());
    const auto kernel = [=, in = inputs.data(), out = results.data()](std::size_t i) {
        std::complex<T> *next = out + i * functions;
        each_function<T>(in[i / count], in[i % count],
                         [&](auto, auto, auto got) { *next++ = got; });
    };
    queue.parallel_for(count * count, kernel).wait_and_throw();

    int failures = 0;
    const std::complex<T> *got = results.data();
    for (const T x : values) {
        for (const T y : values) {
            each_function<long double>(x, y, [&](const char *name, Match match, auto wanted) {
                const bool has_nan = std::isnan(x) || std::isnan(y) || std::isnan(wanted.real()) ||
                                     std::isnan(wanted.imag());
                if (!agree(match, *got, wanted, !has_nan && !(std::isinf(x) && std::isinf(y)))) {
                    std::printf("%s at (%g, %g) is (%g, %g), not (%g, %g)\n", name, x, y,
                                got->real(), got->imag(), wanted.real(), wanted.imag());
                    failures++;
                }
                got++;
            });
        }
    }
    return failures;
}

int main() {
    sycl::queue queue;
    return differences<float>(queue) + differences<double>(queue) != 0;
}
