//! Locks and tickets. What they guard takes updates that commute, so it does not matter who is first.

use super::protocol::Protocol;
use super::types::Type;
use super::{Generator, Level, Scope};
use crate::draft::optional;

/// The most times that a lock is taken in a launch.
const MAX_LOCKINGS: i64 = 2000;
/// The same for tickets across groups. On a busy machine, each may cost a thread's time slice.
const MAX_TICKETS: i64 = 100;

/// The parts of one turn at a lock.
struct Turn {
    /// An expression that gives `ticket` its value before the first attempt.
    ticket: String,
    /// A condition that holds once the lock is taken.
    attempt: String,
    /// Statements that use the lock, and give it up.
    held: String,
}

impl Generator {
    pub(super) fn critical_section(&self, scope: &Scope, protocol: Protocol) -> String {
        let is_per_group = protocol.space == "local";
        let is_ticket = self.dice.one_in(3);
        let lock = self.zeroed_words("lock", protocol.space, 2, is_per_group);
        let data = self.zeroed_words("guarded", "global", 2, is_per_group);
        let update = match self.dice.below(3) {
            0 => format!("{data}[0] = {data}[0] * 3 + 1;\n"),
            _ => {
                let value = self.value(scope, Type::UINT, Level::Item);
                format!("{data}[{}] += {value};\n", self.subscript(scope, 2))
            }
        };
        let inside = protocol.after_acquiring() + &optional(&update);
        let turn = match is_ticket {
            true => self.ticket_turn(protocol, &lock, &inside),
            false => self.lock_turn(protocol, &lock, &inside),
        };

        let limit = if is_ticket && !is_per_group { MAX_TICKETS } else { MAX_LOCKINGS };
        let limit = limit / (scope.repeats + 1);
        let (mut takers, mut count) = self.takers(scope);
        if count > limit {
            takers += &format!(" && g % {} == 0", self.launches.items() / limit + 1);
            count = limit;
        }
        if let Some(prefix) = self.gathering(scope).filter(|_| self.dice.one_in(5)) {
            let Turn { ticket, attempt, held } = turn;
            return format!(
                "bool done = !({takers});\nconst uint ticket = done ? 0 : {ticket};\n\
                 while (!{prefix}_all(done)) if (!done && {attempt}) {{\n{held}done = true;\n}}\n"
            );
        }
        let repeat = match self.dice.pick(&[1, 2, limit, limit]).min(limit / count) {
            1 => String::new(),
            turns => format!("for (int turn = 0; turn < {}; turn++) ", self.number(turns)),
        };
        format!("if ({takers}) {repeat}{{\n{}}}\n", self.take(turn))
    }

    /// Who takes a lock, and how many they are at most.
    fn takers(&self, scope: &Scope) -> (String, i64) {
        let groups = self.launches.groups().iter().product();
        match (self.dice.below(5), self.launches.sub_group) {
            (0..=2, Some(size)) => {
                let sub_groups = (self.launches.group_items() - 1) / size + 1;
                ("get_sub_group_local_id() == 0".into(), groups * sub_groups)
            }
            (0 | 3, _) if self.launches.has_groups => ("l == 0".into(), groups),
            (1, _) => (self.condition(scope, Level::Item, 0), self.launches.items()),
            _ => ("1".into(), self.launches.items()),
        }
    }

    fn lock_turn(&self, protocol: Protocol, lock: &str, inside: &str) -> Turn {
        let mut attempt = self.try_lock(protocol, lock);
        if self.dice.one_in(4) {
            attempt = format!("({} == 0 && {attempt})", self.poll(protocol, lock));
        }
        let held = format!("{inside}{}", self.publish(protocol, lock, "0"));
        Turn { ticket: "0".into(), attempt, held }
    }

    fn ticket_turn(&self, protocol: Protocol, lock: &str, inside: &str) -> Turn {
        let serving = format!("({lock} + 1)");
        let pass_on = match self.dice.below(2) {
            0 => self.publish(protocol, &serving, "ticket + 1"),
            _ => format!("{}{};\n", protocol.before_releasing(), protocol.increment(&serving)),
        };
        Turn {
            ticket: protocol.increment(lock),
            attempt: format!("({} == ticket)", self.poll(protocol, &serving)),
            held: format!("{inside}{pass_on}"),
        }
    }

    /// The lock is used after the loop that waits for it, or within that.
    fn take(&self, Turn { ticket, attempt, held }: Turn) -> String {
        let rest = match self.dice.below(6) {
            0 => format!("for (;;) if ({attempt}) {{\n{held}break;\n}}\n"),
            1 => format!(
                "for (bool done = false; !done;) if ({attempt}) {{\n{held}done = true;\n}}\n"
            ),
            _ => self.spin_until(&attempt) + &held,
        };
        optional(&format!("const uint ticket = {ticket};\n")) + &rest
    }
}
