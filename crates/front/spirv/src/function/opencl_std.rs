//! The `OpenCL.std` instruction set. What LLVM has an exact operation for is written directly.
//! Other mathematics calls the library's scalar overload for each component.

use spirv::{FPRoundingMode, OpenclStd100Op as Std};

use super::{Function, Operation};
use crate::binary::Inst;
use crate::error::{Result, malformed, require, unsupported};
use crate::module::InstructionSet;
use crate::text::{List, Value};
use crate::types::{Space, Type};

/// The intrinsic that does the same, and its number of operands.
fn float_intrinsic(op: Std) -> Option<(&'static str, usize)> {
    Some(match op {
        Std::fabs => ("fabs", 1),
        Std::ceil => ("ceil", 1),
        Std::floor => ("floor", 1),
        Std::trunc => ("trunc", 1),
        Std::rint => ("roundeven", 1),
        Std::sqrt | Std::native_sqrt | Std::half_sqrt => ("sqrt", 1),
        Std::copysign => ("copysign", 2),
        Std::fmin | Std::fmin_common => ("minnum", 2),
        Std::fmax | Std::fmax_common => ("maxnum", 2),
        Std::fma => ("fma", 3),
        Std::mad => ("fmuladd", 3),
        _ => return None,
    })
}

/// The number of operands of a library function whose operands all have the result's type.
fn arity(op: Std) -> usize {
    match op {
        Std::mix | Std::smoothstep => 3,
        Std::atan2 | Std::atan2pi | Std::fdim | Std::fmod | Std::hypot | Std::maxmag => 2,
        Std::minmag | Std::nextafter | Std::pow | Std::powr | Std::remainder | Std::step => 2,
        Std::half_powr | Std::native_powr | Std::remquo => 2,
        Std::cross | Std::distance | Std::fast_distance => 2,
        _ => 1,
    }
}

/// The OpenCL C function for `op`. Only `float` has the less precise forms.
fn library_name(op: Std, ty: &Type) -> String {
    let name = format!("{op:?}");
    let precise = ["native_", "half_", "fast_"].iter().find_map(|form| name.strip_prefix(form));
    precise.filter(|_| ty.bits() != 32).unwrap_or(&name).to_owned()
}

/// The Itanium mangling of a float or an `int`.
fn mangle(ty: &Type) -> &'static str {
    match ty.element() {
        Type::Float(16) => "Dh",
        Type::Float(32) => "f",
        Type::Float(_) => "d",
        _ => "i",
    }
}

