//! The functions that a device module calls and nobody defines.
//!
//! | Name, after `__lockstep_` | Type |
//! |---|---|
//! | `global_id_0` and the other queries | `i64 ()` |
//! | `group_barrier`, `sub_group_barrier` | `void ()` |
//! | `SCOPE_reduce_OP_T`, `SCOPE_inclusive_scan_OP_T`, `SCOPE_exclusive_scan_OP_T` | `T (T)` |
//! | `SCOPE_shuffle_T` | `T (T, i32)` |
//! | `sub_group_ballot` | `i64 (i32)` |
//! | `warp_meet` | `i32 (i32 kind, i32 mask, i32 value, i32 lane)`: CUDA's `_sync` functions; see `prepare/warps.rs` |
//! | `exit` | `void ()`: returns from the kernel, from any function |
//! | `has_tensor_cores` | `i32 ()`: whether the next may be called |
//! | `tile_product` | `i32 (i32 form, i32 × 10)`: see [`Collective::TileProduct`] |
//! | `sub_group_together` | `void ()`: all of the sub-group must come here, which only the checker heeds |
//! | `note_NOTE`, `note_NOTE_T` | As [`Note`] says, with any kind of pointer or event. Only the checker heeds them. |
//! | `address_space` | `i32 (ptr)`, in any address space |
//! | `scoped_SPACE` | `ptr (ptr, i32 scope)`: the same pointer, for an atomic of that `sycl::memory_scope` |
//! | `fence` | `void (i32 order, i32 scope)`, with C's numbers for the order |
//! | `estimate_exp2`, `_log2`, `_sin`, `_cos` | `float (float)`: only in the library's functions for GPUs |
//! | `estimate_rsqrt`, `_sqrt`, `_quotient` | `float (float...)`: only where the source allows an estimate |
//! | `mantissa_T`, `exponent_T`, `scale_T` | `T (T)`, `T (T)`, `T (T, T)`: only in the library, behind the next |
//! | `exponent_unit_T` | `i32 (T)`: whether to use those on this operand |
//! | `local_memory` | `ptr ()`: the kernel's last parameter |
//! | `local_variable` | `ptr (i64 size, i64 align)`: a variable for each inlined call |
//! | `slm_init`, `slm_pop` | `void (i32 size)`: reserves ESIMD's local memory; undoes a `slm_push` |
//! | `slm_push` | `i32 (i32 size)`: reserves more of it, and gives the offset |
//! | `slm_start`, `slm_origin` | `ptr ()`, `i32 ()`: its first byte, and the offset that means it |
//! | `group_scope`, `item_scope` | `void ()`: one level up or down in a hierarchical kernel |
//! | `item_address` | `ptr (ptr)`: the work-item's own copy of a part of a variable of group scope |
//! | `item_variable` | `void (ptr)`: in format 1, a variable of group scope that is not shared |
//! | `assert_fail` | `void (expression, file, i32 line, function)` |
//! | `descriptor_TYPE` | `ptr addrspace(2) (image)`: see [`crate::image`] |
//! | `sampler_mode` | `i64 (sampler)`: what Clang's `__translate_sampler_initializer` made it from |
//!
//! Preparing a kernel adds `.SITE` to each barrier and collective, and turns `printf` and failed
//! assertions into calls to `host_print` and `host_assert_fail`. For the checker it adds `undefined.N`
//! and `zero`, which give such values of any type.

use lockstep_ir::{BinaryOp, Collective, Note, Query, Scope, Service, UnaryOp};
use lockstep_llvm::{Context, Type, Value, ValueKind};

use crate::pointee::CONSTANT;

pub const PREFIX: &str = "__lockstep_";

/// Whether a device module may call this function without defining it.
pub fn is_built_in(function: Value<'_>) -> bool {
    function.is_intrinsic()
        || Builtin::of(function).is_some()
        || lockstep_library::defines(&function.name())
}

