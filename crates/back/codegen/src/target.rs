//! The processors that code is made for.

use std::sync::{Arc, LazyLock};

use lockstep_ir::Facts;
use lockstep_llvm::{TargetMachine, host_cpu, host_features, host_triple};
use lockstep_simd::{CostTable, Machine};
use serde::{Deserialize, Serialize};
use target_lexicon::{Architecture, Environment, OperatingSystem, Triple};

use crate::Error;

const TRIPLES: [&str; 4] = [
    "x86_64-unknown-linux-gnu",
    "x86_64-pc-windows-msvc",
    "x86_64-pc-windows-gnu",
    "aarch64-unknown-linux-gnu",
];

/// A family of vector instructions. Of those for x86, each includes the ones before it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
enum Vectors {
    Sse,
    Avx2,
    Avx512,
    Neon,
}

/// LLVM's names. The first of each architecture is its default.
const CPUS: [(&str, Vectors); 22] = [
    ("x86-64", Vectors::Sse),
    ("x86-64-v2", Vectors::Sse),
    ("x86-64-v3", Vectors::Avx2),
    ("x86-64-v4", Vectors::Avx512),
    ("haswell", Vectors::Avx2),
    ("skylake", Vectors::Avx2),
    ("alderlake", Vectors::Avx2),
    ("skylake-avx512", Vectors::Avx512),
    ("icelake-server", Vectors::Avx512),
    ("sapphirerapids", Vectors::Avx512),
    ("znver1", Vectors::Avx2),
    ("znver2", Vectors::Avx2),
    ("znver3", Vectors::Avx2),
    ("znver4", Vectors::Avx512),
    ("znver5", Vectors::Avx512),
    ("generic", Vectors::Neon),
    ("cortex-a72", Vectors::Neon),
    ("cortex-a76", Vectors::Neon),
    ("neoverse-n1", Vectors::Neon),
    ("neoverse-v1", Vectors::Neon),
    ("neoverse-v2", Vectors::Neon),
    ("apple-m1", Vectors::Neon),
];

/// The levels of x86-64, each with what it adds to those before it.
const LEVELS: [(&str, &str); 4] = [
    ("x86-64", ""),
    ("x86-64-v2", "cx16 popcnt sahf sse3 sse4.1 sse4.2 ssse3"),
    ("x86-64-v3", "avx avx2 bmi bmi2 f16c fma lzcnt movbe"),
    ("x86-64-v4", "avx512bw avx512cd avx512dq avx512f avx512vl"),
];

/// The instructions beyond their level that LLVM uses unasked, each with the processors that have it.
const EXTENSIONS: [(&str, &[&str]); 5] = [
    ("sse4a", &["znver1", "znver2", "znver3", "znver4", "znver5"]),
    ("gfni", &["alderlake", "icelake-server", "sapphirerapids", "znver4", "znver5"]),
    ("avxvnni", &["alderlake", "sapphirerapids", "znver5"]),
    ("avx512vbmi2", &["icelake-server", "sapphirerapids", "znver4", "znver5"]),
    ("avx512fp16", &["sapphirerapids"]),
];

/// An operating system and a processor.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Target {
    triple: Arc<str>,
    cpu: Arc<str>,
    features: Arc<str>,
    vectors: Vectors,
    /// What the vectorizer is told in place of the truth. See [`Self::with_machine`].
    #[serde(skip)]
    machine: Option<Machine>,
}

impl Target {
    /// This machine, with every feature that it has.
    pub fn host() -> Self {
        static HOST: LazyLock<Target> = LazyLock::new(|| {
            let (triple, features) = (host_triple(), host_features());
            let has = |name| features.split(',').any(|item| item.strip_prefix('+') == Some(name));
            let vectors = match () {
                () if is_arm(&triple) => Vectors::Neon,
                () if has("avx512bw") && has("avx512vl") && has("avx512dq") => Vectors::Avx512,
                () if has("avx2") => Vectors::Avx2,
                () => Vectors::Sse,
            };
            Target {
                triple: triple.into(),
                cpu: host_cpu().into(),
                features: features.into(),
                vectors,
                machine: None,
            }
        });
        HOST.clone()
    }

