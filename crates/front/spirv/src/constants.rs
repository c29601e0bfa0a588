//! Constants, with the host's values put in for specialization constants.

use std::rc::Rc;

use spirv::Op;

use crate::binary::{Id, Inst};
use crate::error::{ErrorKind, Result, malformed, require};
use crate::text::{Value, append};
use crate::translate::Translator;
use crate::types::Type;

#[derive(Clone)]
pub(crate) struct Constant {
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone)]
pub(crate) enum Form {
    /// An integer or a float. Bits above the type's width are 0.
    Bits(u128),
    Zero,
    Undefined,
    Members(Rc<[Constant]>),
    /// What only LLVM's syntax can hold: an address, or an integer of over 128 bits.
    Text(Rc<str>),
    /// What only running code can compute, such as the address of a built-in variable.
    Deferred,
}

impl Constant {
    pub fn from_bits(ty: &Type, bits: u128) -> Self {
        let unused = 128 - ty.bits().clamp(1, 128);
        Self { ty: ty.clone(), form: Form::Bits(bits << unused >> unused) }
    }

    pub fn bits(&self) -> Option<u128> {
        match self.form {
            Form::Bits(bits) => Some(bits),
            Form::Zero | Form::Undefined if matches!(self.ty, Type::Int(_) | Type::Float(_)) => {
                Some(0)
            }
            _ => None,
        }
    }

    pub fn is_deferred(&self) -> bool {
        matches!(self.form, Form::Deferred)
    }

    pub fn member(&self, index: u64) -> Result<Self> {
        let ty = self.ty.member(index)?.clone();
        Ok(match &self.form {
            Form::Members(members) => members[index as usize].clone(),
            Form::Zero | Form::Undefined => Self { ty, form: self.form.clone() },
            _ => Self { ty, form: Form::Deferred },
        })
    }

    /// A composite of `members`, which must fit `ty`.
    pub fn composite(ty: &Type, members: Vec<Self>) -> Result<Self> {
        require(ty.is_aggregate() || ty.is_vector(), "the type is not a composite")?;
        require(members.len() as u64 == ty.member_count(), "the number of members is wrong")?;
        for (index, member) in (0..).zip(&members) {
            member.ty.expect(ty.member(index)?)?;
        }
        let deferred = members.iter().any(Self::is_deferred);
        let form = if deferred { Form::Deferred } else { Form::Members(members.into()) };
        Ok(Self { ty: ty.clone(), form })
    }

    /// Appends the constant without its type. Shared members can make the text exponentially
    /// larger than the module, so this stops once `text` is longer than `room`.
    fn write(&self, mut text: &mut String, room: usize) {
        match (&self.form, &self.ty) {
            (Form::Bits(bits), Type::Float(16)) => append!(text, "0xH{bits:04X}"),
            (Form::Bits(bits), Type::Float(32)) => match f32::from_bits(*bits as u32) {
                nan if nan.is_nan() => append!(text, "bitcast (i32 {bits} to float)"),
                number => append!(text, "0x{:016X}", f64::from(number).to_bits()),
            },
            (Form::Bits(bits), Type::Float(_)) => append!(text, "0x{bits:016X}"),
            (Form::Bits(bits), _) => append!(text, "{bits}"),
            (Form::Zero, _) => text.push_str("zeroinitializer"),
            (Form::Undefined | Form::Deferred, _) => text.push_str("undef"),
            (Form::Text(literal), _) => text.push_str(literal),
            (Form::Members(members), ty) => {
                let (open, close) = match ty {
                    Type::Struct(record) if record.packed => ("<{", "}>"),
                    Type::Struct(_) => ("{", "}"),
                    Type::Array(..) => ("[", "]"),
                    _ => ("<", ">"),
                };
                text.push_str(open);
                for (index, member) in members.iter().enumerate() {
                    if text.len() > room {
                        return;
                    }
                    append!(text, "{}{} ", if index == 0 { "" } else { ", " }, member.ty);
                    member.write(text, room);
                }
                text.push_str(close);
            }
        }
    }
}

