//! The operations, and what they mean. Operands are listed in square brackets.

use serde::{Deserialize, Serialize};
use strum::{Display, EnumString};

use crate::{ContextField, Object, TileOp, Type, Variable};

/// What an instruction does.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// These bits, zero-extended, in every element. A constant belongs to no block.
    Const(u128),
    /// A parameter of a block.
    Param,
    /// The value at this byte offset in the kernel's argument block.
    Argument(u32),
    /// The address of an object; of this work-item's copy, if it is private.
    Address(Object),
    /// A fact about the work-item or the launch, as an `i64`.
    Query(Query),

    /// `[x]`
    Unary(UnaryOp),
    /// `[x, y]`
    Binary(BinaryOp),
    /// `[x, y, z]`
    Ternary(TernaryOp),
    /// `[x, y]`, one bit an element.
    Compare(Predicate),
    /// `[x]`
    Cast(CastOp),
    /// `[condition, then, otherwise]`; the condition is one bit, or one bit an element.
    Select,
    /// `[pointer, bytes]`, where `bytes` is an `i64`. Wraps.
    PtrAdd,

    /// `[element...]`: a vector of these.
    Build,
    /// `[element]`: a vector of copies.
    Splat,
    /// `[vector, index]`; the index is unsigned, and taken modulo the length.
    Extract,
    /// `[vector, element, index]`; the index is as for `Extract`.
    Insert,
    /// `[x, y]`: these elements of the two vectors, of one type, laid end to end.
    Shuffle(Box<[u32]>),
    /// `[x, y, indices]`: as `Shuffle`, by `i32` indices modulo twice the length. Only in the
    /// vectorizer's output, for machines that have it.
    Permute,
    /// `[vector]`: its elements combined, in an order that depends only on its length.
    Reduce(BinaryOp),

    /// `[base, offset]`, from `base + offset`. The offset is a signed `i32` or `i64`, in bytes.
    Load(Access),
    /// `[base, offset, value]`
    Store(Access),
    /// `[base, offset, value]`: a store that passes the cache by, and that other threads see only
    /// after a sequential fence. Only in the vectorizer's output.
    StreamStore(Access),
    /// `[base, offset, mask]`. An element whose bit is clear is not touched, and reads as zero.
    MaskedLoad(Access),
    /// `[base, offset, value, mask]`
    MaskedStore(Access),
    /// `[base, offset, mask]`, an address an element: `base`, `offset` or both are vectors.
    Gather(Access),
    /// `[base, offset, value, mask]`. Later elements win where addresses are equal.
    Scatter(Access),
    /// `[base, offset]`: says that the address, which need not be valid, will be read soon.
    Prefetch,
    /// `[base, offset]`: as `Prefetch`, for a write. Only in the vectorizer's output.
    Claim,
    /// `[pointer, operand...]`: the value before the operation; nothing for a store.
    Atomic(AtomicOp, Space, Ordering, Scope),
    /// Orders this work-item's accesses as seen within the scope.
    Fence(Scope, Ordering),

    /// Waits for the sub-group or group and orders all of its accesses. The number names the
    /// site: the copies that an optimizer makes of one barrier share it.
    Barrier(Scope, u32),
    /// An operation across a sub-group's active work-items, or across a whole group, which it
    /// also orders like a barrier. The number names the site.
    Collective(Scope, Collective, u32),

    /// Lets other work-items of the group run. The number ranks it. Only within the vectorizer.
    Pause(Until, u32),

    /// `[operand..., mask]`: the operation, for each lane whose bit is set, lowest first. Among
    /// vectors, a scalar operand or result is the same in all lanes, and a store takes an operand
    /// for each word. The number names its plan. This and the next five are the vectorizer's own.
    Masked(Box<Op>, u32),
    /// Concerns all the work-items that run together.
    Tile(TileOp),
    /// `[first]`: the vector in which each element exceeds the one before by this much.
    Ramp(i64),
    /// `[first, holds, vector]`: the vector, which is the ramp from `first` if the bit is set.
    Likely(i64),
    /// `[load]`: all lanes of this word of a masked load of several.
    Word(u32),
    /// Something that the group function knows.
    Context(ContextField),

    /// `[i64...]`: asks the runtime for a service, and gives its `i64` answer.
    Host(Service),
    /// Zero, in place of a value that the program has not set. Only in kernels that are checked.
    Undefined,
    /// Says what the source meant. Only in kernels that are about to be checked.
    Note(Note),
    /// `[i64...]`, up to four: tells the checker of the site with this number, and gives its answer.
    Check(u32),
    /// `[function, argument...]`: calls a C function. Only in the vectorizer's output.
    Call,
    /// Reads a variable, which starts as zero. Variables let a pass edit control flow freely.
    Get(Variable),
    /// `[value]`: writes a variable.
    Set(Variable),
}

