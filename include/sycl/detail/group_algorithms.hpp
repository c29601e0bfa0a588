// Group functions and algorithms.

#pragma once

#include <iterator>

#include "fold.hpp"

namespace sycl {

namespace detail {

template <class Group> using if_group = when<is_group_v<Group>>;
// For a sub-group, or a part of one.
template <class Group>
using if_lanes = when<is_group_v<Group> && Group::fence_scope == memory_scope::sub_group>;

template <class Pointer>
using pointee_t = std::remove_cv_t<typename std::iterator_traits<Pointer>::value_type>;

// What the algorithms need of a group. The groups of extensions have their own.
template <class Group, class = void> struct collectives {
    static constexpr memory_scope members = Group::fence_scope;
    // Whether an exclusive scan gives the first work-item the identity.
    template <class Op, class T> static constexpr bool starts_scans = has_collective<Op, T>;

    template <class T> static T shuffle(Group, T x, std::size_t from) {
        return detail::shuffle<members>(x, std::uint32_t(from));
    }
    template <fold_form Form, class T, class Op> static T fold(Group, const T &x, const Op &op) {
        return detail::fold<members, Form>(x, op);
    }
    template <class Combiner, class Partial>
    static Partial reduce(Group, const Combiner &combiner, const Partial &mine) {
        return combiner.template reduce<members>(mine);
    }
    static bool any(Group g, bool holds) {
        if constexpr (members == memory_scope::sub_group)
            return ballot(holds) != 0;
        else
            return fold<fold_form::reduce>(g, holds, logical_or<>());
    }
};

template <fold_form Form, class Group, class T, class Op>
T fold_over(Group g, const T &x, const Op &op) {
    return collectives<Group>::template fold<Form>(g, x, op);
}

template <class Group, class Op, class T>
inline constexpr bool starts_scans = collectives<Group>::template starts_scans<Op, T>;

// Gives each work-item of the group its share of `count` positions. Each sub-group takes one run of
// them, a row at a time, so that a CPU too goes through memory in order.
template <class Group, class Visit> void share_among(Group g, std::size_t count, Visit visit) {
    // A share holds what other work-items wrote before they came here.
    group_barrier(g);
    const std::size_t rows = divide_up(count, g.get_local_linear_range());
    std::size_t first = g.get_local_linear_id(), width = g.get_local_linear_range();
    if constexpr (Group::fence_scope == memory_scope::work_group) {
        const auto lanes = factory::make<sub_group>(nullptr);
        const std::size_t run = rows * lanes.get_max_local_range()[0];
        first = run * lanes.get_group_linear_id() + lanes.get_local_linear_id();
        width = lanes.get_local_linear_range();
    }
    for (std::size_t row = 0; row < rows; row++) {
        const std::size_t i = first + row * width;
        if (i < count)
            visit(i);
    }
}

// Each work-item combines its share of the values, and then the group combines those.
template <class Group, class Pointer, class Combiner>
auto reduce_jointly(Group g, Pointer first, std::size_t count, const Combiner &combiner) {
    auto sum = combiner.empty();
    share_among(g, count, [&](std::size_t i) {
        combiner.add(sum, static_cast<typename Combiner::value_type>(first[i]));
    });
    return collectives<Group>::reduce(g, combiner, sum);
}

} // namespace detail

// Moving values between work-items.

template <class Group, class T, detail::if_group<Group> = 0>
T group_broadcast(Group g, T x, typename Group::linear_id_type from = 0) {
    return detail::collectives<Group>::shuffle(g, x, from);
}

template <class Group, class T, detail::if_group<Group> = 0>
T group_broadcast(Group g, T x, typename Group::id_type from) {
    return detail::collectives<Group>::shuffle(g, x, detail::linearize(from, g.get_local_range()));
}

template <class Group, class T, detail::if_lanes<Group> = 0>
T select_from_group(Group g, T x, id<1> from) {
    return detail::collectives<Group>::shuffle(g, x, from[0]);
}

template <class Group, class T, detail::if_lanes<Group> = 0>
T shift_group_left(Group g, T x, std::uint32_t delta = 1) {
    return detail::collectives<Group>::shuffle(g, x, g.get_local_linear_id() + delta);
}

template <class Group, class T, detail::if_lanes<Group> = 0>
T shift_group_right(Group g, T x, std::uint32_t delta = 1) {
    return detail::collectives<Group>::shuffle(g, x, g.get_local_linear_id() - delta);
}

template <class Group, class T, detail::if_lanes<Group> = 0>
T permute_group_by_xor(Group g, T x, std::uint32_t mask) {
    return detail::collectives<Group>::shuffle(g, x, g.get_local_linear_id() ^ mask);
}

// Votes.

template <class Group, detail::if_group<Group> = 0> bool any_of_group(Group g, bool holds) {
    return detail::collectives<Group>::any(g, holds);
}

template <class Group, detail::if_group<Group> = 0> bool all_of_group(Group g, bool holds) {
    return !any_of_group(g, !holds);
}

template <class Group, detail::if_group<Group> = 0> bool none_of_group(Group g, bool holds) {
    return !any_of_group(g, holds);
}

template <class Group, class T, class Predicate, detail::if_group<Group> = 0>
bool any_of_group(Group g, T x, Predicate holds) {
    return any_of_group(g, bool(holds(x)));
}

template <class Group, class T, class Predicate, detail::if_group<Group> = 0>
bool all_of_group(Group g, T x, Predicate holds) {
    return all_of_group(g, bool(holds(x)));
}

template <class Group, class T, class Predicate, detail::if_group<Group> = 0>
bool none_of_group(Group g, T x, Predicate holds) {
    return none_of_group(g, bool(holds(x)));
}

template <class Group, class Pointer, class Predicate, detail::if_group<Group> = 0>
bool joint_any_of(Group g, Pointer first, Pointer last, Predicate holds) {
    bool found = false;
    detail::share_among(g, last - first, [&](std::size_t i) { found |= bool(holds(first[i])); });
    return any_of_group(g, found);
}

template <class Group, class Pointer, class Predicate, detail::if_group<Group> = 0>
bool joint_all_of(Group g, Pointer first, Pointer last, Predicate holds) {
    return !joint_any_of(g, first, last, [&](auto &&x) { return !holds(x); });
}

template <class Group, class Pointer, class Predicate, detail::if_group<Group> = 0>
bool joint_none_of(Group g, Pointer first, Pointer last, Predicate holds) {
    return !joint_any_of(g, first, last, holds);
}

// Reductions.

template <class Group, class T, class Op, detail::if_group<Group> = 0>
T reduce_over_group(Group g, T x, Op op) {
    return detail::fold_over<detail::fold_form::reduce>(g, x, op);
}

template <class Group, class V, class T, class Op, detail::if_group<Group> = 0>
T reduce_over_group(Group g, V x, T init, Op op) {
    return T(op(init, reduce_over_group(g, T(x), op)));
}

template <class Group, class Pointer, class T, class Op, detail::if_group<Group> = 0>
T joint_reduce(Group g, Pointer first, Pointer last, T init, Op op) {
    const auto combiner = detail::combiner_for<T>(op);
    return combiner.after(init, detail::reduce_jointly(g, first, last - first, combiner));
}

template <class Group, class Pointer, class Op, detail::if_group<Group> = 0>
detail::pointee_t<Pointer> joint_reduce(Group g, Pointer first, Pointer last, Op op) {
    using T = detail::pointee_t<Pointer>;
    const auto total = detail::reduce_jointly(g, first, last - first, detail::combiner_for<T>(op));
    if constexpr (has_known_identity_v<Op, T>)
        return total;
    else
        return *total;
}

// Scans.

template <class Group, class T, class Op, detail::if_group<Group> = 0>
T inclusive_scan_over_group(Group g, T x, Op op) {
    return detail::fold_over<detail::fold_form::inclusive_scan>(g, x, op);
}

template <class Group, class V, class Op, class T, detail::if_group<Group> = 0>
T inclusive_scan_over_group(Group g, V x, Op op, T init) {
    return T(op(init, inclusive_scan_over_group(g, T(x), op)));
}

template <class Group, class V, class T, class Op, detail::if_group<Group> = 0>
T exclusive_scan_over_group(Group g, V x, T init, Op op) {
    const T earlier = detail::fold_over<detail::fold_form::exclusive_scan>(g, T(x), op);
    return !detail::starts_scans<Group, Op, T> && g.leader() ? init : T(op(init, earlier));
}

template <class Group, class T, class Op, detail::if_group<Group> = 0>
T exclusive_scan_over_group(Group g, T x, Op op) {
    static_assert(has_known_identity_v<Op, T>, "this operation needs an initial value");
    const T earlier = detail::fold_over<detail::fold_form::exclusive_scan>(g, x, op);
    return !detail::starts_scans<Group, Op, T> && g.leader() ? known_identity_v<Op, T> : earlier;
}

namespace detail {

// Scans a row of values at a time. `step(x, carry, is_first_row)` gives this work-item's result,
// and moves `carry` on to the total so far as the last work-item sees it.
template <class Group, class In, class Out, class T, class Step>
Out scan_rows(Group g, In first, In last, Out result, T carry, Step step) {
    const std::size_t count = last - first, items = g.get_local_linear_range();
    // Other work-items may still be writing the values, or reading what the results replace.
    group_barrier(g);
    for (std::size_t done = 0; done < count; done += items) {
        const std::size_t i = done + g.get_local_linear_id();
        // What stands in past the end reaches no result.
        const T scanned = step(i < count ? T(first[i]) : carry, carry, done == 0);
        if (i < count)
            result[i] = scanned;
        carry = collectives<Group>::shuffle(g, carry, items - 1);
    }
    group_barrier(g);
    return result + count;
}

} // namespace detail

template <class Group, class In, class Out, class Op, class T, detail::if_group<Group> = 0>
Out joint_inclusive_scan(Group g, In first, In last, Out result, Op op, T init) {
    return detail::scan_rows(g, first, last, result, init, [&](T x, T &carry, bool) {
        return carry = inclusive_scan_over_group(g, x, op, carry);
    });
}

template <class Group, class In, class Out, class Op, detail::if_group<Group> = 0>
Out joint_inclusive_scan(Group g, In first, In last, Out result, Op op) {
    using T = detail::pointee_t<Out>;
    return detail::scan_rows(g, first, last, result, T{}, [&](T x, T &carry, bool is_first_row) {
        const T in_row = inclusive_scan_over_group(g, x, op);
        return carry = is_first_row ? in_row : T(op(carry, in_row));
    });
}

template <class Group, class In, class Out, class T, class Op, detail::if_group<Group> = 0>
Out joint_exclusive_scan(Group g, In first, In last, Out result, T init, Op op) {
    return detail::scan_rows(g, first, last, result, init, [&](T x, T &carry, bool) {
        const T earlier = exclusive_scan_over_group(g, x, carry, op);
        carry = T(op(earlier, x));
        return earlier;
    });
}

template <class Group, class In, class Out, class Op, detail::if_group<Group> = 0>
Out joint_exclusive_scan(Group g, In first, In last, Out result, Op op) {
    using T = detail::pointee_t<Out>;
    static_assert(has_known_identity_v<Op, T>, "this operation needs an initial value");
    return joint_exclusive_scan(g, first, last, result, known_identity_v<Op, T>, op);
}

} // namespace sycl
