// The functions that take scratch memory: those of sycl_ext_oneapi_group_sort, and those of
// sycl_ext_oneapi_user_defined_reductions, which leave it unused.

#pragma once

#include "group_helpers_sorters.hpp"

namespace sycl::ext::oneapi::experimental {

// With a sorter.

template <class Group, class T, class Sorter, sycl::detail::if_group<Group> = 0>
T sort_over_group(Group g, T value, Sorter sorter) {
    return sorter(g, value);
}

template <class Group, class T, std::size_t Count, class Sorter,
          class Properties = empty_properties_t, sycl::detail::if_group<Group> = 0>
void sort_over_group(Group g, span<T, Count> values, Sorter sorter, Properties how = {}) {
    sorter(g, values, how);
}

template <class Group, class Key, class Value, class Sorter, sycl::detail::if_group<Group> = 0>
std::tuple<Key, Value> sort_key_value_over_group(Group g, Key key, Value value, Sorter sorter) {
    return sorter(g, key, value);
}

template <class Group, class Key, class Value, std::size_t Count, class Sorter,
          class Properties = empty_properties_t, sycl::detail::if_group<Group> = 0>
void sort_key_value_over_group(Group g, span<Key, Count> keys, span<Value, Count> values,
                               Sorter sorter, Properties how = {}) {
    sorter(g, keys, values, how);
}

template <class Group, class Pointer, class Sorter, sycl::detail::if_group<Group> = 0>
void joint_sort(Group g, Pointer first, Pointer last, Sorter sorter) {
    sorter(g, first, last);
}

// With scratch memory, and then a comparison, properties, both or neither.

template <class Group, std::size_t Extent, class Values, class Compare = std::less<>, class... How>
auto sort_over_group(group_with_scratchpad<Group, Extent> with, Values values, Compare less = {},
                     How... how) {
    if constexpr (is_property_list_v<Compare>)
        return sort_over_group(with, values, std::less<>(), less);
    else
        return sort_over_group(with.get_group(), values,
                               sycl::detail::merge_sorter<Compare>(with.get_memory(), less),
                               how...);
}

template <class Group, std::size_t Extent, class Keys, class Values, class Compare = std::less<>,
          class... How>
auto sort_key_value_over_group(group_with_scratchpad<Group, Extent> with, Keys keys, Values values,
                               Compare less = {}, How... how) {
    using sorter = sycl::detail::item_sorter<Compare, sycl::detail::values_in<Keys>>;
    if constexpr (is_property_list_v<Compare>)
        return sort_key_value_over_group(with, keys, values, std::less<>(), less);
    else
        return sort_key_value_over_group(with.get_group(), keys, values,
                                         sorter(with.get_memory(), less), how...);
}

template <class Group, std::size_t Extent, class Pointer, class Compare = std::less<>>
void joint_sort(group_with_scratchpad<Group, Extent> with, Pointer first, Pointer last,
                Compare less = {}) {
    sycl::detail::range_sorter<Compare>(with.get_memory(), less)(with.get_group(), first, last);
}

template <class Group, std::size_t Extent, class... Arguments>
auto reduce_over_group(group_with_scratchpad<Group, Extent> with, Arguments... arguments) {
    return sycl::reduce_over_group(with.get_group(), arguments...);
}

template <class Group, std::size_t Extent, class... Arguments>
auto joint_reduce(group_with_scratchpad<Group, Extent> with, Arguments... arguments) {
    return sycl::joint_reduce(with.get_group(), arguments...);
}

} // namespace sycl::ext::oneapi::experimental
