//! What the user may choose about compiled code.

use std::path::PathBuf;
use std::sync::LazyLock;

use lockstep_cache::Cache;
use lockstep_simd::Strategy;

use crate::{Error, Target};

/// How kernels are compiled.
#[derive(Clone, Debug)]
pub struct Settings {
    /// Work-items in a vector: a power of two up to 64. By default it is chosen per kernel.
    pub lanes: Option<u32>,
    /// A processor whose code this machine can run.
    pub target: Target,
    /// The first launch gets the code that a long series of large ones would.
    pub is_eager: bool,
    /// What a kernel's variants start from.
    pub strategy: Strategy,
    /// Other strategies are timed on the launches of a hot kernel.
    pub holds_trials: bool,
    /// Kernels check themselves.
    pub checks: bool,
    /// Work-items run one at a time, for a debugger.
    pub debugs: bool,
    /// Code has its lines also if it was built without `-g`.
    pub describes_code: bool,
    /// Where code is kept for later processes.
    pub cache: Option<&'static Cache>,
    /// A folder for each stage of each variant.
    pub dump: Option<PathBuf>,
    /// The code is verified after each stage.
    pub verifies: bool,
    /// Tells `perf` where the code is.
    pub names_code: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            lanes: None,
            target: Target::host(),
            is_eager: false,
            strategy: Strategy::default(),
            holds_trials: true,
            checks: false,
            debugs: false,
            describes_code: false,
            cache: None,
            dump: None,
            verifies: false,
            names_code: false,
        }
    }
}

impl Settings {
    /// What the environment said when this was first asked.
    pub fn of_process() -> Result<&'static Self, Error> {
        static SETTINGS: LazyLock<Result<Settings, Error>> =
            LazyLock::new(Settings::from_environment);
        SETTINGS.as_ref().map_err(Error::clone)
    }

    /// Whether `LOCKSTEP_CHECK` is on.
    pub fn checking_is_asked_for() -> bool {
        is_on("LOCKSTEP_CHECK")
    }

    /// The user's cache, and what the `LOCKSTEP_` variables ask for.
    pub fn from_environment() -> Result<Self, Error> {
        let refuse = |variable, value, expected| Error::Variable { variable, value, expected };
        let mut settings = Self {
            is_eager: is_on("LOCKSTEP_EAGER"),
            holds_trials: read("LOCKSTEP_TRIALS").is_none_or(|value| value != "0"),
            checks: Self::checking_is_asked_for(),
            debugs: lockstep_module::is_debugging(),
            describes_code: is_observed(),
            cache: Cache::of_user(),
            dump: std::env::var_os("LOCKSTEP_DUMP").filter(|path| !path.is_empty()).map(Into::into),
            names_code: is_on("LOCKSTEP_PERF_MAP"),
            ..Self::default()
        };
        if settings.checks && settings.debugs {
            return Err(Error::CheckAndDebug);
        }
        lockstep_module::chosen_sub_group_size()?;
        if let Some(value) = read("LOCKSTEP_LANES") {
            let lanes = value.parse().ok().filter(|&n: &u32| n.is_power_of_two() && n <= 64);
            let refusal = || refuse("LOCKSTEP_LANES", value, "a power of two up to 64");
            settings.lanes = Some(lanes.ok_or_else(refusal)?);
        }
        if let Some(value) = read("LOCKSTEP_CPU") {
            settings.target = Target::new(settings.target.triple(), Some(&value))?;
            if !settings.target.runs_here() {
                return Err(refuse("LOCKSTEP_CPU", value, "a CPU whose code this machine runs"));
            }
        }
        Ok(settings)
    }
}

fn read(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.is_empty())
}

/// Whether a switch in the environment is set, and not to 0.
pub fn is_on(variable: &str) -> bool {
    read(variable).is_some_and(|value| value != "0")
}

/// Whether `perf` started the process. It sets this variable for its own use.
pub fn is_under_perf() -> bool {
    read("PERF_BUILDID_DIR").is_some()
}

/// Whether a debugger or a profiler is there to ask for lines.
pub fn is_observed() -> bool {
    static IS_OBSERVED: LazyLock<bool> = LazyLock::new(|| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        let tracer = status.lines().find_map(|line| line.strip_prefix("TracerPid:"));
        tracer.is_some_and(|id| id.trim() != "0")
            || is_under_perf()
            || lockstep_module::is_debugging()
    });
    *IS_OBSERVED
}
