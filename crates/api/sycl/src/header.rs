//! The constants and structs of `include/lockstep`, as `tests/header.rs` writes them.

#![allow(missing_docs, non_camel_case_types)]

pub const LOCKSTEP_INTERFACE_VERSION: u32 = 2;
pub const LOCKSTEP_SYMBOL_KERNEL: lockstep_symbol_kind = 0;
pub const LOCKSTEP_SYMBOL_GLOBAL: lockstep_symbol_kind = 1;
pub const LOCKSTEP_SYMBOL_CONSTANT: lockstep_symbol_kind = 2;
pub const LOCKSTEP_SYMBOL_IMPORT: lockstep_symbol_kind = 3;
pub const LOCKSTEP_SYMBOL_CUDA_KERNEL: lockstep_symbol_kind = 4;
pub const LOCKSTEP_SYMBOL_CUDA_VARIABLE: lockstep_symbol_kind = 5;
pub const LOCKSTEP_SYMBOL_CUDA_MANAGED: lockstep_symbol_kind = 6;
pub const LOCKSTEP_SYMBOL_CUDA_LINK: lockstep_symbol_kind = 7;
pub type lockstep_symbol_kind = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_symbol {
    pub kind: u32,
    pub number: u32,
    pub name: *const ::std::os::raw::c_char,
    pub host: *const ::std::os::raw::c_void,
}
#[repr(C)]
pub struct lockstep_module {
    pub version: u32,
    pub symbol_count: u32,
    pub symbols: *const lockstep_symbol,
    pub binary: *const ::std::os::raw::c_uchar,
    pub binary_size: u64,
}
#[repr(C)]
pub struct lockstep_kernel {
    pub module: *const lockstep_module,
    pub name: *const ::std::os::raw::c_char,
    pub aspects: u64,
    pub state: *mut ::std::os::raw::c_void,
}
#[repr(C)]
pub struct lockstep_global {
    pub storage: *mut ::std::os::raw::c_void,
    pub size: u64,
    pub offset: u64,
}
#[repr(C)]
pub struct lockstep_error {
    pub code: i32,
    pub message: *const ::std::os::raw::c_char,
}
#[repr(C)]
pub struct lockstep_kept {
    pub data: *mut ::std::os::raw::c_void,
    pub release: ::std::option::Option<unsafe extern "C" fn(data: *mut ::std::os::raw::c_void)>,
}
pub const LOCKSTEP_DEFAULT_CONTEXT: _bindgen_ty_1 = 1;
pub type _bindgen_ty_1 = ::std::os::raw::c_uint;
pub const LOCKSTEP_DEVICE_ASPECTS: lockstep_device_number_query = 0;
pub const LOCKSTEP_DEVICE_PREFERENCE: lockstep_device_number_query = 1;
pub const LOCKSTEP_DEVICE_VENDOR_ID: lockstep_device_number_query = 2;
pub const LOCKSTEP_DEVICE_COMPUTE_UNITS: lockstep_device_number_query = 3;
pub const LOCKSTEP_DEVICE_MEGAHERTZ: lockstep_device_number_query = 4;
pub const LOCKSTEP_DEVICE_GROUP_SIZE: lockstep_device_number_query = 5;
pub const LOCKSTEP_DEVICE_GROUP_EXTENT: lockstep_device_number_query = 6;
pub const LOCKSTEP_DEVICE_SUB_GROUP_SIZES: lockstep_device_number_query = 9;
pub const LOCKSTEP_DEVICE_VECTOR_BYTES: lockstep_device_number_query = 10;
pub const LOCKSTEP_DEVICE_MEMORY_BYTES: lockstep_device_number_query = 11;
pub const LOCKSTEP_DEVICE_ALLOCATION_BYTES: lockstep_device_number_query = 12;
pub const LOCKSTEP_DEVICE_CACHE_BYTES: lockstep_device_number_query = 13;
pub const LOCKSTEP_DEVICE_CACHE_LINE_BYTES: lockstep_device_number_query = 14;
pub const LOCKSTEP_DEVICE_LOCAL_BYTES: lockstep_device_number_query = 15;
pub const LOCKSTEP_DEVICE_ARGUMENT_BYTES: lockstep_device_number_query = 16;
pub const LOCKSTEP_DEVICE_BUFFER_ALIGN_BYTES: lockstep_device_number_query = 17;
pub const LOCKSTEP_DEVICE_IS_HOST_MEMORY: lockstep_device_number_query = 18;
pub const LOCKSTEP_DEVICE_MODEL: lockstep_device_number_query = 19;
pub const LOCKSTEP_DEVICE_FREE_BYTES: lockstep_device_number_query = 20;
pub const LOCKSTEP_DEVICE_RESIDENT_GROUPS: lockstep_device_number_query = 21;
pub type lockstep_device_number_query = ::std::os::raw::c_uint;
pub const LOCKSTEP_DEVICE_NAME: lockstep_device_text_query = 0;
pub const LOCKSTEP_DEVICE_VENDOR: lockstep_device_text_query = 1;
pub const LOCKSTEP_DEVICE_VERSION: lockstep_device_text_query = 2;
pub type lockstep_device_text_query = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_reduction_plan {
    pub items: u64,
    pub groups: u64,
    pub block: u64,
}
#[repr(C)]
pub struct lockstep_event {
    _unused: [u8; 0],
}
pub const LOCKSTEP_SUBMITTED: lockstep_status = 0;
pub const LOCKSTEP_RUNNING: lockstep_status = 1;
pub const LOCKSTEP_COMPLETE: lockstep_status = 2;
pub type lockstep_status = ::std::os::raw::c_uint;
pub const LOCKSTEP_MEMORY_HOST: lockstep_memory_kind = 0;
pub const LOCKSTEP_MEMORY_DEVICE: lockstep_memory_kind = 1;
pub const LOCKSTEP_MEMORY_SHARED: lockstep_memory_kind = 2;
pub const LOCKSTEP_MEMORY_TEMPORARY: lockstep_memory_kind = 3;
pub type lockstep_memory_kind = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_origin {
    pub kind: u32,
    pub device: u32,
    pub context: *const ::std::os::raw::c_void,
}
#[repr(C)]
pub struct lockstep_buffer {
    _unused: [u8; 0],
}
pub const LOCKSTEP_READS: lockstep_access_bits = 1;
pub const LOCKSTEP_WRITES: lockstep_access_bits = 2;
pub const LOCKSTEP_DISCARDS: lockstep_access_bits = 4;
pub type lockstep_access_bits = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_ending {
    pub writes_back: u32,
    pub write: ::std::option::Option<
        unsafe extern "C" fn(
            destination: *mut ::std::os::raw::c_void,
            contents: *const ::std::os::raw::c_void,
        ),
    >,
    pub destination: lockstep_kept,
}
#[repr(C)]
pub struct lockstep_mutex {
    pub address: *mut ::std::os::raw::c_void,
    pub lock: ::std::option::Option<unsafe extern "C" fn(address: *mut ::std::os::raw::c_void)>,
    pub unlock: ::std::option::Option<unsafe extern "C" fn(address: *mut ::std::os::raw::c_void)>,
}
#[repr(C)]
pub struct lockstep_constant {
    pub key: *const ::std::os::raw::c_void,
    pub value: *const ::std::os::raw::c_void,
    pub size: u64,
}
pub const LOCKSTEP_KERNEL_IS_COMPATIBLE: lockstep_kernel_query = 0;
pub const LOCKSTEP_KERNEL_GROUP_SIZE: lockstep_kernel_query = 1;
pub const LOCKSTEP_KERNEL_REQUIRED_EXTENT: lockstep_kernel_query = 2;
pub const LOCKSTEP_KERNEL_SUB_GROUP_SIZE: lockstep_kernel_query = 5;
pub const LOCKSTEP_KERNEL_REQUIRED_SUB_GROUP_SIZE: lockstep_kernel_query = 6;
pub type lockstep_kernel_query = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_queue {
    _unused: [u8; 0],
}
pub const LOCKSTEP_IN_ORDER: lockstep_queue_bits = 1;
pub const LOCKSTEP_PROFILED: lockstep_queue_bits = 2;
pub type lockstep_queue_bits = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_failure {
    pub error: *const lockstep_error,
    pub thrown: lockstep_kept,
}
#[repr(C)]
pub struct lockstep_failures {
    pub function: *mut ::std::os::raw::c_void,
    pub first: *const lockstep_failure,
    pub count: u64,
}
#[repr(C)]
pub struct lockstep_handler {
    pub function: lockstep_kept,
    pub deliver: ::std::option::Option<unsafe extern "C" fn(failures: *mut lockstep_failures)>,
    pub context: u64,
    pub is_default: u32,
}
pub const LOCKSTEP_LAUNCH: lockstep_operation_kind = 0;
pub const LOCKSTEP_COPY: lockstep_operation_kind = 1;
pub const LOCKSTEP_FILL: lockstep_operation_kind = 2;
pub const LOCKSTEP_CALL: lockstep_operation_kind = 3;
pub const LOCKSTEP_HINT: lockstep_operation_kind = 4;
pub const LOCKSTEP_ALLOW: lockstep_operation_kind = 5;
pub const LOCKSTEP_LAUNCH_OPENCL: lockstep_operation_kind = 6;
pub const LOCKSTEP_REPLAY: lockstep_operation_kind = 7;
pub type lockstep_operation_kind = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_operation {
    pub kind: u32,
    pub next: *const lockstep_operation,
}
#[repr(C)]
pub struct lockstep_launch {
    pub operation: lockstep_operation,
    pub kernel: *const lockstep_kernel,
    pub body: *const ::std::os::raw::c_void,
    pub dims: u32,
    pub has_local: u32,
    pub global: [u64; 3usize],
    pub local: [u64; 3usize],
    pub offset: [u64; 3usize],
    pub local_bytes: u64,
    pub constants: *const lockstep_constant,
    pub constant_count: u64,
}
#[repr(C)]
pub struct lockstep_allowed {
    pub operation: lockstep_operation,
    pub placeholders: *const u64,
    pub placeholder_count: u64,
    pub local_accessors: u32,
}
#[repr(C)]
pub struct lockstep_region {
    pub address: *const ::std::os::raw::c_void,
    pub extent: [u64; 3usize],
    pub pitch: [u64; 2usize],
}
#[repr(C)]
pub struct lockstep_copy {
    pub operation: lockstep_operation,
    pub from: lockstep_region,
    pub to: lockstep_region,
}
#[repr(C)]
pub struct lockstep_fill {
    pub operation: lockstep_operation,
    pub to: lockstep_region,
    pub pattern: *const ::std::os::raw::c_void,
    pub pattern_size: u64,
}
#[repr(C)]
pub struct lockstep_call {
    pub operation: lockstep_operation,
    pub function: ::std::option::Option<unsafe extern "C" fn(data: *mut ::std::os::raw::c_void)>,
    pub data: *mut ::std::os::raw::c_void,
}
pub const LOCKSTEP_PREFETCH: lockstep_hint_kind = 0;
pub const LOCKSTEP_ADVISE: lockstep_hint_kind = 1;
pub const LOCKSTEP_UPDATE_HOST: lockstep_hint_kind = 2;
pub type lockstep_hint_kind = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_hint {
    pub operation: lockstep_operation,
    pub what: u32,
    pub advice: i32,
    pub address: *const ::std::os::raw::c_void,
    pub size: u64,
}
#[repr(C)]
pub struct lockstep_access {
    pub buffer: *mut lockstep_buffer,
    pub bits: u32,
}
pub const LOCKSTEP_AFTER_EARLIER: lockstep_order_bits = 1;
pub const LOCKSTEP_BEFORE_LATER: lockstep_order_bits = 2;
pub const LOCKSTEP_TIMED: lockstep_order_bits = 4;
pub type lockstep_order_bits = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_command {
    pub operations: *const lockstep_operation,
    pub events: *const *mut lockstep_event,
    pub event_count: u64,
    pub accesses: *const lockstep_access,
    pub access_count: u64,
    pub order: u32,
    pub kept: lockstep_kept,
}
#[repr(C)]
pub struct lockstep_cuda_kernel {
    pub stub: *const ::std::os::raw::c_void,
    pub most_threads: u32,
    pub architecture: u32,
    pub shared_bytes: u32,
    pub argument_count: u32,
}
#[repr(C)]
pub struct lockstep_cuda_size {
    pub x: u32,
    pub y: u32,
    pub z: u32,
}
#[repr(C)]
pub struct lockstep_cuda_limits {
    pub most_threads: u32,
    pub architecture: u32,
    pub static_shared_bytes: u32,
    pub most_dynamic_shared_bytes: u32,
    pub private_bytes: u64,
}
#[repr(C)]
pub struct lockstep_graph {
    _unused: [u8; 0],
}
#[repr(C)]
pub struct lockstep_executable {
    _unused: [u8; 0],
}
pub const LOCKSTEP_GRAPH_HAS_BUFFERS: lockstep_graph_bits = 1;
pub const LOCKSTEP_GRAPH_TRUSTS_EDGES: lockstep_graph_bits = 2;
pub type lockstep_graph_bits = ::std::os::raw::c_uint;
pub const LOCKSTEP_NODE_EMPTY: lockstep_node_kind = 0;
pub const LOCKSTEP_NODE_GRAPH: lockstep_node_kind = 1;
pub const LOCKSTEP_NODE_KERNEL: lockstep_node_kind = 2;
pub const LOCKSTEP_NODE_COPY: lockstep_node_kind = 3;
pub const LOCKSTEP_NODE_SET: lockstep_node_kind = 4;
pub const LOCKSTEP_NODE_FILL: lockstep_node_kind = 5;
pub const LOCKSTEP_NODE_PREFETCH: lockstep_node_kind = 6;
pub const LOCKSTEP_NODE_ADVISE: lockstep_node_kind = 7;
pub const LOCKSTEP_NODE_BARRIER: lockstep_node_kind = 8;
pub const LOCKSTEP_NODE_CALL: lockstep_node_kind = 9;
pub type lockstep_node_kind = ::std::os::raw::c_uint;
pub const LOCKSTEP_NODES_ALL: lockstep_node_list = 0;
pub const LOCKSTEP_NODES_ROOTS: lockstep_node_list = 1;
pub const LOCKSTEP_NODES_LEAVES: lockstep_node_list = 2;
pub const LOCKSTEP_NODES_EARLIER: lockstep_node_list = 3;
pub const LOCKSTEP_NODES_LATER: lockstep_node_list = 4;
pub type lockstep_node_list = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_replay {
    pub operation: lockstep_operation,
    pub executable: *mut lockstep_executable,
}
#[repr(C)]
pub struct lockstep_image {
    pub format: u64,
    pub row_pitch: u64,
    pub slice_pitch: u64,
    pub size: [i32; 3usize],
    pub channel_order: u16,
    pub channel_type: u16,
}
pub const LOCKSTEP_INPUT: lockstep_stage = 0;
pub const LOCKSTEP_OBJECT: lockstep_stage = 1;
pub const LOCKSTEP_EXECUTABLE: lockstep_stage = 2;
pub type lockstep_stage = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_opencl_contents {
    pub address: *mut ::std::os::raw::c_void,
    pub size: u64,
    pub dims: u32,
    pub image: lockstep_image,
}
pub const LOCKSTEP_ARGUMENT_VALUE: lockstep_argument_kind = 0;
pub const LOCKSTEP_ARGUMENT_MEMORY: lockstep_argument_kind = 1;
pub const LOCKSTEP_ARGUMENT_LOCAL: lockstep_argument_kind = 2;
pub const LOCKSTEP_ARGUMENT_SAMPLER: lockstep_argument_kind = 3;
pub type lockstep_argument_kind = ::std::os::raw::c_uint;
#[repr(C)]
pub struct lockstep_argument {
    pub earlier: *const lockstep_argument,
    pub index: u32,
    pub kind: u32,
    pub value: *const ::std::os::raw::c_void,
    pub size: u64,
}
#[repr(C)]
pub struct lockstep_opencl_launch {
    pub operation: lockstep_operation,
    pub bound: *const ::std::os::raw::c_void,
}
