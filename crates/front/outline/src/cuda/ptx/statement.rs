//! Writes statements of PTX as C++.

use super::Unread;
use super::syntax::{Instruction, Statement};

/// A row for each instruction that computes a value or has a plain effect.
const TABLE: &str = include_str!("instructions.txt");

const INTEGERS: &str = "b8 b16 b32 b64 u8 u16 u32 u64 s8 s16 s32 s64 pred";
const FLOATS: &str = "f16 f32 f64";
/// Modifiers that change nothing here, or that are looked at apart from the table.
const MODIFIERS: &str = "rn approx full ftz sync aligned uni global to ca cg cs cv lu wb wt nc weak \
    volatile relaxed acquire release acq_rel sc cta gpu sys gl v2 v4";
/// Those with which a load or a store may be meant for another thread.
const COHERENT: &str = "cg cv wt volatile relaxed acquire release";

fn is_among(word: &str, words: &str) -> bool {
    words.split_whitespace().any(|known| known == word)
}

pub fn to_cxx(statements: &[Statement]) -> Result<String, Unread> {
    let mut writer = Writer { registers: Vec::new(), has_carry: false };
    let (mut text, mut depth) = (String::from("bool carry, second;\ncell sink;\n"), 0_usize);
    let has_label =
        |name: &str| statements.iter().any(|it| matches!(it, Statement::Label(own) if own == name));
    for statement in statements {
        match statement {
            Statement::Open => (text, depth) = (text + "{\n", depth + 1),
            Statement::Close => {
                depth = depth.checked_sub(1).ok_or(Unread::Syntax("}".into()))?;
                text += "}\n";
            }
            Statement::Label(name) => text += &format!("{}:;\n", identifier(name)),
            Statement::Registers(names) => {
                text.extend(names.iter().map(|name| format!("cell {};\n", identifier(name))));
                writer.registers.extend(names.iter().cloned());
            }
            Statement::Instruction(instruction) => {
                if let Some(guard) = &instruction.guard {
                    text += &format!("if ({}) ", writer.read(guard, "pred")?);
                }
                text += &match (instruction.opcode.split('.').next(), &instruction.operands[..]) {
                    (Some("bra"), [label]) if has_label(label) => {
                        format!("goto {};\n", identifier(label))
                    }
                    _ => format!("{{ {} }}\n", writer.instruction(instruction)?),
                };
            }
        }
    }
    if depth == 0 { Ok(text) } else { Err(Unread::Syntax("{".into())) }
}

fn identifier(name: &str) -> String {
    format!("named_{}", name.replace('%', "percent_"))
}

/// An opcode, taken apart.
struct Opcode<'a> {
    whole: &'a str,
    /// Without its types and without [`MODIFIERS`].
    name: String,
    types: Vec<&'a str>,
}

impl<'a> Opcode<'a> {
    fn new(whole: &'a str) -> Self {
        let is_type = |part: &&str| is_among(part, INTEGERS) || is_among(part, FLOATS);
        let is_hint = |part: &str| part.starts_with("L1::") || part.starts_with("L2::");
        let parts =
            whole.split('.').filter(|it| !is_type(it) && !is_among(it, MODIFIERS) && !is_hint(it));
        let name = parts.collect::<Vec<_>>().join(".");
        Self { whole, name, types: whole.split('.').filter(is_type).collect() }
    }

    fn has(&self, modifiers: &str) -> bool {
        self.whole.split('.').any(|part| is_among(part, modifiers))
    }

    /// The order of its access, if that is atomic.
    fn order(&self) -> &'static str {
        match () {
            () if self.has("acquire") => "__ATOMIC_ACQUIRE",
            () if self.has("release") => "__ATOMIC_RELEASE",
            () if self.has("acq_rel") => "__ATOMIC_ACQ_REL",
            () => "__ATOMIC_RELAXED",
        }
    }

    /// The types of its operands, and the C++ for its result.
    fn row(&self) -> Option<(&'static str, &'static str)> {
        let class = match self.types.last() {
            None => "none",
            Some(ty) if is_among(ty, FLOATS) => "float",
            Some(_) => "int",
        };
        TABLE.lines().filter(|line| !line.starts_with('#')).find_map(|line| {
            let [names, classes, operands, code] = line.splitn(4, " | ").collect::<Vec<_>>()[..]
            else {
                return None;
            };
            (is_among(&self.name, names) && is_among(class, classes)).then_some((operands, code))
        })
    }
}

