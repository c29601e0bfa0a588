//! Values and conditions. None has a side effect.

use super::types::{ScalarKind, Type};
use super::{Generator, Level, Scope};
use crate::draft::replaceable;

const COMPARISONS: &[&str] = &["<", "<", "<=", ">", ">=", "==", "!="];

impl Generator {
    /// A value that is the same throughout `level`.
    pub(super) fn expression(&self, scope: &Scope, ty: Type, level: Level, depth: i64) -> String {
        let operand = || self.expression(scope, ty, self.level_up_to(level), depth - 1);
        let text = match self.dice.below(12) {
            _ if depth == 0 => self.leaf(scope, ty, level),
            0 | 1 => self.leaf(scope, ty, level),
            _ if self.is_plain && ty.is_float() => format!("({} + {})", operand(), operand()),
            _ if self.is_plain => format!("({ty})({} ^ {})", operand(), operand()),
            2 => {
                let condition = self.condition(scope, level, depth - 1);
                format!("({ty})({condition} ? {} : {})", operand(), operand())
            }
            3 => {
                let from = Type { len: ty.len, ..self.scalar_type() };
                from.convert(&self.expression(scope, from, level, depth - 1), ty)
            }
            4 if ty.len > 1 => {
                let comparison = self.dice.pick(COMPARISONS);
                format!(
                    "({} {comparison} {} ? {} : {})",
                    operand(),
                    operand(),
                    operand(),
                    operand()
                )
            }
            _ if ty.is_float() => self.float_operation(ty, operand),
            _ => self.integer_operation(ty, operand),
        };
        replaceable(&text, &format!("({ty})(1)"))
    }

    /// A typical value for this place.
    pub(super) fn value(&self, scope: &Scope, ty: Type, level: Level) -> String {
        self.expression(scope, ty, self.level_up_to(level), self.dice.pick(&[0, 1, 1, 2]))
    }

    /// A `uint` below `end`.
    pub(super) fn value_below(&self, scope: &Scope, level: Level, end: i64) -> String {
        format!("({} % {end})", self.expression(scope, Type::UINT, level, self.dice.below(2)))
    }

    pub(super) fn condition(&self, scope: &Scope, level: Level, depth: i64) -> String {
        let inner = || self.condition(scope, self.level_up_to(level), depth - 1);
        let comparison = self.dice.pick(COMPARISONS);
        let text = match self.dice.below(if self.is_plain { 5 } else { 8 }) {
            0 if depth > 0 => {
                format!("({} {} {})", inner(), self.dice.pick(&["&&", "||", "!="]), inner())
            }
            0..=3 => {
                let index = self.index(scope, level, depth.min(1));
                let bound = self.number(self.dice.within(index.min..=index.max));
                format!("({index} {comparison} {bound})")
            }
            4 | 5 => {
                let value = self.expression(scope, self.integer_type(), level, depth);
                format!("(({value} & {}) != 0)", self.dice.pick(&[1, 2, 3, 4, 7]))
            }
            _ => {
                let ty = self.scalar_type();
                let [x, y] = [depth, 0].map(|depth| self.expression(scope, ty, level, depth));
                format!("({x} {comparison} {y})")
            }
        };
        replaceable(&text, "1")
    }

    fn leaf(&self, scope: &Scope, ty: Type, level: Level) -> String {
        let mut variables = self.variables.borrow().clone();
        variables.retain(|variable| variable.level <= level);
        let (text, from) = match self.dice.below(12) {
            0..=9 if self.is_plain && self.dice.one_in(2) => self.load_input(scope, level),
            0..=4 if !variables.is_empty() => {
                let variable = self.dice.pick(&variables);
                (variable.name, variable.ty)
            }
            0..=6 => self.load(scope, level),
            7 | 8 => (format!("(int){}", self.index(scope, level, 1)), Type::INT),
            9 => (format!("(long){}", self.query(level)), Type { bits: 64, ..Type::INT }),
            _ => return self.literal(ty),
        };
        self.reshape(&text, from, ty)
    }

