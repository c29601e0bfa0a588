//! The program binary: units in their portable form, so that any later release can build them.
//!
//! Numbers are little-endian `u32`s, and a byte string is a `u64` length and then the bytes.
//!
//! ```text
//! "LOCKSTEP"  version  CRC-32 of the rest  kind  unit count
//! each unit:      form (0 bitcode, 1 SPIR-V)  code  constant count  constants  machine code
//! each constant:  id  value
//! ```
//!
//! The machine code is a byte string too, and may be empty. A release ignores that of any other.

use crate::{Error, Unit};

const MAGIC: &[u8] = b"LOCKSTEP";
const VERSION: u32 = 1;

/// How far a program has been built.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Object = 0,
    Library = 1,
    Executable = 2,
}

/// Makes a program binary.
pub fn write(kind: Kind, units: &[Unit]) -> Vec<u8> {
    let number = |out: &mut Vec<u8>, number: u32| out.extend(number.to_le_bytes());
    let string = |out: &mut Vec<u8>, bytes: &[u8]| {
        out.extend((bytes.len() as u64).to_le_bytes());
        out.extend(bytes);
    };
    let mut body = Vec::new();
    number(&mut body, kind as u32);
    number(&mut body, units.len() as u32);
    for unit in units {
        number(&mut body, unit.spirv.is_some().into());
        string(&mut body, &unit.bytes);
        number(&mut body, unit.constants.len() as u32);
        for (&id, value) in &unit.constants {
            number(&mut body, id);
            string(&mut body, value);
        }
        string(&mut body, &unit.native);
    }
    [MAGIC, &VERSION.to_le_bytes(), &crc32fast::hash(&body).to_le_bytes(), &body].concat()
}

/// Reads a program binary.
pub fn read(binary: &[u8]) -> Result<(Kind, Vec<Unit>), Error> {
    let rest = binary.strip_prefix(MAGIC).ok_or(Error::Container("Lockstep did not write it"))?;
    let mut reader = Reader(rest);
    if reader.number()? != VERSION {
        return Err(Error::Container("its version is unknown"));
    }
    // LLVM's reader is not proof against damaged bitcode.
    if reader.number()? != crc32fast::hash(reader.0) {
        return Err(DAMAGED);
    }
    reader.body()
}

/// The program binaries that lie whole within a file, such as an executable.
pub fn find_all(file: &[u8]) -> impl Iterator<Item = Vec<Unit>> {
    memchr::memmem::find_iter(file, MAGIC).filter_map(|start| {
        let mut reader = Reader(file.get(start + MAGIC.len() + 8..)?);
        reader.body().ok()?;
        Some(read(&file[start..file.len() - reader.0.len()]).ok()?.1)
    })
}

const DAMAGED: Error = Error::Container("it is damaged or cut short");

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn body(&mut self) -> Result<(Kind, Vec<Unit>), Error> {
        let kinds = [Kind::Object, Kind::Library, Kind::Executable];
        let kind = *kinds.get(self.number()? as usize).ok_or(DAMAGED)?;
        let units = (0..self.number()?).map(|_| self.unit()).collect::<Result<_, _>>()?;
        Ok((kind, units))
    }

    fn unit(&mut self) -> Result<Unit, Error> {
        let mut unit = match self.number()? {
            0 => Unit::from_bitcode(self.string()?.into())?,
            1 => Unit::from_spirv(self.string()?)?,
            _ => return Err(DAMAGED),
        };
        for _ in 0..self.number()? {
            unit.specialize(self.number()?, self.string()?)?;
        }
        Ok(unit.with_native(self.string()?))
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
