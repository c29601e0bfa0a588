//! The float instructions that only AVX-512 has.

use std::ops::Range;

use lockstep_ir::{Type, Value};

use super::Writer;
use super::operand::{Operand, Ty};

/// For `vgetmant`: the interval from 1 to 2, no sign, and a NaN for a negative number.
const MANTISSA_FORM: &str = "i32 12, ";
/// The rounding mode of the thread, which only the widest instructions are told.
const CURRENT_ROUNDING: &str = ", i32 4";

impl<'f> Writer<'f> {
    /// A 14-bit estimate and one step of Newton's method, which is within 2 ulp. For zero and
    /// infinity the step gives a NaN, and the estimate is exact.
    pub(super) fn inverse_root(&mut self, value: Value, x: Operand<'f>) {
        let (ty, name) = (x.ty(), Ty(x.ty()));
        let [one, half] = [1f32, 0.5].map(|number| Operand::Constant(ty, number.to_bits().into()));
        if !self.has_avx512 {
            let root = self.temporary(ty, format_args!("call {name} @llvm.sqrt({x})"));
            return self.define(value, format_args!("fdiv {one}, {}", root.bare()));
        }
        let estimate = self.by_registers("rsqrt14", &[x]);
        let root = self.temporary(ty, format_args!("fmul {x}, {}", estimate.bare()));
        let negated = self.temporary(ty, format_args!("fneg {root}"));
        let error =
            self.temporary(ty, format_args!("call {name} @llvm.fma({negated}, {estimate}, {one})"));
        let halved = self.temporary(ty, format_args!("fmul {estimate}, {}", half.bare()));
        let refined = self
            .temporary(ty, format_args!("call {name} @llvm.fma({error}, {halved}, {estimate})"));
        let is_number = self.temporary(
            Type::BOOL.with_len(ty.len),
            format_args!("fcmp ord {error}, {}", error.bare()),
        );
        self.define(value, format_args!("select {is_number}, {refined}, {estimate}"));
    }

    /// Applies one of the instructions that scale a float or take it apart.
    pub(super) fn on_exponent_unit(&mut self, value: Value, name: &str, args: &[Operand<'f>]) {
        let result = self.by_registers(name, args);
        self.rename(value, result);
    }

    /// Applies an instruction a register at a time. Each width of register gives the same results.
    fn by_registers(&mut self, name: &str, args: &[Operand<'f>]) -> Operand<'f> {
        let ty = args[0].ty();
        let bits = (ty.bits() * ty.len).next_power_of_two().clamp(128, 512);
        let register = ty.with_len(bits / ty.bits());
        let (kind, mask) = (if ty.bits() == 32 { "ps" } else { "pd" }, register.len.max(8));
        let form = if name == "getmant" { MANTISSA_FORM } else { "" };
        let is_estimate = name == "rsqrt14";
        let family = if is_estimate { "avx512" } else { "avx512.mask" };
        let rounding = if bits == 512 && !is_estimate { CURRENT_ROUNDING } else { "" };
        let mut parts = Vec::new();
        for start in (0..ty.len).step_by(register.len as usize) {
            let part = |&arg| format!("{}, ", self.elements([arg; 2], start..start + register.len));
            let operands: String = args.iter().map(part).collect();
            let (returned, unused) = (Ty(register), Operand::Constant(register, 0));
            parts.push(self.temporary(
                register,
                format_args!(
                    "call {returned} @llvm.x86.{family}.{name}.{kind}.{bits}\
                    ({operands}{form}{unused}, i{mask} -1{rounding})"
                ),
            ));
        }
        while parts.len() > 1 {
            let join = |pair: &[Operand<'f>]| {
                self.elements([pair[0], pair[pair.len() - 1]], 0..2 * pair[0].ty().len)
            };
            parts = parts.chunks(2).map(join).collect();
        }
        match ty.len {
            1 => self.temporary(ty, format_args!("extractelement {}, i32 0", parts[0])),
            len => self.elements([parts[0]; 2], 0..len),
        }
    }

    /// Some of the elements of two operands laid end to end, which repeat as often as needed.
    pub(super) fn elements(&mut self, [x, y]: [Operand<'f>; 2], range: Range<u32>) -> Operand<'f> {
        let ty = x.ty().with_len(range.len() as u32);
        match x.ty().len {
            1 => {
                let zeros = Operand::Constant(ty, 0);
                self.temporary(ty, format_args!("insertelement {zeros}, {x}, i32 0"))
            }
            _ => self.temporary(ty, format_args!("{}", shuffle([x, y], range))),
        }
    }
}

fn shuffle([x, y]: [Operand; 2], range: Range<u32>) -> String {
    let picks: Vec<String> = range.map(|pick| format!("i32 {}", pick % (2 * x.ty().len))).collect();
    format!("shufflevector {x}, {y}, <{} x i32> <{}>", picks.len(), picks.join(", "))
}
