//! The index of a module: where each global id is defined, and what is said about it.

use std::collections::BTreeMap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use spirv::{AddressingModel, ExecutionMode, ExecutionModel, Op};

use crate::binary::{HEADER_WORDS, Id, Inst, read_words};
use crate::decorations::Decorations;
use crate::error::{Error, Result, enumerant, malformed, require, unsupported};
use crate::text::is_reserved;
use crate::volatile;

/// A SPIR-V module, indexed but not yet translated.
#[derive(Debug, Default)]
pub struct Module {
    words: Vec<u32>,
    /// For each id defined outside a function body, its instruction's offset; otherwise 0.
    definitions: Vec<u32>,
    names: FxHashMap<Id, usize>,
    decorations: FxHashMap<Id, Decorations>,
    undecorated: Decorations,
    /// The offsets of each function's parameters and blocks.
    bodies: FxHashMap<Id, Range<usize>>,
    functions_with_blocks: FxHashSet<Id>,
    sets: FxHashMap<Id, InstructionSet>,
    kernel_names: FxHashSet<String>,
    spec_constants: BTreeMap<u32, usize>,
    volatile_pointers: FxHashSet<Id>,
    pub(crate) entry_points: Vec<EntryPoint>,
    pub(crate) execution_modes: FxHashMap<Id, Vec<usize>>,
    /// Whether any kernel has `ContractionOff`.
    pub(crate) contraction_is_off: bool,
    /// The strings in which translators keep the source types of kernel arguments.
    pub(crate) argument_notes: BTreeMap<String, String>,
    pub(crate) functions: Vec<Id>,
    pub(crate) variables: Vec<Id>,
    pub(crate) has_lines: bool,
}

/// A constant that the host may set before a translation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SpecConstant {
    /// Its `SpecId`.
    pub id: u32,
    /// The size of its value in bytes. A `bool` takes one.
    pub size: usize,
}

#[derive(Debug)]
pub(crate) struct EntryPoint {
    pub name: String,
    pub function: Id,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum InstructionSet {
    OpenCl,
    Debug(DebugSet),
    NonSemantic,
    Unknown,
}

/// The debug sets share their numbering, and differ in how they write operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DebugSet {
    OpenCl100,
    Shader100,
    Shader200,
}

impl Module {
    /// Indexes a module of either byte order. Function bodies are only checked when translated.
    pub fn parse(bytes: &[u8]) -> Result<Self, Error> {
        let (words, bound) = read_words(bytes)?;
        let mut module = Self { definitions: vec![0; bound], ..Self::default() };
        let mut has_memory_model = false;
        let mut offset = HEADER_WORDS;
        while offset < words.len() {
            let inst = Inst::read(&words, offset)?;
            has_memory_model |= inst.is(Op::MemoryModel);
            offset = module.index(&words, inst).map_err(|error| error.at(inst))?;
        }
        require(has_memory_model, "the module has no OpMemoryModel")?;
        module.words = words;
        if let Some(entry) = module.entry_points.iter().find(|e| !module.has_body(e.function)) {
            return Err(malformed(format!("kernel `{}` has no body", entry.name.escape_debug())));
        }
        let volatile = module.decorations.iter().filter(|(_, said)| said.volatile);
        let volatile = volatile.map(|(&id, _)| id).collect();
        module.volatile_pointers = volatile::derived_pointers(&module, volatile);
        Ok(module)
    }

    /// The kernels, in the module's order.
    pub fn kernel_names(&self) -> impl Iterator<Item = &str> {
        self.entry_points.iter().map(|entry| entry.name.as_str())
    }

    /// The constants that the host may set, by rising id.
    pub fn spec_constants(&self) -> impl Iterator<Item = SpecConstant> {
        self.spec_constants.iter().map(|(&id, &size)| SpecConstant { id, size })
    }

    /// The functions and variables that the module expects from others, whether used or not.
    pub fn imports(&self) -> impl Iterator<Item = &str> {
        self.linked(true)
    }

    /// The functions and variables that the module offers to others.
    pub fn exports(&self) -> impl Iterator<Item = &str> {
        self.linked(false)
    }

    fn linked(&self, imported: bool) -> impl Iterator<Item = &str> {
        let all = self.functions.iter().chain(&self.variables).map(|&id| self.decorations(id));
        all.filter(move |said| said.built_in.is_none() && said.is_import() == imported)
            .filter_map(|said| Some(said.linkage.as_ref()?.0.as_str()))
    }

