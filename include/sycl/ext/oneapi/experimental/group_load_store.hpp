// sycl_ext_oneapi_group_load_store: a group moves consecutive values, some for each work-item.

#pragma once

#include "../../../detail/group_algorithms.hpp"
#include "../../../detail/span.hpp"
#include "../../../detail/values/vec.hpp"
#include "../properties/properties.hpp"

namespace sycl::ext::oneapi::experimental {

enum class data_placement_enum { blocked, striped };
LOCKSTEP_VALUE_PROPERTY(data_placement, data_placement_enum)
inline constexpr auto data_placement_blocked = data_placement<data_placement_enum::blocked>;
inline constexpr auto data_placement_striped = data_placement<data_placement_enum::striped>;

// Promises that the vectorizer does not need.
LOCKSTEP_PLAIN_PROPERTY(contiguous_memory)
LOCKSTEP_PLAIN_PROPERTY(full_group)
LOCKSTEP_VALUE_PROPERTY(alignment, int)

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {

// Where a work-item's value `index` of `Count` lies. `Key` is that of a placement, whose first
// enumerator is the default: each work-item has a block.
template <class Key, class Properties, std::size_t Count, class Group>
std::size_t place_in_group(Group g, std::size_t index) {
    if constexpr (Properties::template has_property<Key>()) {
        if constexpr (int(Properties::template get_property<Key>().value) != 0)
            return index * g.get_local_linear_range() + g.get_local_linear_id();
    }
    return g.get_local_linear_id() * Count + index;
}

// Calls `move(index, place)` for each value. The memory may be another work-item's before and
// after.
template <class Properties, std::size_t Count, class Group, class Move>
void move_together(Group g, const Move &move) {
    static_assert(Count != dynamic_extent, "a group moves a span of fixed extent");
    using key = ext::oneapi::experimental::data_placement_key;
    group_barrier(g);
    for_each_element<Count>([&](int i) { move(i, place_in_group<key, Properties, Count>(g, i)); });
    group_barrier(g);
}

template <class T> inline constexpr std::size_t values_in = 0;
template <class T, std::size_t N> inline constexpr std::size_t values_in<span<T, N>> = N;
template <class T, int N> inline constexpr std::size_t values_in<vec<T, N>> = N;

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

// `values` is one value, a span or a vec.

template <class Group, class Iterator, class Values, class Properties = empty_properties_t,
          sycl::detail::if_group<Group> = 0>
void group_load(Group g, Iterator from, Values &&values, Properties = {}) {
    using plain = std::decay_t<Values>;
    constexpr bool is_one = sycl::detail::values_in<plain> == 0 ||
                            std::is_same_v<plain, sycl::detail::pointee_t<Iterator>>;
    if constexpr (is_one)
        sycl::detail::move_together<Properties, 1>(g,
                                                   [&](int, std::size_t at) { values = from[at]; });
    else
        sycl::detail::move_together<Properties, sycl::detail::values_in<plain>>(
            g, [&](int i, std::size_t at) { values[i] = from[at]; });
}

template <class Group, class Values, class Iterator, class Properties = empty_properties_t,
          sycl::detail::if_group<Group> = 0>
void group_store(Group g, const Values &values, Iterator to, Properties = {}) {
    constexpr bool is_one = sycl::detail::values_in<Values> == 0 ||
                            std::is_same_v<Values, sycl::detail::pointee_t<Iterator>>;
    if constexpr (is_one)
        sycl::detail::move_together<Properties, 1>(g,
                                                   [&](int, std::size_t at) { to[at] = values; });
    else
        sycl::detail::move_together<Properties, sycl::detail::values_in<Values>>(
            g, [&](int i, std::size_t at) { to[at] = values[i]; });
}

} // namespace sycl::ext::oneapi::experimental
