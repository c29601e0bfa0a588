//! Lockstep's benchmark: a plain OpenCL client that runs verified workloads on several drivers.
//! This crate is internal to Lockstep.

mod chart;
mod drivers;
mod measure;
mod report;
mod sycl;
mod workloads;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;
use std::{env, fs};

use clap::Parser;

use drivers::Driver;
use measure::Times;
use report::{Row, Table};
use workloads::{Language, WORKLOADS, Workload};

/// Times verified OpenCL and SYCL workloads on Lockstep and on other drivers, side by side.
///
/// Cold is from source text to the first result; steady is the median launch after that. A ratio
/// is the best other driver's time or peak memory over Lockstep's, so above 1 Lockstep is ahead.
///
/// SYCL programs are built beforehand: for Lockstep by `lockstep c++`, and for the others by the
/// DPC++ whose folder LOCKSTEP_DPCPP names. Without it they run on Lockstep alone.
#[derive(Parser)]
struct Options {
    /// A driver to compare with: a library, an .icd file or a folder of those [default: all in
    /// /etc/OpenCL/vendors]
    #[arg(long, value_name = "NAME=PATH[,VAR=VALUE...]")]
    peer: Vec<Driver>,
    /// Compare with no other driver
    #[arg(long, conflicts_with = "peer")]
    alone: bool,
    /// Run only the workloads of this name, class or set (tuning, held-out)
    #[arg(long, value_name = "WORD")]
    only: Vec<String>,
    /// Give Lockstep code that was compiled ahead of time, and count that as no part of cold
    #[arg(long)]
    aot: bool,
    /// Use tiny problems, which check the answers but say nothing about speed
    #[arg(long)]
    quick: bool,
    /// Make each problem so many times larger, as a GPU needs: a power of two
    #[arg(long, default_value_t = 1, conflicts_with = "quick", value_parser = power_of_two)]
    scale: usize,
    /// Draw the steady ratios in an SVG file
    #[arg(long, value_name = "FILE", conflicts_with = "alone")]
    chart: Option<PathBuf>,
    #[arg(long, hide = true)]
    worker: Option<String>,
    #[arg(long, hide = true)]
    binary: Option<PathBuf>,
}

fn power_of_two(text: &str) -> Result<usize, &'static str> {
    let is_valid = |number: &usize| number.is_power_of_two() && *number <= 64;
    text.parse().ok().filter(is_valid).ok_or("expected a power of two up to 64")
}

impl Options {
    fn items(&self, workload: &Workload) -> usize {
        if self.quick { 2048 } else { workload.items * self.scale }
    }

    fn duration(&self) -> Duration {
        Duration::from_millis(if self.quick { 0 } else { 600 })
    }

    fn workloads(&self) -> Result<Vec<&'static Workload>, String> {
        let unknown = |word: &&String| !WORKLOADS.iter().any(|workload| workload.is_called(word));
        if let Some(word) = self.only.iter().find(unknown) {
            let names: Vec<_> = WORKLOADS.iter().map(|workload| workload.name).collect();
            return Err(format!(
                "no workload, class or set is called `{word}`; try {}",
                names.join(", ")
            ));
        }
        let chosen = |workload: &&Workload| {
            self.only.is_empty() || self.only.iter().any(|word| workload.is_called(word))
        };
        Ok(WORKLOADS.iter().filter(chosen).collect())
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
    let Language::OpenCl(problem) = workload.language else {
        return Err("a SYCL program is its own worker".into());
    };
    let problem = problem(&mut fastrand::Rng::with_seed(1), options.items(workload));
    let binary = options.binary.as_ref().map(fs::read).transpose()?;
    let Times { cold, steady, slowest } =
        measure::measure(workload, &problem, binary.as_deref(), options.duration())?;
    println!("{cold} {steady} {slowest}");
    Ok(())
}

fn compare(options: &Options) -> Result<(), Box<dyn Error>> {
    let workloads = options.workloads()?;
    let peers = if options.peer.is_empty() && !options.alone {
        Driver::installed()
    } else {
        options.peer.clone()
    };
    let drivers = [vec![Driver::lockstep()?], peers].concat();

    let table = Table::begin(&drivers);
    let mut rows = Vec::new();
    for workload in workloads {
        let row = run(options, workload, &drivers)?;
        table.print(&row);
        rows.push(row);
    }
    report::summarize(&rows);
    if let Some(path) = &options.chart {
        let chart = chart::draw(&rows).ok_or("there is no ratio to draw: no peer gave a time")?;
        fs::write(path, chart).map_err(|why| format!("cannot write {}: {why}", path.display()))?;
    }
    match rows.iter().filter(|row| row.ours().is_none()).count() {
        0 => Ok(()),
        failures => Err(format!("Lockstep failed {failures} of the workloads").into()),
    }
}

/// Runs one workload on Lockstep, which is the first driver, and then on the peers.
fn run(
    options: &Options,
    workload: &'static Workload,
    drivers: &[Driver],
) -> Result<Row, Box<dyn Error>> {
    let (items, folder) = (options.items(workload), tempfile::tempdir()?);
    let mut programs = Vec::new();
    match workload.language {
        Language::OpenCl(_) => {
            for _ in drivers {
                let mut worker = Command::new(env::current_exe()?);
                let size = format!("--scale={}", options.scale);
                worker.args([
                    "--worker",
                    workload.name,
                    if options.quick { "--quick" } else { &size },
                ]);
                if options.aot && programs.is_empty() {
                    worker.arg("--binary").arg(compile_ahead(workload, folder.path())?);
                }
                programs.push(Ok(worker));
            }
        }
        Language::Sycl => {
            let source = sycl::Source::write(workload, folder.path())?;
            let mut built = vec![source.build_with_lockstep(options.aot)?];
            if let Some(dpcpp) = env::var_os("LOCKSTEP_DPCPP").filter(|_| drivers.len() > 1) {
                built.resize(drivers.len(), source.build_with_dpcpp(dpcpp.as_ref())?);
            }
            let command = |path| sycl::command(path, items, options.duration());
            programs.extend(built.into_iter().map(|program| program.map(command)));
        }
    }
    let mut costs = Vec::new();
    for (driver, program) in drivers.iter().zip(programs) {
        let result = match program {
            Ok(program) => driver.measure(program)?,
            Err(why) => Err(why),
        };
        let tell = |why: &String| eprintln!("{} failed on {}: {why}", workload.name, driver.name);
        costs.push(result.inspect_err(tell).ok());
    }
    Ok(Row { workload, items, costs })
}

/// Makes a program binary with the compiler beside this program.
fn compile_ahead(workload: &Workload, folder: &Path) -> Result<PathBuf, Box<dyn Error>> {
    let [source, binary] = ["kernel.cl", "kernel.bin"].map(|name| folder.join(name));
    fs::write(&source, workload.source)?;
    let mut compiler = Command::new(env::current_exe()?.with_file_name("lockstep"));
    compiler.args(["compile", "--emit=binary", "--options", measure::BUILD_OPTIONS, "-o"]);
    let status = compiler.args([&binary, &source]).status()?;
    if status.success() {
        Ok(binary)
    } else {
        Err(format!("cannot compile {}", workload.name).into())
    }
}
