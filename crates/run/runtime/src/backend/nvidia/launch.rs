//! One launch on a card, and the reading of what it printed.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Mutex, OnceLock};

use lockstep_codegen::gpu::GpuDispatch;
use lockstep_codegen::log::{self, Header};
use lockstep_cuda::{Card, Mark, Module};
use lockstep_module::print::REPORT_BYTES;

use crate::backend::{LoadedLaunch, Stream, own};
use crate::services::Services;
use crate::{Allocation, Arguments, Failure, Kernel, lock};

const BRIEF_NANOSECONDS: u64 = 100_000;
/// No string is taken to be longer.
const MAX_STRING_BYTES: u64 = 1 << 16;

pub struct NvidiaLaunch {
    pub dispatch: GpuDispatch<Module>,
    pub variables: usize,
    /// If it may print or fail an assertion.
    pub log: Option<Allocation>,
    pub card: &'static Card,
    pub kernel: Kernel,
    /// Before and after it, if its time is wanted.
    pub marks: OnceLock<[Mark; 2]>,
}

impl LoadedLaunch for NvidiaLaunch {
    fn start(&self, stream: &dyn Stream, arguments: &Arguments) -> Result<(), Failure> {
        let stream: &lockstep_cuda::Stream = own(stream)?;
        let log = self.log.as_ref().map_or(0, Allocation::address);
        let (module, local_bytes) = (self.dispatch.loaded(), self.dispatch.launched_bytes() as u32);
        let mut parts = self.dispatch.parts(arguments.bytes(), self.variables as u64, log as u64);
        let mark = || Mark::new(self.card, true);
        let marks = self
            .dispatch
            .is_timed()
            .then(|| mark().and_then(|it| Ok([it, mark()?])))
            .transpose()?;
        marks.iter().try_for_each(|[start, _]| stream.record(start))?;
        // SAFETY: the planner made the parameter for its code, this launch is kept until it has run,
        // and the caller of `Command::launch` vouched for the rest.
        unsafe {
            if log != 0 {
                stream.fill_bytes(log..log + size_of::<Header>(), &[0])?;
            }
            parts.try_for_each(|(part, parameter)| {
                let [groups, size] = [part.groups, part.size].map(|it| it.map(|n| n as u32));
                stream.launch(module, groups, size, local_bytes, &parameter)
            })?;
        }
        if let Some(marks) = marks {
            stream.record(&self.marks.get_or_init(|| marks)[1])?;
        }
        Ok(())
    }

    fn is_brief(&self) -> bool {
        self.dispatch.usual_nanoseconds().is_some_and(|time| time < BRIEF_NANOSECONDS)
    }

    /// Prints the log of a launch that has run.
    fn finish(&self) -> Result<(), Failure> {
        if let Some([start, end]) = self.marks.get() {
            self.dispatch.took(end.nanoseconds_since(start)?);
        }
        let Some(log) = self.log.as_ref().map(Allocation::address) else { return Ok(()) };
        let read = |address: usize, len: usize| self.card.read(address, len);
        let header = read(log, size_of::<Header>())?;
        let written = word(&header[std::mem::offset_of!(Header, written)..]) as usize;
        let entries =
            read(log + size_of::<Header>(), written.min(log::BYTES - size_of::<Header>()))?;

        // Nothing says where a string's memory ends, so it is read a byte at a time.
        let strings = Mutex::new(BTreeMap::new());
        let fetch = |start: u64| -> Vec<u8> {
            let bytes = (start..start.saturating_add(MAX_STRING_BYTES)).map_while(|address| {
                self.card.knows(address).then(|| read(address as usize, 1).ok())?
            });
            bytes.map(|byte| byte[0]).take_while(|&byte| byte != 0).collect()
        };
        let string = |start| lock(&strings).entry(start).or_insert_with(|| fetch(start)).clone();

        let (services, mut rest) = (Services::default(), &entries[..]);
        while let Some(format) = rest.split_off(..8)
            && let Some(record) = rest.split_off(..word(rest) as usize)
        {
            services.print_record(word(format), record, string);
        }
        if word(&header[std::mem::offset_of!(Header, failed)..]) != 0
            && let Some(report) = header.last_chunk::<REPORT_BYTES>()
        {
            services.report_assertion(report, string);
        }
        let outcome = services.finish();
        let wanted = word(&header[std::mem::offset_of!(Header, wanted)..]) as usize;
        if wanted > written {
            self.report_lost_output(wanted);
        }
        outcome
    }
}

impl NvidiaLaunch {
    /// The calls of `printf` that found no room answered -1, which few kernels look at.
    fn report_lost_output(&self, wanted: usize) {
        let line = format!(
            "lockstep: kernel `{}`: printf output was lost: the launch needed {wanted} bytes for \
             it, and the GPU has {}\n",
            self.kernel.signature().name,
            log::BYTES
        );
        let _ = std::io::stderr().write_all(line.as_bytes());
    }
}

fn word(bytes: &[u8]) -> u64 {
    bytes.first_chunk().copied().map_or(0, u64::from_ne_bytes)
}
