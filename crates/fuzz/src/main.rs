//! Long runs of the kernel generator.

use std::process::ExitCode;

use clap::Parser;
use lockstep_fuzz::{Runner, Variant, campaign};

/// Kernels between two lines of progress.
const STRETCH: u64 = 200;

/// Generates valid kernels, and compares compiled code with the interpreter.
///
/// It uses one core: give each of several runs its own seeds.
#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many kernels to check
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// How many random lane widths and CPUs to try, besides this machine's default
    #[arg(long, default_value_t = 1)]
    variants: usize,
    /// Also run each kernel on the GPU, unless its sub-groups are too large for that
    #[arg(long)]
    gpu: bool,
    /// Also run each kernel under the checker, which must find nothing
    #[arg(long)]
    check: bool,
    /// List the failing seeds, without shrinking or showing their kernels
    #[arg(long)]
    list: bool,
    /// Print the kernels, and check nothing
    #[arg(long, conflicts_with = "list")]
    print: bool,
}

fn main() -> ExitCode {
    let Arguments { seed, count, variants, gpu, check, list, print } = Arguments::parse();
    let seeds = seed..seed.saturating_add(count);
    if print {
        seeds.for_each(|seed| println!("{}", lockstep_fuzz::generate(seed).source()));
        return ExitCode::SUCCESS;
    }
    let runners = [(gpu, Runner::GpuPasses), (gpu, Runner::Gpu), (check, Runner::Checker)];
    let also: Vec<_> = runners.into_iter().filter(|it| it.0).map(|it| Variant::on(it.1)).collect();
    let mut failed = 0;
    for first in seeds.clone().step_by(STRETCH as usize) {
        let end = seeds.end.min(first.saturating_add(STRETCH));
        for finding in campaign(first..end, variants, &also) {
            failed += 1;
            println!("{}", if list { finding.summary() } else { finding.shrunk().to_string() });
        }
        println!("{failed} of {} kernels failed", end - seed);
    }
    ExitCode::from(u8::from(failed > 0))
}