    /// A named processor, or the oldest of the architecture. `native` is this machine's.
    pub fn new(triple: &str, cpu: Option<&str>) -> Result<Self, Error> {
        let host = Self::host();
        let is_same = |known: &&str| system(known) == system(triple);
        let triple = TRIPLES.into_iter().find(is_same).unwrap_or(triple);
        if !TRIPLES.contains(&triple) && triple != &*host.triple {
            return Err(Error::UnknownTarget {
                triple: triple.into(),
                known: [&TRIPLES[..], &crate::gpu::target::TRIPLES].concat(),
            });
        }
        if cpu == Some("native") && is_arm(triple) == host.is_arm() {
            return Ok(Self { triple: triple.into(), ..host });
        }
        let offered = || CPUS.into_iter().filter(|cpu| (cpu.1 == Vectors::Neon) == is_arm(triple));
        let chosen = offered().find(|&(name, _)| cpu.is_none_or(|cpu| cpu == name));
        let (cpu, vectors) = chosen.ok_or_else(|| Error::UnknownCpu {
            cpu: cpu.unwrap_or_default().into(),
            known: offered().map(|(name, _)| name).collect(),
        })?;
        // Every processor with AVX-512 can prefetch for a write, though the level does not say so.
        let features = if cpu == "x86-64-v4" { "+prfchw" } else { "" };
        Ok(Self {
            triple: triple.into(),
            cpu: cpu.into(),
            features: features.into(),
            vectors,
            machine: None,
        })
    }

    /// The targets that code is made for ahead of time, the least capable first: the named
    /// processor, or else one for each family of vector instructions.
    pub fn family(triple: &str, cpu: Option<&str>) -> Result<Vec<Self>, Error> {
        let cpus = match cpu {
            None if !is_arm(triple) => vec![None, Some("x86-64-v3"), Some("x86-64-v4")],
            _ => vec![cpu],
        };
        cpus.into_iter().map(|cpu| Self::new(triple, cpu)).collect()
    }

    /// Every processor that can be named, under Linux.
    pub fn all() -> impl Iterator<Item = Self> {
        let triples = ["x86_64-unknown-linux-gnu", "aarch64-unknown-linux-gnu"];
        CPUS.into_iter().filter_map(move |(cpu, _)| {
            triples.into_iter().find_map(|triple| Self::new(triple, Some(cpu)).ok())
        })
    }

