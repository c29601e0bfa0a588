//! What the attributes of a kernel's function say.
//!
//! They count on the function object's own `operator()`, and not on what that calls.

use std::collections::VecDeque;

use lockstep_llvm::{Value, ValueKind};
use lockstep_module::readable;
use rustc_hash::FxHashSet;

use crate::Diagnostic;
use crate::diagnostic::Location;
use crate::marks::{Annotation, Marks};

/// Asked for by a kernel that no device can run, so that only its own launch fails.
const IMPOSSIBLE_ASPECT: u64 = 1 << 63;

const GROUP_SIZE: &str = "reqd_work_group_size";
const GROUP_HINT: &str = "work_group_size_hint";
const SUB_GROUP_SIZE: &str = "reqd_sub_group_size";
const NAMED_SUB_GROUP_SIZE: &str = "named_sub_group_size";
/// From the headers, on a function that works with one size alone. It holds for all its callers.
const NEEDED_SUB_GROUP_SIZE: &str = "needs_sub_group_size";
/// The kernel properties without which some function of the headers does not work.
const NEEDED_PROPERTIES: [&str; 2] = ["use_root_sync", "work_group_scratch_size"];

/// What a kernel asks of its launches and its device.
#[derive(Default)]
pub struct Attributes {
    /// For the kernel's definition.
    pub metadata: String,
    /// A bit for each `sycl::aspect`.
    pub aspects: u64,
    /// Whether it is ESIMD.
    pub is_explicit: bool,
    pub warnings: Vec<Diagnostic>,
}

impl Attributes {
    /// `usual_size` is that of the sub-groups of a kernel that names none.
    pub fn of(
        entry: Value<'_>,
        marks: &Marks,
        usual_size: Option<u32>,
    ) -> Result<Self, Box<Diagnostic>> {
        let reached = reached_from(entry);
        let own = invoked(&reached, marks);
        let find = |name| only_one(&own, marks, name);
        let mut attributes = Self { is_explicit: is_explicit(entry, marks), ..Self::default() };
        for name in [GROUP_SIZE, GROUP_HINT] {
            if let Some(sizes) = find(name)? {
                let sizes = checked_sizes(sizes, 3)?;
                if sizes.iter().all(|&size| u32::try_from(size).is_ok()) {
                    attributes.add_sizes(name, sizes);
                } else if name == GROUP_SIZE {
                    attributes.aspects |= IMPOSSIBLE_ASPECT;
                }
            }
        }

        let needed = reached.iter().find_map(|&it| marks.annotation(it, NEEDED_SUB_GROUP_SIZE));
        let takes_usual = !attributes.is_explicit && find(NAMED_SUB_GROUP_SIZE)?.is_none();
        let size = match find(SUB_GROUP_SIZE)?.or(needed) {
            Some(size) => Some(checked_sizes(size, 1)?[0]),
            None => usual_size.filter(|_| takes_usual).map(u64::from),
        };
        match size {
            Some(size) if !size.is_power_of_two() || size > 64 => {
                attributes.aspects |= IMPOSSIBLE_ASPECT;
            }
            Some(size) => attributes.add_sizes("intel_reqd_sub_group_size", &[size]),
            None => {}
        }

        let asked = find("device_has")?.into_iter().flat_map(|list| &list.numbers);
        attributes.aspects |= asked.fold(0, |all, &aspect| all | 1 << aspect.min(63));
        for name in [GROUP_SIZE, SUB_GROUP_SIZE] {
            let obeyed = find(name)?.map(|annotation| &annotation.numbers);
            attributes.warn_of_strays(&reached, marks, name, obeyed);
        }
        attributes.warn_of_missing_properties(&reached, marks);
        Ok(attributes)
    }

    /// SYCL's last dimension is OpenCL's first.
    fn add_sizes(&mut self, kind: &str, sizes: &[u64]) {
        let sizes: Vec<_> = sizes.iter().rev().map(|size| format!("i64 {size}")).collect();
        self.metadata += &format!(" !{kind} !{{{}}}", sizes.join(", "));
    }

