// What platforms, devices and contexts say of themselves.

#pragma once

#include <algorithm>

#include "kernel_bundle.hpp"
#include "memory.hpp"

namespace sycl::detail {

template <class Device> std::vector<aspect> aspects_of(const Device &subject) {
    std::vector<aspect> found;
    for (int one = 0; one < 63; one++)
        if (subject.has(aspect(one)))
            found.push_back(aspect(one));
    return found;
}

template <class Device> std::vector<std::size_t> sub_group_sizes_of(const Device &subject) {
    std::vector<std::size_t> sizes;
    for (auto left = number_of(subject, LOCKSTEP_DEVICE_SUB_GROUP_SIZES); left; left &= left - 1)
        sizes.push_back(left & -left);
    return sizes;
}

template <class T, class Device> T device_info(const Device &subject, query name) {
    return opencl_info<T>(opencl_device(inside::state(subject)), name);
}

template <class Words> Words words_of(const typename Words::value_type &text) {
    Words words;
    for (std::size_t start = 0, end; start < text.size(); start = end + 1) {
        end = std::min(text.find(' ', start), text.size());
        words.push_back(text.substr(start, end - start));
    }
    return words;
}

inline std::uint32_t lanes_of(const device &subject, std::uint32_t bytes) {
    const auto lanes = std::uint32_t(number_of(subject, LOCKSTEP_DEVICE_VECTOR_BYTES) / bytes);
    return lanes < 1 ? 1 : lanes > 16 ? 16 : lanes;
}

} // namespace sycl::detail

