//! The decorations that change a translation. Hints are dropped, and all others are refused by name.

use std::ops::RangeInclusive;

use spirv::{Decoration, FPRoundingMode, FunctionParameterAttribute, LinkageType};

use crate::binary::{Id, Inst};
use crate::error::{Result, enumerant, malformed, require, unsupported};

/// The number that `HostAccessINTEL` has in `SPV_INTEL_global_variable_decorations`.
const EARLY_HOST_ACCESS: u32 = 6147;

/// Hints for laying out memories, pipelines and interfaces on an FPGA, which DPC++ writes for any
/// device. Some have no name in the Khronos registry.
const FPGA_HINTS: [RangeInclusive<u32>; 8] = [
    5825..=5836,
    5883..=5885,
    5899..=5909,
    5917..=5921,
    5940..=5940,
    6148..=6151,
    6172..=6183,
    6190..=6191,
];

/// Whether a decoration only permits or promises something, or asks for what always holds.
fn is_hint(number: u32) -> bool {
    use Decoration::*;
    let Some(kind) = Decoration::from_u32(number) else { return is_fpga_hint(number) };
    is_fpga_hint(number)
        || matches!(
            kind,
            RelaxedPrecision
                | Aliased
                | AliasedPointer
                | Restrict
                | RestrictPointer
                | NonWritable
                | NonReadable
                | Uniform
                | UniformId
                | NonUniform
                | MaxByteOffset
                | MaxByteOffsetId
                | UserSemantic
                | UserTypeGOOGLE
                | AliasScopeINTEL
                | NoAliasINTEL
                | ReferencedIndirectlyINTEL
                | SideEffectsINTEL
                | StackCallINTEL
                | VectorComputeFunctionINTEL
                | CacheControlLoadINTEL
                | CacheControlStoreINTEL
        )
}

fn is_fpga_hint(number: u32) -> bool {
    FPGA_HINTS.iter().any(|range| range.contains(&number))
}

#[derive(Debug, Default)]
pub(crate) struct Decorations {
    pub spec_id: Option<u32>,
    pub built_in: Option<u32>,
    pub linkage: Option<(String, LinkageType)>,
    pub host_name: Option<String>,
    pub alignment: Option<u32>,
    pub alignment_id: Option<Id>,
    pub rounding: Option<FPRoundingMode>,
    pub fast_math: u32,
    pub no_contraction: bool,
    /// In units of the last place.
    pub max_error: Option<f32>,
    pub packed: bool,
    pub constant: bool,
    pub volatile: bool,
    pub saturated: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    pub by_value: bool,
    pub no_alias: bool,
    pub no_write: bool,
    /// The number of a decoration that is neither obeyed nor a hint.
    refused: Option<u32>,
}

