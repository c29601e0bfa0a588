// The HC language of AMD's hcc, as a layer over SYCL.
//
// On the CPU an array_view is the host's data itself. For the GPU, each launch copies what its
// kernel captures there and back. Each launch and copy has ended when it returns.
#pragma once

#include "sycl/sycl.hpp"

#include "hc/accelerator.hpp"
#include "hc/array.hpp"
#include "hc/index.hpp"
#include "hc/work_item.hpp"
#include "hc_math.hpp"

// Any function that a kernel calls is compiled for the device, so `[[hc]]`, `[[cpu]]` and
// `restrict(amp, cpu)` have nothing to say.
#pragma clang diagnostic ignored "-Wunknown-attributes"
#define restrict(...)
#define __HC__
#define __CPU__
#define tile_static LOCKSTEP_GROUP_LOCAL static

namespace hc {

template <int N, class Kernel>
completion_future parallel_for_each(const accelerator_view &, const extent<N> &domain,
                                    const Kernel &kernel) {
    // Dimensions past the third are folded into the first.
    constexpr int dims = N < 3 ? N : 3;
    sycl::range<dims> space = sycl::detail::unit_range<dims>();
    for (int i = 0; i < N; i++) {
        if (domain[i] < 0)
            throw invalid_compute_domain("an extent is negative");
        space[std::max(i - (N - dims), 0)] *= domain[i];
    }
    return detail::run(kernel, [&](sycl::handler &commands, const Kernel &kernel) {
        commands.parallel_for(space, [kernel, domain](sycl::id<dims> point) {
            index<N> at;
            std::size_t rest = point[0];
            for (int i = N - 1; i > 0; i--) {
                const bool is_folded = i <= N - dims;
                at[i] = int(is_folded ? rest % domain[i] : point[i - (N - dims)]);
                rest /= is_folded ? domain[i] : 1;
            }
            at[0] = int(rest);
            kernel(at);
        });
    });
}

namespace detail {

// Runs one part of a domain, in which all tiles have the same size. Bit `i` of `edges` chooses the
// smaller tile at the end of dimension `i`, in place of the whole ones before it.
template <int N, class Kernel>
void run_equal_tiles(const tiled_extent<N> &domain, unsigned edges, const Kernel &kernel) {
    const extent<N> whole = domain.truncate();
    sycl::range<N> global, local;
    index<N> origin, first_tile;
    for (int i = 0; i < N; i++) {
        const bool is_edge = edges >> i & 1;
        global[i] = is_edge ? domain[i] - whole[i] : whole[i];
        local[i] = is_edge ? global[i] : domain.tile_dim[i];
        origin[i] = is_edge ? whole[i] : 0;
        first_tile[i] = origin[i] / domain.tile_dim[i];
    }
    if (global.size() == 0)
        return;
    run(kernel, [&](sycl::handler &commands, const Kernel &kernel) {
        sycl::local_accessor<char>(domain.get_dynamic_group_segment_size(), commands);
        const sycl::nd_range<N> space(global, local);
        commands.parallel_for(space, [kernel, origin, first_tile](sycl::nd_item<N> item) {
            tiled_index<N> at(item, origin, first_tile);
            kernel(at);
        });
    });
}

} // namespace detail

// Where an extent is not a whole number of tiles, the last tile is smaller.
template <int N, class Kernel>
completion_future parallel_for_each(const accelerator_view &, const tiled_extent<N> &domain,
                                    const Kernel &kernel) {
    for (int i = 0; i < N; i++)
        if (domain[i] < 0 || domain.tile_dim[i] <= 0)
            throw invalid_compute_domain("an extent is negative, or a tile is empty");
    for (unsigned edges = 0; edges < 1u << N; edges++)
        detail::run_equal_tiles(domain, edges, kernel);
    return {};
}

template <class Domain, class Kernel>
completion_future parallel_for_each(const Domain &domain, const Kernel &kernel) {
    return parallel_for_each(accelerator_view(), domain, kernel);
}

} // namespace hc
