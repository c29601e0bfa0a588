//! Blocks, branches and phis. One SPIR-V block may become several LLVM blocks, and LLVM wants a
//! phi entry for each edge rather than each parent, so phis are written last.

use rustc_hash::FxHashMap;
use spirv::{LoopControl, Op};

use super::Function;
use crate::binary::{Id, Inst};
use crate::error::{Result, malformed, require};
use crate::lines::{Node, Position};
use crate::text::{Value, append};
use crate::types::Type;

#[derive(Default)]
pub(super) struct Flow<'m> {
    blocks: Vec<Block<'m>>,
    /// The label of the LLVM block being written, if there is one.
    current: Option<String>,
    /// For each target, the edges into it: the SPIR-V parent and its last LLVM block.
    edges: FxHashMap<Id, Vec<(Id, String)>>,
    branches: Vec<(Id, Inst<'m>)>,
    /// The hints of the loop headers seen so far. Any later branch to one is a back edge.
    loop_hints: FxHashMap<Id, Node>,
    /// A hint for the current block's own branch.
    branch_hint: Option<Node>,
}

struct Block<'m> {
    label: Id,
    phis: Vec<Inst<'m>>,
    text: String,
}

impl<'m> Flow<'m> {
    pub fn is_in_block(&self) -> bool {
        self.current.is_some()
    }

    fn block(&mut self) -> Result<&mut Block<'m>> {
        self.blocks.last_mut().ok_or_else(|| malformed("the instruction is outside a block"))
    }
}

