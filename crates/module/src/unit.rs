//! A translation unit, in the portable form that it came in.

use std::sync::Arc;

use lockstep_llvm::{Context, Module};
use lockstep_spirv::{Roots, SpecValues};

use crate::Error;

/// LLVM bitcode or SPIR-V. A clone shares the code.
#[derive(Clone)]
pub struct Unit {
    pub(crate) bytes: Arc<[u8]>,
    pub(crate) spirv: Option<Arc<lockstep_spirv::Module>>,
    pub(crate) constants: SpecValues,
}

impl Unit {
    /// Takes a device module as bitcode, which is not read until it is linked.
    pub fn from_bitcode(bitcode: Vec<u8>) -> Result<Self, Error> {
        if !bitcode.starts_with(b"BC\xC0\xDE") {
            return Err(lockstep_llvm::Error::Parse("not bitcode".into()).into());
        }
        Ok(Self { bytes: bitcode.into(), spirv: None, constants: SpecValues::new() })
    }

    /// Reads a SPIR-V module.
    pub fn from_spirv(bytes: &[u8]) -> Result<Self, Error> {
        let spirv = Some(Arc::new(lockstep_spirv::Module::parse(bytes)?));
        Ok(Self { bytes: bytes.into(), spirv, constants: SpecValues::new() })
    }

    /// Sets a specialization constant.
    pub fn specialize(&mut self, id: u32, value: &[u8]) -> Result<(), Error> {
        let expected = self.constant_size(id).ok_or(Error::UnknownSpecConstant(id))?;
        if expected != value.len() {
            return Err(Error::SpecConstantSize { id, expected, given: value.len() });
        }
        self.constants.insert(id, value.into());
        Ok(())
    }

    fn constant_size(&self, id: u32) -> Option<usize> {
        self.spirv
            .as_ref()?
            .spec_constants()
            .find(|constant| constant.id == id)
            .map(|constant| constant.size)
    }

    /// The checked device module. Bitcode is always read whole.
    pub(crate) fn load<'c>(&self, context: &'c Context, roots: Roots) -> Result<Module<'c>, Error> {
        let module = match &self.spirv {
            Some(spirv) => context.parse_text(&spirv.translate(roots, &self.constants)?)?,
            None => context.parse_bitcode(&self.bytes)?,
        };
        if !module.triple().starts_with("spir64") {
            return Err(Error::Target(module.triple()));
        }
        module.verify()?;
        Ok(module)
    }
}

impl std::fmt::Debug for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let form = if self.spirv.is_some() { "SPIR-V" } else { "bitcode" };
        write!(f, "{} bytes of {form}", self.bytes.len())
    }
}
