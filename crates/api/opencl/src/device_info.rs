//! What a device says of itself, by topic.

use lockstep_clang::opencl::{FEATURES, VERSIONS, version};
use lockstep_runtime::ALIGNMENT;
use lockstep_spirv::support;
use opencl_sys as cl;
use uuid::Uuid;

use crate::boundary::{Handle, Info, Object};
use crate::device::Device;
use crate::error::{Result, unknown_query};
use crate::platform::{self, platform};
use crate::queue;

/// SPIR-V 1.0 up to this minor version is read.
const LAST_SPIRV: u32 = 6;

// From OpenCL 3.1, which `opencl-sys` lacks.
const SPIRV_INSTRUCTION_SETS: u32 = 0x12B9;
const SPIRV_EXTENSIONS: u32 = 0x12BA;
const SPIRV_CAPABILITIES: u32 = 0x12BB;

// From `cl_ext_float_atomics`, which `opencl-sys` lacks. Each bit for global memory has a twin for
// local memory, 16 places up.
const SINGLE_FP_ATOMICS: u32 = 0x4231;
const DOUBLE_FP_ATOMICS: u32 = 0x4232;
const HALF_FP_ATOMICS: u32 = 0x4233;
const FP_ATOMIC_LOAD_STORE: u64 = 0x1_0001;
const FP_ATOMIC_ARITHMETIC: u64 = 0x6_0006;

pub fn clGetDeviceInfo(device: Handle<Device>, name: u32) -> Result<Info> {
    let device = device.get()?;
    let apart = own_memory(name).filter(|_| !device.runtime.limits().is_in_process);
    apart
        .or_else(|| identity(&device, name))
        .or_else(|| execution(&device, name))
        .or_else(|| memory(&device, name))
        .or_else(|| language(name))
        .or_else(|| arithmetic(&device, name))
        .or_else(|| crate::image::device_info(name))
        .or_else(|| absent(name))
        .ok_or_else(|| unknown_query(name))
}

/// What differs for a device with memory of its own.
fn own_memory(name: u32) -> Option<Info> {
    let access = cl::CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL;
    let atomic = cl::CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL;
    let concurrent = cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL;
    Some(match name {
        cl::CL_DEVICE_HOST_UNIFIED_MEMORY => false.into(),
        cl::CL_DEVICE_LOCAL_MEM_TYPE => cl::CL_LOCAL.into(),
        cl::CL_DEVICE_EXECUTION_CAPABILITIES => cl::CL_EXEC_KERNEL.into(),
        cl::CL_DEVICE_SVM_CAPABILITIES => {
            (cl::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER | cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER).into()
        }
        cl::CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL => (access | atomic).into(),
        cl::CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL => {
            (access | atomic | concurrent).into()
        }
        cl::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => 0u64.into(),
        _ => return None,
    })
}

fn identity(device: &Object<Device>, name: u32) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_TYPE => device.kind().into(),
        cl::CL_DEVICE_NAME => Info::text(&device.runtime.hardware().name),
        cl::CL_DEVICE_VENDOR => Info::text(platform::NAME),
        // Lockstep has no registered id, and takes nobody else's.
        cl::CL_DEVICE_VENDOR_ID => 0u32.into(),
        cl::CL_DEVICE_PLATFORM => platform().handle().into(),
        cl::CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        cl::CL_DEVICE_VERSION => Info::text(platform::VERSION),
        cl::CL_DEVICE_NUMERIC_VERSION => platform::NUMERIC_VERSION.into(),
        cl::CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        cl::CL_DEVICE_UUID_KHR => match (&device.runtime.hardware().name, device.runtime.index()) {
            (name, ..=1) => uuid_of(name),
            (name, index) => uuid_of(&format!("{name} {index}")),
        },
        cl::CL_DRIVER_UUID_KHR => uuid_of(platform::VERSION),
        // Only Windows has these.
        cl::CL_DEVICE_LUID_VALID_KHR => false.into(),
        cl::CL_DEVICE_LUID_KHR => 0u64.into(),
        cl::CL_DEVICE_NODE_MASK_KHR => 0u32.into(),
        cl::CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        cl::CL_DEVICE_EXTENSIONS => platform::extension_names(),
        cl::CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::list(platform::extensions()),
        cl::CL_DEVICE_AVAILABLE => true.into(),
        cl::CL_DEVICE_REFERENCE_COUNT => device.references().into(),
        cl::CL_DEVICE_PARENT_DEVICE => Handle::of(device.parent.as_ref()).into(),
        cl::CL_DEVICE_PARTITION_TYPE => Info::list(device.partition.iter().copied()),
        cl::CL_DEVICE_PARTITION_MAX_SUB_DEVICES => (device.max_parts() as u32).into(),
        cl::CL_DEVICE_PARTITION_AFFINITY_DOMAIN => 0u64.into(),
        cl::CL_DEVICE_PARTITION_PROPERTIES if device.max_parts() == 0 => 0isize.into(),
        cl::CL_DEVICE_PARTITION_PROPERTIES => {
            Info::list([cl::CL_DEVICE_PARTITION_EQUALLY, cl::CL_DEVICE_PARTITION_BY_COUNTS])
        }
        _ => return None,
    })
}