impl Op {
    /// Whether the result depends on the operands alone, for a given work-item and launch.
    pub fn is_pure(&self) -> bool {
        let reads = matches!(self, Self::Load(_) | Self::MaskedLoad(_) | Self::Gather(_));
        let has_state =
            matches!(self, Self::Param | Self::Get(_) | Self::Masked(..) | Self::Tile(_));
        !(reads || has_state || self.has_effect())
    }

    /// Whether it is a way to see what another work-item has just written.
    pub fn polls(&self) -> bool {
        match self {
            Self::Load(access) => access.volatile,
            Self::Atomic(op, ..) => *op != AtomicOp::Store,
            Self::Fence(..) => true,
            _ => false,
        }
    }

    /// Whether the instruction must stay even if nothing uses its result.
    pub fn has_effect(&self) -> bool {
        match self {
            Self::Load(access) | Self::MaskedLoad(access) | Self::Gather(access) => access.volatile,
            Self::Masked(op, _) => op.has_effect(),
            Self::Tile(op) => matches!(op, TileOp::Waits | TileOp::Resume | TileOp::Retreat),
            Self::Store(_)
            | Self::StreamStore(_)
            | Self::MaskedStore(_)
            | Self::Scatter(_)
            | Self::Prefetch
            | Self::Claim
            | Self::Atomic(..)
            | Self::Fence(..)
            | Self::Barrier(..)
            | Self::Collective(..)
            | Self::Pause(..)
            | Self::Host(_)
            | Self::Note(_)
            | Self::Check(_)
            | Self::Call
            | Self::Set(_) => true,
            _ => false,
        }
    }
}

/// A dimension of the launch: 0, 1 or 2.
pub type Dim = u8;

/// Named as in OpenCL C. Sub-groups are runs of consecutive linear local ids.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    GlobalId(Dim),
    LocalId(Dim),
    GroupId(Dim),
    GlobalSize(Dim),
    /// The size of this group, which is smaller at the edge of a non-uniform launch.
    LocalSize(Dim),
    EnqueuedLocalSize(Dim),
    NumGroups(Dim),
    GlobalOffset(Dim),
    WorkDim,
    SubGroupId,
    SubGroupLocalId,
}

/// Operations on one operand.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum UnaryOp {
    /// The smallest integer stays as it is.
    Abs,
    Popcount,
    /// Zero gives the width.
    LeadingZeros,
    /// Zero gives the width.
    TrailingZeros,
    BitReverse,
    ByteSwap,
    #[strum(serialize = "fneg")]
    FNeg,
    #[strum(serialize = "fabs")]
    FAbs,
    Sqrt,
    Floor,
    Ceil,
    /// Rounds toward zero.
    RoundToZero,
    /// Rounds to nearest, ties to even.
    RoundEven,
    /// Rounds to nearest, ties away from zero.
    RoundAway,
    /// The number scaled into `1..2` by a power of two; 1 for zero and infinity, and a NaN for a
    /// negative number. Only where [`crate::Facts::exponent_unit`] holds, as is the next one.
    Mantissa,
    /// The binary logarithm of the magnitude, rounded down.
    Exponent,
    /// An estimate of `1 / sqrt(x)` for an `f32`, within 2 ulp. A processor always gives the same.
    EstimatedInverseRoot,
    /// This and the next four are a GPU's estimates, for an `f32`.
    EstimatedRoot,
    Exp2,
    Log2,
    Sin,
    Cos,
}

