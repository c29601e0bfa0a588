//! The ways to spell an acquire and a release on a `uint`.

use super::Generator;

/// How work-items that wait for each other use their words.
#[derive(Clone, Copy)]
pub struct Protocol {
    style: Style,
    /// Where the words are.
    pub space: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    /// OpenCL 1's atomics, which programs rely on to order memory.
    Old,
    /// The same, with `mem_fence`.
    OldFenced,
    /// The same, but flags are read and written as volatile.
    Volatile,
    /// Acquire and release.
    Ordered,
    Sequential,
    /// Relaxed atomics between fences.
    Fenced,
}

impl Protocol {
    /// Comes between a wait and the accesses that it guards.
    pub fn after_acquiring(self) -> String {
        self.fence("acquire")
    }

    pub fn before_releasing(self) -> String {
        self.fence("release")
    }

    /// An expression that adds 1, and gives the old value.
    pub fn increment(self, word: &str) -> String {
        match self.is_old() {
            true => format!("atomic_inc({word})"),
            false => self.call("fetch_add", word, ", 1u", &["acq_rel"]),
        }
    }

    fn is_old(self) -> bool {
        matches!(self.style, Style::Old | Style::OldFenced | Style::Volatile)
    }

    fn scope(self) -> &'static str {
        if self.space == "local" { "memory_scope_work_group" } else { "memory_scope_device" }
    }

    fn fence(self, order: &str) -> String {
        let flags = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE";
        match self.style {
            Style::OldFenced | Style::Volatile => format!("mem_fence({flags});\n"),
            Style::Fenced => {
                format!(
                    "atomic_work_item_fence({flags}, memory_order_{order}, {});\n",
                    self.scope()
                )
            }
            _ => String::new(),
        }
    }

    /// One of OpenCL 2's atomics. `orders` are those that it needs if it stands alone.
    fn call(self, name: &str, word: &str, operands: &str, orders: &[&str]) -> String {
        let arguments = format!("(volatile {} atomic_uint *){word}{operands}", self.space);
        if self.style == Style::Sequential {
            return format!("atomic_{name}({arguments})");
        }
        let order = |order: &&str| match self.style {
            Style::Fenced => ", memory_order_relaxed".to_owned(),
            _ => format!(", memory_order_{order}"),
        };
        let orders: String = orders.iter().map(order).collect();
        format!("atomic_{name}_explicit({arguments}{orders}, {})", self.scope())
    }
}

impl Generator {
    pub(super) fn protocol(&self, space: &'static str) -> Protocol {
        use Style::{Fenced, Old, OldFenced, Ordered, Sequential, Volatile};
        let style = self.dice.pick(&[Old, Old, OldFenced, Volatile, Ordered, Sequential, Fenced]);
        // It is a race by the letter.
        if style == Volatile {
            self.skip("checker");
        }
        Protocol { style, space }
    }

    /// An expression that reads a word, and acquires.
    pub(super) fn poll(&self, protocol: Protocol, word: &str) -> String {
        match (protocol.style, self.dice.below(3)) {
            (Style::Volatile, _) => format!("*(volatile {} uint *){word}", protocol.space),
            (Style::Old | Style::OldFenced, 0) => format!("atomic_cmpxchg({word}, 0, 0)"),
            (Style::Old | Style::OldFenced, _) => {
                format!("atomic_{}({word}, 0)", self.dice.pick(&["add", "or", "max"]))
            }
            (_, 0) => protocol.call("fetch_or", word, ", 0u", &["acquire"]),
            _ => protocol.call("load", word, "", &["acquire"]),
        }
    }

    /// Statements that release, and write a word.
    pub(super) fn publish(&self, protocol: Protocol, word: &str, value: &str) -> String {
        let store = match protocol.style {
            Style::Volatile => format!("*(volatile {} uint *){word} = {value}", protocol.space),
            Style::Old | Style::OldFenced if value == "0" && self.dice.one_in(3) => {
                format!("atomic_{}({word}, 0)", self.dice.pick(&["and", "min"]))
            }
            Style::Old | Style::OldFenced => format!("atomic_xchg({word}, {value})"),
            _ => {
                let name = self.dice.pick(&["store", "store", "exchange"]);
                protocol.call(name, word, &format!(", (uint)({value})"), &["release"])
            }
        };
        format!("{}{store};\n", protocol.before_releasing())
    }

    /// A condition that sets a word to 1, and holds if it was 0.
    pub(super) fn try_lock(&self, protocol: Protocol, word: &str) -> String {
        let old = match (protocol.is_old(), self.dice.below(3)) {
            (true, 0) => format!("atomic_cmpxchg({word}, 0, 1)"),
            (true, _) => format!("atomic_{}({word}, 1)", self.dice.pick(&["xchg", "xchg", "or"])),
            (false, 0) => {
                let name = format!("compare_exchange_{}", self.dice.pick(&["strong", "weak"]));
                let call = protocol.call(&name, word, ", &free, 1u", &["acquire", "relaxed"]);
                return format!("({{ uint free = 0; {call}; }})");
            }
            (false, _) => {
                let name = self.dice.pick(&["exchange", "exchange", "fetch_or"]);
                protocol.call(name, word, ", 1u", &["acquire"])
            }
        };
        format!("({old} == 0)")
    }
}