/// What a function of the vocabulary does. Sites are 0 until they are numbered.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    Query(Query),
    MaxSubGroupSize,
    HasTensorCores,
    Barrier(Scope, u32),
    Collective(Scope, Collective, u32),
    WarpMeet,
    Exit,
    AddressSpace,
    Scoped,
    Fence,
    Together,
    Note(Note),
    Undefined,
    Zero,
    Unary(UnaryOp),
    Binary(BinaryOp),
    ExponentUnit,
    LocalMemory,
    LocalVariable,
    Slm(Slm),
    Mark(Mark),
    Descriptor,
    Sampler,
    SamplerMode,
    Printf,
    AssertFail,
    Host(Service),
}

/// What an ESIMD kernel asks about its shared local memory.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Slm {
    Init,
    Push,
    Pop,
    Start,
    Origin,
}

/// What the headers say about a hierarchical kernel.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    GroupScope,
    ItemScope,
    ItemAddress,
    ItemVariable,
}

impl Builtin {
    /// What a function means, if it is in the vocabulary.
    pub fn of(function: Value<'_>) -> Option<Self> {
        if function.kind() != ValueKind::Function || function.is_intrinsic() {
            return None;
        }
        match function.name().as_str() {
            // The body that DPC++ supplies tells nobody. It is internal, so its name has a number.
            name if name.split('.').next() == Some("__devicelib_assert_fail") => {
                Some(Self::AssertFail)
            }
            _ if !function.is_declaration() => None,
            "__translate_sampler_initializer" => Some(Self::Sampler),
            "printf" => Some(Self::Printf),
            name => Self::parse(name.strip_prefix(PREFIX)?),
        }
    }

    fn parse(name: &str) -> Option<Self> {
        let (name, site) = name.split_once('.').unwrap_or((name, "0"));
        let site = site.parse().ok()?;
        Some(match name {
            "work_dim" => Self::Query(Query::WorkDim),
            "sub_group_id" => Self::Query(Query::SubGroupId),
            "sub_group_local_id" => Self::Query(Query::SubGroupLocalId),
            "max_sub_group_size" => Self::MaxSubGroupSize,
            "group_barrier" => Self::Barrier(Scope::Group, site),
            "sub_group_barrier" => Self::Barrier(Scope::SubGroup, site),
            "sub_group_ballot" => Self::Collective(Scope::SubGroup, Collective::Ballot, site),
            "warp_meet" => Self::WarpMeet,
            "exit" => Self::Exit,
            "has_tensor_cores" => Self::HasTensorCores,
            "tile_product" => Self::Collective(Scope::SubGroup, Collective::TileProduct, site),
            "sub_group_together" => Self::Together,
            "undefined" => Self::Undefined,
            "zero" => Self::Zero,
            "address_space" => Self::AddressSpace,
            "fence" => Self::Fence,
            "estimate_exp2" => Self::Unary(UnaryOp::Exp2),
            "estimate_log2" => Self::Unary(UnaryOp::Log2),
            "estimate_sin" => Self::Unary(UnaryOp::Sin),
            "estimate_cos" => Self::Unary(UnaryOp::Cos),
            "estimate_rsqrt" => Self::Unary(UnaryOp::EstimatedInverseRoot),
            "estimate_sqrt" => Self::Unary(UnaryOp::EstimatedRoot),
            "estimate_quotient" => Self::Binary(BinaryOp::EstimatedQuotient),
            "mantissa_f32" | "mantissa_f64" => Self::Unary(UnaryOp::Mantissa),
            "exponent_f32" | "exponent_f64" => Self::Unary(UnaryOp::Exponent),
            "scale_f32" | "scale_f64" => Self::Binary(BinaryOp::Scale),
            "exponent_unit_f32" | "exponent_unit_f64" => Self::ExponentUnit,
            "local_memory" => Self::LocalMemory,
            "local_variable" => Self::LocalVariable,
            "slm_init" => Self::Slm(Slm::Init),
            "slm_push" => Self::Slm(Slm::Push),
            "slm_pop" => Self::Slm(Slm::Pop),
            "slm_start" => Self::Slm(Slm::Start),
            "slm_origin" => Self::Slm(Slm::Origin),
            "group_scope" => Self::Mark(Mark::GroupScope),
            "item_scope" => Self::Mark(Mark::ItemScope),
            "item_address" => Self::Mark(Mark::ItemAddress),
            "item_variable" => Self::Mark(Mark::ItemVariable),
            "assert_fail" => Self::AssertFail,
            "host_print" => Self::Host(Service::Print),
            "host_assert_fail" => Self::Host(Service::AssertFail),
            "sampler_mode" => Self::SamplerMode,
            _ if name.starts_with("note_") => Self::Note(name.split('_').nth(1)?.parse().ok()?),
            _ if name.starts_with("scoped_") => Self::Scoped,
            _ if name.starts_with("descriptor_") => Self::Descriptor,
            _ => match name.rsplit_once('_')? {
                (query, dim @ ("0" | "1" | "2")) => {
                    Self::Query(parse_query(query, dim.parse().ok()?)?)
                }
                (collective, "i8" | "i16" | "i32" | "i64" | "f16" | "f32" | "f64") => {
                    let (scope, operation) = match collective.strip_prefix("sub_group_") {
                        Some(operation) => (Scope::SubGroup, operation),
                        None => (Scope::Group, collective.strip_prefix("group_")?),
                    };
                    Self::Collective(scope, parse_collective(operation)?, site)
                }
                _ => return None,
            },
        })
    }

