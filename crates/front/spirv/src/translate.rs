//! One translation: a work list of the functions and variables that the roots reach.

use std::collections::BTreeMap;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{LinkageType, Op};

use crate::binary::{Id, Inst};
use crate::constants::{Constant, Form};
use crate::decorations::alignment;
use crate::error::{Error, ErrorKind, Result, malformed, require, within_limit};
use crate::function::{self, Signature};
use crate::limits;
use crate::lines::Lines;
use crate::module::Module;
use crate::text::{Quoted, Value, append, is_reserved};
use crate::types::{Space, Type};

const PREAMBLE: &str = "target datalayout = \"e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-\
    v192:256-v256:256-v512:512-v1024:1024-G1\"\ntarget triple = \"spir64\"\n\n";

/// What to translate. Every choice includes the program-scope variables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Roots<'a> {
    /// Every kernel with its metadata and an empty body.
    Declarations,
    /// One kernel and its call graph.
    Kernel(&'a str),
    /// Every kernel and exported function, and their call graphs.
    All,
}

/// The little-endian bytes of specialization constants, by `SpecId`.
pub type SpecValues = BTreeMap<u32, Vec<u8>>;

impl Module {
    /// Writes what `roots` reach as a device module in LLVM's text form.
    pub fn translate(&self, roots: Roots, spec_values: &SpecValues) -> Result<String, Error> {
        let mut unit = Translator::new(self, spec_values);
        for &id in &self.variables {
            let (inst, said) = (self.definition(id)?, self.decorations(id));
            let space = inst.word(2).and_then(Space::of);
            if matches!(space, Ok(Space::Global | Space::Constant)) && !said.is_import() {
                unit.constant(id)?;
            }
        }
        match roots {
            Roots::Kernel(name) => {
                let entry = self.entry_points.iter().find(|entry| entry.name == name);
                let entry = entry.ok_or_else(|| ErrorKind::NoSuchKernel(name.into()))?;
                unit.kernel(entry, true)?;
            }
            Roots::Declarations | Roots::All => {
                for entry in &self.entry_points {
                    unit.kernel(entry, roots == Roots::All)?;
                }
            }
        }
        if roots == Roots::All {
            for &id in &self.functions {
                if unit.linkage(id).is_some_and(|(_, kind)| kind != LinkageType::Import) {
                    unit.symbol(id)?;
                }
            }
        }
        unit.finish()
    }
}

pub(crate) struct Translator<'m> {
    pub module: &'m Module,
    pub spec_values: &'m SpecValues,
    pub types: FxHashMap<Id, Type>,
    pub constants: FxHashMap<Id, Constant>,
    pub signatures: FxHashMap<Id, Rc<Signature>>,
    pub lines: Lines,
    /// How many more bytes the translation may produce.
    pub room: usize,
    pub type_text: String,
    pub function_text: String,
    variable_text: String,
    depth: u64,
    symbols: FxHashMap<Id, Rc<str>>,
    pending: Vec<Id>,
    defined: FxHashSet<Rc<str>>,
    /// A line for each symbol that is used, in case nothing here defines it.
    declarations: BTreeMap<Rc<str>, String>,
}

impl<'m> Translator<'m> {
    fn new(module: &'m Module, spec_values: &'m SpecValues) -> Self {
        Self {
            module,
            spec_values,
            types: FxHashMap::default(),
            constants: FxHashMap::default(),
            signatures: FxHashMap::default(),
            lines: Lines::default(),
            room: limits::text_bytes(module.size_in_bytes()) as usize,
            type_text: String::new(),
            function_text: String::new(),
            variable_text: String::new(),
            depth: 0,
            symbols: FxHashMap::default(),
            pending: Vec::new(),
            defined: FxHashSet::default(),
            declarations: BTreeMap::new(),
        }
    }

