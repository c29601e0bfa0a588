//! The ways to compile and run one kernel.

use std::fmt;

use fastrand::Rng;
use lockstep_codegen::{Settings, Target};
use lockstep_simd::{CostTable, Machine, Strategy, Tile};

const LANES: [u32; 7] = [1, 2, 4, 8, 16, 32, 64];

/// A processor for each set of choices that the vectorizer makes.
const TYPICAL_CPUS: [&str; 7] =
    ["x86-64", "x86-64-v2", "x86-64-v3", "znver3", "skylake", "icelake-server", "generic"];

/// One way to compile and run a kernel. The default is what a hot kernel gets on this machine.
#[derive(Clone, Debug)]
pub struct Variant {
    pub(crate) settings: Settings,
    /// The compiler does not learn which allocations the pointers lead to.
    pub(crate) hides_sizes: bool,
    /// The launch is taken to be too large for the cache.
    pub(crate) streams: bool,
    /// After one round of its launches, the kernel is told that they took very long.
    pub(crate) heats: bool,
    /// How many threads share each launch of the second round.
    pub(crate) threads: usize,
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
        Self {
            settings: Settings { is_eager: true, ..verified() },
            hides_sizes: false,
            streams: false,
            heats: false,
            threads: 2,
            runner: Runner::Cpu,
        }
    }
}

impl Variant {
    /// What another runner gets.
    pub fn on(runner: Runner) -> Self {
        Self { runner, ..Self::default() }
    }

    /// Any lane width, for any processor whose code runs here, with any machine's flags.
    pub fn random(rng: &mut Rng) -> Self {
        // The widest vectors take long to compile, so they come up less often.
        let widest = rng.usize(4..LANES.len());
        let lanes = (rng.u8(..3) == 0).then(|| LANES[rng.usize(..=widest)]);
        let strategy = if rng.u8(..4) == 0 { Strategy::default() } else { random_strategy(rng) };
        let mut target = rng.choice(runnable_targets()).unwrap_or_else(Target::host);
        if rng.u8(..3) == 0 {
            target = target.with_machine(random_machine(rng));
        }
        let is_eager = rng.bool();
        Self {
            settings: Settings { lanes, target, is_eager, strategy, ..verified() },
            hides_sizes: rng.u8(..6) == 0,
            streams: rng.bool(),
            heats: !is_eager && rng.u8(..3) == 0,
            threads: rng.usize(2..=5),
            runner: Runner::Cpu,
        }
    }

    /// Each lane width on this machine, and typical processors at the width that suits them. One
    /// whose code does not run here lends its flags to this machine.
    pub fn sweep() -> Vec<Self> {
        let usual = Self::default();
        let typical = Target::all().filter(|target| TYPICAL_CPUS.contains(&target.cpu()));
        let targets = typical.map(|target| match target.runs_here() {
            true => target.limited_to_host(),
            false => Target::host().with_machine(target.machine()),
        });
        let targets = targets.map(|target| Settings { target, ..usual.settings.clone() });
        let widths = LANES.map(|lanes| Settings { lanes: Some(lanes), ..usual.settings.clone() });
        let mut all = vec![
            usual.clone(),
            Self { settings: verified(), heats: true, threads: 5, ..usual },
            Self { hides_sizes: true, ..usual.clone() },
            Self { streams: true, ..usual.clone() },
        ];
        let strategies = [
            Strategy { axis: Some(0), packs: Some(true), ..Strategy::default() },
            Strategy { refills: true, transposes: Some(true), ..Strategy::default() },
            Strategy { lanes: Some(4), gathers: Some(true), refills: true, ..Strategy::default() },
        ];
        let strategies = strategies.map(|strategy| Settings { strategy, ..usual.settings.clone() });
        all.extend(
            targets.chain(widths).chain(strategies).map(|settings| Self { settings, ..usual }),
        );
        all
    }

    /// The variant's processor, with its own flags.
    pub(crate) fn plain_target(&self) -> Target {
        let cpu = self.settings.target.cpu();
        runnable_targets().into_iter().find(|it| it.cpu() == cpu).unwrap_or_else(Target::host)
    }
}

