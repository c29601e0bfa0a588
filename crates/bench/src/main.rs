//! Lockstep's benchmark: a plain OpenCL client that runs verified workloads on several drivers.
//! This crate is internal to Lockstep.

mod drivers;
mod measure;
mod workloads;

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use clap::Parser;

use drivers::Driver;
use measure::Times;
use workloads::{WORKLOADS, Workload};

/// Times verified OpenCL workloads on Lockstep and on other drivers, side by side.
///
/// Cold is from source text to the first result; steady is the median launch after that. A ratio
/// is the best other driver's time over Lockstep's, so above 1 Lockstep is faster.
#[derive(Parser)]
struct Options {
    /// A driver to compare with: a library, an .icd file or a folder of those [default: all in
    /// /etc/OpenCL/vendors]
    #[arg(long, value_name = "NAME=PATH[,VAR=VALUE...]")]
    peer: Vec<Driver>,
    /// Compare with no other driver
    #[arg(long, conflicts_with = "peer")]
    alone: bool,
    /// Run only the workloads of this name or class
    #[arg(long, value_name = "WORD")]
    only: Vec<String>,
    /// Use tiny problems, which check the answers but say nothing about speed
    #[arg(long)]
    quick: bool,
    #[arg(long, hide = true)]
    worker: Option<String>,
}

impl Options {
    fn items(&self, workload: &Workload) -> usize {
        if self.quick { 2048 } else { workload.items }
    }
}

fn main() -> ExitCode {
    let options = Options::parse();
    let worker = WORKLOADS.iter().find(|workload| Some(workload.name) == options.worker.as_deref());
    match worker.map_or_else(|| compare(&options), |workload| work(&options, workload)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn work(options: &Options, workload: &Workload) -> Result<(), Box<dyn Error>> {
    let problem = (workload.problem)(&mut fastrand::Rng::with_seed(1), options.items(workload));
    let duration = Duration::from_millis(if options.quick { 0 } else { 600 });
    let Times { cold, steady } = measure::measure(workload, &problem, duration)?;
    println!("{cold} {steady}");
    Ok(())
}

fn compare(options: &Options) -> Result<(), Box<dyn Error>> {
    let named =
        |workload: &Workload, word: &String| workload.name == word || workload.class == word;
    if let Some(word) = options.only.iter().find(|word| !WORKLOADS.iter().any(|w| named(w, word))) {
        let names: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).collect();
        return Err(
            format!("no workload or class is called `{word}`; try {}", names.join(", ")).into()
        );
    }
    let chosen =
        |w: &&Workload| options.only.is_empty() || options.only.iter().any(|word| named(w, word));
    let peers = if options.peer.is_empty() && !options.alone {
        Driver::installed()
    } else {
        options.peer.clone()
    };
    let drivers = [vec![Driver::lockstep()?], peers].concat();

    println!(
        "{:<12}{:<12}{:<12}{:>10}{:>12}{:>12}  answer",
        "workload", "class", "driver", "cold ms", "steady ms", "M items/s"
    );
    let (mut ratios, mut failures) = (Vec::new(), 0);
    for workload in WORKLOADS.iter().filter(chosen) {
        let mut results = Vec::new();
        for driver in &drivers {
            let result = driver.measure(workload.name, options.quick)?;
            print!("{:<12}{:<12}{:<12}", workload.name, workload.class, driver.name);
            match &result {
                Ok(Times { cold, steady }) => {
                    let rate = options.items(workload) as f64 / steady / 1e6;
                    println!("{:>10.1}{:>12.3}{rate:>12.1}  verified", cold * 1e3, steady * 1e3);
                }
                Err(why) => println!("FAILED: {why}"),
            }
            results.push(result.ok());
        }
        failures += usize::from(results[0].is_none());
        if let Some(ratio) = ratio(&results) {
            println!("{:<24}{:<12}{:>9.2}x{:>11.2}x", "", "ratio", ratio.cold, ratio.steady);
            ratios.push(ratio);
        }
    }
    if !ratios.is_empty() {
        let mean = |part: fn(&Times) -> f64| {
            (ratios.iter().map(|ratio| part(ratio).ln()).sum::<f64>() / ratios.len() as f64).exp()
        };
        let label = format!("geometric mean of {} ratios", ratios.len());
        println!(
            "{label:<36}{:>9.2}x{:>11.2}x",
            mean(|ratio| ratio.cold),
            mean(|ratio| ratio.steady)
        );
    }
    if failures == 0 {
        Ok(())
    } else {
        Err(format!("Lockstep failed {failures} of the workloads").into())
    }
}

/// The best of the others' times over the first's.
fn ratio(results: &[Option<Times>]) -> Option<Times> {
    let ours = results[0]?;
    let best = |part: fn(&Times) -> f64| results[1..].iter().flatten().map(part).reduce(f64::min);
    Some(Times { cold: best(|t| t.cold)? / ours.cold, steady: best(|t| t.steady)? / ours.steady })
}
