//! What the vectorizer needs to know about a CPU.

use lockstep_ir::{BinaryOp, Function, Inst, Op, Type};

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
    /// It has `Op::Permute` for so many words of 32 bits: 16, 8 or 0.
    pub permuted_lanes: u32,
    /// It has an instruction for `Op::Gather` that is worth asking for.
    pub gathers: bool,
    /// It has an instruction for `Op::Scatter`.
    pub scatters: bool,
    /// What the vectorizer's choices are weighed with.
    pub costs: CostTable,
}

impl Machine {
    /// The 32-bit values in a register.
    pub fn native_lanes(&self) -> u32 {
        self.vector_bytes / 4
    }

    /// The machine with costs by which gathers and scatters always win, or never do.
    pub(crate) fn with_gathers(mut self, are_wanted: bool) -> Self {
        let CostTable { strided_lanes, masked_lanes, .. } = self.costs;
        self.costs.gather = if are_wanted { strided_lanes } else { masked_lanes };
        self.costs.scatter = 2 * self.costs.gather;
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
