//! Loops that wait for another work-item.
//!
//! A work-item waits only for one that has started or is in its own group.

use super::group::BARRIER;
use super::protocol::Protocol;
use super::types::Type;
use super::{Generator, Level, Scope};
use crate::draft::optional;

impl Generator {
    pub(super) fn wait(&self, scope: &Scope) -> String {
        // GPUs do not promise that a waiting work-item lets another run.
        self.skip("gpu");
        let is_local = self.launches.has_groups && self.dice.one_in(3);
        let protocol = self.protocol(if is_local { "local" } else { "global" });
        // A flag is raised once, and the whole group must come to raise it.
        let may_signal =
            self.launches.has_groups && scope.level == Level::Group && scope.repeats == 0;
        let wait = if may_signal && self.dice.one_in(3) {
            self.signals(scope, protocol)
        } else {
            self.critical_section(scope, protocol)
        };
        // Barriers and collectives are what ties work-items together.
        let meeting = || {
            let statement = match self.dice.below(6) {
                0 => self.sub_group_statement(scope),
                1 if self.launches.has_groups && scope.level == Level::Group => {
                    Some(BARRIER.into())
                }
                _ => None,
            };
            statement.map_or(String::new(), |statement| optional(&(statement + "\n")))
        };
        format!("{}{wait}{}", meeting(), meeting())
    }

    /// A pointer to words that start as zeros, and are shared by a group or else by all.
    pub(super) fn zeroed_words(
        &self,
        prefix: &str,
        space: &str,
        len: i64,
        is_per_group: bool,
    ) -> String {
        if space == "local" {
            let name = self.name(prefix);
            self.declare(&format!(
                "local uint {name}[{len}];\n\
                 for (int i = l; i < {len}; i += n) {name}[i] = 0;\n{BARRIER}"
            ));
            return name;
        }
        let sets = if is_per_group { self.launches.groups().iter().product() } else { 1 };
        let ty = self.dice.pick(&["global uint *", "global uint *", "volatile global uint *"]);
        let name = self.parameter(ty, prefix, format!("{} zeros", 4 * len * sets));
        if is_per_group { format!("({name} + {} * {len})", self.group_number()) } else { name }
    }

    pub(super) fn spin_until(&self, condition: &str) -> String {
        match self.dice.below(4) {
            0 => {
                let label = self.name("again");
                format!("{label}: if (!{condition}) goto {label};\n")
            }
            1 => format!("for (;;) if ({condition}) break;\n"),
            _ => format!("while (!{condition}) {{}}\n"),
        }
    }

    /// The members of a group each write a value and raise a flag, and read another's.
    fn signals(&self, scope: &Scope, protocol: Protocol) -> String {
        let (members, me, count) = match self.launches.sub_group {
            Some(_) if self.dice.one_in(2) => {
                ("get_sub_group_local_id() == 0", "get_sub_group_id()", "get_num_sub_groups()")
            }
            _ => ("1", "l", "n"),
        };
        let [flags, data] = ["flags", "data"].map(|prefix| {
            self.zeroed_words(prefix, protocol.space, self.launches.group_items(), true)
        });
        let wait_for = |flag: &str, value: &str| {
            let has_come = format!("({} == {value})", self.poll(protocol, flag));
            self.spin_until(&has_come) + &protocol.after_acquiring()
        };
        let write = format!("{data}[me] = mine;\n");
        let send = write.clone() + &self.publish(protocol, &format!("({flags} + me)"), "1");
        let read = format!("mine = mine * 3 + {data}[other];\n");
        let receive = wait_for(&format!("({flags} + other)"), "1") + &read;
        let anyone =
            ["(me + 1) % count", "(me + count - 1) % count", "count - 1 - me", "count / 2"];
        let (other, steps) = match self.dice.below(4) {
            0 => (self.dice.pick(&anyone), send + &receive),
            // All arrive at one counter, as at a barrier.
            1 => {
                let arrive =
                    format!("{}{};\n", protocol.before_releasing(), protocol.increment(&flags));
                (self.dice.pick(&anyone), write + &arrive + &wait_for(&flags, "count") + &read)
            }
            // A value is handed on, so each waits before it sends.
            _ => {
                let other = self.dice.pick(&["me - 1", "me + 1", "me / 2", "0", "count - 1"]);
                (other, format!("if (other < count && other != me) {{\n{receive}}}\n{send}"))
            }
        };
        format!(
            "if ({members}) {{\nconst uint me = {me}, count = {count}, other = {other};\n\
             uint mine = {};\n{steps}{}\n}}\n",
            self.value(scope, Type::UINT, Level::Item),
            self.assign(Level::Item, "mine", Type::UINT),
        )
    }
}