    /// Whether a call has the right arguments and result.
    pub fn fits<'c>(self, context: &'c Context, call: Value<'c>) -> bool {
        use lockstep_llvm::TypeKind::{Float, Handle, Int, Pointer, Void};
        let (int, long, result) = (context.int(32), context.int(64), call.ty());
        let is =
            |result: Type<'c>, params: &[Type<'c>]| call.called_type() == result.function(params);
        let is_number = matches!(result.kind(), Int(_) | Float(_));
        let is_real = matches!(result.kind(), Float(32 | 64));
        let arguments: Vec<_> = call.arguments().map(|argument| argument.ty().kind()).collect();
        match self {
            Self::Query(_) | Self::MaxSubGroupSize => is(long, &[]),
            Self::Mark(Mark::ItemAddress) => is(context.pointer(0), &[context.pointer(0)]),
            Self::Mark(Mark::ItemVariable) => is(context.void(), &[context.pointer(0)]),
            Self::Barrier(..) | Self::Mark(_) | Self::Together | Self::Exit => {
                is(context.void(), &[])
            }
            Self::Undefined | Self::Zero => false,
            Self::Note(Note::Fenced) => is(context.void(), &[long]),
            Self::Note(Note::Copy) => {
                matches!(result.kind(), Int(64) | Pointer(_) | Handle)
                    && arguments.len() == 7
                    && call.operand(0).ty() == result
                    && matches!(arguments[1..3], [Pointer(_), Pointer(_)])
                    && arguments[3..] == [Int(64); 4]
            }
            Self::Note(Note::Share) => is(long, &[long; 2]),
            Self::Note(Note::Copied) => is(context.void(), &[]),
            Self::Note(Note::Waited) => {
                result.kind() == Void && matches!(arguments[..], [Pointer(_), Int(64)])
            }
            Self::Note(Note::Index) => is(context.void(), &[long; 3]),
            Self::WarpMeet => is(int, &[int; 4]),
            Self::HasTensorCores => is(int, &[]),
            Self::Collective(_, Collective::TileProduct, _) => is(int, &[int; 11]),
            Self::Collective(_, Collective::Ballot, _) => is(long, &[int]),
            Self::Collective(_, Collective::Shuffle, _) => is_number && is(result, &[result, int]),
            Self::Collective(..) => is_number && is(result, &[result]),
            Self::AddressSpace => result == int && matches!(arguments[..], [Pointer(_)]),
            Self::Scoped => matches!(result.kind(), Pointer(_)) && is(result, &[result, int]),
            Self::Unary(UnaryOp::Mantissa | UnaryOp::Exponent) => is_real && is(result, &[result]),
            Self::Binary(_) => is_real && is(result, &[result, result]),
            Self::ExponentUnit => result == int && matches!(arguments[..], [Float(_)]),
            Self::Unary(_) => is(context.float(32), &[context.float(32)]),
            Self::Fence => is(context.void(), &[int, int]),
            Self::LocalMemory | Self::Slm(Slm::Start) => is(context.pointer(0), &[]),
            Self::Slm(Slm::Init | Slm::Pop) => is(context.void(), &[int]),
            Self::Slm(Slm::Push) => is(int, &[int]),
            Self::Slm(Slm::Origin) => is(int, &[]),
            Self::LocalVariable => is(context.pointer(0), &[long, long]),
            Self::Descriptor => result == context.pointer(CONSTANT) && arguments == [Handle],
            Self::Sampler => result.kind() == Handle && arguments == [Int(32)],
            Self::SamplerMode => result == long && arguments == [Handle],
            Self::Printf => result == int && matches!(arguments[..], [Pointer(_), ..]),
            Self::AssertFail => {
                result.kind() == Void
                    && matches!(arguments[..], [Pointer(_), Pointer(_), Int(32), Pointer(_), ..])
            }
            Self::Host(Service::Print) => is(long, &[long, long]),
            Self::Host(_) => is(long, &[long]),
        }
    }
}

