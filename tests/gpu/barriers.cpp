// An HC kernel whose barriers lie between branches on one condition. A pass that threads jumps
// would give each arm its own copy of a barrier.

#include <hc.hpp>

int main() {
    constexpr int size = 256;
    std::vector<int> values(4 * size);
    std::iota(values.begin(), values.end(), 0);
    hc::array_view<int> data(values.size(), values);
    hc::parallel_for_each(data.get_extent().tile(size), [=](hc::tiled_index<1> at) [[hc]] {
        tile_static int first, last;
        const bool leads = at.local[0] == 0;
        if (leads)
            first = data[at.global];
        at.barrier.wait();
        if (!leads)
            data[at.global] += first;
        at.barrier.wait();
        if (leads)
            last = data[at.global + (size - 1)];
        at.barrier.wait();
        if (!leads)
            data[at.global] = last;
    });
    for (int i = 0; i < 4 * size; i++)
        if (values[i] != (i % size ? 2 * (i - i % size) + size - 1 : i))
            return 1;
}
