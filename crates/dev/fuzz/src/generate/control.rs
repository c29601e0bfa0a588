//! Statements and control flow.

use super::index::Index;
use super::types::{ScalarKind, Type};
use super::{Generator, Level, Scope, Variable};
use crate::draft::optional;

/// The most times that a work-item runs one statement.
const MAX_REPEATS: i64 = 60;

impl Scope {
    /// Makes `statement` lead to the end of this scope instead of wherever it led before.
    fn with_exit(mut self, statement: &str) -> Self {
        self.exits.retain(|(exit, _)| exit != statement);
        if self.scattered || self.level < Level::Item {
            self.exits.push((statement.into(), self.level));
        }
        self
    }
}

impl Generator {
    pub(super) fn statement(&self, scope: &Scope) -> String {
        self.budget.set(self.budget.get() - 1);
        if let Some(statement) = self.feature_statement(scope) {
            return optional(&(statement + "\n"));
        }
        let may_nest = self.budget.get() > 0;
        let may_loop = may_nest && scope.repeats < MAX_REPEATS / 2;
        let chosen = match self.dice.below(32) {
            0..=3 if may_nest => Some(self.branch(scope)),
            4..=7 if may_loop => Some(self.counted_loop(scope)),
            8 if may_nest => Some(self.switch(scope)),
            9 if may_loop => Some(self.jumps(scope)),
            10..=12 => self.exit(scope),
            13..=17 if self.launches.has_groups => self.group_statement(scope),
            18..=20 => self.sub_group_statement(scope),
            21..=26 => Some(self.store(scope)),
            27..=29 => Some(self.pattern(scope)),
            _ => None,
        };
        optional(&(chosen.unwrap_or_else(|| self.update(scope)) + "\n"))
    }

    pub(super) fn block(&self, scope: &Scope) -> String {
        let more = (0..self.dice.below(4)).take_while(|_| self.budget.get() > 0);
        self.statement(scope) + &more.map(|_| self.statement(scope)).collect::<String>()
    }

    /// A variable that may take a value of this level.
    fn target(&self, level: Level) -> Variable {
        let mut variables = self.variables.borrow().clone();
        variables.retain(|variable| variable.level >= level);
        self.dice.pick(&variables)
    }

    fn update(&self, scope: &Scope) -> String {
        let variable = self.target(scope.level);
        self.combine(&variable, &self.value(scope, variable.ty, variable.level))
    }

    /// Keeps a value in some variable. `level` covers both the value and the place.
    pub(super) fn assign(&self, level: Level, value: &str, ty: Type) -> String {
        let variable = self.target(level);
        self.combine(&variable, &self.reshape(value, ty, variable.ty))
    }

    /// Most often keeps something of the old value, so that earlier statements still count.
    fn combine(&self, Variable { name, ty, .. }: &Variable, value: &str) -> String {
        let operator = match ty.kind {
            _ if self.dice.one_in(4) => "=",
            ScalarKind::Signed => "^=",
            _ => "+=",
        };
        format!("{name} {operator} {value};")
    }

    /// The scope under a decision of this level. If it is divergent, either jumps may leave it or
    /// it may hold collectives of the active work-items.
    fn enter(&self, scope: &Scope, level: Level) -> Scope {
        let mut inner = Scope { level: scope.level.max(level), ..scope.clone() };
        if inner.level == Level::Item && !inner.scattered {
            inner.exits.clear();
            inner.scattered = self.launches.sub_group.is_none() || self.dice.one_in(2);
        }
        inner
    }

    fn exit(&self, scope: &Scope) -> Option<String> {
        let mut exits = scope.exits.clone();
        exits.retain(|&(_, level)| level >= scope.level);
        // The innermost come last, and are the most telling.
        let (exit, level) = exits.iter().rev().find(|_| self.dice.one_in(2))?;
        let condition = self.condition(scope, self.level_up_to(*level), 1);
        let last = optional(&self.update(&Scope { level: *level, ..scope.clone() }));
        Some(format!("if ({condition}) {{\n{last}\n{exit}\n}}"))
    }

