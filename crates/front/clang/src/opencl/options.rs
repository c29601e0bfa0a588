//! Build options. Each is recognized and respelled, so a user's text never reaches Clang as a flag.

/// The options of `clBuildProgram` and `clCompileProgram`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Options {
    /// As in `-cl-std=CL1.2`.
    standard: &'static str,
    uniform_work_groups: bool,
    kernel_arg_info: bool,
    strict_aliasing: bool,
    warnings_are_errors: bool,
    /// `-g` was given.
    is_for_debugger: bool,
    passed_on: Vec<String>,
    /// The source's name in diagnostics, if it came from a file.
    pub(super) file: Option<String>,
}

/// Why the options were refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum OptionsError {
    /// There is no such option.
    #[error("unknown build option `{0}`")]
    Unknown(String),
    /// `-D`, `-U` or `-I` has nothing after it.
    #[error("the build option `{0}` needs a value")]
    MissingValue(String),
    /// `-cl-std` names no version that is supported.
    #[error("`-cl-std={0}` is not one of CL1.0, CL1.1, CL1.2, CL2.0, CL3.0 and CL3.1")]
    Standard(String),
    /// A quotation does not end.
    #[error("the build options lack a closing {0}")]
    OpenQuote(char),
}

const STANDARDS: [&str; 6] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0", "CL3.1"];

/// Options that Clang takes as they are.
const PASSED_ON: &[&str] = &[
    "-w",
    "-cl-single-precision-constant",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-no-signed-zeros",
    "-cl-finite-math-only",
];

/// Options that let any multiplication fuse with an addition, besides what Clang makes of them.
const FUSING: &[&str] =
    &["-cl-mad-enable", "-cl-unsafe-math-optimizations", "-cl-fast-relaxed-math"];

/// Permissions that go unused, and requests that change no result.
const IGNORED: &[&str] = &[
    "-cl-denorms-are-zero",
    "-cl-no-subgroup-ifp",
    "-cl-opt-disable",
    "-O",
    "-O0",
    "-O1",
    "-O2",
    "-O3",
    "-O4",
    "-O5",
    "-Os",
    "-fno-strict-aliasing",
];

/// Tuning for other vendors' devices.
const IGNORED_PREFIXES: &[&str] = &["-cl-nv-", "-cl-intel-", "-cl-arm-", "-ze-", "-fno-bin-"];

impl Default for Options {
    fn default() -> Self {
        Self {
            standard: "CL1.2",
            uniform_work_groups: false,
            kernel_arg_info: false,
            strict_aliasing: false,
            warnings_are_errors: false,
            is_for_debugger: false,
            passed_on: Vec::new(),
            file: None,
        }
    }
}

impl Options {
    /// Reads options that are separated by white space, and may be quoted.
    pub fn parse(text: &str) -> Result<Self, OptionsError> {
        let mut options = Self::default();
        let mut words = split_options(text)?.into_iter();
        while let Some(word) = words.next() {
            if let Some(flag @ ("-D" | "-U" | "-I")) = word.get(..2) {
                let value = if word == flag { words.next() } else { Some(word[2..].to_owned()) };
                let value = value.ok_or_else(|| OptionsError::MissingValue(flag.to_owned()))?;
                options.pass_on(flag, &value);
            } else {
                options.set(word)?;
            }
        }
        Ok(options)
    }

    /// Defines a macro, as `-D` does.
    pub fn define(&mut self, definition: &str) {
        self.pass_on("-D", definition);
    }

    /// Looks for headers in a folder, as `-I` does.
    pub fn include(&mut self, folder: &str) {
        self.pass_on("-I", folder);
    }

    /// Says which file the source came from, for diagnostics and for the headers beside it.
    pub fn name_file(&mut self, path: &std::path::Path) {
        self.file = Some(path.to_string_lossy().into_owned());
        self.pass_on("-iquote", &path.parent().unwrap_or(path).to_string_lossy());
    }

    /// Whether `-g` was given.
    pub fn is_for_debugger(&self) -> bool {
        self.is_for_debugger
    }

    /// Has debug information name a copy of a source that came from no file.
    pub fn name_copy(&mut self, path: &std::path::Path) {
        self.pass_on(
            &format!("-fdebug-prefix-map={}=", super::SOURCE_NAME),
            &path.to_string_lossy(),
        );
    }

    /// Has debug information describe variables and types too.
    pub fn describe_variables(&mut self) {
        self.pass_on("-debug-info-kind=", "limited");
    }

    fn pass_on(&mut self, flag: &str, value: &str) {
        // Joined, because Clang reads a word that starts with `@` as a file of options.
        if !value.is_empty() {
            self.passed_on.push(format!("{flag}{value}"));
        }
    }

