//! Events, which are nodes of the same graph in both interfaces.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Weak};

use lockstep_runtime::{self as runtime, ForkSafe};
use lockstep_sycl::foreign::{EventHandle, Status, status};
use lockstep_sycl::{header, slice};
use opencl_sys as cl;

use super::contexts::context_of;
use super::give;
use crate::boundary::{Handle, Object, Ref};
use crate::error::Result;
use crate::event::Event;

static FACES: LazyLock<ForkSafe<Faces>> = LazyLock::new(ForkSafe::default);

/// The OpenCL events that have crossed over, so that each comes back as itself.
#[derive(Default)]
struct Faces {
    /// By the address of the runtime's event, which a live face keeps taken.
    by_event: BTreeMap<usize, Weak<Object<Event>>>,
    /// At this size the dead ones are removed, for a constant cost on average.
    next_sweep: usize,
}

fn remember(face: &Ref<Event>) {
    FACES.with(|faces| {
        if faces.by_event.len() >= faces.next_sweep {
            faces.by_event.retain(|_, known| known.strong_count() > 0);
            faces.next_sweep = 2 * faces.by_event.len() + 8;
        }
        faces.by_event.insert(face.runtime.address(), Arc::downgrade(face));
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_event(event: EventHandle, handle: &mut Handle<Event>) -> Status {
    status(|| {
        let ended = || runtime::Event::after_all(&[], Box::new(()));
        let runtime = event.lend().as_deref().cloned().unwrap_or_else(ended);
        if let Some(known) = FACES.with(|faces| faces.by_event.get(&runtime.address())?.upgrade()) {
            *handle = give(known.handle())?;
            return Ok(());
        }
        let context = context_of(header::LOCKSTEP_DEFAULT_CONTEXT.into(), u64::MAX)?.get()?;
        let face =
            Object::new(Event { context, queue: None, kind: cl::CL_COMMAND_MARKER, runtime });
        remember(&face);
        *handle = face.handle();
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_opencl_adopt_events(
    handles: *const Handle<Event>,
    count: u64,
    event: &mut EventHandle,
) -> Status {
    status(|| {
        // SAFETY: the interface asks for that many.
        let handles = unsafe { slice(handles, count) };
        let faces = handles.iter().map(|handle| handle.get()).collect::<Result<Vec<_>>>()?;
        *event = EventHandle::new(if let [only] = &faces[..] {
            remember(only);
            only.runtime.clone()
        } else {
            let all = Vec::from_iter(faces.iter().map(|face| face.runtime.clone()));
            runtime::Event::after_all(&all, Box::new(()))
        });
        Ok(())
    })
}