fn parse_query(name: &str, dim: u8) -> Option<Query> {
    Some(match name {
        "global_id" => Query::GlobalId(dim),
        "local_id" => Query::LocalId(dim),
        "group_id" => Query::GroupId(dim),
        "global_size" => Query::GlobalSize(dim),
        "local_size" => Query::LocalSize(dim),
        "enqueued_local_size" => Query::EnqueuedLocalSize(dim),
        "num_groups" => Query::NumGroups(dim),
        "global_offset" => Query::GlobalOffset(dim),
        _ => return None,
    })
}

fn parse_collective(name: &str) -> Option<Collective> {
    Some(match name.rsplit_once('_') {
        None if name == "shuffle" => Collective::Shuffle,
        Some(("reduce", op)) => Collective::Reduce(parse_combination(op)?),
        Some(("inclusive_scan", op)) => Collective::InclusiveScan(parse_combination(op)?),
        Some(("exclusive_scan", op)) => Collective::ExclusiveScan(parse_combination(op)?),
        _ => return None,
    })
}

/// An operation that combines many values, named as in LLVM's vector reductions.
pub fn parse_combination(name: &str) -> Option<BinaryOp> {
    Some(match name {
        "add" => BinaryOp::Add,
        "mul" => BinaryOp::Mul,
        "smin" => BinaryOp::SMin,
        "smax" => BinaryOp::SMax,
        "umin" => BinaryOp::UMin,
        "umax" => BinaryOp::UMax,
        "and" => BinaryOp::And,
        "or" => BinaryOp::Or,
        "xor" => BinaryOp::Xor,
        "fadd" => BinaryOp::FAdd,
        "fmul" => BinaryOp::FMul,
        "fmin" => BinaryOp::FMin,
        "fmax" => BinaryOp::FMax,
        _ => return None,
    })
}

/// The name of the intrinsic that an instruction calls, or an empty string.
pub fn called_intrinsic(inst: Value<'_>) -> String {
    inst.callee().and_then(intrinsic_name).unwrap_or_default()
}

/// The name of an intrinsic without `llvm.` and its type suffixes.
pub fn intrinsic_name(function: Value<'_>) -> Option<String> {
    let is_type =
        |part: &str| matches!(part.as_bytes(), [b'i' | b'f' | b'p' | b'v', b'0'..=b'9', ..]);
    (function.kind() == ValueKind::Function && function.is_intrinsic()).then(|| {
        let name = function.name();
        name.split('.').skip(1).take_while(|part| !is_type(part)).collect::<Vec<_>>().join(".")
    })
}
