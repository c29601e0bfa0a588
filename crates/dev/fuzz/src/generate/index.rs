//! Ids, and the index arithmetic whose patterns a vectorizer looks for.

use std::fmt;
use std::ops::RangeInclusive;

use super::{Feature, Generator, Level, Scope};
use crate::draft::optional;

/// Keeps buffers small, and products far from overflow.
const MAX_INDEX: i64 = 20_000;

/// An expression of the kernel's index type, and the range of its value before any wrapping.
#[derive(Clone)]
pub struct Index {
    pub text: String,
    pub min: i64,
    pub max: i64,
    pub level: Level,
}

impl Index {
    pub fn below(text: &str, end: i64, level: Level) -> Self {
        Self { text: text.into(), min: 0, max: end - 1, level }
    }
}

impl fmt::Display for Index {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Generator {
    /// Declares the global ids from zero, `x`, `y` and `z`, and their linear form `g`; and for a
    /// kernel with groups, the linear local id `l` and the group's size `n`.
    pub(super) fn ids(&self) -> String {
        let mut ids = Vec::new();
        for (dim, name) in ["x", "y", "z"].into_iter().enumerate() {
            let from_group = format!(
                "get_group_id({dim}) * get_enqueued_local_size({dim}) + get_local_id({dim})"
            );
            ids.push(match self.dice.below(4) {
                _ if dim >= self.launches.dims => format!("{name} = 0"),
                0 if self.launches.has_groups => format!("{name} = {from_group}"),
                _ if self.launches.offset[dim] == 0 => format!("{name} = get_global_id({dim})"),
                _ => format!("{name} = get_global_id({dim}) - get_global_offset({dim})"),
            });
        }
        ids.push(match self.launches.global {
            _ if self.dice.one_in(6) => "g = get_global_linear_id()".into(),
            [_, 1, 1] => "g = x".into(),
            [width, height, _] => format!("g = (z * {height} + y) * {} + x", self.number(width)),
        });
        if self.launches.has_groups {
            ids.extend(match self.launches.dims {
                1 => ["l = get_local_id(0)", "n = get_local_size(0)"].map(String::from),
                _ => [
                    "l = get_local_linear_id()".into(),
                    "n = get_local_size(0) * get_local_size(1) * get_local_size(2)".into(),
                ],
            });
        }
        ids.iter().map(|id| optional(&format!("const {} {id};\n", self.index_type))).collect()
    }

    /// A number of the index type that the compiler may or may not know.
    pub(super) fn number(&self, value: i64) -> String {
        match self.dice.below(3) {
            0 => self.parameter(self.index_type, "c", value),
            _ if self.index_type == "int" && value >= 0 => value.to_string(),
            _ => format!("({}){value}", self.index_type),
        }
    }

    /// An argument of the index type that may have another value in each launch.
    pub(super) fn changing(&self, range: RangeInclusive<i64>) -> Index {
        let values = self.for_each_launch(|| self.dice.within(range.clone()).to_string());
        let text = self.parameter(self.index_type, "c", values);
        Index { text, min: *range.start(), max: *range.end(), level: Level::Group }
    }

    /// A call of a work-item function.
    pub(super) fn query(&self, level: Level) -> String {
        let mut names = vec!["get_global_size(D)", "get_global_offset(D)", "get_work_dim()"];
        if self.launches.has_groups {
            names.extend(["get_group_id(D)", "get_local_size(D)", "get_num_groups(D)"]);
        }
        if self.launches.sub_group.is_some() {
            names.push("get_num_sub_groups()");
            if level >= Level::SubGroup {
                names.extend(["get_sub_group_id()", "get_sub_group_size()"]);
            }
        }
        if level == Level::Item {
            names.extend(["get_global_id(D)", "get_global_id(0)", "(int)get_global_id(0)"]);
        }
        self.dice.pick(&names).replace('D', &self.dice.below(3).to_string())
    }

