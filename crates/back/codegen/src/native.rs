//! Machine code that travels in a program binary, beside the portable code.
//!
//! It is of use only to the release that wrote it, so its form may change freely after the name of
//! that release. Whatever does not suit is ignored, and the kernel is compiled as usual.

use std::sync::{Arc, OnceLock};

use lockstep_module::{Prepared, Program};
use lockstep_planner::GridFacts;
use serde::{Deserialize, Serialize};

use crate::facts::LaunchFacts;
use crate::spec::Code;
use crate::variant::{Executable, Variant};
use crate::{Error, Settings, Target, foresee};

const RELEASE: &[u8] = env!("LOCKSTEP_SOURCES").as_bytes();

/// One kernel, ready to run.
#[derive(Serialize, Deserialize)]
pub struct Native {
    pub prepared: Prepared,
    /// The best comes first.
    variants: Vec<NativeVariant>,
}

#[derive(Serialize, Deserialize)]
struct NativeVariant {
    target: Target,
    facts: GridFacts,
    code: Code,
    object: Vec<u8>,
    #[serde(skip)]
    loaded: OnceLock<Result<Arc<Executable>, Error>>,
}

/// The machine code of some kernels of one program, for [`lockstep_module::Unit::with_native`].
/// `targets` rise from the least capable, and `local` is a size of group to make extra code for.
pub fn native_code(
    kernels: &[Prepared],
    targets: &[Target],
    local: Option<[u32; 3]>,
) -> Result<Vec<u8>, Error> {
    let mut entries = Vec::new();
    // Code is useless that does not know the formats of its images.
    for prepared in kernels.iter().filter(|kernel| kernel.fact_sources().modes.is_empty()) {
        let mut variants = Vec::new();
        for target in targets.iter().rev() {
            for ahead in foresee(prepared, local, false) {
                let settings = Settings { target: target.clone(), ..Settings::default() };
                let (code, object) = ahead.spec(prepared).code(prepared, &settings)?;
                let (target, loaded) = (settings.target, OnceLock::new());
                variants.push(NativeVariant { target, facts: ahead.facts, code, object, loaded });
            }
        }
        let native = postcard::to_stdvec(&Native { prepared: prepared.clone(), variants })?;
        entries.push((&prepared.signature().name, native));
    }
    Ok([RELEASE, &postcard::to_stdvec(&entries)?].concat())
}

impl Native {
    /// What a program has for one of its kernels, unless the settings ask for other code.
    pub fn find(program: &Program, kernel: usize, settings: &Settings) -> Option<Self> {
        let entries = program.native().strip_prefix(RELEASE)?;
        let entries: Vec<(&str, &[u8])> = postcard::from_bytes(entries).ok()?;
        let (_, entry) =
            entries.iter().find(|(name, _)| *name == program.kernels()[kernel].name)?;
        let mut native: Self = postcard::from_bytes(entry).ok()?;
        native.variants.retain(|it| settings.target.runs_code_for(&it.target));
        let is_watched = settings.checks || settings.debugs;
        let is_usual = settings.lanes.is_none() && !settings.is_eager && !is_watched;
        // The user may have chosen another size of sub-groups since.
        let is_same = *native.prepared.signature() == program.kernels()[kernel];
        (is_usual && is_same).then_some(native)
    }

    /// The variant for a launch, if one was foreseen.
    pub fn variant(
        &self,
        launch: &LaunchFacts,
        settings: &Settings,
    ) -> Option<Result<Variant, Error>> {
        let serves = |it: &&NativeVariant| launch.of_grid.imply(&it.facts);
        let NativeVariant { facts, code, object, loaded, .. } =
            self.variants.iter().find(serves)?;
        // Code that knows the launch is better, however hard the compiler has tried.
        let load =
            || Executable::load(Code { is_thorough: false, ..code.clone() }, object, settings);
        let executable = loaded.get_or_init(load).clone();
        Some(executable.map(|executable| Variant::foreseen(executable, facts, launch)))
    }
}