/// Operations on two operands of one type.
///
/// Integer arithmetic wraps. A shift count is taken modulo the width. A division or remainder
/// by zero, or of the smallest integer by -1, divides by 1 instead.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    UMin,
    UMax,
    SMin,
    SMax,
    #[strum(serialize = "uadd_sat")]
    UAddSat,
    #[strum(serialize = "sadd_sat")]
    SAddSat,
    #[strum(serialize = "usub_sat")]
    USubSat,
    #[strum(serialize = "ssub_sat")]
    SSubSat,
    FAdd,
    FSub,
    FMul,
    FDiv,
    /// A GPU's estimate of `FDiv`, for an `f32`.
    #[strum(serialize = "estimated_quotient")]
    EstimatedQuotient,
    /// A NaN loses to a number. Of two zeros, a CPU gives the second.
    FMin,
    /// As `FMin`.
    FMax,
    CopySign,
    /// `x` times two to the power of `y`, which is whole and finite or a NaN. Only where
    /// [`crate::Facts::exponent_unit`] holds.
    Scale,
}

impl BinaryOp {
    /// As [`Self::identity`], but a sum of floats also keeps the sign of a zero.
    pub fn neutral(self, ty: Type) -> u128 {
        if self == Self::FAdd { 1 << (ty.bits() - 1) } else { self.identity(ty) }
    }

    /// The bits of the value that it leaves others unchanged with.
    pub fn identity(self, ty: Type) -> u128 {
        let sign = 1u128 << (ty.bits().min(128) - 1);
        let (one, infinity) = match ty.bits() {
            16 => (0x3c00, 0x7c00),
            32 => (1f32.to_bits().into(), f32::INFINITY.to_bits().into()),
            _ => (1f64.to_bits().into(), f64::INFINITY.to_bits().into()),
        };
        match self {
            Self::Mul => 1,
            Self::And | Self::UMin => ty.all_ones(),
            Self::SMin => sign - 1,
            Self::SMax => sign,
            Self::FMul => one,
            Self::FMin => infinity,
            Self::FMax => sign | infinity,
            _ => 0,
        }
    }
}

/// Operations on three operands of one type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum TernaryOp {
    /// `x * y + z`, rounded once.
    Fma,
    /// The high half of `x:y` shifted left by `z` modulo the width.
    FunnelLeft,
    /// The low half of `x:y` shifted right by `z` modulo the width.
    FunnelRight,
}

/// Comparisons. Integer ones take pointers too. `FO*` are false on a NaN, and `FU*` are true.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Predicate {
    Eq,
    Ne,
    ULt,
    ULe,
    UGt,
    UGe,
    SLt,
    SLe,
    SGt,
    SGe,
    FOEq,
    FONe,
    FOLt,
    FOLe,
    FOGt,
    FOGe,
    FOrdered,
    FUEq,
    FUNe,
    FULt,
    FULe,
    FUGt,
    FUGe,
    FUnordered,
}

/// Conversions to the instruction's type. Those to a float round to nearest.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum CastOp {
    Trunc,
    #[strum(serialize = "zext")]
    ZExt,
    #[strum(serialize = "sext")]
    SExt,
    #[strum(serialize = "ftrunc")]
    FTrunc,
    #[strum(serialize = "fext")]
    FExt,
    /// Rounds toward zero. Out of range, the result is some fixed integer.
    FToU,
    /// As `FToU`.
    FToS,
    UToF,
    SToF,
    /// To `i64`.
    PtrToInt,
    /// From `i64`.
    IntToPtr,
    /// The same bits in all, first element lowest. The length may change. Not for pointers.
    Bitcast,
}

