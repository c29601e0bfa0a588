//! A translation unit, in the portable form that it came in.

use std::sync::{Arc, LazyLock};

use lockstep_llvm::{Context, Module, Slot, Value};
use lockstep_spirv::{Roots, SpecValues};

use crate::Error;

/// Whether `LOCKSTEP_DEBUG` asks for kernels that a debugger can step through.
pub fn is_debugging() -> bool {
    static IS_ON: LazyLock<bool> = LazyLock::new(|| {
        std::env::var_os("LOCKSTEP_DEBUG").is_some_and(|it| !it.is_empty() && it != "0")
    });
    *IS_ON
}

/// LLVM bitcode or SPIR-V. A clone shares the code.
#[derive(Clone)]
pub struct Unit {
    pub(crate) bytes: Arc<[u8]>,
    /// The same bitcode with its variables and types, which would slow down all but a debugger's run.
    pub(crate) detailed: Option<Arc<[u8]>>,
    pub(crate) spirv: Option<Arc<lockstep_spirv::Module>>,
    pub(crate) constants: SpecValues,
    pub(crate) native: Arc<[u8]>,
    /// The default size of sub-groups on the CPU, if it was stored with another than today's.
    pub(crate) stored_sub_group_size: Option<u32>,
}

impl Unit {
    /// Takes a device module as bitcode, which is not read until it is linked.
    pub fn from_bitcode(bitcode: Vec<u8>) -> Result<Self, Error> {
        if !bitcode.starts_with(b"BC\xC0\xDE") {
            return Err(lockstep_llvm::Error::Parse("not bitcode".into()).into());
        }
        Ok(Self {
            bytes: bitcode.into(),
            spirv: None,
            detailed: None,
            constants: SpecValues::new(),
            native: Arc::default(),
            stored_sub_group_size: None,
        })
    }

    /// Reads a SPIR-V module.
    pub fn from_spirv(bytes: &[u8]) -> Result<Self, Error> {
        let spirv = Some(Arc::new(lockstep_spirv::Module::parse(bytes)?));
        Ok(Self {
            bytes: bytes.into(),
            spirv,
            detailed: None,
            constants: SpecValues::new(),
            native: Arc::default(),
            stored_sub_group_size: None,
        })
    }

    /// Adds machine code for the program that is this unit alone. Only its maker can read it.
    pub fn with_native(self, native: &[u8]) -> Self {
        Self { native: native.into(), ..self }
    }

    /// Adds the bitcode that it was stripped from, with all its debug information.
    pub fn with_details(self, bitcode: &[u8]) -> Self {
        Self { detailed: Some(bitcode.into()), ..self }
    }

    /// The same code, whose kernels flush denormal numbers to zero.
    pub fn flushing_denormals(&self) -> Result<Self, Error> {
        let context = Context::new();
        let module = self.module(&context)?;
        let (name, text) = crate::signature::FLUSHING;
        for kernel in module.functions().filter(|function| function.is_kernel()) {
            kernel.add_attribute(Slot::Function, context.named_attribute(name, text));
        }
        Self::from_bitcode(module.to_bitcode())
    }

    /// Sets a specialization constant. Those of bitcode are checked when it is linked.
    pub fn specialize(&mut self, id: u32, value: &[u8]) -> Result<(), Error> {
        if let Some(spirv) = &self.spirv {
            let constant = spirv.spec_constants().find(|constant| constant.id == id);
            check_constant(id, constant.map(|constant| (constant.size, ())), value)?;
        }
        self.constants.insert(id, value.into());
        self.native = Arc::default();
        Ok(())
    }

    /// In bitcode, a specialization constant is an array of bytes, with its id as metadata.
    fn set_constants(&self, module: &Module<'_>) -> Result<(), Error> {
        let kind = module.context().metadata_kind("lockstep.constant");
        for (&id, value) in &self.constants {
            let id_of =
                |variable: Value<'_>| variable.metadata(kind)?.items().first()?.as_unsigned();
            let found = module.variables().find(|&variable| id_of(variable) == Some(id.into()));
            let sized = found.map(|found| (found.content_type().member_count() as usize, found));
            check_constant(id, sized, value)?.set_initializer(module.context().bytes(value));
        }
        Ok(())
    }

    /// The whole device module.
    pub fn module<'c>(&self, context: &'c Context) -> Result<Module<'c>, Error> {
        self.load(context, Roots::All)
    }

    /// The checked device module. Bitcode is always read whole.
    pub(crate) fn load<'c>(&self, context: &'c Context, roots: Roots) -> Result<Module<'c>, Error> {
        let module = match &self.spirv {
            Some(spirv) => context.parse_text(&spirv.translate(roots, &self.constants)?)?,
            None => context.parse_bitcode(
                self.detailed.as_ref().filter(|_| is_debugging()).unwrap_or(&self.bytes),
            )?,
        };
        if !module.triple().starts_with("spir64") {
            return Err(Error::Target(module.triple()));
        }
        module.verify()?;
        if self.spirv.is_none() {
            self.set_constants(&module)?;
        }
        if let Some(size) = self.stored_sub_group_size {
            crate::sub_groups::mark_stored_size(&module, size);
        }
        Ok(module)
    }
}

/// The constant, if it was found and has the value's size.
fn check_constant<T>(id: u32, found: Option<(usize, T)>, value: &[u8]) -> Result<T, Error> {
    match found.ok_or(Error::UnknownSpecConstant(id))? {
        (size, constant) if size == value.len() => Ok(constant),
        (expected, _) => Err(Error::SpecConstantSize { id, expected, given: value.len() }),
    }
}

impl std::fmt::Debug for Unit {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let form = if self.spirv.is_some() { "SPIR-V" } else { "bitcode" };
        write!(f, "{} bytes of {form}", self.bytes.len())
    }
}