namespace sycl::info {

enum class local_mem_type { none, local, global };
enum class global_mem_cache_type { none, read_only, read_write };
enum class execution_capability { exec_kernel, exec_native_kernel };
enum class fp_config {
    denorm,
    inf_nan,
    round_to_nearest,
    round_to_zero,
    round_to_inf,
    fma,
    correctly_rounded_divide_sqrt,
    soft_float
};

namespace device {

#define LOCKSTEP_NUMBER(name, type, query)                                                         \
    LOCKSTEP_INFO(name, type, return_type(detail::number_of(self, LOCKSTEP_DEVICE_##query)))
#define LOCKSTEP_OPENCL(name, type, what)                                                          \
    LOCKSTEP_INFO(name, type, detail::device_info<return_type>(self, detail::query::device_##what))
#define LOCKSTEP_FLOAT_FEATURES                                                                    \
    fp_config::denorm, fp_config::inf_nan, fp_config::round_to_nearest, fp_config::round_to_zero,  \
        fp_config::round_to_inf, fp_config::fma

LOCKSTEP_INFO(device_type, info::device_type,
              self.is_cpu()   ? return_type::cpu
              : self.is_gpu() ? return_type::gpu
                              : return_type::accelerator)
LOCKSTEP_INFO(platform, sycl::platform, self.get_platform())
LOCKSTEP_INFO(name, std::string,
              lockstep_device_text(detail::inside::state(self), LOCKSTEP_DEVICE_NAME))
LOCKSTEP_INFO(vendor, std::string,
              lockstep_device_text(detail::inside::state(self), LOCKSTEP_DEVICE_VENDOR))
LOCKSTEP_OPENCL(version, std::string, version)
LOCKSTEP_OPENCL(opencl_c_version, std::string, language_version)
LOCKSTEP_INFO(driver_version, std::string,
              lockstep_device_text(detail::inside::state(self), LOCKSTEP_DEVICE_VERSION))
LOCKSTEP_OPENCL(backend_version, std::string, version)
LOCKSTEP_NUMBER(vendor_id, std::uint32_t, VENDOR_ID)
LOCKSTEP_INFO(profile, std::string, "FULL_PROFILE")
LOCKSTEP_INFO(reference_count, std::uint32_t, 1)
LOCKSTEP_INFO(aspects, std::vector<aspect>, detail::aspects_of(self))
LOCKSTEP_INFO(extensions, std::vector<std::string>,
              detail::words_of<return_type>(
                  detail::device_info<std::string>(self, detail::query::device_extensions)))
LOCKSTEP_INFO(built_in_kernels, std::vector<std::string>, {})
LOCKSTEP_INFO(built_in_kernel_ids, std::vector<kernel_id>, {})
LOCKSTEP_INFO(is_available, bool, true)
LOCKSTEP_INFO(is_compiler_available, bool, self.has(aspect::online_compiler))
LOCKSTEP_INFO(is_linker_available, bool, self.has(aspect::online_linker))
LOCKSTEP_INFO(queue_profiling, bool, self.has(aspect::queue_profiling))
LOCKSTEP_INFO(image_support, bool, self.has(aspect::image))
LOCKSTEP_INFO(usm_device_allocations, bool, self.has(aspect::usm_device_allocations))
LOCKSTEP_INFO(usm_host_allocations, bool, self.has(aspect::usm_host_allocations))
LOCKSTEP_INFO(usm_shared_allocations, bool, self.has(aspect::usm_shared_allocations))
LOCKSTEP_INFO(usm_system_allocations, bool, self.has(aspect::usm_system_allocations))
LOCKSTEP_INFO(sub_group_independent_forward_progress, bool, false)

// Execution
LOCKSTEP_NUMBER(max_compute_units, std::uint32_t, COMPUTE_UNITS)
LOCKSTEP_NUMBER(max_clock_frequency, std::uint32_t, MEGAHERTZ)
LOCKSTEP_INFO(max_work_item_dimensions, std::uint32_t, 3)
LOCKSTEP_NUMBER(max_work_group_size, std::size_t, GROUP_SIZE)
LOCKSTEP_INFO(max_num_sub_groups, std::uint32_t,
              return_type(max_work_group_size::of(self) / detail::sub_group_sizes_of(self)[0]))
LOCKSTEP_INFO(sub_group_sizes, std::vector<std::size_t>, detail::sub_group_sizes_of(self))
LOCKSTEP_NUMBER(max_parameter_size, std::size_t, ARGUMENT_BYTES)
LOCKSTEP_INFO(printf_buffer_size, std::size_t, 1 << 20)
LOCKSTEP_INFO(profiling_timer_resolution, std::size_t, 1)
LOCKSTEP_INFO(preferred_interop_user_sync, bool, true)
LOCKSTEP_INFO(execution_capabilities, std::vector<execution_capability>,
              {execution_capability::exec_kernel})

template <int Dims = 3> struct max_work_item_sizes {
    using return_type = range<Dims>;
    static return_type of(const sycl::device &self) {
        return_type sizes;
        for (int i = 0; i < Dims; i++)
            sizes[Dims - 1 - i] = detail::number_of(self, LOCKSTEP_DEVICE_GROUP_EXTENT + i);
        return sizes;
    }
};

// Arithmetic. Lanes are work-items, so scalar code already fills the vector units.
#define LOCKSTEP_WIDTHS(type, bytes)                                                               \
    LOCKSTEP_INFO(preferred_vector_width_##type, std::uint32_t, 1)                                 \
    LOCKSTEP_INFO(native_vector_width_##type, std::uint32_t, detail::lanes_of(self, bytes))
LOCKSTEP_WIDTHS(char, 1)
LOCKSTEP_WIDTHS(short, 2)
LOCKSTEP_WIDTHS(int, 4)
LOCKSTEP_WIDTHS(long, 8)
LOCKSTEP_WIDTHS(long_long, 8)
LOCKSTEP_WIDTHS(half, 2)
LOCKSTEP_WIDTHS(float, 4)
LOCKSTEP_WIDTHS(double, 8)
#undef LOCKSTEP_WIDTHS
LOCKSTEP_INFO(half_fp_config, std::vector<fp_config>,
              self.has(aspect::fp16) ? return_type{LOCKSTEP_FLOAT_FEATURES} : return_type{})
LOCKSTEP_INFO(double_fp_config, std::vector<fp_config>,
              self.has(aspect::fp64) ? return_type{LOCKSTEP_FLOAT_FEATURES} : return_type{})
LOCKSTEP_INFO(single_fp_config, std::vector<fp_config>,
              {LOCKSTEP_FLOAT_FEATURES, fp_config::correctly_rounded_divide_sqrt})

// Memory
LOCKSTEP_INFO(address_bits, std::uint32_t, 64)
LOCKSTEP_INFO(is_endian_little, bool, true)
LOCKSTEP_INFO(error_correction_support, bool, false)
LOCKSTEP_NUMBER(host_unified_memory, bool, IS_HOST_MEMORY)
LOCKSTEP_NUMBER(global_mem_size, std::uint64_t, MEMORY_BYTES)
LOCKSTEP_NUMBER(max_mem_alloc_size, std::uint64_t, ALLOCATION_BYTES)
LOCKSTEP_NUMBER(max_constant_buffer_size, std::uint64_t, ALLOCATION_BYTES)
LOCKSTEP_INFO(max_constant_args, std::uint32_t, 64)
LOCKSTEP_NUMBER(global_mem_cache_size, std::uint64_t, CACHE_BYTES)
LOCKSTEP_NUMBER(global_mem_cache_line_size, std::uint32_t, CACHE_LINE_BYTES)
LOCKSTEP_INFO(global_mem_cache_type, info::global_mem_cache_type, return_type::read_write)
LOCKSTEP_NUMBER(local_mem_size, std::uint64_t, LOCAL_BYTES)
LOCKSTEP_INFO(local_mem_type, info::local_mem_type,
              host_unified_memory::of(self) ? return_type::global : return_type::local)
LOCKSTEP_INFO(mem_base_addr_align, std::uint32_t,
              return_type(8 * detail::number_of(self, LOCKSTEP_DEVICE_BUFFER_ALIGN_BYTES)))
LOCKSTEP_INFO(atomic_memory_order_capabilities, std::vector<memory_order>,
              {memory_order::relaxed, memory_order::acquire, memory_order::release,
               memory_order::acq_rel, memory_order::seq_cst})
LOCKSTEP_INFO(atomic_memory_scope_capabilities, std::vector<memory_scope>,
              {memory_scope::work_item, memory_scope::sub_group, memory_scope::work_group,
               memory_scope::device, memory_scope::system})
struct atomic_fence_order_capabilities : atomic_memory_order_capabilities {};
struct atomic_fence_scope_capabilities : atomic_memory_scope_capabilities {};

// Images
LOCKSTEP_OPENCL(max_read_image_args, std::uint32_t, read_images)
LOCKSTEP_OPENCL(max_write_image_args, std::uint32_t, write_images)
LOCKSTEP_OPENCL(max_samplers, std::uint32_t, samplers)
LOCKSTEP_OPENCL(image2d_max_width, std::size_t, image2d_width)
LOCKSTEP_OPENCL(image2d_max_height, std::size_t, image2d_height)
LOCKSTEP_OPENCL(image3d_max_width, std::size_t, image3d_width)
LOCKSTEP_OPENCL(image3d_max_height, std::size_t, image3d_height)
LOCKSTEP_OPENCL(image3d_max_depth, std::size_t, image3d_depth)
LOCKSTEP_OPENCL(image_max_buffer_size, std::size_t, image_buffer_size)

// No device can be partitioned.
LOCKSTEP_INFO(partition_max_sub_devices, std::uint32_t, 0)
LOCKSTEP_INFO(partition_properties, std::vector<partition_property>, {})
LOCKSTEP_INFO(partition_affinity_domains, std::vector<partition_affinity_domain>, {})
LOCKSTEP_INFO(partition_type_property, partition_property, return_type::no_partition)
LOCKSTEP_INFO(partition_type_affinity_domain, partition_affinity_domain,
              return_type::not_applicable)
LOCKSTEP_INFO(parent_device, sycl::device,
              (detail::fail(errc::invalid, "the device is not a sub-device"), self))

#undef LOCKSTEP_FLOAT_FEATURES
#undef LOCKSTEP_OPENCL
#undef LOCKSTEP_NUMBER

} // namespace device

namespace platform {
LOCKSTEP_INFO(name, std::string, "Lockstep")
LOCKSTEP_INFO(vendor, std::string, "Lockstep")
LOCKSTEP_INFO(version, std::string,
              detail::opencl_info<return_type>(lockstep_opencl_platform(),
                                               detail::query::platform_version))
LOCKSTEP_INFO(profile, std::string, "FULL_PROFILE")
LOCKSTEP_INFO(extensions, std::vector<std::string>,
              detail::words_of<return_type>(detail::opencl_info<std::string>(
                  lockstep_opencl_platform(), detail::query::platform_extensions)))
} // namespace platform

namespace context {
LOCKSTEP_INFO(platform, sycl::platform, self.get_platform())
LOCKSTEP_INFO(devices, std::vector<sycl::device>, self.get_devices())
LOCKSTEP_INFO(reference_count, std::uint32_t, 1)
// All devices give the same answers.
struct atomic_memory_order_capabilities : device::atomic_memory_order_capabilities {};
struct atomic_memory_scope_capabilities : device::atomic_memory_scope_capabilities {};
struct atomic_fence_order_capabilities : device::atomic_fence_order_capabilities {};
struct atomic_fence_scope_capabilities : device::atomic_fence_scope_capabilities {};
} // namespace context

} // namespace sycl::info
