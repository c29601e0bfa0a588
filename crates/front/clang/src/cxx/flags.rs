//! Turns a command line that may be meant for icpx into Clang's, for each of the two passes.

mod intel;

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;

use lockstep_module::SUB_GROUP_SIZES;

use super::{Error, cuda, response_files};

/// Clang's flags whose next argument is a value, however it looks.
const WITH_VALUE: &str =
    "-o -D -U -I -MF -MT -MQ -include -Xclang -Xlinker -Xassembler -Xpreprocessor -mllvm";

/// The beginnings of flags that add code which only the host can run.
const FOR_HOST_ALONE: &str = "-fsanitize -fno-sanitize --coverage -coverage -ftest-coverage \
    -fprofile- -fcs-profile- -fcoverage- -fmemory-profile";

/// Flags for other compilers' device back ends, with their options in the next argument.
const FOR_OTHER_BACK_ENDS: &str = "-Xs -Xsycl-target-backend -Xsycl-target-linker \
    -Xspirv-translator -Xdevice-post-link -Xspirv-to-ir-wrapper -Xopenmp-target-backend";

/// What follows `-fsycl-` or `-fno-sycl-` in flags that only tune another compiler's work.
const WITHOUT_EFFECT: &str = "unnamed-lambda device-code-split device-lib device-lib-jit-link \
    early-optimizations dead-args-optimization id-queries-fit-in-int instrument-device-code rdc \
    max-parallel-link-jobs link-huge-device-code use-footer use-bitcode libspirv-path libspirv \
    force-inline-kernel-lambda host-compiler device-obj range-rounding exp-range-rounding \
    disable-range-rounding optimize-non-user-code force-target esimd-force-stateless-mem \
    explicit-simd device-code-split-esimd allow-device-image-dependencies allow-func-ptr \
    remove-unused-external-funcs decompose-functor enable-function-pointers fp64-conv-emu \
    embed-ir dump-device-code use-main-file-name allow-all-features-in-constexpr";

/// The libraries of CUDA and HIP whose functions are in the driver, or in the headers.
const BUILT_IN_LIBRARIES: &str =
    "-lcudart -lcudart_static -lcudadevrt -lcuda -lcurand -lcurand_static -lamdhip64 -lhiprand";

/// Clang's flags for the toolkits of CUDA and HIP, which are not needed.
const FOR_TOOLKITS: &str = "--cuda-path --hip-path --rocm-path --hip-device-lib-path --hip-link \
    --offload --amdgpu-target --cuda-feature --no-cuda-version-check -munsafe-fp-atomics";

/// The command line, sorted.
#[derive(Default)]
pub struct Flags {
    pub host: Vec<OsString>,
    pub device: Vec<OsString>,
    pub options: Options,
    pub warnings: Vec<String>,
    /// What must come after all other arguments.
    last: Vec<&'static str>,
    /// The last of `-fsycl` and `-fno-sycl`.
    is_sycl: Option<bool>,
    /// It names a file of CUDA or HIP.
    has_cuda: bool,
}

/// What Lockstep itself is asked to do.
#[derive(Clone, Copy, Default)]
pub struct Options {
    pub precompiles: bool,
    pub sub_group_size: Option<u32>,
    /// `-fsycl-link`
    pub links_device_code: bool,
    /// `-fsycl-device-only`
    pub is_device_only: bool,
    /// `-fgpu-rdc`
    pub is_relocatable: bool,
    /// `-fgpu-flush-denormals-to-zero`
    pub flushes_denormals: bool,
    /// The oldest compute capability that is asked for, 80 for `sm_80`.
    pub architecture: Option<u32>,
}

type Rest<'a> = std::slice::Iter<'a, OsString>;

impl Flags {
    pub fn new(arguments: &[OsString]) -> Result<Self, Error> {
        let arguments = response_files::expand(arguments)?;
        let mut flags = Self::default();
        let mut rest = arguments.iter();
        while let Some(argument) = rest.next() {
            flags.take(argument, &mut rest)?;
        }
        flags.finish();
        Ok(flags)
    }

    pub fn has(&self, flag: &str) -> bool {
        self.host.iter().any(|argument| argument == flag)
    }

