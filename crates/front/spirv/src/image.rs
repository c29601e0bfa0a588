//! The types of images and samplers, which become the handles that Clang gives OpenCL C's.

use std::fmt;

use spirv::{AccessQualifier, Dim};

use crate::binary::Inst;
use crate::error::{Result, enumerant, malformed, require, unsupported};

/// The LLVM type of a sampler.
pub(crate) const SAMPLER: &str = "target(\"spirv.Sampler\")";

/// OpenCL C's flags for a sampler. Modes count from 0, in the order of OpenCL and of SPIR-V.
pub fn sampler_mode(normalized: bool, addressing: u32, filter: u32) -> u32 {
    u32::from(normalized) | addressing << 1 | 0x10 << filter
}

/// It displays as an LLVM type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Image {
    dim: Dim,
    pub is_depth: bool,
    pub is_array: bool,
    access: AccessQualifier,
}

impl Image {
    pub fn read(inst: Inst) -> Result<Self> {
        let dim = match Dim::from_u32(inst.word(2)?) {
            Some(dim @ (Dim::Dim1D | Dim::Dim2D | Dim::Dim3D | Dim::DimBuffer)) => dim,
            other => {
                return Err(unsupported(format!("images of {}", enumerant(other, inst.word(2)?))));
            }
        };
        if inst.word(5)? != 0 {
            return Err(unsupported("multisampled images"));
        }
        let (is_depth, is_array) = (inst.word(3)? == 1, inst.word(4)? != 0);
        require(
            dim == Dim::Dim2D || !is_depth && (dim == Dim::Dim1D || !is_array),
            "OpenCL has no such type of image",
        )?;
        let access = AccessQualifier::from_u32(inst.get(8).unwrap_or(0));
        let access = access.ok_or_else(|| malformed("the access qualifier is unknown"))?;
        Ok(Self { dim, is_depth, is_array, access })
    }

    /// How many dimensions a layer has.
    pub fn dims(self) -> u32 {
        if self.dim == Dim::DimBuffer { 1 } else { self.dim as u32 + 1 }
    }

    /// The name of the type in OpenCL C, without its `_t`.
    pub fn stem(self) -> String {
        let buffer = if self.dim == Dim::DimBuffer { "_buffer" } else { "" };
        let array = if self.is_array { "_array" } else { "" };
        let depth = if self.is_depth { "_depth" } else { "" };
        format!("image{}d{buffer}{array}{depth}", self.dims())
    }

    pub fn qualifier(self) -> &'static str {
        ["read_only", "write_only", "read_write"][self.access as usize]
    }

    /// The type within a mangled name.
    pub fn mangled(self) -> String {
        let name = format!("ocl_{}_{}", self.stem(), ["ro", "wo", "rw"][self.access as usize]);
        format!("{}{name}", name.len())
    }
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (dim, access) = (self.dim as u32, self.access as u32);
        let (depth, array) = (u8::from(self.is_depth), u8::from(self.is_array));
        write!(f, "target(\"spirv.Image\", void, {dim}, {depth}, {array}, 0, 0, 0, {access})")
    }
}
