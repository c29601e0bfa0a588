// The device's side of a reduction variable.
//
// Each work-item accumulates in private, one collective gives the group's result, and a second
// kernel combines the groups' results in a fixed order, so that floats round alike on every run.
// Long arrays, which no work-item could afford a copy of, are updated atomically instead.

#pragma once

#include <array>
#include <new>

#include "atomic.hpp"
#include "fold.hpp"

namespace sycl {

namespace detail {

template <operation What, class T> void combine_atomically(T &sum, T value) {
    const atomic_ref<T, memory_order::relaxed, memory_scope::device> shared(sum);
    if constexpr (What == operation::add)
        shared.fetch_add(value);
    else if constexpr (What == operation::least)
        shared.fetch_min(value);
    else if constexpr (What == operation::greatest)
        shared.fetch_max(value);
    else if constexpr (What == operation::bit_and)
        shared.fetch_and(value);
    else if constexpr (What == operation::bit_or)
        shared.fetch_or(value);
    else
        shared.fetch_xor(value);
}

} // namespace detail

template <class T, class Op, int Dims, class Combiner, bool IsAtomic> class reducer {
    using partial = typename Combiner::partial;
    template <template <class> class Family>
    static constexpr bool does = Dims == 0 && detail::is_one_of<Family, Op, T>;

public:
    using value_type = T;
    using binary_operation = Op;
    static constexpr int dimensions = Dims;

    reducer(const reducer &) = delete;
    reducer &operator=(const reducer &) = delete;

    template <int N = Dims, detail::when<N == 0> = 0> reducer &combine(const T &value) {
        if constexpr (IsAtomic)
            detail::combine_atomically<detail::operation_of<Op, T>>(*sums_, value);
        else
            combiner_.add(*sums_, value);
        return *this;
    }

    template <int N = Dims, detail::when<N == 1> = 0>
    reducer<T, Op, N - 1, Combiner, IsAtomic> operator[](std::size_t index) {
        return detail::factory::make<reducer<T, Op, 0, Combiner, IsAtomic>>(combiner_,
                                                                            sums_ + index);
    }

    template <class C = Combiner, detail::when<C::has_identity> = 0> T identity() const {
        return combiner_.identity;
    }

#define LOCKSTEP_SHORTHAND(op, Family)                                                             \
    template <bool Does = does<Family>, detail::when<Does> = 0>                                    \
    reducer &operator op(const T &value) {                                                         \
        return combine(value);                                                                     \
    }
    LOCKSTEP_SHORTHAND(+=, plus)
    LOCKSTEP_SHORTHAND(*=, multiplies)
    LOCKSTEP_SHORTHAND(&=, bit_and)
    LOCKSTEP_SHORTHAND(|=, bit_or)
    LOCKSTEP_SHORTHAND(^=, bit_xor)
#undef LOCKSTEP_SHORTHAND

    template <bool Counts = does<plus> && std::is_integral_v<T> && !std::is_same_v<T, bool>,
              detail::when<Counts> = 0>
    reducer &operator++() {
        return combine(1);
    }
    template <class Self = reducer> auto operator++(int) -> decltype(++std::declval<Self &>()) {
        return ++*this;
    }

private:
    friend detail::factory;
    reducer(const Combiner &combiner, partial *sums) : combiner_(combiner), sums_(sums) {}

    const Combiner &combiner_;
    partial *sums_;
};

namespace detail {

// The running work-item among the groups that share a reduction.
struct reduction_place {
    std::size_t me, items, group, groups;

