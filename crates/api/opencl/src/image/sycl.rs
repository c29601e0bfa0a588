//! SYCL's images, which are buffers with a description of their pixels.

use std::ffi::c_void;

use lockstep_sycl::foreign::{Status, status};
use lockstep_sycl::header::lockstep_image;
use opencl_sys::cl_image_format;

use super::create::{described, description_of, pitched};
use super::{Image, ImageKind};
use crate::error::Result;

// `library/image_sycl.cl`, compiled for the host.
unsafe extern "C" {
    fn __sycl_image_read(descriptor: *const c_void, at: *const i32, colour: *mut c_void);
    fn __sycl_image_sample(
        descriptor: *const c_void,
        mode: u32,
        dims: i32,
        at: *const f32,
        colour: *mut c_void,
    );
    fn __sycl_image_write(descriptor: *const c_void, at: *const i32, colour: *const c_void);
}

impl Image {
    fn checked(
        [order, ty]: [u32; 2],
        dims: u32,
        size: [usize; 3],
        pitch: [usize; 2],
    ) -> Result<Self> {
        let shape = match dims {
            1 => ImageKind::Line,
            2 => ImageKind::Plane,
            _ => ImageKind::Volume,
        };
        let format = cl_image_format { image_channel_order: order, image_channel_data_type: ty };
        let description = description_of(shape, size, pitch);
        pitched(described(Some(&format), &description)?, &description)
    }

    pub fn from_sycl(image: &lockstep_image, dims: u32) -> Result<Self> {
        let format = [image.channel_order, image.channel_type].map(u32::from);
        let pitch = [image.row_pitch, image.slice_pitch].map(|pitch| pitch as usize);
        Self::checked(format, dims, image.size.map(|size| size as usize), pitch)
    }

    /// Its description, and its number of dimensions.
    pub fn to_sycl(self) -> Result<(lockstep_image, u32)> {
        ensure!(!self.shape.is_array(), CL_INVALID_MEM_OBJECT, "SYCL has no arrays of images");
        let image = lockstep_image {
            format: self.format.pixel.packed(),
            row_pitch: self.row_pitch as u64,
            slice_pitch: self.slice_pitch as u64,
            size: self.size.map(|size| size as i32),
            channel_order: self.format.order as u16,
            channel_type: self.format.ty as u16,
        };
        Ok((image, self.shape.dims() as u32))
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_image_describe(
    order: u32,
    ty: u32,
    dims: u32,
    size: &[usize; 3],
    pitch: &[usize; 2],
    image: &mut lockstep_image,
) -> Status {
    status(|| {
        (*image, _) = Image::checked([order, ty], dims, *size, *pitch)?.to_sycl()?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_image_read(
    descriptor: *const c_void,
    at: *const i32,
    colour: *mut c_void,
) {
    // SAFETY: the interface asks for the same arguments.
    unsafe { __sycl_image_read(descriptor, at, colour) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_image_sample(
    descriptor: *const c_void,
    mode: u32,
    dims: i32,
    at: *const f32,
    colour: *mut c_void,
) {
    // SAFETY: the interface asks for the same arguments.
    unsafe { __sycl_image_sample(descriptor, mode, dims, at, colour) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn lockstep_image_write(
    descriptor: *const c_void,
    at: *const i32,
    colour: *const c_void,
) {
    // SAFETY: the interface asks for the same arguments.
    unsafe { __sycl_image_write(descriptor, at, colour) }
}
