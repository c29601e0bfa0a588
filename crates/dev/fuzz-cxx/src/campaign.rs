//! Checks many seeds, and narrows a failure down to one small program.

use std::fmt;
use std::ops::Range;

use crate::runner::Failure;
use crate::{Error, Program, Runner, generate, translation_unit};

/// Programs in one source file, which share the time that SYCL's headers take to compile.
const BATCH: u64 = 50;

const LEVELS: [&str; 5] = ["-O2", "-O0", "-O1", "-O3", "-Os"];

/// A program that fails, or several that fail only together.
pub struct Finding {
    programs: Vec<Program>,
    failure: Failure,
}

/// The optimization level depends on the seed alone, and is the same for a whole batch.
fn level(programs: &[Program]) -> &'static str {
    LEVELS[(programs[0].seed / BATCH) as usize % LEVELS.len()]
}

/// Checks the programs of `seeds`, and gives the findings of one batch at a time with the seed that
/// follows it.
pub fn campaign(
    runner: &Runner,
    seeds: Range<u64>,
) -> impl Iterator<Item = Result<(Vec<Finding>, u64), Error>> {
    let mut first = seeds.start;
    std::iter::from_fn(move || {
        let end = (first - first % BATCH).saturating_add(BATCH).min(seeds.end);
        let programs: Vec<_> = (first..end).map(generate).collect();
        first = end;
        (!programs.is_empty()).then(|| Ok((search(runner, &programs)?, end)))
    })
}

fn search(runner: &Runner, programs: &[Program]) -> Result<Vec<Finding>, Error> {
    if programs.is_empty() {
        return Ok(Vec::new());
    }
    let Some(failure) = runner.check(programs, level(programs))? else { return Ok(Vec::new()) };
    let findings = match programs {
        [_] => Vec::new(),
        _ => search_parts(runner, programs, failure.seed)?,
    };
    if findings.is_empty() {
        return Ok(vec![Finding { programs: programs.to_vec(), failure }]);
    }
    Ok(findings)
}

/// The program that was running is the likely cause, but one program can spoil its whole file.
fn search_parts(
    runner: &Runner,
    programs: &[Program],
    suspect: Option<u64>,
) -> Result<Vec<Finding>, Error> {
    let (suspects, others): (Vec<_>, Vec<_>) =
        programs.iter().cloned().partition(|program| Some(program.seed) == suspect);
    let mut findings = search(runner, &suspects)?;
    if findings.is_empty() {
        let (front, back) = programs.split_at(programs.len() / 2);
        findings = search(runner, front)?;
        findings.extend(search(runner, back)?);
    } else {
        findings.extend(search(runner, &others)?);
    }
    Ok(findings)
}

impl Finding {
    /// The finding without each statement that its failure does not need.
    pub fn shrunk(mut self, runner: &Runner) -> Result<Self, Error> {
        let mut index = 0;
        while let [program] = self.programs.as_slice()
            && let Some(smaller) = program.without(index)
        {
            let programs = vec![smaller];
            match runner.check(&programs, level(&programs))? {
                Some(failure) if failure.step == self.failure.step => {
                    self = Self { programs, failure };
                }
                _ => index += 1,
            }
        }
        Ok(self)
    }

    /// The seeds and the failure, without the source.
    pub fn summary(&self) -> String {
        let seeds: Vec<_> = self.programs.iter().map(|program| program.seed.to_string()).collect();
        let Failure { step, message, .. } = &self.failure;
        let headline = message.lines().take(2).collect::<Vec<_>>().join(" ");
        format!("seed {} ({}): {step}: {headline}", seeds.join(", "), level(&self.programs))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "// {}\n{}", self.summary(), translation_unit(&self.programs))
    }
}
