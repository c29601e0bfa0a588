//! Functions that call themselves and each other, and large ones that are called from many places.

use super::{Generator, Level, Scope, Type};

impl Generator {
    /// Defines a few functions, and calls them at this place, in loops and under conditions.
    pub(super) fn calls(&self, scope: &Scope) -> String {
        let word = || self.expression(scope, Type::UINT, Level::Item, 1);
        let total = self.name("total");
        self.declare(&format!("uint {total} = 0;"));
        self.observe(&total, Type::UINT);
        let is_recursive = !self.dice.one_in(4);
        let names = if is_recursive { self.recursive_functions() } else { self.large_function() };
        let call = || {
            let name = &names[self.dice.within(0..=names.len() as i64 - 1) as usize];
            let call = format!("{name}({} % 4, {total} + {}, &{total})", word(), word());
            let call = format!("{{ uint found = {call}; {total} += found; }}\n");
            match self.dice.within(0..=3) {
                0 => format!("if ({} & 1) {call}", word()),
                1 => format!("for (uint turn = {} % 3; turn; turn--) {call}", word()),
                _ => call,
            }
        };
        let count = if is_recursive { self.dice.within(1..=3) } else { 6 };
        (0..count).map(|_| call()).collect()
    }

    /// A kernel with a twin is in its program twice, and they share these.
    pub(super) fn function_definitions(&self) -> String {
        let (guard, text) = (format!("FUNCTIONS_{}", self.seed), self.functions.borrow());
        if text.is_empty() {
            String::new()
        } else {
            format!("#ifndef {guard}\n#define {guard}\n{text}#endif\n")
        }
    }

    /// Each calls any of them with a lower depth.
    fn recursive_functions(&self) -> Vec<String> {
        let names: Vec<_> = (0..self.dice.within(1..=3)).map(|_| self.function_name()).collect();
        let mut text: String = names.iter().map(|name| format!("{};\n", signature(name))).collect();
        for name in &names {
            let steps: String = (0..self.dice.within(1..=3)).map(|_| self.step(&names)).collect();
            text += &format!(
                "{} {{\nuint own[3] = {{x, 5, depth}}, y = x * 7;\n{steps}return x + y + own[x % 3];\n}}\n",
                signature(name)
            );
        }
        *self.functions.borrow_mut() += &text;
        names
    }

    fn step(&self, names: &[String]) -> String {
        let name = &names[self.dice.within(0..=names.len() as i64 - 1) as usize];
        let target = self.dice.pick(&["outer", "own + 1", "own + x % 3"]);
        let call = format!("{name}(depth - 1, x ^ y, {target})");
        let step = match self.dice.within(0..=4) {
            0 => format!("for (uint i = x % 3; i; i--) y += i * {call};"),
            1 => format!("{{ if (x & 2) return y - {call}; }}"),
            2 => format!("x = y & 4 ? {call} : x + 1;"),
            3 => format!("{{ uint found = {call}; *outer += found; }}"),
            _ => format!("{{ uint found = {call}; own[y % 3] ^= found; }}"),
        };
        format!("if (depth) {step}\n")
    }

    fn large_function(&self) -> Vec<String> {
        let name = self.function_name();
        let round = "x = (x ^ x >> 7) * 33 + (x >> 3) - depth; x += (x << 9) ^ (x >> 11); \
                     x = (x | 5) * (x >> 2) + 1; x ^= (x + 3) * (x - 7) + (x << 1) + (x >> 5);";
        *self.functions.borrow_mut() += &format!(
            "__attribute__((noinline)) {} {{\nTIMES_16({round})\n\
             for (; depth; depth--) *outer += x >> depth;\nreturn x;\n}}\n",
            signature(&name)
        );
        vec![name]
    }

    /// Kernels of different seeds may share a program.
    fn function_name(&self) -> String {
        self.name(&format!("function_{}_", self.seed))
    }
}

fn signature(name: &str) -> String {
    format!("uint {name}(uint depth, uint x, private uint *outer)")
}
