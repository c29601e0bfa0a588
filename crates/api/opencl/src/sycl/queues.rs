//! Queues. The commands of both interfaces enter one line, and each hears of its own failures.

use lockstep_sycl::foreign::{self, ForeignQueue, Status, status};

use super::contexts::face_of;
use super::give;
use crate::boundary::{Handle, Ref, release_at};
use crate::context::Context;
use crate::queue::Queue;

/// It comes with one of the user's references, which SYCL's queue gives up as it ends.
struct Face(Ref<Queue>);

impl ForeignQueue for Face {
    fn address(&self) -> usize {
        self.0.handle().address()
    }

    fn end_task(&self) -> foreign::Result {
        self.0.aside.get().into_iter().for_each(lockstep_runtime::Queue::finish);
        Ok(self.0.failures.take()?)
    }

    fn release(&self) {
        release_at(self.address());
    }
}

fn shared(queue: Ref<Queue>) -> Box<dyn ForeignQueue> {
    let (device, mode) = (queue.runtime.device(), queue.runtime.mode());
    let watcher = Some(queue.failures.watcher());
    queue.aside.get_or_init(|| lockstep_runtime::Queue::new(device, mode, watcher));
    Box::new(Face(queue))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_queue(
    queue: &foreign::Queue,
    context: Handle<Context>,
    handle: &mut Handle<Queue>,
) -> Status {
    status(|| {
        let (context, device) = (context.get()?, face_of(queue.line().device())?);
        let line = |watcher| queue.line().share(watcher);
        let face = queue.foreign(|| shared(Queue::around(line, context, device, &[])));
        *handle = give(Handle::at(face.address()))?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_adopt_queue(
    handle: Handle<Queue>,
    queue: &mut foreign::Queue,
) -> Status {
    status(|| {
        queue.adopt(&handle.get()?.runtime, shared(give(handle)?.get()?));
        Ok(())
    })
}
