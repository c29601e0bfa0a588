//! Decides whether a variant of a case is right.

use std::collections::HashMap;

use crate::{Case, Failure, Outcome, Runner, Variant};

/// Knows what a case must compute.
///
/// That is what the interpreter computes. But where rounding is left open, it is what the first
/// variant for the same processor computed.
pub struct Judge<'a> {
    case: &'a Case,
    interpreted: Vec<Outcome>,
    /// By the processor's name and the launch's number.
    first_seen: HashMap<(String, usize), Outcome>,
}

impl<'a> Judge<'a> {
    /// Interprets the case, which also shows that it is safe to run.
    pub fn new(case: &'a Case) -> Result<Self, Failure> {
        Ok(Self { case, interpreted: case.interpret()?, first_seen: HashMap::new() })
    }

    /// Runs the case in a variant. Wrong code can crash this process, and so does a hang.
    pub fn judge(&mut self, variant: &Variant) -> Result<(), Failure> {
        let case = self.case;
        let outcomes = match variant.runner {
            runner if case.skips(runner) => return Ok(()),
            Runner::Cpu => return self.judge_on_cpu(variant),
            Runner::Checker => {
                let (findings, outcomes) = case.check()?;
                if let Some(finding) = findings.first() {
                    return Err(Failure::Finding(finding.report(|_, _| None)));
                }
                outcomes
            }
            Runner::Gpu => case.run_on_gpu()?,
            Runner::GpuPasses => case.interpret_gpu_passes()?,
        };
        if !case.is_relaxed {
            for (launch, found) in outcomes.iter().enumerate() {
                compare(case, launch, found, &self.interpreted[launch])?;
            }
        }
        Ok(())
    }

    fn judge_on_cpu(&mut self, variant: &Variant) -> Result<(), Failure> {
        let (case, target) = (self.case, &variant.settings.target);
        if variant.streams {
            case.check_fences(target)?;
        }
        for (launch, found) in case.run_on_cpu(variant)? {
            let expected = if case.is_relaxed {
                let key = (target.cpu().to_owned(), launch);
                self.first_seen.entry(key).or_insert_with(|| found.clone())
            } else {
                &self.interpreted[launch]
            };
            compare(case, launch, &found, expected)?;
        }
        Ok(())
    }
}

fn compare(case: &Case, launch: usize, found: &Outcome, expected: &Outcome) -> Result<(), Failure> {
    let sides = found.0.iter().zip(&expected.0);
    for (buffer, (found, expected)) in case.launches[launch].buffers.iter().zip(sides) {
        if let Some(byte) = found.iter().zip(expected).position(|(x, y)| x != y) {
            let (buffer, offset) = (buffer.name.clone(), byte / 8 * 8);
            let [found, expected] =
                [found, expected].map(|bytes| bytes[offset..].iter().take(8).copied().collect());
            return Err(Failure::Difference { launch, buffer, offset, found, expected });
        }
    }
    Ok(())
}
