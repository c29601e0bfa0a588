//! Respells SYCL's attributes as annotations, which stock Clang passes on.
//!
//! This reads preprocessed text, so it does not matter how macros built an attribute. Lines stay
//! where they are.
//!
//! ```text
//! [=](item it) [[sycl::reqd_sub_group_size(N)]] {
//! [=] [[clang::annotate("lockstep.reqd_sub_group_size", static_cast<__int128_t>(N))]] (item it) [[]] {
//! ```

mod syntax;

use std::collections::BTreeSet;
use std::ops::Range;

use self::syntax::{Item, List, Words};
use super::text::{Edit, Text};

/// The namespaces in which an attribute that is not known here is a hint.
const HINT_NAMESPACES: [&str; 3] = ["intel", "intelfpga", "__sycl_detail__"];

/// Each attribute that means something, and the annotation that it becomes.
pub const MEANINGS: [(&str, &str); 10] = [
    ("reqd_work_group_size", "reqd_work_group_size"),
    ("work_group_size_hint", "work_group_size_hint"),
    ("reqd_sub_group_size", "reqd_sub_group_size"),
    ("intel_reqd_sub_group_size", "reqd_sub_group_size"),
    ("sub_group_size", "reqd_sub_group_size"),
    ("named_sub_group_size", "named_sub_group_size"),
    ("device_has", "device_has"),
    ("sycl_explicit_simd", "sycl_explicit_simd"),
    ("sycl_device", "external"),
    ("sycl_external", "external"),
];

/// A hint, and the mark on the formats of `printf`. Device code has one address space.
const WITHOUT_EFFECT: [&str; 2] = ["vec_type_hint", "opencl_constant"];

/// The annotations whose arguments are numbers. They belong on functions alone.
const WITH_NUMBERS: [&str; 4] =
    ["reqd_work_group_size", "work_group_size_hint", "reqd_sub_group_size", "device_has"];

/// An attribute without effect that Clang refuses on anything but a function. An annotation alone
/// would be taken anywhere, and then be lost.
pub const ONLY_ON_FUNCTIONS: &str = "no_split_stack";

/// Warnings that a name would get which only attributes use.
const UNUSED: [&str; 6] = [
    "unused-variable",
    "unused-const-variable",
    "unused-parameter",
    "unused-local-typedef",
    "unused-function",
    "unneeded-internal-declaration",
];

/// What became of a text's attributes.
#[derive(Default)]
pub struct Respelling {
    pub edits: Vec<Edit>,
    /// With these, Clang passes over the attributes in the source without a word.
    pub flags_for_source: BTreeSet<String>,
    pub warnings: Vec<String>,
}

enum Treatment {
    /// It is not SYCL's.
    Leave,
    Annotate(&'static str),
    Drop,
    DropWithWarning,
}

pub fn respell(text: &Text) -> Respelling {
    let words = Words::of(text);
    let mut respelling = Respelling::default();
    for list in words.lists() {
        respelling.add(text, &words, &list);
    }
    respelling
}

impl Respelling {
    pub fn is_empty(&self) -> bool {
        self.edits.is_empty()
    }

    fn add(&mut self, text: &Text, words: &Words, list: &List) {
        let mut annotations = Vec::new();
        let mut is_ours = false;
        for item in &list.items {
            match treatment(item, list.is_gnu) {
                Treatment::Leave => continue,
                Treatment::Annotate(name) => {
                    annotations.push(annotation(words, item, name, list.is_gnu))
                }
                Treatment::Drop => {}
                Treatment::DropWithWarning => self.warn(text, item),
            }
            is_ours = true;
            self.blank(text, item.tokens.clone());
            self.hide_in_source(text, words, item, list.is_gnu);
        }
        if is_ours {
            self.blank(text, list.prefix.clone());
        }
        if !annotations.is_empty() {
            let annotations = annotations.join(", ");
            let (token, new) = match list.is_gnu {
                true => (list.tokens.start, format!("__attribute__(({annotations})) ")),
                false => (words.place_for_function(list), format!(" [[{annotations}]] ")),
            };
            let offset = text.tokens()[token].start;
            self.edits.push((offset..offset, new.into()));
        }
    }

    fn blank(&mut self, text: &Text, tokens: Range<usize>) {
        let tokens = text.tokens()[tokens].iter();
        self.edits.extend(tokens.map(|token| (token.clone(), vec![b' '; token.len()])));
    }

    fn warn(&mut self, text: &Text, item: &Item) {
        let place = text.place(text.tokens()[item.tokens.start].start);
        if let Some(place) = place.filter(|place| !place.is_system) {
            let (file, line, Item { namespace, name, .. }) =
                (place.file.display(), place.line, item);
            let problem = format!("`{namespace}::{name}` is unknown, and has no effect");
            self.warnings.push(format!("{file}:{line}:1: warning: attribute: {problem}"));
        }
    }

