//! The ways to compile one kernel.

use std::fmt;

use fastrand::Rng;
use lockstep_codegen::{Settings, Target};

const LANES: [u32; 7] = [1, 2, 4, 8, 16, 32, 64];
const CPUS: [&str; 5] = ["x86-64", "x86-64-v2", "x86-64-v3", "znver3", "generic"];

/// One way to compile a kernel. The default is what a hot kernel gets on this machine.
#[derive(Clone, Debug)]
pub struct Variant {
    pub(crate) settings: Settings,
    /// The compiler does not learn that the buffers are small.
    pub(crate) hides_sizes: bool,
    /// The launch is taken to be too large for the cache.
    pub(crate) streams: bool,
    /// Unless it is the CPU, the rest does not matter.
    pub(crate) runner: Runner,
}

/// What runs a kernel.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Runner {
    /// This machine.
    #[default]
    Cpu,
    /// This machine, under the checker.
    Checker,
    /// Its GPU.
    Gpu,
    /// The interpreter, once the kernel is tuned for a GPU.
    GpuPasses,
}

impl Default for Variant {
    fn default() -> Self {
        let settings = Settings { is_eager: true, ..Settings::default() };
        Self { settings, hides_sizes: false, streams: false, runner: Runner::Cpu }
    }
}

impl Variant {
    /// What another runner gets.
    pub fn on(runner: Runner) -> Self {
        Self { runner, ..Self::default() }
    }

    /// Any lane width, for any processor whose code runs here.
    pub fn random(rng: &mut Rng) -> Self {
        // The widest vectors take long to compile, so they come up less often.
        let widest = rng.usize(4..LANES.len());
        let lanes = (rng.u8(..3) > 0).then(|| LANES[rng.usize(..=widest)]);
        let target = rng.choice(targets()).unwrap_or_else(Target::host);
        let settings = Settings { lanes, target, is_eager: rng.u8(..3) > 0, ..Settings::default() };
        Self { settings, hides_sizes: rng.u8(..4) == 0, streams: rng.bool(), runner: Runner::Cpu }
    }

    /// Each lane width on this machine, and each processor at the width that suits it.
    pub fn sweep() -> Vec<Self> {
        let usual = Self::default();
        let widths = LANES.map(|lanes| Settings { lanes: Some(lanes), ..usual.settings.clone() });
        let targets =
            targets().into_iter().map(|target| Settings { target, ..usual.settings.clone() });
        let settings = targets.chain(widths).chain([Settings::default()]);
        let others =
            [Self { hides_sizes: true, ..usual.clone() }, Self { streams: true, ..usual.clone() }];
        settings.map(|settings| Self { settings, ..usual }).chain(others).collect()
    }
}

fn targets() -> Vec<Target> {
    let host = Target::host();
    let named = CPUS.into_iter().filter_map(|cpu| Target::new(host.triple(), Some(cpu)).ok());
    named.filter(Target::runs_here).chain([Target::host()]).collect()
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.runner {
            Runner::Cpu => self.settings.target.cpu(),
            Runner::Checker => "checked",
            Runner::Gpu => "the GPU",
            Runner::GpuPasses => "tuned for a GPU",
        })?;
        if let Some(lanes) = self.settings.lanes {
            write!(f, ", {lanes} lanes")?;
        }
        f.write_str(if self.settings.is_eager { "" } else { ", first launch" })?;
        f.write_str(if self.streams { ", streaming" } else { "" })?;
        f.write_str(if self.hides_sizes { ", buffers of unknown size" } else { "" })
    }
}
