//! Shared vectors, of which each work-item owns some components.
//!
//! The interpreter gets its code from the same front end, so it is given a twin of each access that
//! goes through a pointer to scalars.

use super::group::BARRIER;
use super::types::{ScalarKind, Type};
use super::{Generator, Level, Scope};
use crate::draft::optional;

/// Some components of a vector.
struct Part {
    /// What follows the vector to name them.
    suffix: String,
    /// Their numbers, as expressions.
    elements: Vec<String>,
}

impl Part {
    fn new(suffix: &str, elements: impl IntoIterator<Item = i64>) -> Self {
        let elements = elements.into_iter().map(|element| element.to_string()).collect();
        Self { suffix: suffix.into(), elements }
    }
}

impl Generator {
    pub(super) fn components(&self, scope: &Scope) -> String {
        let ty = Type { len: self.dice.pick(&[2, 3, 4, 4, 4, 8, 16]), ..self.scalar_type() };
        let named = (!self.dice.one_in(3)).then(|| self.partition(ty.len));
        let parts = named.as_ref().map_or(ty.len, |parts| parts.len() as i64);
        let is_local =
            self.launches.has_groups && scope.level == Level::Group && self.dice.one_in(2);
        let (space, id, owners) = match is_local {
            true => ("local", "l", self.launches.group_items()),
            false => ("global", "g", self.launches.items()),
        };
        let count = (owners - 1) / parts + 1;
        let vectors = if is_local {
            let name = self.name("vectors");
            self.declare(&format!("local {ty} {name}[{count}];"));
            name
        } else {
            self.parameter(&format!("global {ty} *"), "vectors", count * ty.bytes())
        };
        let (vector, part) = match self.dice.below(4) {
            0 => (format!("{id} % {count}"), format!("{id} / {count}")),
            _ => (format!("{id} / {parts}"), format!("{id} % {parts}")),
        };
        let pointer_space = self.dice.pick(&[space, space, "generic"]);
        let mut text = format!(
            "{pointer_space} {ty} *shared = {vectors} + {vector};\nconst int part = {part};\n"
        );
        if let Some(named) = named {
            for (number, part) in named.iter().enumerate() {
                let access = self.access_part(scope, ty, part);
                text += &optional(&format!("if (part == {number}) {{\n{access}}}\n"));
            }
        } else {
            let part = Part { suffix: "[part]".into(), elements: vec!["part".into()] };
            text += &self.access_part(scope, ty, &part);
        }
        if is_local { self.between_barriers(scope, &vectors, ty, count, &text) } else { text }
    }

    /// Clears local vectors before `accesses`, and reads one of them whole afterwards.
    fn between_barriers(
        &self,
        scope: &Scope,
        vectors: &str,
        ty: Type,
        count: i64,
        accesses: &str,
    ) -> String {
        let whole = format!("{vectors}[{}]", self.subscript(scope, count));
        format!(
            "for (int i = l; i < {count}; i += n) {vectors}[i] = 1;\n{BARRIER}\n\
             {accesses}{BARRIER}\n{}\n{BARRIER}\n",
            self.assign(Level::Item, &whole, ty),
        )
    }

    /// Parts that have no component in common.
    fn partition(&self, len: i64) -> Vec<Part> {
        let (half, quarter) = (len / 2, len / 4);
        match self.dice.below(6) {
            0 if len != 3 => vec![Part::new(".lo", 0..half), Part::new(".hi", half..len)],
            1 if len != 3 => vec![
                Part::new(".even", (0..len).step_by(2)),
                Part::new(".odd", (1..len).step_by(2)),
            ],
            2 if len >= 4 => vec![
                Part::new(".lo.odd", (1..half).step_by(2)),
                Part::new(".hi.lo", half..half + quarter),
                Part::new(".hi.hi", half + quarter..len),
            ],
            _ => {
                let mut elements: Vec<_> = (0..len).collect();
                self.dice.shuffle(&mut elements);
                let size = self.dice.pick(&[1, 1, 1, 2, 3]).min(len - 1);
                let part = |elements: &[i64]| {
                    Part::new(&self.selector(len, elements), elements.iter().copied())
                };
                elements.chunks(size as usize).take(4).map(part).collect()
            }
        }
    }

    fn selector(&self, len: i64, elements: &[i64]) -> String {
        let spelled = |names: &str| -> String {
            elements.iter().map(|&element| char::from(names.as_bytes()[element as usize])).collect()
        };
        match (self.dice.below(3), elements) {
            (0, [element]) => format!("[{element}]"),
            (1, _) if len <= 4 => format!(".{}", spelled("xyzw")),
            _ => format!(".s{}", spelled("0123456789abcdef")),
        }
    }

    /// Writes a part of the vector at `shared`, and may read it back.
    fn access_part(&self, scope: &Scope, vector: Type, part: &Part) -> String {
        let ty = Type { len: part.elements.len() as i64, ..vector };
        let place = format!("(*shared){}", part.suffix);
        let scalar = |element| format!("(({} *)shared)[{element}]", ty.scalar());
        let scalars: Vec<_> = part.elements.iter().map(scalar).collect();
        let operator = match ty.kind {
            ScalarKind::Unsigned => self.dice.pick(&["=", "=", "+="]),
            ScalarKind::Signed => self.dice.pick(&["=", "=", "^="]),
            ScalarKind::Float => "=",
        };
        let store = |(index, scalar)| format!("{scalar} {operator} {}", ty.element("value", index));
        let stores: Vec<_> = (0..).zip(&scalars).map(store).collect();
        let mut text = format!(
            "const {ty} value = {};\ntwin({place} {operator} value, ({}));\n",
            ty.settled(&self.value(scope, ty, Level::Item)),
            stores.join(", "),
        );
        if self.dice.one_in(4) {
            let read = format!("twin({place}, ({ty})({}))", scalars.join(", "));
            text += &(self.assign(Level::Item, &read, ty) + "\n");
        }
        text
    }
}
