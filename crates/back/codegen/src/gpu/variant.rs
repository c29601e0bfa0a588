//! The code of one variant in one style, from the cache or the compiler.

use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use lockstep_llvm::Context;
use lockstep_module::Prepared;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};

use super::{GpuSpec, GpuTarget, Style, symbol};
use crate::compile::{show, write_stages};
use crate::{Error, Listing, Settings};

/// Code as NVIDIA's driver takes it.
#[allow(missing_docs)]
#[derive(Serialize, Deserialize)]
pub struct Ptx {
    pub text: String,
    pub symbol: String,
    launched_bytes: u64,
}

/// Puts code on a card. The flag says that no launch waits for it, and any thread may call.
pub type Loader<M> = Arc<dyn Fn(&Ptx, bool) -> Result<M, Error> + Send + Sync>;

/// All that is needed to make a variant's code, but for the style.
pub struct Recipe<M> {
    pub prepared: Prepared,
    pub spec: GpuSpec,
    pub target: GpuTarget,
    pub loader: Loader<M>,
}

pub struct Code<M> {
    pub loaded: M,
    pub style: Style,
    pub launched_bytes: u64,
    /// Styles that make no difference to the kernel have the same.
    pub digest: u64,
    /// How long its last timed launch took, or 0.
    pub nanoseconds: AtomicU64,
}

impl Ptx {
    pub(super) fn digest(&self) -> u64 {
        FxBuildHasher.hash_one(&self.text)
    }
}

impl<M> Recipe<M> {
    pub fn ptx(&self, style: Style) -> Result<Ptx, Error> {
        let (settings, spec) = (Settings::of_process()?, GpuSpec { style, ..self.spec.clone() });
        let make = || {
            let (context, generator) = (Context::new(), self.target.code_generator()?);
            let (mut module, launched_bytes) =
                spec.module(&context, &self.prepared, &self.target, &generator)?;
            let name = &self.prepared.signature().name;
            let llvm = settings.dump.as_ref().map(|_| module.to_text());
            let text = show(&mut module, &generator, Listing::Assembly)?;
            if let Some((folder, llvm)) = settings.dump.as_ref().zip(llvm) {
                write_stages(folder, name, [("ll", llvm), ("ptx", text.clone())])?;
            }
            Ok(Ptx { text, symbol: symbol(name), launched_bytes })
        };
        match settings.cache.filter(|_| settings.dump.is_none()) {
            Some(cache) => cache.get_or_make(&(&self.prepared, &spec, self.target), make),
            None => make(),
        }
    }

    pub fn load(&self, ptx: &Ptx, style: Style, is_spare: bool) -> Result<Code<M>, Error> {
        let loaded = (self.loader)(ptx, is_spare)?;
        Ok(Code {
            loaded,
            style,
            launched_bytes: ptx.launched_bytes,
            digest: ptx.digest(),
            nanoseconds: 0.into(),
        })
    }
}
