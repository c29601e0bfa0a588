//! Images: memory objects that hold rows of pixels, as the host would lay them out.
//!
//! Every type of image is a box along three axes, with an array's layers along the axis after its
//! last dimension. That is how OpenCL's origins and regions count too.

pub mod create;
pub mod format;
pub mod sycl;
pub mod transfer;

use lockstep_module::image::Descriptor;
use lockstep_runtime::Strided;
use opencl_sys as cl;

use self::format::Format;
use crate::boundary::{Handle, Info};
use crate::buffer::Buffer;
use crate::error::{Result, unknown_query};

/// The most pixels along a side of a 1D or 2D image.
const MAX_SIDE: usize = 16384;
/// The most along a side of a 3D image, and the most layers.
const MAX_DEPTH: usize = 2048;
/// The most in a 1D image of a buffer.
const MAX_BUFFER_PIXELS: usize = 1 << 27;

/// The type of an image.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(u32)]
pub enum ImageKind {
    Line = cl::CL_MEM_OBJECT_IMAGE1D,
    LineOfBuffer = cl::CL_MEM_OBJECT_IMAGE1D_BUFFER,
    Lines = cl::CL_MEM_OBJECT_IMAGE1D_ARRAY,
    Plane = cl::CL_MEM_OBJECT_IMAGE2D,
    Planes = cl::CL_MEM_OBJECT_IMAGE2D_ARRAY,
    Volume = cl::CL_MEM_OBJECT_IMAGE3D,
}

impl ImageKind {
    fn of(kind: cl::cl_mem_object_type) -> Option<Self> {
        [Self::Line, Self::LineOfBuffer, Self::Lines, Self::Plane, Self::Planes, Self::Volume]
            .into_iter()
            .find(|&shape| shape as u32 == kind)
    }

    fn dims(self) -> usize {
        match self {
            Self::Line | Self::LineOfBuffer | Self::Lines => 1,
            Self::Plane | Self::Planes => 2,
            Self::Volume => 3,
        }
    }

    fn is_array(self) -> bool {
        matches!(self, Self::Lines | Self::Planes)
    }

    fn has_slices(self) -> bool {
        self.is_array() || self == Self::Volume
    }

    fn max_size(self) -> [usize; 3] {
        match self {
            Self::Line => [MAX_SIDE, 1, 1],
            Self::LineOfBuffer => [MAX_BUFFER_PIXELS, 1, 1],
            Self::Lines => [MAX_SIDE, MAX_DEPTH, 1],
            Self::Plane => [MAX_SIDE, MAX_SIDE, 1],
            Self::Planes => [MAX_SIDE, MAX_SIDE, MAX_DEPTH],
            Self::Volume => [MAX_DEPTH; 3],
        }
    }
}

/// How the bytes of a memory object, or of the host, hold a box of pixels.
#[derive(Clone, Copy)]
pub struct Image {
    pub shape: ImageKind,
    format: Format,
    size: [usize; 3],
    row_pitch: usize,
    /// The bytes of a layer or a slice, or of an image that has none.
    slice_pitch: usize,
}

impl Image {
    /// Pixels with nothing between them.
    fn dense(shape: ImageKind, format: Format, size: [usize; 3]) -> Self {
        let row_pitch = size[0] * format.bytes();
        let rows = if shape == ImageKind::Lines { 1 } else { size[1] };
        Self { shape, format, size, row_pitch, slice_pitch: row_pitch * rows }
    }

    /// The same pixels with the user's pitches, of which 0 means the least. They must not be less.
    fn with_pitches(self, row: usize, slice: usize) -> Option<Self> {
        let at_least =
            |least, pitch| if pitch == 0 { Some(least) } else { (pitch >= least).then_some(pitch) };
        let row_pitch = at_least(self.extent()[0], row)?;
        let rows = if self.shape == ImageKind::Lines { 1 } else { self.size[1] };
        let slice_pitch = at_least(row_pitch.checked_mul(rows)?, slice)?;
        slice_pitch.checked_mul(self.slices()).map(|_| Self { row_pitch, slice_pitch, ..self })
    }

    fn slices(&self) -> usize {
        self.size[if self.shape == ImageKind::Lines { 1 } else { 2 }]
    }

    fn bytes(&self) -> usize {
        self.slice_pitch * self.slices()
    }

    /// The size, with the first axis in bytes.
    fn extent(&self) -> [usize; 3] {
        [self.size[0] * self.format.bytes(), self.size[1], self.size[2]]
    }

    /// The rows of the pixels, if the first is at `address`.
    fn at(&self, address: usize) -> Strided {
        let second = if self.shape == ImageKind::Lines { self.slice_pitch } else { self.row_pitch };
        Strided { address, pitch: [second, self.slice_pitch] }
    }

    /// What a kernel receives for the pixels at `address`.
    pub fn descriptor(&self, address: usize) -> Descriptor {
        Descriptor {
            address: address as u64,
            pixel: self.format.pixel,
            pitch: self.at(address).pitch.map(|pitch| pitch as u64),
            size: self.size.map(|size| size as u32),
            names: [self.format.order as u16, self.format.ty as u16],
        }
    }
}

impl Buffer {
    pub fn as_image(&self) -> Result<Image> {
        self.image.ok_or_else(|| error!(CL_INVALID_MEM_OBJECT, "the handle is not an image"))
    }
}

pub fn clGetImageInfo(memory: Handle<Buffer>, name: u32) -> Result<Info> {
    let memory = memory.get()?;
    let image @ Image { shape, format, size, .. } = memory.as_image()?;
    let or_zero = |applies: bool, value: usize| Info::from(if applies { value } else { 0 });
    Ok(match name {
        cl::CL_IMAGE_FORMAT => Info::list([format.order, format.ty]),
        cl::CL_IMAGE_ELEMENT_SIZE => format.bytes().into(),
        cl::CL_IMAGE_ROW_PITCH => image.row_pitch.into(),
        cl::CL_IMAGE_SLICE_PITCH => or_zero(shape.has_slices(), image.slice_pitch),
        cl::CL_IMAGE_WIDTH => size[0].into(),
        cl::CL_IMAGE_HEIGHT => or_zero(shape.dims() > 1, size[1]),
        cl::CL_IMAGE_DEPTH => or_zero(shape.dims() > 2, size[2]),
        cl::CL_IMAGE_ARRAY_SIZE => or_zero(shape.is_array(), image.slices()),
        cl::CL_IMAGE_BUFFER => Handle::of(memory.parent()).into(),
        cl::CL_IMAGE_NUM_MIP_LEVELS | cl::CL_IMAGE_NUM_SAMPLES => 0u32.into(),
        _ => return Err(unknown_query(name)),
    })
}

/// What a device says of images and samplers.
pub fn device_info(name: u32) -> Option<Info> {
    Some(match name {
        cl::CL_DEVICE_IMAGE_SUPPORT => true.into(),
        cl::CL_DEVICE_MAX_READ_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | cl::CL_DEVICE_MAX_SAMPLERS => 128u32.into(),
        cl::CL_DEVICE_IMAGE_PITCH_ALIGNMENT | cl::CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => {
            1u32.into()
        }
        cl::CL_DEVICE_IMAGE2D_MAX_WIDTH | cl::CL_DEVICE_IMAGE2D_MAX_HEIGHT => MAX_SIDE.into(),
        cl::CL_DEVICE_IMAGE3D_MAX_WIDTH..=cl::CL_DEVICE_IMAGE3D_MAX_DEPTH
        | cl::CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => MAX_DEPTH.into(),
        cl::CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => MAX_BUFFER_PIXELS.into(),
        _ => return None,
    })
}
