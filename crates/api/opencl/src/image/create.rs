//! Makes images: with memory of their own, in the user's, or in that of another memory object.

use lockstep_runtime::{ALIGNMENT, Allocation, Transfer};
use opencl_sys::{self as cl, cl_image_desc, cl_image_format, cl_mem_flags};

use super::format::Format;
use super::{Image, ImageKind};
use crate::boundary::{Handle, Object, Properties, Ref};
use crate::buffer::{self, ALL_FLAGS, Buffer, Storage};
use crate::context::{Context, check_same};
use crate::error::Result;

pub fn clCreateImage(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    description: Option<&cl_image_desc>,
    host: usize,
) -> Result<Ref<Buffer>> {
    clCreateImageWithProperties(context, Properties::NONE, flags, format, description, host)
}

pub fn clCreateImageWithProperties(
    context: Handle<Context>,
    properties: Properties,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    description: Option<&cl_image_desc>,
    host: usize,
) -> Result<Ref<Buffer>> {
    let context = context.get()?;
    let properties = properties.words(2).to_vec();
    ensure!(properties.len() <= 1, CL_INVALID_PROPERTY, "images have no properties");
    buffer::check_flags(flags, ALL_FLAGS)?;
    let description =
        description.ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "image_desc is null"))?;
    let image = described(format, description)?;
    buffer::check_host_pointer(flags, host)?;
    let mut memory = if description.buffer.is_null() && image.shape != ImageKind::LineOfBuffer {
        alone(context, flags, image, description, host)?
    } else {
        within_parent(context, flags, image, description)?
    };
    memory.properties = properties;
    Ok(Object::new(memory))
}

/// The pixels that are asked for, without their pitches.
pub(super) fn described(
    format: Option<&cl_image_format>,
    description: &cl_image_desc,
) -> Result<Image> {
    let &cl_image_desc { image_type: kind, image_width: width, image_height: height, .. } =
        description;
    let shape = ImageKind::of(kind)
        .ok_or_else(|| error!(CL_INVALID_IMAGE_DESCRIPTOR, "{kind:#x} is not an image type"))?;
    let format = Format::new(format, shape)?;
    ensure!(
        description.num_mip_levels == 0 && description.num_samples == 0,
        CL_INVALID_IMAGE_DESCRIPTOR,
        "mipmaps and multisampling are not supported"
    );
    let size = match shape {
        ImageKind::Line | ImageKind::LineOfBuffer => [width, 1, 1],
        ImageKind::Lines => [width, description.image_array_size, 1],
        ImageKind::Plane => [width, height, 1],
        ImageKind::Planes => [width, height, description.image_array_size],
        ImageKind::Volume => [width, height, description.image_depth],
    };
    ensure!(!size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR, "the size {size:?} is empty");
    let most = shape.max_size();
    ensure!(
        (0..3).all(|axis| size[axis] <= most[axis]),
        CL_INVALID_IMAGE_SIZE,
        "the size is {size:?}, and the limit is {most:?}"
    );
    Ok(Image::dense(shape, format, size))
}

/// The pixels as they lie in memory that exists already.
pub(super) fn pitched(image: Image, description: &cl_image_desc) -> Result<Image> {
    let row = description.image_row_pitch;
    let slice = if image.shape.has_slices() { description.image_slice_pitch } else { 0 };
    let is_aligned = |image: &Image| {
        row.is_multiple_of(image.format.bytes()) && slice.is_multiple_of(image.row_pitch)
    };
    image.with_pitches(row, slice).filter(is_aligned).ok_or_else(|| {
        error!(
            CL_INVALID_IMAGE_DESCRIPTOR,
            "the pitches {row} and {slice} must be whole pixels and rows, enough for the size"
        )
    })
}

