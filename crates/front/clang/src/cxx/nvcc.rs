//! Turns the command lines of nvcc and hipcc into those of `lockstep c++`.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::flags::is_among;
use super::{Error, response_files};

/// nvcc's flags with a value, each with its other spellings. The value is next, or behind `=`.
const WITH_VALUE: &str = "o,output-file x I,include-path L,library-path l,library D,define-macro \
    U,undefine-macro O,optimize include,pre-include isystem,system-include std \
    MF,dependency-output MT,dependency-target-name arch,gpu-architecture gencode,generate-code \
    Xcompiler,compiler-options Xlinker,linker-options rdc,relocatable-device-code ftz fmad \
    optf,options-file Werror";

/// Those that only steer NVIDIA's own tools.
const IGNORED_WITH_VALUE: &str = "code,gpu-code ccbin,compiler-bindir Xptxas,ptxas-options \
    Xnvlink,nvlink-options Xcudafe Xcicc Xfatbin maxrregcount cudart cudadevrt m,machine t,threads \
    default-stream prec-div prec-sqrt keep-dir diag-suppress diag-warn diag-error dopt split-compile \
    static-global-template-stub device-entity-has-hidden-visibility compress-mode";
const IGNORED: &str = "expt-relaxed-constexpr expt-extended-lambda extended-lambda m64 keep \
    forward-unknown-to-host-compiler forward-unknown-to-host-linker forward-unknown-opts restrict \
    Wno-deprecated-gpu-targets Wext-lambda-captures-this res-usage resource-usage src-in-ptx dlto \
    source-in-ptx allow-unsupported-compiler extra-device-vectorization display-error-number \
    err-no no-compress use-local-env";

/// Those that ask for NVIDIA's own kinds of output.
const ABSENT: &str = "ptx cubin fatbin optix-ir cuda lib run ltoir";

/// What a command line asks for.
#[derive(Default)]
pub struct Request {
    /// For `lockstep c++`.
    pub arguments: Vec<OsString>,
    /// `--version`
    pub wants_version: bool,
    /// `-v`, which build systems use to find the toolkit.
    pub is_verbose: bool,
    /// `-x` has said what the inputs are.
    has_language: bool,
}

impl Request {
    fn add(&mut self, arguments: impl IntoIterator<Item: Into<OsString>>) {
        self.arguments.extend(arguments.into_iter().map(Into::into));
    }

    /// Clang's driver for C++ would take a `.c` file for C++. `cxx_flag` says what C++ is taken for.
    fn add_input(&mut self, input: &OsStr, cxx_flag: Option<&str>) {
        let flag = match Path::new(input).extension().and_then(OsStr::to_str) {
            _ if self.has_language => None,
            Some("c") => Some("-xc"),
            Some("cu" | "cpp" | "cc" | "cxx") => cxx_flag,
            _ => None,
        };
        match flag {
            Some(flag) => {
                self.add([flag.as_ref(), input, "-xnone".as_ref()]);
                self.add(["-Wno-unused-command-line-argument"]);
            }
            None => self.add([input]),
        }
    }

    fn add_joined(&mut self, flag: &str, value: &OsStr) {
        self.add([OsString::from_iter([flag.as_ref(), value])]);
    }

    fn take(&mut self, name: &str, value: &OsStr) -> Result<(), Error> {
        let items = || value.as_bytes().split(|&byte| byte == b',').map(OsStr::from_bytes);
        let words = || items().flat_map(|item| response_files::split(item.as_bytes()));
        self.has_language |= name == "x";
        match (name, &*value.to_string_lossy()) {
            ("x", "cu") => self.add(["-x", "cuda"]),
            ("I" | "L" | "l" | "U", _) => {
                items().for_each(|it| self.add_joined(&format!("-{name}"), it))
            }
            ("D" | "O", _) => self.add_joined(&format!("-{name}"), value),
            ("std", _) => self.add_joined("-std=", value),
            ("arch" | "gencode", _) => self.add_joined("--offload-arch=", value),
            ("Xcompiler", _) => words().for_each(|word| self.add_for_host(word)),
            ("Xlinker", _) => words().for_each(|word| self.add(["-Xlinker".into(), word])),
            ("rdc", "true") => self.add(["-fgpu-rdc"]),
            ("ftz", "true") => self.add(["-fgpu-flush-denormals-to-zero"]),
            ("fmad", "false") => self.add(["-Xarch_device", "-ffp-contract=off"]),
            ("Werror", "all-warnings") => self.add(["-Werror"]),
            ("rdc" | "ftz", "false") | ("fmad", "true") | ("Werror", _) => {}
            ("rdc" | "ftz" | "fmad", text) => {
                return Err(Error::BadValue(format!("-{name}"), text.into()));
            }
            _ => self.add([format!("-{name}").as_ref(), value]),
        }
        Ok(())
    }