    /// Whether the global size of a launch must be a multiple of its local size.
    fn uniform_work_groups(&self) -> bool {
        self.uniform_work_groups || self.standard.starts_with("CL1")
    }

    /// Whether `-cl-kernel-arg-info` was given. The module holds that information regardless.
    pub fn kernel_arg_info(&self) -> bool {
        self.kernel_arg_info
    }

    fn set(&mut self, word: String) -> Result<(), OptionsError> {
        if let Some(name) = word.strip_prefix("-cl-std=") {
            let known = STANDARDS.into_iter().find(|known| known.eq_ignore_ascii_case(name));
            self.standard = known.ok_or_else(|| OptionsError::Standard(name.to_owned()))?;
            return Ok(());
        }
        match word.as_str() {
            "-cl-uniform-work-group-size" => self.uniform_work_groups = true,
            "-cl-kernel-arg-info" => self.kernel_arg_info = true,
            "-cl-strict-aliasing" => self.strict_aliasing = true,
            "-g" | "-gline-tables-only" => self.is_for_debugger = true,
            "-Werror" => self.warnings_are_errors = true,
            flag if PASSED_ON.contains(&flag) || is_warning_switch(flag) => {
                self.passed_on.push(word);
            }
            flag if FUSING.contains(&flag) => {
                self.passed_on.extend([word, "-ffp-contract=fast-honor-pragmas".to_owned()]);
            }
            flag if IGNORED.contains(&flag) => {}
            flag if IGNORED_PREFIXES.iter().any(|prefix| flag.starts_with(prefix)) => {}
            _ => return Err(OptionsError::Unknown(word)),
        }
        Ok(())
    }

    /// Clang does not know OpenCL C 3.1, which is 3.0 with extensions that are always on here.
    fn is_3_1(&self) -> bool {
        self.standard == "CL3.1"
    }

    /// Directives that come after Clang's own header, and before the source.
    pub(super) fn directives(&self) -> &'static str {
        if self.is_3_1() {
            "#undef __OPENCL_C_VERSION__\n#define __OPENCL_C_VERSION__ CL_VERSION_3_1\n"
        } else {
            ""
        }
    }

    pub(super) fn clang_arguments(&self) -> Vec<String> {
        let mut flags = Vec::new();
        if self.uniform_work_groups() {
            flags.push("-cl-uniform-work-group-size");
        }
        if !self.strict_aliasing {
            // Kernels that are written for GPUs reinterpret memory freely.
            flags.push("-relaxed-aliasing");
        }
        if self.warnings_are_errors {
            flags.push("-Werror");
        } else {
            // The older compilers that most kernels were written for only warn of these.
            flags.extend(["-Wno-error=incompatible-pointer-types", "-Wno-error=int-conversion"]);
        }
        flags.extend(self.is_for_debugger.then_some("-dwarf-version=5"));
        let standard = if self.is_3_1() { "CL3.0" } else { self.standard };
        let mut arguments = vec![format!("-cl-std={standard}")];
        arguments.extend(flags.into_iter().map(str::to_owned));
        arguments.extend_from_slice(&self.passed_on);
        arguments
    }
}

/// `-Wall`, `-Wextra`, and `-Wno-NAME`.
fn is_warning_switch(flag: &str) -> bool {
    let is_name =
        |name: &str| name.bytes().all(|b| b.is_ascii_alphanumeric() || b"-#=".contains(&b));
    matches!(flag, "-Wall" | "-Wextra") || flag.strip_prefix("-Wno-").is_some_and(is_name)
}

/// Splits at white space outside double quotes, which are dropped. A backslash protects a quote or
/// a space, and is otherwise itself. Single quotes group only at the start of a word or of a path,
/// so that `-DLETTER='a'` defines a character.
pub fn split_options(text: &str) -> Result<Vec<String>, OptionsError> {
    let mut words = Vec::new();
    let mut word: Option<String> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match (character, quote) {
            ('\\', None | Some('"')) => {
                let protected = characters.next_if(|&next| next == '"' || next == ' ');
                word.get_or_insert_default().push(protected.unwrap_or('\\'));
            }
            (_, Some(open)) if character == open => quote = None,
            ('"', None) => {
                word.get_or_insert_default();
                quote = Some('"');
            }
            ('\'', None) if matches!(word.as_deref(), None | Some("-I" | "-D")) => {
                word.get_or_insert_default();
                quote = Some('\'');
            }
            (_, None) if character.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(character),
        }
    }
    words.extend(word);
    quote.map_or(Ok(words), |open| Err(OptionsError::OpenQuote(open)))
}