impl<'m> Function<'_, 'm> {
    pub(super) fn label(&mut self, inst: Inst) -> Result<()> {
        require(!self.flow.is_in_block(), "the block before has no terminator")?;
        let label = inst.word(0)?;
        self.flow.blocks.push(Block { label, phis: Vec::new(), text: String::new() });
        self.flow.current = Some(format!("b{label}"));
        self.define(label, Value::new(Type::Void, ""))
    }

    pub(super) fn phi(&mut self, inst: Inst<'m>) -> Result<()> {
        let (ty, id) = (self.unit.sized_type(inst.word(0)?)?, inst.word(1)?);
        self.flow.block()?.phis.push(inst);
        self.define(id, Value::new(ty, format!("%.v{id}")))
    }

    pub(super) fn loop_control(&mut self, inst: Inst) -> Result<()> {
        let args = inst.skip(if inst.is(Op::LoopMerge) { 2 } else { 0 });
        let control = LoopControl::from_bits_retain(args.word(0)?);
        let hint = if control.contains(LoopControl::DONT_UNROLL) {
            "!\"llvm.loop.unroll.disable\"".into()
        } else if control.contains(LoopControl::PARTIAL_COUNT) {
            // Each of the bits from DependencyLength to PeelCount has an operand before this one.
            let count = args.word(1 + (control.bits() & 0xf8).count_ones() as usize)?;
            format!("!\"llvm.loop.unroll.count\", i32 {}", count.clamp(1, 1024))
        } else if control.contains(LoopControl::UNROLL) {
            "!\"llvm.loop.unroll.enable\"".into()
        } else {
            return Ok(());
        };
        let node = self.unit.lines.loop_hint(&hint);
        if inst.is(Op::LoopMerge) {
            let header = self.flow.block()?.label;
            self.flow.loop_hints.insert(header, node);
        } else {
            self.flow.branch_hint = Some(node);
        }
        Ok(())
    }

    pub(super) fn terminator(&mut self, op: Op, inst: Inst<'m>) -> Result<()> {
        let mut text = match op {
            Op::Branch => format!("br {}", self.edge(inst, 0)?),
            Op::BranchConditional => {
                let condition = self.typed(inst, 0, &Type::BOOL)?;
                format!("br {condition}, {}, {}", self.edge(inst, 1)?, self.edge(inst, 2)?)
            }
            Op::Switch => self.switch(inst)?,
            Op::Return => self.result.expect(&Type::Void).map(|()| "ret void".into())?,
            Op::ReturnValue => format!("ret {}", self.typed(inst, 0, &self.result.clone())?),
            Op::Unreachable => "unreachable".into(),
            _ => return Err(inst.unsupported()),
        };
        if let Some(hint) = self.flow.branch_hint.take() {
            append!(text, ", !llvm.loop !{hint}");
        }
        self.emit(format_args!("{text}"));
        self.flow.block()?.text = std::mem::take(&mut self.text);
        self.flow.current = None;
        self.position = Position::default();
        Ok(())
    }

    fn switch(&mut self, inst: Inst<'m>) -> Result<String> {
        let selector = self.checked(inst, 0, |ty| matches!(ty, Type::Int(..=128)), "an integer")?;
        let mut text = format!("switch {selector}, {} [", self.edge(inst, 1)?);
        let bits = selector.ty.bits();
        let words = bits.div_ceil(32) as usize;
        let mut seen = rustc_hash::FxHashSet::default();
        for start in (2..inst.operands.len()).step_by(words + 1) {
            let target = self.edge(inst, start + words)?;
            let literal = inst.operands[start..start + words].iter().rev();
            let case = literal.fold(0, |case, &word| case << 32 | u128::from(word));
            let case = case & (u128::MAX >> (128 - bits));
            require(seen.insert(case), "two cases have the same value")?;
            append!(text, " i{bits} {case}, {target}");
        }
        Ok(text + " ]")
    }

    /// Records an edge from the current block to the label at `index`, and gives its operand.
    fn edge(&mut self, inst: Inst<'m>, index: usize) -> Result<String> {
        let (parent, target) = (self.flow.block()?.label, inst.word(index)?);
        let flow = &mut self.flow;
        let exit = flow.current.clone().unwrap_or_default();
        flow.edges.entry(target).or_default().push((parent, exit));
        flow.branches.push((target, inst));
        flow.branch_hint = flow.branch_hint.or(flow.loop_hints.get(&target).copied());
        Ok(format!("label %b{target}"))
    }

    fn start_block(&mut self, label: String) {
        append!(self.text, "{label}:\n");
        self.flow.current = Some(label);
    }

    /// Runs `build` for `true` or for `false`, as `condition` says, and gives what it computed.
    pub(super) fn branch_on(
        &mut self,
        condition: &Value,
        mut build: impl FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        let [yes, no, join] = [(); 3].map(|()| self.fresh_name());
        self.emit(format_args!("br {condition}, label %{yes}, label %{no}"));
        let mut arm = |function: &mut Self, label, truth| -> Result<_> {
            function.start_block(label);
            let value = build(function, truth)?;
            function.emit(format_args!("br label %{join}"));
            let entry =
                format!("[{}, %{}]", value.name, function.flow.current.take().unwrap_or_default());
            Ok((value.ty, entry))
        };
        let ((ty, yes), (_, no)) = (arm(self, yes, true)?, arm(self, no, false)?);
        self.start_block(join);
        if ty == Type::Void {
            return Ok(Value::new(ty, ""));
        }
        Ok(self.compute(&ty, format_args!("phi {ty} {yes}, {no}")))
    }

    /// Runs `body` for `start`, `start + step`, and so on, while below `end`.
    pub(super) fn count(
        &mut self,
        [start, end, step]: [&Value; 3],
        body: impl FnOnce(&mut Self, &Value) -> Result<()>,
    ) -> Result<()> {
        let [test, pass, exit] = [(); 3].map(|()| self.fresh_name());
        let counter = self.spill(start);
        self.emit(format_args!("br label %{test}"));
        self.start_block(test.clone());
        let index = self.load(&start.ty, &counter);
        let more = self.compare("icmp ult", &index, end);
        self.emit(format_args!("br {more}, label %{pass}, label %{exit}"));
        self.start_block(pass);
        body(self, &index)?;
        let next = self.binary("add", &index, step);
        self.store(&next, &counter);
        self.emit(format_args!("br label %{test}"));
        self.start_block(exit);
        Ok(())
    }

    /// The text of the whole body.
    pub(super) fn finish(mut self) -> Result<String> {
        require(!self.flow.is_in_block(), "the last block has no terminator")?;
        let flow = std::mem::take(&mut self.flow);
        let labels: rustc_hash::FxHashSet<Id> = flow.blocks.iter().map(|b| b.label).collect();
        if let Some((id, inst)) = flow.branches.iter().find(|(id, _)| !labels.contains(id)) {
            return Err(malformed(format!("%{id} is not a label of this function")).at(*inst));
        }
        let mut blocks = String::new();
        for block in &flow.blocks {
            append!(blocks, "b{}:\n", block.label);
            let edges = flow.edges.get(&block.label).map_or(&[][..], Vec::as_slice);
            for &phi in &block.phis {
                self.write_phi(&mut blocks, phi, edges).map_err(|error| error.at(phi))?;
            }
            blocks.push_str(&block.text);
        }
        if let Some((id, user)) = self.awaited.iter().min_by_key(|(id, _)| **id) {
            return Err(malformed(format!("%{id} is not defined")).at(*user));
        }
        self.unit.spend(0)?;
        let first = flow.blocks.first().map_or(0, |block| block.label);
        let prologue = self.prologue.unwrap_or_default();
        Ok(format!("entry:\n{}{prologue}  br label %b{first}\n{blocks}", self.allocas))
    }

    fn write_phi(
        &mut self,
        mut text: &mut String,
        phi: Inst<'m>,
        edges: &[(Id, String)],
    ) -> Result<()> {
        let (ty, id) = (self.unit.ty(phi.word(0)?)?, phi.word(1)?);
        if edges.is_empty() {
            append!(text, "  %.v{id} = freeze {ty} undef\n");
            return Ok(());
        }
        let pairs = phi.skip(2).operands.as_chunks().0;
        let incoming: FxHashMap<Id, Id> =
            pairs.iter().map(|&[value, from]| (from, value)).collect();
        append!(text, "  %.v{id} = phi {ty} ");
        for (index, (parent, exit)) in edges.iter().enumerate() {
            let missing = || malformed(format!("there is no value for the parent %{parent}"));
            let value = self.value(*incoming.get(parent).ok_or_else(missing)?, phi)?;
            value.ty.expect(&ty)?;
            self.unit.spend(value.name.len() + exit.len())?;
            append!(text, "{}[{}, %{exit}]", if index == 0 { "" } else { ", " }, value.name);
        }
        text.push('\n');
        Ok(())
    }
}