impl Translator<'_> {
    /// The constant, or the address of the variable, that `id` names.
    pub fn constant(&mut self, id: Id) -> Result<Constant> {
        if let Some(constant) = self.constants.get(&id) {
            return Ok(constant.clone());
        }
        let inst = self.module.definition(id)?;
        if inst.op().is_some_and(|op| op.is_type() || op.is_debug() || op == Op::Function) {
            return Err(malformed(format!("%{id} is an {}, not a value", inst.name())));
        }
        self.module.decorations(id).check().map_err(|error| error.at(inst))?;
        let constant = self.nested(|unit| unit.read_constant(id, inst));
        let constant = constant.map_err(|error| error.at(inst))?;
        self.constants.insert(id, constant.clone());
        Ok(constant)
    }

    /// The value of an integer constant.
    pub fn integer(&mut self, id: Id) -> Result<u64> {
        let constant = self.constant(id)?;
        let number = constant.bits().filter(|_| constant.ty.is_int());
        number
            .and_then(|bits| bits.try_into().ok())
            .ok_or_else(|| malformed(format!("%{id} is not an integer constant")))
    }

    pub fn render(&mut self, constant: &Constant) -> Result<Value> {
        require(!constant.is_deferred(), "the value is not known before the kernel runs")?;
        let mut text = String::new();
        constant.write(&mut text, self.room);
        self.spend(text.len())?;
        Ok(Value::new(constant.ty.clone(), text))
    }

    fn read_constant(&mut self, id: Id, inst: Inst) -> Result<Constant> {
        let ty = self.sized_type(inst.word(0)?)?;
        match inst.op() {
            Some(Op::ConstantComposite | Op::SpecConstantComposite) => self.members(&ty, inst),
            Some(Op::SpecConstantOp) => self.fold(&ty, inst),
            Some(Op::ConstantNull) if matches!(ty, Type::Image(_) | Type::Sampled(_)) => {
                Err(malformed("an image cannot be null"))
            }
            Some(Op::ConstantNull) => Ok(Constant { ty, form: Form::Zero }),
            Some(Op::ConstantSampler) => Ok(Constant { ty, form: Form::Deferred }),
            Some(Op::Undef) => Ok(Constant { ty, form: Form::Undefined }),
            Some(Op::Variable) => self.variable_address(id, ty),
            _ => self.scalar(id, &ty, inst),
        }
    }

    fn members(&mut self, ty: &Type, inst: Inst) -> Result<Constant> {
        let mut members = Vec::new();
        for member in self.member_ids(inst, 2)? {
            members.push(self.constant(member)?);
        }
        Constant::composite(ty, members)
    }

    fn scalar(&mut self, id: Id, ty: &Type, inst: Inst) -> Result<Constant> {
        let mut bytes: Vec<u8> = match inst.op() {
            Some(Op::ConstantTrue | Op::SpecConstantTrue) => vec![1],
            Some(Op::ConstantFalse | Op::SpecConstantFalse) => vec![0],
            Some(Op::Constant | Op::SpecConstant) => {
                inst.skip(2).operands.iter().flat_map(|word| word.to_le_bytes()).collect()
            }
            _ => return Err(inst.unsupported()),
        };
        require(matches!(ty, Type::Int(_) | Type::Float(_)), "the type is not a number")?;
        let size = ty.bits().div_ceil(8) as usize;
        require(bytes.len() >= size.min(8), "the literal is shorter than its type")?;
        bytes.resize(size, 0);
        if let Some(id) = self.module.decorations(id).spec_id
            && let Some(given) = self.spec_values.get(&id)
        {
            if given.len() != size {
                let (expected, given) = (size, given.len());
                return Err(ErrorKind::SpecValueSize { id, expected, given }.into());
            }
            bytes = if *ty == Type::BOOL { vec![u8::from(given[0] != 0)] } else { given.clone() };
        }
        if size <= 16 {
            let bits = bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte));
            return Ok(Constant::from_bits(ty, bits));
        }
        let mut text = String::from("u0x");
        bytes.iter().rev().for_each(|byte| append!(text, "{byte:02X}"));
        Ok(Constant { ty: ty.clone(), form: Form::Text(text.into()) })
    }
}
