// Reduction variables of each kind, over spaces from empty to many groups.
// also with: LOCKSTEP_DEBUG LOCKSTEP_CHECK LOCKSTEP_SIMULATED_GPUS

#include "each_item.hpp"

using namespace sycl;

static const property_list from_identity{property::reduction::initialize_to_identity()};

// It has no identity and no default constructor.
struct Bounds {
    Bounds(long low, long high) : least(low), most(high) {}
    Bounds operator+(Bounds b) const { return {std::min(least, b.least), std::max(most, b.most)}; }
    long least, most;
};

static long position(nd_item<2> at) { return at.get_global_linear_id(); }
template <int Dims> long position(item<Dims> at) { return at.get_linear_id(); }

template <class Space> void scalars(queue &q, Space space, long count, Verdict check) {
    auto sum = shared_zeros<long>(q, 1);
    Bounds *bounds = new (malloc_shared<Bounds>(1, q)) Bounds(20, 20);
    float least = -5;
    sum[0] = 100;
    {
        buffer<float> held(&least, 1);
        q.submit([&](handler &h) {
             h.parallel_for(space, reduction(sum.data(), plus<>()), reduction(bounds, plus<>()),
                            reduction(held, h, minimum<float>(), from_identity),
                            [](auto at, auto &total, auto &seen, auto &smallest) {
                                const long i = position(at);
                                total += i;
                                if (i % 2)
                                    seen += Bounds(i, i);
                                smallest.combine(-float(i));
                            });
         }).wait();
    }
    check(sum[0] == 100 + count * (count - 1) / 2);
    check(least == (count ? 1 - count : INFINITY));
    check(bounds->least == (count > 1 ? 1 : 20));
    check(bounds->most == std::max(20L, count / 2 * 2 - 1));
    free(bounds, q);
}

// By their length, arrays are kept in private, local or global memory.
template <class T, std::size_t Bins> void histogram(queue &q, Verdict check) {
    auto bins = shared_zeros<T>(q, Bins);
    const span<T, Bins> view(bins.data(), Bins);
    std::fill(bins.begin(), bins.end(), 9);
    q.parallel_for(range(7 * Bins + 2), reduction(view, plus<>(), from_identity),
                   [](id<1> i, auto &counts) { counts[i % Bins] += 1; })
        .wait();
    q.parallel_for(nd_range<1>(3 * Bins, 3), reduction(view, T(0), plus<T>()),
                   [](nd_item<1> at, auto &counts) { counts[at.get_group(0)] += 10; })
        .wait();
    for (std::size_t i = 0; i < Bins; i++)
        check(bins[i] == (i < 2 ? 38 : 37));
}

static void floats_round_alike(queue &q, Verdict check) {
    auto sums = shared_zeros<float>(q, 8);
    for (float &sum : sums) {
        q.parallel_for(range(1 << 20), reduction(&sum, plus<>()),
                       [](id<1> i, auto &total) { total += 1.0f / (i + 1); });
    }
    q.wait();
    check(std::abs(sums[0] - 14.44016f) < 1e-3f);
    check(std::count(sums.begin(), sums.end(), sums[0]) == 8);
}

static void refuses_a_long_buffer(queue &q, Verdict check) {
    buffer<int> two(2);
    try {
        q.submit([&](handler &h) { reduction(two, h, plus<>()); });
        check(false);
    } catch (const exception &error) {
        check(error.code() == errc::invalid);
    }
}

int main() {
    queue q;
    const Verdict check(q);
    for (long count : {0, 1, 15, 17, 100003})
        scalars(q, range(count), count, check);
    for (long columns : {0, 1, 3, 16, 45})
        scalars(q, range(31, 29, columns), 31 * 29 * columns, check);
    for (std::size_t groups : {0, 1, 70})
        scalars(q, nd_range<2>({3 * groups, 14}, {3, 14}), 42 * groups, check);
    histogram<int, 5>(q, check);
    histogram<double, 40>(q, check);
    histogram<int, 256>(q, check);
    histogram<float, 5000>(q, check);
    floats_round_alike(q, check);
    refuses_a_long_buffer(q, check);
    return check.exit_status(q);
}
