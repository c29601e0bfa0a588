//! The integer functions of `OpenCL.std`. They are written out, as optimizers also apply them to
//! widths for which OpenCL C has no overload.

use spirv::OpenclStd100Op as Std;

use super::Function;
use crate::binary::Inst;
use crate::error::{Result, unsupported};
use crate::text::Value;

fn is_signed(op: Std) -> bool {
    format!("{op:?}").starts_with("s_")
}

impl<'m> Function<'_, 'm> {
    pub(super) fn integer_function(&mut self, op: Std, args: Inst<'m>) -> Result<Value> {
        let a = self.int(args, 0)?;
        match op {
            Std::u_abs => return Ok(a),
            Std::s_abs => return Ok(self.intrinsic("abs", &[&a, &Value::bool(false)])),
            Std::clz => return Ok(self.intrinsic("ctlz", &[&a, &Value::bool(false)])),
            Std::ctz => return Ok(self.intrinsic("cttz", &[&a, &Value::bool(false)])),
            Std::popcount => return Ok(self.intrinsic("ctpop", &[&a])),
            _ => {}
        }
        let signed = is_signed(op);
        let named = |name: &str| format!("{}{name}", if signed { 's' } else { 'u' });
        let b = self.shaped(args, 1, &a.ty)?;
        let bits = a.ty.bits();
        Ok(match op {
            Std::s_min | Std::u_min => self.intrinsic(&named("min"), &[&a, &b]),
            Std::s_max | Std::u_max => self.intrinsic(&named("max"), &[&a, &b]),
            Std::s_add_sat | Std::u_add_sat => self.intrinsic(&named("add.sat"), &[&a, &b]),
            Std::s_sub_sat | Std::u_sub_sat => self.intrinsic(&named("sub.sat"), &[&a, &b]),
            Std::rotate => self.intrinsic("fshl", &[&a, &a, &b]),
            Std::s_mul24 | Std::u_mul24 => self.binary("mul", &a, &b),
            Std::s_mul_hi | Std::u_mul_hi => self.mul_hi(&a, &b, signed)?,
            Std::s_abs_diff | Std::u_abs_diff => {
                let larger = self.intrinsic(&named("max"), &[&a, &b]);
                let smaller = self.intrinsic(&named("min"), &[&a, &b]);
                self.binary("sub", &larger, &smaller)
            }
            Std::s_hadd | Std::u_hadd | Std::s_rhadd | Std::u_rhadd => {
                let rounds_up = matches!(op, Std::s_rhadd | Std::u_rhadd);
                let different = self.binary("xor", &a, &b);
                let half = self.binary_with(if signed { "ashr" } else { "lshr" }, &different, 1);
                let common = self.binary(if rounds_up { "or" } else { "and" }, &a, &b);
                self.binary(if rounds_up { "sub" } else { "add" }, &common, &half)
            }
            Std::s_upsample | Std::u_upsample => {
                let (high, low) =
                    (self.resize(&a, 2 * bits, false), self.resize(&b, 2 * bits, false));
                let high = self.binary_with("shl", &high, bits);
                self.binary("or", &high, &low)
            }
            Std::s_clamp | Std::u_clamp => {
                let (raised, c) =
                    (self.intrinsic(&named("max"), &[&a, &b]), self.shaped(args, 2, &a.ty)?);
                self.intrinsic(&named("min"), &[&raised, &c])
            }
            Std::s_mad24 | Std::u_mad24 => {
                let (product, c) = (self.binary("mul", &a, &b), self.shaped(args, 2, &a.ty)?);
                self.binary("add", &product, &c)
            }
            Std::s_mad_hi | Std::u_mad_hi => {
                let (product, c) = (self.mul_hi(&a, &b, signed)?, self.shaped(args, 2, &a.ty)?);
                self.binary("add", &product, &c)
            }
            Std::s_mad_sat | Std::u_mad_sat => {
                let c = self.shaped(args, 2, &a.ty)?;
                if bits == 64 {
                    return self.long_function("mad_sat", &[&a, &b, &c], signed);
                }
                let (product, c) =
                    (self.wide_product(&a, &b, signed), self.resize(&c, 2 * bits, signed));
                let sum = self.binary("add", &product, &c);
                self.saturate(&sum, bits, signed, signed)
            }
            _ => return Err(unsupported(format!("the instruction {op:?} of OpenCL.std"))),
        })
    }

    pub(super) fn mul_hi(&mut self, a: &Value, b: &Value, signed: bool) -> Result<Value> {
        let bits = a.ty.bits();
        if bits == 64 {
            return self.long_function("mul_hi", &[a, b], signed);
        }
        let product = self.wide_product(a, b, signed);
        let high = self.binary_with("lshr", &product, bits);
        Ok(self.resize(&high, bits, false))
    }

    fn wide_product(&mut self, a: &Value, b: &Value, signed: bool) -> Value {
        let bits = 2 * a.ty.bits();
        let (a, b) = (self.resize(a, bits, signed), self.resize(b, bits, signed));
        self.binary("mul", &a, &b)
    }

    /// The library's 64-bit overload, which needs no 128-bit integer.
    fn long_function(&mut self, name: &str, args: &[&Value], signed: bool) -> Result<Value> {
        let parameters = if signed { "l" } else { "m" }.repeat(args.len());
        self.each_component(&args[0].ty, |function, index| {
            let parts: Vec<_> = args.iter().map(|arg| function.component(arg, index)).collect();
            Ok(function.library(&parts[0].ty, name, &parameters, &parts.iter().collect::<Vec<_>>()))
        })
    }
}
