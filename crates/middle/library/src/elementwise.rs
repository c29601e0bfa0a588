//! Writes a vector overload as one call of the scalar overload for each element.

use crate::format::ItemKind;
use crate::store;

/// The Itanium code and the LLVM name of each element type.
const ELEMENTS: [(&str, &str); 11] = [
    ("c", "i8"),
    ("h", "i8"),
    ("s", "i16"),
    ("t", "i16"),
    ("i", "i32"),
    ("j", "i32"),
    ("l", "i64"),
    ("m", "i64"),
    ("Dh", "half"),
    ("f", "float"),
    ("d", "double"),
];

#[derive(Clone, Copy)]
struct Param {
    code: &'static str,
    element: &'static str,
    /// `None` for a scalar, which every call receives.
    length: Option<u32>,
}

impl Param {
    fn llvm_type(self) -> String {
        match self.length {
            Some(length) => format!("<{length} x {}>", self.element),
            None => self.element.to_owned(),
        }
    }
}

/// The definition of `symbol`, if that is a vector overload of an elementwise function.
pub fn vector_overload(symbol: &str) -> Option<String> {
    let (name, params) = demangle(symbol)?;
    let mut lengths = params.iter().filter_map(|param| param.length);
    let length = lengths.next().filter(|&first| lengths.all(|other| other == first))?;
    // A conversion repeats the length in its name.
    let name = match name.starts_with("convert_") {
        true => name.split_once(&length.to_string()).map(|(head, tail)| [head, tail].concat())?,
        false => name.to_owned(),
    };
    let codes: String = params.iter().map(|param| param.code).collect();
    let scalar = store::find(&format!("_Z{}{name}{codes}", name.len()))
        .filter(|item| item.kind == ItemKind::Elementwise)?;
    let element = scalar.text.split_once(" @")?.0.rsplit(' ').next()?;
    Some(write(symbol, &params, length, scalar.name, element))
}

fn write(symbol: &str, params: &[Param], length: u32, scalar: &str, element: &str) -> String {
    let result = format!("<{length} x {element}>");
    let list: Vec<_> = params
        .iter()
        .enumerate()
        .map(|(p, param)| format!("{} %p{p}", param.llvm_type()))
        .collect();
    let mut text = format!(
        "define linkonce_odr spir_func {result} @{symbol}({}) convergent nounwind {{\n",
        list.join(", ")
    );
    let mut so_far = "poison".to_owned();
    for index in 0..length {
        let mut arguments = list.clone();
        for (p, param) in params.iter().enumerate().filter(|(_, param)| param.length.is_some()) {
            text += &format!("  %p{p}.{index} = extractelement {}, i32 {index}\n", list[p]);
            arguments[p] = format!("{} %p{p}.{index}", param.element);
        }
        text += &format!(
            "  %e{index} = call spir_func {element} @{scalar}({})\n  \
             %r{index} = insertelement {result} {so_far}, {element} %e{index}, i32 {index}\n",
            arguments.join(", ")
        );
        so_far = format!("%r{index}");
    }
    text + &format!("  ret {result} {so_far}\n}}\n")
}

/// The name and parameters of a function that takes only scalars and vectors.
fn demangle(symbol: &str) -> Option<(&str, Vec<Param>)> {
    let (name_length, rest) = number(symbol.strip_prefix("_Z")?)?;
    let (name, mut rest) = rest.split_at_checked(name_length as usize)?;
    let mut params = Vec::new();
    // `S_`, `S0_` and so on repeat the vector types that came before.
    let mut vectors = Vec::new();
    while !rest.is_empty() {
        let param;
        if let Some(substitution) = rest.strip_prefix('S') {
            let digits;
            (digits, rest) = substitution.split_once('_')?;
            let index =
                if digits.is_empty() { 0 } else { usize::from(digits.parse::<u8>().ok()?) + 1 };
            param = *vectors.get(index)?;
        } else if let Some(vector) = rest.strip_prefix("Dv") {
            let (length, after) = number(vector).filter(|(length, _)| (2..=16).contains(length))?;
            (param, rest) = element(after.strip_prefix('_')?, Some(length))?;
            vectors.push(param);
        } else {
            (param, rest) = element(rest, None)?;
        }
        params.push(param);
    }
    Some((name, params))
}

fn number(text: &str) -> Option<(u32, &str)> {
    let (digits, rest) = text.split_at(text.find(|c: char| !c.is_ascii_digit())?);
    Some((digits.parse().ok()?, rest))
}

fn element(text: &str, length: Option<u32>) -> Option<(Param, &str)> {
    ELEMENTS.into_iter().find_map(|(code, element)| {
        Some((Param { code, element, length }, text.strip_prefix(code)?))
    })
}
