//! Conversions, with saturation and rounding modes.
//!
//! The processor always rounds to nearest. A directed rounding converts that way, converts back to
//! see on which side the result fell, and steps to its neighbour if that was the wrong one.

use spirv::{FPRoundingMode as Rounding, Op};

use super::{Function, Operation};
use crate::error::{Result, malformed, require};
use crate::text::Value;
use crate::types::{Space, Type};

impl<'m> Function<'_, 'm> {
    pub(super) fn conversion(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, ref ty, args, decorations, .. } = *operation;
        let value = self.operand(args, 0)?;
        if op == Op::Bitcast {
            return self.bitcast(&value, ty);
        }
        require(value.ty.length() == ty.length(), "the number of components changes")?;
        require(value.ty.is_vector() == ty.is_vector(), "the number of components changes")?;
        let (saturated, rounding) = (decorations.saturated, decorations.rounding);
        Ok(match (op, value.ty.element(), ty.element()) {
            (Op::UConvert | Op::SConvert, Type::Int(_), &Type::Int(bits)) => {
                let signed = op == Op::SConvert;
                if saturated {
                    self.saturate(&value, bits, signed, signed)
                } else {
                    self.resize(&value, bits, signed)
                }
            }
            (Op::SatConvertSToU | Op::SatConvertUToS, Type::Int(_), &Type::Int(bits)) => {
                self.saturate(&value, bits, op == Op::SatConvertSToU, op == Op::SatConvertUToS)
            }
            (Op::ConvertFToU | Op::ConvertFToS, Type::Float(_), Type::Int(_)) => {
                let whole = match rounding {
                    None | Some(Rounding::RTZ) => value,
                    Some(Rounding::RTE) => self.intrinsic("roundeven", &[&value]),
                    Some(Rounding::RTP) => self.intrinsic("ceil", &[&value]),
                    Some(Rounding::RTN) => self.intrinsic("floor", &[&value]),
                };
                let name = if op == Op::ConvertFToS { "fptosi" } else { "fptoui" };
                if saturated {
                    self.intrinsic_to(ty, &format!("{name}.sat"), &[&whole])
                } else {
                    self.cast(name, &whole, ty)
                }
            }
            (Op::ConvertUToF | Op::ConvertSToF, Type::Int(_), Type::Float(_)) => {
                self.int_to_float(&value, ty, op == Op::ConvertSToF, rounding)
            }
            (Op::FConvert, Type::Float(_), Type::Float(_)) => {
                self.float_to_float(&value, ty, rounding)
            }
            (Op::ConvertPtrToU, Type::Pointer(..), Type::Int(_)) => {
                self.cast("ptrtoint", &value, ty)
            }
            (Op::ConvertUToPtr, Type::Int(_), Type::Pointer(..)) => {
                self.cast("inttoptr", &value, ty)
            }
            (Op::PtrCastToGeneric | Op::GenericCastToPtr, Type::Pointer(..), Type::Pointer(..)) => {
                self.cast("addrspacecast", &value, ty)
            }
            (Op::GenericCastToPtrExplicit, Type::Pointer(..), &Type::Pointer(space, _))
                if !ty.is_vector() =>
            {
                let fits = self.is_in_space(&value, space);
                let pointer = self.cast("addrspacecast", &value, ty);
                self.select(&fits, &pointer, &Value::zero(ty))
            }
            (Op::ConvertFToBF16INTEL, Type::Float(32), Type::Int(16)) => {
                self.round_to_bfloat(&value)
            }
            (Op::ConvertBF16ToFINTEL, Type::Int(16), Type::Float(32)) => {
                let wide = self.resize(&value, 32, false);
                let bits = self.binary_with("shl", &wide, 16);
                self.bits_as(&bits, ty)
            }
            (Op::QuantizeToF16, ..) => return Err(args.unsupported()),
            _ => return Err(malformed(format!("it cannot convert {} to {ty}", value.ty))),
        })
    }

    fn bitcast(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        if let (Type::Pointer(..), Type::Pointer(..)) = (&value.ty, ty) {
            return Ok(match value.ty {
                Type::Pointer(Space::Private, _) => value.clone(),
                _ => self.cast("addrspacecast", value, ty),
            });
        }
        let size = |ty: &Type| ty.bits() * ty.length();
        require(size(ty) != 0 && size(ty) == size(&value.ty), "the number of bits changes")?;
        let value = if value.ty.is_pointer() { self.bits_of(value) } else { value.clone() };
        if !ty.is_pointer() {
            return Ok(self.cast("bitcast", &value, ty));
        }
        let bits = self.cast("bitcast", &value, &ty.as_int());
        Ok(self.bits_as(&bits, ty))
    }

    /// Converts an integer to the nearest one that has `bits` bits.
    pub(super) fn saturate(
        &mut self,
        value: &Value,
        bits: u32,
        signed: bool,
        to_signed: bool,
    ) -> Value {
        let magnitude_bits = bits - u32::from(to_signed);
        let mut value = value.clone();
        if signed && !to_signed {
            value = self.intrinsic("smax", &[&value, &value.like(0)]);
        }
        if magnitude_bits < value.ty.bits() - u32::from(signed) {
            let power = self.binary_with("shl", &value.like(1), magnitude_bits);
            let largest = self.binary_with("sub", &power, 1);
            value = self.intrinsic(if signed { "smin" } else { "umin" }, &[&value, &largest]);
            if signed && to_signed {
                let smallest = self.binary_with("xor", &largest, -1);
                value = self.intrinsic("smax", &[&value, &smallest]);
            }
        }
        self.resize(&value, bits, signed)
    }

    pub(super) fn float_to_float(
        &mut self,
        value: &Value,
        ty: &Type,
        mode: Option<Rounding>,
    ) -> Value {
        if ty.bits() >= value.ty.bits() {
            return self.cast("fpext", value, ty);
        }
        let nearest = self.cast("fptrunc", value, ty);
        let Some(mode) = mode.filter(|&mode| mode != Rounding::RTE) else { return nearest };
        let back = self.cast("fpext", &nearest, &value.ty);
        let (got, exact) = (self.intrinsic("fabs", &[&back]), self.intrinsic("fabs", &[value]));
        let (over, under) =
            (self.compare("fcmp ogt", &got, &exact), self.compare("fcmp olt", &got, &exact));
        let negative = self.compare_with("fcmp olt", value, "0.0");
        self.redirect(&nearest, mode, &negative, &over, &under)
    }

    fn int_to_float(
        &mut self,
        value: &Value,
        ty: &Type,
        signed: bool,
        mode: Option<Rounding>,
    ) -> Value {
        let nearest = self.cast(if signed { "sitofp" } else { "uitofp" }, value, ty);
        let inexact = value.ty.bits() > ty.precision();
        let Some(mode) = mode.filter(|&mode| mode != Rounding::RTE && inexact) else {
            return nearest;
        };
        let (negative, exact) = if signed {
            let magnitude = self.intrinsic("abs", &[value, &Value::bool(false)]);
            (self.compare_with("icmp slt", value, 0), magnitude)
        } else {
            (Value::zero(&ty.with_element(Type::BOOL)), value.clone())
        };
        let magnitude = self.intrinsic("fabs", &[&nearest]);
        let got = self.intrinsic_to(&value.ty, "fptoui.sat", &[&magnitude]);
        // The float cannot hold a number of all ones, so that result was cut down from more.
        let saturated = self.compare_with("icmp eq", &got, -1);
        let over = self.compare("icmp ugt", &got, &exact);
        let over = self.binary("or", &over, &saturated);
        let under = self.compare("icmp ult", &got, &exact);
        self.redirect(&nearest, mode, &negative, &over, &under)
    }

    /// `over` and `under` compare the magnitude of `nearest` with the exact one.
    fn redirect(
        &mut self,
        nearest: &Value,
        mode: Rounding,
        negative: &Value,
        over: &Value,
        under: &Value,
    ) -> Value {
        let width = nearest.ty.bits();
        let (down, up) = (self.resize(over, width, true), self.resize(under, width, false));
        let step = match mode {
            Rounding::RTP => self.select(negative, &down, &up),
            Rounding::RTN => self.select(negative, &up, &down),
            _ => down,
        };
        let bits = self.bits_of(nearest);
        let bits = self.binary("add", &bits, &step);
        self.bits_as(&bits, &nearest.ty)
    }

    fn round_to_bfloat(&mut self, value: &Value) -> Value {
        let bits = self.bits_of(value);
        let high = self.binary_with("lshr", &bits, 16);
        let odd = self.binary_with("and", &high, 1);
        let half_step = self.binary_with("add", &odd, 0x7fff);
        let sum = self.binary("add", &bits, &half_step);
        let rounded = self.binary_with("lshr", &sum, 16);
        let (is_nan, quiet) =
            (self.compare("fcmp uno", value, value), self.binary_with("or", &high, 0x40));
        let result = self.select(&is_nan, &quiet, &rounded);
        self.resize(&result, 16, false)
    }
}
