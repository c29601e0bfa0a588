//! Leads every meeting of a kernel through one block, where all lanes of a warp are together.
//!
//! ```text
//! if c: a = shuffle(m, x)          hub: wait until the lanes of `mask` have the same request
//! else: b = shuffle(m, y)    =>         result = shuffle(value); switch site
//!                                  0: if c: mask = m; value = x; site = 1; goto hub
//!                                     else: mask = m; value = y; site = 2; goto hub
//!                                  1: a = result ...
//! ```
//!
//! The hub is the header of a loop around the whole kernel. Lanes that have returned are not in it.

use lockstep_llvm::{Block, Builder, Linkage, Module, Opcode, Predicate, Value};

use super::{SYNC, is_barrier, is_meeting};
use crate::Error;
use crate::prepare::subroutines::frames::spill_to_variables;
use crate::prepare::{entry, inline};

const MEET: &str = "lockstep.meet";
/// The kind of a lane that is about to wait for its group.
const BARRIER: i64 = 255;

pub fn route(module: &mut Module<'_>) -> Result<(), Error> {
    let mut meet = module.context().parse_text(include_str!("meet.ll"))?;
    meet.set_layout(crate::LAYOUT);
    module.link(meet)?;
    connect(module, entry(module));
    module.function(MEET).into_iter().for_each(|meet| meet.set_linkage(Linkage::Internal));
    inline(module, |function| function.name() == MEET)
}

fn connect<'c>(module: &'c Module<'c>, kernel: Value<'c>) {
    let is_site = |&inst: &Value<'c>| is_meeting(inst) || is_barrier(inst);
    let sites: Vec<_> = kernel.instructions().filter(is_site).collect();
    spill_to_variables(module, kernel, &sites.iter().filter_map(|it| it.callee()).collect());

    let prologue = kernel.blocks().take(1).flat_map(Block::instructions);
    let first = prologue.filter(|inst| inst.is(Opcode::Alloca)).last().and_then(Value::next);
    let first = first.or(kernel.instructions().next()).expect("a block has an end");
    let int = module.context().int(32);
    let [kind, mask, value, lane, site, result] =
        [(); 6].map(|()| Builder::before(first).alloca(int, 4));
    let hub = kernel.add_block();
    let mut resumptions: Vec<(i64, Block<'c>)> = Vec::new();
    let whole_warp = |kind: i64| [kind, -1, 0, 0].map(|number| int.constant(number));
    let mut leave_before = |inst: Value<'c>, request: [Value<'c>; 4]| {
        let b = Builder::at_end(inst.split_block());
        for (operand, variable) in request.into_iter().zip([kind, mask, value, lane]) {
            b.store(operand, variable, 4);
        }
        let number = resumptions.len() as i64;
        b.store(int.constant(number), site, 4);
        b.jump(hub);
        resumptions.push((number, inst.block()));
    };
    // A split moves what comes before it to a new block, so going backward leaves resumptions alone.
    let start = Builder::before(first).freeze(int.zero());
    for &call in sites.iter().rev() {
        let request = is_meeting(call).then(|| [0, 1, 2, 3].map(|index| call.operand(index)));
        leave_before(call, request.unwrap_or(whole_warp(BARRIER)));
    }
    leave_before(start, whole_warp(SYNC as i64));
    for call in sites.into_iter().filter(|&call| is_meeting(call)) {
        call.replace_uses(Builder::before(call).load(int, result, 4));
        call.erase();
    }

    let (b, onward) = (Builder::at_end(hub), kernel.add_block());
    let request = [kind, mask, value, lane].map(|variable| b.load(int, variable, 4));
    let answer = b.call(module.function(MEET).expect("it has been linked"), &request);
    b.store(b.resize(answer, int, false), result, 4);
    b.branch(b.compare(Predicate::SLt, answer, answer.ty().zero()), hub, onward);
    let b = Builder::at_end(onward);
    b.switch(b.load(int, site, 4), &resumptions[1..], resumptions[0].1);
}
