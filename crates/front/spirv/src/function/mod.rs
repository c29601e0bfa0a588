//! Translates one function, an instruction at a time. Each family of instructions has its own
//! module, which checks the operands' types and writes LLVM instructions through the builder.

mod arithmetic;
mod atomics;
mod builder;
mod built_ins;
mod composites;
mod control;
mod conversions;
mod groups;
mod images;
mod integer_library;
mod memory;
mod opencl_std;
mod precision;
mod signature;
mod sub_groups;

use rustc_hash::FxHashMap;
use spirv::Op;

pub(crate) use self::signature::{Parameter, Signature};
use crate::binary::{Id, Inst};
use crate::decorations::Decorations;
use crate::error::{Result, malformed, require, within_limit};
use crate::limits;
use crate::lines::{Node, Position};
use crate::module::Module;
use crate::text::{Value, append};
use crate::translate::Translator;
use crate::types::{Space, Type};

/// Writes the definition of function `id`. `head` runs from its linkage to its attributes.
pub(crate) fn define(
    unit: &mut Translator,
    id: Id,
    signature: &Signature,
    head: &str,
    metadata: &str,
) -> Result<()> {
    let module = unit.module;
    let before = unit.lines.size_in_bytes();
    let scope = module.has_lines.then(|| {
        let mut start = Position::default();
        let mut body = module.body(id).skip_while(|inst| !inst.is(Op::Line) && !inst.is(Op::Label));
        body.find(|&inst| start.follow(module, inst) && start.has_line());
        unit.lines.function(module, &module.name(id).unwrap_or_default(), start)
    });
    unit.spend(unit.lines.size_in_bytes() - before)?;
    let mut function = Function::new(unit, id, signature.result.clone(), scope);
    function.receive(signature)?;
    for inst in module.body(id) {
        function.instruction(inst).and_then(|()| function.unit.spend(0)).map_err(|e| e.at(inst))?;
    }
    let body = function.finish()?;
    let scope = scope.map(|scope| format!(" !dbg !{scope}")).unwrap_or_default();
    append!(unit.function_text, "\ndefine {head}{scope}{metadata} {{\n{body}}}\n");
    Ok(())
}

struct Function<'t, 'm> {
    unit: &'t mut Translator<'m>,
    module: &'m Module,
    id: Id,
    result: Type,
    values: FxHashMap<Id, Value>,
    /// Values that were used above their definition, and the first user of each.
    awaited: FxHashMap<Id, Inst<'m>>,
    /// The type id of every result in the body. Only filled once a value is awaited.
    result_types: FxHashMap<Id, Id>,
    flow: control::Flow<'m>,
    allocas: String,
    /// Code that runs on entry. It is `None` while `text` is that code.
    prologue: Option<String>,
    /// The code of the current SPIR-V block.
    text: String,
    temporaries: usize,
    depth: u64,
    scope: Option<Node>,
    position: Position,
}

/// An instruction that has a result.
struct Operation<'m> {
    op: Op,
    id: Id,
    ty: Type,
    /// The operands after the result's type and id.
    args: Inst<'m>,
    decorations: &'m Decorations,
}

