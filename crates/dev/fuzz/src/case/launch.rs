//! One launch of a case: its index space, its arguments and its buffers.

use std::ops::Range;

use lockstep_codegen::Request;
use lockstep_ir::{Facts, Grid};
use lockstep_module::{ARGUMENT_ALIGN, Param, ParamKind, Signature};

use super::contents::Contents;
use super::directives;
use crate::Outcome;

pub struct Launch {
    /// One group, if the size of a group is left open.
    pub grid: Grid,
    pub has_local_size: bool,
    pub arguments: Contents,
    pub local_argument_bytes: u64,
    /// By their offsets in the argument block.
    pub local_sizes: Vec<(u32, u64)>,
    pub buffers: Vec<Buffer>,
}

pub struct Buffer {
    pub name: String,
    /// Where the argument block holds its address, if it is a parameter's own.
    pub offset: Option<u32>,
    pub contents: Contents,
    /// The kernel stores addresses in it, which differ from run to run.
    holds_addresses: bool,
}

impl Buffer {
    /// Reads `BYTES`, `BYTES zeros`, `BYTES addresses` or a list of words.
    fn parse(name: &str, type_name: &str, text: &str) -> Option<Self> {
        let contents = match text.split_once(' ') {
            _ if text.starts_with('{') => Contents::parse(text)?,
            Some((len, "zeros" | "addresses")) => Contents::zeros(len.parse().ok()?),
            _ => Contents::arbitrary(name, type_name, text.parse().ok()?),
        };
        let holds_addresses = text.ends_with(" addresses");
        Some(Self { name: name.into(), offset: None, contents, holds_addresses })
    }

    pub fn len(&self) -> usize {
        self.contents.bytes.len()
    }
}

impl Launch {
    /// Reads the launch with this number, whose index space is `grid`.
    pub fn parse(source: &str, signature: &Signature, number: usize, grid: &str) -> Option<Self> {
        let (grid, has_local_size) = parse_grid(grid)?;
        let mut launch = Self {
            grid,
            has_local_size,
            arguments: Contents::zeros(signature.argument_bytes as usize),
            local_argument_bytes: 0,
            local_sizes: Vec::new(),
            buffers: Vec::new(),
        };
        let mut comments = source.split_once("kernel void")?.1.split("/*").skip(1);
        for param in &signature.params {
            let (comment, _) = comments.next()?.split_once("*/")?;
            launch.pass(param, alternative(comment, number))?;
        }
        for directive in directives(source, "memory") {
            let (name, text) = directive.split_once(' ')?;
            launch.buffers.push(Buffer::parse(name, "uint", alternative(text, number))?);
        }
        let all = launch.buffers.iter().map(|buffer| &buffer.contents).chain([&launch.arguments]);
        let is_sound = all.flat_map(Contents::names).all(|name| launch.position(name).is_some());
        is_sound.then_some(launch)
    }

    fn pass(&mut self, param: &Param, text: &str) -> Option<()> {
        let (info, size) = (param.info.as_ref()?, param.size as usize);
        let value = match param.kind {
            ParamKind::Value if size > 8 && !text.starts_with('{') => {
                Contents::arbitrary(&info.name, &info.type_name, size)
            }
            ParamKind::Value => Contents::parse(text)?,
            ParamKind::Local => {
                let bytes: u64 = text.parse().ok()?;
                let start = self.local_argument_bytes.next_multiple_of(ARGUMENT_ALIGN.into());
                self.local_argument_bytes = start + bytes;
                self.local_sizes.push((param.offset, bytes));
                Contents { bytes: start.to_le_bytes().into(), words: Vec::new() }
            }
            _ => match Buffer::parse(&info.name, &info.type_name, text) {
                Some(buffer) => {
                    self.buffers.push(Buffer { offset: Some(param.offset), ..buffer });
                    Contents::parse(&info.name)?
                }
                None => Contents::parse(text)?,
            },
        };
        self.arguments.place(param.offset as usize, size, value);
        Some(())
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.buffers.iter().position(|buffer| buffer.name == name)
    }

    /// The bytes of the arguments or of a buffer, given where the buffers start.
    pub fn resolve(&self, contents: &Contents, addresses: &[u64]) -> Vec<u8> {
        contents.resolved(|name| self.position(name).map_or(0, |index| addresses[index]))
    }

    /// The addresses of each buffer, given where they start.
    pub fn ranges(&self, addresses: &[u64]) -> Vec<Range<u64>> {
        let pairs = addresses.iter().zip(&self.buffers);
        pairs.map(|(&start, buffer)| start..start + buffer.len() as u64).collect()
    }

    /// What was `found` in the buffers, in a form that does not depend on where they were.
    pub fn outcome(&self, mut found: Vec<Vec<u8>>, addresses: &[u64]) -> Outcome {
        let ranges = self.ranges(addresses);
        for (buffer, bytes) in self.buffers.iter().zip(&mut found) {
            for (offset, _) in &buffer.contents.words {
                bytes[*offset..][..8].fill(0);
            }
            if buffer.holds_addresses {
                for word in bytes.as_chunks_mut().0 {
                    *word = relative(u64::from_le_bytes(*word), &ranges).to_le_bytes();
                }
            }
        }
        Outcome(found)
    }

    /// What is true of the index space, and that the parameters' own buffers are small.
    pub fn facts(&self) -> Facts {
        let Grid { global, local, offset, .. } = self.grid;
        let is_uniform = self.has_local_size && (0..3).all(|dim| global[dim] % local[dim] == 0);
        Facts {
            local_size: is_uniform.then(|| local.map(|size| size as u32)),
            zero_offset: offset == [0; 3],
            small_grid: (0..3).all(|dim| offset[dim] + global[dim] < Facts::SMALL),
            small_buffers: self.buffers.iter().filter_map(|buffer| buffer.offset).collect(),
            ..Facts::default()
        }
    }

    /// The launch, on one thread and with buffers of unknown size.
    pub fn request<'a>(&self, arguments: &'a [u8]) -> Request<'a> {
        Request {
            dims: self.grid.dims as u32,
            global: self.grid.global,
            offset: self.grid.offset,
            local: self.has_local_size.then_some(self.grid.local),
            arguments,
            local_argument_bytes: self.local_argument_bytes,
            threads: 1,
            cache_bytes: u64::MAX,
            allocation: &|_| None,
        }
    }
}

/// An address as the number of its buffer, from 1, above the offset in it. Other words stay.
fn relative(word: u64, buffers: &[Range<u64>]) -> u64 {
    let holder = (1..).zip(buffers).find(|(_, range)| (range.start..=range.end).contains(&word));
    holder.map_or(word, |(number, range)| number << 56 | (word - range.start))
}

/// Of `a | b | c`, the part for the launch with this number. The last serves all that follow.
fn alternative(text: &str, number: usize) -> &str {
    text.split('|').take(number + 1).last().unwrap_or(text).trim()
}

/// Reads an index space, and says whether it gives the size of a group.
fn parse_grid(text: &str) -> Option<(Grid, bool)> {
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
