//! A linked program, which hands out its kernels one at a time.

use std::sync::{Arc, OnceLock};

use lockstep_llvm::{Context, Linkage, Module};
use lockstep_spirv::Roots;

use crate::calls::{CallChecker, Inlining};
use crate::prepare::prepare;
use crate::{Error, Prepared, Purpose, Signature, Unit, VariableBlock, dispatch, variables};

/// Linked units.
#[derive(Debug)]
pub struct Program {
    code: Code,
    kernels: Vec<Signature>,
    prepared: Vec<OnceLock<Result<Prepared, Error>>>,
    variables: VariableBlock,
    native: Arc<[u8]>,
}

#[derive(Debug)]
enum Code {
    /// Bitcode in which every definition is linked on demand.
    Linked(Vec<u8>),
    /// SPIR-V with several kernels, most of which may never run.
    Untranslated(Unit),
}

impl Program {
    /// Links units and checks what their kernels call. In a lone SPIR-V module with several
    /// kernels, each is checked when it is prepared, so that it fails alone.
    pub fn link(units: &[Unit]) -> Result<Self, Error> {
        Self::link_with(units, true)
    }

    /// Links units, and checks each kernel only when it is prepared, so that it fails alone.
    pub fn link_unchecked(units: &[Unit]) -> Result<Self, Error> {
        Self::link_with(units, false)
    }

    fn link_with(units: &[Unit], checks_calls: bool) -> Result<Self, Error> {
        let context = Context::new();
        let has_several = |spirv: &lockstep_spirv::Module| spirv.kernel_names().nth(1).is_some();
        let (mut module, untranslated) = match units {
            [] => (context.empty_module(), None),
            [unit] if unit.spirv.as_deref().is_some_and(has_several) => {
                (unit.load(&context, Roots::Declarations)?, Some(unit))
            }
            [first, rest @ ..] => {
                let mut module = first.load(&context, Roots::All)?;
                for unit in rest {
                    module.link(unit.load(&context, Roots::All)?)?;
                }
                (module, None)
            }
        };
        normalize(&mut module);
        dispatch::resolve(&module);
        let (mut checker, mut doubted) = (CallChecker::new(&module), Vec::new());
        let kernels = module
            .functions()
            .filter(|f| f.is_kernel() && (untranslated.is_some() || !f.is_declaration()))
            .enumerate()
            .map(|(index, kernel)| {
                if checks_calls && checker.check(kernel)? == Inlining::Overflows {
                    doubted.push(index);
                }
                Signature::new(&module, kernel)
            })
            .collect::<Result<Vec<_>, _>>()?;
        let variables = variables::lay_out(&module)?;
        let code = match untranslated {
            Some(unit) => Code::Untranslated(unit.clone()),
            None => {
                set_linkage(&module, Linkage::OnDemand);
                Code::Linked(module.to_bitcode())
            }
        };
        let native = if let [unit] = units { Arc::clone(&unit.native) } else { Arc::default() };
        let prepared = vec![OnceLock::new(); kernels.len()];
        let program = Self { code, prepared, kernels, variables, native };
        for index in doubted {
            program.prepare(index)?;
        }
        Ok(program)
    }

    /// See [`Unit::with_native`]; empty if there is none.
    pub fn native(&self) -> &[u8] {
        &self.native
    }

    /// The kernels, in the order of their indices.
    pub fn kernels(&self) -> &[Signature] {
        &self.kernels
    }

    /// The memory that the kernels share.
    pub fn variables(&self) -> &VariableBlock {
        &self.variables
    }

    /// Makes one kernel self-contained. The work is done once, and later calls are cheap.
    pub fn prepare(&self, kernel: usize) -> Result<Prepared, Error> {
        let work = || self.prepare_for(kernel, Purpose::Cpu);
        self.prepared[kernel].get_or_init(work).clone()
    }

    /// Does that work anew, for any purpose.
    pub fn prepare_for(&self, kernel: usize, purpose: Purpose) -> Result<Prepared, Error> {
        let signature = &self.kernels[kernel];
        let sub_group_size = match purpose {
            Purpose::Gpu { warp, .. } => signature.sub_group_size_for(warp),
            _ => signature.sub_group_size,
        };
        let signature = Signature { sub_group_size, ..signature.clone() };
        prepare(self.load(&Context::new(), &signature.name)?, &signature, &self.variables, purpose)
    }

    /// A module that holds at least what a kernel reaches.
    fn load<'c>(&self, context: &'c Context, kernel: &str) -> Result<Module<'c>, Error> {
        match &self.code {
            Code::Untranslated(unit) => {
                let mut module = unit.load(context, Roots::Kernel(kernel))?;
                normalize(&mut module);
                Ok(module)
            }
            Code::Linked(bitcode) => {
                let mut module = context.empty_module();
                module.declare(kernel, context.void().function(&[]));
                module.link_bitcode(bitcode)?;
                Ok(module)
            }
        }
    }
}

/// Sees through aliases, and gives each variable a name by which to find its place again.
fn normalize(module: &mut Module<'_>) {
    module.resolve_aliases();
    for (index, variable) in module.variables().enumerate() {
        if variable.name().is_empty() {
            variable.set_name(&format!(".{index}"));
        }
    }
}

/// Gives every definition one linkage.
pub(crate) fn set_linkage(module: &Module<'_>, linkage: Linkage) {
    let globals = module.functions().chain(module.variables()).chain(module.aliases());
    for global in globals.filter(|global| !global.is_declaration()) {
        global.set_linkage(linkage);
    }
}
