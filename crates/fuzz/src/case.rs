//! A kernel, with the launch and the arguments that its comments give.

use std::sync::Arc;

use fastrand::Rng;
use lockstep_frontend::opencl::{Options, compile};
use lockstep_ir::Grid;
use lockstep_module::{ARGUMENT_ALIGN, ParamKind, Program, Unit};

use crate::Failure;

const PRELUDE: &str = include_str!("prelude.h");
const OPTIONS: &str = "-cl-std=CL3.0 -cl-fp32-correctly-rounded-divide-sqrt -w";

/// A kernel that is ready to be run.
pub struct Case {
    pub(crate) program: Arc<Program>,
    pub(crate) index: usize,
    /// One group, if the size of a group is left open.
    pub(crate) grid: Grid,
    pub(crate) has_local_size: bool,
    /// The argument block, without the addresses of the buffers.
    pub(crate) arguments: Vec<u8>,
    pub(crate) local_argument_bytes: u64,
    /// By their offsets in the argument block.
    pub(crate) local_sizes: Vec<(u32, u64)>,
    pub(crate) buffers: Vec<Buffer>,
}

pub(crate) struct Buffer {
    pub name: String,
    /// Where the argument block holds its address.
    pub offset: usize,
    pub bytes: Vec<u8>,
}

impl Buffer {
    pub fn compare(&self, found: &[u8], expected: &[u8]) -> Result<(), Failure> {
        let Some(byte) = found.iter().zip(expected).position(|(x, y)| x != y) else {
            return Ok(());
        };
        let (buffer, offset) = (self.name.clone(), byte / 8 * 8);
        let [found, expected] =
            [found, expected].map(|bytes| bytes[offset..].iter().take(8).copied().collect());
        Err(Failure::Difference { buffer, offset, found, expected })
    }
}

impl Case {
    /// Builds cases as one program, which takes a single run of Clang.
    pub fn build(sources: &[&str]) -> Result<Vec<Self>, Failure> {
        let text = format!("{PRELUDE}#line 1\n{}", sources.join("\n"));
        let options = Options::parse(OPTIONS).map_err(Failure::invalid)?;
        let compiled = compile(text.as_bytes(), &options, &[]).map_err(Failure::invalid)?;
        let unit = Unit::from_bitcode(compiled.bitcode).map_err(Failure::invalid)?;
        let program = Arc::new(Program::link(&[unit]).map_err(Failure::invalid)?);
        let read = |source| Self::read(&program, source).ok_or("its comments give no launch");
        sources.iter().map(|source| read(source).map_err(Failure::invalid)).collect()
    }

    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.program.kernels()[self.index].name
    }

    fn read(program: &Arc<Program>, source: &str) -> Option<Self> {
        let (name, rest) = source.split_once("kernel void")?.1.trim_start().split_once('(')?;
        let index = program.kernels().iter().position(|kernel| kernel.name == name)?;
        let signature = &program.kernels()[index];
        let (grid, has_local_size) = grid(source.split_once("// launch:")?.1.lines().next()?)?;
        let mut comments = rest.split("/*").skip(1);
        let mut arguments = vec![0; signature.argument_bytes as usize];
        let (mut buffers, mut local_sizes, mut local_argument_bytes) = (vec![], vec![], 0u64);
        for param in &signature.params {
            let number: i64 = comments.next()?.split_once("*/")?.0.trim().parse().ok()?;
            let (info, offset) = (param.info.as_ref()?, param.offset as usize);
            let slot = &mut arguments[offset..][..param.size as usize];
            let filled = |len| contents(&info.name, &info.type_name, len);
            match param.kind {
                ParamKind::Value if slot.len() > 8 => slot.copy_from_slice(&filled(slot.len())),
                ParamKind::Value => slot.copy_from_slice(&number.to_le_bytes()[..slot.len()]),
                ParamKind::Local => {
                    let start = local_argument_bytes.next_multiple_of(ARGUMENT_ALIGN.into());
                    slot.copy_from_slice(&start.to_le_bytes());
                    local_argument_bytes = start + number as u64;
                    local_sizes.push((param.offset, number as u64));
                }
                _ => {
                    let bytes = filled(number as usize);
                    buffers.push(Buffer { name: info.name.clone(), offset, bytes });
                }
            }
        }
        let program = Arc::clone(program);
        Some(Self {
            program,
            index,
            grid,
            has_local_size,
            arguments,
            local_argument_bytes,
            local_sizes,
            buffers,
        })
    }

    /// The argument block, given where the buffers are.
    pub(crate) fn arguments_with(&self, addresses: &[u64]) -> Vec<u8> {
        let mut arguments = self.arguments.clone();
        for (buffer, address) in self.buffers.iter().zip(addresses) {
            arguments[buffer.offset..][..8].copy_from_slice(&address.to_le_bytes());
        }
        arguments
    }
}

/// Reads a launch, and says whether it gives the size of a group.
fn grid(text: &str) -> Option<(Grid, bool)> {
    let triple = |list: &str, unused: u64| {
        let mut sizes = [unused; 3];
        for (size, text) in sizes.iter_mut().zip(list.split(',')) {
            *size = text.trim().parse().ok()?;
        }
        Some(sizes)
    };
    let (global, rest) = text.split_once('/')?;
    let (local, offset) = rest.split_once('+').unwrap_or((rest, "0"));
    let has_local_size = local.trim() != "any";
    let grid = Grid {
        global: triple(global, 1)?,
        local: triple(if has_local_size { local } else { global }, 1)?,
        offset: triple(offset, 0)?,
        dims: global.split(',').count() as u64,
    };
    Some((grid, has_local_size))
}

/// Modest floats, or else words that are random, small, or extreme, and never a signaling NaN.
fn contents(name: &str, type_name: &str, len: usize) -> Vec<u8> {
    let seed = name.bytes().fold(0u64, |seed, byte| seed.wrapping_mul(131) ^ u64::from(byte));
    let mut rng = Rng::with_seed(seed);
    let mut bytes = Vec::new();
    while bytes.len() < len {
        let float = f32::from(rng.i8(..)) / 8.0;
        match type_name.trim_end_matches(|c: char| !c.is_alphabetic()) {
            "half" => bytes.extend(half::f16::from_f32(float).to_le_bytes()),
            "float" => bytes.extend(float.to_le_bytes()),
            "double" => bytes.extend(f64::from(float).to_le_bytes()),
            _ => {
                let words = [rng.u32(..), rng.u32(..), rng.u32(..16), 0, 1 << 31, u32::MAX];
                let word = words[rng.usize(..words.len())];
                let is_signaling = f32::from_bits(word).is_nan() && word & 1 << 22 == 0;
                bytes.extend((word | u32::from(is_signaling) << 22).to_le_bytes());
            }
        }
    }
    bytes.truncate(len);
    bytes
}
