//! What a producer of SPIR-V may rely on. The reader itself never asks what a module declares.

use std::ffi::CStr;

use spirv::Capability;

/// The extended instruction sets. Any other that is non-semantic is skipped.
pub const INSTRUCTION_SETS: &[&CStr] = &[
    c"OpenCL.std",
    c"OpenCL.DebugInfo.100",
    c"NonSemantic.Shader.DebugInfo.100",
    c"NonSemantic.Shader.DebugInfo.200",
];

/// The extensions.
pub const EXTENSIONS: &[&CStr] = &[
    c"SPV_EXT_arithmetic_fence",
    c"SPV_EXT_shader_atomic_float16_add",
    c"SPV_EXT_shader_atomic_float_add",
    c"SPV_EXT_shader_atomic_float_min_max",
    c"SPV_INTEL_bfloat16_conversion",
    c"SPV_INTEL_global_variable_host_access",
    c"SPV_INTEL_long_composites",
    c"SPV_INTEL_memory_access_aliasing",
    c"SPV_INTEL_subgroups",
    c"SPV_INTEL_unstructured_loop_controls",
    c"SPV_KHR_bit_instructions",
    c"SPV_KHR_expect_assume",
    c"SPV_KHR_integer_dot_product",
    c"SPV_KHR_linkonce_odr",
    c"SPV_KHR_no_integer_wrap_decoration",
    c"SPV_KHR_non_semantic_info",
    c"SPV_KHR_subgroup_rotate",
    c"SPV_KHR_uniform_group_instructions",
];

/// The capabilities.
pub const CAPABILITIES: &[Capability] = &[
    Capability::Addresses,
    Capability::Float16,
    Capability::Float16Buffer,
    Capability::Float64,
    Capability::GenericPointer,
    Capability::Groups,
    Capability::Int8,
    Capability::Int16,
    Capability::Int64,
    Capability::Int64Atomics,
    Capability::Kernel,
    Capability::Linkage,
    Capability::SubgroupDispatch,
    Capability::UniformDecoration,
    Capability::Vector16,
    Capability::GroupNonUniform,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformClustered,
    Capability::GroupNonUniformRotateKHR,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformShuffleRelative,
    Capability::GroupNonUniformVote,
    Capability::GroupUniformArithmeticKHR,
    Capability::AtomicFloat16AddEXT,
    Capability::AtomicFloat16MinMaxEXT,
    Capability::AtomicFloat32AddEXT,
    Capability::AtomicFloat32MinMaxEXT,
    Capability::AtomicFloat64AddEXT,
    Capability::AtomicFloat64MinMaxEXT,
    Capability::BitInstructions,
    Capability::DotProduct,
    Capability::DotProductInput4x8Bit,
    Capability::DotProductInput4x8BitPacked,
    Capability::ExpectAssumeKHR,
    Capability::ArithmeticFenceEXT,
    Capability::BFloat16ConversionINTEL,
    Capability::GlobalVariableHostAccessINTEL,
    Capability::LongCompositesINTEL,
    Capability::MemoryAccessAliasingINTEL,
    Capability::SubgroupBufferBlockIOINTEL,
    Capability::SubgroupShuffleINTEL,
    Capability::UnstructuredLoopControlsINTEL,
];
