//! Long runs of the generator of C++ programs.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Parser;
use lockstep_fuzz_cxx::{Error, Runner, campaign, generate, translation_unit};

/// Generates single-source C++, and compares each kernel with the same function on the host.
///
/// It mostly uses one core: give each of several runs its own seeds. To build a program that it
/// prints, put crates/dev/fuzz-cxx/harness on the include path.
#[derive(Parser)]
struct Arguments {
    /// The first seed
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// How many programs to check
    #[arg(long, default_value_t = 2000)]
    count: u64,
    /// The lockstep command to check [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    lockstep: Option<PathBuf>,
    /// List the failing seeds, without shrinking or showing their programs
    #[arg(long)]
    list: bool,
    /// Print the programs, and check nothing
    #[arg(long, conflicts_with = "list")]
    print: bool,
}

fn main() -> ExitCode {
    match run(Arguments::parse()) {
        Ok(failed) => ExitCode::from(u8::from(failed > 0)),
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::from(2)
        }
    }
}

/// Gives the number of findings.
fn run(Arguments { seed, count, lockstep, list, print }: Arguments) -> Result<usize, Error> {
    let seeds = seed..seed.saturating_add(count);
    if print {
        print!("{}", translation_unit(&seeds.map(generate).collect::<Vec<_>>()));
        return Ok(0);
    }
    let beside = || std::env::current_exe().unwrap_or_default().with_file_name("lockstep");
    let runner = Runner::new(&lockstep.unwrap_or_else(beside))?;
    let mut failed = 0;
    for batch in campaign(&runner, seeds) {
        let (findings, end) = batch?;
        failed += findings.len();
        for finding in findings {
            let report =
                if list { finding.summary() } else { finding.shrunk(&runner)?.to_string() };
            println!("{report}");
        }
        println!("{failed} of {} programs failed", end - seed);
    }
    Ok(failed)
}
