//! What a kernel asks of the runtime and of the checker. See [`crate::LaunchContext::host`].

use lockstep_ir::{
    BinaryOp, Builder, CastOp, ContextField, Op, Predicate, Query, Service, Type, Value,
};

use super::Instance;
use super::by_lane::{lane_by_lane, stage_operand};
use crate::frame::own_access;
use crate::plan::Tile;
use crate::vectors::mask_bits;
use crate::widen::position;

const PRINT: u64 = 0;
const ASSERT_FAIL: u64 = 1;
const CHECK: u64 = 2;

pub fn serve(b: &mut Builder, service: Service, instance: &Instance) -> Option<Value> {
    let number = match service {
        Service::Print => PRINT,
        Service::AssertFail => ASSERT_FAIL,
        Service::AddressSpace => return Some(address_space(b, instance)),
    };
    lane_by_lane(b, instance, |b, args| call_host(b, number, args))
}

/// Tells the checker of a whole vector, which has this index in the tile.
pub fn check(b: &mut Builder, site: u32, tile: Tile, vector: usize, instance: &Instance) -> Value {
    for index in 0..instance.args.len() {
        stage_operand(b, instance, index);
    }
    let mask = instance.mask_or_full(b);
    let active = mask_bits(b, mask);

    let position = position(b, tile, instance.lanes, vector);
    let extent = ContextField::EXTENTS.map(|extent| b.context(extent));
    let first = linear(b, position, extent);
    let ids = [0, 1, 2].map(|dim| b.query(Query::GroupId(dim)));
    let counts = [0, 1, 2].map(|dim| b.query(Query::NumGroups(dim)));
    let group = linear(b, ids, counts);
    let above = b.binary_int(BinaryOp::Shl, first, 32);
    let caller = b.binary_int(BinaryOp::Or, above, site);

    let scratch = b.context(ContextField::Scratch);
    call_host(b, CHECK, &[caller, active, group, scratch]);
    let zero = b.int(Type::I64, 0);
    b.emit(Op::Load(own_access(Type::I64)), Type::I64.with_len(instance.lanes), &[scratch, zero])
}

/// It takes four operands, of which those left out are zero.
fn call_host(b: &mut Builder, service: u64, operands: &[Value]) -> Value {
    let mut args = vec![b.context(ContextField::Host), b.context(ContextField::HostState)];
    args.push(b.int(Type::I64, service));
    args.extend(operands);
    args.resize(7, b.int(Type::I64, 0));
    b.emit(Op::Call, Type::I64, &args)
}

fn linear(b: &mut Builder, [x, y, z]: [Value; 3], [width, height, _]: [Value; 3]) -> Value {
    [(height, y), (width, x)].into_iter().fold(z, |outer, (size, id)| {
        let start = b.binary(BinaryOp::Mul, outer, size);
        b.binary(BinaryOp::Add, start, id)
    })
}

/// Local and private memory are ranges of the scratch memory.
fn address_space(b: &mut Builder, instance: &Instance) -> Value {
    let address = instance.all_lanes(b, 0);
    let scratch = b.context(ContextField::Scratch);
    let scratch = b.cast(CastOp::PtrToInt, scratch, Type::I64);
    let scratch = b.splat(scratch, instance.lanes);
    let offset = b.binary(BinaryOp::Sub, address, scratch);
    let mut space = b.int(b.ty(address), 1);
    for (end, number) in [(ContextField::ScratchBytes, 0), (ContextField::SharedBytes, 3)] {
        let end = b.context(end);
        let ends = b.splat(end, instance.lanes);
        let is_inside = b.compare(Predicate::ULt, offset, ends);
        let number = b.int(b.ty(address), number);
        space = b.select(is_inside, number, space);
    }
    space
}
