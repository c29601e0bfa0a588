//! Writes the text form. A function that fails verification prints too, so that it can be read.

use std::fmt::{Display, Formatter, Result};

use crate::{
    Access, AtomicOp, Block, Collective, Edge, Function, Kernel, Location, Odds, Op, Query, Scalar,
    Scope, Storage, Terminator, Type, Value, reverse_postorder,
};

impl Display for Kernel {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let explicit = if self.is_explicit { " explicit" } else { "" };
        let flushing = if self.flushes_denormals { " flushing" } else { "" };
        let (name, size) = (Quoted(&self.name), self.sub_group_size);
        writeln!(f, "kernel {name} sub_group_size {size}{explicit}{flushing}")?;
        for (file, path) in &self.files {
            writeln!(f, "{file} = {}", Quoted(path))?;
        }
        for (object, data) in &self.objects {
            let name = Quoted(&data.name);
            writeln!(
                f,
                "{object} = {} {name} size {} align {}",
                data.storage, data.size, data.align
            )?;
        }
        self.function.fmt(f)
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter) -> Result {
        for (variable, ty) in &self.variables {
            writeln!(f, "{variable}: {ty}")?;
        }
        let mut targets = self.blocks.keys().flat_map(|block| self.successors(block));
        let order = if !self.blocks.is_empty() && targets.all(|to| self.blocks.is_valid(to)) {
            reverse_postorder(self)
        } else {
            self.blocks.keys().collect()
        };
        order.into_iter().try_for_each(|block| self.write_block(f, block))
    }
}

impl Function {
    fn write_block(&self, f: &mut Formatter, block: Block) -> Result {
        let data = &self[block];
        write!(f, "{block}")?;
        list(f, ["(", ")"], &data.params, |f, &param| {
            write!(f, "{param}: {}", self.values.get(param).map_or(Type::VOID, |inst| inst.ty))?;
            self.write_name(f, param)
        })?;
        match data.odds {
            Odds::Usual => writeln!(f, ":")?,
            Odds::Rare => writeln!(f, " rare:")?,
            Odds::Exceptional => writeln!(f, " exceptional:")?,
        }
        for &value in &data.insts {
            self.write_inst(f, value)?;
        }
        match &data.terminator {
            Terminator::Return => write!(f, "    return")?,
            Terminator::Jump(_) => write!(f, "    jump ")?,
            Terminator::Branch(condition, _) => {
                write!(f, "    branch ")?;
                self.write_operand(f, *condition)?;
                write!(f, ", ")?;
            }
        }
        list(f, ["", ""], data.terminator.edges(), |f, Edge { target, args }| {
            write!(f, "{target}")?;
            list(f, ["(", ")"], args, |f, &arg| self.write_operand(f, arg))
        })?;
        writeln!(f)
    }

    fn write_inst(&self, f: &mut Formatter, value: Value) -> Result {
        let Some(inst) = self.values.get(value) else { return writeln!(f, "    {value}?") };
        match inst.ty {
            Type::VOID => write!(f, "    {}", inst.op)?,
            ty => write!(f, "    {value}: {ty} = {}", inst.op)?,
        }
        list(f, [" ", ""], &inst.args, |f, &arg| self.write_operand(f, arg))?;
        self.write_name(f, value)?;
        if let Some(Location { file, line, column, .. }) = inst.location {
            write!(f, " at {file}:{line}:{column}")?;
        }
        writeln!(f)
    }

    fn write_name(&self, f: &mut Formatter, value: Value) -> Result {
        self.names.get(&value).map_or(Ok(()), |name| write!(f, " named {}", Quoted(name)))
    }

    fn write_operand(&self, f: &mut Formatter, value: Value) -> Result {
        let Some((&Op::Const(bits), ty)) = self.values.get(value).map(|inst| (&inst.op, inst.ty))
        else {
            return write!(f, "{value}");
        };
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
        match ty.scalar {
            Scalar::Int(1 | 129..) => write!(f, "{ty} {bits}"),
            Scalar::Int(2..) => write!(f, "{ty} {}", ty.signed(bits)),
            Scalar::Float(32) if single.is_finite() => write!(f, "{ty} {single:?}"),
            Scalar::Float(64) if double.is_finite() => write!(f, "{ty} {double:?}"),
            _ => write!(f, "{ty} {bits:#x}"),
        }
    }
}