    fn branch(&self, scope: &Scope) -> String {
        let level = self.dice.pick(&[Level::Group, self.level_up_to(Level::Item), Level::Item]);
        let (condition, inner) = (self.condition(scope, level, 1), self.enter(scope, level));
        let then = format!("if ({condition}) {{\n{}}}", self.block(&inner));
        if self.dice.one_in(2) { then } else { format!("{then} else {{\n{}}}", self.block(&inner)) }
    }

    fn switch(&self, scope: &Scope) -> String {
        let level = self.level_up_to(Level::Item);
        let mut inner = self.enter(scope, level);
        inner.scattered |= inner.level == Level::Item;
        let inner = inner.with_exit("break;");
        let cases = self.dice.within(1..=3);
        let mut text = format!("switch ({}) {{\n", self.value_below(scope, level, cases + 2));
        for case in 0..=cases {
            let is_default = case == cases && self.dice.one_in(2);
            let label = if is_default { "default".into() } else { format!("case {case}") };
            let end = self.dice.pick(&["break;\n", "break;\n", ""]);
            text += &optional(&format!("{label}:;\n{}{end}", self.statement(&inner)));
        }
        text + "}"
    }

    /// The scope of a loop's body, which is at least as divergent as its trip count.
    fn enter_loop(&self, scope: &Scope, level: Level, trips: i64) -> Scope {
        let divergence = self.dice.pick(&[level, self.level_up_to(Level::Item)]);
        let inner = self.enter(scope, level.max(divergence));
        Scope { repeats: (scope.repeats + 1) * trips - 1, ..inner }
    }

    fn counted_loop(&self, scope: &Scope) -> String {
        let (i, ty) = (self.name("i"), self.index_type);
        let level = self.dice.pick(&[Level::Group, self.level_up_to(Level::Item)]);
        let trips = self.dice.pick(&[2, 3, 4, 5, 8, 17]).min(MAX_REPEATS / (scope.repeats + 1));
        let bound = match self.dice.below(5) {
            0 | 1 => self.number(trips),
            2 => self.changing(trips - 2..=trips).text,
            _ => format!("({ty}){}", self.value_below(scope, level, trips + 1)),
        };
        let mut counter = Index::below(&i, trips, level);
        let (head, foot) = match self.dice.below(8) {
            0 => (format!("for ({ty} {i} = {bound}; {i}-- > 0;) {{"), "}".into()),
            1 => {
                let again = self.condition(scope, level, 0);
                (
                    format!("{{\n{ty} {i} = 0;\ndo {{"),
                    format!("}} while (++{i} < {bound} && {again});\n}}"),
                )
            }
            2 | 3 => {
                // Strides over a range, as the work-items of a group or a grid do together.
                let start = self.index(scope, level, 0);
                let step = start.max + 1;
                counter.max = (step * trips - self.dice.below(step)).min(20_000) - 1;
                let [end, step] = [counter.max + 1, step].map(|value| self.number(value));
                (format!("for ({ty} {i} = {start}; {i} < {end}; {i} += {step}) {{"), "}".into())
            }
            _ => (format!("for ({ty} {i} = 0; {i} < {bound}; {i}++) {{"), "}".into()),
        };
        let mut inner =
            self.enter_loop(scope, level, trips).with_exit("continue;").with_exit("break;");
        inner.counters.push(counter);
        format!("{head}\n{}{foot}", self.block(&inner))
    }

    /// Blocks that jump to each other at will, which makes loops with several entries.
    fn jumps(&self, scope: &Scope) -> String {
        let (fuel, label) = (self.name("fuel"), self.name("at"));
        let (level, blocks) = (self.level_up_to(Level::Item), self.dice.within(2..=3));
        let trips = self.dice.within(2..=4).min(MAX_REPEATS / (scope.repeats + 1));
        let mut inner = self.enter_loop(scope, level, trips);
        inner.scattered |= inner.level == Level::Item;
        let inner = inner.with_exit(&format!("goto {label}_end;"));
        let jump = || {
            let condition = self.condition(scope, self.level_up_to(level), 0);
            let to = self.dice.below(blocks);
            optional(&format!("if ({condition} && --{fuel} > 0) goto {label}_{to};\n"))
        };
        let block = |index| format!("{label}_{index}:;\n{}{}", self.statement(&inner), jump());
        let (entry, body) = (jump(), (0..blocks).map(block).collect::<String>());
        format!("{{\nint {fuel} = {trips};\n{entry}{body}{label}_end:;\n}}")
    }
}
