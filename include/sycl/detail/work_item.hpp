// Where the running work-item is, from the device's vocabulary, in SYCL's order of dimensions.
//
// Functions that take an nd_item are compiled for the host too, where nobody calls them, so each
// use of the vocabulary stands under `__lockstep_is_device()`.

#pragma once

#include <cstdint>

#include "../../lockstep/compiler.hpp"
#include "index.hpp"

#define LOCKSTEP_DECLARE_QUERY(name)                                                               \
    extern "C" __attribute__((const)) std::size_t __lockstep_##name() noexcept;

#define LOCKSTEP_QUERY(name)                                                                       \
    LOCKSTEP_DECLARE_QUERY(name)                                                                   \
    inline std::uint32_t name() noexcept {                                                         \
        return __lockstep_is_device() ? std::uint32_t(__lockstep_##name()) : 0;                    \
    }

#define LOCKSTEP_QUERY_BY_DIMENSION(Result, name)                                                  \
    LOCKSTEP_DECLARE_QUERY(name##_0)                                                               \
    LOCKSTEP_DECLARE_QUERY(name##_1)                                                               \
    LOCKSTEP_DECLARE_QUERY(name##_2)                                                               \
    template <int Dims> Result<Dims> name() noexcept {                                             \
        if (!__lockstep_is_device())                                                               \
            return {};                                                                             \
        if constexpr (Dims == 1)                                                                   \
            return {__lockstep_##name##_0()};                                                      \
        else if constexpr (Dims == 2)                                                              \
            return {__lockstep_##name##_1(), __lockstep_##name##_0()};                             \
        else                                                                                       \
            return {__lockstep_##name##_2(), __lockstep_##name##_1(), __lockstep_##name##_0()};    \
    }

namespace sycl::detail::here {

LOCKSTEP_QUERY_BY_DIMENSION(id, global_id)
LOCKSTEP_QUERY_BY_DIMENSION(id, local_id)
LOCKSTEP_QUERY_BY_DIMENSION(id, group_id)
LOCKSTEP_QUERY_BY_DIMENSION(id, global_offset)
LOCKSTEP_QUERY_BY_DIMENSION(range, global_size)
LOCKSTEP_QUERY_BY_DIMENSION(range, local_size)
LOCKSTEP_QUERY_BY_DIMENSION(range, num_groups)
LOCKSTEP_QUERY(sub_group_id)
LOCKSTEP_QUERY(sub_group_local_id)
LOCKSTEP_QUERY(max_sub_group_size)

template <int Dims> std::size_t local_linear_id() noexcept {
    return linearize(local_id<Dims>(), local_size<Dims>());
}

// Dimensions that a launch does not use have size 1.
inline std::uint32_t items_in_group() noexcept { return std::uint32_t(local_size<3>().size()); }

} // namespace sycl::detail::here

#undef LOCKSTEP_QUERY_BY_DIMENSION
#undef LOCKSTEP_QUERY
#undef LOCKSTEP_DECLARE_QUERY