    pub(super) fn index(&self, scope: &Scope, level: Level, depth: i64) -> Index {
        if depth == 0 {
            return self.term(scope, level);
        }
        let ty = self.index_type;
        let x = self.index(scope, level, depth - 1);
        let small = self.dice.pick(&[2, 2, 3, 4, 4, 5, 8, 16, self.launches.global[0]]);
        let (text, min, max) = match self.dice.below(18) {
            _ if x.min >= 0 && self.has(Feature::Series) && self.dice.one_in(2) => {
                let y = self.changing(1..=small);
                match self.dice.below(4) {
                    0 => (format!("({x} * {y})"), x.min, x.max * y.max),
                    1 => (format!("({x} / {y})"), 0, x.max),
                    2 => (format!("({x} % {y})"), 0, y.max - 1),
                    _ => (format!("min({x}, {y})"), 0, y.max),
                }
            }
            0..=2 => {
                let y = self.term(scope, self.level_up_to(level));
                (format!("({x} + {y})"), x.min + y.min, x.max + y.max)
            }
            3 | 4 => {
                let row = self.term(scope, self.level_up_to(level));
                let pitch = x.max.max(0) + 1;
                let text = format!("({row} * {} + {x})", self.number(pitch));
                (text, row.min * pitch + x.min, row.max * pitch + x.max)
            }
            5 | 6 => {
                let step = self.dice.within(-3..=3);
                (format!("({x} + {})", self.number(step)), x.min + step, x.max + step)
            }
            7 | 8 => (format!("({x} * {})", self.number(small)), x.min * small, x.max * small),
            9 => (format!("({} - {x})", self.number(x.max)), 0, x.max - x.min),
            10 if x.min >= 0 => {
                (format!("({x} / {})", self.number(small)), x.min / small, x.max / small)
            }
            11 if x.min >= 0 => (format!("({x} % {})", self.number(small)), 0, small - 1),
            12 => (format!("({x} & {})", self.number(small - 1)), 0, small - 1),
            13 if x.min >= 0 => {
                let operator = self.dice.pick(&["^", "|"]);
                (format!("({x} {operator} {})", self.number(small)), 0, x.max + small)
            }
            14 if x.min >= 0 => {
                let through = self.dice.pick(&["int", "uint", "long", "ushort"]);
                (format!("({ty})({through}){x}"), x.min, x.max)
            }
            // An edge that leads elsewhere, as in a periodic boundary.
            17 => {
                let [edge, other] = [(); 2].map(|()| self.number(self.dice.within(x.min..=x.max)));
                let comparison = self.dice.pick(&["<", ">", "!="]);
                (format!("({x} {comparison} {edge} ? {x} : {other})"), x.min, x.max)
            }
            // The rest wrap around between neighbouring work-items.
            10..=15 => {
                let (narrow, min) = self.dice.pick(&[("uchar", 0), ("char", -128)]);
                let start = self.number(self.dice.pick(&[0, 120, 250]));
                (format!("({ty})({narrow})({x} + {start})"), min, min + 255)
            }
            _ => {
                let start = self.dice.pick(&["0xfffffffbu", "0x7ffffffdu"]);
                let sum = format!("({})((uint){x} + {start})", self.dice.pick(&["int", "uint"]));
                (format!("({ty})((ulong){sum} % 61)"), 0, 60)
            }
        };
        if max.max(-min) > MAX_INDEX { x } else { Index { text, min, max, level } }
    }

    fn term(&self, scope: &Scope, level: Level) -> Index {
        let (shape, ty) = (&self.launches, self.index_type);
        let dim = self.dice.below(shape.dims as i64) as usize;
        let call = |name: &str, end, level| Index::below(&format!("({ty}){name}"), end, level);
        let mut terms = vec![
            Index::below("g", shape.items(), Level::Item),
            Index::below("x", shape.global[0], Level::Item),
            Index::below(["x", "y", "z"][dim], shape.global[dim], Level::Item),
        ];
        if shape.offset[dim] < MAX_INDEX {
            let end = shape.offset[dim] + shape.global[dim];
            terms.push(call(&format!("get_global_id({dim})"), end, Level::Item));
        }
        if shape.has_groups {
            terms.extend([
                Index::below("l", shape.group_items(), Level::Item),
                call(&format!("get_local_id({dim})"), shape.group()[dim], Level::Item),
                call(&format!("get_group_id({dim})"), shape.groups()[dim], Level::Group),
            ]);
        }
        if let Some(size) = shape.sub_group {
            terms.extend([
                call("get_sub_group_local_id()", size, Level::Item),
                call("get_sub_group_id()", (shape.group_items() - 1) / size + 1, Level::SubGroup),
            ]);
        }
        terms.extend(scope.counters.iter().flat_map(|counter| vec![counter.clone(); 3]));
        terms.retain(|term| term.level <= level);
        match self.dice.below(8) {
            0 => {
                let end = self.dice.within(2..=20);
                call(&self.value_below(scope, level, end), end, level)
            }
            _ if !terms.is_empty() => self.dice.pick(&terms),
            _ => {
                let value = self.dice.below(6);
                Index::below(&self.number(value), value + 1, Level::Group)
            }
        }
    }
}
