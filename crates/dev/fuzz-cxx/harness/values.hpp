// What generated programs do with a value of any type: make it, fill it, and turn it into a word.
//
// A leaf is a value with no parts that a program names. It holds a number or a pointer to rows.

#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>
#include <sycl/sycl.hpp>
#include <tuple>
#include <variant>

using u32 = std::uint32_t;
using std::size_t;

template <class T, size_t N> using CArray = T[N];

// A pointer, kept as an integer.
enum class Address : std::uintptr_t {};

template <class Number> struct Either {
    bool holds_pointer;
    union {
        Number number;
        u32 *pointer;
    };
};

inline u32 mix(u32 sum, u32 value) { return sum * 31 + value; }

// Each `make` has a last parameter that only chooses the type.
template <class T> T make(u32 value, u32 *, T *) {
    if constexpr (std::is_same_v<T, bool>)
        return value & 1;
    else if constexpr (std::is_floating_point_v<T>)
        return T(value & 1023); // Exact, and so in range on the way back.
    else
        return T(value * 0x100000001u);
}
inline u32 *make(u32, u32 *pointer, u32 **) { return pointer; }
inline Address make(u32, u32 *pointer, Address *) { return Address(std::uintptr_t(pointer)); }

template <class T> std::optional<T> make(u32 value, u32 *pointer, std::optional<T> *) {
    if (value % 4 == 0)
        return std::nullopt;
    return make(value, pointer, (T *)nullptr);
}

template <class T> std::variant<T, u32 *> make(u32 value, u32 *pointer, std::variant<T, u32 *> *) {
    if (value & 2)
        return std::variant<T, u32 *>(std::in_place_index<1>, pointer);
    return std::variant<T, u32 *>(std::in_place_index<0>, make(value, pointer, (T *)nullptr));
}

template <class T> Either<T> make(u32 value, u32 *pointer, Either<T> *) {
    Either<T> either{(value & 2) != 0, {make(value, pointer, (T *)nullptr)}};
    if (either.holds_pointer)
        either.pointer = pointer;
    return either;
}

template <class T> T make(u32 value, u32 *pointer) { return make(value, pointer, (T *)nullptr); }

// The pointer that a leaf holds, or else `other`.
inline u32 *target(Address address, u32 *) { return (u32 *)std::uintptr_t(address); }
inline u32 *target(std::optional<u32 *> maybe, u32 *other) { return maybe.value_or(other); }
template <class T> u32 *target(std::variant<T, u32 *> variant, u32 *other) {
    return variant.index() == 1 ? *std::get_if<1>(&variant) : other;
}
template <class T> u32 *target(Either<T> either, u32 *other) {
    return either.holds_pointer ? either.pointer : other;
}

// A leaf as a word. Both sides use the same memory, so their addresses agree too.
template <class T> u32 word(T leaf) {
    if constexpr (std::is_floating_point_v<T> || sizeof(T) < 8)
        return u32(leaf);
    else
        return u32(std::uint64_t(leaf) ^ std::uint64_t(leaf) >> 29);
}
template <class T> u32 word(std::optional<T> maybe) { return maybe ? word(*maybe) : 7; }
template <class T> u32 word(std::variant<T, u32 *> variant) {
    return variant.index() == 0 ? word(*std::get_if<0>(&variant)) : word(target(variant, nullptr));
}
template <class T> u32 word(Either<T> either) {
    return either.holds_pointer ? word(either.pointer) : word(either.number);
}

// A generated struct is known by this member.
template <class T, class = void> constexpr bool is_record = false;
template <class T> constexpr bool is_record<T, decltype(void(&T::digest))> = true;

template <class T> constexpr bool is_sequence = std::is_array_v<T>;
template <class T, size_t N> constexpr bool is_sequence<std::array<T, N>> = true;
template <class T> constexpr bool is_tuple = false;
template <class... T> constexpr bool is_tuple<std::tuple<T...>> = true;
template <class A, class B> constexpr bool is_tuple<std::pair<A, B>> = true;
template <class T> constexpr bool is_vec = false;
template <class T, int N> constexpr bool is_vec<sycl::vec<T, N>> = true;

template <class T, class Visit> void each_part(T &whole, Visit visit) {
    if constexpr (is_tuple<std::remove_const_t<T>>)
        std::apply([&](auto &...parts) { (visit(parts), ...); }, whole);
    else if constexpr (is_vec<std::remove_const_t<T>>)
        for (int i = 0; i < int(T::size()); i++)
            visit(whole[i]);
    else
        for (auto &part : whole)
            visit(part);
}

template <class T> constexpr bool has_parts = is_sequence<T> || is_tuple<T> || is_vec<T>;

// All leaves of a value as one word. Padding has no part in it.
template <class T> u32 digest(const T &value) {
    if constexpr (is_record<T>) {
        return value.digest();
    } else if constexpr (has_parts<T>) {
        u32 sum = 0;
        each_part(value, [&](const auto &part) { sum = mix(sum, digest(part)); });
        return sum;
    } else {
        return word(value);
    }
}

// Gives the leaves of new values their numbers and pointers.
struct Source {
    u32 state;
    u32 *const *pointers;
    size_t pointer_count;

    u32 number() {
        state = state * 1664525 + 1013904223;
        return state ^ state >> 15;
    }

    template <class T> T next() {
        const u32 value = number();
        return make<T>(value, pointers[(value >> 8) % pointer_count]);
    }
};

template <class T> void fill(T &value, Source &source) {
    if constexpr (is_record<T>)
        value.fill(source);
    else if constexpr (has_parts<T>)
        each_part(value, [&](auto &part) { fill(part, source); });
    else
        value = source.next<T>();
}

template <class T> void fill(T &value, u32 seed, u32 *pointer) {
    Source source{seed, &pointer, 1};
    fill(value, source);
}

// Zero, unless an object is not where its type says.
template <class T> u32 misalignment(const T &object) {
    const volatile std::uintptr_t address = std::uintptr_t(&object);
    return address % alignof(T);
}

template <sycl::memory_order Order = sycl::memory_order::relaxed> auto atomic(u32 &object) {
    return sycl::atomic_ref<u32, Order, sycl::memory_scope::device>(object);
}