/// This machine, and each other processor whose vector instructions it has.
fn runnable_targets() -> Vec<Target> {
    let host = Target::host();
    let others = Target::all().filter(|target| target.runs_here() && target.cpu() != host.cpu());
    others.map(Target::limited_to_host).chain([Target::host()]).collect()
}

/// Choices that no trial would make, too.
fn random_strategy(rng: &mut Rng) -> Strategy {
    let tile = Tile { columns: 1 << rng.u32(..3), rows: 1 << rng.u32(..2) };
    Strategy {
        lanes: rng.bool().then(|| LANES[rng.usize(..6)]),
        axis: (rng.u8(..3) == 0).then(|| rng.u8(..3)),
        transposes: Some(rng.u8(..4) > 0),
        packs: Some(rng.u8(..4) > 0),
        refills: rng.bool(),
        gathers: rng.bool().then(|| rng.bool()),
        shares_buffers: rng.u8(..6) == 0,
        tile: rng.bool().then(|| (rng.usize(..2), tile)),
    }
}

/// The flags of any processor, of any architecture, with some of them turned over and some
/// costs far from the truth.
fn random_machine(rng: &mut Rng) -> Machine {
    let all: Vec<_> = Target::all().collect();
    let mut machine = all[rng.usize(..all.len())].machine();
    let Machine { masks_are_cheap, wide_integers, gathers, scatters, .. } = &mut machine;
    for flag in [masks_are_cheap, wide_integers, gathers, scatters] {
        *flag ^= rng.u8(..4) == 0;
    }
    let CostTable { shuffled_load, strided_lanes, gather, scatter, turn, .. } = &mut machine.costs;
    for cost in [shuffled_load, strided_lanes, gather, scatter, turn] {
        *cost = *cost * [1, 4, 4, 16][rng.usize(..4)] / 4;
    }
    machine.permuted_lanes *= u32::from(rng.u8(..4) > 0);
    machine
}

/// Says which processors' code random variants run on this machine, and which they cannot.
pub fn coverage() -> String {
    let names =
        |targets: Vec<Target>| targets.iter().map(Target::cpu).collect::<Vec<_>>().join(", ");
    let mut lines = vec![format!("Random variants run code for {}.", names(runnable_targets()))];
    for target in runnable_targets() {
        let missing = target.extensions_missing_here();
        if !missing.is_empty() {
            lines.push(format!("Not executed: {}'s {}.", target.cpu(), missing.join(", ")));
        }
    }
    let foreign = names(Target::all().filter(|target| !target.runs_here()).collect());
    lines.push(format!(
        "Not executed: code for {foreign}. Their flags run with this machine's instructions."
    ));
    if !Target::host().has_avx512() {
        lines.push("Not executed: the exponent unit, which needs AVX-512.".into());
    }
    lines.join("\n")
}

impl fmt::Display for Variant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Settings { target, lanes, is_eager, strategy, .. } = &self.settings;
        match self.runner {
            Runner::Cpu => write!(f, "{}, {} threads", target.cpu(), self.threads)?,
            Runner::Checker => return f.write_str("checked"),
            Runner::Gpu => return f.write_str("the GPU"),
            Runner::GpuPasses => return f.write_str("tuned for a GPU"),
        }
        if target.machine() != self.plain_target().machine() {
            write!(f, ", as {:?}", target.machine())?;
        }
        if let Some(lanes) = lanes {
            write!(f, ", {lanes} lanes")?;
        }
        if *strategy != Strategy::default() {
            write!(f, ", {strategy:?}")?;
        }
        let notes = [
            (!is_eager, "cold"),
            (self.heats, "then hot"),
            (self.streams, "streaming"),
            (self.hides_sizes, "buffers of unknown size"),
        ];
        notes.iter().filter(|(holds, _)| *holds).try_for_each(|(_, note)| write!(f, ", {note}"))
    }
}

/// The default settings, but with the verifier after each stage.
pub(crate) fn verified() -> Settings {
    Settings { verifies: true, holds_trials: false, ..Settings::default() }
}
