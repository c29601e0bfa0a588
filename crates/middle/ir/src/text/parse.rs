//! Reads the text form. Only the syntax is checked here; the rest is the verifier's.

use std::collections::BTreeSet;
use std::str::FromStr;

use cranelift_entity::{EntityRef, PrimaryMap};

use super::tokens::{ParseError, Result, Tokens};
use crate::{
    Access, AtomicOp, Block, Collective, Edge, Function, Inst, Kernel, Location, ObjectData, Odds,
    Op, Query, Scalar, Storage, Terminator, Type, Value,
};

/// Tables are as long as the highest number in the text, so that is bounded.
const MAX_ENTITY: usize = 1 << 22;

impl FromStr for Kernel {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        let mut lines = lines(text).peekable();
        let mut header = lines.next().unwrap_or(Tokens { line: 1, rest: "" });
        header.expect("kernel")?;
        let name = header.string()?;
        let sub_group_size = header.number_after("sub_group_size")?;
        let is_explicit = header.eat("explicit");
        let flushes_denormals = header.eat("flushing");
        header.end()?;
        let mut kernel =
            Self { name, sub_group_size, is_explicit, flushes_denormals, ..Self::default() };
        while let Some(mut line) = lines.next_if(|line| line.peek().starts_with("file")) {
            next_entity(&mut line, "file", &kernel.files)?;
            line.expect("=")?;
            kernel.files.push(line.string()?);
            line.end()?;
        }
        while let Some(mut line) = lines.next_if(|line| line.peek().starts_with("object")) {
            next_entity(&mut line, "object", &kernel.objects)?;
            line.expect("=")?;
            kernel.objects.push(object(&mut line)?);
            line.end()?;
        }
        kernel.function = function(&lines.collect::<Vec<_>>())?;
        Ok(kernel)
    }
}

impl FromStr for Function {
    type Err = ParseError;

    fn from_str(text: &str) -> Result<Self> {
        function(&lines(text).collect::<Vec<_>>())
    }
}

fn lines(text: &str) -> impl Iterator<Item = Tokens<'_>> {
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    lines.map(|(line, rest)| Tokens { line, rest }).filter(|line| !line.peek().is_empty())
}

fn function(lines: &[Tokens]) -> Result<Function> {
    let mut parser = Parser { function: Function::default(), open: None, defined: BTreeSet::new() };
    // Numbered values get their places first; constants and bare instructions follow them.
    for mut line in lines.iter().copied() {
        while let Some(token) = line.accept(|token| (!token.is_empty()).then_some(token)) {
            let Some(value) = numbered::<Value>(token, "v") else { continue };
            while !parser.function.values.is_valid(value) {
                parser.function.values.push(Inst::new(Op::Param, Type::VOID, &[]));
            }
        }
    }
    for mut line in lines.iter().copied() {
        parser.line(&mut line)?;
        line.end()?;
    }
    match (parser.open, lines.last()) {
        (Some(_), Some(last)) => Err(Tokens { rest: "", ..*last }.error("a terminator to follow")),
        _ => Ok(parser.function),
    }
}

struct Parser {
    function: Function,
    /// The block that still lacks its terminator.
    open: Option<Block>,
    defined: BTreeSet<String>,
}

impl Parser {
    fn line(&mut self, line: &mut Tokens) -> Result<()> {
        let Some(block) = self.open else { return self.declaration(line) };
        self.function[block].terminator = if line.eat("return") {
            Terminator::Return
        } else if line.eat("jump") {
            Terminator::Jump(self.edge(line)?)
        } else if line.eat("branch") {
            let condition = self.operand(line)?;
            line.expect(",")?;
            let then = self.edge(line)?;
            line.expect(",")?;
            Terminator::Branch(condition, [then, self.edge(line)?])
        } else {
            let value = self.inst(line)?;
            self.function[block].insts.push(value);
            return Ok(());
        };
        self.open = None;
        Ok(())
    }

    /// A variable, or the head of a block.
    fn declaration(&mut self, line: &mut Tokens) -> Result<()> {
        if line.peek().starts_with("var") {
            next_entity(line, "var", &self.function.variables)?;
            line.expect(":")?;
            self.function.variables.push(line.take("a type", ty)?);
            return Ok(());
        }
        let block: Block = self.define(line, "block")?;
        while !self.function.blocks.is_valid(block) {
            self.function.add_block();
        }
        self.function[block].params = line.list(["(", ")"], |line| {
            let param = self.typed_value(line)?;
            self.name(line, param)?;
            Ok(param)
        })?;
        if line.eat("rare") {
            self.function[block].odds = Odds::Rare;
        } else if line.eat("exceptional") {
            self.function[block].odds = Odds::Exceptional;
        }
        self.open = Some(block);
        line.expect(":")
    }