    /// Counts `bytes` against the limit on output.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.room = self.room.saturating_sub(bytes);
        if self.room > 0 {
            return Ok(());
        }
        let limit = limits::text_bytes(self.module.size_in_bytes());
        Err(ErrorKind::Limit { what: "this module's size in bytes once expanded", limit }.into())
    }

    /// The members that a composite type or constant lists from operand `start` on.
    pub fn member_ids(&mut self, inst: Inst, start: usize) -> Result<Vec<Id>> {
        self.spend(0)?;
        let ids = self.module.long_operands(inst, start);
        self.spend(size_of_val(ids.as_slice()))?;
        Ok(ids)
    }

    /// Runs one level of a recursion over the module's definitions.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        within_limit("the nesting of types and constants", self.depth, limits::NESTING)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// How other modules know `id`. A kernel's name is the kernel's alone, although DPC++ also
    /// exports the function that the kernel wraps under it.
    fn linkage(&self, id: Id) -> Option<(&'m str, LinkageType)> {
        let (name, kind) = self.module.decorations(id).linkage.as_ref()?;
        (!self.module.is_kernel_name(name)).then_some((name, *kind))
    }

    fn linkage_keyword(&self, id: Id) -> &'static str {
        match self.linkage(id) {
            None => "internal ",
            Some((_, LinkageType::LinkOnceODR)) => "weak_odr ",
            Some(_) => "",
        }
    }

    /// The LLVM name of a function or variable, which is now reached.
    pub fn symbol(&mut self, id: Id) -> Result<Rc<str>> {
        if let Some(symbol) = self.symbols.get(&id) {
            return Ok(symbol.clone());
        }
        let mut name = match self.linkage(id) {
            Some((name, _)) => name.to_owned(),
            None => format!("{}.{id}", self.module.name(id).as_deref().unwrap_or("unnamed")),
        };
        if is_reserved(&name) {
            name.insert_str(0, "spirv.");
        }
        let symbol: Rc<str> = format!("@{}", Quoted(&name)).into();
        self.spend(symbol.len())?;
        self.symbols.insert(id, symbol.clone());
        self.pending.push(id);
        Ok(symbol)
    }

    pub fn declare(&mut self, symbol: &str, line: impl FnOnce() -> String) {
        if !self.declarations.contains_key(symbol) {
            self.declarations.insert(symbol.into(), line());
        }
    }

    pub fn claim(&mut self, symbol: &Rc<str>) -> Result<()> {
        if self.defined.insert(symbol.clone()) {
            return Ok(());
        }
        Err(malformed(format!("{symbol} is defined twice")))
    }

    pub fn variable_address(&mut self, id: Id, ty: Type) -> Result<Constant> {
        require(matches!(ty, Type::Pointer(..)), "a variable's type must be a pointer")?;
        if self.module.decorations(id).built_in.is_some() {
            return Ok(Constant { ty, form: Form::Deferred });
        }
        Ok(Constant { ty, form: Form::Text(self.symbol(id)?) })
    }

    /// The alignment that the decorations of `id` state.
    pub fn stated_alignment(&mut self, id: Id) -> Result<Option<u32>> {
        let said = self.module.decorations(id);
        match said.alignment_id {
            Some(constant) => alignment(self.integer(constant)?),
            None => Ok(said.alignment),
        }
    }

    /// The alignment to give a variable that holds a `ty`. Accesses that state no alignment
    /// assume the type's own, so it is never less than that.
    pub fn variable_alignment(&mut self, id: Id, ty: &Type) -> Result<u64> {
        Ok(ty.layout().align.max(self.stated_alignment(id)?.unwrap_or(1).into()))
    }

    fn variable(&mut self, id: Id, symbol: &Rc<str>, inst: Inst) -> Result<()> {
        let said = self.module.decorations(id);
        let pointer = self.ty(inst.word(0)?)?;
        let ty = self.pointee(&pointer)?;
        let space = Space::of(inst.word(2)?)?;
        pointer.expect(&Type::Pointer(space, None))?;
        require(space != Space::Generic, "a variable cannot be in the Generic storage class")?;
        let fixed = said.constant && inst.get(3).is_some() && said.host_name.is_none();
        let kind = if space == Space::Constant || fixed { "constant" } else { "global" };
        let kind = format!("addrspace({}) {kind}", space as u32);
        if said.is_import() {
            self.declare(symbol, || format!("{symbol} = external {kind} {ty}"));
            return Ok(());
        }
        let initial = match inst.get(3) {
            Some(initializer) => self.constant(initializer).and_then(|c| self.render(&c))?,
            None if space == Space::Local => Value::new(ty.clone(), "undef"),
            None => Value::zero(&ty),
        };
        initial.ty.expect(&ty)?;
        self.claim(symbol)?;
        let (linkage, align) = (self.linkage_keyword(id), self.variable_alignment(id, &ty)?);
        append!(self.variable_text, "{symbol} = {linkage}{kind} {initial}, align {align}");
        if let Some(name) = &said.host_name {
            self.spend(name.len())?;
            append!(self.variable_text, ", !lockstep.host_name !{{!{}}}", Quoted(name));
        }
        self.variable_text.push('\n');
        Ok(())
    }

    fn function(&mut self, id: Id, symbol: &Rc<str>) -> Result<()> {
        self.module.decorations(id).check()?;
        let signature = self.signature(id)?;
        if self.module.has_body(id) {
            self.claim(symbol)?;
            let (linkage, result) = (self.linkage_keyword(id), &signature.result);
            let head = format!("{linkage}spir_func {result} {symbol}({signature}) #0");
            return function::define(self, id, &signature, &head, "");
        }
        require(self.linkage(id).is_some(), "a function with no body must be imported")?;
        self.declare(symbol, || {
            format!("declare spir_func {} {symbol}({signature}) #0", signature.result)
        });
        Ok(())
    }

    fn finish(mut self) -> Result<String> {
        while let Some(id) = self.pending.pop() {
            let (inst, symbol) = (self.module.definition(id)?, self.symbol(id)?);
            if inst.is(Op::Function) {
                let name = self.module.name(id).unwrap_or_else(|| format!("%{id}"));
                self.function(id, &symbol).map_err(|error| error.at(inst).in_function(name))?;
            } else {
                self.variable(id, &symbol, inst).map_err(|error| error.at(inst))?;
            }
        }
        let mut text =
            [PREAMBLE, &self.type_text, &self.variable_text, &self.function_text, "\n"].concat();
        for (symbol, line) in &self.declarations {
            if !self.defined.contains(symbol) {
                append!(text, "{line}\n");
            }
        }
        text.push_str("\nattributes #0 = { convergent nounwind }\n");
        text.push_str("attributes #1 = { nounwind willreturn memory(none) }\n");
        self.lines.write(&mut text);
        Ok(text)
    }
}
