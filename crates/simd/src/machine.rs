//! What the vectorizer needs to know about a CPU.

use lockstep_ir::{BinaryOp, Function, Inst, Op};
use lockstep_passes::instructions;

/// A CPU's vector unit.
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
    /// A gather instruction beats loading each active lane.
    pub masked_gathers: bool,
    /// It does even if all lanes are active.
    pub gathers: bool,
    /// A scatter instruction beats storing each lane.
    pub scatters: bool,
}

/// LLVM writes a gather that the processor lacks as a branch for each lane, and its time for a
/// function grows faster than the number of blocks. So a kernel with more loads does without.
const MAX_BRANCHING_GATHERS: usize = 200;

impl Machine {
    /// The machine without the choices that would take too long to compile for this function.
    pub(crate) fn for_code(self, function: &Function) -> Self {
        let loads =
            instructions(function).filter(|&value| matches!(function[value].op, Op::Load(_)));
        let may_branch = self.gathers || self.permutes || loads.count() <= MAX_BRANCHING_GATHERS;
        Self { masked_gathers: self.masked_gathers && may_branch, ..self }
    }

    /// Whether an instruction is a division that has no form for vectors.
    pub(crate) fn divides_by_lane(&self, function: &Function, inst: &Inst) -> bool {
        use BinaryOp::{SDiv, SRem, UDiv, URem};
        matches!(inst.op, Op::Binary(UDiv | SDiv | URem | SRem))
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