    fn define<E: EntityRef>(&mut self, line: &mut Tokens, prefix: &str) -> Result<E> {
        line.take(&format!("a new `{prefix}N`"), |token| {
            numbered(token, prefix).filter(|_| self.defined.insert(token.into()))
        })
    }

    fn typed_value(&mut self, line: &mut Tokens) -> Result<Value> {
        let value: Value = self.define(line, "v")?;
        line.expect(":")?;
        self.function[value].ty = line.take("a type", ty)?;
        Ok(value)
    }

    fn name(&mut self, line: &mut Tokens, value: Value) -> Result<()> {
        if line.eat("named") {
            self.function.names.insert(value, line.string()?);
        }
        Ok(())
    }

    fn inst(&mut self, line: &mut Tokens) -> Result<Value> {
        let value = if numbered::<Value>(line.peek(), "v").is_some() {
            let value = self.typed_value(line)?;
            line.expect("=")?;
            value
        } else {
            self.function.values.push(Inst::new(Op::Param, Type::VOID, &[]))
        };
        let mut inst = Inst::new(op(line)?, self.function[value].ty, &[]);
        if numbered::<Value>(line.peek(), "v").is_some() || ty(line.peek()).is_some() {
            inst.args.push(self.operand(line)?);
            while line.eat(",") {
                inst.args.push(self.operand(line)?);
            }
        }
        self.name(line, value)?;
        if line.eat("at") {
            let file = entity(line, "file")?;
            let (line, column) = (line.number_after(":")?, line.number_after(":")?);
            inst.location = Some(Location { file, line, column, call: None });
        }
        self.function[value] = inst;
        Ok(value)
    }

    fn operand(&mut self, line: &mut Tokens) -> Result<Value> {
        let Some(ty) = line.accept(ty) else { return entity(line, "v") };
        let bits =
            line.take("a constant", |token| match (token.strip_prefix("0x"), ty.scalar) {
                (Some(digits), _) => u128::from_str_radix(digits, 16).ok(),
                (_, Scalar::Float(32)) => token.parse().ok().map(|x: f32| x.to_bits().into()),
                (_, Scalar::Float(64)) => token.parse().ok().map(|x: f64| x.to_bits().into()),
                (_, Scalar::Float(_)) => None,
                _ => token.parse().or_else(|_| token.parse().map(i128::cast_unsigned)).ok(),
            })?;
        Ok(self.function.constant(ty, bits))
    }

    fn edge(&mut self, line: &mut Tokens) -> Result<Edge> {
        let target = entity(line, "block")?;
        Ok(Edge { target, args: line.list(["(", ")"], |line| self.operand(line))? })
    }
}

fn numbered<E: EntityRef>(token: &str, prefix: &str) -> Option<E> {
    token.strip_prefix(prefix)?.parse().ok().filter(|&index| index < MAX_ENTITY).map(E::new)
}

fn entity<E: EntityRef>(line: &mut Tokens, prefix: &str) -> Result<E> {
    line.accept(|token| numbered(token, prefix)).ok_or_else(|| line.error(&format!("`{prefix}N`")))
}

/// Tables are listed in order.
fn next_entity<E: EntityRef, T>(
    line: &mut Tokens,
    prefix: &str,
    table: &PrimaryMap<E, T>,
) -> Result<()> {
    line.expect(&format!("{prefix}{}", table.len()))
}

fn object(line: &mut Tokens) -> Result<ObjectData> {
    let start = *line;
    let storage = match line.take("a storage", Some)? {
        "private" => Storage::Private,
        "local" => Storage::Local,
        "local_argument" => Storage::LocalArgument(line.number()?),
        "argument" => Storage::Argument(line.number()?),
        "program" => Storage::Program(line.number()?),
        "constant" => Storage::Constant(line.list(["[", "]"], Tokens::number)?.into()),
        _ => return Err(start.error("a storage")),
    };
    let name = line.string()?;
    let (size, align) = (line.number_after("size")?, line.number_after("align")?);
    Ok(ObjectData { name, storage, size, align })
}

fn ty(token: &str) -> Option<Type> {
    let (element, len) = token.split_once('x').unwrap_or((token, "1"));
    let scalar = match element.split_at_checked(1)? {
        ("i", bits) => Scalar::Int(bits.parse().ok()?),
        ("f", bits) => Scalar::Float(bits.parse().ok()?),
        _ if element == "ptr" => Scalar::Ptr,
        _ => return None,
    };
    Some(Type { scalar, len: len.parse().ok()? })
}

fn op(line: &mut Tokens) -> Result<Op> {
    if !line.eat("masked") {
        return unmasked_op(line);
    }
    let plan = line.number_after("#")?;
    Ok(Op::Masked(unmasked_op(line)?.into(), plan))
}

