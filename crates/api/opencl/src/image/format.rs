//! The formats of pixels. Each serves every type of image and every kind of access.

use lockstep_module::image::{Channel, Encoding, Pixel};
use opencl_sys::{self as cl, cl_image_format};

use crate::boundary::{ArrayOut, Handle, Out};
use crate::buffer::{ALL_FLAGS, check_flags};
use crate::context::Context;
use crate::error::Result;

use super::ImageKind;

const ORDERS: std::ops::RangeInclusive<u32> = cl::CL_R..=cl::CL_ABGR;
const TYPES: std::ops::RangeInclusive<u32> = cl::CL_SNORM_INT8..=cl::CL_UNORM_INT_101010_2;

/// A supported format.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Format {
    pub order: cl::cl_channel_order,
    pub ty: cl::cl_channel_type,
    pub pixel: Pixel,
}

impl Format {
    pub fn new(format: Option<&cl_image_format>, shape: ImageKind) -> Result<Self> {
        let &cl_image_format { image_channel_order: order, image_channel_data_type: ty } = format
            .ok_or_else(
            || error!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "image_format is null"),
        )?;
        let name = format_args!("channel order {order:#x} with data type {ty:#x}");
        ensure!(is_valid(order, ty), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{name} is no format");
        Self::supported(order, ty, shape)
            .ok_or_else(|| error!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "{name} is not supported"))
    }

    fn supported(order: u32, ty: u32, shape: ImageKind) -> Option<Self> {
        let fits = is_valid(order, ty) && (order != cl::CL_DEPTH || shape.dims() == 2);
        let pixel = packed_pixel(order, ty).or_else(|| plain_pixel(order, ty));
        pixel.filter(|_| fits).map(|pixel| Self { order, ty, pixel })
    }

    pub fn bytes(self) -> usize {
        self.pixel.bytes.into()
    }

    /// Whether an image of this format may be a view of one of the other.
    pub fn can_view(self, other: Self) -> bool {
        let linear = |order| match order {
            cl::CL_sRGBA => cl::CL_RGBA,
            cl::CL_sBGRA => cl::CL_BGRA,
            cl::CL_DEPTH => cl::CL_R,
            _ => order,
        };
        self.ty == other.ty && linear(self.order) == linear(other.order)
    }

    /// The pixel that a kernel would write for a colour, whose words are floats or integers.
    pub fn encode(self, colour: impl IntoIterator<Item = u32>) -> Vec<u8> {
        let Pixel { channels, encoding, .. } = self.pixel;
        let mut bits = 0u128;
        for (index, (channel, word)) in channels.into_iter().zip(colour).enumerate() {
            if channel.width != 0 && (index == 0 || channel != channels[0]) {
                let is_alpha = index == 3 && encoding == Encoding::Srgb;
                let encoding = if is_alpha { Encoding::Unorm } else { encoding };
                bits |= u128::from(encode_channel(word, encoding, channel.width)) << channel.offset;
            }
        }
        bits.to_le_bytes()[..self.bytes()].to_vec()
    }
}

fn encode_channel(word: u32, encoding: Encoding, width: u8) -> u32 {
    let (real, mask) = (f32::from_bits(word), u32::MAX >> (32 - width));
    let unsigned = |real: f32| ((real * mask as f32).round_ties_even() as u32).min(mask);
    let most = (mask >> 1) as i32;
    let signed = |number: i32| number.clamp(!most, most) as u32 & mask;
    match encoding {
        Encoding::Unorm => unsigned(real),
        Encoding::Srgb if real > 0.003_130_8 => unsigned(1.055 * real.powf(1.0 / 2.4) - 0.055),
        Encoding::Srgb => unsigned(12.92 * real),
        Encoding::Snorm => signed((real * most as f32).round_ties_even() as i32),
        Encoding::Unsigned => word.min(mask),
        Encoding::Signed => signed(word as i32),
        Encoding::Half => half::f16::from_f32(real).to_bits().into(),
        Encoding::Float => word,
    }
}

/// Whether OpenCL defines the combination.
fn is_valid(order: u32, ty: u32) -> bool {
    let Some((width, encoding)) = channel_type(ty) else {
        return packed_pixel(if order == cl::CL_RGBx { cl::CL_RGB } else { order }, ty).is_some();
    };
    match order {
        cl::CL_R | cl::CL_A | cl::CL_RG | cl::CL_RA | cl::CL_RGBA | cl::CL_Rx | cl::CL_RGx => true,
        cl::CL_BGRA | cl::CL_ARGB | cl::CL_ABGR => width == 8,
        cl::CL_INTENSITY | cl::CL_LUMINANCE => {
            !matches!(encoding, Encoding::Signed | Encoding::Unsigned)
        }
        cl::CL_DEPTH => matches!(ty, cl::CL_UNORM_INT16 | cl::CL_FLOAT),
        cl::CL_sRGB | cl::CL_sRGBx | cl::CL_sRGBA | cl::CL_sBGRA => ty == cl::CL_UNORM_INT8,
        _ => false,
    }
}

