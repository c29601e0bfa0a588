// The sorters of sycl_ext_oneapi_group_sort.
//
// All are one stable merge sort, in which each key finds its next place by a binary search in the
// neighbouring run. A radix sorter only has another comparison.

#pragma once

#include <new>
#include <tuple>

#include "group_load_store.hpp"

namespace sycl::ext::oneapi::experimental {

enum class group_algorithm_data_placement { blocked, striped };
LOCKSTEP_VALUE_PROPERTY(input_data_placement, group_algorithm_data_placement)
LOCKSTEP_VALUE_PROPERTY(output_data_placement, group_algorithm_data_placement)

enum class sorting_order { ascending, descending };

template <class Group, std::size_t Extent> class group_with_scratchpad {
public:
    group_with_scratchpad(Group members, span<std::byte, Extent> memory)
        : members_(members), memory_(memory) {}

    Group get_group() const { return members_; }
    span<std::byte, Extent> get_memory() const { return memory_; }

private:
    Group members_;
    span<std::byte, Extent> memory_;
};

} // namespace sycl::ext::oneapi::experimental

namespace sycl::detail {

// Where the key at `place` goes as the two sorted runs of `width` around it are merged.
template <class Keys, class Key, class Compare>
std::size_t merged_place(Keys keys, std::size_t count, std::size_t width, std::size_t place,
                         const Key &key, Compare &less) {
    const bool is_second = place & width;
    const std::size_t other = (place ^ width) & ~(width - 1);
    std::size_t passed = 0;
    // All work-items take the same turns. The first tries the whole run.
    for (std::size_t step = width; step != 0; step /= 2) {
        const std::size_t at = other + passed + step - 1;
        if (passed + step <= width && at < count &&
            (is_second ? !less(key, keys[at]) : bool(less(keys[at], key))))
            passed += step;
    }
    return (place & ~width) + passed;
}

template <class Compare> class merge_sorter {
    using no_properties = ext::oneapi::experimental::empty_properties_t;

public:
    template <std::size_t Extent>
    merge_sorter(span<std::byte, Extent> scratch, Compare less = Compare())
        : scratch_(scratch.data()), less_(less) {}

    template <class Group, class T> T operator()(Group g, T value) {
        (*this)(g, span<T, 1>(&value, 1), no_properties());
        return value;
    }

    template <class Group, class T, std::size_t Count, class Values>
    void operator()(Group g, span<T, Count> keys,
                    ext::oneapi::experimental::properties<Values> how) {
        sort(g, keys, how);
    }

protected:
    template <class... Ts> static constexpr std::size_t bytes_for(std::size_t count) {
        return std::max({count * sizeof(Ts) + alignof(Ts)...});
    }

    // The keys stay with their work-items until the end, and only their places change.
    template <class Group, class Key, std::size_t Count, class Properties, class... Values>
    void sort(Group g, span<Key, Count> keys, Properties, Values... values) {
        using input = ext::oneapi::experimental::input_data_placement_key;
        const std::size_t count = Count * g.get_local_linear_range();
        std::size_t places[Count];
        for_each_element<Count>(
            [&](int i) { places[i] = place_in_group<input, Properties, Count>(g, i); });
        for (std::size_t width = 1; width < count; width *= 2) {
            const Key *all = publish(g, keys, places);
            for_each_element<Count>([&](int i) {
                places[i] = merged_place(all, count, width, places[i], keys[i], less_);
            });
        }
        exchange<Properties>(g, keys, places);
        (exchange<Properties>(g, values, places), ...);
        group_barrier(g);
    }

    template <class Group, class Pointer> void sort_range(Group g, Pointer first, Pointer last) {
        const std::size_t count = last - first;
        auto *spare = scratch_for<pointee_t<Pointer>>();
        for (std::size_t width = 1; width < count; width *= 2) {
            share_among(g, count, [&](std::size_t i) { put(spare + i, first[i]); });
            share_among(g, count, [&](std::size_t i) {
                first[merged_place(spare, count, width, i, spare[i], less_)] = spare[i];
            });
        }
        group_barrier(g);
    }

private:
    template <class T> T *scratch_for() const {
        const std::size_t gap = -reinterpret_cast<std::uintptr_t>(scratch_) % alignof(T);
        return reinterpret_cast<T *>(scratch_ + gap);
    }

    template <class T, class U> static void put(T *place, const U &value) {
        ::new (static_cast<void *>(place)) T(value);
    }

    template <class Group, class T, std::size_t Count>
    const T *publish(Group g, span<T, Count> own, const std::size_t *places) const {
        T *all = scratch_for<T>();
        group_barrier(g);
        for_each_element<Count>([&](int i) { put(all + places[i], own[i]); });
        group_barrier(g);
        return all;
    }

    template <class Properties, class Group, class T, std::size_t Count>
    void exchange(Group g, span<T, Count> own, const std::size_t *places) const {
        using output = ext::oneapi::experimental::output_data_placement_key;
        const T *all = publish(g, own, places);
        for_each_element<Count>(
            [&](int i) { own[i] = all[place_in_group<output, Properties, Count>(g, i)]; });
    }

    std::byte *scratch_;
    Compare less_;
};

// Compares the chosen bits of numbers, in a form whose order is that of the numbers.
template <class T, ext::oneapi::experimental::sorting_order Order> struct by_bits {
    by_bits(unsigned long long chosen = ~0ull) : mask(bits_t<T>(chosen)) {}
    template <class Bitset, class = decltype(&Bitset::to_ullong)>
    by_bits(const Bitset &chosen) : by_bits(chosen.to_ullong()) {}

    bool operator()(T a, T b) const {
        constexpr bool rises = Order == ext::oneapi::experimental::sorting_order::ascending;
        return rises ? ordered(a) < ordered(b) : ordered(b) < ordered(a);
    }

    bits_t<T> ordered(T x) const {
        constexpr bits_t<T> sign = bits_t<T>(1) << (8 * sizeof(T) - 1);
        if constexpr (std::is_integral_v<T>)
            return (bits_of(x) ^ (std::is_signed_v<T> ? sign : 0)) & mask;
        else
            return (top_bit(x) ? ~bits_of(x) : bits_of(x) | sign) & mask;
    }

    bits_t<T> mask;
};

template <class Compare> struct range_sorter : merge_sorter<Compare> {
    using merge_sorter<Compare>::merge_sorter;
    using merge_sorter<Compare>::operator();

    template <class Group, class Pointer> void operator()(Group g, Pointer first, Pointer last) {
        this->sort_range(g, first, last);
    }
};

// Sorts `Count` of each of `Ts` for each work-item, by the first.
template <class Compare, std::size_t Count, class... Ts>
struct item_sorter : merge_sorter<Compare> {
    using merge_sorter<Compare>::merge_sorter;
    using merge_sorter<Compare>::operator();