impl<'m> Function<'_, 'm> {
    pub(super) fn extended(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let (set, number) = (operation.args.word(0)?, operation.args.word(1)?);
        let known =
            Std::from_u32(number).filter(|_| self.module.set(set) == InstructionSet::OpenCl);
        let Some(op) = known else {
            let set = self.module.definition(set)?.string(1)?.0;
            return Err(unsupported(format!("instruction {number} of `{}`", set.escape_debug())));
        };
        let (ty, args) = (&operation.ty, operation.args.skip(2));
        let result = match op {
            Std::prefetch => Ok(Value::new(Type::Void, "")),
            Std::printf => self.printf(args),
            Std::shuffle | Std::shuffle2 => self.pick_components(op, args),
            Std::select | Std::bitselect => self.choose(op, args),
            Std::vloadn | Std::vload_half | Std::vload_halfn | Std::vloada_halfn => {
                self.vector_load(op, ty, args)
            }
            _ if (Std::vstoren as u32..=Std::vstorea_halfn_r as u32).contains(&number) => {
                self.vector_store(op, args)
            }
            _ if number >= Std::s_abs as u32 => self.integer_function(op, args),
            _ => self.float_function(op, ty, args),
        };
        result.map_err(|error| error.at_named(format!("OpExtInst {op:?}"), args.offset))
    }

    /// An operand of the type `ty`. Translators pass on OpenCL C's scalars in place of vectors.
    pub(super) fn shaped(&mut self, args: Inst<'m>, index: usize, ty: &Type) -> Result<Value> {
        let value = self.operand(args, index)?;
        value.ty.element().expect(ty.element())?;
        self.spread(&value, ty)
    }

    fn all_shaped(&mut self, args: Inst<'m>, count: usize, ty: &Type) -> Result<Vec<Value>> {
        require(ty.is_float(), "the operands must be floats")?;
        (0..count).map(|index| self.shaped(args, index, ty)).collect()
    }

    /// Calls a scalar library function for each component.
    pub(super) fn math(&mut self, ty: &Type, name: &str, args: &[Value]) -> Result<Value> {
        let parameters: String = args.iter().map(|arg| mangle(&arg.ty)).collect();
        self.each_component(ty, |function, index| {
            let parts: Vec<_> = args.iter().map(|arg| function.component(arg, index)).collect();
            Ok(function.library(ty.element(), name, &parameters, &parts.iter().collect::<Vec<_>>()))
        })
    }

    fn float_function(&mut self, op: Std, ty: &Type, args: Inst<'m>) -> Result<Value> {
        if let Some((name, count)) = float_intrinsic(op) {
            let operands = self.all_shaped(args, count, ty)?;
            return Ok(self.intrinsic(name, &operands.iter().collect::<Vec<_>>()));
        }
        let name = library_name(op, ty);
        match op {
            Std::native_divide | Std::half_divide => {
                let operands = self.all_shaped(args, 2, ty)?;
                Ok(self.binary("fdiv arcp", &operands[0], &operands[1]))
            }
            Std::native_recip | Std::half_recip => {
                let operands = self.all_shaped(args, 1, ty)?;
                Ok(self.binary("fdiv arcp", &Value::splat(ty, "1.0"), &operands[0]))
            }
            Std::fclamp => {
                let operands = self.all_shaped(args, 3, ty)?;
                let raised = self.intrinsic("maxnum", &[&operands[0], &operands[1]]);
                Ok(self.intrinsic("minnum", &[&raised, &operands[2]]))
            }
            Std::nan => {
                require(ty.is_float(), "the result must be a float")?;
                Ok(Value::splat(ty, "0x7FF8000000000000"))
            }
            Std::ilogb => {
                let number = self.float(args, 0)?;
                self.math(&number.ty.with_element(Type::I32), &name, &[number])
            }
            Std::ldexp | Std::pown | Std::rootn => {
                let mut operands = self.all_shaped(args, 1, ty)?;
                let power = self.int(args, 1)?;
                let power = self.saturate(&power, 32, true, true);
                operands.push(self.spread(&power, ty)?);
                self.math(ty, &name, &operands)
            }
            Std::fract | Std::modf | Std::sincos => self.two_results(op, ty, ty.element(), args),
            Std::frexp | Std::lgamma_r | Std::remquo => self.two_results(op, ty, &Type::I32, args),
            _ if op as u32 >= Std::cross as u32 => self.geometric(op, ty, args),
            _ => {
                let operands = self.all_shaped(args, arity(op), ty)?;
                self.math(ty, &name, &operands)
            }
        }
    }

    /// A function that gives a second result, with components of the type `second`, by pointer.
    fn two_results(&mut self, op: Std, ty: &Type, second: &Type, args: Inst<'m>) -> Result<Value> {
        let operands = self.all_shaped(args, arity(op), ty)?;
        let target = self.pointer(args, operands.len())?;
        let parameters = format!("{}P{}", mangle(ty).repeat(operands.len()), mangle(second));
        let slot = self.alloca(second, second.layout().align);
        self.each_component(ty, |function, index| {
            let parts: Vec<_> = operands.iter().map(|x| function.component(x, index)).collect();
            let parts: Vec<_> = parts.iter().chain([&slot]).collect();
            let first = function.library(ty.element(), &format!("{op:?}"), &parameters, &parts);
            let other = function.load(second, &slot);
            let address = function.offset(second, &target, &Value::i32(index));
            function.store(&other, &address);
            Ok(first)
        })
    }

    fn geometric(&mut self, op: Std, ty: &Type, args: Inst<'m>) -> Result<Value> {
        let point = self.float(args, 0)?.ty;
        let operands = self.all_shaped(args, arity(op), &point)?;
        let keeps_shape = matches!(op, Std::cross | Std::normalize | Std::fast_normalize);
        ty.expect(if keeps_shape { &point } else { point.element() })?;
        let parameters = match point {
            Type::Vector(length, _) => {
                format!("Dv{length}_{}{}", mangle(ty), "S_".repeat(operands.len() - 1))
            }
            _ => mangle(ty).repeat(operands.len()),
        };
        let operands: Vec<_> = operands.iter().collect();
        Ok(self.library(ty, &library_name(op, ty), &parameters, &operands))
    }

    fn choose(&mut self, op: Std, args: Inst<'m>) -> Result<Value> {
        let clear = self.checked(args, 0, |ty| ty.is_int() || ty.is_float(), "a number")?;
        let set = self.typed(args, 1, &clear.ty)?;
        if op == Std::bitselect {
            let mask = self.typed(args, 2, &clear.ty)?;
            let [low, high, mask] = [&clear, &set, &mask].map(|value| self.bits_of(value));
            let bits = self.bit_select(&low, &high, &mask);
            return Ok(self.bits_as(&bits, &clear.ty));
        }
        let mask = self.int(args, 2)?;
        let test = if mask.ty.is_vector() { "icmp slt" } else { "icmp ne" };
        let condition = self.compare_with(test, &mask, 0);
        let condition = self.spread(&condition, &clear.ty)?;
        Ok(self.select(&condition, &set, &clear))
    }

    fn pick_components(&mut self, op: Std, args: Inst<'m>) -> Result<Value> {
        let first = self.vector(args, 0)?;
        let length = first.ty.length();
        let second = (op == Std::shuffle2).then(|| self.typed(args, 1, &first.ty)).transpose()?;
        let mask = self.int(args, 1 + usize::from(second.is_some()))?;
        let mask = self.resize(&mask, 32, false);
        self.each_component(&mask.ty, |function, position| {
            let pick = function.component(&mask, position);
            let index = function.binary_with("urem", &pick, length);
            let mut take = |from: &Value| {
                function.compute(from.ty.element(), format_args!("extractelement {from}, {index}"))
            };
            let (low, high) = (take(&first), second.as_ref().map(take));
            let Some(high) = high else { return Ok(low) };
            let pick = function.binary_with("urem", &pick, 2 * length);
            let is_low = function.compare_with("icmp ult", &pick, length);
            Ok(function.select(&is_low, &low, &high))
        })
    }

    /// The address of a `stored` vector. `args` holds an offset in vectors, then a pointer.
    fn vector_address(&mut self, op: Std, stored: &Type, args: Inst<'m>) -> Result<Value> {
        let padded = matches!(op, Std::vloada_halfn | Std::vstorea_halfn | Std::vstorea_halfn_r);
        let stride = if padded { stored.length().next_power_of_two() } else { stored.length() };
        let (offset, base) = (self.index(args, 0, 64)?, self.pointer(args, 1)?);
        let index = self.binary_with("mul", &offset, stride);
        Ok(self.offset(stored.element(), &base, &index))
    }

    fn vector_load(&mut self, op: Std, ty: &Type, args: Inst<'m>) -> Result<Value> {
        require(ty.is_float() || ty.is_int() && op == Std::vloadn, "it cannot load this type")?;
        let stored = if op == Std::vloadn { ty.clone() } else { ty.with_element(Type::HALF) };
        let (address, align) =
            (self.vector_address(op, &stored, args)?, stored.element().layout().align);
        let value = self.compute(&stored, format_args!("load {stored}, {address}, align {align}"));
        Ok(self.cast("fpext", &value, ty))
    }

    fn vector_store(&mut self, op: Std, args: Inst<'m>) -> Result<Value> {
        let value = if op == Std::vstoren {
            self.vector(args, 0)?
        } else {
            let unknown = || malformed("the rounding mode is unknown");
            let mode = args.get(3).map(|mode| FPRoundingMode::from_u32(mode).ok_or_else(unknown));
            let value = self.float(args, 0)?;
            self.float_to_float(&value, &value.ty.with_element(Type::HALF), mode.transpose()?)
        };
        let address = self.vector_address(op, &value.ty, args.skip(1))?;
        let align = value.ty.element().layout().align;
        Ok(self.compute(&Type::Void, format_args!("store {value}, {address}, align {align}")))
    }

    fn printf(&mut self, args: Inst<'m>) -> Result<Value> {
        let (format, text) = (self.pointer(args, 0)?, Type::Pointer(Space::Constant, None));
        let mut arguments = vec![self.cast("addrspacecast", &format, &text)];
        for index in 1..args.operands.len() {
            let argument = self.operand(args, index)?;
            self.unit.spend(argument.name.len())?;
            arguments.push(argument);
        }
        let symbol = "@\"printf\"";
        self.unit.declare(symbol, || format!("declare spir_func i32 {symbol}({text}, ...) #0"));
        let call = format_args!("call spir_func i32 ({text}, ...) {symbol}({})", List(&arguments));
        Ok(self.compute(&Type::I32, call))
    }
}
