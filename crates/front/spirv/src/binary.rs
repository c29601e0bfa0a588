//! The physical layout: a header, then instructions that each state their own length.

use spirv::Op;

use crate::error::{Error, Result, malformed, require, unsupported, within_limit};
use crate::limits;

pub(crate) type Id = u32;

pub(crate) const HEADER_WORDS: usize = 5;

/// Checks the header, and gives the words in the host's byte order with the bound on their ids.
pub(crate) fn read_words(bytes: &[u8]) -> Result<(Vec<u32>, usize)> {
    within_limit("a module's size in bytes", bytes.len() as u64, limits::MODULE_BYTES)?;
    let (chunks, rest) = bytes.as_chunks::<4>();
    require(chunks.len() >= HEADER_WORDS, "the module is shorter than a header")?;
    let mut words: Vec<u32> = chunks.iter().map(|chunk| u32::from_le_bytes(*chunk)).collect();
    if words[0] == spirv::MAGIC_NUMBER.swap_bytes() {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    require(words[0] == spirv::MAGIC_NUMBER, "the module does not start with the magic number")?;
    require(rest.is_empty(), "the module's size is not a multiple of 4 bytes")?;
    let [_, major, minor, _] = words[1].to_be_bytes();
    if major != 1 || minor > 6 {
        return Err(unsupported(format!("version {major}.{minor}; 1.0 to 1.6 are supported")));
    }
    let bound = words[3];
    within_limit("the bound on ids", bound.into(), limits::ID_BOUND)?;
    Ok((words, bound as usize))
}

/// One instruction, or its later operands. Reading past its end is an error, never a panic.
#[derive(Clone, Copy)]
pub(crate) struct Inst<'m> {
    pub opcode: u32,
    pub offset: usize,
    pub operands: &'m [u32],
}

impl<'m> Inst<'m> {
    pub fn read(words: &'m [u32], offset: usize) -> Result<Self> {
        let first = *words.get(offset).ok_or_else(|| malformed("the module ends early"))?;
        let inst = Self { opcode: first & 0xffff, offset, operands: &[] };
        match words.get(offset + 1..offset + (first >> 16) as usize) {
            Some(operands) => Ok(Self { operands, ..inst }),
            None => Err(malformed("the word count is 0 or passes the module's end").at(inst)),
        }
    }

    /// Where the next instruction starts.
    pub fn end(self) -> usize {
        self.offset + 1 + self.operands.len()
    }

    pub fn op(self) -> Option<Op> {
        Op::from_u32(self.opcode)
    }

    pub fn is(self, op: Op) -> bool {
        self.opcode == op as u32
    }

    pub fn name(self) -> String {
        self.op().map_or_else(|| format!("opcode {}", self.opcode), |op| format!("Op{op:?}"))
    }

    pub fn unsupported(self) -> Error {
        unsupported(format!("the instruction {}", self.name()))
    }

    pub fn get(self, index: usize) -> Option<u32> {
        self.operands.get(index).copied()
    }

    pub fn word(self, index: usize) -> Result<u32> {
        self.get(index).ok_or_else(|| malformed("an operand is missing"))
    }

    pub fn skip(self, count: usize) -> Self {
        Self { operands: self.operands.get(count..).unwrap_or_default(), ..self }
    }

    /// The string that starts at operand `index`, and the operands after it.
    pub fn string(self, index: usize) -> Result<(String, Self)> {
        let words = self.skip(index).operands;
        let bytes: Vec<u8> =
            words.iter().flat_map(|word| word.to_le_bytes()).take_while(|&b| b != 0).collect();
        require(bytes.len() < 4 * words.len(), "a string has no end")?;
        Ok((String::from_utf8_lossy(&bytes).into_owned(), self.skip(index + bytes.len() / 4 + 1)))
    }
}
