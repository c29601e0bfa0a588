//! The program binary: units in their portable form, so that any later release can build them.
//!
//! Numbers are little-endian `u32`s, and a byte string is a `u64` length and then the bytes.
//!
//! ```text
//! "LOCKSTEP"  version  CRC-32 of the rest  kind  unit count
//! each unit:      form (0 bitcode, 1 SPIR-V, 2 two strings of bitcode)  code  constant count
//!                 constants  machine code  default sub-group size (0 for that of the release that runs it)
//! each constant:  id  value
//! ```
//!
//! The second string of form 2 has full debug information.
//! The machine code is a byte string too, and may be empty. A release ignores that of any other.
//! Version 1 has no sub-group size, and its kernels were written for 16.

use crate::{Error, Unit};

const MAGIC: &[u8] = b"LOCKSTEP";
const VERSION: u32 = 2;
const VERSION_1_SUB_GROUP_SIZE: u32 = 16;

/// How far a program has been built.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Object = 0,
    Library = 1,
    Executable = 2,
}

/// Makes a program binary.
pub fn write(kind: Stage, units: &[Unit]) -> Vec<u8> {
    let number = |out: &mut Vec<u8>, number: u32| out.extend(number.to_le_bytes());
    let string = |out: &mut Vec<u8>, bytes: &[u8]| {
        out.extend((bytes.len() as u64).to_le_bytes());
        out.extend(bytes);
    };
    let mut body = Vec::new();
    number(&mut body, kind as u32);
    number(&mut body, units.len() as u32);
    for unit in units {
        number(&mut body, if unit.detailed.is_some() { 2 } else { unit.spirv.is_some().into() });
        string(&mut body, &unit.bytes);
        unit.detailed.iter().for_each(|bitcode| string(&mut body, bitcode));
        number(&mut body, unit.constants.len() as u32);
        for (&id, value) in &unit.constants {
            number(&mut body, id);
            string(&mut body, value);
        }
        string(&mut body, &unit.native);
        number(&mut body, unit.stored_sub_group_size.unwrap_or(0));
    }
    [MAGIC, &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
}

/// Reads a program binary.
pub fn read(binary: &[u8]) -> Result<(Stage, Vec<Unit>), Error> {
    let rest = binary.strip_prefix(MAGIC).ok_or(Error::Container("Lockstep did not write it"))?;
    let mut reader = Reader(rest);
    let version = reader.number()?;
    if !(1..=VERSION).contains(&version) {
        return Err(Error::Container("its version is unknown"));
    }
    // LLVM's reader is not proof against damaged bitcode.
    if reader.number()? != crc32fast::hash(reader.0) {
        return Err(DAMAGED);
    }
    reader.body(version)
}

/// The program binaries that lie whole within a file, such as an executable.
pub fn find_all(file: &[u8]) -> impl Iterator<Item = Vec<Unit>> {
    memchr::memmem::find_iter(file, MAGIC).filter_map(|start| {
        let mut reader = Reader(&file[start + MAGIC.len()..]);
        let (version, _checksum) = (reader.number().ok()?, reader.number().ok()?);
        reader.body(version).ok()?;
        Some(read(&file[start..file.len() - reader.0.len()]).ok()?.1)
    })
}

const DAMAGED: Error = Error::Container("it is damaged or cut short");

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn body(&mut self, version: u32) -> Result<(Stage, Vec<Unit>), Error> {
        let kinds = [Stage::Object, Stage::Library, Stage::Executable];
        let kind = *kinds.get(self.number()? as usize).ok_or(DAMAGED)?;
        let units = (0..self.number()?).map(|_| self.unit(version)).collect::<Result<_, _>>()?;
        Ok((kind, units))
    }

    fn unit(&mut self, version: u32) -> Result<Unit, Error> {
        let mut unit = match self.number()? {
            0 => Unit::from_bitcode(self.string()?.into())?,
            1 => Unit::from_spirv(self.string()?)?,
            2 => Unit::from_bitcode(self.string()?.into())?.with_details(self.string()?),
            _ => return Err(DAMAGED),
        };
        for _ in 0..self.number()? {
            unit.specialize(self.number()?, self.string()?)?;
        }
        let native = self.string()?;
        let size = if version == 1 { VERSION_1_SUB_GROUP_SIZE } else { self.number()? };
        unit.stored_sub_group_size = (size != 0).then_some(size);
        Ok(unit.with_native(native))
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N], Error> {
        let (array, rest) = self.0.split_first_chunk().ok_or(DAMAGED)?;
        self.0 = rest;
        Ok(*array)
    }

    fn number(&mut self) -> Result<u32, Error> {
        self.array().map(u32::from_le_bytes)
    }

    fn string(&mut self) -> Result<&'a [u8], Error> {
        let len = u64::from_le_bytes(self.array()?);
        self.0.split_off(..len as usize).ok_or(DAMAGED)
    }
}
