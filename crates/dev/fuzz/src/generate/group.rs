//! What work-items do together: barriers, shared tiles and collectives.

use super::types::{ScalarKind, Type};
use super::{Feature, Generator, Level, Scope, Variable};

pub const BARRIER: &str = "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
const SUB_GROUP_BARRIER: &str = "sub_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);";
pub const FOLDS: &[&str] = &["reduce", "scan_inclusive", "scan_exclusive"];

impl Generator {
    /// An array that a group shares, in which work-item `l` owns element `l`.
    pub(super) fn tile(&self) -> Variable {
        self.dice.old_or_new(&self.tiles, 2, || {
            let (name, len) = (self.name("t"), self.launches.group_items());
            let ty = self.any_type();
            let ty = if ty.len == 3 { ty.scalar() } else { ty };
            let declaration = match self.dice.below(4) {
                0 => {
                    let pointer = format!("local {ty} *");
                    format!(
                        "{pointer}{name} = {};",
                        self.parameter(&pointer, "a", len * ty.bytes())
                    )
                }
                1 => {
                    let [width, height, depth] = self.launches.groups();
                    let pointer = format!("global {ty} *{}", self.dice.pick(&["", "restrict"]));
                    let all =
                        self.parameter(&pointer, "a", width * height * depth * len * ty.bytes());
                    format!("global {ty} *{name} = {all} + {} * {len};", self.group_number())
                }
                _ => format!("local {ty} {name}[{len}];"),
            };
            let first = self.reshape("(int)(g * 3 + 1)", Type::INT, ty);
            self.declare(&format!("{declaration}\n{name}[l] = {first};"));
            self.observe(&format!("{name}[l]"), ty);
            Variable { name, ty, level: Level::Item }
        })
    }

    /// A number for each group, below the most groups that there are.
    pub(super) fn group_number(&self) -> String {
        let [width, height, _] = self.launches.groups();
        format!("((get_group_id(2) * {height} + get_group_id(1)) * {width} + get_group_id(0))")
    }

