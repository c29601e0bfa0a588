//! The spelling of each enumeration, shared by the printer and the parser.

use crate::{
    BinaryOp, CastOp, Ordering, Predicate, Scope, Service, Space, TernaryOp, UnaryOp, Until,
};

/// An enumeration with one word a variant.
pub(super) trait Keyword: Sized {
    fn word(self) -> &'static str;
    fn from_word(word: &str) -> Option<Self>;
}

macro_rules! keywords {
    ($ty:ident: $($variant:ident = $word:literal,)*) => {
        impl Keyword for $ty {
            fn word(self) -> &'static str {
                match self { $(Self::$variant => $word,)* }
            }
            fn from_word(word: &str) -> Option<Self> {
                match word { $($word => Some(Self::$variant),)* _ => None }
            }
        }
    };
}

keywords! { UnaryOp:
    Abs = "abs", Popcount = "popcount", LeadingZeros = "leading_zeros",
    TrailingZeros = "trailing_zeros", BitReverse = "bit_reverse", ByteSwap = "byte_swap",
    FNeg = "fneg", FAbs = "fabs", Sqrt = "sqrt", Mantissa = "mantissa", Exponent = "exponent",
    Exp2 = "exp2", Log2 = "log2", Sin = "sin", Cos = "cos", Floor = "floor", Ceil = "ceil",
    RoundToZero = "round_to_zero", RoundEven = "round_even", RoundAway = "round_away",
    EstimatedInverseRoot = "estimated_inverse_root", EstimatedRoot = "estimated_root",
}
keywords! { BinaryOp:
    Add = "add", Sub = "sub", Mul = "mul", UDiv = "udiv", SDiv = "sdiv", URem = "urem",
    SRem = "srem", And = "and", Or = "or", Xor = "xor", Shl = "shl", LShr = "lshr", AShr = "ashr",
    UMin = "umin", UMax = "umax", SMin = "smin", SMax = "smax", UAddSat = "uadd_sat",
    SAddSat = "sadd_sat", USubSat = "usub_sat", SSubSat = "ssub_sat", FAdd = "fadd", FSub = "fsub",
    FMul = "fmul", FDiv = "fdiv", FMin = "fmin", FMax = "fmax", CopySign = "copysign",
    Scale = "scale", EstimatedQuotient = "estimated_quotient",
}
keywords! { TernaryOp:
    Fma = "fma", FunnelLeft = "funnel_left", FunnelRight = "funnel_right",
}
keywords! { Predicate:
    Eq = "eq", Ne = "ne", ULt = "ult", ULe = "ule", UGt = "ugt", UGe = "uge", SLt = "slt",
    SLe = "sle", SGt = "sgt", SGe = "sge", FOEq = "foeq", FONe = "fone", FOLt = "folt",
    FOLe = "fole", FOGt = "fogt", FOGe = "foge", FOrdered = "fordered", FUEq = "fueq",
    FUNe = "fune", FULt = "fult", FULe = "fule", FUGt = "fugt", FUGe = "fuge",
    FUnordered = "funordered",
}
keywords! { CastOp:
    Trunc = "trunc", ZExt = "zext", SExt = "sext", FTrunc = "ftrunc", FExt = "fext",
    FToU = "f_to_u", FToS = "f_to_s", UToF = "u_to_f", SToF = "s_to_f", PtrToInt = "ptr_to_int",
    IntToPtr = "int_to_ptr", Bitcast = "bitcast",
}
keywords! { Space:
    Private = "private", Global = "global", Constant = "constant", Local = "local",
    Generic = "generic",
}
keywords! { Ordering:
    Relaxed = "relaxed", Acquire = "acquire", Release = "release",
    AcquireRelease = "acquire_release", Sequential = "sequential",
}
keywords! { Scope:
    SubGroup = "sub_group", Group = "group", Device = "device", System = "system",
}
keywords! { Service:
    Print = "print", AssertFail = "assert_fail", AddressSpace = "address_space",
}
keywords! { Until:
    OthersRan = "others", SubGroupCame = "sub_group",
}
