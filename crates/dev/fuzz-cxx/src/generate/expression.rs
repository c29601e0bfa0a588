//! Expressions. None has an effect, so the order in which they are evaluated does not matter.

use super::types::Type;
use super::{Generator, Scope, Sharing};

/// The slots that a work-item may name. It has one more, since a pointer may lead to its second.
pub(super) const SLOTS: usize = 3;

/// The most leaves of a value that a kernel reads or writes whole.
pub(super) const WHOLE_LEAVES: usize = 12;

impl Generator {
    /// An expression of the type `u32`.
    pub(super) fn word(&mut self, depth: u32) -> String {
        if depth == 0 || self.one_in(3) {
            return self.operand();
        }
        let (a, b) = (self.word(depth - 1), self.word(depth - 1));
        match self.rng.u32(..10) {
            0 => format!("({} ? {a} : {b})", self.condition()),
            1 => format!("({a} {} ({b} & 15))", self.pick(&["<<", ">>"])),
            2 => format!("({a} {} ({b} | 1))", self.pick(&["/", "%"])),
            3 => format!("u32(std::{}<u32>({a}, {b}))", self.pick(&["min", "max"])),
            _ => format!("({a} {} {b})", self.pick(&["+", "+", "-", "*", "^", "|"])),
        }
    }

    fn operand(&mut self) -> String {
        let has_item = self.scope != Scope::Group;
        let choice = match self.rng.u32(..16) {
            0..=5 => self.find(Type::is_leaf).map(|leaf| format!("word({})", leaf.text)),
            6..=9 if has_item => Some(self.own_word()),
            10 if has_item => Some("u32(i)".into()),
            11 if self.scope != Scope::Method => Some(format!("table[{}]", self.index(64))),
            12 | 13 if self.scope == Scope::Item(Some(Sharing::ReadAny)) => {
                Some("shared[(sum + local + 1) % group_size]".into())
            }
            12 => Some(format!("u32({})", self.pointer_comparison())),
            14 => Some(format!("{}u", self.rng.u32(..100))),
            _ => None,
        };
        choice.unwrap_or_else(|| "sum".into())
    }

    /// An index below `length`.
    pub(super) fn index(&mut self, length: usize) -> String {
        match (self.loop_counters.last(), self.rng.u32(..6)) {
            (Some(counter), 0..=3) => format!("{counter} % {length}"),
            (_, 0) => format!("sum % {length}"),
            (_, 1) if self.scope != Scope::Group => format!("i % {length}"),
            _ => self.rng.usize(..length).to_string(),
        }
    }

    pub(super) fn condition(&mut self) -> String {
        match self.rng.u32(..4) {
            0 => self.pointer_comparison(),
            1 => format!("({} < {})", self.word(0), self.word(0)),
            _ => format!("({} % {} != 0)", self.word(0), self.rng.u32(2..=5)),
        }
    }

    fn pointer_comparison(&mut self) -> String {
        if self.rng.bool()
            && let Some(array) = self.find(|ty| matches!(ty, Type::Array { .. }))
            && let Type::Array { length, .. } = array.ty
        {
            let (text, test) = (array.text, self.pick(&["<", "==", ">="]));
            return format!("(&{text}[sum % {length}] {test} &{text}[{}])", self.index(length));
        }
        let a = self.any_pointer();
        let b = self.any_pointer();
        match self.rng.u32(..3) {
            0 => format!("std::less<u32 *>()(+{a}, +{b})"),
            _ => format!("({a} {} {b})", self.pick(&["==", "!="])),
        }
    }

    /// A pointer to compare or to store, which may not be followed.
    pub(super) fn any_pointer(&mut self) -> String {
        if self.scope != Scope::Method && self.one_in(4) {
            return self.pick(&["counters", "sums", "also_counters"]).into();
        }
        self.pointer()
    }

    /// A pointer to rows.
    pub(super) fn pointer(&mut self) -> String {
        if self.scope != Scope::Method && self.one_in(12) {
            return format!("links[{}]", self.index(4));
        }
        match self.find(Type::may_point) {
            Some(place) if matches!(place.ty, Type::Holder(_)) => {
                format!("target({}, {})", place.text, self.plain_pointer())
            }
            Some(place) if !self.one_in(4) => place.text,
            _ => self.plain_pointer(),
        }
    }

    /// A pointer that is a variable of its own.
    pub(super) fn plain_pointer(&mut self) -> String {
        let pointers = self.variables.iter().filter(|place| matches!(place.ty, Type::Pointer));
        let names: Vec<_> = pointers.map(|place| place.text.clone()).collect();
        self.pick(&names)
    }

    /// A word in memory that only this work-item uses.
    pub(super) fn own_word(&mut self) -> String {
        match (self.scope, self.rng.u32(..8)) {
            (Scope::Item(Some(Sharing::OwnElement)), 0..=3) => "shared[local]".into(),
            (Scope::Item(_), 4) if self.rng.bool() => "quads[i / 4][i % 4]".into(),
            _ => {
                let pointer = self.pointer();
                self.slot_of(&pointer)
            }
        }
    }

    pub(super) fn slot_of(&mut self, pointer: &str) -> String {
        let slot = if self.one_in(4) { self.index(SLOTS) } else { self.rng.u32(..2).to_string() };
        format!("{pointer}[slot(i, {slot})]")
    }
}
