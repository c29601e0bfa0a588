//! What the vectorizer needs to know about a CPU.

use lockstep_ir::{BinaryOp, Function, Inst, Op, Type};
use lockstep_passes::instructions;

use crate::cost_table::CostTable;

/// A CPU's vector unit: what it can do, and at what cost.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    /// The size of a vector register.
    pub vector_bytes: u32,
    /// How many of those there are.
    pub registers: u32,
    /// Masked loads and stores of any element size cost about as much as plain ones.
    pub masks_are_cheap: bool,
    /// Vectors of 64-bit integers can be multiplied, and converted to floats and back.
    pub wide_integers: bool,
    /// It has `Op::Permute` for 16 words of 32 bits.
    pub permutes: bool,
    /// What becomes of `Op::Gather`.
    pub gathers: Gathers,
    /// It has an instruction for `Op::Scatter`.
    pub scatters: bool,
    /// What the vectorizer's choices are weighed with.
    pub costs: CostTable,
}

/// What the code generator makes of a gather.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Gathers {
    /// Nothing that is worth asking for.
    Absent,
    /// A branch and a load for each lane, since the processor's instruction is slower.
    Branching,
    /// One instruction.
    Native,
}

/// LLVM's time for a function grows faster than the number of its blocks. So a kernel with more
/// loads does without gathers that branch.
const MAX_BRANCHING_GATHERS: usize = 200;

impl Machine {
    /// The machine without the choices that would take too long to compile for this function.
    pub(crate) fn for_code(mut self, function: &Function) -> Self {
        let loads =
            instructions(function).filter(|&value| matches!(function[value].op, Op::Load(_)));
        if self.gathers == Gathers::Branching && loads.count() > MAX_BRANCHING_GATHERS {
            self.gathers = Gathers::Absent;
        }
        self
    }

    /// The registers that so many elements of a type take.
    pub(crate) fn registers_for(&self, ty: Type, count: u32) -> u32 {
        (ty.size() as u32 * count).div_ceil(self.vector_bytes)
    }

    /// Whether an instruction is a division that has no form for vectors.
    pub(crate) fn divides_by_lane(&self, function: &Function, inst: &Inst) -> bool {
        is_division(&inst.op)
            && inst.ty.bits() > 32
            && !self.divides_as_floats(function, inst)
            && !function.as_constant(inst.args[1]).is_some_and(u128::is_power_of_two)
    }

    /// Whether a division of vectors is best done in floats. Code generators know how to multiply
    /// in place of a constant divisor, but not for 64 bits.
    pub(crate) fn divides_as_floats(&self, function: &Function, division: &Inst) -> bool {
        match (division.ty.bits(), function.as_constant(division.args[1])) {
            (2..=32, divisor) => divisor.is_none(),
            (64, divisor) => self.wide_integers && !divisor.is_some_and(u128::is_power_of_two),
            _ => false,
        }
    }
}

/// Whether an operation divides integers, or takes the remainder.
pub(crate) fn is_division(op: &Op) -> bool {
    use BinaryOp::{SDiv, SRem, UDiv, URem};
    matches!(op, Op::Binary(UDiv | SDiv | URem | SRem))
}
