// Group algorithms against plain loops, in groups that end in a partial sub-group.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK

#include "each_item.hpp"

using namespace sycl;

constexpr std::size_t items = 3 * 14;

template <class T> bool equal(const T &a, const T &b) {
    if constexpr (std::is_same_v<decltype(a == b), bool>)
        return a == b;
    else
        return all(a == b);
}

// Work-item `i` gives `value(i)`.
template <class Group, class Value, class Op>
void folds(Group g, Value value, Op op, Verdict check, int line = __builtin_LINE()) {
    using T = decltype(value(0));
    const std::size_t me = g.get_local_linear_id();
    const T init = value(77), mine = value(me);
    T total = init, before = init;
    for (std::size_t i = 0; i < g.get_local_linear_range(); i++) {
        before = i == me ? total : before;
        total = T(op(total, value(i)));
    }
    check(equal(reduce_over_group(g, mine, init, op), total), line);
    check(equal(exclusive_scan_over_group(g, mine, init, op), before), line);
    check(equal(inclusive_scan_over_group(g, mine, op, init), T(op(before, mine))), line);
    check(equal(group_broadcast(g, mine, 1), value(1)), line);
}

template <class Group> void over_group(Group g, Verdict check) {
    folds(g, [](int i) { return (signed char)(i * 37); }, minimum<>(), check);
    folds(g, [](int i) { return (unsigned short)(i * 3001); }, maximum<>(), check);
    folds(g, [](int i) { return 2ull * i + 1; }, multiplies<>(), check);
    folds(g, [](int i) { return i % 5 == 3; }, plus<bool>(), check);
    folds(g, [](int i) { return i != 9; }, logical_and<>(), check);
    folds(g, [](int i) { return half(i % 7); }, plus<half>(), check);
    folds(g, [](int i) { return double2(i % 11, -i); }, maximum<>(), check);
    folds(g, [](int i) { return Affine::number(i); }, compose, check);

    const int me = g.get_local_linear_id();
    check(exclusive_scan_over_group(g, 1.5f, minimum<>()) == (me == 0 ? INFINITY : 1.5f));
    check(any_of_group(g, me == 1) && !all_of_group(g, me != 1) && none_of_group(g, me < 0));
}

static void shuffles(sub_group g, Verdict check) {
    const unsigned me = g.get_local_linear_id(), count = g.get_local_linear_range();
    const std::array<char, 3> odd = {char(me), 'a', char(2 * me)};
    check(select_from_group(g, odd, count - 1 - me)[2] == char(2 * (count - 1 - me)));
    const double next = shift_group_left(g, me + 0.5), previous = shift_group_right(g, me + 0.5, 2);
    check((me + 1 == count || next == me + 1.5) && (me < 2 || previous == me - 1.5));
    check(permute_group_by_xor(g, Affine::number(me), 1) == Affine::number(me ^ 1));

    auto thirds = ext::oneapi::group_ballot(g, me % 3 == 1);
    check(thirds.count() == (count + 1) / 3 && thirds[me] == (me % 3 == 1));
    check(thirds.find_low() == 1 && thirds.find_high() == (count - 2) / 3 * 3 + 1);
    thirds.reset_low();
    unsigned char bits;
    thirds.extract_bits(bits, 1);
    check(bits == 0b01001000);
}

// For fewer values than work-items, and for several rows of them.
static void joint(queue &q, std::size_t count, Verdict check) {
    auto numbers = shared_zeros<int>(q, count);
    auto sums = shared_zeros<long>(q, count);
    auto functions = shared_zeros<Affine>(q, count);
    for (std::size_t i = 0; i < count; i++) {
        numbers[i] = i;
        functions[i] = Affine::number(i);
    }
    auto expected = functions;
    std::partial_sum(expected.begin(), expected.end(), expected.begin(), compose);
    auto kernel = [=, in = numbers.data(), out = sums.data(), f = functions.data()](nd_item<1> at) {
        const auto g = at.get_group();
        const int last = count - 1;
        check(joint_reduce(g, in, in + count, 5L, plus<>()) == 5 + last * (last + 1) / 2);
        check(joint_reduce(g, in, in + count, [](int a, int b) { return a < b ? b : a; }) == last);
        check(joint_any_of(g, in, in + count, [=](int x) { return x == last; }));
        check(!joint_all_of(g, in, in + count, [=](int x) { return x < last; }));
        check(joint_exclusive_scan(g, in, in + count, out, plus<>()) == out + count);
        joint_inclusive_scan(g, f, f + count, f, compose);
    };
    q.parallel_for(nd_range<1>(items, items), kernel).wait();
    check(functions == expected);
    for (long i = 0; i < long(count); i++)
        check(sums[i] == i * (i - 1) / 2);
}

// Each work-item writes another's share just before the call, and reads it just after.
template <class Group> void joint_meet_first(Group g, int *values, Verdict check) {
    const int count = g.get_local_linear_range(), opposite = count - 1 - g.get_local_linear_id();
    int *const end = values + count;
    const auto is = [](int wanted) { return [=](int x) { return x == wanted; }; };
    values[opposite] = 1;
    check(joint_reduce(g, values, end, plus<>()) == count);
    values[opposite] = 2;
    check(joint_all_of(g, values, end, is(2)));
    values[opposite] = opposite == 0 ? 3 : 4;
    check(joint_any_of(g, values, end, is(3)));
    values[opposite] = 5;
    check(joint_none_of(g, values, end, is(3)));
    values[opposite] = 6;
    joint_inclusive_scan(g, values, end, values, plus<>());
    check(values[opposite] == 6 * (opposite + 1));
    values[opposite] = 7;
    joint_exclusive_scan(g, values, end, values, 1, plus<>());
    check(values[opposite] == 1 + 7 * opposite);
}

int main() {
    queue q;
    const Verdict check(q);
    const nd_range<2> space({6, 14}, {3, 14});
    q.parallel_for(space, [=](nd_item<2> at) { over_group(at.get_group(), check); });
    q.parallel_for(space, [=](nd_item<2> at) { over_group(at.get_sub_group(), check); });
    q.parallel_for(space, [=](nd_item<2> at) { shuffles(at.get_sub_group(), check); });
    for (std::size_t count : {5, 100})
        joint(q, count, check);
    auto scratch = shared_zeros<int>(q, items);
    q.parallel_for(nd_range<1>(items, items), [=, values = scratch.data()](nd_item<1> at) {
        const sub_group lanes = at.get_sub_group();
        joint_meet_first(at.get_group(), values, check);
        group_barrier(at.get_group());
        joint_meet_first(lanes, values + at.get_local_id(0) - lanes.get_local_linear_id(), check);
    });
    return check.exit_status(q);
}