struct Writer {
    registers: Vec<String>,
    has_carry: bool,
}

impl Writer {
    fn instruction(
        &mut self,
        Instruction { opcode, operands, .. }: &Instruction,
    ) -> Result<String, Unread> {
        let opcode = Opcode::new(opcode);
        let takes_carry = opcode.has("addc subc madc");
        if takes_carry && !self.has_carry {
            return Err(Unread::Carry(opcode.whole.into()));
        }
        self.has_carry |= opcode.has("cc");
        let (first, last) = (opcode.types.first(), opcode.types.last());
        let mut text = format!(
            "using T = {}; using S = {}; constexpr int order = {}; ",
            first.unwrap_or(&"u32"),
            last.unwrap_or(&"u32"),
            opcode.order()
        );
        let is_list = |operand: &String| operand.starts_with('{');
        text += &match (&*opcode.name, &operands[..]) {
            ("ld" | "ldu", [values, address]) => self.access(&opcode, address, values, true)?,
            ("st", [address, values]) => self.access(&opcode, address, values, false)?,
            ("mov", [to, from]) if is_list(to) || is_list(from) => self.repack(to, from)?,
            _ => self.by_table(&opcode, operands)?,
        };
        Ok(text)
    }

    fn by_table(&self, opcode: &Opcode, operands: &[String]) -> Result<String, Unread> {
        let (types, code) = opcode.row().ok_or_else(|| Unread::Absent(opcode.whole.into()))?;
        let (result, inputs) = types.split_once('=').unwrap_or(("", types));
        let (result, inputs) = (result.trim(), inputs.split_whitespace().collect::<Vec<_>>());
        let sources = operands.get(usize::from(!result.is_empty())..).unwrap_or_default();
        if sources.len() != inputs.len() || sources.len() == operands.len() && !result.is_empty() {
            return Err(Unread::Operands(opcode.whole.into()));
        }
        let flush = if opcode.has("ftz") { "flushed" } else { "" };
        let mut text = String::new();
        for ((name, ty), source) in ('a'..).zip(inputs).zip(sources) {
            let value =
                if ty == "address" { self.address(source)? } else { self.read(source, ty)? };
            text += &format!("auto {name} = {flush}({value}); ");
        }
        if result.is_empty() {
            return Ok(format!("{text}{code};"));
        }
        let (to, other) = operands[0].split_once('|').unwrap_or((&operands[0], "_"));
        text += &format!("auto result = {flush}({result}({code})); ");
        text += &format!("put({}, result); ", self.place(to)?);
        if other != "_" {
            let second = if opcode.has("setp") { "!result" } else { "second" };
            text += &format!("put({}, {second});", self.place(other)?);
        }
        Ok(text)
    }

    fn access(
        &self,
        opcode: &Opcode,
        address: &str,
        values: &str,
        is_load: bool,
    ) -> Result<String, Unread> {
        let values = items(values);
        let mut text = format!("pack<T, {}> values; ", values.len());
        let order = if opcode.has(COHERENT) { "order" } else { "plain" };
        let (verb, address) = (if is_load { "load" } else { "store" }, self.address(address)?);
        let access = format!("{verb}<{order}>({address}, values); ");
        if is_load {
            text += &access;
        }
        for (index, value) in values.into_iter().enumerate() {
            text += &match is_load {
                true => format!("put({}, values.item[{index}]); ", self.place(value)?),
                false => format!("values.item[{index}] = {}; ", self.read(value, "T")?),
            };
        }
        Ok(if is_load { text } else { text + &access })
    }