    /// It is no error, since the kernel may never come to the call.
    fn warn_of_missing_properties(&mut self, reached: &[Value<'_>], marks: &Marks) {
        for property in NEEDED_PROPERTIES {
            let find = |role| {
                let name = format!("{role}.{property}");
                reached
                    .iter()
                    .find_map(|&it| Some((it, marks.annotation(it, &name)?.place.clone())))
            };
            if let (Some((function, place)), None) = (find("needs"), find("gives")) {
                let function = readable(&function.name());
                let message = format!("`{function}` needs a kernel with the property `{property}`");
                self.warnings.push(Diagnostic::at("attribute", message, place).into_warning());
            }
        }
    }

    fn warn_of_strays(
        &mut self,
        reached: &[Value<'_>],
        marks: &Marks,
        name: &str,
        obeyed: Option<&Vec<u64>>,
    ) {
        for &function in reached {
            let stray = marks.annotation(function, name).filter(|it| Some(&it.numbers) != obeyed);
            if let Some(Annotation { place, .. }) = stray {
                let function = readable(&function.name());
                let message = format!(
                    "`{name}` on `{function}` does not hold for a kernel that only calls it"
                );
                self.warnings
                    .push(Diagnostic::at("attribute", message, place.clone()).into_warning());
            }
        }
    }
}

/// What the first invoker calls, and then what the invokers among those call.
fn invoked<'c>(reached: &[Value<'c>], marks: &Marks) -> Vec<Value<'c>> {
    let is_invoker = |function: &Value<'_>| marks.annotation(*function, "invoker").is_some();
    let mut invokers = Vec::from_iter(reached.iter().copied().find(is_invoker));
    let mut own = Vec::new();
    while let Some(invoker) = invokers.pop() {
        for callee in callees(invoker) {
            if !own.contains(&callee) {
                own.push(callee);
                invokers.extend(Some(callee).filter(is_invoker));
            }
        }
    }
    own
}

/// The attribute of that name. It may be repeated, but not with other values.
fn only_one<'a>(
    functions: &[Value<'_>],
    marks: &'a Marks,
    name: &'a str,
) -> Result<Option<&'a Annotation>, Box<Diagnostic>> {
    let mut all = functions.iter().flat_map(|&function| marks.annotations(function, name));
    let Some(first) = all.next() else { return Ok(None) };
    match all.find(|other| other.numbers != first.numbers) {
        Some(other) => Err(refuse(other, "is given twice, with different values")),
        None => Ok(Some(first)),
    }
}

fn checked_sizes(annotation: &Annotation, most: usize) -> Result<&[u64], Box<Diagnostic>> {
    let sizes = &annotation.numbers[..];
    if !(1..=most).contains(&sizes.len()) {
        Err(refuse(
            annotation,
            if most == 1 { "takes one size" } else { "takes one to three sizes" },
        ))
    } else if sizes.contains(&0) {
        Err(refuse(annotation, "needs positive sizes"))
    } else {
        Ok(sizes)
    }
}

fn refuse(annotation: &Annotation, problem: &str) -> Box<Diagnostic> {
    let message = format!("`{}` {problem}", annotation.name);
    Box::new(Diagnostic::at("attribute", message, annotation.place.clone()))
}

fn callees(function: Value<'_>) -> impl Iterator<Item = Value<'_>> {
    function.instructions().filter_map(Value::callee).filter(|it| it.kind() == ValueKind::Function)
}

/// A function and all that it calls, the outermost first.
fn reached_from(root: Value<'_>) -> Vec<Value<'_>> {
    let (mut pending, mut reached) = (VecDeque::from([root]), Vec::new());
    let mut seen = FxHashSet::default();
    while let Some(function) = pending.pop_front() {
        pending.extend(callees(function).filter(|&callee| seen.insert(callee)));
        reached.push(function);
    }
    reached
}

/// Whether the first function of the user's that an entry comes to is marked as ESIMD.
fn is_explicit(entry: Value<'_>, marks: &Marks) -> bool {
    let (mut pending, mut seen) = (vec![entry], FxHashSet::default());
    while let Some(function) = pending.pop() {
        if marks.annotation(function, "sycl_explicit_simd").is_some() {
            return true;
        } else if !function.instructions().find_map(Location::of).is_some_and(|at| at.is_users) {
            pending.extend(callees(function).filter(|&callee| seen.insert(callee)));
        }
    }
    false
}
