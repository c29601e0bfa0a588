//! The types of captures, members and variables, and the ways to their parts.

use std::fmt;
use std::rc::Rc;

use super::records::Record;
use super::{Generator, Lvalue};

const NUMBERS: [&str; 9] =
    ["u32", "int", "bool", "signed char", "short", "unsigned long", "float", "double", "u32"];

/// It displays as C++.
#[derive(Clone)]
pub(super) enum Type {
    /// A leaf that holds no pointer.
    Number(String),
    Pointer,
    /// A leaf that may hold a pointer in some other form.
    Holder(String),
    Array {
        element: Rc<Type>,
        length: usize,
        is_built_in: bool,
    },
    Vector {
        element: Rc<Type>,
        length: usize,
    },
    Tuple(Rc<[Type]>),
    Record(Rc<Record>),
}

impl Type {
    pub fn word() -> Self {
        Self::Number("u32".into())
    }

    pub fn array(element: Self, length: usize) -> Self {
        Self::Array { element: element.into(), length, is_built_in: false }
    }

    pub fn is_leaf(&self) -> bool {
        matches!(self, Self::Number(_)) || self.may_point()
    }

    pub fn may_point(&self) -> bool {
        matches!(self, Self::Pointer | Self::Holder(_))
    }

    /// Whether it has parts, and `=` copies it.
    pub fn is_aggregate(&self) -> bool {
        !self.is_leaf() && !matches!(self, Self::Array { is_built_in: true, .. })
    }

    pub fn leaves(&self) -> usize {
        match self {
            Self::Array { element, length, .. } | Self::Vector { element, length } => {
                length * element.leaves()
            }
            Self::Tuple(_) | Self::Record(_) => {
                self.part_types().into_iter().map(Self::leaves).sum()
            }
            _ => 1,
        }
    }

    fn part_types(&self) -> Vec<&Self> {
        match self {
            Self::Array { element, .. } | Self::Vector { element, .. } => vec![element],
            Self::Tuple(parts) => parts.iter().collect(),
            Self::Record(record) => record.members.iter().map(|member| &member.ty).collect(),
            _ => Vec::new(),
        }
    }

    fn contains(&self, wanted: &impl Fn(&Self) -> bool) -> bool {
        wanted(self) || self.part_types().iter().any(|part| part.contains(wanted))
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Number(name) | Self::Holder(name) => f.write_str(name),
            Self::Pointer => f.write_str("u32 *"),
            Self::Array { element, length, is_built_in } => {
                let template = if *is_built_in { "CArray" } else { "std::array" };
                write!(f, "{template}<{element}, {length}>")
            }
            Self::Vector { element, length } => write!(f, "sycl::vec<{element}, {length}>"),
            Self::Tuple(parts) => {
                let template = if parts.len() == 2 { "std::pair" } else { "std::tuple" };
                let parts: Vec<_> = parts.iter().map(Self::to_string).collect();
                write!(f, "{template}<{}>", parts.join(", "))
            }
            Self::Record(record) => f.write_str(&record.name),
        }
    }
}

impl Generator {
    /// A number or a pointer, which even a packed struct may have as a member.
    pub(super) fn scalar_type(&mut self) -> Type {
        match self.rng.u32(..8) {
            0 | 1 => Type::Pointer,
            2 => Type::Holder("Address".into()),
            _ => Type::Number(self.pick(&NUMBERS).into()),
        }
    }

    /// A type that a kernel may capture, with at most `leaves` leaves.
    pub(super) fn capturable_type(&mut self, leaves: usize) -> Type {
        let mut ty = self.part_type(leaves);
        if let Type::Array { is_built_in, .. } = &mut ty {
            *is_built_in = self.rng.bool();
        }
        ty
    }

    fn part_type(&mut self, leaves: usize) -> Type {
        let length = self.rng.usize(2..=4);
        let fits = |record: &&Rc<Record>| {
            !record.has_virtual_base && Type::Record(Rc::clone(record)).leaves() <= leaves
        };
        let records: Vec<_> = self.records.iter().filter(fits).cloned().collect();
        match self.rng.u32(..20) {
            0 => Type::Number(format!("std::optional<{}>", self.pick(&["u32", "double"]))),
            1 => Type::Holder(
                self.pick(&["std::optional<u32 *>", "std::variant<float, u32 *>"]).into(),
            ),
            2 => Type::Holder(format!("Either<{}>", self.pick(&["short", "unsigned long"]))),
            3..=7 if !records.is_empty() => Type::Record(self.pick(&records)),
            _ if leaves < length => self.scalar_type(),
            8 | 9 => Type::array(Type::Pointer, length),
            10 => Type::array(Type::word(), self.rng.usize(2..=leaves)),
            11 | 12 => Type::array(self.part_type(leaves / length), length),
            13 => {
                Type::Tuple((0..length.min(3)).map(|_| self.part_type(leaves / length)).collect())
            }
            14 => {
                let element = Type::Number(self.pick(&["u32", "short", "float"]).into());
                Type::Vector { element: element.into(), length }
            }
            _ => self.scalar_type(),
        }
    }

    /// A variable in scope, or a part of one, whose type is `wanted`.
    pub(super) fn find(&mut self, wanted: impl Fn(&Type) -> bool) -> Option<Lvalue> {
        self.find_among(|_| true, wanted)
    }

    pub(super) fn find_writable(&mut self, wanted: impl Fn(&Type) -> bool) -> Option<Lvalue> {
        self.find_among(|variable| variable.is_writable, wanted)
    }

    fn find_among(
        &mut self,
        allowed: impl Fn(&Lvalue) -> bool,
        wanted: impl Fn(&Type) -> bool,
    ) -> Option<Lvalue> {
        let fits = |variable: &&Lvalue| allowed(variable) && variable.ty.contains(&wanted);
        let variables: Vec<_> = self.variables.iter().filter(fits).collect();
        // The later of two draws, so that what was just declared gets used.
        let draws = [(); 2].map(|()| self.rng.usize(..variables.len().max(1)));
        let mut place = (*variables.get(draws[0].max(draws[1]))?).clone();
        loop {
            let mut parts = self.parts(&place);
            parts.retain(|part| part.ty.contains(&wanted));
            if parts.is_empty() || (wanted(&place.ty) && self.rng.bool()) {
                return Some(place);
            }
            place = self.pick(&parts);
        }
    }

    /// The members of a place, or some element of it.
    fn parts(&mut self, whole: &Lvalue) -> Vec<Lvalue> {
        let Lvalue { text, ty, is_writable } = whole;
        let part = |text, ty: &Type| Lvalue { text, ty: ty.clone(), is_writable: *is_writable };
        match ty {
            Type::Vector { element, length } if self.rng.bool() => {
                let component = self.pick(&["x", "y", "z", "w"][..*length]);
                vec![part(format!("{text}.{component}()"), element)]
            }
            Type::Array { element, length, .. } | Type::Vector { element, length } => {
                vec![part(format!("{text}[{}]", self.index(*length)), element)]
            }
            Type::Tuple(types) => (types.iter().enumerate())
                .map(|(index, ty)| part(format!("std::get<{index}>({text})"), ty))
                .collect(),
            Type::Record(record) => (record.members.iter())
                .map(|member| part(format!("{text}.{}", member.name), &member.ty))
                .collect(),
            _ => Vec::new(),
        }
    }
}