    /// Joins registers into one, or splits one.
    fn repack(&self, to: &str, from: &str) -> Result<String, Unread> {
        let (to, from) =
            (items(to), from.starts_with('{').then(|| items(from)).unwrap_or(vec![from]));
        let mut text = format!("pack<part<T, {0}>, {0}> from; ", from.len());
        for (index, value) in from.iter().enumerate() {
            let ty = format!("part<T, {}>", from.len());
            text += &format!("from.item[{index}] = {}; ", self.read(value, &ty)?);
        }
        text += &format!("auto to = __builtin_bit_cast(pack<part<T, {0}>, {0}>, from); ", to.len());
        for (index, value) in to.into_iter().enumerate() {
            text += &format!("put({}, to.item[{index}]); ", self.place(value)?);
        }
        Ok(text)
    }

    fn place(&self, operand: &str) -> Result<String, Unread> {
        let number = operand.strip_prefix('$').map(|it| it.trim_matches(['{', '}']));
        match number.and_then(|number| number.parse::<u32>().ok()) {
            Some(number) => Ok(format!("operand[{number}]")),
            None if operand == "_" => Ok("sink".into()),
            None if self.registers.iter().any(|it| it == operand) => Ok(identifier(operand)),
            None => Err(Unread::Absent(operand.into())),
        }
    }

    fn read(&self, operand: &str, ty: &str) -> Result<String, Unread> {
        if let Some(predicate) = operand.strip_prefix('!') {
            return Ok(format!("!{}", self.read(predicate, ty)?));
        }
        match special_register(operand).or_else(|| number(operand)) {
            Some(value) => Ok(format!("immediate<{ty}>({value})")),
            None => Ok(format!("get<{ty}>({})", self.place(operand)?)),
        }
    }

    fn address(&self, operand: &str) -> Result<String, Unread> {
        let inner = operand.strip_prefix('[').and_then(|it| it.strip_suffix(']'));
        let inner = inner.ok_or_else(|| Unread::Syntax(operand.into()))?;
        let (base, offset) = inner.split_once('+').unwrap_or((inner, "0"));
        Ok(format!("get<char *>({}) + {}", self.place(base)?, self.read(offset, "s64")?))
    }
}

fn items(list: &str) -> Vec<&str> {
    let inner = list.strip_prefix('{').and_then(|it| it.strip_suffix('}'));
    inner.map_or(vec![list], |inner| inner.split(',').collect())
}

fn special_register(name: &str) -> Option<String> {
    let by_dimension = |(register, dimension): (&str, &str)| {
        let query = match register {
            "%tid" => "local_id",
            "%ntid" => "local_size",
            "%ctaid" => "group_id",
            "%nctaid" => "num_groups",
            _ => return None,
        };
        Some(format!(
            "__lockstep_{query}_{}()",
            ["x", "y", "z"].iter().position(|it| *it == dimension)?
        ))
    };
    let plain = match name {
        "WARP_SZ" => "32",
        "%laneid" => "lane()",
        "%warpid" => "__lockstep_sub_group_id()",
        "%lanemask_eq" => "1u << lane()",
        "%lanemask_lt" => "(1u << lane()) - 1",
        "%lanemask_le" => "(2u << lane()) - 1",
        "%lanemask_gt" => "~1u << lane()",
        "%lanemask_ge" => "~0u << lane()",
        _ => return name.split_once('.').and_then(by_dimension),
    };
    Some(plain.into())
}

fn number(text: &str) -> Option<String> {
    let (sign, digits) = text.strip_prefix('-').map_or(("", text), |digits| ("-", digits));
    let digits = digits.trim_end_matches('U').to_ascii_lowercase();
    let after = |prefix, radix| u64::from_str_radix(digits.strip_prefix(prefix)?, radix).ok();
    if let Some(bits) = after("0f", 16) {
        return Some(format!("{sign}__builtin_bit_cast(f32, u32({bits}ul))"));
    } else if let Some(bits) = after("0d", 16) {
        return Some(format!("{sign}__builtin_bit_cast(f64, {bits}ul)"));
    }
    match after("0x", 16).or(after("0b", 2)).or(after("0", 8)).or(after("", 10)) {
        Some(whole) => Some(format!("{sign}s64({whole}ul)")),
        None => {
            digits.parse().ok().filter(|it: &f64| it.is_finite()).map(|it| format!("{sign}{it:e}"))
        }
    }
}
