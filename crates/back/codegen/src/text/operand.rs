//! How LLVM spells types, constants and names.

use std::fmt::{self, Display, Formatter};

use lockstep_ir::{Function, Object, Op, Scalar, Type, Value};

pub struct Ty(pub Type);

impl Display for Ty {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0.scalar {
            _ if self.0.is_vector() => write!(f, "<{} x {}>", self.0.len, Ty(self.0.element())),
            Scalar::Void => f.write_str("void"),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(16) => f.write_str("half"),
            Scalar::Float(32) => f.write_str("float"),
            Scalar::Float(_) => f.write_str("double"),
            Scalar::Ptr => f.write_str("ptr"),
        }
    }
}

/// Bytes between quotes.
pub struct Escaped<'a>(pub &'a [u8]);

impl Display for Escaped<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(f, "\\{byte:02X}"))
    }
}

/// Displays as its type and its value.
#[derive(Clone, Copy)]
pub enum Operand<'f> {
    Named(Type, Value),
    Temporary(Type, u32),
    Constant(Type, u128),
    /// A `Build` of constants.
    Constants(&'f Function, Value),
    Object(Object),
    Poison(Type),
}

impl<'f> Operand<'f> {
    pub fn of(function: &'f Function, value: Value) -> Self {
        let inst = &function[value];
        match inst.op {
            Op::Const(bits) => Self::Constant(inst.ty, bits),
            Op::Address(object) => Self::Object(object),
            Op::Build if inst.args.iter().all(|&arg| function.as_constant(arg).is_some()) => {
                Self::Constants(function, value)
            }
            _ => Self::Named(inst.ty, value),
        }
    }

    pub fn ty(self) -> Type {
        match self {
            Self::Named(ty, _) | Self::Temporary(ty, _) | Self::Constant(ty, _) => ty,
            Self::Poison(ty) => ty,
            Self::Constants(function, value) => function[value].ty,
            Self::Object(_) => Type::PTR,
        }
    }

    /// Whether it is spelled out where it is used, and needs no instruction.
    pub fn is_literal(self) -> bool {
        !matches!(self, Self::Named(..) | Self::Temporary(..))
    }

    /// The value without its type.
    pub fn bare(self) -> impl Display {
        Bare(self)
    }
}

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}", Ty(self.ty()), self.bare())
    }
}

struct Bare<'f>(Operand<'f>);

impl Display for Bare<'_> {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self.0 {
            Operand::Named(_, value) => write!(f, "%{value}"),
            Operand::Temporary(_, number) => write!(f, "%t{number}"),
            Operand::Object(object) => write!(f, "@{object}"),
            Operand::Poison(_) => f.write_str("poison"),
            Operand::Constant(_, 0) => f.write_str("zeroinitializer"),
            Operand::Constant(ty, bits) => match ty.scalar {
                _ if ty.is_vector() => {
                    write!(f, "splat ({})", Operand::Constant(ty.element(), bits))
                }
                Scalar::Float(width) => write!(f, "bitcast (i{width} {bits} to {})", Ty(ty)),
                Scalar::Ptr => write!(f, "inttoptr (i64 {bits} to ptr)"),
                _ => write!(f, "{bits}"),
            },
            Operand::Constants(function, value) => {
                for (&element, index) in function[value].args.iter().zip(0..) {
                    let lead = if index == 0 { "<" } else { ", " };
                    write!(f, "{lead}{}", Operand::of(function, element))?;
                }
                f.write_str(">")
            }
        }
    }
}