type Family<'t, 'm> = fn(&mut Function<'t, 'm>, &Operation<'m>) -> Result<Value>;

fn between(op: Op, first: Op, last: Op) -> bool {
    (first as u32..=last as u32).contains(&(op as u32))
}

/// The translator of an instruction whose result depends on its operands alone.
fn pure_family<'t, 'm>(op: Op) -> Option<Family<'t, 'm>> {
    let among = |first, last| between(op, first, last);
    Some(match op {
        Op::CopyLogical | Op::ExpectKHR | Op::Select | Op::Undef => Function::composite,
        Op::ConvertFToBF16INTEL | Op::ConvertBF16ToFINTEL => Function::conversion,
        Op::FmaKHR | Op::ArithmeticFenceEXT => Function::arithmetic,
        Op::ConstantSampler => Function::image_operation,
        Op::SizeOf => Function::pointer_operation,
        _ if among(Op::AccessChain, Op::InBoundsPtrAccessChain) => Function::pointer_operation,
        _ if among(Op::PtrEqual, Op::PtrDiff) => Function::pointer_operation,
        _ if among(Op::VectorExtractDynamic, Op::CopyObject) => Function::composite,
        _ if among(Op::ConvertFToU, Op::Bitcast) => Function::conversion,
        _ if among(Op::SNegate, Op::BitCount) => Function::arithmetic,
        _ if among(Op::SDot, Op::SUDotAccSat) => Function::integer_dot,
        _ => return None,
    })
}

fn family<'t, 'm>(op: Op) -> Option<Family<'t, 'm>> {
    let among = |first, last| between(op, first, last);
    Some(match op {
        Op::FunctionCall => Function::function_call,
        Op::ExtInst => Function::extended,
        Op::Variable | Op::Load | Op::VariableLengthArrayINTEL | Op::SaveMemoryINTEL => {
            Function::memory
        }
        Op::AtomicFlagTestAndSet | Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT => {
            Function::atomic
        }
        Op::SampledImage
        | Op::ImageSampleExplicitLod
        | Op::ImageRead
        | Op::SubgroupImageBlockReadINTEL => Function::image_operation,
        Op::GroupNonUniformRotateKHR => Function::non_uniform,
        _ if among(Op::Image, Op::ImageQuerySize) => Function::image_operation,
        _ if among(Op::AtomicLoad, Op::AtomicXor) => Function::atomic,
        _ if among(Op::GroupAsyncCopy, Op::GroupSMax) => Function::group,
        _ if among(Op::GroupIMulKHR, Op::GroupLogicalXorKHR) => Function::group,
        _ if among(Op::GroupNonUniformIAdd, Op::GroupNonUniformLogicalXor) => Function::group,
        _ if among(Op::GroupNonUniformElect, Op::GroupNonUniformQuadSwap) => Function::non_uniform,
        _ if among(Op::SubgroupShuffleINTEL, Op::SubgroupBlockReadINTEL) => Function::intel_shuffle,
        _ => return pure_family(op),
    })
}

impl<'t, 'm> Function<'t, 'm> {
    fn new(unit: &'t mut Translator<'m>, id: Id, result: Type, scope: Option<Node>) -> Self {
        Self {
            module: unit.module,
            unit,
            id,
            result,
            values: FxHashMap::default(),
            awaited: FxHashMap::default(),
            result_types: FxHashMap::default(),
            flow: control::Flow::default(),
            allocas: String::new(),
            prologue: Some(String::new()),
            text: String::new(),
            temporaries: 0,
            depth: 0,
            scope,
            position: Position::default(),
        }
    }

    fn instruction(&mut self, inst: Inst<'m>) -> Result<()> {
        self.unit.spend(1)?;
        if self.position.follow(self.module, inst) {
            return Ok(());
        }
        let op = inst.op().ok_or_else(|| inst.unsupported())?;
        match op {
            Op::Nop
            | Op::FunctionParameter
            | Op::SelectionMerge
            | Op::LifetimeStart
            | Op::LifetimeStop
            | Op::RestoreMemoryINTEL
            | Op::SubgroupBlockPrefetchINTEL
            | Op::ControlBarrierArriveINTEL
            | Op::AliasDomainDeclINTEL
            | Op::AliasScopeDeclINTEL
            | Op::AliasScopeListDeclINTEL => Ok(()),
            Op::Label => self.label(inst),
            _ if !self.flow.is_in_block() => Err(malformed("the instruction is outside a block")),
            Op::Phi => self.phi(inst),
            Op::LoopMerge | Op::LoopControlINTEL => self.loop_control(inst),
            _ if between(op, Op::Branch, Op::Unreachable) => self.terminator(op, inst),
            Op::Store => self.store_instruction(inst),
            Op::CopyMemory | Op::CopyMemorySized => self.copy_memory(inst),
            Op::AtomicStore | Op::AtomicFlagClear => self.atomic_store(inst),
            Op::ImageWrite => self.write_image(inst),
            Op::MemoryBarrier => self.memory_barrier(inst),
            Op::ControlBarrier | Op::ControlBarrierWaitINTEL => self.control_barrier(inst),
            Op::GroupWaitEvents => self.wait_for_events(inst),
            Op::SubgroupBlockWriteINTEL => self.block_write(inst),
            Op::SubgroupImageBlockWriteINTEL => self.image_block(inst, None).map(drop),
            Op::AssumeTrueKHR => {
                let condition = self.typed(inst, 0, &Type::BOOL)?;
                self.intrinsic_to(&Type::Void, "assume", &[&condition]);
                Ok(())
            }
            _ => {
                let translate = family(op).ok_or_else(|| inst.unsupported())?;
                let operation = self.operation(op, inst, inst.skip(2))?;
                let value = translate(self, &operation)?;
                self.bind(&operation, value)
            }
        }
    }

    fn operation(&mut self, op: Op, inst: Inst<'m>, args: Inst<'m>) -> Result<Operation<'m>> {
        let (ty, id) = (self.unit.ty(inst.word(0)?)?, inst.word(1)?);
        let may_be_void = matches!(op, Op::FunctionCall | Op::ExtInst);
        require(ty != Type::Void || may_be_void, "a value cannot be void")?;
        let operation = Operation { op, id, ty, args, decorations: self.module.decorations(id) };
        operation.decorations.check()?;
        precision::check(&operation)?;
        Ok(operation)
    }

    /// Makes `value` the result of `operation`.
    fn bind(&mut self, operation: &Operation, value: Value) -> Result<()> {
        let Operation { id, ty, .. } = operation;
        let mut value = match (&value.ty, ty) {
            // Built-in variables live in private memory, whatever their storage class says.
            (Type::Pointer(Space::Private, _), Type::Pointer(_, pointee)) => {
                Value::new(Type::Pointer(Space::Private, *pointee), value.name)
            }
            _ => value.ty.expect(ty).map(|()| Value::new(ty.clone(), value.name))?,
        };
        if self.awaited.contains_key(id) {
            value = self.coerce(value, ty)?;
            self.emit(format_args!("%.v{id} = select i1 true, {value}, {value}"));
        }
        self.define(*id, value)
    }

    fn define(&mut self, id: Id, value: Value) -> Result<()> {
        self.awaited.remove(&id);
        match self.values.insert(id, value) {
            None => Ok(()),
            Some(_) => Err(malformed(format!("%{id} is defined twice"))),
        }
    }

    fn value(&mut self, id: Id, user: Inst<'m>) -> Result<Value> {
        let value = match self.values.get(&id) {
            Some(value) => value.clone(),
            None if self.module.is_global(id) => self.global(id)?,
            None => self.await_value(id, user)?,
        };
        require(value.ty != Type::Void, "an operand is void")?;
        Ok(value)
    }

    /// Names a value that is defined further down: DPC++ does not always order blocks by dominance.
    fn await_value(&mut self, id: Id, user: Inst<'m>) -> Result<Value> {
        if self.result_types.is_empty() {
            let module = self.module;
            let results =
                module.body(self.id).filter_map(|inst| Some((inst.get(1)?, inst.get(0)?)));
            let is_type = |ty| module.definition(ty).is_ok_and(|t| t.op().is_some_and(Op::is_type));
            self.result_types = results.filter(|&(_, ty)| is_type(ty)).collect();
        }
        let ty = self.result_types.get(&id).copied();
        let ty = self.unit.ty(ty.ok_or_else(|| malformed(format!("%{id} is not defined")))?)?;
        self.awaited.entry(id).or_insert(user);
        Ok(Value::new(ty, format!("%.v{id}")))
    }

    fn global(&mut self, id: Id) -> Result<Value> {
        let constant = self.unit.constant(id)?;
        if !constant.is_deferred() {
            let value = self.unit.render(&constant)?;
            self.values.insert(id, value.clone());
            return Ok(value);
        }
        let inst = self.module.definition(id)?;
        // A level of this recursion takes far more stack than one of the others.
        within_limit("the nesting of computed constants", self.depth, limits::NESTING / 8)?;
        self.depth += 1;
        self.on_entry(|function| function.compute_global(inst)).map_err(|error| error.at(inst))?;
        self.depth -= 1;
        self.value(id, inst)
    }

    fn compute_global(&mut self, inst: Inst<'m>) -> Result<()> {
        let args = match inst.op() {
            Some(Op::SpecConstantOp) => Inst { opcode: inst.word(2)?, ..inst.skip(3) },
            Some(Op::Variable | Op::ConstantSampler) => inst.skip(2),
            _ => Inst { opcode: Op::CompositeConstruct as u32, ..inst.skip(2) },
        };
        let op = args.op().ok_or_else(|| args.unsupported())?;
        let translate =
            if inst.is(Op::Variable) { Some(Self::built_in_address as _) } else { pure_family(op) };
        let translate: Family = translate.ok_or_else(|| args.unsupported())?;
        let operation = self.operation(op, inst, args)?;
        let value = translate(self, &operation)?;
        self.bind(&operation, value)
    }

    fn coerce(&mut self, value: Value, ty: &Type) -> Result<Value> {
        if let (Type::Pointer(Space::Private, _), Type::Pointer(..)) = (&value.ty, ty) {
            return Ok(self.cast("addrspacecast", &value, ty));
        }
        value.ty.expect(ty)?;
        Ok(value)
    }

    fn operand(&mut self, args: Inst<'m>, index: usize) -> Result<Value> {
        self.value(args.word(index)?, args)
    }

    /// An operand with the type that its definition declares.
    fn typed(&mut self, args: Inst<'m>, index: usize, ty: &Type) -> Result<Value> {
        let value = self.operand(args, index)?;
        self.coerce(value, ty)
    }

    fn checked(
        &mut self,
        args: Inst<'m>,
        index: usize,
        fits: impl Fn(&Type) -> bool,
        wanted: &str,
    ) -> Result<Value> {
        let value = self.operand(args, index)?;
        if fits(&value.ty) {
            return Ok(value);
        }
        Err(malformed(format!("a value has the type {} where {wanted} is needed", value.ty)))
    }

    fn int(&mut self, args: Inst<'m>, index: usize) -> Result<Value> {
        self.checked(args, index, Type::is_int, "an integer")
    }

    fn float(&mut self, args: Inst<'m>, index: usize) -> Result<Value> {
        self.checked(args, index, Type::is_float, "a float")
    }

    fn pointer(&mut self, args: Inst<'m>, index: usize) -> Result<Value> {
        self.checked(args, index, |ty| matches!(ty, Type::Pointer(..)), "a pointer")
    }

    fn vector(&mut self, args: Inst<'m>, index: usize) -> Result<Value> {
        self.checked(args, index, Type::is_vector, "a vector")
    }

    /// A scalar integer operand, cut or zero-extended to `bits`.
    fn index(&mut self, args: Inst<'m>, index: usize, bits: u32) -> Result<Value> {
        let value = self.checked(args, index, |ty| matches!(ty, Type::Int(_)), "an integer")?;
        Ok(self.resize(&value, bits, false))
    }

    /// The value of an operand, if it is an integer constant.
    fn known(&mut self, args: Inst, index: usize) -> Option<u64> {
        let id = args.get(index).filter(|&id| self.module.is_global(id))?;
        self.unit.integer(id).ok()
    }
}
