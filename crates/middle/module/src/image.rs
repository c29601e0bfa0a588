//! How images and samplers lie in the argument block. `library/image.h` is the kernel's side.
//!
//! An image is a [`Descriptor`]. A sampler is a `u64` of OpenCL C's `CLK_` flags.

use lockstep_llvm::{Builder, Module, Opcode, Value};
pub use lockstep_spirv::sampler_mode;

use crate::vocabulary::Builtin;

/// How the bits of a channel stand for a number.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Encoding {
    Unorm,
    Snorm,
    Unsigned,
    Signed,
    Half,
    Float,
    /// As `Unorm`, with sRGB's curve on all but alpha.
    Srgb,
}

/// The bits of a pixel that hold one channel. They do not cross a 32-bit word.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Channel {
    pub offset: u8,
    /// 0 for a channel that is not stored.
    pub width: u8,
}

/// A format of pixels.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pixel {
    /// Red, green, blue and alpha. One that has the bits of red is never written.
    pub channels: [Channel; 4],
    /// A power of two up to 16.
    pub bytes: u8,
    pub encoding: Encoding,
}

impl Pixel {
    /// The word that the library decodes.
    pub fn packed(self) -> u64 {
        let channels = self.channels.iter().zip(0..).map(|(channel, index)| {
            u64::from(channel.offset) << (8 * index) | u64::from(channel.width) << (32 + 6 * index)
        });
        channels.sum::<u64>() | u64::from(self.bytes) << 56 | (self.encoding as u64) << 61
    }
}

/// An image as a kernel receives it. An array's layers lie along the axis after its last dimension.
#[derive(Clone, Copy, Debug)]
pub struct Descriptor {
    /// Where the first pixel is.
    pub address: u64,
    /// The format.
    pub pixel: Pixel,
    /// The bytes between neighbours along the second and the third axis.
    pub pitch: [u64; 2],
    /// The pixels along each axis.
    pub size: [u32; 3],
    /// What `get_image_channel_order` and `get_image_channel_data_type` answer.
    pub names: [u16; 2],
}

impl Descriptor {
    /// Its size in the argument block.
    pub const BYTES: u32 = 48;
    /// Where it holds the format, as a `u64`.
    pub(crate) const FORMAT_OFFSET: u32 = 8;

    /// Its bytes in the argument block.
    pub fn to_bytes(&self) -> Vec<u8> {
        let words = [self.address, self.pixel.packed(), self.pitch[0], self.pitch[1]];
        let bytes = words.into_iter().flat_map(u64::to_ne_bytes);
        let bytes = bytes.chain(self.size.into_iter().flat_map(u32::to_ne_bytes));
        bytes.chain(self.names.into_iter().flat_map(u16::to_ne_bytes)).collect()
    }
}

/// The image whose descriptor a call gives.
pub(crate) fn described(call: Value<'_>) -> Option<Value<'_>> {
    (Builtin::of(call.callee()?)? == Builtin::Descriptor).then(|| call.operand(0))
}

/// Each call that asks for a sampler's mode, with the sampler.
pub(crate) fn mode_queries<'c>(module: &'c Module<'c>) -> Vec<(Value<'c>, Value<'c>)> {
    let functions = module.functions().filter(|&f| Builtin::of(f) == Some(Builtin::SamplerMode));
    let calls = functions.flat_map(Value::users).filter(|user| user.is(Opcode::Call));
    calls.map(|call| (call, call.operand(0))).collect()
}

/// Puts in the modes of the samplers that the kernel itself declares.
pub(crate) fn fold_declared_samplers(module: &Module<'_>) {
    for (call, sampler) in mode_queries(module) {
        if sampler.callee().and_then(Builtin::of) == Some(Builtin::Sampler) {
            call.replace_uses(Builder::before(call).resize(sampler.operand(0), call.ty(), false));
            call.erase();
        }
    }
}
