//! Memory objects: buffers, sub-buffers and the bytes of images. The CPU works on the host's
//! bytes. In a context with a card, a buffer has a mirror.

use std::ops::Range;
use std::sync::{Arc, Mutex};

use lockstep_runtime::{ALIGNMENT, Allocation, Command, Mirror, Transfer, lock};
use opencl_sys::{self as cl, cl_mem_flags};

use crate::boundary::{self, Destructors, Handle, Info, Notify, Object, ObjectKind};
use crate::boundary::{Properties, Ref, UserData};
use crate::context::Context;
use crate::error::{Error, Result, unknown_query};
use crate::image::Image;

pub const KERNEL_ACCESS: cl_mem_flags =
    cl::CL_MEM_READ_WRITE | cl::CL_MEM_READ_ONLY | cl::CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags =
    cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
const ORIGIN: cl_mem_flags =
    cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_ALLOC_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR;
pub const ALL_FLAGS: cl_mem_flags = KERNEL_ACCESS | HOST_ACCESS | ORIGIN;

pub struct Buffer {
    pub address: usize,
    pub size: usize,
    pub mirror: Option<Arc<Mirror>>,
    /// What is mapped, once for each time, and whether the host may write to it.
    pub mapped: Mutex<Vec<(Range<usize>, bool)>>,
    /// How the bytes hold pixels, if this is an image.
    pub image: Option<Image>,
    pub flags: cl_mem_flags,
    pub properties: Vec<u64>,
    storage: Storage,
    destructors: Destructors<Self>,
    pub context: Ref<Context>,
}