    template <int Dims> static reduction_place of_this_item() {
        const auto all = here::num_groups<Dims>();
        return {here::local_linear_id<Dims>(), here::local_size<Dims>().size(),
                linearize(here::group_id<Dims>(), all), all.size()};
    }
};

// What `sycl::reduction` returns. `Target` is a pointer or an accessor to `Count` variables.
template <class Target, class Combiner, int Dims, std::size_t Count> struct reduction_variable {
    using T = typename Combiner::value_type;
    using Op = typename Combiner::operation_type;
    using partial = typename Combiner::partial;
    static constexpr operation what = operation_of<Op, T>;
    static constexpr std::size_t count = Count;

    static constexpr bool fits_locally = Count * sizeof(T) <= 16384;
    // Integers give the same result in any order. Floats give that up only as a last resort.
    static constexpr bool is_atomic =
        what != operation::other && what != operation::multiply && std::is_arithmetic_v<T> &&
        (sizeof(T) == 4 || sizeof(T) == 8) && (std::is_integral_v<T> ? Count > 16 : !fits_locally);

    Target target;
    Combiner combiner;
    bool ignores_first_value;
    // A row for each variable, with the result of each group. One group alone needs none.
    partial *partials = nullptr;

    // Calls `work` with a reducer. All work-items of the group must come here.
    template <class Work> void accumulate(const reduction_place &at, const Work &work) const {
        if constexpr (!is_atomic) {
            accumulate_privately(at, work);
        } else if constexpr (fits_locally) {
            accumulate_locally(at, work);
        } else {
            lend(variables(), work);
        }
    }

    // Comes before `accumulate`, for each index below `count` at least.
    void prepare(std::size_t index) const {
        if constexpr (is_atomic) {
            if (ignores_first_value && index < Count)
                variables()[index] = combiner.identity;
        }
    }

    // Comes after `accumulate` has run in `groups` groups. Each group takes one variable.
    void finish(const reduction_place &at, std::size_t groups) const {
        if (is_atomic || at.group >= Count)
            return;
        partial sum = combiner.empty();
        share_out(groups, at.me, at.items,
                  [&](std::size_t i) { combiner.add(sum, partials[at.group * groups + i]); });
        const partial total = combiner.template reduce<memory_scope::work_group>(sum);
        if (at.me == 0)
            deliver(at.group, total);
    }

private:
    T *variables() const {
        if constexpr (std::is_pointer_v<Target>)
            return target;
        else
            return &*target.begin();
    }

    template <class Work> void lend(partial *sums, const Work &work) const {
        auto argument = factory::make<reducer<T, Op, Dims, Combiner, is_atomic>>(combiner, sums);
        work(argument);
    }

    void deliver(std::size_t index, const partial &total) const {
        T &variable = variables()[index];
        if constexpr (Combiner::has_identity) {
            if (ignores_first_value) {
                variable = total;
                return;
            }
        }
        variable = combiner.after(variable, total);
    }

    template <class Work>
    void accumulate_privately(const reduction_place &at, const Work &work) const {
        auto publish = [&](std::size_t index, const partial &mine) {
            const partial total = combiner.template reduce<memory_scope::work_group>(mine);
            if (at.me != 0)
                return;
            if (at.groups == 1)
                deliver(index, total);
            else
                ::new (static_cast<void *>(partials + index * at.groups + at.group)) partial(total);
        };
        if constexpr (Dims == 0) {
            partial sum = combiner.empty();
            lend(&sum, work);
            publish(0, sum);
        } else {
            std::array<partial, Count> sums;
            for_each_element<Count>([&](int i) { sums[i] = combiner.empty(); });
            lend(sums.data(), work);
            for_each_element<Count>([&](int i) { publish(i, sums[i]); });
        }
    }

    template <class Work>
    void accumulate_locally(const reduction_place &at, const Work &work) const {
        T *sums = *local_variable<T[Count]>();
        share_out(Count, at.me, at.items, [&](std::size_t i) { sums[i] = combiner.identity; });
        barrier<memory_scope::work_group>();
        lend(sums, work);
        barrier<memory_scope::work_group>();
        share_out(Count, at.me, at.items, [&](std::size_t i) {
            if (sums[i] != combiner.identity)
                combine_atomically<what>(variables()[i], sums[i]);
        });
    }
};

// Calls `work` with a reducer for each variable.
template <class Work> void with_reducers(const reduction_place &, const Work &work) { work(); }

template <class Work, class First, class... Rest>
void with_reducers(const reduction_place &at, const Work &work, const First &first,
                   const Rest &...rest) {
    first.accumulate(at, [&](auto &reducer) {
        with_reducers(at, [&](auto &...more) { work(reducer, more...); }, rest...);
    });
}

} // namespace detail
} // namespace sycl
