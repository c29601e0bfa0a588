//! The verifier. In what the entry reaches, it checks in this order that
//!
//! 1. every handle names something, so that later steps may index freely;
//! 2. each value is defined once, and its definition dominates its uses;
//! 3. operands, results and edge arguments have the number and types that their operation takes;
//! 4. in a kernel, no barrier has been split between the arms of a divergent branch; or in a function
//!    alone, each operation belongs to its dialect.

mod sites;
mod typing;

use cranelift_entity::SecondaryMap;

use crate::{
    Block, Cfg, Dialect, Function, Kernel, Object, ObjectData, Op, Storage, Type, Value,
    reverse_postorder,
};

/// A broken rule of the IR, which is a bug in whatever made it.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum VerifyError {
    #[error("{user} names {missing}, which does not exist")]
    Dangling { user: String, missing: String },
    #[error("the entry block must exist, and have no parameters and no edges into it")]
    Entry,
    #[error("{value} is placed twice, or is a `{op}` that cannot stand where it does in {block}")]
    Misplaced { value: Value, op: Op, block: Block },
    #[error("{user} uses {value}, whose definition does not dominate it")]
    Dominance { user: String, value: Value },
    #[error("{value}: `{op}` cannot take ({}) and give {result}", list(.operands))]
    Typing { value: Value, op: Op, operands: Vec<Type>, result: Type },
    #[error("{value}: `{op}` is not of the dialect {dialect:?}")]
    Foreign { value: Value, op: Op, dialect: Dialect },
    #[error("{0} branches on a bit that may differ within the tile")]
    Divergent(Block),
    #[error("{block} branches on {ty}, not on one bit")]
    Condition { block: Block, ty: Type },
    #[error("{from} passes ({}) to {to}, which takes ({})", list(.passed), list(.taken))]
    Edge { from: Block, to: Block, passed: Vec<Type>, taken: Vec<Type> },
    #[error("{0} has an alignment that is no power of two, or a size unlike its contents")]
    Object(Object),
    #[error("the sub-group size {0} is not a power of two up to 64")]
    SubGroupSize(u32),
    #[error("site #{site} is split between {} and {} by the divergent branch of {branch}", .copies[0], .copies[1])]
    SplitSite { site: u32, branch: Block, copies: [Block; 2] },
}

type Result = std::result::Result<(), VerifyError>;

fn list(types: &[Type]) -> String {
    types.iter().map(Type::to_string).collect::<Vec<_>>().join(", ")
}

/// Checks a kernel, and gives the first fault.
pub fn verify(kernel: &Kernel) -> Result {
    let function = &kernel.function;
    check_structure(function, false)?;
    if !kernel.sub_group_size.is_power_of_two() || kernel.sub_group_size > 64 {
        return Err(VerifyError::SubGroupSize(kernel.sub_group_size));
    }
    for (object, ObjectData { storage, size, align, .. }) in &kernel.objects {
        let wrong_size = matches!(storage, Storage::Constant(bytes) if bytes.len() as u64 != *size);
        if wrong_size || !align.is_power_of_two() {
            return Err(VerifyError::Object(object));
        }
    }
    let order = reverse_postorder(function);
    for &block in &order {
        for &value in &function[block].insts {
            match function[value].op {
                Op::Address(object) => exists(kernel.objects.is_valid(object), value, object)?,
                Op::Call => return Err(VerifyError::Misplaced { value, op: Op::Call, block }),
                _ => {}
            }
            if let Some(location) = function[value].location {
                exists(kernel.files.is_valid(location.file), value, location.file)?;
            }
        }
    }
    sites::check(function, &order)
}

/// Checks a function alone, such as a stage of the vectorizer leaves, and gives the first fault.
pub fn verify_function(function: &Function, dialect: Dialect) -> Result {
    check_structure(function, dialect == Dialect::Group)?;
    let mut values =
        reverse_postorder(function).into_iter().flat_map(|block| &function[block].insts);
    match values.find(|&&value| !dialect.has(&function[value].op)) {
        Some(&value) => {
            Err(VerifyError::Foreign { value, op: function[value].op.clone(), dialect })
        }
        None => Ok(()),
    }
}

fn check_structure(function: &Function, takes_parameters: bool) -> Result {
    check_handles(function)?;
    let cfg = Cfg::new(function);
    let has_parameters = !function[Function::ENTRY].params.is_empty();
    if has_parameters && !takes_parameters || !cfg.predecessors(Function::ENTRY).is_empty() {
        return Err(VerifyError::Entry);
    }
    check_dominance(function, &cfg)?;
    cfg.order.iter().try_for_each(|&block| typing::check_block(function, block))
}

fn exists(valid: bool, user: impl ToString, named: impl ToString) -> Result {
    match valid {
        true => Ok(()),
        false => Err(VerifyError::Dangling { user: user.to_string(), missing: named.to_string() }),
    }
}

fn check_handles(function: &Function) -> Result {
    if function.blocks.is_empty() {
        return Err(VerifyError::Entry);
    }
    let mut seen = SecondaryMap::<Block, bool>::new();
    let mut pending = vec![Function::ENTRY];
    while let Some(block) = pending.pop() {
        let data = &function[block];
        for value in data.params.iter().chain(&data.insts).copied().chain(data.terminator.uses()) {
            exists(function.values.is_valid(value), block, value)?;
        }
        for &value in &data.insts {
            for &arg in &function[value].args {
                exists(function.values.is_valid(arg), value, arg)?;
            }
            if let Op::Get(variable) | Op::Set(variable) = function[value].op {
                exists(function.variables.is_valid(variable), value, variable)?;
            }
        }
        for successor in function.successors(block) {
            exists(function.blocks.is_valid(successor), block, successor)?;
            if !std::mem::replace(&mut seen[successor], true) {
                pending.push(successor);
            }
        }
    }
    Ok(())
}

/// Dominators come first in the order, so each use must find its definition already seen.
fn check_dominance(function: &Function, cfg: &Cfg) -> Result {
    let mut home = SecondaryMap::<Value, Option<Block>>::new();
    for &block in &cfg.order {
        let check_use = |home: Option<Block>, user: &dyn ToString, value: Value| {
            let dominates = home.is_some_and(|home| cfg.dominates(home, block));
            match dominates || function.as_constant(value).is_some() {
                true => Ok(()),
                false => Err(VerifyError::Dominance { user: user.to_string(), value }),
            }
        };
        let data = &function[block];
        for (index, &value) in data.params.iter().chain(&data.insts).enumerate() {
            let inst = &function[value];
            inst.args.iter().try_for_each(|&arg| check_use(home[arg], &value, arg))?;
            if home[value].replace(block).is_some()
                || matches!(inst.op, Op::Const(_))
                || (inst.op == Op::Param) != (index < data.params.len())
            {
                return Err(VerifyError::Misplaced { value, op: inst.op.clone(), block });
            }
        }
        data.terminator.uses().try_for_each(|value| check_use(home[value], &block, value))?;
    }
    Ok(())
}
