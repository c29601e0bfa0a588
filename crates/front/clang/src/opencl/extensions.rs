//! What the language and its library support. Clang defines a macro for each, and no others.

/// Packs a version as `cl_version` does.
pub const fn version(major: u32, minor: u32, patch: u32) -> u32 {
    major << 22 | minor << 12 | patch
}

const V1: u32 = version(1, 0, 0);
const V3: u32 = version(3, 0, 0);

/// The versions of OpenCL C that are complete. 2.0 compiles too, but lacks pipes and device queues.
pub const VERSIONS: &[u32] = &[V1, version(1, 1, 0), version(1, 2, 0), V3];

/// The language's extensions, with their `cl_version`.
pub const EXTENSIONS: &[(&str, u32)] = &[
    ("cl_khr_byte_addressable_store", V1),
    ("cl_khr_3d_image_writes", V1),
    ("cl_khr_depth_images", V1),
    ("cl_khr_srgb_image_writes", V1),
    ("cl_khr_fp16", V1),
    ("cl_khr_fp64", V1),
    ("cl_khr_global_int32_base_atomics", V1),
    ("cl_khr_global_int32_extended_atomics", V1),
    ("cl_khr_local_int32_base_atomics", V1),
    ("cl_khr_local_int32_extended_atomics", V1),
    ("cl_khr_int64_base_atomics", V1),
    ("cl_khr_int64_extended_atomics", V1),
    ("cl_khr_expect_assume", V1),
    ("cl_khr_extended_async_copies", V1),
    ("cl_khr_extended_bit_ops", V1),
    ("cl_khr_integer_dot_product", version(2, 0, 0)),
    ("cl_khr_subgroup_ballot", V1),
    ("cl_khr_subgroup_clustered_reduce", V1),
    ("cl_khr_subgroup_extended_types", V1),
    ("cl_khr_subgroup_non_uniform_arithmetic", V1),
    ("cl_khr_subgroup_non_uniform_vote", V1),
    ("cl_khr_subgroup_rotate", V1),
    ("cl_khr_subgroup_shuffle", V1),
    ("cl_khr_subgroup_shuffle_relative", V1),
    ("cl_ext_float_atomics", V1),
    ("cl_intel_required_subgroup_size", V1),
    ("cl_intel_subgroups", V1),
    ("cl_intel_subgroups_char", V1),
    ("cl_intel_subgroups_long", V1),
    ("cl_intel_subgroups_short", V1),
];

/// The optional features of OpenCL C 3.0, with their `cl_version`.
pub const FEATURES: &[(&str, u32)] = &[
    ("__opencl_c_atomic_order_acq_rel", V3),
    ("__opencl_c_atomic_order_seq_cst", V3),
    ("__opencl_c_atomic_scope_all_devices", V3),
    ("__opencl_c_atomic_scope_device", V3),
    ("__opencl_c_fp64", V3),
    ("__opencl_c_generic_address_space", V3),
    ("__opencl_c_images", V3),
    ("__opencl_c_3d_image_writes", V3),
    ("__opencl_c_read_write_images", V3),
    ("__opencl_c_int64", V3),
    ("__opencl_c_program_scope_global_variables", V3),
    ("__opencl_c_subgroups", V3),
    ("__opencl_c_work_group_collective_functions", V3),
    ("__opencl_c_integer_dot_product_input_4x8bit", V3),
    ("__opencl_c_integer_dot_product_input_4x8bit_packed", V3),
    ("__opencl_c_ext_fp16_global_atomic_add", V3),
    ("__opencl_c_ext_fp16_global_atomic_load_store", V3),
    ("__opencl_c_ext_fp16_global_atomic_min_max", V3),
    ("__opencl_c_ext_fp16_local_atomic_add", V3),
    ("__opencl_c_ext_fp16_local_atomic_load_store", V3),
    ("__opencl_c_ext_fp16_local_atomic_min_max", V3),
    ("__opencl_c_ext_fp32_global_atomic_add", V3),
    ("__opencl_c_ext_fp32_global_atomic_min_max", V3),
    ("__opencl_c_ext_fp32_local_atomic_add", V3),
    ("__opencl_c_ext_fp32_local_atomic_min_max", V3),
    ("__opencl_c_ext_fp64_global_atomic_add", V3),
    ("__opencl_c_ext_fp64_global_atomic_min_max", V3),
    ("__opencl_c_ext_fp64_local_atomic_add", V3),
    ("__opencl_c_ext_fp64_local_atomic_min_max", V3),
];

/// Extensions whose functions and macros are all there, but which the device does not report.
const UNREPORTED: &[&str] = &[
    // It also promises that sub-groups progress independently.
    "cl_khr_subgroups",
    // Khronos's test suite fails a device that lists these two.
    "cl_khr_async_work_group_copy_fence",
    "cl_khr_work_group_uniform_arithmetic",
];

/// Switches on exactly these.
pub(super) fn clang_arguments() -> Vec<String> {
    let reported = EXTENSIONS.iter().chain(FEATURES).map(|&(name, _)| name);
    let names = || reported.clone().chain(UNREPORTED.iter().copied());
    let enabled: String = names().map(|name| format!(",+{name}")).collect();
    let mut arguments = vec![format!("-cl-ext=-all,+cl_clang_storage_class_specifiers{enabled}")];
    // Clang keeps the newer extensions from OpenCL C 1.2, the default, unless their macros exist.
    let needs_only_1_2 = |name: &&str| {
        name.starts_with("cl_") && *name != "cl_ext_float_atomics" || name.contains("dot_product")
    };
    arguments.extend(names().filter(needs_only_1_2).map(|name| format!("-D{name}=1")));
    arguments
}
