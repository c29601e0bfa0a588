//! The pieces of LLVM's syntax that everything shares. A module's own strings reach the output
//! only through [`Quoted`].

use std::fmt::{self, Display, Write};
use std::rc::Rc;

use crate::types::Type;

/// Appends formatted text to a `String`, which cannot fail.
macro_rules! append {
    ($text:expr, $($format:tt)*) => {{
        let _ = std::fmt::Write::write_fmt(&mut $text, format_args!($($format)*));
    }};
}
pub(crate) use append;

/// A string literal in which every byte stays data.
pub(crate) struct Quoted<'a>(pub &'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_char('"')?;
        for byte in self.0.bytes() {
            match byte {
                b' '..=b'~' if byte != b'"' && byte != b'\\' => f.write_char(byte.into())?,
                _ => write!(f, "\\{byte:02X}")?,
            }
        }
        f.write_char('"')
    }
}

/// Whether a symbol of this name would mean something to LLVM or to later stages.
pub(crate) fn is_reserved(name: &str) -> bool {
    name.starts_with("llvm.") || name.starts_with("__lockstep_") || name.starts_with('\u{1}')
}

/// Items with commas between them.
pub(crate) struct List<I>(pub I);

impl<I: Clone + IntoIterator<Item: Display>> Display for List<I> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for (index, item) in self.0.clone().into_iter().enumerate() {
            write!(f, "{}{item}", if index == 0 { "" } else { ", " })?;
        }
        Ok(())
    }
}

/// An LLVM operand. It displays with its type in front.
#[derive(Clone)]
pub(crate) struct Value {
    pub ty: Type,
    pub name: Rc<str>,
}

impl Value {
    pub fn new(ty: Type, name: impl Into<Rc<str>>) -> Self {
        Self { ty, name: name.into() }
    }

    /// `literal` in every component of `ty`.
    pub fn splat(ty: &Type, literal: impl Display) -> Self {
        match ty {
            Type::Vector(_, element) => {
                Self::new(ty.clone(), format!("splat ({element} {literal})"))
            }
            _ => Self::new(ty.clone(), literal.to_string()),
        }
    }

    pub fn zero(ty: &Type) -> Self {
        Self::new(ty.clone(), "zeroinitializer")
    }

    pub fn i32(number: u32) -> Self {
        Self::splat(&Type::I32, number)
    }

    pub fn bool(truth: bool) -> Self {
        Self::splat(&Type::BOOL, truth)
    }

    /// `literal` with this value's type.
    pub fn like(&self, literal: impl Display) -> Self {
        Self::splat(&self.ty, literal)
    }
}

impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}
