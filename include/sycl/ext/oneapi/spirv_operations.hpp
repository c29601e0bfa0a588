// The operations of SPIR-V that code calls by name under `__SPIR__`, as that of SYCLomatic does.
//
// Shuffles are those of a sub-group, and may be reached by only a part of it.

#pragma once

#include "../../detail/sub_group.hpp"
#include "free_function_queries.hpp"

namespace __spv {

struct Scope {
    enum Flag : std::uint32_t { CrossDevice, Device, Workgroup, Subgroup, Invocation };
};

} // namespace __spv

template <class T>
T __spirv_GroupNonUniformShuffle(__spv::Scope::Flag, T x, unsigned lane) noexcept {
    return sycl::ext::oneapi::this_work_item::get_sub_group().shuffle(x, lane);
}

template <class T>
T __spirv_GroupNonUniformShuffleUp(__spv::Scope::Flag, T x, unsigned delta) noexcept {
    return sycl::ext::oneapi::this_work_item::get_sub_group().shuffle_up(x, delta);
}

template <class T>
T __spirv_GroupNonUniformShuffleDown(__spv::Scope::Flag, T x, unsigned delta) noexcept {
    return sycl::ext::oneapi::this_work_item::get_sub_group().shuffle_down(x, delta);
}

template <class T>
T __spirv_GroupNonUniformShuffleXor(__spv::Scope::Flag, T x, unsigned mask) noexcept {
    return sycl::ext::oneapi::this_work_item::get_sub_group().shuffle_xor(x, mask);
}

template <class T>
T __spirv_GroupNonUniformBroadcast(__spv::Scope::Flag scope, T x, unsigned lane) noexcept {
    return __spirv_GroupNonUniformShuffle(scope, x, lane);
}
