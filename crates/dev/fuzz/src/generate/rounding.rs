//! Floats whose rounding is open: contraction, approximate functions, and sums across work-items.
//!
//! Every value stays finite, so that the code is valid under `-cl-fast-relaxed-math` too.

use super::group::FOLDS;
use super::types::{ScalarKind, Type};
use super::{Generator, Level, Scope};
use crate::draft::{optional, replaceable};

/// Build options, each with whether NaNs, infinities and the signs of zeros keep their meaning.
pub const RELAXATIONS: &[(&str, bool)] = &[
    ("", true),
    ("", true),
    ("-cl-mad-enable", true),
    ("-cl-denorms-are-zero", true),
    ("-cl-fast-relaxed-math", false),
    ("-cl-fast-relaxed-math", false),
];

/// What the expressions of one chain are made from.
struct Chain {
    ty: Type,
    /// A buffer with an element for each work-item.
    input: String,
    /// An integer argument from 1 up. It also bounds a loop, so a hot variant knows it.
    count: String,
}

impl Generator {
    /// Takes a value, `f`, through a few steps, and stores it.
    pub(super) fn rounded_chain(&self, scope: &Scope) -> String {
        let (bits, len) = (self.dice.pick(&[32, 32, 32, 64]), self.dice.pick(&[1, 1, 1, 1, 2, 4]));
        let ty = Type { kind: ScalarKind::Float, bits, len };
        let bytes = self.launches.items() * ty.bytes();
        let buffer = |prefix| self.parameter(&format!("global {ty} *"), prefix, bytes);
        let chain = Chain { ty, input: buffer("in"), count: self.changing(1..=9).text };
        let step = || {
            let bound = self.dice.pick(&["f /= 1 + fabs(f)", "f -= floor(f)", "f = fmin(f, 64)"]);
            format!("f = {};\n{bound};\nf = fmax(f, -64);\n", self.finite(&chain, 2))
        };
        let mut text = format!("{ty} f = {}[g];\n", chain.input);
        for _ in 0..self.dice.pick(&[1, 1, 2]) {
            let statement = match self.dice.below(5) {
                0 => format!("if ({}) {{\n{}}}\n", self.condition(scope, Level::Item, 0), step()),
                1 | 2 => step() + &self.float_collective(scope, ty),
                _ => step(),
            };
            text += &optional(&statement);
        }
        if self.dice.one_in(3) {
            text += &optional(&self.row_sum(ty.scalar()));
        }
        let looped = if self.dice.one_in(2) { step() } else { "f *= 0.7f;\n".into() };
        text += &optional(&format!("for (int i = 0; i < {}; i++) {{\n{looped}}}\n", chain.count));
        format!("{text}{}[g] = {};\n", buffer("floats"), self.finite(&chain, self.dice.below(3)))
    }

    /// Adds up a row of the work-item's own, which relaxed math allows to be regrouped.
    fn row_sum(&self, ty: Type) -> String {
        let length = self.changing(1..=70);
        let bytes = self.launches.items() * length.max * ty.bytes();
        let rows = self.parameter(&format!("global {ty} *"), "in", bytes);
        let (count, element) = (length.text, format!("{rows}[x * {} + i]", length.max));
        let shared = format!("{rows}[i]");
        let factor = self.dice.pick(&["1", "0.3f", &element, &shared]);
        format!(
            "{{\n{ty} sum = 0;\nfor (int i = 0; i < {count}; i++) sum += {element} * {factor};\n\
             f += sum / (1 + fabs(sum));\n}}\n"
        )
    }

    fn float_collective(&self, scope: &Scope, ty: Type) -> String {
        let fold = |prefix| format!("f = {prefix}_{}_add(f * 0.01f);\n", self.dice.pick(FOLDS));
        (ty.len == 1).then(|| self.gathering(scope)).flatten().map_or(String::new(), fold)
    }

    /// No leaf is above 4,096, and no operation does more than multiply two and add a third.
    fn finite(&self, chain: &Chain, depth: i64) -> String {
        let Chain { ty, count, .. } = chain;
        if depth == 0 {
            return self.finite_leaf(chain);
        }
        let operand = || self.finite(chain, self.dice.pick(&[0, depth - 1]));
        // Some variants can work out the whole product beforehand, and others cannot.
        let factors = || match self.dice.one_in(3) {
            true => [(); 2].map(|()| self.uniform_leaf(chain)),
            false => [operand(), operand()],
        };
        let positive = || format!("(fabs({}) + ({ty})(0.3f))", operand());
        let modest = || format!("clamp({}, ({ty})(-3), ({ty})(3))", operand());
        let pick = |choices| self.dice.pick::<&str>(choices);
        let text = match self.dice.below(16) {
            0..=3 => {
                let [x, y] = factors();
                format!("({x} * {y} {} {})", pick(&["+", "-"]), operand())
            }
            4 => format!("({} - {})", operand(), factors().join(" * ")),
            5..=7 => format!("({} {} {})", operand(), pick(&["+", "+", "-", "*", "*"]), operand()),
            8 | 9 => {
                let [x, y] = factors();
                format!("{}({x}, {y}, {})", pick(&["mad", "mad", "fma", "mix"]), operand())
            }
            10 => format!("({} / {})", operand(), positive()),
            11 => format!("({} / ({ty})({count}))", operand()),
            12 if ty.bits == 32 => {
                let name = pick(&["exp", "sin", "cos", "log2", "rsqrt", "recip"]);
                format!("{}_{name}({} + 3.3f)", pick(&["native", "half"]), modest())
            }
            12 | 13 => format!("{}({})", pick(&["sqrt", "rsqrt", "log", "cbrt"]), positive()),
            14 => format!("{}({})", pick(&["exp", "exp2", "sin", "cos", "tanh", "atan"]), modest()),
            _ => match self.dice.below(4) {
                0 => format!("({ty})(dot({}, {}))", operand(), operand()),
                1 => format!("hypot({}, {})", operand(), operand()),
                2 => format!("ldexp({}, (int){count})", operand()),
                _ => format!(
                    "pown({}, ({})({count} % 4))",
                    modest(),
                    Type { len: ty.len, ..Type::INT }
                ),
            },
        };
        replaceable(&text, "f")
    }

    fn finite_leaf(&self, chain: &Chain) -> String {
        let Chain { ty, input, .. } = chain;
        match self.dice.below(12) {
            0..=4 => "f".into(),
            5 => format!("{input}[{}]", self.dice.pick(&["g", "g", "0"])),
            6 => format!("({ty})(x)"),
            // The last two are about as small as a normal float can be.
            7 => format!("({ty})({})", self.dice.pick(&["0", "1", "-1", "2", "2e-38f", "1e-39f"])),
            _ => self.uniform_leaf(chain),
        }
    }

    fn uniform_leaf(&self, Chain { ty, count, .. }: &Chain) -> String {
        match self.dice.below(7) {
            0..=2 => format!("({ty})({count})"),
            3 if self.launches.has_groups => format!("({ty})(n)"),
            _ => format!("({ty})({:?}f)", self.dice.within(-40..=40) as f32 / 10.0),
        }
    }
}
