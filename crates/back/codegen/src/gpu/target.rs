//! The GPUs that code is made for.

use lockstep_llvm::TargetMachine;
use lockstep_module::Purpose;
use lockstep_simt::{MEETING_BYTES, Warp};

use crate::Error;

pub(crate) const TRIPLES: [&str; 2] = ["nvptx64-nvidia-cuda", "amdgcn-amd-amdhsa"];

/// LLVM's names, oldest first. NVIDIA's driver compiles the code of one for all that are later.
const NVIDIA: &str = "sm_70 sm_75 sm_80 sm_86 sm_89 sm_90";
const AMD: &str = "gfx900 gfx902 gfx904 gfx906 gfx908 gfx909 gfx90a gfx90c gfx942 gfx950 \
    gfx1010 gfx1011 gfx1012 gfx1013 gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036 \
    gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153 gfx1200 gfx1201 gfx1250 gfx1251";

/// Who makes a GPU.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Vendor {
    Nvidia,
    Amd,
}

/// One kind of GPU.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GpuTarget {
    vendor: Vendor,
    chip: &'static str,
}

impl GpuTarget {
    /// A named chip, or the vendor's oldest; nothing if the triple is not a GPU's.
    pub fn new(triple: &str, chip: Option<&str>) -> Result<Option<Self>, Error> {
        let (vendor, chips) = match TRIPLES.iter().position(|&known| known == triple) {
            Some(0) => (Vendor::Nvidia, NVIDIA.split(' ')),
            Some(_) => (Vendor::Amd, AMD.split(' ')),
            None => return Ok(None),
        };
        match chips.clone().find(|&name| chip.is_none_or(|chip| chip == name)) {
            Some(chip) => Ok(Some(Self { vendor, chip })),
            None => {
                let cpu = chip.unwrap_or_default().into();
                Err(Error::UnknownCpu { cpu, known: chips.collect() })
            }
        }
    }

    /// The newest whose code runs on a card of this compute capability, such as 90.
    pub fn for_capability(capability: u32) -> Self {
        let fits = |chip: &&str| chip[3..].parse().is_ok_and(|needed: u32| needed <= capability);
        Self { vendor: Vendor::Nvidia, chip: NVIDIA.split(' ').rfind(fits).unwrap_or("sm_70") }
    }

    /// Who makes it.
    pub fn vendor(&self) -> Vendor {
        self.vendor
    }

    /// LLVM's name for it.
    pub fn chip(&self) -> &'static str {
        self.chip
    }

    /// How it runs threads together.
    pub fn warp(&self) -> Warp {
        let is_nvidia = self.vendor == Vendor::Nvidia;
        Warp {
            size: if self.chip.starts_with("gfx9") { 64 } else { 32 },
            drifts: is_nvidia,
            reduces: is_nvidia && self.chip >= "sm_80",
        }
    }

    /// How much local memory its code can declare for a kernel's variables.
    pub(crate) fn max_declared_bytes(&self) -> u64 {
        (if self.vendor == Vendor::Nvidia { 48 << 10 } else { 64 << 10 }) - MEETING_BYTES
    }

    /// What to prepare its kernels for.
    pub fn purpose(&self) -> Purpose {
        let has_tensor_cores = self.vendor == Vendor::Nvidia && self.chip >= "sm_80";
        Purpose::Gpu { warp: self.warp().size, has_tensor_cores }
    }

    /// LLVM's code generator for the target.
    pub fn code_generator(&self) -> Result<TargetMachine, Error> {
        // With PTX 8.0, LLVM writes `add.s16x2`, which NVIDIA's driver can compile wrongly.
        let features = if self.vendor == Vendor::Nvidia { "+ptx78" } else { "" };
        Ok(TargetMachine::new(TRIPLES[self.vendor as usize], self.chip, features)?)
    }
}
