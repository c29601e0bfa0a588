//! Looks at the code between the stages, for tests and for `LOCKSTEP_DUMP`.

use lockstep_ir::{Dialect, Function, verify_function};

use crate::Error;

/// What to do after each stage. By default that is nothing.
#[derive(Default)]
pub struct Trace {
    /// Runs the verifier.
    pub verifies: bool,
    /// Keeps a copy of the code in `outputs`.
    pub keeps: bool,
    /// In the order in which the stages ran. Those that follow a choice run once for each option.
    pub outputs: Vec<Output>,
}

/// The code after a stage.
pub struct Output {
    /// The stage's name.
    pub stage: &'static str,
    /// One function, or one for each region.
    pub functions: Vec<Function>,
}

impl Trace {
    pub(crate) fn after<'a>(
        &mut self,
        stage: &'static str,
        dialect: Dialect,
        functions: impl IntoIterator<Item = &'a Function> + Clone,
    ) -> Result<(), Error> {
        if self.keeps {
            self.outputs.push(Output {
                stage,
                functions: functions.clone().into_iter().cloned().collect(),
            });
        }
        if self.verifies {
            for function in functions {
                let verdict = verify_function(function, dialect);
                verdict.map_err(|fault| Error::Stage { stage, fault: fault.into() })?;
            }
        }
        Ok(())
    }
}
