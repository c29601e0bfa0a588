//! Line tables, from `OpLine` and the debug instruction sets, and the other numbered metadata.
//!
//! Only what names a user's line is kept: files, functions and chains of inlined calls. Debug
//! information has no meaning of its own, so a faulty piece is dropped and is never an error.

use rustc_hash::FxHashMap;
use spirv::{NonsemanticShaderDebuginfo100Op as DebugOp, Op};

use crate::binary::{Id, Inst};
use crate::limits;
use crate::module::{DebugSet, InstructionSet, Module};
use crate::text::{Quoted, append};

/// The number of a metadata node.
pub(crate) type Node = usize;

/// Where in the source the next instruction comes from.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct Position {
    /// The `OpString` with the file's name.
    file: Option<Id>,
    line: u32,
    column: u32,
    scope: Option<Id>,
    inlined_at: Option<Id>,
}

impl Position {
    /// Follows `inst`, and answers whether it only carries debug or non-semantic information.
    pub fn follow(&mut self, module: &Module, inst: Inst) -> bool {
        if inst.is(Op::Line) {
            self.set_line(inst.get(0), inst.get(1), inst.get(2));
        } else if inst.is(Op::NoLine) {
            self.set_line(None, None, None);
        } else if let Some(debug) = DebugInst::new(module, inst) {
            match debug.op {
                Some(DebugOp::DebugLine) => {
                    self.set_line(debug.file(0), debug.number(1), debug.number(3));
                }
                Some(DebugOp::DebugNoLine) => self.set_line(None, None, None),
                Some(DebugOp::DebugScope | DebugOp::DebugNoScope) => {
                    (self.scope, self.inlined_at) = (debug.args.get(0), debug.args.get(1));
                }
                _ => {}
            }
        } else {
            return extended_set(module, inst) == Some(InstructionSet::NonSemantic);
        }
        true
    }

    pub fn has_line(&self) -> bool {
        self.line != 0
    }

    fn set_line(&mut self, file: Option<Id>, line: Option<u32>, column: Option<u32>) {
        // LLVM keeps a column in 16 bits.
        let column = column.filter(|&column| column <= u16::MAX.into());
        (self.file, self.line, self.column) = (file, line.unwrap_or(0), column.unwrap_or(0));
    }
}

fn extended_set(module: &Module, inst: Inst) -> Option<InstructionSet> {
    let extended = inst.is(Op::ExtInst) || inst.is(Op::ExtInstWithForwardRefsKHR);
    extended.then_some(module.set(inst.get(2)?))
}

/// An instruction of one of the debug sets.
#[derive(Clone, Copy)]
struct DebugInst<'m> {
    module: &'m Module,
    set: DebugSet,
    op: Option<DebugOp>,
    args: Inst<'m>,
}

impl<'m> DebugInst<'m> {
    fn new(module: &'m Module, inst: Inst<'m>) -> Option<Self> {
        let InstructionSet::Debug(set) = extended_set(module, inst)? else { return None };
        Some(Self { module, set, op: DebugOp::from_u32(inst.get(3)?), args: inst.skip(4) })
    }

    fn named(module: &'m Module, id: Id) -> Option<Self> {
        Self::new(module, module.definition(id).ok()?)
    }

    fn operand(self, index: usize) -> Option<Self> {
        Self::named(self.module, self.args.get(index)?)
    }

    fn number(self, index: usize) -> Option<u32> {
        let word = self.args.get(index)?;
        if self.set == DebugSet::OpenCl100 {
            return Some(word);
        }
        self.module.definition(word).ok()?.get(2)
    }

    /// The file name of the `DebugSource` at `index`. DPC++ may put the name itself there.
    fn file(self, index: usize) -> Option<Id> {
        self.operand(index).map_or(self.args.get(index), |source| source.args.get(0))
    }

    fn scope_file(self) -> Option<Id> {
        self.file(if self.op == Some(DebugOp::DebugFunction) { 2 } else { 0 })
    }

    /// The `DebugFunction` around a scope.
    fn function(self) -> Option<Self> {
        let parent = |scope: &Self| match scope.op? {
            DebugOp::DebugLexicalBlock => scope.operand(3),
            DebugOp::DebugLexicalBlockDiscriminator => scope.operand(2),
            _ => None,
        };
        let mut scopes = std::iter::successors(Some(self), parent).take(limits::NESTING as usize);
        scopes.find(|scope| scope.op == Some(DebugOp::DebugFunction))
    }

    /// The position of the call that a `DebugInlinedAt` describes.
    fn call_position(self) -> Option<Position> {
        let has_column = self.set == DebugSet::Shader200;
        let scope = 1 + usize::from(has_column);
        let mut position = Position {
            scope: self.args.get(scope),
            inlined_at: self.args.get(scope + 1),
            ..Position::default()
        };
        let column = self.number(1).filter(|_| has_column);
        position.set_line(self.operand(scope)?.scope_file(), self.number(0), column);
        Some(position)
    }
}

fn string(module: &Module, id: Option<Id>) -> Option<String> {
    let inst = module.definition(id?).ok().filter(|inst| inst.is(Op::String))?;
    Some(inst.string(1).ok()?.0)
}

