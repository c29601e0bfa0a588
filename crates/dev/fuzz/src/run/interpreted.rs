//! Runs a case in the interpreter.

use lockstep_ir::{Facts, Kernel, Memory, Space, interpret, verify};
use lockstep_module::Simplify;

use crate::case::Launch;
use crate::{Case, Failure, Outcome};

/// Far more instructions than a case needs.
const FUEL: u64 = 200_000_000;

impl Case {
    /// Interprets each launch of the kernel, neither simplified nor specialized.
    pub fn interpret(&self) -> Result<Vec<Outcome>, Failure> {
        let prepared = self.program.prepare(self.reference).map_err(Failure::invalid)?;
        let kernel = prepared.lower(&Facts::default(), Simplify::No).map_err(Failure::invalid)?;
        self.launches.iter().map(|launch| launch.interpret(&kernel)).collect()
    }
}

impl Launch {
    pub(super) fn interpret(&self, kernel: &Kernel) -> Result<Outcome, Failure> {
        verify(kernel).map_err(Failure::invalid)?;
        let mut memory = Memory::default();
        let addresses: Vec<_> = (self.buffers.iter())
            .map(|buffer| memory.allocate(&buffer.name, Space::Global, vec![0; buffer.len()]))
            .collect();
        for (buffer, &address) in self.buffers.iter().zip(&addresses) {
            let bytes = memory.write(address, buffer.len() as u64).map_err(Failure::invalid)?;
            bytes.copy_from_slice(&self.resolve(&buffer.contents, &addresses));
        }
        let launch = lockstep_ir::Launch {
            grid: self.grid,
            arguments: &self.resolve(&self.arguments, &addresses),
            local_argument_bytes: self.local_argument_bytes,
            variables: 0,
            fuel: FUEL,
        };
        interpret(kernel, &launch, &mut memory, &mut |_, _, _| -1).map_err(Failure::invalid)?;
        let found = (self.buffers.iter().zip(&addresses))
            .map(|(buffer, &address)| memory.read(address, buffer.len() as u64).map(Vec::from));
        let found = found.collect::<Result<_, _>>().map_err(Failure::invalid)?;
        Ok(self.outcome(found, &addresses))
    }
}