    fn hide_in_source(&mut self, text: &Text, words: &Words, item: &Item, is_gnu: bool) {
        let flags = &mut self.flags_for_source;
        flags.extend(["-Wno-unknown-attributes", "-Wno-c++23-lambda-attributes"].map(String::from));
        // Clang knows some of these, and refuses them outside OpenCL C.
        if is_gnu && !item.arguments.is_empty() {
            flags.insert(format!(
                "-D{}(...)=lockstep_ignored",
                words.spell(item.tokens.start..item.tokens.start + 1)
            ));
        }
        let place = text.place(text.tokens()[item.tokens.start].start);
        if words.has_name(item.arguments.clone()) && place.is_some_and(|place| !place.is_system) {
            flags.extend(UNUSED.map(|warning| format!("-Wno-{warning}")));
        }
    }
}

fn treatment(item: &Item, is_gnu: bool) -> Treatment {
    let meaning = MEANINGS.iter().find(|(name, _)| *name == item.name).map(|&(_, meaning)| meaning);
    let is_sycls = ["sycl", "cl"].contains(&item.namespace);
    let is_hint = HINT_NAMESPACES.contains(&item.namespace);
    let is_clangs = is_gnu || ["clang", "gnu"].contains(&item.namespace);
    match meaning {
        Some(meaning) if is_sycls || is_hint || is_clangs => Treatment::Annotate(meaning),
        None if is_hint || WITHOUT_EFFECT.contains(&item.name) && (is_sycls || is_clangs) => {
            Treatment::Drop
        }
        None if is_sycls => Treatment::DropWithWarning,
        _ => Treatment::Leave,
    }
}

/// A cast takes any constant that converts to a number. A call would make a lambda capture it.
fn annotation(words: &Words, item: &Item, name: &str, is_gnu: bool) -> String {
    let [clang, gnu] = if is_gnu { ["", ""] } else { ["clang::", "gnu::"] };
    if !WITH_NUMBERS.contains(&name) {
        return format!("{clang}annotate(\"lockstep.{name}\")");
    }
    let cast = |argument: Range<usize>| {
        let spelled = words.spell(argument);
        match spelled.strip_suffix("...") {
            Some(pack) => format!(", static_cast<__int128_t>({pack})..."),
            None => format!(", static_cast<__int128_t>({spelled})"),
        }
    };
    let numbers: String =
        words.split_arguments(item.arguments.clone()).into_iter().map(cast).collect();
    format!("{clang}annotate(\"lockstep.{name}\"{numbers}), {gnu}{ONLY_ON_FUNCTIONS}")
}

#[cfg(test)]
mod tests {
    use super::Text;

    /// The text with its attributes respelled, without blanks and with short annotations.
    fn respell(source: &str) -> String {
        let text = Text::new(source.into());
        let edited = String::from_utf8(text.edited(&super::respell(&text).edits)).unwrap();
        assert_eq!(edited.lines().count(), source.lines().count());
        let noise = [
            "clang::",
            "annotate",
            "lockstep.",
            "static_cast<__int128_t>",
            ", gnu::no_split_stack",
            ", no_split_stack",
            "\"",
            " ",
            "\n",
        ];
        noise.iter().fold(edited, |text, noise| text.replace(noise, ""))
    }

    #[test]
    fn an_attribute_of_a_function_type_moves_before_the_parameters() {
        for (source, respelled) in [
            ("f(g()) const&\n[[sycl::device_has()]] {", "f[[(device_has)]](g())const&[[]]{"),
            (
                "[]() mutable noexcept(1) [[cl::device_has(a)]] ->",
                "[][[(device_has,(a))]]()mutablenoexcept(1)[[]]->",
            ),
            ("requires (c) [[sycl::device_has()]] void", "requires(c)[[(device_has)]][[]]void"),
            ("; [[using sycl: device_has(), vec_type_hint(int)]]", ";[[(device_has)]][[,]]"),
            (
                "() __attribute__((cold, __sycl_device__));",
                "()__attribute__(((external)))__attribute__((cold,));",
            ),
        ] {
            assert_eq!(respell(source), respelled);
        }
    }

    #[test]
    fn arguments_are_told_apart() {
        for (arguments, casts) in [
            ("f<a, b>(c, d), A...", "(f<a,b>(c,d)),(A)..."),
            ("a < b ? 1 : 2, c > d ? 3 : 4", "(a<b?1:2),(c>d?3:4)"),
            ("a << 1, b >> 1, p->n <= 2", "(a<<1),(b>>1),(p->n<=2)"),
        ] {
            let source = format!("[[sycl::device_has({arguments})]]");
            assert_eq!(respell(&source), format!("[[(device_has,{casts})]][[]]"));
        }
    }

    #[test]
    fn other_text_is_left_alone() {
        let attribute = "[[sycl::reqd_sub_group_size(8)]]";
        for source in [
            format!("1'000; \"\\\"{attribute}\""),
            format!("R\"x(\n#define )\"{attribute})x\""),
            "a[[] { return sycl::min(1, 2); }()]; [[nodiscard]]".into(),
            "[[sycl::".into(),
        ] {
            let text = Text::new(source.clone().into());
            assert_eq!(text.edited(&super::respell(&text).edits), source.as_bytes());
        }
    }
}