#[derive(Default)]
pub(crate) struct Lines {
    text: String,
    count: Node,
    unit: Option<Node>,
    files: FxHashMap<Option<Id>, Node>,
    /// By the offset of their `DebugFunction`.
    inlined_functions: FxHashMap<Option<usize>, Node>,
    file_scopes: FxHashMap<(Node, Option<Id>), Node>,
    locations: FxHashMap<(Node, Position), Node>,
}

impl Lines {
    pub fn size_in_bytes(&self) -> usize {
        self.text.len()
    }

    fn add(&mut self, node: std::fmt::Arguments) -> Node {
        append!(self.text, "!{} = {node}\n", self.count);
        self.count += 1;
        self.count - 1
    }

    /// The `llvm.loop` node of a loop with one hint.
    pub fn loop_hint(&mut self, hint: &str) -> Node {
        let own = self.count;
        self.add(format_args!("distinct !{{!{own}, !{{{hint}}}}}"))
    }

    /// The scope of a function that starts at `start`.
    pub fn function(&mut self, module: &Module, name: &str, start: Position) -> Node {
        let source = start.scope.filter(|_| start.inlined_at.is_none());
        let source = source.and_then(|id| DebugInst::named(module, id)?.function());
        let source_name = source.and_then(|function| string(module, function.args.get(0)));
        self.subprogram(module, source_name.as_deref().unwrap_or(name), start.file, start.line)
    }

    /// The location of `position` within the function whose scope is `function`.
    pub fn location(&mut self, module: &Module, function: Node, position: Position) -> Node {
        if let Some(&node) = self.locations.get(&(function, position)) {
            return node;
        }
        let caller =
            |inner: &Position| DebugInst::named(module, inner.inlined_at?)?.call_position();
        let chain = std::iter::successors(Some(position), caller).take(limits::NESTING as usize);
        let mut call = None;
        for position in chain.collect::<Vec<_>>().into_iter().rev() {
            let known = self.locations.get(&(function, position)).copied();
            let node = known.unwrap_or_else(|| self.frame(module, function, position, call));
            self.locations.insert((function, position), node);
            call = Some(node);
        }
        call.unwrap_or(function)
    }

    fn frame(&mut self, module: &Module, function: Node, at: Position, call: Option<Node>) -> Node {
        let function = if call.is_some() { self.inlined(module, at.scope) } else { function };
        let scope = self.file_scopes.get(&(function, at.file)).copied().unwrap_or_else(|| {
            let file = self.file(module, at.file);
            self.add(format_args!(
                "!DILexicalBlockFile(scope: !{function}, file: !{file}, discriminator: 0)"
            ))
        });
        self.file_scopes.insert((function, at.file), scope);
        let call = call.map(|call| format!(", inlinedAt: !{call}")).unwrap_or_default();
        let Position { line, column, .. } = at;
        self.add(format_args!("!DILocation(line: {line}, column: {column}, scope: !{scope}{call})"))
    }

    fn inlined(&mut self, module: &Module, scope: Option<Id>) -> Node {
        let function = scope.and_then(|id| DebugInst::named(module, id)?.function());
        let key = function.map(|function| function.args.offset);
        if let Some(&node) = self.inlined_functions.get(&key) {
            return node;
        }
        let name = function.and_then(|function| string(module, function.args.get(0)));
        let file = function.and_then(DebugInst::scope_file);
        let line = function.and_then(|function| function.number(3));
        let node = self.subprogram(module, &name.unwrap_or_default(), file, line.unwrap_or(0));
        self.inlined_functions.insert(key, node);
        node
    }

    fn subprogram(
        &mut self,
        module: &Module,
        name: &str,
        file_name: Option<Id>,
        line: u32,
    ) -> Node {
        let file = self.file(module, file_name);
        let unit = self.unit.unwrap_or_else(|| {
            self.add(format_args!(
                "distinct !DICompileUnit(language: DW_LANG_OpenCL, file: !{file}, \
                 emissionKind: LineTablesOnly)"
            ))
        });
        self.unit = Some(unit);
        let node = self.add(format_args!(
            "distinct !DISubprogram(name: {}, file: !{file}, line: {line}, \
             type: !DISubroutineType(types: !{{}}), spFlags: DISPFlagDefinition, unit: !{unit})",
            Quoted(name)
        ));
        self.file_scopes.insert((node, file_name), node);
        node
    }

    fn file(&mut self, module: &Module, id: Option<Id>) -> Node {
        if let Some(&node) = self.files.get(&id) {
            return node;
        }
        let name = string(module, id).filter(|name| !name.is_empty());
        let name = Quoted(name.as_deref().unwrap_or("<spirv>"));
        let node = self.add(format_args!("!DIFile(filename: {name}, directory: \"\")"));
        self.files.insert(id, node);
        node
    }

    pub fn write(&self, mut text: &mut String) {
        if let Some(unit) = self.unit {
            append!(
                text,
                "\n!llvm.dbg.cu = !{{!{unit}}}\n!llvm.module.flags = !{{!{}, !{}}}\n",
                self.count,
                self.count + 1
            );
            append!(text, "!{} = !{{i32 7, !\"Dwarf Version\", i32 5}}\n", self.count + 1);
            append!(text, "!{} = !{{i32 2, !\"Debug Info Version\", i32 3}}\n", self.count);
        }
        text.push_str(&self.text);
    }
}