fn unmasked_op(line: &mut Tokens) -> Result<Op> {
    let unknown = line.error("an operation");
    let mnemonic = line.take("an operation", Some)?;
    Ok(match mnemonic {
        "argument" => Op::Argument(line.number()?),
        "address" => Op::Address(entity(line, "object")?),
        "global_id" => Op::Query(Query::GlobalId(line.number()?)),
        "local_id" => Op::Query(Query::LocalId(line.number()?)),
        "group_id" => Op::Query(Query::GroupId(line.number()?)),
        "global_size" => Op::Query(Query::GlobalSize(line.number()?)),
        "local_size" => Op::Query(Query::LocalSize(line.number()?)),
        "enqueued_local_size" => Op::Query(Query::EnqueuedLocalSize(line.number()?)),
        "num_groups" => Op::Query(Query::NumGroups(line.number()?)),
        "global_offset" => Op::Query(Query::GlobalOffset(line.number()?)),
        "shuffle" => Op::Shuffle(line.list(["[", "]"], Tokens::number)?.into()),
        "ramp" => Op::Ramp(line.number()?),
        "likely" => Op::Likely(line.number()?),
        "word" => Op::Word(line.number()?),
        "get" => Op::Get(entity(line, "var")?),
        "set" => Op::Set(entity(line, "var")?),
        _ => {
            let words: Vec<_> = mnemonic.split('.').collect();
            let op = match line.peek() {
                "#" => site_op(&words, line.number_after("#")?),
                _ => plain_op(&words),
            };
            op.ok_or(unknown)?
        }
    })
}

/// An operation that is all in its mnemonic.
fn plain_op(words: &[&str]) -> Option<Op> {
    Some(match *words {
        ["work_dim"] => Op::Query(Query::WorkDim),
        ["sub_group_id"] => Op::Query(Query::SubGroupId),
        ["sub_group_local_id"] => Op::Query(Query::SubGroupLocalId),
        ["select"] => Op::Select,
        ["ptr_add"] => Op::PtrAdd,
        ["build"] => Op::Build,
        ["splat"] => Op::Splat,
        ["extract"] => Op::Extract,
        ["insert"] => Op::Insert,
        ["undefined"] => Op::Undefined,
        ["note", note] => Op::Note(note.parse().ok()?),
        ["check", site] => Op::Check(site.parse().ok()?),
        ["claim"] => Op::Claim,
        ["prefetch"] => Op::Prefetch,
        ["permute"] => Op::Permute,
        ["call"] => Op::Call,
        ["reduce", op] => Op::Reduce(word(op)?),
        ["tile", op] => Op::Tile(word(op)?),
        ["context", field] => Op::Context(word(field)?),
        ["host", service] => Op::Host(word(service)?),
        ["fence", scope, ordering] => Op::Fence(word(scope)?, word(ordering)?),
        ["atomic", op, space, ordering, ref scope @ ..] if scope.len() < 2 => {
            let op = match op {
                "load" => AtomicOp::Load,
                "store" => AtomicOp::Store,
                "exchange" => AtomicOp::Exchange,
                "compare_exchange" => AtomicOp::CompareExchange,
                _ => AtomicOp::Update(word(op)?),
            };
            let scope = scope.first().copied().unwrap_or("system");
            Op::Atomic(op, word(space)?, word(ordering)?, word(scope)?)
        }
        [op, space, align] | [op, space, align, "volatile"] => {
            let volatile = words.len() == 4;
            let access = Access { space: word(space)?, align: align.parse().ok()?, volatile };
            match op {
                "load" => Op::Load(access),
                "store" => Op::Store(access),
                "stream_store" => Op::StreamStore(access),
                "masked_load" => Op::MaskedLoad(access),
                "masked_store" => Op::MaskedStore(access),
                "gather" => Op::Gather(access),
                "scatter" => Op::Scatter(access),
                _ => return None,
            }
        }
        [op] => (word(op).map(Op::Unary))
            .or(word(op).map(Op::Binary))
            .or(word(op).map(Op::Ternary))
            .or(word(op).map(Op::Compare))
            .or(word(op).map(Op::Cast))?,
        _ => return None,
    })
}

/// A barrier, a collective or a pause.
fn site_op(words: &[&str], site: u32) -> Option<Op> {
    if let ["pause", until] = *words {
        return Some(Op::Pause(word(until)?, site));
    }
    let scope = word(words[0])?;
    let collective = match words[1..] {
        ["barrier"] => return Some(Op::Barrier(scope, site)),
        ["reduce", op] => Collective::Reduce(word(op)?),
        ["inclusive_scan", op] => Collective::InclusiveScan(word(op)?),
        ["exclusive_scan", op] => Collective::ExclusiveScan(word(op)?),
        ["shuffle"] => Collective::Shuffle,
        ["ballot"] => Collective::Ballot,
        ["tile_product"] => Collective::TileProduct,
        _ => return None,
    };
    Some(Op::Collective(scope, collective, site))
}

fn word<K: FromStr>(word: &str) -> Option<K> {
    word.parse().ok()
}
