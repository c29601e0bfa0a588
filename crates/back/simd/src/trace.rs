//! Looks at the code between the stages, for tests and for `LOCKSTEP_DUMP`.

use lockstep_ir::{Dialect, Function, VerifyError, verify_function};

use crate::Error;

/// What to do after each stage. By default that is nothing.
#[derive(Default)]
pub struct Trace {
    /// Runs the verifier.
    pub verifies: bool,
    /// Keeps the code in `outputs`.
    pub keeps: bool,
    /// In the order in which the stages ran. Those that follow a choice run once for each option.
    pub outputs: Vec<Output>,
}

/// What a stage has left.
pub struct Output {
    /// The stage's name.
    pub stage: &'static str,
    /// The text of one function, or of one for each region or body.
    pub parts: Vec<String>,
}

impl Trace {
    pub(crate) fn after<'a>(
        &mut self,
        stage: &'static str,
        dialect: Dialect,
        functions: impl IntoIterator<Item = &'a Function> + Clone,
    ) -> Result<(), Error> {
        self.keep(stage, functions.clone());
        self.verify(stage, || functions.into_iter().try_for_each(|it| verify_function(it, dialect)))
    }

    pub(crate) fn keep(&mut self, stage: &'static str, parts: impl IntoIterator<Item: ToString>) {
        if self.keeps {
            let parts = parts.into_iter().map(|part| part.to_string()).collect();
            self.outputs.push(Output { stage, parts });
        }
    }

    pub(crate) fn verify(
        &self,
        stage: &'static str,
        check: impl FnOnce() -> Result<(), VerifyError>,
    ) -> Result<(), Error> {
        let verdict = if self.verifies { check() } else { Ok(()) };
        verdict.map_err(|fault| Error::Stage { stage, fault: fault.into() })
    }
}
