//! OpenCL C's numbers and vectors.

use std::fmt;

use super::Generator;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum ScalarKind {
    Signed,
    Unsigned,
    Float,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Type {
    pub kind: ScalarKind,
    pub bits: i64,
    pub len: i64,
}

impl Type {
    pub const INT: Self = Self { kind: ScalarKind::Signed, bits: 32, len: 1 };
    pub const UINT: Self = Self::INT.of_kind(ScalarKind::Unsigned);

    pub const fn of_kind(self, kind: ScalarKind) -> Self {
        Self { kind, ..self }
    }

    pub fn scalar(self) -> Self {
        Self { len: 1, ..self }
    }

    pub fn is_float(self) -> bool {
        self.kind == ScalarKind::Float
    }

    pub fn bytes(self) -> i64 {
        self.bits / 8 * if self.len == 3 { 4 } else { self.len }
    }

    pub fn element(self, value: &str, index: i64) -> String {
        if self.len == 1 { value.into() } else { format!("({value}).s{index:x}") }
    }

    /// Converts each element of a value to that of `to`, which is as long.
    pub fn convert(self, value: &str, to: Self) -> String {
        match (self.is_float() && !to.is_float(), self.len) {
            _ if self == to => value.into(),
            (true, _) => format!("convert_{to}_sat({value})"),
            (false, 1) => format!("({to})({value})"),
            (false, _) => format!("convert_{to}({value})"),
        }
    }

    /// The value, or zero for a NaN, whose bits are unspecified.
    pub fn settled(self, value: &str) -> String {
        if self.is_float() { format!("settle({value})") } else { value.into() }
    }

    pub fn bits_of(self, value: &str) -> String {
        match self.kind {
            ScalarKind::Float => {
                format!("as_{}(settle({value}))", self.of_kind(ScalarKind::Unsigned))
            }
            _ => value.into(),
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = match self.kind {
            ScalarKind::Signed => ["char", "short", "int", "long"],
            ScalarKind::Unsigned => ["uchar", "ushort", "uint", "ulong"],
            ScalarKind::Float => ["", "half", "float", "double"],
        };
        f.write_str(names[self.bits.ilog2() as usize - 3])?;
        if self.len > 1 { write!(f, "{}", self.len) } else { Ok(()) }
    }
}

impl Generator {
    pub(super) fn integer_type(&self) -> Type {
        let kind = self.dice.pick(&[ScalarKind::Signed, ScalarKind::Unsigned]);
        Type { kind, bits: self.width(&[8, 16, 32, 32, 32, 32, 64]), len: 1 }
    }

    fn width(&self, choices: &[i64]) -> i64 {
        if self.is_plain && !self.dice.one_in(4) { 32 } else { self.dice.pick(choices) }
    }

    pub(super) fn scalar_type(&self) -> Type {
        let bits = self.width(&[16, 32, 32, 32, 32, 32, 64, 64]);
        let float = Type { kind: ScalarKind::Float, bits, len: 1 };
        if self.has_floats && self.dice.one_in(4) { float } else { self.integer_type() }
    }

    pub(super) fn any_type(&self) -> Type {
        let lengths = [2, 2, 2, 3, 3, 4, 4, 4, 4, 4, 8, self.dice.pick(&[2, 4, 16])];
        let len = if self.dice.one_in(8) { self.dice.pick(&lengths) } else { 1 };
        Type { len, ..self.scalar_type() }
    }
}