    /// nvcc's host is mostly GCC, which has flags that Clang lacks.
    fn add_for_host(&mut self, flag: OsString) {
        match &*flag.to_string_lossy() {
            "-fpermissive" => {}
            text if text.starts_with("-Ofast") || text == "-ffast-math" => {
                self.add(["-Xarch_host".into(), flag]);
            }
            _ => self.add([flag]),
        }
    }

    fn take_switch(&mut self, name: &str, argument: &OsString) -> Result<(), Error> {
        match name {
            "version" | "V" => self.wants_version = true,
            "v" | "verbose" => self.is_verbose = true,
            "dc" | "device-c" => self.add(["-c", "-fgpu-rdc"]),
            "dw" | "device-w" | "compile" => self.add(["-c"]),
            // Each object carries its own device code, so this writes an empty one.
            "dlink" | "device-link" => self.add(["-fsycl-link"]),
            "G" | "device-debug" | "debug" => self.add(["-g"]),
            "lineinfo" | "generate-line-info" => {
                self.arguments.insert(0, "-gline-tables-only".into())
            }
            "use_fast_math" => {
                self.add(["-fgpu-flush-denormals-to-zero", "-Xarch_device", "-fapprox-func"]);
                self.add(["-Xarch_device", "-freciprocal-math"]);
            }
            "shared" => self.add(["-shared"]),
            "disable-warnings" => self.add(["-w"]),
            "generate-dependencies" => self.add(["-M"]),
            "generate-dependencies-with-compile" => self.add(["-MD"]),
            _ if is_among(name, IGNORED) => {}
            _ if is_among(name, ABSENT) => return Err(Error::Absent(format!("-{name}"))),
            _ => self.add([argument]),
        }
        Ok(())
    }
}

/// The first spelling of a flag, if it is in a list.
fn known(name: &str, list: &'static str) -> Option<&'static str> {
    let mut flags = list.split_whitespace();
    flags.find(|flag| flag.split(',').any(|it| it == name))?.split(',').next()
}

/// Reads nvcc's arguments.
pub fn from_nvcc(arguments: &[OsString]) -> Result<Request, Error> {
    let mut request = Request::default();
    request.add(["--start-no-unused-arguments", "-D__NVCC__", "-Wno-unknown-warning-option"]);
    request.add(["-Wno-unknown-pragmas", "--end-no-unused-arguments"]);
    read_nvcc(arguments, &mut request, 0)?;
    Ok(request)
}

fn read_nvcc(arguments: &[OsString], request: &mut Request, depth: usize) -> Result<(), Error> {
    let arguments = response_files::expand(arguments)?;
    let mut rest = arguments.iter();
    while let Some(argument) = rest.next() {
        let text = argument.to_string_lossy();
        let Some(flag) = text.strip_prefix("--").or(text.strip_prefix('-')) else {
            request.add_input(argument, None);
            continue;
        };
        let name = flag.split('=').next().unwrap_or_default();
        let joined = argument.as_bytes().splitn(2, |&byte| byte == b'=').nth(1);
        let mut value = || {
            let value = joined.map(OsStr::from_bytes).or_else(|| rest.next().map(|it| &**it));
            value.ok_or_else(|| Error::NoValue(text.to_string()))
        };
        match known(name, WITH_VALUE) {
            Some("optf") if depth == response_files::MAX_DEPTH => {
                return Err(Error::NestedResponseFile(value()?.into()));
            }
            Some("optf") => {
                read_nvcc(&[OsString::from_iter(["@".as_ref(), value()?])], request, depth + 1)?
            }
            Some(name) => request.take(name, value()?)?,
            None if known(name, IGNORED_WITH_VALUE).is_some() => drop(value()?),
            None => request.take_switch(name, argument)?,
        }
    }
    Ok(())
}

/// Reads hipcc's arguments, which are Clang's. It takes all C++ for HIP.
pub fn from_hipcc(arguments: &[OsString]) -> Result<Request, Error> {
    let (mut request, mut previous) = (Request::default(), String::new());
    for argument in response_files::expand(arguments)? {
        let text = argument.to_string_lossy().into_owned();
        request.has_language |= text.starts_with("-x");
        request.wants_version |= text == "--version";
        if text.starts_with('-') || is_among(&previous, "-o -include -MF -MT -MQ") {
            request.add([argument]);
        } else {
            request.add_input(&argument, Some("-xhip"));
        }
        previous = text;
    }
    Ok(request)
}
