//! Buffers and images. Both interfaces have the same bytes on the host, and one copy on the GPU.

use std::ffi::c_void;
use std::sync::Arc;

use lockstep_sycl::foreign::{self, EventHandle, Shared, Status, or_default, status};
use lockstep_sycl::header::{lockstep_image, lockstep_opencl_contents};
use opencl_sys as cl;

use super::give;
use crate::boundary::{Handle, Object, Retained};
use crate::buffer::{Buffer, Storage};
use crate::context::Context;
use crate::image::Image;

fn handle_of(face: &Shared) -> Handle<Buffer> {
    Handle::of(face.downcast_ref::<Retained<Buffer>>().map(|retained| &**retained))
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_memory(
    buffer: &foreign::Buffer,
    context: Handle<Context>,
    image: Option<&lockstep_image>,
    dims: u32,
    handle: &mut Handle<Buffer>,
) -> Status {
    let make = || -> foreign::Result<Shared> {
        let (context, addresses) = (context.get()?, buffer.addresses());
        let mirror = context.card().and_then(|_| buffer.mirror());
        let (storage, flags) = (Storage::Sycl(buffer.clone()), cl::CL_MEM_READ_WRITE);
        let mut face = Buffer::new(context, storage, addresses.start, addresses.len(), flags);
        face.mirror = mirror;
        face.image = image.map(|image| Image::from_sycl(image, dims)).transpose()?;
        Ok(Arc::new(Retained::first(Object::new(face))))
    };
    status(|| {
        *handle = give(handle_of(&buffer.foreign(context.address(), make)?))?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_memories(
    buffer: &foreign::Buffer,
    visit: extern "C" fn(*mut c_void, Handle<Buffer>),
    data: *mut c_void,
) {
    or_default(|| buffer.foreigns().iter().for_each(|face| visit(data, handle_of(face))));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_locate(
    handle: Handle<Buffer>,
    contents: &mut lockstep_opencl_contents,
) -> Status {
    status(|| {
        let memory = handle.get()?;
        (contents.address, contents.size) = (memory.address as *mut c_void, memory.size as u64);
        contents.dims = 0;
        if let Some(image) = memory.image {
            (contents.image, contents.dims) = image.to_sycl()?;
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_opencl_adopt_memory(
    handle: Handle<Buffer>,
    buffer: &foreign::Buffer,
    ready: EventHandle,
) -> Status {
    status(|| {
        let memory = Retained::new(handle)?;
        buffer.adopt(memory.mirror.clone(), ready.lend().as_deref());
        buffer.foreign(memory.context.handle().address(), || Ok(Arc::new(memory))).map(drop)
    })
}