    template <class Group, class Key, class Value,
              when<!ext::oneapi::experimental::is_property_list_v<Value>> = 0>
    std::tuple<Key, Value> operator()(Group g, Key key, Value value) {
        this->sort(g, span<Key, 1>(&key, 1), ext::oneapi::experimental::empty_properties_t(),
                   span<Value, 1>(&value, 1));
        return {key, value};
    }
    template <class Group, class Key, class Value, class Properties>
    void operator()(Group g, span<Key, Count> keys, span<Value, Count> values, Properties how) {
        this->sort(g, keys, how, values);
    }

    static constexpr std::size_t memory_required(memory_scope, std::size_t items) {
        return item_sorter::template bytes_for<Ts...>(items * Count);
    }
};

} // namespace sycl::detail

namespace sycl::ext::oneapi::experimental {

namespace default_sorters {

template <class Compare = std::less<>> struct joint_sorter : sycl::detail::range_sorter<Compare> {
    template <std::size_t Extent>
    joint_sorter(span<std::byte, Extent> scratch, Compare less = Compare())
        : joint_sorter::range_sorter(scratch, less) {}

    template <class T>
    static constexpr std::size_t memory_required(memory_scope, std::size_t count) {
        return joint_sorter::template bytes_for<T>(count);
    }
};

template <class T, class Compare = std::less<>, std::size_t Count = 1>
struct group_sorter : sycl::detail::item_sorter<Compare, Count, T> {
    using group_sorter::item_sorter::item_sorter;
};

template <class Key, class Value, class Compare = std::less<>, std::size_t Count = 1>
struct group_key_value_sorter : sycl::detail::item_sorter<Compare, Count, Key, Value> {
    using group_key_value_sorter::item_sorter::item_sorter;
};

} // namespace default_sorters

namespace radix_sorters {

template <class T, sorting_order Order = sorting_order::ascending, unsigned BitsPerPass = 4>
struct joint_sorter : sycl::detail::range_sorter<sycl::detail::by_bits<T, Order>> {
    using joint_sorter::range_sorter::range_sorter;

    static constexpr std::size_t memory_required(memory_scope, std::size_t count) {
        return joint_sorter::template bytes_for<T>(count);
    }
};

template <class T, sorting_order Order = sorting_order::ascending, std::size_t Count = 1,
          unsigned BitsPerPass = 4>
struct group_sorter : sycl::detail::item_sorter<sycl::detail::by_bits<T, Order>, Count, T> {
    using group_sorter::item_sorter::item_sorter;
};

template <class Key, class Value, sorting_order Order = sorting_order::ascending,
          std::size_t Count = 1, unsigned BitsPerPass = 4>
struct group_key_value_sorter
    : sycl::detail::item_sorter<sycl::detail::by_bits<Key, Order>, Count, Key, Value> {
    using group_key_value_sorter::item_sorter::item_sorter;
};

} // namespace radix_sorters
} // namespace sycl::ext::oneapi::experimental
