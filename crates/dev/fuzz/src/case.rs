//! A kernel, with the launches and the arguments that its comments give.

mod contents;
mod launch;

use std::collections::BTreeMap;
use std::sync::Arc;

use lockstep_clang::opencl::{Options, compile};
use lockstep_module::{Program, Unit};

pub(crate) use self::launch::Launch;
use crate::{Failure, Runner};

const PRELUDE: &str = include_str!("prelude.h");
const FIRST_LINE: &str = "// launch:";

/// A kernel that is ready to be run.
pub struct Case {
    pub(crate) program: Arc<Program>,
    pub(crate) index: usize,
    /// The kernel that the interpreter runs: this one, or its twin.
    pub(crate) reference: usize,
    pub(crate) launches: Vec<Launch>,
    /// The language leaves open how its floats are rounded.
    pub(crate) is_relaxed: bool,
    skipped: Vec<Runner>,
}

impl Case {
    /// The sources of the cases in a file.
    pub fn split(text: &str) -> Vec<String> {
        text.split(FIRST_LINE).skip(1).map(|rest| format!("{FIRST_LINE}{rest}")).collect()
    }

    /// Builds cases, with a single run of Clang for all that have the same options.
    pub fn build(sources: &[impl AsRef<str>]) -> Result<Vec<Self>, Failure> {
        let sources = || sources.iter().map(AsRef::as_ref);
        let mut texts = BTreeMap::<_, String>::new();
        for source in sources() {
            *texts.entry(options(source)).or_default() += &with_twin(source);
        }
        let mut programs = BTreeMap::new();
        for (options, text) in &texts {
            programs.insert(options, link(text, options)?);
        }
        let read = |source| {
            let case = Self::parse(&programs[&options(source)], source);
            case.ok_or_else(|| Failure::invalid("its comments give no launch"))
        };
        sources().map(read).collect()
    }

    /// The kernel's name.
    pub fn name(&self) -> &str {
        &self.program.kernels()[self.index].name
    }

    /// Whether the case relies on something that this runner does not offer.
    pub(crate) fn skips(&self, runner: Runner) -> bool {
        self.skipped.contains(&runner)
    }

    fn parse(program: &Arc<Program>, source: &str) -> Option<Self> {
        let position = |name: &str| program.kernels().iter().position(|kernel| kernel.name == name);
        let name = kernel_name(source)?;
        let index = position(name)?;
        let grids = directives(source, "launch").chain(directives(source, "then"));
        let launch =
            |(number, grid)| Launch::parse(source, &program.kernels()[index], number, grid);
        let launches: Vec<_> = grids.enumerate().map(launch).collect::<Option<_>>()?;
        let skipped = directives(source, "skip").map(|runner| match runner {
            "checker" => Some(Runner::Checker),
            "gpu" => Some(Runner::Gpu),
            _ => None,
        });
        Some(Self {
            program: Arc::clone(program),
            index,
            reference: position(&format!("{name}_twin")).unwrap_or(index),
            launches: Some(launches).filter(|launches| !launches.is_empty())?,
            is_relaxed: directives(source, "relaxed").next().is_some(),
            skipped: skipped.collect::<Option<_>>()?,
        })
    }
}

/// The text of each line `// NAME: TEXT`.
fn directives<'a>(source: &'a str, name: &'a str) -> impl Iterator<Item = &'a str> {
    let text = move |line: &'a str| line.strip_prefix("// ")?.strip_prefix(name)?.strip_prefix(':');
    source.lines().filter_map(text).map(str::trim)
}

fn kernel_name(source: &str) -> Option<&str> {
    let (name, _) = source.split_once("kernel void")?.1.split_once('(')?;
    Some(name.trim())
}

fn options(source: &str) -> String {
    match directives(source, "relaxed").next() {
        Some(options) => format!("-cl-std=CL3.0 -w -DRELAXED {options}"),
        None => "-cl-std=CL3.0 -w -cl-fp32-correctly-rounded-divide-sqrt".into(),
    }
}

/// The source, and if it says `twin(tested, plain)`, a second kernel with the plain spellings.
fn with_twin(source: &str) -> String {
    match kernel_name(source).filter(|_| source.contains("twin(")) {
        Some(name) => format!(
            "{source}\n#define {name} {name}_twin\n#define twin(tested, plain) plain\n\
             {source}\n#undef {name}\n#define twin(tested, plain) tested\n"
        ),
        None => format!("{source}\n"),
    }
}

fn link(text: &str, options: &str) -> Result<Arc<Program>, Failure> {
    let text = format!("{PRELUDE}#line 1\n{text}");
    let options = Options::parse(options).map_err(Failure::invalid)?;
    let compiled = compile(text.as_bytes(), &options, &[]).map_err(Failure::invalid)?;
    let unit = Unit::from_bitcode(compiled.bitcode).map_err(Failure::invalid)?;
    Ok(Arc::new(Program::link(&[unit]).map_err(Failure::invalid)?))
}
