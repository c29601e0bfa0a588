//! Long runs of the kernel generator.

use std::error::Error;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use lockstep_fuzz::{Campaign, Case, Feature, Judge, Runner, Variant};
use lockstep_fuzz::{coverage, features, generate};

/// Kernels between two lines of progress.
const STRETCH: u64 = 500;

/// Generates valid kernels, and compares their compiled code with the interpreter and with itself.
#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many seeds to go through
    #[arg(long, default_value_t = 10_000)]
    count: u64,
    /// Pass over the seeds whose kernels lack this feature
    #[arg(long, value_name = "FEATURE")]
    with: Vec<Feature>,
    /// Pass over the seeds whose kernels have this feature
    #[arg(long, value_name = "FEATURE")]
    without: Vec<Feature>,
    /// How many processes work at once
    #[arg(long, default_value_t = 1)]
    jobs: usize,
    /// How many random variants to try, besides this machine's hot one
    #[arg(long, default_value_t = 1)]
    variants: usize,
    /// Also run each kernel on the GPU, unless it needs what that lacks
    #[arg(long)]
    gpu: bool,
    /// Also run each kernel under the checker, which must find nothing
    #[arg(long)]
    check: bool,
    /// Stop at the first failure
    #[arg(long)]
    first: bool,
    /// List the failing seeds, without shrinking or showing their kernels
    #[arg(long)]
    list: bool,
    /// Print the kernels, and check nothing
    #[arg(long, conflicts_with = "list")]
    print: bool,
    /// Run the cases in a file, in the variants of the file tests, and generate nothing
    #[arg(long, conflicts_with_all = ["seed", "count", "print"])]
    file: Option<PathBuf>,
}

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let result = match &arguments.file {
        Some(path) => arguments.run_file(path),
        None if arguments.print => arguments.print_kernels(),
        None => arguments.run_campaign(),
    };
    if let Err(error) = result {
        eprintln!("error: {error}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

impl Arguments {
    fn seeds(&self) -> impl Iterator<Item = u64> {
        (self.seed..self.seed.saturating_add(self.count)).filter(|&seed| {
            let features = features(seed);
            self.with.iter().all(|feature| features.contains(feature))
                && !self.without.iter().any(|feature| features.contains(feature))
        })
    }

    fn other_runners(&self) -> Vec<Variant> {
        let mut runners = Vec::new();
        if self.gpu {
            runners.extend([Runner::GpuPasses, Runner::Gpu]);
        }
        if self.check {
            runners.push(Runner::Checker);
        }
        runners.into_iter().map(Variant::on).collect()
    }

    fn print_kernels(&self) -> Result<(), Box<dyn Error>> {
        for seed in self.seeds() {
            writeln!(std::io::stdout(), "{}", generate(seed).source())?;
        }
        Ok(())
    }

    fn run_campaign(&self) -> Result<(), Box<dyn Error>> {
        let campaign = Campaign {
            random_variants: self.variants,
            also: self.other_runners(),
            jobs: self.jobs,
        };
        let (mut checked, mut failed, mut out) = (0, 0, std::io::stdout());
        campaign.run(self.seeds(), |finding| {
            checked += 1;
            if let Some(finding) = finding {
                failed += 1;
                let text = if self.list { finding.summary() } else { finding.shrunk().to_string() };
                writeln!(out, "{text}")?;
            }
            if checked % STRETCH == 0 {
                eprintln!("{checked} kernels so far, of which {failed} failed");
            }
            Ok(failed == 0 || !self.first)
        })?;
        if self.variants > 0 {
            eprintln!("{}", coverage());
        }
        if failed > 0 {
            return Err(format!("{failed} of {checked} kernels failed").into());
        }
        eprintln!("All {checked} kernels passed.");
        Ok(())
    }

    fn run_file(&self, path: &Path) -> Result<(), Box<dyn Error>> {
        let text = std::fs::read_to_string(path)
            .map_err(|cause| format!("cannot read `{}`: {cause}", path.display()))?;
        let sources = Case::split(&text);
        if sources.is_empty() {
            return Err(format!("`{}` has no line `// launch:`", path.display()).into());
        }
        for case in Case::build(&sources)? {
            let mut judge = Judge::new(&case)?;
            for variant in Variant::sweep().into_iter().chain(self.other_runners()) {
                // Printed first, so that a crash has a name.
                writeln!(std::io::stdout(), "{} ({variant})", case.name())?;
                judge.judge(&variant)?;
            }
        }
        Ok(())
    }
}
