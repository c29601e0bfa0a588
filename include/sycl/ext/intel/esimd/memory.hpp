// Blocks, gathers and scatters, on pointers and accessors alike. Offsets count bytes.
//
// The extension has dozens of overloads for each. They differ in which optional operands they
// have, so each function here takes a list, and reads it from left to right.

#pragma once

#include "simd.hpp"

namespace sycl::ext::intel::esimd {

namespace detail {

// The operand at `Index`, unless the list has ended or has come to its hints.
template <int Index, class Default> const Default &optional(const Default &otherwise) {
    return otherwise;
}
template <int Index, class Default, class First, class... Rest>
decltype(auto) optional(const Default &otherwise, const First &first, const Rest &...rest) {
    if constexpr (Index > 0)
        return optional<Index - 1>(otherwise, rest...);
    else if constexpr (std::is_base_of_v<hint, First>)
        return otherwise;
    else
        return first;
}

// Its type, or `hint`.
template <int Index, class... Rest>
using optional_t = std::decay_t<decltype(optional<Index>(hint(), std::declval<Rest>()...))>;

template <class T> inline constexpr bool is_offset = acts_as_scalar<T> && !operand<T>::is_mask;

// The offset at `Index` if `IsGiven`, and otherwise 0.
template <bool IsGiven, int Index, class... Rest> std::int64_t offset_if(const Rest &...rest) {
    if constexpr (IsGiven)
        return optional<Index>(0, rest...);
    else
        return 0;
}

// A vector of offsets, also if one stands for all. Narrow ones stay so, and keep their sign.
template <int N, class Offsets> simd<element_t<Offsets>, N> offsets_of(const Offsets &offsets) {
    static_assert(std::is_integral_v<element_t<Offsets>>, "offsets are integers");
    return offsets;
}

template <class Value, class Memory, class T, int N>
using written_t =
    simd<given_or<T, std::conditional_t<is_vector<Value>, element_t<Value>, stored_t<Memory>>>,
         N ? N : operand<Value>::length>;

// Calls `visit` with the address and the index of each element that the mask lets through. There
// are `Run` elements at each offset, and all the first ones come first in the vector.
template <class T, int Run, class Byte, class Offset, int Count, class Visit>
void each_address(Byte *base, const simd<Offset, Count> &offsets, const simd_mask<Count> &mask,
                  Visit visit) {
    for (int within = 0; within < Run; within++)
#pragma unroll 64
        for (int i = 0; i < Count; i++)
            if (mask[i])
                visit(base + offsets[i] + within * sizeof(T), within * Count + i);
}

} // namespace detail

// block_load(memory, [offset], [predicate, [otherwise]], [hints])
template <class T = void, int N, class = void, class Memory, class... Rest,
          detail::when<detail::is_memory<Memory>> = 0>
auto block_load(const Memory &memory, const Rest &...rest) {
    using Element = detail::given_or<T, detail::stored_t<Memory>>;
    constexpr bool has_offset = detail::is_offset<detail::optional_t<0, Rest...>>;
    const auto *start = detail::bytes_of(memory) + detail::offset_if<has_offset, 0>(rest...);
    simd<Element, N> block = detail::optional<has_offset + 1>(0, rest...);
    if (simd_mask<1>(detail::optional<has_offset>(1, rest...)))
        block.copy_from(reinterpret_cast<const Element *>(start));
    return block;
}

// block_store(memory, [offset], values, [predicate], [hints])
template <class T = void, int N = 0, class = void, class Memory, class... Rest,
          detail::when<detail::is_memory<Memory>> = 0>
void block_store(const Memory &memory, const Rest &...rest) {
    using Second = detail::optional_t<1, Rest...>;
    constexpr bool has_offset = detail::is_offset<detail::optional_t<0, Rest...>> &&
                                detail::is_operand<Second> && !detail::operand<Second>::is_mask;
    using Block = detail::written_t<detail::optional_t<has_offset, Rest...>, Memory, T, N>;
    auto *start = detail::bytes_of(memory) + detail::offset_if<has_offset, 0>(rest...);
    const Block block = detail::optional<has_offset>(detail::hint(), rest...);
    if (simd_mask<1>(detail::optional<has_offset + 1>(1, rest...)))
        block.copy_to(reinterpret_cast<typename Block::element_type *>(start));
}

// gather(memory, offsets, [an accessor's common offset], [mask, [otherwise]], [hints])
template <class T = void, int N = 0, int Run = 1, class Memory, class Offsets, class... Rest,
          detail::when<detail::is_memory<Memory>> = 0>
auto gather(const Memory &memory, const Offsets &offsets, const Rest &...rest) {
    using Element = detail::given_or<T, detail::stored_t<Memory>>;
    constexpr int count = N ? N / Run : detail::operand<Offsets>::length;
    constexpr bool has_offset =
        detail::is_accessor<Memory> && detail::is_offset<detail::optional_t<0, Rest...>>;
    simd<Element, count * Run> values = detail::optional<has_offset + 1>(0, rest...);
    detail::each_address<Element, Run>(
        detail::bytes_of(memory) + detail::offset_if<has_offset, 0>(rest...),
        detail::offsets_of<count>(offsets),
        simd_mask<count>(detail::optional<has_offset>(1, rest...)),
        [&](const char *at, int i) { values[i].copy_from(reinterpret_cast<const Element *>(at)); });
    return values;
}

// scatter(memory, offsets, values, [an accessor's common offset], [mask], [hints])
template <class T = void, int N = 0, int Run = 1, class Memory, class Offsets, class Values,
          class... Rest, detail::when<detail::is_memory<Memory>> = 0>
void scatter(const Memory &memory, const Offsets &offsets, const Values &given,
             const Rest &...rest) {
    const detail::written_t<Values, Memory, T, N> values = given;
    using Element = detail::element_t<std::decay_t<decltype(values)>>;
    constexpr int count = decltype(values)::length / Run;
    constexpr bool has_offset =
        detail::is_accessor<Memory> && detail::is_offset<detail::optional_t<0, Rest...>>;
    detail::each_address<Element, Run>(
        detail::bytes_of(memory) + detail::offset_if<has_offset, 0>(rest...),
        detail::offsets_of<count>(offsets),
        simd_mask<count>(detail::optional<has_offset>(1, rest...)), [&](char *at, int i) {
            values.template select<1, 1>(i).copy_to(reinterpret_cast<Element *>(at));
        });
}

// The same with the length of a run alone.
template <int Run, class Memory, class Offsets, class... Rest>
auto gather(const Memory &memory, const Offsets &offsets, const Rest &...rest) {
    return gather<void, 0, Run>(memory, offsets, rest...);
}
template <int Run, class Memory, class... Rest>
void scatter(const Memory &memory, const Rest &...rest) {
    scatter<void, 0, Run>(memory, rest...);
}

template <class T, class Accessor> T scalar_load(const Accessor &from, std::uint64_t offset) {
    return block_load<T, 1>(from, offset);
}
template <class T, class Accessor>
void scalar_store(const Accessor &to, std::uint64_t offset, T value) {
    block_store(to, offset, simd<T, 1>(value));
}

// A hint, which the processor's own prefetcher makes needless.
template <class = void, int = 0, int = 1, class... Operands> void prefetch(const Operands &...) {}

enum fence_mask : std::uint8_t {
    global_coherent_fence = 0x1,
    l2_flush_instructions = 0x2,
    l2_flush_texture_data = 0x4,
    l2_flush_constant_data = 0x8,
    l2_flush_rw_data = 0x10,
    local_barrier = 0x20,
    l1_flush_ro_data = 0x40
};
enum class memory_kind : std::uint8_t { global, image = 2, local };
enum class fence_flush_op : std::uint8_t { none, evict, invalidate, clean = 4 };
enum class fence_scope : std::uint8_t { group, local, tile, gpu, gpus, system, system_acquire };

template <memory_kind Kind = memory_kind::global, fence_flush_op = fence_flush_op::none,
          fence_scope Scope = fence_scope::group>
void fence() {
    constexpr bool stays_in_group = Kind == memory_kind::local || Scope == fence_scope::group;
    atomic_fence(memory_order::seq_cst,
                 stays_in_group ? memory_scope::work_group : memory_scope::system);
}
template <std::uint8_t Mask> void fence() {
    constexpr auto kind = Mask == local_barrier ? memory_kind::local : memory_kind::global;
    fence<kind, fence_flush_op::none, fence_scope::system>();
}

inline void barrier() { group_barrier(oneapi::this_work_item::get_work_group<1>()); }

} // namespace sycl::ext::intel::esimd
