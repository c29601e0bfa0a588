// atomic_update: a relaxed atomic operation for each element, the first element first.

#pragma once

#include "memory.hpp"

namespace sycl::ext::intel::esimd {

enum class atomic_op : std::uint8_t {
    add = 0x0,
    sub = 0x1,
    inc = 0x2,
    dec = 0x3,
    umin = 0x4,
    umax = 0x5,
    xchg = 0x6,
    cmpxchg = 0x7,
    bit_and = 0x8,
    bit_or = 0x9,
    bit_xor = 0xa,
    smin = 0xb,
    smax = 0xc,
    fmax = 0x10,
    fmin = 0x11,
    fcmpxchg = 0x12,
    fcmpwr = fcmpxchg,
    fadd = 0x13,
    fsub = 0x14,
    load = 0x15,
    store = 0x16
};

namespace detail {

constexpr int operands_of(atomic_op op) {
    if (op == atomic_op::inc || op == atomic_op::dec || op == atomic_op::load)
        return 0;
    return op == atomic_op::cmpxchg || op == atomic_op::fcmpxchg ? 2 : 1;
}

// Gives the value before.
template <atomic_op Op, class T> T update(T &object, T value, T expected) {
    using op = atomic_op;
    const atomic_ref<T, memory_order::relaxed, memory_scope::device> atom(object);
    if constexpr (Op == op::load) {
        return atom.load();
    } else if constexpr (Op == op::xchg || Op == op::store) {
        return atom.exchange(value);
    } else if constexpr (Op == op::cmpxchg) {
        atom.compare_exchange_strong(expected, value);
        return expected;
    } else if constexpr (Op == op::fcmpxchg) {
        T found = atom.load();
        while (found == expected && !atom.compare_exchange_strong(found, value)) {
        }
        return found;
    } else if constexpr (Op == op::add || Op == op::fadd || Op == op::inc) {
        return atom.fetch_add(value);
    } else if constexpr (Op == op::sub || Op == op::fsub || Op == op::dec) {
        return atom.fetch_sub(value);
    } else if constexpr (Op == op::umin || Op == op::smin || Op == op::fmin) {
        return atom.fetch_min(value);
    } else if constexpr (Op == op::umax || Op == op::smax || Op == op::fmax) {
        return atom.fetch_max(value);
    } else if constexpr (Op == op::bit_and) {
        return atom.fetch_and(value);
    } else if constexpr (Op == op::bit_or) {
        return atom.fetch_or(value);
    } else {
        return atom.fetch_xor(value);
    }
}

} // namespace detail

// atomic_update(memory, offsets, [values, [expected]], [mask], [hints])
template <atomic_op Op, class T = void, int N = 0, class Memory, class Offsets, class... Rest,
          detail::when<detail::is_memory<Memory>> = 0>
auto atomic_update(const Memory &memory, const Offsets &offsets, const Rest &...rest) {
    constexpr int operands = detail::operands_of(Op);
    using First = std::conditional_t<operands == 0, int, detail::optional_t<0, Rest...>>;
    constexpr int count = N ? N : std::max(1, detail::length_of<Offsets, First>);
    using Values = detail::written_t<First, Memory, T, count>;
    using Element = typename Values::element_type;
    static_assert(operands == 0 || detail::is_operand<detail::optional_t<operands - 1, Rest...>>,
                  "this atomic operation takes more operands");
    static_assert(Op != atomic_op::umin && Op != atomic_op::umax || std::is_unsigned_v<Element>,
                  "umin and umax take unsigned elements");
    static_assert(Op != atomic_op::smin && Op != atomic_op::smax || std::is_signed_v<Element>,
                  "smin and smax take signed elements");

    Values values = 1, expected = 0, before = 0;
    if constexpr (operands > 0)
        values = detail::optional<0>(0, rest...);
    if constexpr (operands > 1)
        expected = detail::optional<1>(0, rest...);
    detail::each_address<Element, 1>(
        detail::bytes_of(memory), detail::offsets_of<count>(offsets),
        simd_mask<count>(detail::optional<operands>(1, rest...)), [&](const char *at, int i) {
            auto &object = *reinterpret_cast<Element *>(const_cast<char *>(at));
            before[i] = detail::update<Op, Element>(object, values[i], expected[i]);
        });
    return before;
}

} // namespace sycl::ext::intel::esimd
