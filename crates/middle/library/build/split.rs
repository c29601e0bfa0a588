//! Cuts a module, as LLVM prints it, into items that can be put together in any combination.
//!
//! Whatever is numbered across a module has to go: attribute groups and the odds of branches are
//! spelled out or dropped, and other metadata is dropped.

use std::collections::HashMap;

use crate::format::{ItemKind, symbols_in};

/// What `ELEMENTWISE` in `library.h` comes to.
const ELEMENTWISE_MARK: &str = " section \"elementwise\"";

pub struct Item {
    pub kind: ItemKind,
    pub text: String,
}

/// The module's functions and variables, with their names.
pub fn items(module: &str) -> Vec<(String, Item)> {
    let groups: HashMap<_, _> = module.lines().filter_map(attribute_group).collect();
    let nodes = module.lines().filter_map(|line| line.strip_prefix('!')?.split_once(" = "));
    let nodes: HashMap<_, _> = nodes.collect();
    let mut items = Vec::new();
    let mut lines = module.lines();
    while let Some(line) = lines.next() {
        let (kind, text) = if line.starts_with("declare ") {
            (ItemKind::Declaration, header(line, &groups) + "\n")
        } else if let Some(rest) = line.strip_prefix("define ") {
            let is_elementwise = line.contains(ELEMENTWISE_MARK);
            let rest = without(rest, &["internal ", " {", ELEMENTWISE_MARK]);
            let body = lines
                .by_ref()
                .take_while(|&line| line != "}")
                .filter_map(|line| instruction(line, &nodes));
            let body: String = body.map(|line| line + "\n").collect();
            let text = format!("define linkonce_odr {} {{\n{body}}}\n", header(&rest, &groups));
            (if is_elementwise { ItemKind::Elementwise } else { ItemKind::Definition }, text)
        } else if let Some(rest) = line.strip_prefix('@') {
            // An `@` in a table of bytes would read as the start of a name.
            (ItemKind::Definition, format!("@{}\n", rest.replace('@', "\\40")))
        } else {
            continue;
        };
        let name = symbols_in(line).next().expect("every item has a name");
        items.push((name.to_owned(), Item { kind, text }));
    }
    items
}

/// Reads `attributes #0 = { ... }`, leaving out the quoted attributes, which concern a target.
fn attribute_group(line: &str) -> Option<(&str, &str)> {
    let (number, list) = line.strip_prefix("attributes #")?.split_once(" = {")?;
    Some((number, list.split(['"', '}']).next()?.trim_end()))
}

fn header(line: &str, groups: &HashMap<&str, &str>) -> String {
    let line = without(line, &["dso_local ", " local_unnamed_addr", "noundef "]);
    match line.rsplit_once(" #") {
        Some((signature, number)) => [signature, groups[number]].concat(),
        None => line,
    }
}

fn instruction(line: &str, nodes: &HashMap<&str, &str>) -> Option<String> {
    let node = line.split_once(", !prof !").and_then(|(_, rest)| rest.split(',').next());
    let odds = node.map_or(String::new(), |node| format!(", !prof {}", nodes[node]));
    let end = [", !", " #", ";"].iter().filter_map(|mark| line.find(mark)).min();
    let line = line[..end.unwrap_or(line.len())].trim();
    (!line.is_empty()).then(|| without(line, &["tail ", "noundef "]) + &odds)
}

fn without(text: &str, words: &[&str]) -> String {
    words.iter().fold(text.to_owned(), |text, word| text.replace(word, ""))
}