    /// Makes a value of any type from one of any other.
    pub(super) fn reshape(&self, value: &str, from: Type, to: Type) -> String {
        let resized = Type { len: to.len, ..from };
        match from.len {
            1 if to.len > 1 => format!("({to})({})", from.convert(value, to.scalar())),
            len if len == to.len && (len == 1 || self.dice.one_in(2)) => from.convert(value, to),
            len => {
                let picks: String =
                    (0..to.len).map(|_| format!("{:x}", self.dice.below(len))).collect();
                resized.convert(&format!("({value}).s{picks}"), to)
            }
        }
    }

    pub(super) fn literal(&self, ty: Type) -> String {
        let element = |_| {
            let top = 1u64 << (ty.bits - 1);
            match self.dice.below(5) {
                _ if ty.is_float() => format!("{:?}f", self.dice.within(-20..=40) as f32 / 4.0),
                0 => format!("{:#x}", self.dice.pick(&[top, top - 1, top | (top - 1)])),
                1 => format!("{:#x}", self.dice.below(i64::MAX) >> (64 - ty.bits)),
                _ => self.dice.within(-2..=9).to_string(),
            }
        };
        format!("({ty})({})", (0..ty.len).map(element).collect::<Vec<_>>().join(", "))
    }

    fn integer_operation(&self, ty: Type, operand: impl Fn() -> String) -> String {
        let unsigned = ty.of_kind(ScalarKind::Unsigned);
        // A narrow scalar would be promoted to `int`, where a product can overflow.
        let wrapping =
            if ty.len == 1 { Type { bits: ty.bits.max(32), ..unsigned } } else { unsigned };
        let wrapped = || ty.convert(&operand(), wrapping);
        let pick = |choices| self.dice.pick::<&str>(choices);
        match self.dice.below(14) {
            0..=5 => {
                let operator = pick(&["+", "+", "+", "-", "*", "^", "&", "|", "<<"]);
                wrapping.convert(&format!("({} {operator} {})", wrapped(), wrapped()), ty)
            }
            6 => format!("({ty})({} >> {})", operand(), operand()),
            7 => {
                let divisor = self.dice.pick(&[2, 3, 4, 7, 10, 16]);
                format!("({ty})({} {} ({ty})({divisor}))", operand(), pick(&["/", "%"]))
            }
            // The divisor is even and has a bit set, so it is neither 0 nor -1.
            8 => {
                let divisor = format!("(({} & ({ty})(-2)) | ({ty})(2))", operand());
                format!("({ty})({} {} {divisor})", operand(), pick(&["/", "%"]))
            }
            9 | 10 => format!("{}({}, {})", pick(&["min", "max"]), operand(), operand()),
            11 => {
                let name = pick(&["add_sat", "sub_sat", "mul_hi", "rotate", "hadd", "rhadd"]);
                format!("{name}({}, {})", operand(), operand())
            }
            12 => format!("({ty})({}({}))", pick(&["popcount", "clz", "ctz", "~"]), operand()),
            _ => unsigned.convert(&format!("abs({})", operand()), ty),
        }
    }

    fn float_operation(&self, ty: Type, operand: impl Fn() -> String) -> String {
        let pick = |choices| self.dice.pick::<&str>(choices);
        match self.dice.below(9) {
            0..=4 => format!("({} {} {})", operand(), pick(&["+", "+", "-", "*", "/"]), operand()),
            5 => {
                let name = pick(&["fabs", "floor", "ceil", "trunc", "rint", "round", "sqrt", "-"]);
                format!("({name}({}))", operand())
            }
            // These give the same bits on every processor, by other instructions on some.
            8 if self.dice.one_in(6) => format!("pow({}, {})", operand(), operand()),
            // A tile retreats if one of its angles is large.
            8 if self.dice.one_in(3) => {
                let factor = pick(&["1", "1000", "30000", "1e9f"]);
                format!("{}({} * ({ty})({factor}))", pick(&["sin", "cos"]), operand())
            }
            8 => format!("{}({})", pick(&["exp10", "log", "log2", "cosh", "erfc"]), operand()),
            6 => {
                let name = if self.relaxed_options.is_some() { "mad" } else { "fma" };
                format!("{name}({}, {}, {})", operand(), operand(), operand())
            }
            _ => format!("({}({}, {}) + ({ty})(0))", pick(&["fmin", "fmax"]), operand(), operand()),
        }
    }
}