    /// The processor's extensions that this machine lacks.
    pub fn extensions_missing_here(&self) -> Vec<&'static str> {
        let host = Self::host();
        let own = EXTENSIONS.into_iter().filter(|(_, cpus)| cpus.contains(&&*self.cpu));
        own.map(|(name, _)| name).filter(|&name| host.features().all(|has| has != name)).collect()
    }

    /// The processor without any feature that this machine lacks, so that its code is sure to run
    /// if [`Self::runs_here`].
    pub fn limited_to_host(self) -> Self {
        let host = Self::host();
        let absent = host.features.split(',').filter(|item| item.starts_with('-'));
        let features: Vec<_> = self.features.split_terminator(',').chain(absent).collect();
        Self { triple: host.triple.clone(), features: features.join(",").into(), ..self }
    }

    /// This processor's instructions, but vectorized as for another machine. Tests run the choices
    /// for processors that they do not have this way. Only permutations need the real thing.
    pub fn with_machine(self, machine: Machine) -> Self {
        let permuted_lanes = machine.permuted_lanes.min(self.machine().permuted_lanes);
        Self { machine: Some(Machine { permuted_lanes, ..machine }), ..self }
    }

    /// Which level of x86-64 it is, from 1; 0 for any other processor.
    pub fn level(&self) -> u32 {
        (1..).zip(LEVELS).find(|(_, (name, _))| *name == &*self.cpu).map_or(0, |(level, _)| level)
    }

    /// Whether code for `other` is sure to run on this machine, with no wider vectors than this
    /// target's.
    pub(crate) fn runs_code_for(&self, other: &Self) -> bool {
        let host = Self::host();
        let levels = LEVELS.iter().take(other.level() as usize);
        let mut needs = levels.flat_map(|level| level.1.split_whitespace()).chain(other.features());
        system(&other.triple) == system(&host.triple)
            && other.vectors <= self.vectors
            && (other.level() > 0 || other.cpu == host.cpu || &*other.cpu == "generic")
            && needs.all(|need| host.features().any(|has| has == need))
    }

    fn features(&self) -> impl Iterator<Item = &str> {
        self.features.split(',').filter_map(|item| item.strip_prefix('+'))
    }

    /// LLVM's name for the architecture and the operating system.
    pub fn triple(&self) -> &str {
        &self.triple
    }

    /// LLVM's name for the processor.
    pub fn cpu(&self) -> &str {
        &self.cpu
    }

    /// Whether this machine has the target's vector instructions.
    pub fn runs_here(&self) -> bool {
        let host = Self::host();
        self.is_arm() == host.is_arm() && self.vectors <= host.vectors
    }

    /// What the vectorizer needs to know of the processor.
    pub fn machine(&self) -> Machine {
        if let Some(machine) = self.machine {
            return machine;
        }
        let (vector_bytes, registers) = match self.vectors {
            Vectors::Sse => (16, 16),
            Vectors::Avx2 => (32, 16),
            Vectors::Avx512 => (64, 32),
            Vectors::Neon => (16, 32),
        };
        // Code for a level runs on Zen too.
        let is_zen = self.cpu.starts_with("znver") || self.level() > 0;
        let gathers = match self.vectors {
            Vectors::Sse | Vectors::Neon => false,
            // Before Zen 3, a gather takes twice as long as its lanes do one by one.
            Vectors::Avx2 => !["znver1", "znver2"].contains(&&*self.cpu),
            Vectors::Avx512 => true,
        };
        Machine {
            vector_bytes,
            registers,
            masks_are_cheap: self.vectors == Vectors::Avx512,
            wide_integers: self.vectors == Vectors::Avx512,
            permuted_lanes: if vector_bytes >= 32 { vector_bytes / 4 } else { 0 },
            gathers,
            scatters: self.vectors == Vectors::Avx512,
            costs: match &*self.cpu {
                "znver5" => CostTable::ZEN_5,
                _ if self.is_arm() => CostTable::NEON,
                _ if is_zen => CostTable::SLOW_GATHERS,
                _ => CostTable::FAST_GATHERS,
            },
        }
    }

    /// The facts of a launch, with those of the processor, which decide how floats round.
    pub fn with_facts(&self, launch: Facts) -> Facts {
        Facts {
            exponent_unit: self.has_avx512(),
            root_estimates: self.has_avx512(),
            lacks_fma: self.vectors == Vectors::Sse,
            ..launch
        }
    }

    /// Whether the processor is an Arm, and not an x86.
    pub fn is_arm(&self) -> bool {
        self.vectors == Vectors::Neon
    }

    /// Whether its code is for Microsoft's linker and libraries.
    pub fn is_msvc(&self) -> bool {
        matches!(system(&self.triple), Some((.., Environment::Msvc)))
    }

    /// Whether the processor has AVX-512.
    pub fn has_avx512(&self) -> bool {
        self.vectors == Vectors::Avx512
    }

    /// LLVM's code generator for the target.
    pub fn code_generator(&self) -> Result<TargetMachine, Error> {
        let mut features: Vec<&str> = self.features.split_terminator(',').collect();
        // The vectorizer has weighed each gather. LLVM would make it a branch for each lane.
        features.extend((self.vectors == Vectors::Avx2).then_some("+fast-gather"));
        Ok(TargetMachine::new(&self.triple, &self.cpu, &features.join(","))?)
    }
}

/// What a triple says, apart from its vendor, which compilers name as they like.
fn system(triple: &str) -> Option<(Architecture, OperatingSystem, Environment)> {
    // Clang adds the version of Microsoft's compiler.
    let triple: Triple =
        triple.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.').parse().ok()?;
    Some((triple.architecture, triple.operating_system, triple.environment))
}

fn is_arm(triple: &str) -> bool {
    matches!(system(triple), Some((Architecture::Aarch64(_), ..)))
}

/// The size of this machine's vector registers.
pub fn host_vector_bytes() -> u32 {
    Target::host().machine().vector_bytes
}
