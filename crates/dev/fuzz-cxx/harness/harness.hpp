// Runs each generated program on the host and on the device, and compares the memory that it
// leaves.
//
// There are no races, because a work-item writes only what is its own: four slots of each buffer of
// rows, and one element of each other buffer. Only the counters are shared, and the updates of
// each commute.

#pragma once

#include <unistd.h>

#include "calls.hpp"
#include "groups.hpp"

constexpr size_t max_items = 1152, slots_per_item = 4, row_buffers = 4;
constexpr size_t table_size = 64, counter_count = 16, link_count = 4;

class Launch {
    sycl::queue queue_{sycl::cpu_selector_v};

    template <class T> T *allocate(size_t count) { return sycl::malloc_shared<T>(count, queue_); }

public:
    const u32 *const table = allocate<u32>(table_size);
    u32 *const *const links = allocate<u32 *>(link_count);
    u32 *const counters = allocate<u32>(counter_count);
    u32 *const sums = allocate<u32>(max_items);
    u32 **const stored = allocate<u32 *>(max_items);
    // Each work-item has one component.
    sycl::uint4 *const quads = allocate<sycl::uint4>(max_items / 4);

    Launch() {
        for (u32 *&buffer : rows_)
            buffer = allocate<u32>(max_items * slots_per_item);
    }

    // Says whether both sides leave the same memory. `round` chooses the size and the values.
    bool sides_agree(void (*program)(Launch &), int round) {
        round_ = round;
        is_host_ = true;
        program(*this);
        const std::vector<Region> wanted = outcome();
        is_host_ = false;
        program(*this);
        queue_.wait_and_throw();
        const std::vector<Region> got = outcome();
        sycl::free(std::exchange(objects_, nullptr), queue_);
        return std::equal(got.begin(), got.end(), wanted.begin(), region_agrees);
    }

    // Sets all memory to its first values. `slot_step` is the distance between a work-item's slots.
    Source start(u32 seed, size_t slot_step) {
        Source source{seed * 3 + round_, pointers_, std::size(pointers_)};
        for (u32 *&pointer : pointers_)
            pointer = rows_[source.number() % row_buffers] + (source.number() % 4 == 0) * slot_step;
        const auto scramble = [&](u32 *first, size_t count) {
            std::generate_n(first, count, [&] { return source.number(); });
        };
        for (u32 *buffer : rows_)
            scramble(buffer, max_items * slots_per_item);
        scramble(const_cast<u32 *>(table), table_size);
        scramble(counters, counter_count);
        scramble(sums, max_items);
        std::fill_n(stored, max_items, nullptr);
        std::fill_n(quads, max_items / 4, sycl::uint4(seed));
        std::generate_n(const_cast<u32 **>(links), link_count,
                        [&] { return source.next<u32 *>(); });
        return source;
    }

    // An object for each work-item, made on the host.
    template <class T> T *objects(Source &source) {
        if (is_host_)
            objects_ = allocate<T>(max_items);
        for (size_t i = 0; i < max_items; i++)
            fill(*new (static_cast<T *>(objects_) + i) T, source);
        digest_object_ = [](void *all, size_t i) { return digest(static_cast<T *>(all)[i]); };
        return static_cast<T *>(objects_);
    }

    template <int Dims, class Kernel> void over_range(const Kernel &kernel) {
        constexpr size_t width = Dims == 1 ? 1 : 11;
        const size_t height = items() / width;
        if (is_host_)
            for (size_t i = 0; i < height * width; i++)
                kernel(i);
        else if constexpr (Dims == 1)
            queue_.parallel_for(height, kernel);
        else
            queue_.parallel_for(sycl::range(height, width),
                                [=](sycl::item<2> item) { kernel(item.get_linear_id()); });
    }

    template <class Kernel> void over_nd_range(size_t size, const Kernel &kernel) {
        if (is_host_)
            return emulate(size, kernel);
        queue_.submit([&](sycl::handler &commands) {
            const sycl::local_accessor<u32> local(size, commands);
            const sycl::nd_range<1> space(groups(size) * size, size);
            commands.parallel_for(space,
                                  [=](sycl::nd_item<1> item) { kernel(NdGroup{item, &local[0]}); });
        });
    }

    template <class Kernel> void over_groups(size_t size, const Kernel &kernel) {
        if (is_host_)
            return emulate(size, kernel);
        queue_.submit([&](sycl::handler &commands) {
            commands.parallel_for_work_group(sycl::range(groups(size)), sycl::range(size), kernel);
        });
    }

private:
    struct Region {
        std::string name;
        std::vector<u32> words;
    };

    // A launch of over 1,024 work-items gets other code than a small one.
    size_t items() const { return round_ == 0 ? 77 : max_items - round_; }
    size_t groups(size_t size) const { return items() / size; }

    template <class Kernel> void emulate(size_t size, const Kernel &kernel) {
        u32 local_memory[max_group_size];
        for (size_t id = 0; id < groups(size); id++)
            kernel(HostGroup{id, size, local_memory});
    }

    template <class Word> static Region region(std::string name, size_t count, Word word_at) {
        Region region{std::move(name), std::vector<u32>(count)};
        for (size_t i = 0; i < count; i++)
            region.words[i] = word_at(i);
        return region;
    }

    std::vector<Region> outcome() const {
        std::vector<Region> regions{
            {"sums", {sums, sums + max_items}},
            {"counters", {counters, counters + counter_count}},
            region("stored", max_items, [&](size_t i) { return word(stored[i]); }),
            region("quads", max_items, [&](size_t i) { return quads[i / 4][i % 4]; }),
            region("objects", objects_ ? max_items : 0,
                   [&](size_t i) { return digest_object_(objects_, i); })};
        for (const u32 *buffer : rows_)
            regions.push_back({"rows", {buffer, buffer + max_items * slots_per_item}});
        return regions;
    }

    static bool region_agrees(const Region &got, const Region &wanted) {
        const auto [ours, theirs] =
            std::mismatch(got.words.begin(), got.words.end(), wanted.words.begin());
        if (ours == got.words.end())
            return true;
        std::fprintf(stderr, "%s[%td] is %u, and %u on the host\n", got.name.c_str(),
                     ours - got.words.begin(), *ours, *theirs);
        return false;
    }

    u32 *rows_[row_buffers];
    // What the pointers of this launch are drawn from. So some are equal, and some overlap.
    u32 *pointers_[4];
    void *objects_ = nullptr;
    u32 (*digest_object_)(void *, size_t) = nullptr;
    int round_ = 0;
    bool is_host_ = false;
};

struct Program {
    unsigned long seed;
    void (*run)(Launch &);
};

// Prints each seed before it runs, and stops at the first that fails.
inline int run_all(std::initializer_list<Program> programs) {
    constexpr int rounds = 2, patience_in_seconds = 60;
    // The code of hot kernels is slow to compile, so it gets only the large launch.
    const int first_round = std::getenv("LOCKSTEP_EAGER") ? 1 : 0;
    Launch launch;
    for (const Program &program : programs) {
        std::printf("%lu\n", program.seed);
        std::fflush(stdout);
        alarm(patience_in_seconds);
        for (int round = first_round; round < rounds; round++)
            if (!launch.sides_agree(program.run, round))
                return 1;
    }
    return 0;
}
