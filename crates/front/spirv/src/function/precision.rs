//! Refuses an instruction that is decorated with a rounding, a saturation or an accuracy that its
//! translation would not have.

use spirv::{FPRoundingMode, Op, OpenclStd100Op as Std};

use super::{Operation, between};
use crate::error::{Result, unsupported};

/// The error of a correctly rounded result, in units of the last place.
const CORRECTLY_ROUNDED: f32 = 0.5;

pub(super) fn check(operation: &Operation) -> Result<()> {
    let Operation { op, decorations, .. } = *operation;
    // Everything but a conversion between numbers rounds to nearest.
    let converts = between(op, Op::ConvertFToU, Op::FConvert)
        || matches!(op, Op::SatConvertSToU | Op::SatConvertUToS);
    if let Some(mode) = decorations.rounding.filter(|&mode| mode != FPRoundingMode::RTE)
        && !converts
    {
        return Err(unsupported(format!("FPRoundingMode {mode:?} on what is not a conversion")));
    }
    if decorations.saturated && !(converts && operation.ty.is_int()) {
        return Err(unsupported("SaturatedConversion on what is not a conversion to an integer"));
    }
    match decorations.max_error {
        Some(wanted) if wanted < max_error(operation) => Err(unsupported(format!(
            "FPMaxErrorDecorationINTEL of {wanted} ulp, which is tighter than OpenCL's bound"
        ))),
        _ => Ok(()),
    }
}

/// The bound that the library keeps, which is OpenCL's, in units of the last place.
fn max_error(operation: &Operation) -> f32 {
    let number = operation.args.get(1).filter(|_| operation.op == Op::ExtInst);
    let Some(function) = number.and_then(Std::from_u32) else { return CORRECTLY_ROUNDED };
    match function {
        Std::sqrt | Std::fma | Std::ldexp | Std::fmod | Std::remainder => CORRECTLY_ROUNDED,
        Std::cbrt | Std::rsqrt | Std::log1p => 2.0,
        Std::exp | Std::exp2 | Std::exp10 | Std::expm1 | Std::log | Std::log2 | Std::log10 => 3.0,
        Std::sin | Std::cos | Std::sincos | Std::sinpi | Std::cospi | Std::sinh | Std::cosh => 4.0,
        Std::asin | Std::acos | Std::asinh | Std::acosh | Std::hypot => 4.0,
        Std::tan | Std::tanh | Std::atan | Std::atanh => 5.0,
        Std::asinpi | Std::acospi | Std::atanpi => 5.0,
        Std::atan2 | Std::atan2pi | Std::tanpi => 6.0,
        _ => 16.0,
    }
}