pub enum Storage {
    Own(#[expect(dead_code, reason = "held to be freed")] Allocation),
    User,
    PartOf(Ref<Buffer>),
    Sycl(#[expect(dead_code, reason = "held to be released")] lockstep_sycl::foreign::Buffer),
}

impl ObjectKind for Buffer {
    fn invalid() -> Error {
        error!(CL_INVALID_MEM_OBJECT, "the handle is not a live memory object")
    }

    fn destructors(&self) -> Option<&Destructors<Self>> {
        Some(&self.destructors)
    }
}

impl Buffer {
    pub fn new(
        context: Ref<Context>,
        storage: Storage,
        address: usize,
        size: usize,
        flags: cl_mem_flags,
    ) -> Self {
        let (mapped, image, properties, destructors) = Default::default();
        let mirror =
            if let Storage::PartOf(whole) = &storage { whole.mirror.clone() } else { None };
        Self {
            address,
            size,
            mirror,
            mapped,
            image,
            flags,
            properties,
            storage,
            destructors,
            context,
        }
    }

    pub fn holding(self, image: Image) -> Self {
        Self { image: Some(image), ..self }
    }

    pub fn addresses(&self) -> Range<usize> {
        self.address..self.address + self.size
    }

    /// The address of a range of bytes, which must lie within the buffer.
    pub fn range(&self, offset: usize, size: usize) -> Result<usize> {
        ensure!(
            offset.checked_add(size).is_some_and(|end| end <= self.size),
            CL_INVALID_VALUE,
            "{size} bytes at offset {offset} pass the end of a buffer of {}",
            self.size
        );
        Ok(self.address + offset)
    }

    pub fn check_host_reads(&self) -> Result {
        let forbidding = cl::CL_MEM_HOST_WRITE_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
        ensure!(self.flags & forbidding == 0, CL_INVALID_OPERATION, "the host may not read it");
        Ok(())
    }

    pub fn check_host_writes(&self) -> Result {
        let forbidding = cl::CL_MEM_HOST_READ_ONLY | cl::CL_MEM_HOST_NO_ACCESS;
        ensure!(self.flags & forbidding == 0, CL_INVALID_OPERATION, "the host may not write it");
        Ok(())
    }

    /// The flags of a sub-buffer or an image within this one, which inherits those that it omits.
    pub fn flags_of_part(&self, mut flags: cl_mem_flags) -> Result<cl_mem_flags> {
        check_flags(flags, KERNEL_ACCESS | HOST_ACCESS)?;
        for group in [KERNEL_ACCESS, HOST_ACCESS, ORIGIN] {
            let (own, inherited) = (flags & group, self.flags & group);
            ensure!(
                [0, inherited, cl::CL_MEM_HOST_NO_ACCESS].contains(&own)
                    || [0, cl::CL_MEM_READ_WRITE].contains(&inherited),
                CL_INVALID_VALUE,
                "flags {own:#x} allow more than the buffer's {inherited:#x}"
            );
            flags |= if own == 0 { inherited } else { 0 };
        }
        Ok(flags)
    }

    pub fn parent(&self) -> Option<&Ref<Self>> {
        if let Storage::PartOf(parent) = &self.storage { Some(parent) } else { None }
    }
}

pub fn check_flags(flags: cl_mem_flags, allowed: cl_mem_flags) -> Result {
    ensure!(flags & !allowed == 0, CL_INVALID_VALUE, "flags {:#x} do not apply", flags & !allowed);
    let borrows = flags & cl::CL_MEM_USE_HOST_PTR != 0;
    ensure!(
        (flags & KERNEL_ACCESS).count_ones() <= 1
            && (flags & HOST_ACCESS).count_ones() <= 1
            && (!borrows || (flags & ORIGIN).count_ones() == 1),
        CL_INVALID_VALUE,
        "flags {flags:#x} exclude each other"
    );
    Ok(())
}

pub fn check_host_pointer(flags: cl_mem_flags, host: usize) -> Result {
    ensure!(
        (host != 0) == (flags & (cl::CL_MEM_USE_HOST_PTR | cl::CL_MEM_COPY_HOST_PTR) != 0),
        CL_INVALID_HOST_PTR,
        "host_ptr goes with CL_MEM_USE_HOST_PTR or CL_MEM_COPY_HOST_PTR, and only with them"
    );
    Ok(())
}

pub fn clCreateBuffer(
    context: Handle<Context>,
    flags: cl_mem_flags,
    size: usize,
    host: usize,
) -> Result<Ref<Buffer>> {
    clCreateBufferWithProperties(context, Properties::NONE, flags, size, host)
}

pub fn clCreateBufferWithProperties(
    context: Handle<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    size: usize,
    host: usize,
) -> Result<Ref<Buffer>> {
    let context = context.get()?;
    let properties = properties.words(2).to_vec();
    ensure!(properties.len() <= 1, CL_INVALID_PROPERTY, "buffers have no properties");
    check_flags(flags, ALL_FLAGS)?;
    context.check_size(size)?;
    check_host_pointer(flags, host)?;
    let (address, storage) = if flags & cl::CL_MEM_USE_HOST_PTR != 0 {
        ensure!(
            context.shared.holding(host).is_none_or(|block| size <= block.range.end - host),
            CL_INVALID_BUFFER_SIZE,
            "size passes the end of the shared allocation at host_ptr"
        );
        (host, Storage::User)
    } else {
        let allocation = match context.card().filter(|_| flags & cl::CL_MEM_ALLOC_HOST_PTR != 0) {
            Some(card) => {
                Allocation::on(card, lockstep_runtime::MemoryKind::Host, size, ALIGNMENT)?
            }
            None => Allocation::new(size, ALIGNMENT)?,
        };
        if host != 0 {
            // SAFETY: the caller promises `size` bytes at `host`, and the copy ends here.
            Command::Transfer(unsafe { Transfer::linear(host, allocation.address(), size) })
                .run_now()?;
        }
        (allocation.address(), Storage::Own(allocation))
    };
    let flags = if flags == 0 { cl::CL_MEM_READ_WRITE } else { flags };
    let mirror = context.mirror(address..address + size, host);
    Ok(Object::new(Buffer {
        properties,
        mirror,
        ..Buffer::new(context, storage, address, size, flags)
    }))
}

pub fn clCreateSubBuffer(
    parent: Handle<Buffer>,
    flags: cl_mem_flags,
    kind: cl::cl_buffer_create_type,
    region: Option<&cl::cl_buffer_region>,
) -> Result<Ref<Buffer>> {
    let parent = parent.get()?;
    ensure!(
        parent.parent().is_none() && parent.image.is_none(),
        CL_INVALID_MEM_OBJECT,
        "buffer is a sub-buffer or an image"
    );
    let flags = parent.flags_of_part(flags)?;
    let region = region.filter(|_| kind == cl::CL_BUFFER_CREATE_TYPE_REGION);
    let &cl::cl_buffer_region { origin, size } =
        region.ok_or_else(|| error!(CL_INVALID_VALUE, "buffer_create_info is not a region"))?;
    let address = parent.range(origin, size)?;
    ensure!(size > 0, CL_INVALID_BUFFER_SIZE, "the region is empty");
    ensure!(
        origin.is_multiple_of(ALIGNMENT),
        CL_MISALIGNED_SUB_BUFFER_OFFSET,
        "origin {origin} is not a multiple of {ALIGNMENT}"
    );
    let context = parent.context.clone();
    Ok(Object::new(Buffer::new(context, Storage::PartOf(parent), address, size, flags)))
}

pub fn clRetainMemObject(buffer: Handle<Buffer>) -> Result {
    boundary::retain(buffer)
}

pub fn clReleaseMemObject(buffer: Handle<Buffer>) -> Result {
    boundary::release(buffer)
}

pub fn clSetMemObjectDestructorCallback(
    buffer: Handle<Buffer>,
    notify: Option<Notify<Buffer>>,
    data: UserData,
) -> Result {
    buffer.get()?.destructors.add(notify, data)
}

pub fn clGetMemObjectInfo(buffer: Handle<Buffer>, name: u32) -> Result<Info> {
    let buffer = buffer.get()?;
    let borrows = buffer.flags & cl::CL_MEM_USE_HOST_PTR != 0;
    Ok(match name {
        cl::CL_MEM_TYPE => {
            buffer.image.map_or(cl::CL_MEM_OBJECT_BUFFER, |image| image.shape as u32).into()
        }
        cl::CL_MEM_FLAGS => buffer.flags.into(),
        cl::CL_MEM_SIZE => buffer.size.into(),
        cl::CL_MEM_HOST_PTR => if borrows { buffer.address } else { 0 }.into(),
        cl::CL_MEM_MAP_COUNT => (lock(&buffer.mapped).len() as u32).into(),
        cl::CL_MEM_REFERENCE_COUNT => buffer.references().into(),
        cl::CL_MEM_CONTEXT => buffer.context.handle().into(),
        cl::CL_MEM_ASSOCIATED_MEMOBJECT => Handle::of(buffer.parent()).into(),
        cl::CL_MEM_OFFSET => buffer.parent().map_or(0, |p| buffer.address - p.address).into(),
        cl::CL_MEM_PROPERTIES => Info::list(buffer.properties.iter().copied()),
        cl::CL_MEM_USES_SVM_POINTER => {
            (borrows && buffer.context.shared.holding(buffer.address).is_some()).into()
        }
        _ => return Err(unknown_query(name)),
    })
}