/// The address space that the source gave an access.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Space {
    Private,
    Global,
    Constant,
    Local,
    Generic,
}

/// How memory is accessed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Access {
    /// Where the memory is.
    pub space: Space,
    /// The address is a multiple of this power of two.
    pub align: u32,
    /// The access may not be merged, moved or dropped.
    pub volatile: bool,
}

/// Atomic operations on a scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AtomicOp {
    /// `[pointer]`
    Load,
    /// `[pointer, value]`
    Store,
    /// `[pointer, value]`
    Exchange,
    /// `[pointer, expected, value]`, on integers and pointers. Never fails spuriously.
    CompareExchange,
    /// `[pointer, value]`: addition, subtraction, minimum, maximum, or a bitwise operation.
    Update(BinaryOp),
}

/// Memory orders, as in C11.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Ordering {
    Relaxed,
    Acquire,
    Release,
    AcquireRelease,
    Sequential,
}

/// The work-items that take part. Only fences and atomics reach beyond the group.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Scope {
    SubGroup,
    Group,
    Device,
    /// With the host, and with other devices.
    System,
}

/// Operations across work-items, on scalars. Reductions and scans take addition, multiplication,
/// minimum, maximum or a bitwise operation, and combine floats in an unspecified order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Collective {
    /// `[value]`
    Reduce(BinaryOp),
    /// `[value]`: combines the values up to this work-item's.
    InclusiveScan(BinaryOp),
    /// `[value]`: combines those before it, starting from the operation's identity.
    ExclusiveScan(BinaryOp),
    /// `[value, index]`: the value of the work-item with that `i32` index.
    ///
    /// In a sub-group, the index is taken modulo the full sub-group size, and an inactive
    /// work-item gives some fixed value. In a group, all must pass the same linear local id.
    Shuffle,
    /// `[bit]`: an `i64` with the bit of each active work-item. Sub-groups only.
    Ballot,
    /// Only on NVIDIA's GPUs, and for all of a warp: one word of `A * B + C`, where `C` has 16 by 8 elements.
    /// The operands are a constant *form*, and then the work-item's 4, 2 and 4 words of those. The form is the
    /// number of the word, and 4 times that of the factors: half, bfloat16, tf32, or bytes that are
    /// signed and signed, signed and not, not and signed, or neither.
    TileProduct,
}

/// How long a pause lasts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Until {
    /// All that could run have had a turn.
    #[strum(serialize = "others")]
    OthersRan,
    /// None of the sub-group is at a pause of the first kind, or at one of a lower rank.
    #[strum(serialize = "sub_group")]
    SubGroupCame,
}

/// What only the checker needs to know. Numbers are `i64`s.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Note {
    /// `[spaces]`: the next barrier promises order only in local (1) or global (2) memory.
    Fenced,
    /// `[event, target, source, count, target step, source step, size]`, the last three in bytes:
    /// the group starts an asynchronous copy. Gives its event, which is new if the operand is 0.
    Copy,
    /// `[id, work-items]`: gives the work-item's share of that copy, which is its id. The checker
    /// gives it another's, since no kernel may count on who copies what.
    Share,
    /// The work-item has done its share of that copy.
    Copied,
    /// `[events, count]`: the group has waited for the events in this array.
    Waited,
    /// `[index, length, size]`: the next access is to an element of an array within a structure.
    Index,
}

/// What a kernel can ask of the runtime.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Display, EnumString)]
#[strum(serialize_all = "snake_case")]
pub enum Service {
    /// `[format, arguments]`, both addresses: prints, and answers 0, or -1 on failure.
    Print,
    /// `[report]`, an address: an assertion failed.
    AssertFail,
    /// `[address]`: answers 0 for private, 1 for global or constant and 3 for local memory.
    AddressSpace,
}
