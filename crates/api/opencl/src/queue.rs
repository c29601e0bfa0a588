//! Command queues.

use std::sync::{Arc, OnceLock};

use lockstep_runtime::{Mode, Watcher};
use lockstep_sycl::foreign;
use opencl_sys as cl;

use crate::boundary::{self, Handle, Info, Object, ObjectKind, Out, Properties, Ref};
use crate::context::Context;
use crate::device::{self, Device};
use crate::error::{Error, Result, unknown_query};
use crate::failures::Failures;

type Flags = cl::cl_command_queue_properties;

const OUT_OF_ORDER: Flags = cl::CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
const PROFILED: Flags = cl::CL_QUEUE_PROFILING_ENABLE;
pub const SUPPORTED: Flags = OUT_OF_ORDER | PROFILED;

pub struct Queue {
    pub context: Ref<Context>,
    pub device: Ref<Device>,
    pub runtime: lockstep_runtime::Queue,
    /// Set once SYCL shares the queue. It takes the commands of SYCL's host tasks, which would
    /// otherwise wait behind the very task that waits for them.
    pub aside: OnceLock<lockstep_runtime::Queue>,
    pub failures: Arc<Failures>,
    properties: Vec<u64>,
}

impl ObjectKind for Queue {
    fn invalid() -> Error {
        error!(CL_INVALID_COMMAND_QUEUE, "the handle is not a live command queue")
    }
}

impl Queue {
    fn create(
        context: Handle<Context>,
        device: Handle<Device>,
        flags: Result<Flags>,
        properties: &[u64],
    ) -> Result<Ref<Self>> {
        let context = context.get()?;
        let device = device::among(&context.devices, device)?;
        let (runtime, mode) = (device.runtime, mode_of(flags?)?);
        let line = |watcher| lockstep_runtime::Queue::new(runtime, mode, watcher);
        Ok(Self::around(line, context, device, properties))
    }

    /// A queue whose commands go where `line` says, which is told who hears of their failures.
    pub fn around(
        line: impl FnOnce(Option<Watcher>) -> lockstep_runtime::Queue,
        context: Ref<Context>,
        device: Ref<Device>,
        properties: &[u64],
    ) -> Ref<Self> {
        let failures = Failures::new(&context);
        let (runtime, aside) = (line(Some(failures.watcher())), OnceLock::new());
        Object::new(Self {
            context,
            device,
            runtime,
            aside,
            failures,
            properties: properties.into(),
        })
    }

    fn flags(&self) -> Flags {
        let Mode { out_of_order, profiled } = self.runtime.mode();
        (Flags::from(out_of_order) * OUT_OF_ORDER) | (Flags::from(profiled) * PROFILED)
    }
}

impl Object<Queue> {
    /// Where this thread's commands go.
    pub fn line(&self) -> &lockstep_runtime::Queue {
        let is_in_task = |_: &_| foreign::is_in_task_of(self.handle().address());
        self.aside.get().filter(is_in_task).unwrap_or(&self.runtime)
    }
}

fn mode_of(flags: Flags) -> Result<Mode> {
    let known = SUPPORTED | cl::CL_QUEUE_ON_DEVICE | cl::CL_QUEUE_ON_DEVICE_DEFAULT;
    ensure!(flags & !known == 0, CL_INVALID_VALUE, "{flags:#x} has unknown queue properties");
    ensure!(flags & !SUPPORTED == 0, CL_INVALID_QUEUE_PROPERTIES, "there are no device queues");
    Ok(Mode { out_of_order: flags & OUT_OF_ORDER != 0, profiled: flags & PROFILED != 0 })
}

fn flags_in(properties: &Properties) -> Result<Flags> {
    let pairs = properties.pairs().ok_or_else(|| error!(CL_INVALID_VALUE, "a name comes twice"))?;
    let mut flags = 0;
    for &(name, value) in &pairs {
        if name == u64::from(cl::CL_QUEUE_PROPERTIES) {
            flags = value;
        }
    }
    for (name, _) in pairs {
        let sizes_device_queue =
            name == u64::from(cl::CL_QUEUE_SIZE) && flags & cl::CL_QUEUE_ON_DEVICE != 0;
        ensure!(
            name == u64::from(cl::CL_QUEUE_PROPERTIES) || sizes_device_queue,
            CL_INVALID_VALUE,
            "{name:#x} is not a property of a host queue"
        );
    }
    Ok(flags)
}

pub fn clCreateCommandQueue(
    context: Handle<Context>,
    device: Handle<Device>,
    flags: Flags,
) -> Result<Ref<Queue>> {
    Queue::create(context, device, Ok(flags), &[])
}

pub fn clCreateCommandQueueWithProperties(
    context: Handle<Context>,
    device: Handle<Device>,
    properties: Properties,
) -> Result<Ref<Queue>> {
    Queue::create(context, device, flags_in(&properties), properties.words(2))
}

pub fn clRetainCommandQueue(queue: Handle<Queue>) -> Result {
    boundary::retain(queue)
}

pub fn clReleaseCommandQueue(queue: Handle<Queue>) -> Result {
    // In a child, this is the last chance to hear of what the fork left behind.
    queue.get()?.runtime.report_lost_commands();
    boundary::release(queue)
}

pub fn clGetCommandQueueInfo(queue: Handle<Queue>, name: u32) -> Result<Info> {
    let queue = queue.get()?;
    Ok(match name {
        cl::CL_QUEUE_CONTEXT => queue.context.handle().into(),
        cl::CL_QUEUE_DEVICE => queue.device.handle().into(),
        cl::CL_QUEUE_REFERENCE_COUNT => queue.references().into(),
        cl::CL_QUEUE_PROPERTIES => queue.flags().into(),
        cl::CL_QUEUE_PROPERTIES_ARRAY => Info::list(queue.properties.iter().copied()),
        cl::CL_QUEUE_DEVICE_DEFAULT => Handle::<Queue>::NULL.into(),
        cl::CL_QUEUE_SIZE => {
            return Err(error!(CL_INVALID_COMMAND_QUEUE, "only a device queue has a size"));
        }
        _ => return Err(unknown_query(name)),
    })
}

pub fn clSetCommandQueueProperty(
    queue: Handle<Queue>,
    flags: Flags,
    enable: cl::cl_bool,
    before: Out<Flags>,
) -> Result {
    let queue = queue.get()?;
    mode_of(flags)?;
    let old = queue.flags();
    before.set(old);
    if flags & OUT_OF_ORDER != 0 {
        queue.runtime.finish();
    }
    queue.runtime.set_mode(mode_of(if enable != 0 { old | flags } else { old & !flags })?);
    Ok(())
}

/// Commands start as soon as they are ready, so there is nothing to flush.
pub fn clFlush(queue: Handle<Queue>) -> Result {
    queue.get().map(drop)
}

pub fn clFinish(queue: Handle<Queue>) -> Result {
    let queue = queue.get()?;
    queue.line().finish();
    queue.failures.take()?;
    queue.device.runtime.fault().map_or(Ok(()), |fault| Err(fault.into()))
}
