//! The results, as a Markdown table that also reads well in a terminal.

use crate::drivers::{Cost, Driver};
use crate::workloads::{HELD_OUT, Language, Workload};

pub struct Row {
    pub workload: &'static Workload,
    pub items: usize,
    /// For each driver that was tried, Lockstep first; `None` if it failed.
    pub costs: Vec<Option<Cost>>,
}

impl Row {
    pub fn label(&self) -> String {
        let mark = if matches!(self.workload.language, Language::Sycl) { " (SYCL)" } else { "" };
        format!("{}{mark}", self.workload.name)
    }

    pub fn ours(&self) -> Option<Cost> {
        self.costs[0]
    }

    /// The best of the peers' costs over Lockstep's.
    pub fn ratio(&self) -> Option<Cost> {
        let (ours, peers) = (self.ours()?, &self.costs[1..]);
        let best = |part: fn(&Cost) -> f64| peers.iter().flatten().map(part).reduce(f64::min);
        Some(Cost {
            cold: best(|t| t.cold)? / ours.cold,
            steady: best(|t| t.steady)? / ours.steady,
            slowest: best(|t| t.slowest)? / ours.slowest,
            memory: best(|t| t.memory)? / ours.memory,
        })
    }
}

/// Prints rows as they come, so the headings fix the widths.
pub struct Table {
    widths: Vec<usize>,
    drivers: usize,
}

impl Table {
    /// These columns come first and are aligned left. The rest hold numbers.
    const WORDS: [&str; 2] = ["workload       ", "class     "];

    pub fn begin(drivers: &[Driver]) -> Self {
        let mut headings = Self::WORDS.map(String::from).to_vec();
        headings
            .extend(drivers.iter().map(|driver| format!("{} ms", driver.name.replace('|', "\\|"))));
        headings.extend(["M items/s", "cold ms", "slowest ms", "peak MB"].map(String::from));
        if drivers.len() > 1 {
            headings.extend(["steady ratio", "cold ratio", "memory ratio"].map(String::from));
        }
        let widths = headings.iter().map(|heading| heading.chars().count().max(7)).collect();
        let table = Self { widths, drivers: drivers.len() };
        let rule = |(column, &width): (usize, &usize)| {
            "-".repeat(width - 1) + if column < Self::WORDS.len() { "-" } else { ":" }
        };
        table.line(headings);
        table.line(table.widths.iter().enumerate().map(rule).collect());
        table
    }

    pub fn print(&self, row: &Row) {
        let mut cells = vec![row.label(), row.workload.class.into()];
        cells.extend((0..self.drivers).map(|driver| match row.costs.get(driver) {
            Some(Some(cost)) => format!("{:.3}", cost.steady * 1e3),
            Some(None) => "FAILED".into(),
            None => String::new(),
        }));
        if let Some(Cost { cold, steady, slowest, memory }) = row.ours() {
            cells.extend(
                [row.items as f64 / steady / 1e6, cold * 1e3, slowest * 1e3, memory / 1e6]
                    .map(|n| format!("{n:.1}")),
            );
        }
        if let Some(Cost { cold, steady, memory, .. }) = row.ratio() {
            cells.extend([steady, cold, memory].map(|ratio| format!("{ratio:.2}x")));
        }
        self.line(cells);
    }

    fn line(&self, mut cells: Vec<String>) {
        cells.resize(self.widths.len(), String::new());
        for (column, (cell, &width)) in cells.iter().zip(&self.widths).enumerate() {
            if column < Self::WORDS.len() {
                print!("| {cell:<width$} ");
            } else {
                print!("| {cell:>width$} ");
            }
        }
        println!("|");
    }
}

pub fn summarize(rows: &[Row]) {
    println!(
        "\nEach time is of a verified answer. The columns from M items/s to peak MB are Lockstep's."
    );
    let held_out = || rows.iter().filter(|row| row.workload.set == HELD_OUT);
    if held_out().count() < rows.len() {
        print_mean("all", rows.iter());
    }
    print_mean(HELD_OUT, held_out());
}

fn print_mean<'a>(label: &str, rows: impl Iterator<Item = &'a Row>) {
    let ratios: Vec<_> = rows.filter_map(Row::ratio).collect();
    let count = ratios.len();
    let mean = |part: fn(&Cost) -> f64| {
        (ratios.iter().map(|ratio| part(ratio).ln()).sum::<f64>() / count as f64).exp()
    };
    if count > 0 {
        let (steady, cold) = (mean(|ratio| ratio.steady), mean(|ratio| ratio.cold));
        let memory = mean(|ratio| ratio.memory);
        let means = format!("{steady:.2}x steady, {cold:.2}x cold, {memory:.2}x memory");
        println!("- Geometric mean, {label} ({count}): {means}");
    }
}
