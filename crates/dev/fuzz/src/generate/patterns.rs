//! Runs of related accesses, which random statements would seldom make.

use super::types::Type;
use super::{Generator, Level, Scope};
use crate::draft::optional;

impl Generator {
    pub(super) fn pattern(&self, scope: &Scope) -> String {
        let ty = if self.dice.one_in(4) { self.any_type() } else { self.scalar_type() };
        let body = match self.dice.below(7) {
            4 => self.butterfly(scope),
            5 => self.far_strides(ty),
            6 => self.split_position(scope, ty),
            0 => self.neighbours(scope, ty),
            1 => self.moves(scope, ty.scalar()),
            _ => self.walk(scope, ty),
        };
        format!("{{\n{body}}}")
    }

    fn buffer(&self, ty: Type, len: i64) -> String {
        self.parameter(&format!("global {ty} *"), "b", len * ty.bytes())
    }

    /// A declaration of `at`, which is below the returned end wherever the condition holds.
    fn position(&self, scope: &Scope) -> (String, String, i64) {
        let index = self.index(scope, self.level_up_to(Level::Item), self.dice.below(3));
        let declaration = format!("const {} at = {index};\n", self.index_type);
        if index.min >= 0 && self.dice.one_in(2) {
            return (declaration, "1".into(), index.max + 1);
        }
        let end = (index.max + 1 - self.dice.below(4)).max(1);
        (declaration, format!("at >= 0 && at < {}", self.number(end)), end)
    }

    /// Reads some of the elements that follow a position, as a stencil or a record does.
    fn neighbours(&self, scope: &Scope, ty: Type) -> String {
        let (declaration, inside, end) = self.position(scope);
        let pitch = self.dice.pick(&[1, 1, 2, 3, 4, 6, 8]);
        let steps: Vec<_> = (0..=self.dice.below(4)).map(|_| self.dice.below(pitch + 2)).collect();
        let buffer =
            self.buffer(ty, (end - 1) * pitch + steps.iter().fold(0, |x, &y| y.max(x)) + 1);
        let read = |step| {
            let element = format!("{buffer}[at * {pitch} + {step}]");
            optional(&(self.assign(Level::Item, &element, ty) + "\n"))
        };
        format!("{declaration}if ({inside}) {{\n{}}}\n", steps.iter().map(read).collect::<String>())
    }

    /// Shifts values among a work-item's own elements, through indices that may be equal.
    fn moves(&self, scope: &Scope, ty: Type) -> String {
        let len = self.dice.within(2..=5);
        let buffer = self.buffer(ty, self.launches.items() * len);
        let element = || match self.dice.below(4) {
            0 => format!("own[{}]", self.subscript(scope, len)),
            _ => format!("own[{}]", self.dice.below(len)),
        };
        let one_move = |_| {
            let from = if self.dice.one_in(3) { self.literal(ty) } else { element() };
            optional(&format!("{} = {from};\n", element()))
        };
        let moves: String = (0..self.dice.within(2..=6)).map(one_move).collect();
        format!("global {ty} *own = {buffer} + g * {len};\n{moves}")
    }

    /// Exchanges a pair of elements that bits of the id give to this work-item alone.
    fn butterfly(&self, scope: &Scope) -> String {
        let ty = if self.dice.one_in(4) { self.any_type() } else { self.scalar_type() };
        let span = self.number(self.dice.pick(&[1, 2, 4, 8, 16]));
        let (first, distance) = match self.dice.below(3) {
            0 => (format!("2 * (g ^ {span})"), "1".into()),
            1 => (format!("g / {span} * 2 * {span} + g % {span}"), span),
            _ => (format!("2 * g - (g & ({span} - 1))"), span),
        };
        let buffer = self.buffer(ty, 2 * self.launches.items() + 64);
        let condition = self.condition(scope, self.level_up_to(Level::Item), 0);
        format!(
            "global {ty} *low = {buffer} + ({first}), *high = low + {distance};\n\
             const {ty} kept = *low;\nif ({condition}) *low = *high, *high = kept;\n"
        )
    }

    /// Reads every element of a buffer, in strides as long as the launch.
    fn far_strides(&self, ty: Type) -> String {
        let len = self.dice.within(1..=4 * self.launches.global[0]);
        let element = format!("{}[i]", self.buffer(ty, len));
        let (index, end, read) =
            (self.index_type, self.number(len), self.assign(Level::Item, &element, ty));
        format!("for ({index} i = x; i < {end}; i += get_global_size(0)) {read}\n")
    }

    /// Splits a position into a row and a column, and reads at about that place again.
    fn split_position(&self, scope: &Scope, ty: Type) -> String {
        let (declaration, inside, end) = self.position(scope);
        let width = self.dice.within(2..=40);
        let [divisor, pitch] = [width, width + self.dice.below(4) / 3].map(|n| self.number(n));
        let buffer = self.buffer(ty, (end / width + 2) * (width + 1));
        let element = format!(
            "{buffer}[(at / {divisor} + {}) * {pitch} + at % {divisor}]",
            self.dice.below(2)
        );
        format!("{declaration}if ({inside}) {}\n", self.assign(Level::Item, &element, ty))
    }

    /// Steps a pointer along a row or a column of one of two buffers.
    fn walk(&self, scope: &Scope, ty: Type) -> String {
        let (declaration, inside, end) = self.position(scope);
        let trips = self.dice.within(2..=if end < 1000 { 21 } else { 6 });
        let (pitch, step) = self.dice.pick(&[(trips, 1), (trips, 1), (1, end)]);
        let buffer = || self.buffer(ty, end * trips);
        let start = match self.dice.below(4) {
            0 => {
                let choice = self.condition(scope, self.level_up_to(Level::Item), 0);
                format!("({choice} ? {} : {})", buffer(), buffer())
            }
            _ => buffer(),
        };
        let count = match self.dice.below(3) {
            0 => self.value_below(scope, self.level_up_to(Level::Item), trips + 1),
            _ => self.parameter("int", "c", trips),
        };
        format!(
            "{declaration}if ({inside}) {{\nconst global {ty} *from = {start} + at * {};\n\
             for (int left = {count}; left > 0; left--, from += {}) {}\n}}\n",
            self.number(pitch),
            self.number(step),
            self.assign(Level::Item, "(*from)", ty),
        )
    }
}
