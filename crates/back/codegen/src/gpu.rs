//! Code for GPUs: the kernel IR becomes the code of one thread, and LLVM does the rest.

mod career;
mod grid;
mod kernel;
pub(crate) mod target;
mod variant;

use lockstep_ir::{Facts, verify};
use lockstep_llvm::{Context, Module, Output, TargetMachine};
use lockstep_module::{Prepared, Signature};
use lockstep_simt::Options;

pub use self::career::Style;
pub use self::grid::{MAX_EXTENT, MAX_GROUP_SIZE, Part, suggest_local_size};
pub use self::kernel::{GpuDispatch, GpuKernel};
pub use self::target::{GpuTarget, Vendor};
pub use self::variant::{Loader, Ptx};
use crate::compile::show;
use crate::{Error, Listing, text};

/// The most bytes of arguments: NVIDIA's 4 KiB, less what a launch adds.
pub const MAX_ARGUMENT_BYTES: u32 = 3840;

/// No pass here copies a block that waits, so each barrier stays where it was verified.
/// Address spaces are inferred twice: for the parameter, and then for the pointers that it holds.
const PASSES: &str = concat!(
    "always-inline,globaldce,function(sroa,early-cse,infer-address-spaces,infer-address-spaces,instcombine<no-verify-fixpoint>,",
    "simplifycfg,early-cse,adce)"
);

/// Something that a kernel needs, and a GPU lacks.
#[allow(missing_docs)]
#[derive(Clone, Debug, thiserror::Error)]
pub enum Lack {
    #[error("ESIMD")]
    Explicit,
    #[error("sub-groups of {0}")]
    SubGroupSize(u32),
    #[error("more than {MAX_ARGUMENT_BYTES} bytes of arguments")]
    Arguments,
    #[error("groups of more than {MAX_GROUP_SIZE} work-items")]
    GroupSize,
    #[error("more than {0} bytes of local variables, in code that is compiled ahead")]
    LocalVariables(u64),
}

/// What a kernel needs that the target lacks.
pub fn lack(signature: &Signature, target: &GpuTarget) -> Option<Lack> {
    let sub_group_size = signature.sub_group_size_for(target.warp().size);
    match () {
        () if signature.is_explicit => Some(Lack::Explicit),
        () if sub_group_size > target.warp().size => Some(Lack::SubGroupSize(sub_group_size)),
        () => (signature.argument_bytes > MAX_ARGUMENT_BYTES).then_some(Lack::Arguments),
    }
}

/// What the code depends on, besides the kernel and the target.
#[derive(Clone, Hash)]
pub(crate) struct GpuSpec {
    pub facts: Facts,
    pub style: Style,
    /// More local memory than this must be asked for by the launch.
    max_declared_bytes: u64,
    /// No group is larger, which tells how many registers a thread may have.
    pub max_items: u32,
    has_surplus: bool,
}

impl GpuSpec {
    /// How many groups there are in the first dimension, if that is known.
    pub fn groups_along_rows(&self) -> Option<u64> {
        Some(self.facts.global_size?[0] / u64::from(self.facts.local_size?[0]))
    }

    /// The optimized module, and how much of the launch's local memory the kernel itself needs.
    fn module<'c>(
        &self,
        context: &'c Context,
        prepared: &Prepared,
        target: &GpuTarget,
        generator: &TargetMachine,
    ) -> Result<(Module<'c>, u64), Error> {
        let signature = prepared.signature();
        if let Some(lack) = lack(signature, target) {
            return Err(Error::NotOnGpu { kernel: signature.name.clone(), lack });
        }
        let kernel = prepared.lower_for_gpu(&self.facts, generator, self.style.loop_size)?;
        verify(&kernel)?;
        let options = Options {
            warp: target.warp(),
            argument_bytes: signature.argument_bytes,
            has_surplus: self.has_surplus,
            max_declared_bytes: self.max_declared_bytes,
        };
        let thread = lockstep_simt::lower(&kernel, &self.facts, &options);
        let (name, flushes) = (symbol(&kernel.name), kernel.flushes_denormals);
        let text = text::gpu::module(&thread, &name, target, self, flushes);
        let mut module = context.parse_text(&text)?;
        generator.configure(&mut module);
        module.verify()?;
        module.run_passes(PASSES, Some(generator))?;
        Ok((module, thread.launched_bytes))
    }
}

/// A kernel's name in GPU code. What an assembler would not take is spelled as `$` and two digits.
fn symbol(name: &str) -> String {
    let spell = |(index, byte): (usize, u8)| match byte {
        b'a'..=b'z' | b'A'..=b'Z' | b'_' => char::from(byte).into(),
        b'0'..=b'9' if index > 0 => char::from(byte).into(),
        _ => format!("${byte:02x}"),
    };
    name.bytes().enumerate().map(spell).collect()
}

/// Compiles kernels for any launch with groups of `local`, or of any size, as text or else as an
/// object file. NVIDIA's driver loads assembly, so that stands for its objects too.
pub fn ahead(
    kernels: &[Prepared],
    target: &GpuTarget,
    local: Option<[u32; 3]>,
    form: Option<Listing>,
) -> Result<Vec<u8>, Error> {
    let (context, generator) = (Context::new(), target.code_generator()?);
    let mut module = context.empty_module();
    generator.configure(&mut module);
    for prepared in kernels {
        let local_size = local.or(prepared.signature().required_size);
        if local_size
            .is_some_and(|size| lockstep_planner::items(size.map(u64::from)) > MAX_GROUP_SIZE)
        {
            return Err(Error::NotOnGpu {
                kernel: prepared.signature().name.clone(),
                lack: Lack::GroupSize,
            });
        }
        let spec = GpuSpec {
            facts: Facts { local_size, ..Facts::default() },
            max_items: local_size.map_or(MAX_GROUP_SIZE as u32, |size| size.iter().product()),
            has_surplus: false,
            style: Style::default(),
            max_declared_bytes: target.max_declared_bytes(),
        };
        // Nothing would tell the launcher to ask for the rest.
        let (own, 0) = spec.module(&context, prepared, target, &generator)? else {
            let lack = Lack::LocalVariables(spec.max_declared_bytes);
            return Err(Error::NotOnGpu { kernel: prepared.signature().name.clone(), lack });
        };
        module.link(own)?;
    }
    match (form, target.vendor()) {
        (None, Vendor::Amd) => Ok(generator.emit(&mut module, Output::Object)?),
        _ => Ok(show(&mut module, &generator, form.unwrap_or(Listing::Assembly))?.into()),
    }
}
