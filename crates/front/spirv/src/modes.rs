//! A kernel's execution modes. Each is obeyed, known to change no result, or refused by name.

use rustc_hash::FxHashSet;
use spirv::{ExecutionMode as Mode, Op};

use crate::binary::{Id, Inst};
use crate::error::{Error, Result, enumerant, require, unsupported};
use crate::text::append;
use crate::translate::Translator;
use crate::types::Type;

/// `NamedSubgroupSizeINTEL`, with which DPC++ leaves the size to the device.
const NAMED_SUB_GROUP_SIZE: u32 = 6446;

/// What the modes of one kernel ask for.
#[derive(Default)]
pub(crate) struct Modes {
    /// The metadata that Clang would give the same kernel.
    pub metadata: String,
    /// Whether floats and doubles flush their denormals to zero.
    pub flushes_denormals: bool,
    /// Why the kernel cannot run. Other kernels of its module still can.
    pub refusal: Option<Error>,
}

/// Whether a mode only permits or promises something, or asks for what always holds.
fn needs_nothing(number: u32) -> bool {
    let Some(mode) = Mode::from_u32(number) else { return number == NAMED_SUB_GROUP_SIZE };
    matches!(
        mode,
        Mode::DenormPreserve
            | Mode::SignedZeroInfNanPreserve
            | Mode::RoundingModeRTE
            | Mode::FloatingPointModeIEEEINTEL
            | Mode::FPFastMathDefault
            | Mode::MaxWorkgroupSizeINTEL
            | Mode::MaxWorkDimINTEL
            | Mode::NoGlobalOffsetINTEL
            | Mode::NumSIMDWorkitemsINTEL
            | Mode::SchedulerTargetFmaxMhzINTEL
            | Mode::StreamingInterfaceINTEL
            | Mode::RegisterMapInterfaceINTEL
            | Mode::MaximumRegistersINTEL
            | Mode::MaximumRegistersIdINTEL
            | Mode::NamedMaximumRegistersINTEL
    )
}

impl Translator<'_> {
    pub fn modes(&mut self, kernel: Id) -> Result<Modes> {
        let mut modes = Modes::default();
        let mut named = Vec::new();
        let mut flushed = FxHashSet::default();
        let mut first_flush = None;
        for &offset in self.module.execution_modes.get(&kernel).into_iter().flatten() {
            self.spend(1)?;
            let inst = self.module.inst_at(offset)?;
            let number = inst.word(1).map_err(|error| error.at(inst))?;
            match Mode::from_u32(number) {
                // The module's index has noted it, since kernels share functions.
                Some(Mode::ContractionOff) => {}
                Some(Mode::DenormFlushToZero) => {
                    flushed.insert(inst.word(2).map_err(|error| error.at(inst))?);
                    first_flush.get_or_insert(inst);
                }
                _ if needs_nothing(number) => {}
                mode => {
                    let Some((mode, name)) = mode.zip(mode.and_then(metadata_name)) else {
                        let what = format!("the execution mode {}", enumerant(mode, number));
                        modes.refusal.get_or_insert(unsupported(what).at(inst));
                        continue;
                    };
                    let node = self.metadata_operands(mode, inst).map_err(|e| e.at(inst))?;
                    if let Some(node) = node.filter(|_| !named.contains(&name)) {
                        named.push(name);
                        append!(modes.metadata, " !{name} !{{{node}}}");
                    }
                }
            }
        }
        if let Some(inst) = first_flush {
            match flushes(&flushed, &self.float_widths(kernel)?) {
                Ok(flushes) => modes.flushes_denormals = flushes,
                Err(error) => _ = modes.refusal.get_or_insert(error.at(inst)),
            }
        }
        Ok(modes)
    }

    /// The operands of the metadata that a mode stands for, unless it says nothing.
    fn metadata_operands(&mut self, mode: Mode, inst: Inst) -> Result<Option<String>> {
        Ok(match mode {
            // DPC++ writes 0 and -1 for its named sizes, which leave the choice to the device.
            Mode::SubgroupSize if matches!(inst.word(2)?, 0 | u32::MAX) => None,
            Mode::SubgroupSize | Mode::SubgroupsPerWorkgroup | Mode::SubgroupsPerWorkgroupId => {
                Some(self.sizes(inst, 1)?)
            }
            Mode::VecTypeHint => type_hint(inst.word(2)?),
            _ => Some(self.sizes(inst, 3)?),
        })
    }

    fn sizes(&mut self, inst: Inst, count: usize) -> Result<String> {
        let mut sizes = Vec::new();
        for index in 2..2 + count {
            let word = inst.word(index)?;
            let size = if inst.is(Op::ExecutionModeId) { self.integer(word)? } else { word.into() };
            require(u32::try_from(size).is_ok_and(|size| size > 0), "a size is out of range")?;
            sizes.push(format!("i32 {size}"));
        }
        Ok(sizes.join(", "))
    }

    /// The widths of the floats that a kernel and the functions that it reaches have as results.
    fn float_widths(&mut self, kernel: Id) -> Result<FxHashSet<u32>> {
        let module = self.module;
        let mut widths = FxHashSet::default();
        let mut reached = FxHashSet::from_iter([kernel]);
        let mut pending = vec![kernel];
        while let Some(function) = pending.pop() {
            for inst in module.body(function) {
                self.spend(1)?;
                widths.extend(inst.get(0).and_then(|ty| module.float_width(ty)));
                let callee = inst.get(2).filter(|_| inst.is(Op::FunctionCall));
                pending.extend(callee.filter(|&callee| reached.insert(callee)));
            }
        }
        Ok(widths)
    }
}

fn metadata_name(mode: Mode) -> Option<&'static str> {
    Some(match mode {
        Mode::LocalSize | Mode::LocalSizeId => "reqd_work_group_size",
        Mode::LocalSizeHint | Mode::LocalSizeHintId => "work_group_size_hint",
        Mode::SubgroupSize => "intel_reqd_sub_group_size",
        Mode::SubgroupsPerWorkgroup | Mode::SubgroupsPerWorkgroupId => "lockstep.sub_groups",
        Mode::VecTypeHint => "vec_type_hint",
        _ => return None,
    })
}

fn type_hint(word: u32) -> Option<String> {
    let (code, length) = (word & 0xffff, word >> 16);
    let element = match code {
        0..4 => Type::Int(8 << code),
        4..7 => Type::Float(1 << code),
        _ => return None,
    };
    let ty = if length > 1 { Type::vector(length, element) } else { element };
    Some(format!("{ty} poison, i32 {}", u8::from(ty.is_int())))
}

/// Whether to flush denormals. A processor has one switch for floats and doubles, and none for halves.
fn flushes(flushed: &FxHashSet<u32>, used: &FxHashSet<u32>) -> Result<bool> {
    let is_flushed = |width| used.contains(&width) && flushed.contains(&width);
    let is_kept = |width| used.contains(&width) && !flushed.contains(&width);
    if is_flushed(16) {
        return Err(unsupported("the execution mode DenormFlushToZero for 16 bits"));
    }
    for (one, other) in [(32, 64), (64, 32)] {
        if is_flushed(one) && is_kept(other) {
            return Err(unsupported(format!(
                "the execution mode DenormFlushToZero for {one} bits, \
                 in a kernel that keeps the denormals of {other} bits"
            )));
        }
    }
    Ok(is_flushed(32) || is_flushed(64))
}
