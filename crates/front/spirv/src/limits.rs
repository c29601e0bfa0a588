//! Bounds on a module, all far above real use. They keep time, memory and stack in proportion to
//! the input.

/// The size of a module in bytes.
pub const MODULE_BYTES: u64 = 1 << 30;
/// The bound on ids. This is SPIR-V's universal limit.
pub const ID_BOUND: u64 = 4_194_303;
/// How deeply types, constants and inlined source locations nest.
pub const NESTING: u64 = 255;
/// The width of an integer in bits.
pub const INTEGER_BITS: u64 = 4096;
/// The number of components in a vector.
pub const VECTOR_LENGTH: u64 = 16_384;
/// The size of a type in bytes.
pub const TYPE_BYTES: u64 = 1 << 40;

/// How many bytes of text a module of `module_bytes` may grow into.
pub fn text_bytes(module_bytes: u64) -> u64 {
    (16 << 20) + 64 * module_bytes
}
