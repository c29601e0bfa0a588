//! The C library in device code.
//!
//! Math that OpenCL C has is renamed to it. The rest depends on the host's calling convention, as
//! complex numbers do, so it is C++ that is compiled for the same target as the user's file.

use lockstep_llvm::{Linkage, Module, TypeKind, Value};
use lockstep_module::is_built_in;

use crate::marks::Marks;
use crate::{Error, Source};

const SUPPORT_SOURCE: &str = concat!(include_str!("c_library.cpp"), include_str!("c_complex.cpp"));

/// C's names for doubles, each of which OpenCL C has too.
const MATH: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc \
    exp exp2 exp10 expm1 fabs fdim floor fma fmax fmin fmod frexp hypot ldexp lgamma log \
    log10 log1p log2 logb modf nextafter pow remainder remquo rint round sin sinh sqrt tan tanh \
    tgamma trunc";

/// Gives a meaning to the C functions that a module calls. Says whether it added definitions.
pub fn resolve(module: &mut Module<'_>, marks: &Marks, source: &Source) -> Result<bool, Error> {
    rename_all(module);
    let is_missing = |function: Value<'_>| {
        function.is_declaration()
            && !is_built_in(function)
            && marks.annotation(function, "external").is_none()
    };
    if !module.functions().any(is_missing) {
        return Ok(false);
    }
    link_support(module, source, SUPPORT_SOURCE)?;
    rename_all(module);
    Ok(true)
}

/// Takes from some C++ the definitions that a module lacks.
pub fn link_support(module: &mut Module<'_>, source: &Source, text: &str) -> Result<(), Error> {
    let support = module.context().parse_bitcode(&(source.support)(text)?)?;
    for function in support.functions().filter(|function| !function.is_declaration()) {
        function.set_linkage(Linkage::OnDemand);
    }
    Ok(module.link(support)?)
}

fn rename_all(module: &mut Module<'_>) {
    let declared = module.functions().filter(|function| function.is_declaration());
    let names: Vec<_> = declared.filter_map(|it| Some((it.name(), device_name(it)?))).collect();
    for (old, new) in names {
        module
            .replace_global(&old, |module, function| module.declare(&new, function.content_type()));
    }
}

fn device_name(function: Value<'_>) -> Option<String> {
    let symbol = function.name();
    if symbol == "__assert_fail" {
        return Some("__lockstep_assert_fail".into());
    }
    let real = match function.params().next()?.ty().kind() {
        TypeKind::Float(32) => "f",
        TypeKind::Float(64) => "d",
        _ => return None,
    };
    let name = if real == "f" { symbol.strip_suffix('f')? } else { &symbol };
    let params = function.params().map(|param| match param.ty().kind() {
        TypeKind::Float(_) => real.into(),
        TypeKind::Pointer(_) => format!("P{}", if name == "modf" { real } else { "i" }),
        _ => "i".into(),
    });
    let is_math = MATH.split_whitespace().any(|known| known == name);
    is_math.then(|| format!("_Z{}{name}{}", name.len(), params.collect::<String>()))
}
