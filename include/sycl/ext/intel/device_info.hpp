// sycl_ext_intel_device_info. Each query has an aspect, which says whether a device answers it.

#pragma once

#include <array>

#include "../../detail/info.hpp"

namespace sycl::ext::intel::info::device {

#define LOCKSTEP_WITH_ASPECT(name, type, needed, ...)                                              \
    LOCKSTEP_INFO(name, type,                                                                      \
                  (sycl::detail::demand(self.has(aspect::needed), errc::feature_not_supported,     \
                                        "the device lacks aspect::" #needed),                      \
                   return_type(__VA_ARGS__)))

using sixteen_bytes = std::array<unsigned char, 16>;
LOCKSTEP_WITH_ASPECT(uuid, sixteen_bytes, ext_intel_device_info_uuid,
                     sycl::detail::device_info<return_type>(self, sycl::detail::query::device_uuid))
LOCKSTEP_WITH_ASPECT(device_id, std::uint32_t, ext_intel_device_id,
                     sycl::detail::number_of(self, LOCKSTEP_DEVICE_MODEL))
LOCKSTEP_WITH_ASPECT(free_memory, std::uint64_t, ext_intel_free_memory,
                     sycl::detail::number_of(self, LOCKSTEP_DEVICE_FREE_BYTES))

// No device answers these.
#define LOCKSTEP_UNANSWERED(name, type) LOCKSTEP_WITH_ASPECT(name, type, ext_intel_##name, )
LOCKSTEP_UNANSWERED(pci_address, std::string)
LOCKSTEP_UNANSWERED(gpu_eu_count, std::uint32_t)
LOCKSTEP_UNANSWERED(gpu_eu_simd_width, std::uint32_t)
LOCKSTEP_UNANSWERED(gpu_slices, std::uint32_t)
LOCKSTEP_UNANSWERED(gpu_subslices_per_slice, std::uint32_t)
LOCKSTEP_UNANSWERED(gpu_eu_count_per_subslice, std::uint32_t)
LOCKSTEP_UNANSWERED(gpu_hw_threads_per_eu, std::uint32_t)
LOCKSTEP_UNANSWERED(max_mem_bandwidth, std::uint64_t)
LOCKSTEP_UNANSWERED(memory_clock_rate, std::uint32_t)
LOCKSTEP_UNANSWERED(memory_bus_width, std::uint32_t)
#undef LOCKSTEP_UNANSWERED
#undef LOCKSTEP_WITH_ASPECT

} // namespace sycl::ext::intel::info::device