    /// Records one instruction outside a function body, and answers where the next one starts.
    fn index(&mut self, words: &[u32], inst: Inst) -> Result<usize> {
        let Some(op) = inst.op() else { return Ok(inst.end()) };
        match op {
            Op::MemoryModel => {
                let model = inst.word(0)?;
                if model != AddressingModel::Physical64 as u32 {
                    let name = enumerant(AddressingModel::from_u32(model), model);
                    return Err(unsupported(format!("{name} addressing; Physical64 is needed")));
                }
            }
            Op::EntryPoint => self.index_entry_point(inst)?,
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.execution_modes.entry(inst.word(0)?).or_default().push(inst.offset);
                self.contraction_is_off |= inst.word(1)? == ExecutionMode::ContractionOff as u32;
            }
            Op::ExtInstImport => self.index_set(inst)?,
            Op::Name => {
                self.names.insert(inst.word(0)?, inst.offset);
            }
            Op::String => {
                self.define(inst, 0)?;
                let text = inst.string(1)?.0;
                if let Some((key, list)) = text.rsplit_once('.')
                    && key.starts_with("kernel_arg_type")
                {
                    self.argument_notes.insert(key.into(), list.into());
                }
            }
            Op::Decorate | Op::DecorateId | Op::DecorateString => {
                self.decorations.entry(inst.word(0)?).or_default().add(inst.skip(1))?;
            }
            Op::MemberDecorate | Op::MemberDecorateString => {
                self.decorations
                    .entry(inst.word(0)?)
                    .or_default()
                    .refuse_unless_hint(inst.word(2)?);
            }
            Op::GroupMemberDecorate => return Err(inst.unsupported()),
            Op::GroupDecorate => {
                for &target in inst.skip(1).operands {
                    let group = self.decorations.entry(inst.word(0)?).or_default().hand_out();
                    self.decorations.entry(target).or_default().add_group(group);
                }
            }
            Op::Variable => {
                let id = self.define(inst, 1)?;
                self.variables.push(id);
            }
            Op::Function => return self.index_function(words, inst),
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                self.index_spec_constant(words, inst)?;
            }
            Op::TypeForwardPointer
            | Op::TypeStructContinuedINTEL
            | Op::ConstantCompositeContinuedINTEL
            | Op::SpecConstantCompositeContinuedINTEL => {}
            Op::Undef
            | Op::ExtInst
            | Op::ExtInstWithForwardRefsKHR
            | Op::UntypedVariableKHR
            | Op::ConstantPipeStorage
            | Op::ConstantFunctionPointerINTEL => _ = self.define(inst, 1)?,
            _ if op.is_type() => _ = self.define(inst, 0)?,
            _ if op.is_constant() => _ = self.define(inst, 1)?,
            _ => {}
        }
        Ok(inst.end())
    }

    fn define(&mut self, inst: Inst, operand: usize) -> Result<Id> {
        let id = inst.word(operand)?;
        match self.definitions.get_mut(id as usize) {
            Some(slot @ 0) => *slot = inst.offset as u32,
            Some(_) => return Err(malformed(format!("%{id} is defined twice"))),
            None => return Err(malformed(format!("%{id} is past the header's bound on ids"))),
        }
        Ok(id)
    }

    fn index_entry_point(&mut self, inst: Inst) -> Result<()> {
        let model = inst.word(0)?;
        if model != ExecutionModel::Kernel as u32 {
            let name = enumerant(ExecutionModel::from_u32(model), model);
            return Err(unsupported(format!("the execution model {name}")));
        }
        let name = inst.string(2)?.0;
        if name.is_empty() || is_reserved(&name) {
            return Err(unsupported(format!("the kernel name `{}`", name.escape_debug())));
        }
        require(self.kernel_names.insert(name.clone()), "two kernels have the same name")?;
        self.entry_points.push(EntryPoint { name, function: inst.word(1)? });
        Ok(())
    }

    fn index_set(&mut self, inst: Inst) -> Result<()> {
        let set = match inst.string(1)?.0.as_str() {
            "OpenCL.std" => InstructionSet::OpenCl,
            "OpenCL.DebugInfo.100" => InstructionSet::Debug(DebugSet::OpenCl100),
            "NonSemantic.Shader.DebugInfo.100" => InstructionSet::Debug(DebugSet::Shader100),
            "NonSemantic.Shader.DebugInfo.200" => InstructionSet::Debug(DebugSet::Shader200),
            "DebugInfo" | "SPIRV.debug" => InstructionSet::NonSemantic,
            name if name.starts_with("NonSemantic.") => InstructionSet::NonSemantic,
            _ => InstructionSet::Unknown,
        };
        self.has_lines |= matches!(set, InstructionSet::Debug(_));
        let id = self.define(inst, 0)?;
        self.sets.insert(id, set);
        Ok(())
    }

    fn index_spec_constant(&mut self, words: &[u32], inst: Inst) -> Result<()> {
        let id = self.define(inst, 1)?;
        let Some(spec_id) = self.decorations(id).spec_id else { return Ok(()) };
        let ty = Inst::read(words, self.offset_of(inst.word(0)?)?)?;
        let size = if ty.is(Op::TypeBool) { 1 } else { ty.word(1)?.div_ceil(8) as usize };
        self.spec_constants.insert(spec_id, size);
        Ok(())
    }

    fn index_function(&mut self, words: &[u32], function: Inst) -> Result<usize> {
        let id = self.define(function, 1)?;
        let (mut offset, mut has_block) = (function.end(), false);
        loop {
            let inst = Inst::read(words, offset)?;
            require(!inst.is(Op::Function), "the function has no OpFunctionEnd")?;
            self.has_lines |= inst.is(Op::Line);
            has_block |= inst.is(Op::Label);
            if inst.is(Op::FunctionEnd) {
                self.functions_with_blocks.extend(has_block.then_some(id));
                self.functions.push(id);
                self.bodies.insert(id, function.end()..offset);
                return Ok(inst.end());
            }
            offset = inst.end();
        }
    }

    fn offset_of(&self, id: Id) -> Result<usize> {
        match self.definitions.get(id as usize) {
            None | Some(0) => Err(malformed(format!("%{id} is not defined"))),
            Some(&offset) => Ok(offset as usize),
        }
    }

    pub(crate) fn size_in_bytes(&self) -> u64 {
        4 * self.words.len() as u64
    }

    pub(crate) fn inst_at(&self, offset: usize) -> Result<Inst<'_>> {
        Inst::read(&self.words, offset)
    }

    pub(crate) fn is_global(&self, id: Id) -> bool {
        self.definitions.get(id as usize).is_some_and(|&offset| offset != 0)
    }

    pub(crate) fn definition(&self, id: Id) -> Result<Inst<'_>> {
        self.inst_at(self.offset_of(id)?)
    }

    pub(crate) fn decorations(&self, id: Id) -> &Decorations {
        self.decorations.get(&id).unwrap_or(&self.undecorated)
    }

    pub(crate) fn is_volatile(&self, pointer: Id) -> bool {
        self.volatile_pointers.contains(&pointer)
    }

    /// The bits of a float, if `id` is the type of one or of a vector of them.
    pub(crate) fn float_width(&self, id: Id) -> Option<u32> {
        let definition = |id| self.is_global(id).then(|| self.definition(id).ok())?;
        let mut ty = definition(id)?;
        if ty.is(Op::TypeVector) {
            ty = definition(ty.get(1)?)?;
        }
        ty.get(1).filter(|_| ty.is(Op::TypeFloat))
    }

    pub(crate) fn set(&self, id: Id) -> InstructionSet {
        self.sets.get(&id).copied().unwrap_or(InstructionSet::Unknown)
    }

    pub(crate) fn is_kernel_name(&self, name: &str) -> bool {
        self.kernel_names.contains(name)
    }

    /// The linkage name of `id`, or else its debug name.
    pub(crate) fn name(&self, id: Id) -> Option<String> {
        if let Some((name, _)) = &self.decorations(id).linkage {
            return Some(name.clone());
        }
        let inst = self.inst_at(*self.names.get(&id)?).ok()?;
        Some(inst.string(1).ok()?.0)
    }

    /// The name in LLVM's text of a parameter or a variable. Reports show what precedes its dot.
    pub(crate) fn local_name(&self, id: Id) -> String {
        let name = self.name(id).unwrap_or_default();
        format!("%{}", crate::text::Quoted(&format!("{name:.64}.n{id}")))
    }

    /// The instructions between a function's `OpFunction` and its `OpFunctionEnd`.
    pub(crate) fn body(&self, function: Id) -> impl Iterator<Item = Inst<'_>> {
        self.instructions(self.bodies.get(&function).cloned().unwrap_or_default())
    }

    pub(crate) fn has_body(&self, function: Id) -> bool {
        self.functions_with_blocks.contains(&function)
    }

    fn instructions(&self, offsets: Range<usize>) -> impl Iterator<Item = Inst<'_>> {
        let read = move |offset| (offset < offsets.end).then(|| self.inst_at(offset).ok())?;
        std::iter::successors(read(offsets.start), move |inst| read(inst.end()))
    }

    /// The operands of `inst` from `start` on, with those that did not fit in one instruction.
    pub(crate) fn long_operands(&self, inst: Inst, start: usize) -> Vec<Id> {
        let continued = self.instructions(inst.end()..self.words.len()).take_while(|next| {
            next.is(Op::TypeStructContinuedINTEL)
                || next.is(Op::ConstantCompositeContinuedINTEL)
                || next.is(Op::SpecConstantCompositeContinuedINTEL)
        });
        let mut operands = inst.skip(start).operands.to_vec();
        operands.extend(continued.flat_map(|next| next.operands));
        operands
    }
}
