//! Finds items in the build's output, which is searched where it lies.

use crate::format::ItemKind;

static ITEMS: &str = include_str!(concat!(env!("OUT_DIR"), "/items.ll"));
static INDEX: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/index.bin"));

/// One function or table.
pub struct Item {
    pub name: &'static str,
    pub kind: ItemKind,
    pub text: &'static str,
}

pub fn find(name: &str) -> Option<Item> {
    let position = entries().binary_search_by_key(&name, |entry| item(entry).name).ok()?;
    Some(item(&entries()[position]))
}

pub fn items() -> impl Iterator<Item = Item> {
    entries().iter().map(item)
}

fn entries() -> &'static [[[u8; 4]; 2]] {
    INDEX.as_chunks().0.as_chunks().0
}

fn item(entry: &[[u8; 4]; 2]) -> Item {
    let [start, end] = entry.map(|offset| u32::from_le_bytes(offset) as usize);
    let kind = [ItemKind::Definition, ItemKind::Elementwise]
        .into_iter()
        .find(|&kind| kind as u8 == ITEMS.as_bytes()[start])
        .unwrap_or(ItemKind::Declaration);
    let (name, text) = ITEMS[start + 1..end].split_once('\n').unwrap_or_default();
    Item { name, kind, text }
}
