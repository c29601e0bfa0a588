// The members that a vector and its swizzles have in common.

#pragma once

#include "conversion.hpp"
#include "operators.hpp"

namespace sycl::detail {

constexpr bool is_vec_length(std::size_t n) { return (n >= 1 && n <= 4) || n == 8 || n == 16; }
constexpr int padded_length(int n) { return n == 3 ? 4 : n; }

// What a vector of several elements "converts" to. Nothing can be done with it.
class not_a_scalar;

// `Self` provides `operator[]`, and `view<I...>()` for a swizzle of its elements and padding.
template <class Self, class T, int N> class vec_interface : public operators::enabled<Self> {
    constexpr Self &self() { return static_cast<Self &>(*this); }
    constexpr const Self &self() const { return static_cast<const Self &>(*this); }

    template <int... I, class S> static constexpr auto checked_view(S &of) {
        static_assert(is_vec_length(sizeof...(I)), "a swizzle has 1, 2, 3, 4, 8 or 16 elements");
        static_assert(((I >= 0 && I < N) && ...), "the vector has no such element");
        return of.template view<I...>();
    }

    template <int First, int Stride, class S, int... I>
    static constexpr auto half_view(S &of, std::integer_sequence<int, I...>) {
        static_assert(N > 1, "a vector of one element has no halves");
        return of.template view<First + Stride * I...>();
    }

    static constexpr int half_length = padded_length(N) / 2;

public:
    using element_type = T;
    using value_type = T;
    using whole_type = vec<T, N>;

    static constexpr std::size_t size() noexcept { return N; }
    static constexpr std::size_t byte_size() noexcept { return sizeof(T) * padded_length(N); }
    static constexpr std::size_t get_count() { return size(); }
    static constexpr std::size_t get_size() { return byte_size(); }

    // Not a template, so that a standard conversion may follow it.
    constexpr operator std::conditional_t<N == 1, T, const not_a_scalar &>() const {
        return self()[0];
    }

    template <class U, std::enable_if_t<N == 1 && !__is_same(U, T) && std::is_scalar_v<U>, int> = 0,
              class = decltype(static_cast<U>(std::declval<T>()))>
    explicit constexpr operator U() const {
        return static_cast<U>(self()[0]);
    }

    template <class To, rounding_mode Mode = rounding_mode::automatic> vec<To, N> convert() const {
        return generate<vec<To, N>>([&](int i) { return convert_scalar<To, Mode>(self()[i]); });
    }

    template <class To> To as() const {
        const vec<T, N> &whole = self();
        return sycl::bit_cast<To>(whole);
    }

    // A caller may name the pointer's address space and decoration, which change nothing.
    template <auto..., class Pointer> void load(std::size_t offset, Pointer from) {
        self() = generate<vec<T, N>>([&](int i) { return from[offset * N + i]; });
    }

    template <auto..., class Pointer> void store(std::size_t offset, Pointer to) const {
        const vec<T, N> whole = self();
        for_each_element<N>([&](int i) { to[offset * N + i] = whole[i]; });
    }

    template <int... I> constexpr auto swizzle() { return checked_view<I...>(self()); }
    template <int... I> constexpr auto swizzle() const { return checked_view<I...>(self()); }

#define LOCKSTEP_MEMBER(name, ...)                                                                 \
    constexpr decltype(auto) name() { return __VA_ARGS__; }                                        \
    constexpr decltype(auto) name() const { return __VA_ARGS__; }
#define LOCKSTEP_HALF(name, first, stride)                                                         \
    LOCKSTEP_MEMBER(                                                                               \
        name, half_view<first, stride>(self(), std::make_integer_sequence<int, half_length>()))
#define LOCKSTEP_ELEMENT(name, index) LOCKSTEP_MEMBER(name, self()[checked_index<index>()])

    LOCKSTEP_HALF(lo, 0, 1)
    LOCKSTEP_HALF(hi, half_length, 1)
    LOCKSTEP_HALF(even, 0, 2)
    LOCKSTEP_HALF(odd, 1, 2)

    // clang-format off
    LOCKSTEP_ELEMENT(x, 0) LOCKSTEP_ELEMENT(y, 1) LOCKSTEP_ELEMENT(z, 2) LOCKSTEP_ELEMENT(w, 3)
    LOCKSTEP_ELEMENT(r, 0) LOCKSTEP_ELEMENT(g, 1) LOCKSTEP_ELEMENT(b, 2) LOCKSTEP_ELEMENT(a, 3)
    LOCKSTEP_ELEMENT(s0, 0) LOCKSTEP_ELEMENT(s1, 1) LOCKSTEP_ELEMENT(s2, 2) LOCKSTEP_ELEMENT(s3, 3)
    LOCKSTEP_ELEMENT(s4, 4) LOCKSTEP_ELEMENT(s5, 5) LOCKSTEP_ELEMENT(s6, 6) LOCKSTEP_ELEMENT(s7, 7)
    LOCKSTEP_ELEMENT(s8, 8) LOCKSTEP_ELEMENT(s9, 9) LOCKSTEP_ELEMENT(sA, 10) LOCKSTEP_ELEMENT(sB, 11)
    LOCKSTEP_ELEMENT(sC, 12) LOCKSTEP_ELEMENT(sD, 13) LOCKSTEP_ELEMENT(sE, 14) LOCKSTEP_ELEMENT(sF, 15)

#ifdef SYCL_SIMPLE_SWIZZLES
    // Each level declares the swizzle `name`, and those that add one of the four letters to it.
#define LOCKSTEP_FOUR(p, q, r, s, name, ...) LOCKSTEP_MEMBER(name, swizzle<__VA_ARGS__>())
#define LOCKSTEP_THREE(p, q, r, s, name, ...)                                                      \
    LOCKSTEP_MEMBER(name, swizzle<__VA_ARGS__>())                                                  \
    LOCKSTEP_FOUR(p, q, r, s, name##p, __VA_ARGS__, 0)                                             \
    LOCKSTEP_FOUR(p, q, r, s, name##q, __VA_ARGS__, 1)                                             \
    LOCKSTEP_FOUR(p, q, r, s, name##r, __VA_ARGS__, 2)                                             \
    LOCKSTEP_FOUR(p, q, r, s, name##s, __VA_ARGS__, 3)
#define LOCKSTEP_TWO(p, q, r, s, name, ...)                                                        \
    LOCKSTEP_MEMBER(name, swizzle<__VA_ARGS__>())                                                  \
    LOCKSTEP_THREE(p, q, r, s, name##p, __VA_ARGS__, 0)                                            \
    LOCKSTEP_THREE(p, q, r, s, name##q, __VA_ARGS__, 1)                                            \
    LOCKSTEP_THREE(p, q, r, s, name##r, __VA_ARGS__, 2)                                            \
    LOCKSTEP_THREE(p, q, r, s, name##s, __VA_ARGS__, 3)
#define LOCKSTEP_ONE(p, q, r, s, name, index)                                                      \
    LOCKSTEP_TWO(p, q, r, s, name##p, index, 0) LOCKSTEP_TWO(p, q, r, s, name##q, index, 1)        \
    LOCKSTEP_TWO(p, q, r, s, name##r, index, 2) LOCKSTEP_TWO(p, q, r, s, name##s, index, 3)
#define LOCKSTEP_LETTERS(p, q, r, s)                                                               \
    LOCKSTEP_ONE(p, q, r, s, p, 0) LOCKSTEP_ONE(p, q, r, s, q, 1)                                  \
    LOCKSTEP_ONE(p, q, r, s, r, 2) LOCKSTEP_ONE(p, q, r, s, s, 3)

    LOCKSTEP_LETTERS(x, y, z, w)
    LOCKSTEP_LETTERS(r, g, b, a)

#undef LOCKSTEP_LETTERS
#undef LOCKSTEP_ONE
#undef LOCKSTEP_TWO
#undef LOCKSTEP_THREE
#undef LOCKSTEP_FOUR
#endif
    // clang-format on

#undef LOCKSTEP_ELEMENT
#undef LOCKSTEP_HALF
#undef LOCKSTEP_MEMBER

                                private : template <int I>
                                          static constexpr int checked_index() {
        static_assert(I < N, "the vector has no such element");
        return I;
    }
};

} // namespace sycl::detail
