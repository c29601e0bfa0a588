// Reductions and scans across a group, for any type and operation. Those that the device has
// collectives for use them, element by element. The rest are built from shuffles.

#pragma once

#include <optional>

#include "functional.hpp"
#include "sub_group.hpp"

namespace sycl::detail {

template <operation What, class T> constexpr auto collective_for() {
    constexpr bool is_bool = __is_same(T, bool), is_float = !std::is_integral_v<T>;
    constexpr bool is_signed = std::is_signed_v<T>;
    if constexpr (What == operation::add && !is_bool)
        return std::conditional_t<is_float, by::fadd *, by::add *>();
    else if constexpr (What == operation::multiply && !is_bool)
        return std::conditional_t<is_float, by::fmul *, by::mul *>();
    else if constexpr (What == operation::least)
        return std::conditional_t<is_float, by::fmin *,
                                  std::conditional_t<is_signed, by::smin *, by::umin *>>();
    else if constexpr (What == operation::greatest)
        return std::conditional_t<is_float, by::fmax *,
                                  std::conditional_t<is_signed, by::smax *, by::umax *>>();
    else if constexpr (What == operation::bit_and || What == operation::multiply)
        return static_cast<by::and_ *>(nullptr);
    else if constexpr (What == operation::bit_or || What == operation::add)
        return static_cast<by::or_ *>(nullptr);
    else
        return static_cast<by::xor_ *>(nullptr);
}

template <memory_scope Members, fold_form Form, operation What, class T> T fold_known(const T &x) {
    if constexpr (has_elements<T>) {
        return generate<T>([&](int i) { return fold_known<Members, Form, What>(x[i]); });
    } else {
        constexpr auto collective = collective_for<What, T>();
        if constexpr (__is_same(T, bool))
            return fold_number<Members, Form>(collective, std::uint32_t(x)) != 0;
        else if constexpr (std::is_integral_v<T>)
            return T(fold_number<Members, Form>(collective, bits_t<T>(x)));
        else if constexpr (__is_same(T, half))
            return fold_number<Members, Form>(collective, __builtin_bit_cast(_Float16, x));
        else
            return fold_number<Members, Form>(collective, x);
    }
}

// Scans each sub-group by doubling, then carries the totals from one sub-group to the next. The
// values stay in order, so the operation need not commute.
template <memory_scope Members, fold_form Form, class T, class Op> T fold_any(T x, const Op &op) {
    constexpr auto near = memory_scope::sub_group;
    const auto lanes = factory::make<sub_group>(nullptr);
    const std::uint32_t lane = lanes.get_local_linear_id(), full = here::max_sub_group_size();
    for (std::uint32_t distance = 1; distance < full; distance *= 2) {
        const T earlier = shuffle<near>(x, lane - distance);
        if (lane >= distance)
            x = T(op(earlier, x));
    }
    T result = Form == fold_form::exclusive_scan ? shuffle<near>(x, lane - 1) : x;
    if constexpr (Members == near) {
        return Form == fold_form::reduce ? shuffle<near>(x, lanes.get_local_linear_range() - 1)
                                         : result;
    } else {
        const std::uint32_t items = here::items_in_group();
        auto total_from = [&](std::uint32_t first) {
            return shuffle<Members>(x, (first + full < items ? first + full : items) - 1);
        };
        T total = total_from(0);
        for (std::uint32_t first = full; first < items; first += full) {
            if (Form != fold_form::reduce && first == lanes.get_group_linear_id() * full)
                result =
                    Form == fold_form::exclusive_scan && lane == 0 ? total : T(op(total, result));
            total = T(op(total, total_from(first)));
        }
        return Form == fold_form::reduce ? total : result;
    }
}

template <class Op, class T>
inline constexpr bool has_collective =
    operation_of<Op, T> != operation::other && sizeof(element_t<T>) <= 8;

// An exclusive scan gives the first work-item the identity if `has_collective`, or else any value.
template <memory_scope Members, fold_form Form, class T, class Op>
T fold(const T &x, const Op &op) {
    if constexpr (has_collective<Op, T>)
        return fold_known<Members, Form, operation_of<Op, T>>(x);
    else
        return fold_any<Members, Form>(x, op);
}

// An operation whose partial results can start empty, because it has an identity.
template <class T, class Op> struct monoid {
    using value_type = T;
    using operation_type = Op;
    using partial = T;
    static constexpr bool has_identity = true;

    Op op;
    T identity;

    partial empty() const { return identity; }
    void add(partial &sum, const partial &more) const { sum = T(op(sum, more)); }
    T after(const T &first, const partial &rest) const { return T(op(first, rest)); }
    template <memory_scope Members> partial reduce(const partial &mine) const {
        return fold<Members, fold_form::reduce>(mine, op);
    }
};

// The same for an operation with no identity, whose partial results are optional.
template <class T, class Op> struct semigroup {
    using value_type = T;
    using operation_type = Op;
    using partial = std::optional<T>;
    static constexpr bool has_identity = false;

    Op op;

    partial empty() const { return std::nullopt; }
    void add(partial &sum, const partial &more) const {
        if (more)
            sum.emplace(sum ? T(op(*sum, *more)) : *more);
    }
    T after(const T &first, const partial &rest) const {
        return rest ? T(op(first, *rest)) : first;
    }
    template <memory_scope Members> partial reduce(const partial &mine) const {
        return fold_any<Members, fold_form::reduce>(mine, [this](partial sum, const partial &more) {
            add(sum, more);
            return sum;
        });
    }
};

template <class T, class Op> auto combiner_for(const Op &op) {
    if constexpr (has_known_identity_v<Op, T>)
        return monoid<T, Op>{op, known_identity<Op, T>::value};
    else
        return semigroup<T, Op>{op};
}

} // namespace sycl::detail
