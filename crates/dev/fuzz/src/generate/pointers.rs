//! Pointers as values: compared, subtracted, stored and kept in tables.

use super::types::{ScalarKind, Type};
use super::{Generator, Level, Scope};
use crate::draft::optional;

const ORDERINGS: &[&str] = &["==", "!=", "<", ">="];

impl Generator {
    /// Updates counters that get nothing but atomics, and looks at their addresses.
    pub(super) fn watched_counters(&self, scope: &Scope) -> String {
        let ty = Type { bits: self.dice.pick(&[32, 32, 64]), ..self.integer_type() };
        let (len, pointer_type) = (self.dice.pick(&[2, 4, 16]), format!("global {ty} *"));
        let (buffer, span) = if self.dice.one_in(2) {
            (self.parameter(&pointer_type, "counts", len * ty.bytes()), None)
        } else {
            let buffer = self.memory("counts", len * ty.bytes());
            let span = self.parameter("Span", "span", format!("{{7, {buffer}}}"));
            (buffer, Some(span))
        };
        let start =
            span.as_ref().map_or(buffer.clone(), |span| format!("({pointer_type}){span}.at"));
        let counter = || format!("({start} + {})", self.subscript(scope, len));
        // An address among the counters that does not come from their own pointer.
        let known = || {
            let address = || format!("{buffer}+{}", self.dice.below(len) * ty.bytes());
            let value = match self.dice.below(3) {
                0 => self.parameter("ulong", "address", self.for_each_launch(address)),
                _ => {
                    let list = format!("{{{}, {}}}", address(), address());
                    let ty = self.dice.pick(&["global void *global *", "global ulong *"]);
                    format!("{}[{}]", self.parameter(ty, "table", list), self.subscript(scope, 2))
                }
            };
            format!("({pointer_type}){value}")
        };
        let outlet = |element: &str, bytes: i64| {
            let contents = format!("{} addresses", self.launches.items() * bytes);
            self.parameter(&format!("{element} *"), "addresses", contents)
        };
        let comparison = || format!("({} {} {})", known(), self.dice.pick(ORDERINGS), counter());
        let (operation, value) = (self.commutative_operation(), self.value(scope, ty, Level::Item));
        let update = self.atomic_update(operation, "global", ty, &counter(), &value);
        let look = match (self.dice.below(7), &span) {
            (0 | 1, Some(span)) => format!("{}[g] = {span};", outlet("global Span", 16)),
            (0 | 2, _) => format!("{}[g] = {};", outlet("global void *global", 8), counter()),
            (3, _) => format!("{}[g] = (ulong){};", outlet("global ulong", 8), counter()),
            (4, _) => {
                self.assign(Level::Item, &format!("(int)({} - {})", known(), counter()), Type::INT)
            }
            (5, _) => self.assign(Level::Item, &comparison(), Type::INT),
            _ => return format!("if {} {update};\n", comparison()),
        };
        format!("{update};\n{look}\n")
    }

    /// Works on private arrays through pointers that may lead to any of them.
    pub(super) fn private_pointers(&self, scope: &Scope) -> String {
        let ty = if self.dice.one_in(3) { self.integer_type() } else { Type::UINT };
        let (ty, len) = (ty.of_kind(ScalarKind::Unsigned), self.dice.pick(&[2, 4, 8, 9]));
        let arrays: Vec<_> = (0..self.dice.within(2..=3)).map(|_| self.name("own")).collect();
        let rows = arrays.len() as i64;
        let fill = |array: &String| {
            let (first, step) = (self.value(scope, ty, Level::Item), self.dice.within(1..=9));
            format!(
                "{ty} {array}[{len}];\n\
                 for (int j = 0; j < {len}; j++) {array}[j] = {first} + j * {step};\n"
            )
        };
        let mut text: String = arrays.iter().map(fill).collect();
        text += &optional(&format!("{ty} *rows[] = {{{}}};\n", arrays.join(", ")));

        let row = || format!("rows[{}]", self.subscript(scope, rows));
        let array = || match self.dice.below(6) {
            0 | 1 => row(),
            2 => {
                let choice = self.condition(scope, self.level_up_to(Level::Item), 0);
                format!("({choice} ? {} : {})", self.dice.pick(&arrays), self.dice.pick(&arrays))
            }
            _ => self.dice.pick(&arrays),
        };
        let within = |array: &str| format!("({array} + {})", self.subscript(scope, len));
        let keep = |value: String| self.assign(Level::Item, &value, Type::INT);
        for _ in 0..self.dice.within(2..=5) {
            let (first, second) = (array(), array());
            let statement = match self.dice.below(9) {
                0 | 1 => keep(format!("({} == {})", within(&first), within(&second))),
                2 => {
                    let operator = self.dice.pick(&["<", ">=", "!=", "-"]);
                    keep(format!("(int)({} {operator} {})", within(&first), within(&first)))
                }
                3 | 4 => format!(
                    "for ({ty} *start = {first}, *p = {}; p {} start + {len}; p++) {}",
                    within("start"),
                    self.dice.pick(&["!=", "<"]),
                    self.assign(Level::Item, "(*p)", ty),
                ),
                5 => format!("{} = {first};", row()),
                6 => format!("*{} += *{};", within(&first), within(&second)),
                _ => self.assign(Level::Item, &format!("(*{})", within(&row())), ty),
            };
            text += &optional(&(statement + "\n"));
        }
        text
    }
}
