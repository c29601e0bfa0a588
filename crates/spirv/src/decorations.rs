//! The decorations that change a translation. All others are hints, and are dropped.

use spirv::{Decoration, FPRoundingMode, FunctionParameterAttribute, LinkageType};

use crate::binary::{Id, Inst};
use crate::error::{Result, malformed, require};

/// The number that `HostAccessINTEL` has in `SPV_INTEL_global_variable_decorations`.
const EARLY_HOST_ACCESS: u32 = 6147;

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
    pub packed: bool,
    pub constant: bool,
    pub volatile: bool,
    pub saturated: bool,
    pub no_signed_wrap: bool,
    pub no_unsigned_wrap: bool,
    pub by_value: bool,
    pub no_alias: bool,
    pub no_write: bool,
}

impl Decorations {
    /// Adds one decoration. `inst` starts at its kind.
    pub fn add(&mut self, inst: Inst) -> Result<()> {
        let kind = match inst.word(0)? {
            EARLY_HOST_ACCESS => Some(Decoration::HostAccessINTEL),
            kind => Decoration::from_u32(kind),
        };
        let Some(kind) = kind else { return Ok(()) };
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
            _ => {}
        }
        Ok(())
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
