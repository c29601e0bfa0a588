//! The rules for ESIMD's shared local memory.
//!
//! A use is a way through the call graph, so a function that is called twice counts twice.

use std::rc::Rc;

use lockstep_llvm::{Value, ValueKind};
use lockstep_module::{Builtin, MAX_LOCAL_BYTES, Slm, is_built_in};
use rustc_hash::FxHashMap;

use super::MAX_DEPTH;
use crate::diagnostic::{Diagnostic, Location};

#[derive(Clone, Copy, PartialEq, Eq)]
enum UseKind {
    Init,
    Allocator,
    Access,
    Accessor,
    /// A function of another file, which may do any of these.
    Import,
}

#[derive(Clone)]
struct Use<'c> {
    kind: UseKind,
    /// The calls that lead to it, and then the call to the vocabulary.
    chain: Vec<Value<'c>>,
}

/// Finds the uses that each function reaches, once for all kernels.
#[derive(Default)]
pub struct Walker<'c> {
    /// In the order of the code. No rule needs more than two of a kind.
    uses: FxHashMap<Value<'c>, Rc<[Use<'c>]>>,
}

impl<'c> Walker<'c> {
    pub fn check(&mut self, kernel: Value<'c>, is_explicit: bool) -> Result<(), Diagnostic> {
        let uses = self.uses_of(kernel, 0);
        let all = |kind| uses.iter().enumerate().filter(move |(_, it)| it.kind == kind);
        let [init, allocator, access, accessor] =
            [UseKind::Init, UseKind::Allocator, UseKind::Access, UseKind::Accessor]
                .map(|it| all(it).next());
        let Some((_, first)) = init.or(allocator).or(access) else { return Ok(()) };
        let name = first.name();
        if !is_explicit {
            return Err(first.fault(format!("{name} is used outside an ESIMD kernel")));
        }
        if let Some((_, second)) = all(UseKind::Init).nth(1) {
            let fault = second.fault("slm_init is called more than once".into());
            return Err(fault.beside(first.fault("the first call is here".into())));
        }
        match (init.or(allocator), accessor) {
            (Some(_), Some((_, accessor))) => {
                let fault = first.fault(format!("{name} cannot be used with a local accessor"));
                return Err(fault.beside(accessor.fault("the kernel has a local accessor".into())));
            }
            (None, None) if all(UseKind::Import).next().is_none() => {
                let remedy = "call slm_init first, or use slm_allocator or a local accessor";
                return Err(first.fault(format!("{name} is used, but there is none: {remedy}")));
            }
            _ => {}
        }
        if let Some(((init_place, init), (allocator_place, allocator))) = init.zip(allocator) {
            let beside = |message: &str| {
                Err(init.fault(message.into()).beside(allocator.fault("which is here".into())))
            };
            if allocator_place < init_place {
                return beside("slm_init must come before any slm_allocator");
            } else if init.size().is_none() {
                return beside("slm_init needs a constant size beside an slm_allocator");
            }
        }
        let mut sizes = uses.iter().filter_map(|it| Some((it, it.size()?)));
        sizes.find(|&(_, size)| size > MAX_LOCAL_BYTES).map_or(Ok(()), |(it, size)| {
            let (name, limit) = (it.name(), MAX_LOCAL_BYTES);
            Err(it.fault(format!(
                "{name} asks for {size} bytes of local memory, but the device has {limit}"
            )))
        })
    }

    fn uses_of(&mut self, function: Value<'c>, depth: usize) -> Rc<[Use<'c>]> {
        if let Some(known) = self.uses.get(&function) {
            return Rc::clone(known);
        }
        // Recursion and calls that nest too deep break rules of their own.
        self.uses.insert(function, Rc::default());
        let mut found = Vec::<Use>::new();
        for call in function.instructions().filter(|_| depth <= MAX_DEPTH) {
            let Some(callee) = call.callee().filter(|f| f.kind() == ValueKind::Function) else {
                continue;
            };
            let reached = match kind_of(callee) {
                Some(kind) => [Use { kind, chain: Vec::new() }].into(),
                None => self.uses_of(callee, depth + 1),
            };
            for Use { kind, chain } in reached.iter() {
                if found.iter().filter(|it| it.kind == *kind).count() < 2 {
                    found.push(Use { kind: *kind, chain: [&[call], &chain[..]].concat() });
                }
            }
        }
        let found = Rc::<[Use]>::from(found);
        self.uses.insert(function, Rc::clone(&found));
        found
    }
}

fn kind_of(function: Value<'_>) -> Option<UseKind> {
    match Builtin::of(function) {
        Some(Builtin::Slm(Slm::Init)) => Some(UseKind::Init),
        Some(Builtin::Slm(Slm::Push)) => Some(UseKind::Allocator),
        Some(Builtin::Slm(Slm::Start)) => Some(UseKind::Access),
        Some(Builtin::LocalMemory) => Some(UseKind::Accessor),
        _ => (function.is_declaration() && !is_built_in(function)).then_some(UseKind::Import),
    }
}

impl Use<'_> {
    fn name(&self) -> &'static str {
        match self.kind {
            UseKind::Init => "slm_init",
            UseKind::Allocator => "slm_allocator",
            _ => "shared local memory",
        }
    }

    /// The bytes that it reserves, if they are a template's argument or the call's own.
    fn size(&self) -> Option<u64> {
        let reserves = matches!(self.kind, UseKind::Init | UseKind::Allocator);
        let calls = self.chain.iter().rev().take(if reserves { 2 } else { 0 });
        calls.filter_map(|call| call.arguments().next()?.as_unsigned()).next()
    }

    /// What the headers do on the user's behalf is left out.
    fn fault(&self, message: String) -> Diagnostic {
        let is_users = |&call: &Value<'_>| Location::of(call).is_some_and(|place| place.is_users);
        let end = self.chain.iter().rposition(is_users).map_or(0, |last| last + 1);
        Diagnostic::new("esimd", message, &self.chain[..end])
    }
}
