// sycl_ext_oneapi_non_uniform_groups: parts of a sub-group, on which all group functions work.
//
// A part is a mask of lanes. Its functions are built from shuffles, which may be reached by only
// some work-items of a sub-group.

#pragma once

#include "../../../detail/group_algorithms.hpp"
#include "root_group.hpp"

namespace sycl {

namespace detail {

class part_of_sub_group {
public:
    using id_type = id<1>;
    using range_type = range<1>;
    using linear_id_type = std::uint32_t;
    static constexpr int dimensions = 1;
    static constexpr memory_scope fence_scope = memory_scope::sub_group;

    id<1> get_group_id() const { return index_; }
    id<1> get_local_id() const { return get_local_linear_id(); }
    range<1> get_group_range() const { return parts_; }
    range<1> get_local_range() const { return get_local_linear_range(); }
    std::uint32_t get_group_linear_id() const { return index_; }
    std::uint32_t get_local_linear_id() const { return rank_; }
    std::uint32_t get_group_linear_range() const { return parts_; }
    std::uint32_t get_local_linear_range() const { return size_; }
    bool leader() const { return rank_ == 0; }

protected:
    template <class, class> friend struct collectives;

    part_of_sub_group(std::uint64_t members, std::uint32_t index, std::uint32_t parts)
        : members_(members), rank_(count_below(here::sub_group_local_id())),
          size_(__builtin_popcountg(members)), index_(index), parts_(parts) {}

    // A run of `size` lanes.
    explicit part_of_sub_group(std::uint32_t size)
        : rank_(here::sub_group_local_id() % size), size_(size),
          index_(here::sub_group_local_id() / size),
          parts_(factory::make<sub_group>(nullptr).get_local_linear_range() / size) {
        members_ = ~0ull >> (64 - size) << (index_ * size);
    }

    // The most members that there can be.
    static std::uint32_t limit() { return here::max_sub_group_size(); }

    // The last lane that has no more than `rank` members below it.
    std::uint32_t lane_of(std::uint32_t rank) const {
        std::uint32_t lane = 0;
        for (std::uint32_t step = limit() / 2; step != 0; step /= 2)
            lane += count_below(lane + step) <= rank ? step : 0;
        return lane;
    }

private:
    std::uint32_t count_below(std::uint32_t lane) const {
        return __builtin_popcountg(members_ & ((1ull << lane) - 1));
    }

    std::uint64_t members_;
    std::uint32_t rank_, size_, index_, parts_;
};

template <class Group>
using if_part = std::enable_if_t<std::is_base_of_v<part_of_sub_group, Group>>;

// Its work-items are in lockstep, so it is enough that they meet and keep their order.
template <class Part> struct barrier_of<Part, if_part<Part>> {
    static void wait(Part, memory_scope fence) noexcept {
        atomic_fence(memory_order::release, fence);
        ballot(true);
        atomic_fence(memory_order::acquire, fence);
    }
};

template <class Part> struct collectives<Part, if_part<Part>> {
    template <class Op, class T> static constexpr bool starts_scans = false;

    // A rank outside the part gives this work-item's own value.
    template <class T> static T shuffle(Part g, T x, std::size_t from) {
        const std::uint32_t rank = from < g.size_ ? std::uint32_t(from) : g.rank_;
        return detail::shuffle<memory_scope::sub_group>(x, g.lane_of(rank));
    }

    // Scans by doubling. The values stay in order, so the operation need not commute.
    template <fold_form Form, class T, class Op> static T fold(Part g, T x, const Op &op) {
        for (std::uint32_t distance = 1; distance < g.limit(); distance *= 2) {
            const T earlier = shuffle(g, x, g.rank_ - distance);
            if (g.rank_ >= distance)
                x = T(op(earlier, x));
        }
        if constexpr (Form == fold_form::inclusive_scan)
            return x;
        else
            return shuffle(g, x, (Form == fold_form::reduce ? g.size_ : g.rank_) - 1);
    }

    template <class Combiner, class Partial>
    static Partial reduce(Part g, const Combiner &combiner, const Partial &mine) {
        return fold<fold_form::reduce>(g, mine, [&](Partial sum, const Partial &more) {
            combiner.add(sum, more);
            return sum;
        });
    }

    static bool any(Part g, bool holds) { return (ballot(holds) & g.members_) != 0; }
};

} // namespace detail

namespace ext::oneapi::experimental {

template <class Parent> class ballot_group : public sycl::detail::part_of_sub_group {
    friend sycl::detail::factory;
    ballot_group(std::uint64_t members, bool side) : part_of_sub_group(members, side, 2) {}
};

template <std::size_t Size, class Parent>
class fixed_size_group : public sycl::detail::part_of_sub_group {
    static_assert(Size != 0 && Size <= 64 && (Size & (Size - 1)) == 0,
                  "the size of a part is a power of two, up to that of the sub-group");
    friend sycl::detail::factory;
    template <class, class> friend struct sycl::detail::collectives;

    explicit fixed_size_group(std::nullptr_t) : part_of_sub_group(Size) {}
    static std::uint32_t limit() { return Size; }
    std::uint32_t lane_of(std::uint32_t rank) const { return get_group_linear_id() * Size + rank; }
};

// Those that have taken the same way through the kernel.
template <class Parent> class tangle_group : public sycl::detail::part_of_sub_group {
    friend sycl::detail::factory;
    explicit tangle_group(std::uint64_t members) : part_of_sub_group(members, 0, 1) {}
};

class opportunistic_group : public sycl::detail::part_of_sub_group {
    friend sycl::detail::factory;
    explicit opportunistic_group(std::uint64_t members) : part_of_sub_group(members, 0, 1) {}
};

template <class Parent = sycl::sub_group>
ballot_group<Parent> get_ballot_group(sycl::sub_group, bool side) {
    const std::uint64_t all = sycl::detail::ballot(true), chosen = sycl::detail::ballot(side);
    return sycl::detail::factory::make<ballot_group<Parent>>(side ? chosen : all & ~chosen, side);
}

template <std::size_t Size, class Parent = sycl::sub_group>
fixed_size_group<Size, Parent> get_fixed_size_group(sycl::sub_group) {
    return sycl::detail::factory::make<fixed_size_group<Size, Parent>>(nullptr);
}

template <class Parent = sycl::sub_group> tangle_group<Parent> get_tangle_group(sycl::sub_group) {
    return sycl::detail::factory::make<tangle_group<Parent>>(sycl::detail::ballot(true));
}

namespace this_kernel {
inline opportunistic_group get_opportunistic_group() {
    return sycl::detail::factory::make<opportunistic_group>(sycl::detail::ballot(true));
}
} // namespace this_kernel

template <class T>
struct is_user_constructed_group : std::is_base_of<sycl::detail::part_of_sub_group, T> {};
template <class T>
inline constexpr bool is_user_constructed_group_v = is_user_constructed_group<T>::value;
template <class T>
struct is_fixed_topology_group
    : std::bool_constant<is_group_v<T> && !is_user_constructed_group_v<T>> {};
template <class T>
inline constexpr bool is_fixed_topology_group_v = is_fixed_topology_group<T>::value;

} // namespace ext::oneapi::experimental

template <class Parent>
struct is_group<detail::extension::ballot_group<Parent>> : std::true_type {};
template <std::size_t Size, class Parent>
struct is_group<detail::extension::fixed_size_group<Size, Parent>> : std::true_type {};
template <class Parent>
struct is_group<detail::extension::tangle_group<Parent>> : std::true_type {};
template <> struct is_group<detail::extension::opportunistic_group> : std::true_type {};

} // namespace sycl
