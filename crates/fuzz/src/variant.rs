//! The ways to compile one kernel.

use std::fmt;

use fastrand::Rng;
use lockstep_codegen::{Settings, Target};

const LANES: [u32; 7] = [1, 2, 4, 8, 16, 32, 64];
const CPUS: [&str; 5] = ["x86-64", "x86-64-v2", "x86-64-v3", "znver3", "generic"];

/// One way to compile a kernel. The default is what users get on this machine.
#[derive(Clone, Debug, Default)]
pub struct Variant {
    pub(crate) settings: Settings,
    /// The compiler does not learn that the buffers are small.
    pub(crate) hides_sizes: bool,
}

impl Variant {
    /// Any lane width, for any processor whose code runs here.
    pub fn random(rng: &mut Rng) -> Self {
        // The widest vectors take long to compile, so they come up less often.
        let widest = rng.usize(4..LANES.len());
        let lanes = (rng.u8(..3) > 0).then(|| LANES[rng.usize(..=widest)]);
        let target = rng.choice(targets()).unwrap_or_else(Target::host);
        Self { settings: Settings { lanes, target }, hides_sizes: rng.u8(..4) == 0 }
    }

    /// Each lane width on this machine, and each processor at the width that suits it.
    pub fn sweep() -> Vec<Self> {
        let widths = LANES.map(|lanes| Settings { lanes: Some(lanes), ..Settings::default() });
        let targets = targets().into_iter().map(|target| Settings { lanes: None, target });
        let all = targets.chain(widths).map(|settings| Self { settings, hides_sizes: false });
        all.chain([Self { hides_sizes: true, ..Self::default() }]).collect()
    }
}

fn targets() -> Vec<Target> {
    let host = Target::host();
    let named = CPUS.into_iter().filter_map(|cpu| Target::new(host.triple(), Some(cpu)).ok());
    named.filter(Target::runs_here).chain([Target::host()]).collect()
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.settings.target.cpu())?;
        if let Some(lanes) = self.settings.lanes {
            write!(f, ", {lanes} lanes")?;
        }
        f.write_str(if self.hides_sizes { ", buffers of unknown size" } else { "" })
    }
}