fn alone(
    context: Ref<Context>,
    flags: cl_mem_flags,
    dense: Image,
    description: &cl_image_desc,
    host: usize,
) -> Result<Buffer> {
    let given = pitched(dense, description)?;
    ensure!(
        host != 0 || description.image_row_pitch == 0 && given.bytes() == dense.bytes(),
        CL_INVALID_IMAGE_DESCRIPTOR,
        "pitches are given without host_ptr"
    );
    let (image, address, storage) = if flags & cl::CL_MEM_USE_HOST_PTR != 0 {
        (given, host, Storage::User)
    } else {
        let too_large = |cause: crate::error::Error| {
            error!(CL_MEM_OBJECT_ALLOCATION_FAILURE, "in bytes, the {}", cause.reason)
        };
        context.check_size(dense.bytes()).map_err(too_large)?;
        let allocation = Allocation::new(dense.bytes(), ALIGNMENT)?;
        if host != 0 {
            let to = dense.at(allocation.address());
            // SAFETY: the caller promises the pixels at `host`, and the copy ends here.
            let copy = unsafe { Transfer::strided(given.at(host), to, dense.extent()) };
            lockstep_runtime::Command::Transfer(copy).run_now()?;
        }
        (dense, allocation.address(), Storage::Own(allocation))
    };
    let flags = if flags == 0 { cl::CL_MEM_READ_WRITE } else { flags };
    let mirror = context.mirror(address..address + image.bytes(), host);
    let mut memory = Buffer::new(context, storage, address, image.bytes(), flags);
    memory.mirror = mirror;
    Ok(memory.holding(image))
}

fn within_parent(
    context: Ref<Context>,
    flags: cl_mem_flags,
    dense: Image,
    description: &cl_image_desc,
) -> Result<Buffer> {
    let parent = Handle::<Buffer>::at(description.buffer as usize).get().ok().filter(|parent| {
        let inner = parent.image.map(|image| image.shape);
        matches!(
            (dense.shape, inner),
            (ImageKind::LineOfBuffer, None) | (ImageKind::Plane, None | Some(ImageKind::Plane))
        )
    });
    let parent = parent.ok_or_else(|| {
        error!(CL_INVALID_IMAGE_DESCRIPTOR, "this type of image cannot be made from mem_object")
    })?;
    check_same(&parent.context, &context, "mem_object")?;
    let flags = parent.flags_of_part(flags)?;
    let image = match parent.image {
        Some(inner) => {
            ensure!(
                dense.size == inner.size
                    && [0, inner.row_pitch].contains(&description.image_row_pitch)
                    && dense.format.can_view(inner.format),
                CL_INVALID_IMAGE_FORMAT_DESCRIPTOR,
                "an image of an image may differ only in whether it is sRGB, or depth"
            );
            Image { format: dense.format, ..inner }
        }
        None => pitched(dense, description)?,
    };
    let (address, bytes) = (parent.address, image.bytes());
    ensure!(
        bytes <= parent.size,
        CL_INVALID_IMAGE_SIZE,
        "the image has {bytes} bytes, and the buffer {}",
        parent.size
    );
    Ok(Buffer::new(context, Storage::PartOf(parent), address, bytes, flags).holding(image))
}

pub fn clCreateImage2D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: usize,
) -> Result<Ref<Buffer>> {
    create_by_sizes(
        context,
        flags,
        format,
        ImageKind::Plane,
        [width, height, 1],
        [row_pitch, 0],
        host,
    )
}

pub fn clCreateImage3D(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: usize,
) -> Result<Ref<Buffer>> {
    context.get()?;
    ensure!(depth > 1, CL_INVALID_IMAGE_SIZE, "image_depth is {depth}, and must be over 1");
    let (size, pitches) = ([width, height, depth], [row_pitch, slice_pitch]);
    create_by_sizes(context, flags, format, ImageKind::Volume, size, pitches, host)
}

/// OpenCL 1.1 has no descriptor to blame, and blames the size.
fn create_by_sizes(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: Option<&cl_image_format>,
    shape: ImageKind,
    size: [usize; 3],
    pitches: [usize; 2],
    host: usize,
) -> Result<Ref<Buffer>> {
    let description = description_of(shape, size, pitches);
    clCreateImage(context, flags, format, Some(&description), host).map_err(|cause| {
        match cause.code {
            cl::CL_INVALID_IMAGE_DESCRIPTOR => error!(CL_INVALID_IMAGE_SIZE, "{}", cause.reason),
            _ => cause,
        }
    })
}

pub(super) fn description_of(
    shape: ImageKind,
    [image_width, image_height, image_depth]: [usize; 3],
    [image_row_pitch, image_slice_pitch]: [usize; 2],
) -> cl_image_desc {
    cl_image_desc {
        image_type: shape as u32,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: std::ptr::null_mut(),
    }
}
