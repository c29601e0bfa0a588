//! Loads and stores: on buffers, private arrays and structures.

use super::types::{ScalarKind, Type};
use super::{Feature, Generator, Level, Scope, Variable};

/// The fields of the prelude's `Record`, which has no padding.
const FIELDS: [(&str, Type); 5] = [
    ("key", Type::INT),
    ("weight", Type::INT.of_kind(ScalarKind::Float)),
    ("pair[0]", Type { bits: 16, ..Type::INT }),
    ("pair[1]", Type { bits: 16, ..Type::INT }),
    ("bytes", Type { bits: 8, len: 4, ..Type::UINT }),
];
const RECORD_BYTES: i64 = 16;

/// A buffer that nobody writes.
#[derive(Clone)]
pub struct Input {
    name: String,
    /// The type of an element, unless that is a `Record`.
    ty: Option<Type>,
    len: i64,
}

/// A buffer in which each work-item owns some slots.
#[derive(Clone)]
pub struct Output {
    name: String,
    ty: Type,
    slots: i64,
    /// The index of a work-item's slot `K`.
    slot: String,
    /// Who has slots at all.
    owners: String,
}

impl Generator {
    /// Reads a value from any memory.
    pub(super) fn load(&self, scope: &Scope, level: Level) -> (String, Type) {
        match self.dice.below(8) {
            _ if !scope.frozen.is_empty() && self.dice.one_in(2) => self.load_frozen(scope, level),
            0 | 1 if level == Level::Item => self.own_place(scope),
            2 if level == Level::Item => {
                let (place, Output { ty, owners, .. }) = self.output_place(scope);
                (format!("({ty})({owners} ? {place} : ({ty})(0))"), ty)
            }
            3 if self.dice.one_in(3) => {
                let by_value = || self.parameter("Table", "table", 0);
                let table = if self.dice.one_in(2) { by_value() } else { "primes".into() };
                (format!("{table}.entries[{}]", self.value_below(scope, level, 6)), Type::INT)
            }
            _ => self.load_input(scope, level),
        }
    }

    pub(super) fn load_input(&self, scope: &Scope, level: Level) -> (String, Type) {
        let index = self.index(scope, level, self.dice.pick(&[0, 1, 1, 2, 2, 3]));
        let Input { name, ty, len } = self.dice.old_or_new(&self.inputs, 8, || {
            let ty = (!self.dice.one_in(8)).then(|| self.any_type());
            let len = (index.max + 1 - self.dice.pick(&[0, 0, 0, 1, 5])).max(1);
            let space = self.dice.pick(&["global", "const global", "const global", "constant"]);
            let element = ty.map_or("Record".into(), |ty| ty.to_string());
            let pointer = format!("{space} {element} *{}", self.dice.pick(&["", "restrict"]));
            let size = ty.map_or(RECORD_BYTES, Type::bytes);
            let spare =
                || if self.has(Feature::Series) { self.dice.pick(&[0, 0, 3, 900]) } else { 0 };
            let bytes = self.for_each_launch(|| ((len + spare()) * size).to_string());
            Input { name: self.parameter(&pointer, "in", bytes), ty, len }
        });
        let (field, ty) = ty.map_or_else(|| self.field(), |ty| (String::new(), ty));
        let element = |index: &str| format!("{name}[{index}]{field}");
        if index.min >= 0 && index.max < len {
            let width = self.dice.pick(&[2, 3, 4, 8]);
            if field.is_empty() && ty.len == 1 && index.max + width <= len && self.dice.one_in(4) {
                return (format!("vload{width}(0, {name} + {index})"), Type { len: width, ..ty });
            }
            return (element(&index.text), ty);
        }
        let (last, index_type) = (self.number(len - 1), self.index_type);
        let text = match self.dice.below(5) {
            0 | 1 => element(&format!("clamp({index}, ({index_type})0, {last})")),
            2 => element(&format!("(uint){index} % {len}")),
            _ => {
                let inside = format!("{index} >= 0 && {index} <= {last}");
                format!("({ty})({inside} ? {} : ({ty})(0))", element(&index.text))
            }
        };
        (text, ty)
    }

    fn field(&self) -> (String, Type) {
        let mut fields = FIELDS.to_vec();
        fields.retain(|(_, ty)| self.has_floats || !ty.is_float());
        let (name, ty) = self.dice.pick(&fields);
        (format!(".{name}"), ty)
    }

    /// A private array and its length. Its first elements are not zero.
    fn array(&self) -> (Variable, i64) {
        self.dice.old_or_new(&self.arrays, 2, || {
            let (name, ty) = (self.name("p"), self.any_type());
            let len = self.dice.pick(&[1, 2, 3, 4, 5, 8, 17, 40]);
            let first = self.reshape("(int)g", Type::INT, ty);
            let start = [self.literal(ty), first][..len.min(2) as usize].join(", ");
            self.declare(&format!("{ty} {name}[{len}] = {{{start}}};"));
            (0..2).for_each(|_| self.observe(&format!("{name}[{}]", self.dice.below(len)), ty));
            (Variable { name, ty, level: Level::Item }, len)
        })
    }