    fn take(&mut self, argument: &OsString, rest: &mut Rest) -> Result<(), Error> {
        let text = argument.to_string_lossy();
        let name = text.split('=').next().unwrap_or_default();
        let joined =
            argument.as_bytes().splitn(2, |&byte| byte == b'=').nth(1).map(OsStr::from_bytes);
        let mut next = || rest.next().map(OsString::as_os_str).ok_or(Error::NoValue(name.into()));
        let words = |text: &OsStr| response_files::split(text.as_bytes());
        self.has_cuda |= [".cu", ".hip", ".cui", ".hipi"].iter().any(|end| text.ends_with(end));
        match name {
            _ if text.starts_with("-x") && is_cuda(&text[2..]) => {
                self.has_cuda = true;
                self.add([argument]);
            }
            "-x" => {
                let language = next()?;
                self.has_cuda |= is_cuda(&language.to_string_lossy());
                self.add([argument.as_os_str(), language]);
            }
            "-fgpu-rdc" | "-fcuda-rdc" | "-fno-gpu-rdc" => {
                self.options.is_relocatable = name != "-fno-gpu-rdc";
            }
            "-fgpu-flush-denormals-to-zero" => self.options.flushes_denormals = true,
            "--offload-arch" | "--cuda-gpu-arch" => {
                let asked = text.split(['=', ',']).filter_map(compute_capability);
                self.options.architecture = asked.chain(self.options.architecture).min();
            }
            "-lcublas" | "-lcublas_static" | "-lhipblas" => self.add(["-lblas"]),
            _ if is_among(name, BUILT_IN_LIBRARIES) || is_among(name, FOR_TOOLKITS) => {}
            _ if is_among(&text, WITH_VALUE) => self.add([argument].into_iter().chain(rest.next())),
            "--aot" => self.options.precompiles = true,
            "-fsycl" | "-fno-sycl" => self.is_sycl = Some(name == "-fsycl"),
            "-sycl-std" => {}
            "-fsycl-link" => self.options.links_device_code = true,
            "-fsycl-device-only" => self.options.is_device_only = true,
            "-fsycl-targets" => {
                self.options.precompiles |= text.split(['=', ',']).any(|it| it == "native_cpu");
            }
            "-fsycl-default-sub-group-size" => {
                self.options.sub_group_size = sub_group_size(joined.map_or_else(next, Ok)?)?;
            }
            "-Xarch_host" => self.host.extend(Self::new(&words(next()?))?.host),
            "-fsycl-host-compiler-options" => {
                self.host.extend(Self::new(&words(joined.map_or_else(next, Ok)?))?.host);
            }
            "-Xarch_device" | "-Xsycl-target-frontend" => {
                self.device.extend(Self::new(&words(next()?))?.device);
            }
            "-foffload-fp32-prec-div" | "-foffload-fp32-prec-sqrt" | "-fsycl-fp32-prec-sqrt" => {
                self.device.extend(intel::PRECISE_DIVISION.map(OsString::from));
            }
            _ if is_among(name, FOR_OTHER_BACK_ENDS) => drop(next()?),
            _ if name.starts_with("-fsycl-") || name.starts_with("-fno-sycl-") => {
                if !is_among(name.split_once("sycl-").unwrap_or_default().1, WITHOUT_EFFECT) {
                    self.warnings.push(format!("`{name}` is unknown, and has no effect"));
                }
            }
            "-fp-model" => {
                let model = joined.map_or_else(next, Ok)?.to_string_lossy();
                let flags = intel::floating_point_model(&model);
                self.add(flags.ok_or_else(|| Error::BadValue(name.into(), model.into()))?);
            }
            _ => match intel::translate(&text) {
                Some(intel::Translation::Here(flags)) => self.add_quietly(flags),
                Some(intel::Translation::Last(flag)) => self.last.push(flag),
                None => self.add([argument]),
            },
        }
        Ok(())
    }

    fn add(&mut self, arguments: impl IntoIterator<Item: Into<OsString>>) {
        let arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
        let starts_with = |start: &str| {
            arguments.first().is_some_and(|it| it.as_bytes().starts_with(start.as_bytes()))
        };
        if !FOR_HOST_ALONE.split(' ').any(starts_with) {
            self.device.extend(arguments.iter().cloned());
        }
        self.host.extend(arguments);
    }

    fn finish(&mut self) {
        let mut last = std::mem::take(&mut self.last);
        match self.is_sycl {
            // As in icpx, a file of device functions then needs no header.
            Some(true) => {
                last.push(r#"-DSYCL_EXTERNAL=__attribute__((annotate("lockstep.external")))"#)
            }
            Some(false) => last.extend(["-USYCL_LANGUAGE_VERSION", "-UCL_SYCL_LANGUAGE_VERSION"]),
            None => {}
        }
        if self.has_cuda {
            last.extend(cuda::DRIVER_FLAGS);
        }
        self.add_quietly(last);
    }

    /// Clang must not warn of flags that the user never wrote.
    fn add_quietly(&mut self, arguments: Vec<impl Into<OsString>>) {
        if !arguments.is_empty() {
            self.add(["--start-no-unused-arguments", "-Wno-overriding-option"]);
            self.add(arguments);
            self.add(["--end-no-unused-arguments"]);
        }
    }
}

/// Whether a word is one of those between the spaces of a text.
pub(super) fn is_among(word: &str, words: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn is_cuda(language: &str) -> bool {
    is_among(language.trim_end_matches("-cpp-output"), "cuda hip")
}

fn compute_capability(architecture: &str) -> Option<u32> {
    let number = architecture.strip_prefix("sm_").or(architecture.strip_prefix("compute_"))?;
    number.trim_end_matches(char::is_alphabetic).parse().ok()
}

fn sub_group_size(value: &OsStr) -> Result<Option<u32>, Error> {
    let value = value.to_string_lossy();
    match value.parse() {
        Ok(size) if SUB_GROUP_SIZES.contains(&size) => Ok(Some(size)),
        _ if value == "primary" || value == "automatic" => Ok(None),
        _ => Err(Error::BadValue("-fsycl-default-sub-group-size".into(), value.into())),
    }
}
