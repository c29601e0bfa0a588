// The C and C++ libraries give a kernel the answers that they give the host.
// flags: -O0

#include <array>
#include <cmath>
#include <complex>
#include <cstdio>
#include <cstring>
#include <optional>
#include <sycl/sycl.hpp>

template <class T> auto answers(std::complex<T> z) {
    using C = std::complex<T>;
    T x = z.real(), y = z.imag(), whole;
    int exponent;
    char text[8] = "lock";
    std::strcpy(text + std::strlen(text), x > 0 ? "ed" : "s");
    std::optional<std::pair<T, int>> maybe;
    if (x > 0)
        maybe.emplace(y, 2);
    return std::array{z * C(y, 2),
                      z / C(y, 2),
                      std::exp(z),
                      std::log(z),
                      std::sqrt(z),
                      std::pow(z, C(x, 1)),
                      std::sin(z),
                      std::cos(z),
                      std::tan(z),
                      std::sinh(z),
                      std::cosh(z),
                      std::tanh(z),
                      std::asin(z),
                      std::acos(z),
                      std::atan(z),
                      std::asinh(z),
                      std::acosh(z),
                      std::atanh(z),
                      C(std::abs(z), std::arg(z)),
                      C(std::frexp(x, &exponent), exponent),
                      C(std::modf(x, &whole), whole),
                      C(std::remquo(x, T(0.5), &exponent), exponent % 8),
                      C(std::erf(x), std::tgamma(std::fabs(x) + 1)),
                      C(std::lround(x), std::scalbn(y, 3)),
                      C(std::fmod(x, T(0.7)), std::cbrt(y)),
                      C(std::strlen(text), std::memcmp(text, "locker", 6) < 0),
                      C(maybe ? maybe->first : 0, std::div(int(7 * x), 3).rem)};
}

template <class T> int differences(sycl::queue &q, T tolerance) {
    // Both sides of each branch cut are among these.
    const std::array<T, 6> parts{-2.5, -0.375, -0.0, 0.0, 0.75, 3};
    auto input = [=](size_t i) { return std::complex<T>(parts[i / 6] + T(0.03125), parts[i % 6]); };
    using Answers = decltype(answers(input(0)));
    auto *results = sycl::malloc_shared<Answers>(36, q);
    q.parallel_for(36, [=](size_t i) { results[i] = answers(input(i)); }).wait();
    int count = 0;
    for (size_t i = 0; i < 36; i++) {
        Answers expected = answers(input(i));
        for (size_t k = 0; k < expected.size(); k++) {
            if (!(std::abs(results[i][k] - expected[k]) <= tolerance * std::abs(expected[k]))) {
                std::printf("answer %zu to input %zu is (%g, %g), not (%g, %g)\n", k, i,
                            results[i][k].real(), results[i][k].imag(), expected[k].real(),
                            expected[k].imag());
                count++;
            }
        }
    }
    sycl::free(results, q);
    return count;
}

int main() {
    sycl::queue q;
    return differences(q, 4e-6f) + differences(q, 1e-14) != 0;
}