    /// A subscript below `end`: constant, from a counter or an id, or from data.
    pub(super) fn subscript(&self, scope: &Scope, end: i64) -> String {
        let level = self.level_up_to(Level::Item);
        match self.dice.below(3) {
            0 => self.dice.below(end).to_string(),
            _ => match self.index(scope, level, self.dice.below(2)) {
                index if index.min >= 0 && index.max < end => index.text,
                index => format!("((uint){index} % {end})"),
            },
        }
    }

    /// Memory that only this work-item uses here.
    fn own_place(&self, scope: &Scope) -> (String, Type) {
        if self.launches.has_groups && self.dice.one_in(3) {
            let tile = self.tile();
            if !scope.frozen.contains(&tile.name) {
                return (format!("{}[l]", tile.name), tile.ty);
            }
        }
        let (Variable { name, ty, .. }, len) = self.array();
        match self.dice.below(8) {
            0 if !ty.is_float() && ty.len != 3 => {
                let byte = self.subscript(scope, len * ty.bytes());
                (format!("((uchar *){name})[{byte}]"), Type { bits: 8, ..Type::UINT })
            }
            1 if ty.len > 1 => {
                let [index, element] = [len, ty.len].map(|end| self.subscript(scope, end));
                (format!("{name}[{index}][{element}]"), ty.scalar())
            }
            _ => (format!("{name}[{}]", self.subscript(scope, len)), ty),
        }
    }

    fn output_place(&self, scope: &Scope) -> (String, Output) {
        let output = self.dice.old_or_new(&self.outputs, 3, || self.output());
        let slot = output.slot.replace('K', &self.subscript(scope, output.slots));
        (format!("{}[{slot}]", output.name), output)
    }

    fn output(&self) -> Output {
        let ty = self.any_type();
        // A store to a vector of three may write anything to its padding.
        let ty = Type { len: if ty.len == 3 { 4 } else { ty.len }, ..ty };
        let (items, slots) = (self.launches.items(), self.dice.pick(&[1, 1, 2, 3, 4, 5, 8]));
        let [_, height, depth] = self.launches.global;
        let (mut rows, mut owners) = (items, "1".to_owned());
        let row = match self.dice.below(10) {
            0 => format!("({} - g)", self.number(items - 1)),
            1 => format!("((g + {}) % {})", self.dice.below(9), self.number(items)),
            2 => format!("((x * {depth} + z) * {} + y)", self.number(height)),
            3 => {
                let columns = self.dice.pick(&[2, 3, 4, 16]);
                let height = (items - 1) / columns + 1;
                rows = height * columns;
                format!("(g % {0} * {height} + g / {0})", self.number(columns))
            }
            4 | 5 => {
                rows = self.dice.within(1..=items);
                owners = format!("g < {}", self.number(rows));
                "g".into()
            }
            // One work-item writes for its whole row.
            6 => {
                rows = height * depth;
                owners = format!("x == {}", self.number(self.dice.below(self.launches.global[0])));
                format!("(z * {height} + y)")
            }
            _ => "g".into(),
        };
        let slot = match self.dice.below(2) {
            0 => format!("{row} * {} + K", self.number(slots)),
            _ => format!("K * {} + {row}", self.number(rows)),
        };
        let pointer = format!("global {ty} *{}", self.dice.pick(&["", "restrict"]));
        let name = self.parameter(&pointer, "out", rows * slots * ty.bytes());
        Output { name, ty, slots, slot, owners }
    }

    /// A statement that writes memory.
    pub(super) fn store(&self, scope: &Scope) -> String {
        let value = |ty: Type| ty.settled(&self.value(scope, ty, Level::Item));
        match self.dice.below(14) {
            0..=3 => {
                let (place, ty) = self.own_place(scope);
                format!("{place} = {};", value(ty))
            }
            4..=7 => {
                let (place, Output { ty, owners, .. }) = self.output_place(scope);
                format!("if ({owners}) {place} = {};", value(ty))
            }
            8 => {
                let (_, Output { name, ty, slots, slot, owners }) = self.output_place(scope);
                let store = |k: i64| {
                    format!("{name}[{}] = {};\n", slot.replace('K', &k.to_string()), value(ty))
                };
                format!("if ({owners}) {{\n{}}}", (0..slots.min(4)).map(store).collect::<String>())
            }
            9 => {
                // A generic pointer, into either of two address spaces.
                let (place, Output { ty, owners, .. }) = self.output_place(scope);
                let choice = self.condition(scope, self.level_up_to(Level::Item), 0);
                let pointer = format!("{owners} && {choice} ? ({ty} *)&{place} : ({ty} *)&own");
                let result = self.assign(Level::Item, "own", ty);
                format!("{{\n{ty} own = 0;\n*({pointer}) = {};\n{result}\n}}", value(ty))
            }
            10 => self.copy_records(scope),
            _ => self.atomic(scope),
        }
    }

    /// Moves whole structures between a buffer and private memory.
    fn copy_records(&self, scope: &Scope) -> String {
        let buffer =
            self.parameter("global Record *", "records", self.launches.items() * RECORD_BYTES);
        let [changed, kept] = [(); 2].map(|()| self.subscript(scope, 2));
        let (field, ty) = self.field();
        let value = ty.settled(&self.value(scope, ty, Level::Item));
        format!(
            "{{\nRecord two[2] = {{{buffer}[g]}};\ntwo[{changed}]{field} = {value};\n\
             {buffer}[g] = two[{kept}];\n}}"
        )
    }
}
