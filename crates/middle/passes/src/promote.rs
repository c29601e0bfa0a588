//! Turns variables into SSA values, with parameters at the iterated dominance frontier.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{Block, Cfg, Function, Op, Value, Variable};

use crate::Replacements;

/// Removes each read and write of the variables from `first` on, and gives the parameters that
/// stand for them. Spare ones remain.
pub fn promote_variables(function: &mut Function, first: Variable) -> Vec<(Variable, Value)> {
    let cfg = Cfg::new(function);
    let merged = place_params(function, &cfg, first);

    enum Visit {
        Enter(Block),
        Restore(Variable, Option<Value>),
    }
    let mut current = SecondaryMap::<Variable, Option<Value>>::new();
    let mut replacements = Replacements::default();
    let mut stack = vec![Visit::Enter(Function::ENTRY)];
    while let Some(visit) = stack.pop() {
        let block = match visit {
            Visit::Enter(block) => block,
            Visit::Restore(variable, value) => {
                current[variable] = value;
                continue;
            }
        };
        let read = |function: &mut Function, value: Option<Value>, variable| {
            value.unwrap_or_else(|| function.constant(function.variables[variable], 0))
        };
        for &(variable, param) in &merged[block] {
            stack.push(Visit::Restore(variable, current[variable].replace(param)));
        }
        let mut insts = std::mem::take(&mut function[block].insts);
        insts.retain(|&inst| {
            match function[inst].op {
                Op::Get(variable) if variable >= first => {
                    replacements.insert(inst, read(function, current[variable], variable));
                }
                Op::Set(variable) if variable >= first => {
                    let value = replacements.resolve(function[inst].args[0]);
                    stack.push(Visit::Restore(variable, current[variable].replace(value)));
                }
                _ => return true,
            }
            false
        });
        function[block].insts = insts;
        let mut terminator = std::mem::take(&mut function[block].terminator);
        for edge in terminator.edges_mut() {
            for &(variable, _) in &merged[edge.target] {
                edge.args.push(read(function, current[variable], variable));
            }
        }
        function[block].terminator = terminator;
        stack.extend(cfg.children(block).iter().map(|&child| Visit::Enter(child)));
    }
    replacements.apply(function);
    merged.values().flatten().copied().collect()
}

fn place_params(
    function: &mut Function,
    cfg: &Cfg,
    first: Variable,
) -> SecondaryMap<Block, Vec<(Variable, Value)>> {
    let mut frontier = SecondaryMap::<Block, Vec<Block>>::new();
    let mut writers = SecondaryMap::<Variable, Vec<Block>>::new();
    // The block that dominates all reads and writes; nothing outside its subtree can want a value
    // if the block starts by writing one.
    let mut home = SecondaryMap::<Variable, Option<(Block, bool)>>::new();
    for &block in &cfg.order {
        for &predecessor in cfg.predecessors(block) {
            let mut runner = Some(predecessor);
            while let Some(at) = runner.filter(|_| runner != cfg.dominator(block)) {
                if frontier[at].last() == Some(&block) {
                    break;
                }
                frontier[at].push(block);
                runner = cfg.dominator(at);
            }
        }
        for &inst in &function[block].insts {
            let (Op::Get(variable) | Op::Set(variable)) = function[inst].op else { continue };
            let writes = function[inst].op == Op::Set(variable);
            if writes {
                writers[variable].push(block);
            }
            let (top, written) = home[variable].get_or_insert((block, writes));
            *written &= cfg.dominates(*top, block);
        }
    }

    let mut merged = SecondaryMap::<Block, Vec<(Variable, Value)>>::new();
    for variable in function.variables.keys().filter(|&variable| variable >= first) {
        let wanted = |block| match home[variable] {
            Some((top, true)) => block != top && cfg.dominates(top, block),
            _ => true,
        };
        let mut pending = std::mem::take(&mut writers[variable]);
        while let Some(writer) = pending.pop() {
            for &block in &frontier[writer] {
                if wanted(block) && merged[block].last().is_none_or(|last| last.0 != variable) {
                    let param = function.add_param(block, function.variables[variable]);
                    merged[block].push((variable, param));
                    pending.push(block);
                }
            }
        }
    }
    merged
}
