//! Calls to the checker, each for a whole vector.

use lockstep_ir::{BinaryOp, Op, Query, Type, Value};

use super::body::{Body, Wide};
use super::environment::{offset_by, own_access};
use crate::analysis::shape::Spread;
use crate::frame::STAGE_BYTES;

/// See [`crate::Context::host`].
const CHECK: u64 = 2;

impl Body<'_> {
    pub(super) fn check(&mut self, value: Value, site: u32, vector: usize) -> Wide {
        let (environment, source) = (&self.group.environment, self.source);
        let (zero, access) = (self.b.int(Type::I64, 0), own_access(Type::I64));
        for (&operand, index) in source[value].args.iter().zip(0..) {
            let lanes = self.all_lanes(operand, vector);
            let stage = offset_by(&mut self.b, environment.scratch, index * STAGE_BYTES);
            self.b.emit(Op::Store(access), Type::VOID, &[stage, zero, lanes]);
        }
        let mask = self.mask_for(vector, Spread::ALL);
        let mask = self.or_full(mask);
        let (active, position) = (self.mask_bits(mask), self.position(vector));
        let along = |query: fn(u8) -> Query| {
            [0, 1, 2].map(|dim| environment.shared(&Op::Query(query(dim)), Type::I64))
        };
        let first = self.linear(position, environment.extent);
        let group = self.linear(along(Query::GroupId), along(Query::NumGroups));

        let [function, state] = environment.host;
        let [service, site] = [CHECK, site.into()].map(|number| self.b.int(Type::I64, number));
        let first = self.b.binary_int(BinaryOp::Shl, first, 32);
        let caller = self.b.binary(BinaryOp::Or, first, site);
        let args = [function, state, service, caller, active, group, environment.scratch];
        self.b.emit(Op::Call, Type::I64, &args);
        let ty = Type::I64.with_len(self.lanes);
        let answers = self.b.emit(Op::Load(access), ty, &[environment.scratch, zero]);
        self.of_lanes(answers)
    }

    fn linear(&mut self, [x, y, z]: [Value; 3], [width, height, _]: [Value; 3]) -> Value {
        [(height, y), (width, x)].into_iter().fold(z, |outer, (size, id)| {
            let start = self.b.binary(BinaryOp::Mul, outer, size);
            self.b.binary(BinaryOp::Add, start, id)
        })
    }
}