/// Writes items with commas between and brackets around; nothing, if there are none.
fn list<T>(
    f: &mut Formatter,
    [open, close]: [&str; 2],
    items: &[T],
    write: impl Fn(&mut Formatter, &T) -> Result,
) -> Result {
    for (index, item) in items.iter().enumerate() {
        f.write_str(if index == 0 { open } else { ", " })?;
        write(f, item)?;
    }
    f.write_str(if items.is_empty() { "" } else { close })
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self.scalar {
            Scalar::Void => write!(f, "void"),
            Scalar::Int(bits) => write!(f, "i{bits}"),
            Scalar::Float(bits) => write!(f, "f{bits}"),
            Scalar::Ptr => write!(f, "ptr"),
        }?;
        if self.len == 1 { Ok(()) } else { write!(f, "x{}", self.len) }
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Const(bits) => write!(f, "const {bits:#x}"),
            Self::Param => write!(f, "param"),
            Self::Argument(offset) => write!(f, "argument {offset}"),
            Self::Address(object) => write!(f, "address {object}"),
            Self::Query(query) => query.fmt(f),
            Self::Unary(op) => op.fmt(f),
            Self::Binary(op) => op.fmt(f),
            Self::Ternary(op) => op.fmt(f),
            Self::Compare(predicate) => predicate.fmt(f),
            Self::Cast(op) => op.fmt(f),
            Self::Select => write!(f, "select"),
            Self::PtrAdd => write!(f, "ptr_add"),
            Self::Build => write!(f, "build"),
            Self::Splat => write!(f, "splat"),
            Self::Extract => write!(f, "extract"),
            Self::Insert => write!(f, "insert"),
            Self::Shuffle(indices) => write!(f, "shuffle {indices:?}"),
            Self::Reduce(op) => write!(f, "reduce.{op}"),
            Self::Load(access) => write!(f, "load.{access}"),
            Self::Store(access) => write!(f, "store.{access}"),
            Self::StreamStore(access) => write!(f, "stream_store.{access}"),
            Self::MaskedLoad(access) => write!(f, "masked_load.{access}"),
            Self::MaskedStore(access) => write!(f, "masked_store.{access}"),
            Self::Gather(access) => write!(f, "gather.{access}"),
            Self::Scatter(access) => write!(f, "scatter.{access}"),
            Self::Atomic(op, space, ordering, Scope::System) => {
                write!(f, "atomic.{op}.{space}.{ordering}")
            }
            Self::Atomic(op, space, ordering, scope) => {
                write!(f, "atomic.{op}.{space}.{ordering}.{scope}")
            }
            Self::Fence(scope, ordering) => write!(f, "fence.{scope}.{ordering}"),
            Self::Barrier(scope, site) => write!(f, "{scope}.barrier #{site}"),
            Self::Collective(scope, op, site) => write!(f, "{scope}.{op} #{site}"),
            Self::Pause(until, rank) => write!(f, "pause.{until} #{rank}"),
            Self::Masked(op, plan) => write!(f, "masked #{plan} {op}"),
            Self::Tile(op) => write!(f, "tile.{op}"),
            Self::Ramp(stride) => write!(f, "ramp {stride}"),
            Self::Likely(stride) => write!(f, "likely {stride}"),
            Self::Word(index) => write!(f, "word {index}"),
            Self::Context(field) => write!(f, "context.{field}"),
            Self::Host(service) => write!(f, "host.{service}"),
            Self::Undefined => write!(f, "undefined"),
            Self::Note(note) => write!(f, "note.{note}"),
            Self::Check(site) => write!(f, "check.{site}"),
            Self::Claim => write!(f, "claim"),
            Self::Prefetch => write!(f, "prefetch"),
            Self::Permute => write!(f, "permute"),
            Self::Call => write!(f, "call"),
            Self::Get(variable) => write!(f, "get {variable}"),
            Self::Set(variable) => write!(f, "set {variable}"),
        }
    }
}

impl Display for AtomicOp {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Load => write!(f, "load"),
            Self::Store => write!(f, "store"),
            Self::Exchange => write!(f, "exchange"),
            Self::CompareExchange => write!(f, "compare_exchange"),
            Self::Update(op) => op.fmt(f),
        }
    }
}

impl Display for Query {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::GlobalId(dim) => write!(f, "global_id {dim}"),
            Self::LocalId(dim) => write!(f, "local_id {dim}"),
            Self::GroupId(dim) => write!(f, "group_id {dim}"),
            Self::GlobalSize(dim) => write!(f, "global_size {dim}"),
            Self::LocalSize(dim) => write!(f, "local_size {dim}"),
            Self::EnqueuedLocalSize(dim) => write!(f, "enqueued_local_size {dim}"),
            Self::NumGroups(dim) => write!(f, "num_groups {dim}"),
            Self::GlobalOffset(dim) => write!(f, "global_offset {dim}"),
            Self::WorkDim => write!(f, "work_dim"),
            Self::SubGroupId => write!(f, "sub_group_id"),
            Self::SubGroupLocalId => write!(f, "sub_group_local_id"),
        }
    }
}

impl Display for Collective {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Reduce(op) => write!(f, "reduce.{op}"),
            Self::InclusiveScan(op) => write!(f, "inclusive_scan.{op}"),
            Self::ExclusiveScan(op) => write!(f, "exclusive_scan.{op}"),
            Self::Shuffle => write!(f, "shuffle"),
            Self::TileProduct => write!(f, "tile_product"),
            Self::Ballot => write!(f, "ballot"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, f: &mut Formatter) -> Result {
        let volatile = if self.volatile { ".volatile" } else { "" };
        write!(f, "{}.{}{volatile}", self.space, self.align)
    }
}

impl Display for Storage {
    fn fmt(&self, f: &mut Formatter) -> Result {
        match self {
            Self::Private => write!(f, "private"),
            Self::Local => write!(f, "local"),
            Self::LocalArgument(offset) => write!(f, "local_argument {offset}"),
            Self::Argument(offset) => write!(f, "argument {offset}"),
            Self::Program(offset) => write!(f, "program {offset}"),
            Self::Constant(bytes) => write!(f, "constant {bytes:?}"),
        }
    }
}

/// A string on one line: quotes, backslashes and control characters become `\HEX;`.
struct Quoted<'a>(&'a str);

impl Display for Quoted<'_> {
    fn fmt(&self, f: &mut Formatter) -> Result {
        write!(f, "\"")?;
        for c in self.0.chars() {
            match c == '"' || c == '\\' || c.is_control() {
                true => write!(f, "\\{:x};", c as u32)?,
                false => write!(f, "{c}")?,
            }
        }
        write!(f, "\"")
    }
}
