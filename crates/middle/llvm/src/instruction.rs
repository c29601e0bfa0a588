//! Reading and changing instructions.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;
use llvm_sys::{
    LLVMAtomicOrdering, LLVMAtomicRMWBinOp, LLVMIntPredicate, LLVMOpcode, LLVMRealPredicate,
};

use crate::{Block, Type, Value, ValueKind};

/// Defines an enum that mirrors part of one of LLVM's.
macro_rules! mirror {
    ($(#[$doc:meta])* $name:ident: $raw:ident { $($ours:ident = $theirs:ident),* $(,)? }) => {
        $(#[$doc])*
        #[allow(missing_docs)]
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum $name { $($ours),* }

        impl $name {
            #[allow(unreachable_patterns, dead_code)]
            fn from_raw(raw: $raw) -> Option<Self> {
                match raw { $($raw::$theirs => Some(Self::$ours),)* _ => None }
            }
        }

        impl From<$name> for $raw {
            fn from(ours: $name) -> Self {
                match ours { $($name::$ours => Self::$theirs),* }
            }
        }
    };
}

mirror! {
    /// The operations that device code may hold.
    Opcode: LLVMOpcode {
        Return = LLVMRet, Branch = LLVMBr, Switch = LLVMSwitch, Unreachable = LLVMUnreachable,
        Add = LLVMAdd, Sub = LLVMSub, Mul = LLVMMul,
        UDiv = LLVMUDiv, SDiv = LLVMSDiv, URem = LLVMURem, SRem = LLVMSRem,
        Shl = LLVMShl, LShr = LLVMLShr, AShr = LLVMAShr, And = LLVMAnd, Or = LLVMOr, Xor = LLVMXor,
        FNeg = LLVMFNeg, FAdd = LLVMFAdd, FSub = LLVMFSub, FMul = LLVMFMul, FDiv = LLVMFDiv,
        FRem = LLVMFRem, ICmp = LLVMICmp, FCmp = LLVMFCmp,
        Alloca = LLVMAlloca, Load = LLVMLoad, Store = LLVMStore, ElementPtr = LLVMGetElementPtr,
        Fence = LLVMFence, CompareExchange = LLVMAtomicCmpXchg, AtomicUpdate = LLVMAtomicRMW,
        Trunc = LLVMTrunc, ZExt = LLVMZExt, SExt = LLVMSExt, FTrunc = LLVMFPTrunc, FExt = LLVMFPExt,
        FToU = LLVMFPToUI, FToS = LLVMFPToSI, UToF = LLVMUIToFP, SToF = LLVMSIToFP,
        PtrToInt = LLVMPtrToInt, PtrToAddr = LLVMPtrToAddr, IntToPtr = LLVMIntToPtr,
        Bitcast = LLVMBitCast, SpaceCast = LLVMAddrSpaceCast,
        Phi = LLVMPHI, Call = LLVMCall, Select = LLVMSelect, Freeze = LLVMFreeze,
        ExtractElement = LLVMExtractElement, InsertElement = LLVMInsertElement,
        Shuffle = LLVMShuffleVector, ExtractValue = LLVMExtractValue, InsertValue = LLVMInsertValue,
    }
}

mirror! {
    /// Integer comparisons.
    Predicate: LLVMIntPredicate {
        Eq = LLVMIntEQ, Ne = LLVMIntNE,
        ULt = LLVMIntULT, ULe = LLVMIntULE, UGt = LLVMIntUGT, UGe = LLVMIntUGE,
        SLt = LLVMIntSLT, SLe = LLVMIntSLE, SGt = LLVMIntSGT, SGe = LLVMIntSGE,
    }
}

mirror! {
    /// Memory orders.
    Ordering: LLVMAtomicOrdering {
        Unordered = LLVMAtomicOrderingUnordered, Relaxed = LLVMAtomicOrderingMonotonic,
        Acquire = LLVMAtomicOrderingAcquire, Release = LLVMAtomicOrderingRelease,
        AcquireRelease = LLVMAtomicOrderingAcquireRelease,
        Sequential = LLVMAtomicOrderingSequentiallyConsistent,
    }
}

mirror! {
    /// The operations of `atomicrmw`.
    AtomicOp: LLVMAtomicRMWBinOp {
        Exchange = LLVMAtomicRMWBinOpXchg, Add = LLVMAtomicRMWBinOpAdd, Sub = LLVMAtomicRMWBinOpSub,
        And = LLVMAtomicRMWBinOpAnd, Nand = LLVMAtomicRMWBinOpNand,
        Or = LLVMAtomicRMWBinOpOr, Xor = LLVMAtomicRMWBinOpXor,
        SMin = LLVMAtomicRMWBinOpMin, SMax = LLVMAtomicRMWBinOpMax,
        UMin = LLVMAtomicRMWBinOpUMin, UMax = LLVMAtomicRMWBinOpUMax,
        FAdd = LLVMAtomicRMWBinOpFAdd, FSub = LLVMAtomicRMWBinOpFSub,
        FMin = LLVMAtomicRMWBinOpFMin, FMax = LLVMAtomicRMWBinOpFMax,
    }
}

mirror! {
    /// Float comparisons. Those that name `Unordered`, and `NotEqual`, are true on a NaN.
    FloatTest: LLVMRealPredicate {
        Equal = LLVMRealOEQ, NotEqual = LLVMRealUNE, LessOrGreater = LLVMRealONE,
        Less = LLVMRealOLT, LessOrEqual = LLVMRealOLE,
        Greater = LLVMRealOGT, GreaterOrEqual = LLVMRealOGE,
        Ordered = LLVMRealORD, Unordered = LLVMRealUNO, UnorderedOrEqual = LLVMRealUEQ,
        UnorderedOrLess = LLVMRealULT, UnorderedOrLessOrEqual = LLVMRealULE,
        UnorderedOrGreater = LLVMRealUGT, UnorderedOrGreaterOrEqual = LLVMRealUGE,
    }
}

unsafe extern "C" {
    /// `Instruction::copyFastMathFlags`. The C interface can only add flags.
    #[link_name = "_ZN4llvm11Instruction17copyFastMathFlagsENS_13FastMathFlagsE"]
    fn replace_fast_math_flags(instruction: LLVMValueRef, flags: u32);
}

/// The fast-math flags that allow a rewrite.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FastMath {
    pub reassociate: bool,
    pub unsigned_zeros: bool,
    pub reciprocal: bool,
    pub contract: bool,
    pub approximate: bool,
}

impl<'c> Value<'c> {
    /// The operation of an instruction or a constant expression, if device code may hold it.
    pub fn opcode(self) -> Option<Opcode> {
        // SAFETY: the value is live and of the kind just tested.
        Opcode::from_raw(unsafe {
            match self.kind() {
                ValueKind::Instruction => LLVMGetInstructionOpcode(self.raw()),
                ValueKind::Expression => LLVMGetConstOpcode(self.0),
                _ => return None,
            }
        })
    }

    /// Whether the value is an instruction or a constant expression with this operation.
    pub fn is(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
    }

    /// The handle of an instruction, or of an expression, that must have one of these operations.
    #[track_caller]
    fn of_opcode(self, opcodes: &[Opcode]) -> LLVMValueRef {
        let fits = self.opcode().is_some_and(|opcode| opcodes.contains(&opcode));
        assert!(fits, "{self} is none of {opcodes:?}");
        self.0
    }

    /// Whether it is a load, a store or a read-modify-write.
    pub(crate) fn is_access(self) -> bool {
        use Opcode::{AtomicUpdate, CompareExchange, Load, Store};
        matches!(self.opcode(), Some(Load | Store | AtomicUpdate | CompareExchange))
    }

    /// Whether it is a call, also one that may throw.
    pub(crate) fn is_any_call(self) -> bool {
        // SAFETY: the value is live.
        self.is(Opcode::Call) || !unsafe { LLVMIsAInvokeInst(self.raw()) }.is_null()
    }

    /// The handle of a value that must be such a call.
    #[track_caller]
    pub(crate) fn any_call(self) -> LLVMValueRef {
        assert!(self.is_any_call(), "{self} is no call");
        self.0
    }

    /// The block that holds an instruction.
    pub fn block(self) -> Block<'c> {
        // SAFETY: the value is an instruction in a block.
        Block::new(unsafe { LLVMGetInstructionParent(self.of_kind(&[ValueKind::Instruction])) })
    }

    /// The instruction after this one in its block.
    pub fn next(self) -> Option<Self> {
        // SAFETY: the value is an instruction in a block.
        Self::optional(unsafe { LLVMGetNextInstruction(self.of_kind(&[ValueKind::Instruction])) })
    }

    /// What a call calls; nothing for any other value.
    pub fn callee(self) -> Option<Self> {
        // SAFETY: the value is a call.
        self.is(Opcode::Call).then(|| Self::new(unsafe { LLVMGetCalledValue(self.0) }))
    }

    /// Makes a call call another function of the same type.
    pub fn set_callee(self, function: Self) {
        self.any_call();
        self.set_operand(self.operand_count() - 1, function);
    }

    /// As [`Value::callee`], also for a call that may throw.
    pub fn callee_of_any_call(self) -> Option<Self> {
        // SAFETY: the value is a call.
        self.is_any_call().then(|| Self::new(unsafe { LLVMGetCalledValue(self.0) }))
    }

    /// The function type that a call assumes.
    pub fn called_type(self) -> Type<'c> {
        // SAFETY: the value is a call.
        Type::new(unsafe { LLVMGetCalledFunctionType(self.any_call()) })
    }

    /// A call's arguments.
    pub fn arguments(self) -> impl Iterator<Item = Self> {
        // SAFETY: the value is a call.
        self.operands().take(unsafe { LLVMGetNumArgOperands(self.any_call()) } as usize)
    }

    /// A phi's values, each with the block that it comes from.
    pub fn incoming(self) -> impl Iterator<Item = (Self, Block<'c>)> {
        let raw = self.of_opcode(&[Opcode::Phi]);
        // SAFETY: the value is a phi, with a block for each operand.
        let block = move |index| Block::new(unsafe { LLVMGetIncomingBlock(raw, index) });
        (0..self.operand_count()).map(move |index| (self.operand(index), block(index)))
    }

    /// What an `alloca` holds.
    pub fn allocated_type(self) -> Type<'c> {
        // SAFETY: the value is an `alloca`.
        Type::new(unsafe { LLVMGetAllocatedType(self.of_opcode(&[Opcode::Alloca])) })
    }

    /// The type that the first index of a `getelementptr` counts.
    pub fn indexed_type(self) -> Type<'c> {
        // SAFETY: the value is a `getelementptr`.
        Type::new(unsafe { LLVMGetGEPSourceElementType(self.of_opcode(&[Opcode::ElementPtr])) })
    }

    /// The path of an `extractvalue` or an `insertvalue`.
    pub fn indices(self) -> Vec<u32> {
        let raw = self.of_opcode(&[Opcode::ExtractValue, Opcode::InsertValue]);
        // SAFETY: the value is such an instruction, which has at least one index.
        unsafe { std::slice::from_raw_parts(LLVMGetIndices(raw), LLVMGetNumIndices(raw) as usize) }
            .to_vec()
    }

    /// The elements that a `shufflevector` picks; nothing where any will do.
    pub fn shuffle_mask(self) -> impl Iterator<Item = Option<u32>> + use<'c> {
        self.of_opcode(&[Opcode::Shuffle]);
        let raw = self.of_kind(&[ValueKind::Instruction]);
        // SAFETY: the value is a `shufflevector`, and each index is in range.
        let picks: Vec<_> = unsafe {
            (0..LLVMGetNumMaskElements(raw)).map(|index| LLVMGetMaskValue(raw, index)).collect()
        };
        picks.into_iter().map(|pick| pick.try_into().ok())
    }

    /// What an `icmp` tests.
    pub fn predicate(self) -> Option<Predicate> {
        // SAFETY: the value is a live `icmp`.
        self.is(Opcode::ICmp)
            .then(|| unsafe { LLVMGetICmpPredicate(self.0) })
            .and_then(Predicate::from_raw)
    }

    /// The outcomes that satisfy an `fcmp`: 1 equal, 2 greater, 4 less and 8 unordered.
    pub fn float_outcomes(self) -> u32 {
        // SAFETY: the value is a live `fcmp`.
        let predicate: LLVMRealPredicate =
            unsafe { LLVMGetFCmpPredicate(self.of_opcode(&[Opcode::FCmp])) };
        predicate as u32
    }

    /// Whether the operands of an `or` share no bit.
    pub fn is_disjoint(self) -> bool {
        // SAFETY: the value is a live `or`.
        self.is(Opcode::Or) && unsafe { LLVMGetIsDisjoint(self.0) != 0 }
    }

    /// Whether a `zext` or a `uitofp` has an operand that is not negative.
    pub fn is_non_negative(self) -> bool {
        // SAFETY: the value is such an instruction.
        (self.is(Opcode::ZExt) || self.is(Opcode::UToF)) && unsafe { LLVMGetNNeg(self.0) != 0 }
    }

    /// An instruction's fast-math flags.
    pub fn fast_math(self) -> FastMath {
        // SAFETY: the value is live, and only one that can have flags is asked.
        let flags = unsafe {
            let has_flags = self.kind() == ValueKind::Instruction
                && LLVMCanValueUseFastMathFlags(self.raw()) != 0;
            if has_flags { LLVMGetFastMathFlags(self.0) } else { 0 }
        };
        FastMath {
            reassociate: flags & llvm_sys::LLVMFastMathAllowReassoc != 0,
            unsigned_zeros: flags & llvm_sys::LLVMFastMathNoSignedZeros != 0,
            reciprocal: flags & llvm_sys::LLVMFastMathAllowReciprocal != 0,
            contract: flags & llvm_sys::LLVMFastMathAllowContract != 0,
            approximate: flags & llvm_sys::LLVMFastMathApproxFunc != 0,
        }
    }

    /// Takes all fast-math flags off an instruction.
    pub fn clear_fast_math(self) {
        // SAFETY: the value is an instruction that can have such flags.
        unsafe {
            if self.kind() == ValueKind::Instruction
                && LLVMCanValueUseFastMathFlags(self.raw()) != 0
            {
                replace_fast_math_flags(self.0, 0);
            }
        }
    }

    /// Makes an `atomicrmw` or a `cmpxchg` acquire and release.
    pub fn acquire_and_release(self) {
        // SAFETY: each call is for the kind of instruction that it is matched with.
        unsafe {
            match self.opcode() {
                Some(Opcode::CompareExchange) => {
                    LLVMSetCmpXchgSuccessOrdering(self.0, Ordering::AcquireRelease.into());
                    LLVMSetCmpXchgFailureOrdering(self.0, Ordering::Acquire.into());
                }
                Some(Opcode::AtomicUpdate) => {
                    LLVMSetOrdering(self.0, Ordering::AcquireRelease.into())
                }
                _ => panic!("{self} is no read-modify-write"),
            }
        }
    }

    /// Whether it is a volatile access.
    pub fn is_volatile(self) -> bool {
        // SAFETY: the value is an access.
        self.is_access() && unsafe { LLVMGetVolatile(self.0) != 0 }
    }

    /// Makes an access volatile.
    pub fn set_volatile(self) {
        assert!(self.is_access(), "{self} is no access");
        // SAFETY: the value is an access.
        unsafe { LLVMSetVolatile(self.0, 1) };
    }

    /// Makes an access atomic with an order, which for a compare-exchange is that of its success.
    pub fn set_ordering(self, order: Ordering) {
        let accesses = [Opcode::Load, Opcode::Store, Opcode::AtomicUpdate, Opcode::CompareExchange];
        let raw = self.of_opcode(&accesses);
        // SAFETY: the value is an access of the kind that each function takes.
        unsafe {
            match self.is(Opcode::CompareExchange) {
                true => LLVMSetCmpXchgSuccessOrdering(raw, order.into()),
                false => LLVMSetOrdering(raw, order.into()),
            }
        }
    }

    /// The order of a fence or an atomic access; that of success, for an exchange.
    pub fn ordering(self) -> Option<Ordering> {
        // SAFETY: each call is for the kinds of instruction that it is matched with.
        Ordering::from_raw(unsafe {
            match self.opcode()? {
                Opcode::CompareExchange => LLVMGetCmpXchgSuccessOrdering(self.0),
                Opcode::Load | Opcode::Store | Opcode::AtomicUpdate | Opcode::Fence => {
                    LLVMGetOrdering(self.0)
                }
                _ => return None,
            }
        })
    }

    /// The operation of an `atomicrmw`, if device code may hold it.
    pub fn atomic_op(self) -> Option<AtomicOp> {
        // SAFETY: the value is an `atomicrmw`.
        let op = self.is(Opcode::AtomicUpdate).then(|| unsafe { LLVMGetAtomicRMWBinOp(self.0) })?;
        AtomicOp::from_raw(op)
    }

    /// Gives a fence or an atomic access the scope of this name.
    pub fn set_scope(self, name: &str) {
        assert!(self.ordering().is_some(), "{self} is not atomic");
        // SAFETY: the value is an atomic instruction.
        unsafe { LLVMSetAtomicSyncScopeID(self.0, self.scope_named(name)) }
    }

    /// Whether it is a fence or an atomic access with the scope of this name.
    pub fn has_scope(self, name: &str) -> bool {
        // SAFETY: the value is an atomic instruction.
        self.ordering().is_some()
            && unsafe { LLVMGetAtomicSyncScopeID(self.0) } == self.scope_named(name)
    }

    fn scope_named(self, name: &str) -> u32 {
        // SAFETY: the context is live, and LLVM copies the name.
        unsafe { LLVMGetSyncScopeID(self.context(), name.as_ptr().cast(), name.len()) }
    }
}
