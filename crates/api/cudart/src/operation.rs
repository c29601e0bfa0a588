//! What a stream or a graph can be given, and the runtime's commands that carry it out.

use std::borrow::Cow;
use std::ffi::c_int;
use std::sync::Arc;

use lockstep_runtime::{Allocation, Arguments, Command, Device, Kernel, LaunchGrid};
use lockstep_sycl::foreign::{Rectangle, Steps};
use smallvec::SmallVec;

use crate::error::{Error, Result};
use crate::program::Program;

pub enum Operation {
    Launch(Launch),
    Copy {
        to: Rectangle,
        from: Rectangle,
    },
    Fill(Rectangle, SmallVec<[u8; 8]>),
    Call(Call),
    /// Memory that is freed when the operation is dropped.
    Free(#[expect(dead_code, reason = "held to be freed")] Arc<Allocation>),
}

pub struct Launch {
    pub kernel: Kernel,
    pub arguments: Arguments,
    pub grid: LaunchGrid,
    pub is_cooperative: bool,
    /// It keeps the heap and the managed variables.
    pub _program: Arc<Program>,
}

/// A function of the program's, with what it is given.
#[derive(Clone, Copy)]
pub enum Call {
    Plain(extern "C" fn(usize), usize),
    WithStatus(extern "C" fn(usize, c_int, usize), usize, usize),
}

impl Operation {
    /// `status` is asked, as a function is called, for the error that its device has by then.
    ///
    /// # Safety
    /// What the operation reaches outlives it.
    pub unsafe fn plan(
        &self,
        device: Device,
        status: impl FnOnce() -> c_int + Send + 'static,
    ) -> Result<Steps<'_>> {
        let mut steps = Steps::default();
        let refuse = |cause| Error::InvalidValue.told(cause);
        match self {
            Self::Launch(Launch { kernel, arguments, grid, .. }) => {
                let arguments = Cow::Borrowed(arguments);
                // SAFETY: by the caller.
                let launch = unsafe { Command::launch(device, kernel, arguments, grid, |_| None) }?;
                steps.commands.push(launch);
            }
            // SAFETY: by the caller.
            Self::Copy { to, from } => unsafe { steps.copy(from, to) }.map_err(refuse)?,
            // SAFETY: by the caller.
            Self::Fill(to, pattern) => unsafe { steps.fill(to, pattern) }.map_err(refuse)?,
            &Self::Call(call) => {
                steps.commands.push(Command::host(move || match (call, status()) {
                    (Call::Plain(function, data), 0) => function(data),
                    (Call::Plain(..), _) => {}
                    (Call::WithStatus(function, stream, data), status) => {
                        function(stream, status, data)
                    }
                }))
            }
            Self::Free(_) => steps.commands.push(Command::Marker),
        }
        Ok(steps)
    }

    pub fn is_cooperative(&self) -> bool {
        matches!(self, Self::Launch(launch) if launch.is_cooperative)
    }
}