/// The width and encoding of a type whose channels are all alike.
fn channel_type(ty: u32) -> Option<(u8, Encoding)> {
    Some(match ty {
        cl::CL_SNORM_INT8 => (8, Encoding::Snorm),
        cl::CL_SNORM_INT16 => (16, Encoding::Snorm),
        cl::CL_UNORM_INT8 => (8, Encoding::Unorm),
        cl::CL_UNORM_INT16 => (16, Encoding::Unorm),
        cl::CL_SIGNED_INT8 => (8, Encoding::Signed),
        cl::CL_SIGNED_INT16 => (16, Encoding::Signed),
        cl::CL_SIGNED_INT32 => (32, Encoding::Signed),
        cl::CL_UNSIGNED_INT8 => (8, Encoding::Unsigned),
        cl::CL_UNSIGNED_INT16 => (16, Encoding::Unsigned),
        cl::CL_UNSIGNED_INT32 => (32, Encoding::Unsigned),
        cl::CL_HALF_FLOAT => (16, Encoding::Half),
        cl::CL_FLOAT => (32, Encoding::Float),
        _ => return None,
    })
}

fn plain_pixel(order: u32, ty: u32) -> Option<Pixel> {
    let (width, encoding) = channel_type(ty)?;
    // For each stored channel, those that it is read as.
    let stored: &[&str] = match order {
        cl::CL_R | cl::CL_DEPTH => &["r"],
        cl::CL_A => &["a"],
        cl::CL_LUMINANCE => &["rgb"],
        cl::CL_INTENSITY => &["rgba"],
        cl::CL_RG => &["r", "g"],
        cl::CL_RA => &["r", "a"],
        cl::CL_RGBA | cl::CL_sRGBA => &["r", "g", "b", "a"],
        cl::CL_BGRA | cl::CL_sBGRA => &["b", "g", "r", "a"],
        cl::CL_ARGB => &["a", "r", "g", "b"],
        cl::CL_ABGR => &["a", "b", "g", "r"],
        _ => return None,
    };
    let channels = ['r', 'g', 'b', 'a'].map(|name| {
        let place = stored.iter().position(|names| names.contains(name));
        place.map_or_else(Channel::default, |place| Channel { offset: place as u8 * width, width })
    });
    let is_srgb = matches!(order, cl::CL_sRGBA | cl::CL_sBGRA);
    let encoding = if is_srgb { Encoding::Srgb } else { encoding };
    Some(Pixel { channels, bytes: stored.len() as u8 * width / 8, encoding })
}

fn packed_pixel(order: u32, ty: u32) -> Option<Pixel> {
    let (bytes, channels) = match (order, ty) {
        (cl::CL_RGB, cl::CL_UNORM_SHORT_565) => (2, [(11, 5), (5, 6), (0, 5), (0, 0)]),
        (cl::CL_RGB, cl::CL_UNORM_SHORT_555) => (2, [(10, 5), (5, 5), (0, 5), (0, 0)]),
        (cl::CL_RGB, cl::CL_UNORM_INT_101010) => (4, [(20, 10), (10, 10), (0, 10), (0, 0)]),
        (cl::CL_RGBA, cl::CL_UNORM_INT_101010_2) => (4, [(22, 10), (12, 10), (2, 10), (0, 2)]),
        _ => return None,
    };
    let channels = channels.map(|(offset, width)| Channel { offset, width });
    Some(Pixel { channels, bytes, encoding: Encoding::Unorm })
}

pub fn clGetSupportedImageFormats(
    context: Handle<Context>,
    flags: cl::cl_mem_flags,
    kind: cl::cl_mem_object_type,
    room: u32,
    out: ArrayOut<cl_image_format>,
    count: Out<u32>,
) -> Result {
    context.get()?;
    check_flags(flags, ALL_FLAGS | cl::CL_MEM_KERNEL_READ_AND_WRITE)?;
    let shape = ImageKind::of(kind);
    let shape = shape.ok_or_else(|| error!(CL_INVALID_VALUE, "{kind:#x} is not an image type"))?;
    ensure!(room > 0 || !out.is_wanted(), CL_INVALID_VALUE, "num_entries is 0");
    let formats: Vec<_> = ORDERS
        .flat_map(|order| TYPES.filter_map(move |ty| Format::supported(order, ty, shape)))
        .map(|f| cl_image_format { image_channel_order: f.order, image_channel_data_type: f.ty })
        .collect();
    // SAFETY: the caller passes the room.
    unsafe { out.set(&formats[..formats.len().min(room as usize)]) };
    count.set(formats.len() as u32);
    Ok(())
}