/// An id that is the same in every process, and that no other driver gives out.
fn uuid_of(name: &str) -> Info {
    const LOCKSTEP: Uuid = uuid::uuid!("4c38685e-1f74-4f0c-a337-0dca04523b2f");
    Info::list(Uuid::new_v5(&LOCKSTEP, name.as_bytes()).into_bytes())
}

fn execution(device: &Device, name: u32) -> Option<Info> {
    let runtime = device.runtime;
    Some(match name {
        cl::CL_DEVICE_MAX_COMPUTE_UNITS => (runtime.compute_units() as u32).into(),
        cl::CL_DEVICE_MAX_CLOCK_FREQUENCY => device.runtime.hardware().megahertz.into(),
        cl::CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3u32.into(),
        cl::CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(runtime.max_group_extent()),
        cl::CL_DEVICE_MAX_WORK_GROUP_SIZE => runtime.max_group_size().into(),
        cl::CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            (runtime.usual_sub_group_size() as usize).into()
        }
        cl::CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT => true.into(),
        cl::CL_DEVICE_MAX_NUM_SUB_GROUPS => (runtime.max_group_size() as u32).into(),
        cl::CL_DEVICE_SUB_GROUP_SIZES_INTEL => {
            Info::list(runtime.sub_group_sizes().map(|size| size as usize))
        }
        cl::CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS => false.into(),
        cl::CL_DEVICE_MAX_PARAMETER_SIZE => 2048usize.into(),
        cl::CL_DEVICE_PRINTF_BUFFER_SIZE => (1usize << 20).into(),
        cl::CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1usize.into(),
        cl::CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => queue::SUPPORTED.into(),
        cl::CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        cl::CL_DEVICE_EXECUTION_CAPABILITIES => {
            (cl::CL_EXEC_KERNEL | cl::CL_EXEC_NATIVE_KERNEL).into()
        }
        _ => return None,
    })
}

