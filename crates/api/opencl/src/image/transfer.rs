//! Commands on boxes of pixels: reads, writes, copies, fills and maps.

use lockstep_runtime::{Command, Fill, Intent, Strided, Transfer};
use opencl_sys::{self as cl, cl_bool};

use super::Image;
use crate::boundary::{Array, Handle, Out, Ref};
use crate::buffer::Buffer;
use crate::enqueue::Enqueue;
use crate::error::Result;
use crate::rect::{Triple, check_boxes_apart, extent_of};
use crate::transfer::{check_pointer, map};

/// A box of pixels within an image.
struct Rectangle {
    memory: Ref<Buffer>,
    rows: Strided,
    /// The box as an image of its own.
    dense: Image,
}

impl Rectangle {
    /// With an intent, the box is where the queue's device has it. Without, it is at home.
    fn new(
        enqueue: &mut Enqueue,
        memory: Handle<Buffer>,
        origin: Triple<'_>,
        region: Triple<'_>,
        intent: Option<Intent>,
    ) -> Result<Self> {
        let memory = enqueue.memory(memory)?;
        let (image, size) = (memory.as_image()?, extent_of(region)?);
        let start = match intent {
            Some(intent) => enqueue.reach(&memory, memory.addresses(), intent)?,
            None => memory.address,
        };
        let origin = *origin.ok_or_else(|| error!(CL_INVALID_VALUE, "an origin is null"))?;
        ensure!(
            (0..3).all(|axis| origin[axis].saturating_add(size[axis]) <= image.size[axis]),
            CL_INVALID_VALUE,
            "{size:?} pixels at {origin:?} pass the edge of an image of {:?}",
            image.size
        );
        let mut rows = image.at(start);
        let [x, y, z] = origin;
        rows.address += x * image.format.bytes() + y * rows.pitch[0] + z * rows.pitch[1];
        Ok(Self { memory, rows, dense: Image::dense(image.shape, image.format, size) })
    }

    fn in_host(&self, host: usize, row: usize, slice: usize) -> Result<Strided> {
        check_pointer(host, "ptr")?;
        let has_slices = self.dense.shape.has_slices();
        ensure!(has_slices || slice == 0, CL_INVALID_VALUE, "the image has no slices to pitch");
        let pixels = self.dense.with_pitches(row, slice).map(|pixels| pixels.at(host));
        pixels.ok_or_else(|| {
            error!(CL_INVALID_VALUE, "the pitches {row} and {slice} do not suit the region")
        })
    }

    fn in_buffer(
        &self,
        enqueue: &mut Enqueue,
        buffer: &Buffer,
        offset: usize,
        intent: Intent,
    ) -> Result<Strided> {
        ensure!(
            self.memory.parent().is_none_or(|parent| !std::ptr::eq(&***parent, buffer)),
            CL_INVALID_MEM_OBJECT,
            "the image is made from that buffer"
        );
        Ok(self.dense.at(enqueue.reach_part(buffer, offset, self.dense.bytes(), intent)?))
    }

    /// A copy of a box of this size.
    ///
    /// # Safety
    /// As for [`Transfer::strided`].
    unsafe fn copy(&self, from: Strided, to: Strided) -> Command<'static> {
        // SAFETY: by the caller.
        Command::Transfer(unsafe { Transfer::strided(from, to, self.dense.extent()) })
    }
}

pub fn clEnqueueReadImage(
    mut enqueue: Enqueue,
    image: Handle<Buffer>,
    blocking: cl_bool,
    origin: Triple<'_>,
    region: Triple<'_>,
    row_pitch: usize,
    slice_pitch: usize,
    host: usize,
) -> Result {
    let from = Rectangle::new(&mut enqueue, image, origin, region, Some(Intent::Read))?;
    let to = from.in_host(host, row_pitch, slice_pitch)?;
    from.memory.check_host_reads()?;
    // SAFETY: the box is the image's, which is kept, and the caller lends `host` until the end.
    let copy = unsafe { from.copy(from.rows, to) };
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_READ_IMAGE, copy, from)
}

pub fn clEnqueueWriteImage(
    mut enqueue: Enqueue,
    image: Handle<Buffer>,
    blocking: cl_bool,
    origin: Triple<'_>,
    region: Triple<'_>,
    row_pitch: usize,
    slice_pitch: usize,
    host: usize,
) -> Result {
    let to = Rectangle::new(&mut enqueue, image, origin, region, Some(Intent::Change))?;
    let from = to.in_host(host, row_pitch, slice_pitch)?;
    to.memory.check_host_writes()?;
    // SAFETY: the box is the image's, which is kept, and the caller lends `host` until the end.
    let copy = unsafe { to.copy(from, to.rows) };
    enqueue.blocking(blocking).submit(cl::CL_COMMAND_WRITE_IMAGE, copy, to)
}

