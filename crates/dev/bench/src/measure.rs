//! Times one workload on the first device that the OpenCL loader offers.

use std::ptr::null_mut;
use std::time::{Duration, Instant};

use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::error_codes::ClError;
use opencl3::kernel::{ExecuteKernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE};
use opencl3::program::Program;
use opencl3::types::CL_BLOCKING;

use crate::workloads::{Input, Problem, Workload};

pub const BUILD_OPTIONS: &str = "-cl-std=CL3.0";

/// In seconds.
#[derive(Clone, Copy)]
pub struct Times {
    /// From source text to the first finished launch.
    pub cold: f64,
    /// The median of later launches, each from enqueue to finish.
    pub steady: f64,
    /// The longest of those, with the ones that warm up.
    pub slowest: f64,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("the driver did not load, or offers no device")]
    NoDevice,
    #[error("{0}")]
    OpenCl(#[from] ClError),
    #[error("the build failed: {0}")]
    Build(String),
    #[error("wrong answer at byte {0}")]
    Wrong(usize),
}

/// Repeats launches for `duration`, after a third as long to warm up.
pub fn measure(
    workload: &Workload,
    problem: &Problem,
    binary: Option<&[u8]>,
    duration: Duration,
) -> Result<Times, Error> {
    let devices = get_all_devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
    let context = Context::from_device(&Device::new(*devices.first().ok_or(Error::NoDevice)?))?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let write = |buffer: &mut Buffer<u8>, bytes: &[u8]| {
        // SAFETY: the write blocks, and each buffer is as long as what is written to it.
        unsafe { queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[]) }
    };
    let upload = |bytes: &[u8]| {
        // SAFETY: no host pointer is passed.
        let mut buffer =
            unsafe { Buffer::create(&context, CL_MEM_READ_WRITE, bytes.len(), null_mut()) }?;
        write(&mut buffer, bytes).map(|_| buffer)
    };
    let blank = vec![0xff; problem.answer.len()];
    let mut output = upload(&blank)?;
    let buffers = problem.inputs.iter().map(|input| match input {
        Input::Buffer(bytes) => upload(bytes).map(Some),
        Input::Word(_) => Ok(None),
    });
    let buffers = buffers.collect::<Result<Vec<_>, _>>()?;

    let start = Instant::now();
    let program = match binary {
        Some(binary) => Program::create_and_build_from_binary(&context, &[binary], BUILD_OPTIONS)?,
        None => Program::create_and_build_from_source(&context, workload.source, BUILD_OPTIONS)
            .map_err(Error::Build)?,
    };
    let kernel = Kernel::create(&program, workload.name)?;
    let launch = |output: &Buffer<u8>| {
        let mut launch = ExecuteKernel::new(&kernel);
        // SAFETY: each problem lists its kernel's arguments, with buffers that cover its launch.
        unsafe {
            launch.set_arg(output);
            for (input, buffer) in problem.inputs.iter().zip(&buffers) {
                if let Some(buffer) = buffer {
                    launch.set_arg(buffer);
                } else if let Input::Word(word) = input {
                    launch.set_arg(word);
                }
            }
            if !problem.local.is_empty() {
                launch.set_local_work_sizes(&problem.local);
            }
            launch.set_global_work_sizes(&problem.global).enqueue_nd_range(&queue)?;
        }
        queue.finish()
    };
    let verify = |output: &Buffer<u8>| {
        let mut bytes = blank.clone();
        // SAFETY: the read blocks, and the slice is as long as the buffer.
        unsafe { queue.enqueue_read_buffer(output, CL_BLOCKING, 0, &mut bytes, &[]) }?;
        problem.first_error(&bytes).map_or(Ok(()), |offset| Err(Error::Wrong(offset)))
    };
    launch(&output)?;
    let cold = start.elapsed().as_secs_f64();
    verify(&output)?;

    let repeat = |duration: Duration| {
        let (start, mut samples) = (Instant::now(), Vec::new());
        while samples.len() < 3 || start.elapsed() < duration {
            let start = Instant::now();
            launch(&output)?;
            samples.push(start.elapsed());
        }
        samples.sort_unstable();
        Ok::<_, ClError>([samples.len() / 2, samples.len() - 1].map(|at| samples[at].as_secs_f64()))
    };
    let [_, slowest_early] = repeat(duration / 3)?;
    let [steady, slowest_late] = repeat(duration)?;

    // A driver may run other code once a kernel is hot, and the first answer would hide its faults.
    write(&mut output, &blank)?;
    launch(&output)?;
    verify(&output).map(|()| Times { cold, steady, slowest: slowest_early.max(slowest_late) })
}