    /// The prefix of some collectives that all of their work-items would reach here.
    pub(super) fn gathering(&self, scope: &Scope) -> Option<&'static str> {
        match scope.level {
            _ if !self.launches.has_groups => None,
            Level::Group if self.launches.sub_group.is_none() || self.dice.one_in(2) => {
                Some("work_group")
            }
            Level::Group | Level::SubGroup => self.launches.sub_group.map(|_| "sub_group"),
            Level::Item => None,
        }
    }

    /// Reads any element of a tile that nobody writes.
    pub(super) fn load_frozen(&self, scope: &Scope, level: Level) -> (String, Type) {
        let mut tiles = self.tiles.borrow().clone();
        tiles.retain(|tile| scope.frozen.contains(&tile.name));
        let Variable { name, ty, .. } = self.dice.pick(&tiles);
        let index = self.index(scope, level, self.dice.below(3));
        let is_inside = index.min >= 0 && index.max < self.launches.group_items();
        let text = match self.dice.below(3) {
            _ if is_inside && self.launches.required_size().is_some() => format!("{name}[{index}]"),
            0 => format!("{name}[(uint){index} % (uint)n]"),
            1 => format!("{name}[clamp({index}, ({})0, n - 1)]", self.index_type),
            _ => format!("({ty})({index} >= 0 && {index} < n ? {name}[{index}] : ({ty})(0))"),
        };
        (text, ty)
    }

    pub(super) fn group_statement(&self, scope: &Scope) -> Option<String> {
        if scope.level != Level::Group {
            return None;
        }
        Some(match self.dice.below(10) {
            0 | 1 => BARRIER.into(),
            2..=4 => {
                // No jump may skip the second barrier.
                let mut inner = Scope { exits: Vec::new(), ..scope.clone() };
                inner.frozen.push(self.tile().name);
                format!("{BARRIER}\n{}{BARRIER}", self.block(&inner))
            }
            5 | 6 => self.rewrite_tile(scope)?,
            7 => self.local_atomics(scope),
            _ => self.collective(scope, "work_group", Level::Group, "n"),
        })
    }

    /// A tree reduction, a scan or a permutation, in place.
    fn rewrite_tile(&self, scope: &Scope) -> Option<String> {
        let Variable { name: t, ty, .. } = self.tile();
        if scope.frozen.contains(&t) {
            return None;
        }
        let join = |other: &str| match ty.kind {
            ScalarKind::Signed => format!("t[l] ^= {other};"),
            _ => format!("t[l] = {};", ty.settled(&format!("t[l] + {other}"))),
        };
        let (index, half) =
            (self.index_type, (self.launches.group_items() as u64).next_power_of_two() / 2);
        let steps = match self.dice.below(4) {
            0 | 1 => format!(
                "for ({index} s = {}; s > 0; s >>= 1) {{\nif (l < s && l + s < n) {}\n{BARRIER}\n}}",
                self.number(half as i64),
                join("t[l + s]"),
            ),
            2 => format!(
                "for ({index} s = 1; s < n; s *= 2) {{\n{ty} before = l >= s ? t[l - s] : ({ty})(0);\n\
                 {BARRIER}\n{}\n{BARRIER}\n}}",
                join("before"),
            ),
            _ => format!(
                "{{\n{ty} mine = t[l];\n{BARRIER}\nt[{}] = mine;\n{BARRIER}\n}}",
                self.dice.pick(&["n - 1 - l", "(l + 1) % n", "(l ^ 1) < n ? l ^ 1 : l"]),
            ),
        };
        Some(format!("{BARRIER}\n{}", steps.replace("t[", &format!("{t}["))))
    }

    fn local_atomics(&self, scope: &Scope) -> String {
        let (bins, len) = (self.name("bins"), self.dice.pick(&[1, 3, 16]));
        self.declare(&format!("local uint {bins}[{len}];"));
        let bin =
            || format!("{bins}[{}]", self.value_below(scope, self.level_up_to(Level::Item), len));
        let (operation, value) =
            (self.commutative_operation(), self.value(scope, Type::UINT, Level::Item));
        format!(
            "for (int i = l; i < {len}; i += n) {bins}[i] = 0x5555;\n{BARRIER}\n\
             if ({}) {};\n{BARRIER}\n{}\n{BARRIER}",
            self.condition(scope, Level::Item, 0),
            self.atomic_update(operation, "local", Type::UINT, &format!("&{}", bin()), &value),
            self.assign(Level::Item, &bin(), Type::UINT),
        )
    }

    /// An operand that gives one sum in whatever order it is added up, and its type.
    fn summand(&self, scope: &Scope) -> (String, Type) {
        let ty = Type { bits: self.dice.pick(&[32, 32, 64]), ..self.scalar_type() };
        match ty.kind {
            ScalarKind::Unsigned => (self.value(scope, ty, Level::Item), ty),
            _ => (
                format!(
                    "({ty})({})",
                    self.value(scope, Type { bits: 8, ..Type::INT }, Level::Item)
                ),
                ty,
            ),
        }
    }

    /// A collective of all `size` work-items that are together at the level `whole`.
    fn collective(&self, scope: &Scope, prefix: &str, whole: Level, size: &str) -> String {
        let (value, ty) = self.summand(scope);
        match self.dice.below(6) {
            0 => {
                let vote = self.dice.pick(&["any", "all"]);
                let call = format!("{prefix}_{vote}({})", self.condition(scope, Level::Item, 0));
                self.assign(whole, &format!("({call} != 0)"), Type::INT)
            }
            1 => {
                let from = self.value_below(scope, whole, 64);
                let id = |dim| format!("{from} % get_local_size({dim})");
                let ids = match whole {
                    Level::Group => (0..self.launches.dims).map(id).collect::<Vec<_>>().join(", "),
                    _ => format!("{from} % {size}"),
                };
                self.assign(whole, &format!("{prefix}_broadcast({value}, {ids})"), ty)
            }
            _ => {
                let (fold, operation) =
                    (self.dice.pick(FOLDS), self.dice.pick(&["add", "min", "max"]));
                let level = if fold == "reduce" { whole } else { Level::Item };
                self.assign(level, &format!("{prefix}_{fold}_{operation}({value})"), ty)
            }
        }
    }

    pub(super) fn sub_group_statement(&self, scope: &Scope) -> Option<String> {
        const SIZE: &str = "get_sub_group_size()";
        self.launches.sub_group.filter(|_| !scope.scattered)?;
        // Work-items that have waited for each other need not meet again at once.
        let active = || (!self.has(Feature::Waits)).then(|| self.active_collective(scope));
        if scope.level == Level::Item {
            return active();
        }
        let lane =
            || format!("(uint){} % {SIZE}", self.index(scope, self.level_up_to(Level::Item), 1));
        Some(match self.dice.below(8) {
            0 => active()?,
            1 => {
                let Variable { name, ty, .. } = self.tile();
                let element = format!("{name}[l - get_sub_group_local_id() + {}]", lane());
                let read = self.assign(Level::Item, &element, ty);
                format!("{SUB_GROUP_BARRIER}\n{read}\n{SUB_GROUP_BARRIER}")
            }
            2 | 3 => {
                let ty = self.scalar_type();
                let value = self.value(scope, ty, Level::Item);
                self.assign(Level::Item, &format!("sub_group_shuffle({value}, {})", lane()), ty)
            }
            _ => self.collective(scope, "sub_group", Level::SubGroup, SIZE),
        })
    }

    /// A collective of whichever work-items of a sub-group get here.
    fn active_collective(&self, scope: &Scope) -> String {
        let ty = self.integer_type().of_kind(ScalarKind::Unsigned);
        let value = || self.value(scope, ty, Level::Item);
        let (call, ty) = match self.dice.below(6) {
            0 | 1 => {
                let ballot = format!("sub_group_ballot({})", self.condition(scope, Level::Item, 0));
                (format!("{ballot}.xy"), Type { len: 2, ..Type::UINT })
            }
            2 => (format!("sub_group_broadcast_first({})", value()), ty),
            _ => {
                let operation = self.dice.pick(&["add", "mul", "min", "max", "and", "or", "xor"]);
                let fold = self.dice.pick(FOLDS);
                (format!("sub_group_non_uniform_{fold}_{operation}({})", value()), ty)
            }
        };
        self.assign(Level::Item, &call, ty)
    }
}