fn memory(device: &Device, name: u32) -> Option<Info> {
    let hardware = device.runtime.hardware();
    let atomics = cl::CL_DEVICE_ATOMIC_ORDER_RELAXED
        | cl::CL_DEVICE_ATOMIC_ORDER_ACQ_REL
        | cl::CL_DEVICE_ATOMIC_ORDER_SEQ_CST
        | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
        | cl::CL_DEVICE_ATOMIC_SCOPE_DEVICE
        | cl::CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;
    Some(match name {
        cl::CL_DEVICE_ADDRESS_BITS => usize::BITS.into(),
        cl::CL_DEVICE_ENDIAN_LITTLE | cl::CL_DEVICE_HOST_UNIFIED_MEMORY => true.into(),
        cl::CL_DEVICE_ERROR_CORRECTION_SUPPORT => false.into(),
        cl::CL_DEVICE_GLOBAL_MEM_SIZE => hardware.memory_bytes.into(),
        cl::CL_DEVICE_MAX_MEM_ALLOC_SIZE => device.max_allocation().into(),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => cl::CL_READ_WRITE_CACHE.into(),
        cl::CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => hardware.cache_bytes.into(),
        cl::CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => hardware.cache_line_bytes.into(),
        cl::CL_DEVICE_MEM_BASE_ADDR_ALIGN => (8 * ALIGNMENT as u32).into(),
        cl::CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (ALIGNMENT as u32).into(),
        cl::CL_DEVICE_LOCAL_MEM_TYPE => cl::CL_GLOBAL.into(),
        cl::CL_DEVICE_LOCAL_MEM_SIZE => device.runtime.local_bytes().into(),
        cl::CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => (4u64 << 20).into(),
        cl::CL_DEVICE_MAX_CONSTANT_ARGS => 64u32.into(),
        cl::CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE
        | cl::CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => (1usize << 20).into(),
        cl::CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => atomics.into(),
        cl::CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => {
            (atomics | cl::CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into()
        }
        // Zero stands for the natural alignment.
        cl::CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | cl::CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0u32.into(),
        cl::CL_DEVICE_SVM_CAPABILITIES => Info::from(
            cl::CL_DEVICE_SVM_COARSE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_FINE_GRAIN_BUFFER
                | cl::CL_DEVICE_SVM_FINE_GRAIN_SYSTEM
                | cl::CL_DEVICE_SVM_ATOMICS,
        ),
        cl::CL_DEVICE_HOST_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_DEVICE_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_SINGLE_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_CROSS_DEVICE_SHARED_MEM_CAPABILITIES_INTEL
        | cl::CL_DEVICE_SHARED_SYSTEM_MEM_CAPABILITIES_INTEL => Info::from(
            cl::CL_UNIFIED_SHARED_MEMORY_ACCESS_INTEL
                | cl::CL_UNIFIED_SHARED_MEMORY_ATOMIC_ACCESS_INTEL
                | cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ACCESS_INTEL
                | cl::CL_UNIFIED_SHARED_MEMORY_CONCURRENT_ATOMIC_ACCESS_INTEL,
        ),
        _ => return None,
    })
}

fn language(name: u32) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_COMPILER_AVAILABLE
        | cl::CL_DEVICE_LINKER_AVAILABLE
        | cl::CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | cl::CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => true.into(),
        // This query names the newest version that is fully compatible with those before it.
        cl::CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 Lockstep"),
        cl::CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR => version(1, 2, 0).into(),
        cl::CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            Info::list(VERSIONS.iter().map(|&version| ("OpenCL C", version)))
        }
        cl::CL_DEVICE_OPENCL_C_FEATURES => Info::list(FEATURES.iter().copied()),
        cl::CL_DEVICE_IL_VERSION => {
            let names = (0..=LAST_SPIRV).map(|minor| format!("SPIR-V_1.{minor}"));
            Info::text(names.collect::<Vec<_>>().join(" "))
        }
        cl::CL_DEVICE_ILS_WITH_VERSION => {
            Info::list((0..=LAST_SPIRV).map(|minor| ("SPIR-V", version(1, minor, 0))))
        }
        SPIRV_INSTRUCTION_SETS => Info::list(support::INSTRUCTION_SETS.iter().copied()),
        SPIRV_EXTENSIONS => Info::list(support::EXTENSIONS.iter().copied()),
        SPIRV_CAPABILITIES => Info::list(support::CAPABILITIES.iter().map(|&known| known as u32)),
        cl::CL_DEVICE_BUILT_IN_KERNELS => Info::text(""),
        cl::CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION => Info::empty(),
        _ => return None,
    })
}

fn arithmetic(device: &Device, name: u32) -> Option<Info> {
    let native = |bytes: u32| Info::from((device.runtime.vector_bytes() / bytes).clamp(1, 16));
    let rounding = cl::CL_FP_ROUND_TO_NEAREST | cl::CL_FP_ROUND_TO_ZERO | cl::CL_FP_ROUND_TO_INF;
    let float = cl::CL_FP_DENORM | cl::CL_FP_INF_NAN | rounding | cl::CL_FP_FMA;
    Some(match name {
        // Lanes are work-items, so scalar code already fills the vector units.
        cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | cl::CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF => 1u32.into(),
        cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR => native(1),
        cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_SHORT | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => {
            native(2)
        }
        cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_INT | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT => {
            native(4)
        }
        cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_LONG | cl::CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            native(8)
        }
        cl::CL_DEVICE_HALF_FP_CONFIG | cl::CL_DEVICE_DOUBLE_FP_CONFIG => float.into(),
        cl::CL_DEVICE_SINGLE_FP_CONFIG => (float | cl::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into(),
        SINGLE_FP_ATOMICS | DOUBLE_FP_ATOMICS => FP_ATOMIC_ARITHMETIC.into(),
        HALF_FP_ATOMICS => (FP_ATOMIC_ARITHMETIC | FP_ATOMIC_LOAD_STORE).into(),
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_CAPABILITIES => Info::from(
            cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT
                | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_INPUT_4x8BIT_PACKED,
        ),
        cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_8BIT
        | cl::CL_DEVICE_INTEGER_DOT_PRODUCT_ACCELERATION_PROPERTIES_4x8BIT_PACKED => {
            Info::list([false; 6])
        }
        _ => return None,
    })
}

/// Pipes and device queues.
fn absent(name: u32) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_PIPE_SUPPORT => false.into(),
        cl::CL_DEVICE_MAX_PIPE_ARGS
        | cl::CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | cl::CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | cl::CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | cl::CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | cl::CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | cl::CL_DEVICE_MAX_ON_DEVICE_EVENTS => 0u32.into(),
        cl::CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES | cl::CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES => {
            0u64.into()
        }
        _ => return None,
    })
}