impl Decorations {
    /// Adds one decoration. `inst` starts at its kind.
    pub fn add(&mut self, inst: Inst) -> Result<()> {
        let number = match inst.word(0)? {
            EARLY_HOST_ACCESS => Decoration::HostAccessINTEL as u32,
            number => number,
        };
        let Some(kind) = Decoration::from_u32(number) else {
            self.refuse_unless_hint(number);
            return Ok(());
        };
        match kind {
            Decoration::SpecId => self.spec_id = Some(inst.word(1)?),
            Decoration::BuiltIn => self.built_in = Some(inst.word(1)?),
            Decoration::LinkageAttributes => {
                let (name, rest) = inst.string(1)?;
                let kind = LinkageType::from_u32(rest.word(0)?);
                let kind = kind.ok_or_else(|| malformed("the linkage type is unknown"))?;
                // Translators give nameless values a linkage too, which nothing can link to.
                self.linkage = (!name.is_empty()).then_some((name, kind));
            }
            Decoration::HostAccessINTEL => self.host_name = Some(inst.string(2)?.0),
            Decoration::Alignment => self.alignment = alignment(inst.word(1)?.into())?,
            Decoration::AlignmentId => self.alignment_id = Some(inst.word(1)?),
            Decoration::FPRoundingMode => {
                self.rounding = FPRoundingMode::from_u32(inst.word(1)?);
                require(self.rounding.is_some(), "the rounding mode is unknown")?;
            }
            Decoration::FPFastMathMode => self.fast_math = inst.word(1)?,
            Decoration::NoContraction => self.no_contraction = true,
            Decoration::FPMaxErrorDecorationINTEL => {
                self.max_error = Some(f32::from_bits(inst.word(1)?))
            }
            Decoration::CPacked => self.packed = true,
            Decoration::Constant => self.constant = true,
            Decoration::Volatile => self.volatile = true,
            Decoration::SaturatedConversion => self.saturated = true,
            Decoration::NoSignedWrap => self.no_signed_wrap = true,
            Decoration::NoUnsignedWrap => self.no_unsigned_wrap = true,
            Decoration::Restrict => self.no_alias = true,
            Decoration::FuncParamAttr => {
                match FunctionParameterAttribute::from_u32(inst.word(1)?) {
                    Some(FunctionParameterAttribute::ByVal) => self.by_value = true,
                    Some(FunctionParameterAttribute::NoAlias) => self.no_alias = true,
                    Some(FunctionParameterAttribute::NoWrite) => self.no_write = true,
                    _ => {}
                }
            }
            _ => self.refuse_unless_hint(number),
        }
        Ok(())
    }

    /// Notes a decoration that is not obeyed, as none on a struct's member is.
    pub fn refuse_unless_hint(&mut self, number: u32) {
        if !is_hint(number) {
            self.refused.get_or_insert(number);
        }
    }

    /// Fails if the target has a decoration that is refused. Only what a kernel reaches is asked.
    pub fn check(&self) -> Result<()> {
        let Some(number) = self.refused else { return Ok(()) };
        let name = enumerant(Decoration::from_u32(number), number);
        Err(unsupported(format!("the decoration {name}")))
    }

    /// What a group gives its next target. A name is one thing's, so only the first gets it.
    pub fn hand_out(&mut self) -> Self {
        Self { linkage: self.linkage.take(), host_name: self.host_name.take(), ..*self }
    }

    /// Adds all that a decoration group holds.
    pub fn add_group(&mut self, group: Self) {
        self.spec_id = group.spec_id.or(self.spec_id);
        self.built_in = group.built_in.or(self.built_in);
        self.linkage = group.linkage.or(self.linkage.take());
        self.host_name = group.host_name.or(self.host_name.take());
        self.alignment = group.alignment.or(self.alignment);
        self.alignment_id = group.alignment_id.or(self.alignment_id);
        self.rounding = group.rounding.or(self.rounding);
        self.fast_math |= group.fast_math;
        self.no_contraction |= group.no_contraction;
        self.max_error = group.max_error.or(self.max_error);
        self.refused = group.refused.or(self.refused);
        self.packed |= group.packed;
        self.constant |= group.constant;
        self.volatile |= group.volatile;
        self.saturated |= group.saturated;
        self.no_signed_wrap |= group.no_signed_wrap;
        self.no_unsigned_wrap |= group.no_unsigned_wrap;
        self.by_value |= group.by_value;
        self.no_alias |= group.no_alias;
        self.no_write |= group.no_write;
    }

    pub fn is_import(&self) -> bool {
        matches!(self.linkage, Some((_, LinkageType::Import)))
    }
}

/// Checks a stated alignment. Translators write 0 when they know none.
pub(crate) fn alignment(bytes: u64) -> Result<Option<u32>> {
    match u32::try_from(bytes) {
        Ok(0) => Ok(None),
        Ok(bytes) if bytes.is_power_of_two() => Ok(Some(bytes)),
        _ => Err(malformed(format!("the alignment {bytes} is not a 32-bit power of two"))),
    }
}
