//! Atomics whose result does not depend on who comes first, with and without a memory order.

use super::types::Type;
use super::{Feature, Generator, Level, Scope};
use crate::draft::optional;

const ORDERS: &[&str] = &["relaxed", "acquire", "release", "acq_rel", "seq_cst"];
const RELEASING_ORDERS: &[&str] = &["release", "release", "seq_cst"];
const WIDE_SCOPES: &[&str] = &["device", "device", "all_svm_devices"];

impl Generator {
    pub(super) fn atomic(&self, scope: &Scope) -> String {
        let ty = Type { bits: self.dice.pick(&[32, 32, 64]), ..self.integer_type() };
        let buffer = |len| self.parameter(&format!("global {ty} *"), "counts", len * ty.bytes());
        let value = || self.value(scope, ty, Level::Item);
        let operation = self.commutative_operation();
        let update = |place: &str| self.atomic_update(operation, "global", ty, place, &value());
        match self.dice.below(6) {
            0 => {
                let place = format!("{} + g", buffer(self.launches.items()));
                let call = match self.dice.below(3) {
                    0 => format!("atom_cmpxchg({place}, {}, {})", value(), value()),
                    1 => format!("atom_xchg({place}, {})", value()),
                    _ => update(&place),
                };
                self.assign(Level::Item, &call, ty)
            }
            // Who gets which ticket is open, but the set of tickets is not.
            1 => {
                let counts = buffer(2);
                let ticket = format!("({ty})((ulong)atom_inc({counts}) * 2654435761u)");
                format!("atom_xor({counts} + 1, {ticket});")
            }
            2 => self.float_sum(scope),
            _ => {
                let len = self.dice.pick(&[1, 2, 7, 64]);
                update(&format!("{} + {}", buffer(len), self.subscript(scope, len))) + ";"
            }
        }
    }

    /// Small whole numbers add up exactly in any order. Half of the sums are loops of exchanges.
    fn float_sum(&self, scope: &Scope) -> String {
        let (ty, bits, size) = self.dice.pick(&[("float", "uint", 4), ("double", "ulong", 8)]);
        let sums = self.parameter(&format!("global {ty} *"), "sums", format!("{} zeros", 3 * size));
        let place = format!("{sums} + {}", self.subscript(scope, 3));
        let term = format!("({ty})({} & 7)", self.value(scope, Type::UINT, Level::Item));
        let (name, sign) = self.dice.pick(&[("add", '+'), ("add", '+'), ("sub", '-')]);
        let order = self.dice.pick(&["relaxed", "relaxed", "seq_cst"]);
        let plain = format!(
            "atomic_fetch_{name}_explicit((global atomic_{ty} *)sum, term, memory_order_{order})"
        );
        let exchange = format!(
            "atom_cmpxchg((volatile global {bits} *)sum, seen, as_{bits}(as_{ty}(seen) {sign} term))"
        );
        let read = format!("as_{bits}(*(volatile global {ty} *)sum)");
        let tested = match self.dice.below(6) {
            0 => format!("{bits} seen; do seen = {read}; while ({exchange} != seen)"),
            1 => format!(
                "{bits} seen; {bits} found = {read}; do {{ seen = found; found = {exchange}; }} while (found != seen)"
            ),
            2 => format!(
                "{ty} seen = 0; while (!atomic_compare_exchange_weak_explicit((global atomic_{ty} *)sum, \
                 &seen, seen {sign} term, memory_order_{order}, memory_order_relaxed))"
            ),
            _ => plain.clone(),
        };
        if tested != plain {
            // Its first read is a race, however harmless.
            self.skip("checker");
        }
        format!(
            "{{\nglobal {ty} *sum = {place};\nconst {ty} term = {term};\ntwin({tested}, {plain});\n}}"
        )
    }

    pub(super) fn commutative_operation(&self) -> &'static str {
        self.dice.pick(&["add", "add", "sub", "min", "max", "and", "or", "xor"])
    }

    /// A call that combines `value` into the integer at `pointer`.
    pub(super) fn atomic_update(
        &self,
        operation: &str,
        space: &str,
        ty: Type,
        pointer: &str,
        value: &str,
    ) -> String {
        if !self.has(Feature::Orders) && !self.dice.one_in(8) {
            return format!("atom_{operation}({pointer}, {value})");
        }
        let order = if self.has(Feature::Orders) { self.dice.pick(ORDERS) } else { "relaxed" };
        let scope = if space == "local" { "work_group" } else { self.dice.pick(WIDE_SCOPES) };
        format!(
            "atomic_fetch_{operation}_explicit(({} atomic_{ty} *)({pointer}), ({ty})({value}), \
             memory_order_{order}, memory_scope_{scope})",
            self.dice.pick(&[space, space, "generic"]),
        )
    }

    /// Writes memory, and tells whoever may be watching.
    pub(super) fn ordering(&self, scope: &Scope) -> String {
        let reach = format!("memory_scope_{}", self.dice.pick(WIDE_SCOPES));
        let order = self.dice.pick(RELEASING_ORDERS);
        let raise = |order: &str| {
            let flags = self.parameter("global atomic_uint *", "flags", 4 * self.launches.items());
            let name = self.dice.pick(&["store", "store", "exchange", "fetch_add"]);
            format!("atomic_{name}_explicit({flags} + g, 1u, memory_order_{order}, {reach});")
        };
        let signal = match self.dice.below(5) {
            0 => format!(
                "atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_{order}, {reach});\n{}",
                raise("relaxed"),
            ),
            1 if self.launches.has_groups && scope.level == Level::Group => format!(
                "work_group_barrier(CLK_GLOBAL_MEM_FENCE, {reach});\nif (l == 0) {}",
                raise(self.dice.pick(&["relaxed", order])),
            ),
            2 => self.atomic(scope),
            _ => raise(order),
        };
        format!("{}\n{signal}\n", optional(&self.store(scope)))
    }
}