pub fn clEnqueueCopyImage(
    mut enqueue: Enqueue,
    source: Handle<Buffer>,
    target: Handle<Buffer>,
    source_origin: Triple<'_>,
    target_origin: Triple<'_>,
    region: Triple<'_>,
) -> Result {
    let from = Rectangle::new(&mut enqueue, source, source_origin, region, Some(Intent::Read))?;
    let to = Rectangle::new(&mut enqueue, target, target_origin, region, Some(Intent::Change))?;
    ensure!(from.dense.format == to.dense.format, CL_IMAGE_FORMAT_MISMATCH, "the formats differ");
    check_boxes_apart(from.rows, to.rows, from.dense.extent())?;
    // SAFETY: the boxes are the images', which are kept.
    let copy = unsafe { from.copy(from.rows, to.rows) };
    enqueue.submit(cl::CL_COMMAND_COPY_IMAGE, copy, (from, to))
}

pub fn clEnqueueCopyImageToBuffer(
    mut enqueue: Enqueue,
    image: Handle<Buffer>,
    buffer: Handle<Buffer>,
    origin: Triple<'_>,
    region: Triple<'_>,
    offset: usize,
) -> Result {
    let (buffer, from) = (
        enqueue.buffer(buffer)?,
        Rectangle::new(&mut enqueue, image, origin, region, Some(Intent::Read))?,
    );
    let to = from.in_buffer(&mut enqueue, &buffer, offset, Intent::Replace)?;
    // SAFETY: the boxes are the image's and the buffer's, which are kept.
    let copy = unsafe { from.copy(from.rows, to) };
    enqueue.submit(cl::CL_COMMAND_COPY_IMAGE_TO_BUFFER, copy, (from, buffer))
}

pub fn clEnqueueCopyBufferToImage(
    mut enqueue: Enqueue,
    buffer: Handle<Buffer>,
    image: Handle<Buffer>,
    offset: usize,
    origin: Triple<'_>,
    region: Triple<'_>,
) -> Result {
    let (buffer, to) = (
        enqueue.buffer(buffer)?,
        Rectangle::new(&mut enqueue, image, origin, region, Some(Intent::Change))?,
    );
    let from = to.in_buffer(&mut enqueue, &buffer, offset, Intent::Read)?;
    // SAFETY: the boxes are the buffer's and the image's, which are kept.
    let copy = unsafe { to.copy(from, to.rows) };
    enqueue.submit(cl::CL_COMMAND_COPY_BUFFER_TO_IMAGE, copy, (buffer, to))
}

pub fn clEnqueueFillImage(
    mut enqueue: Enqueue,
    image: Handle<Buffer>,
    colour: Array<[u8; 4]>,
    origin: Triple<'_>,
    region: Triple<'_>,
) -> Result {
    let to = Rectangle::new(&mut enqueue, image, origin, region, Some(Intent::Change))?;
    let Image { format, size, .. } = to.dense;
    let words = if format.order == cl::CL_DEPTH { 1 } else { 4 };
    // SAFETY: OpenCL gives a colour that many words.
    let colour = unsafe { colour.required(words, "fill_color") }?;
    let pixel = format.encode(colour.iter().copied().map(u32::from_ne_bytes));
    if size[1..] == [1, 1] {
        // SAFETY: the row is the image's, which is kept.
        let fill = unsafe { Fill::new(to.rows.address, to.dense.bytes(), &pixel) };
        return enqueue.submit(cl::CL_COMMAND_FILL_IMAGE, Command::Fill(fill), to);
    }
    let row = pixel.repeat(size[0]);
    // SAFETY: the one row stands for all, and is kept with the image.
    let copy =
        unsafe { to.copy(Strided { address: row.as_ptr() as usize, pitch: [0; 2] }, to.rows) };
    enqueue.submit(cl::CL_COMMAND_FILL_IMAGE, copy, (row, to))
}

pub fn clEnqueueMapImage(
    mut enqueue: Enqueue,
    image: Handle<Buffer>,
    blocking: cl_bool,
    flags: cl::cl_map_flags,
    origin: Triple<'_>,
    region: Triple<'_>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
) -> Result<usize> {
    let Rectangle { memory, rows, .. } = Rectangle::new(&mut enqueue, image, origin, region, None)?;
    let image = memory.as_image()?;
    ensure!(
        row_pitch.is_wanted() && (slice_pitch.is_wanted() || !image.shape.has_slices()),
        CL_INVALID_VALUE,
        "there is no room for a pitch"
    );
    let addresses = rows.address..memory.addresses().end;
    map(enqueue.blocking(blocking), cl::CL_COMMAND_MAP_IMAGE, &memory, flags, addresses)?;
    row_pitch.set(image.row_pitch);
    slice_pitch.set(if image.shape.has_slices() { image.slice_pitch } else { 0 });
    Ok(rows.address)
}
