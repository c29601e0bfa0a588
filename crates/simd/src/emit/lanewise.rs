//! The fallback for an operation without a vector form: a loop over the active lanes.

use lockstep_ir::{BinaryOp, Builder, CastOp, Op, Predicate, Service, Type, UnaryOp, Value};

use super::body::{Body, Wide};
use super::environment::{offset_by, own_access};
use super::require;
use crate::analysis::shape::{Lanes, Spread};
use crate::frame::{STAGE_BYTES, STAGES};
use crate::remarks::Finding;

impl Body<'_> {
    /// Runs `operation` on the operands of `value` for each active lane, lowest first.
    pub(super) fn lane_by_lane(
        &mut self,
        value: Value,
        vector: usize,
        operation: impl FnOnce(&mut Builder, &[Value]) -> Value,
    ) -> Wide {
        let inst = &self.source[value];
        if self.lanes == 1 {
            let args: Vec<Value> = inst.args.iter().map(|&arg| self.first(arg, vector)).collect();
            return Wide::strided(operation(&mut self.b, &args));
        }
        let scratch = self.group.environment.scratch;
        let zero = self.b.int(Type::I64, 0);
        // Operands go through memory, which is how a processor indexes a vector anyway.
        let staged: Vec<Result<Value, (Value, Type)>> = (inst.args.iter().zip(0..))
            .map(|(&arg, index)| {
                if self.shapes.of(arg).lanes == Lanes::UNIFORM {
                    return Ok(self.first(arg, vector));
                }
                let (ty, lanes) = (self.source[arg].ty, self.all_lanes(arg, vector));
                let stage = offset_by(&mut self.b, scratch, index * STAGE_BYTES);
                self.b.emit(Op::Store(own_access(ty)), Type::VOID, &[stage, zero, lanes]);
                Err((stage, ty))
            })
            .collect();
        let mask = self.mask_for(vector, Spread::ALL);
        let mask = self.or_full(mask);
        let active = self.mask_bits(mask);

        let b = &mut self.b;
        let results = offset_by(b, scratch, (STAGES - 1) * STAGE_BYTES);
        let (head, done, remaining) =
            (b.function.add_block(), b.function.add_block(), b.variable(Type::I64));
        b.set(remaining, active);
        let any = b.compare_int(Predicate::Ne, active, 0);
        require(b, any, done);
        b.jump(head);
        b.block = head;
        let active = b.get(remaining);
        let lane = b.emit(Op::Unary(UnaryOp::TrailingZeros), Type::I64, &[active]);
        let args: Vec<Value> = (staged.into_iter())
            .map(|operand| {
                operand.unwrap_or_else(|(stage, ty)| {
                    let at = b.binary_int(BinaryOp::Mul, lane, ty.size());
                    b.emit(Op::Load(own_access(ty)), ty, &[stage, at])
                })
            })
            .collect();
        let result = operation(b, &args);
        let is_wanted = self.used[value];
        if is_wanted {
            let at = b.binary_int(BinaryOp::Mul, lane, inst.ty.size());
            b.emit(Op::Store(own_access(inst.ty)), Type::VOID, &[results, at, result]);
        }
        let below = b.binary_int(BinaryOp::Sub, active, 1);
        let rest = b.binary(BinaryOp::And, active, below);
        b.set(remaining, rest);
        let more = b.compare_int(Predicate::Ne, rest, 0);
        b.branch(more, head, done);
        b.block = done;
        if !is_wanted {
            return Wide::strided(zero);
        }
        Wide::varying(b.emit(
            Op::Load(own_access(inst.ty)),
            inst.ty.with_len(self.lanes),
            &[results, zero],
        ))
    }

    pub(super) fn host(&mut self, value: Value, service: Service) -> Vec<Wide> {
        let [function, state] = self.group.environment.host;
        let number = match service {
            Service::Print => 0,
            Service::AssertFail => 1,
            Service::AddressSpace => {
                return self.each(Spread::ALL, |body, vector| body.address_space(value, vector));
            }
        };
        self.remark(value, Finding::Scalarized("a call to the host"));
        self.each(Spread::ALL, |body, vector| {
            body.lane_by_lane(value, vector, |b, args| {
                let (number, unused) = (b.int(Type::I64, number), b.int(Type::I64, 0));
                b.emit(
                    Op::Call,
                    Type::I64,
                    &[
                        function,
                        state,
                        number,
                        args[0],
                        *args.get(1).unwrap_or(&unused),
                        unused,
                        unused,
                    ],
                )
            })
        })
    }

    /// Local and private memory are ranges of the scratch memory.
    fn address_space(&mut self, value: Value, vector: usize) -> Wide {
        let address = self.all_lanes(self.source[value].args[0], vector);
        let (b, environment) = (&mut self.b, &self.group.environment);
        let scratch = b.cast(CastOp::PtrToInt, environment.scratch, Type::I64);
        let scratch = b.splat(scratch, self.lanes);
        let offset = b.binary(BinaryOp::Sub, address, scratch);
        let mut space = b.int(b.ty(address), 1);
        for (end, number) in [(environment.scratch_ends[1], 0), (environment.scratch_ends[0], 3)] {
            let (end, number) = (b.splat(end, self.lanes), b.int(b.ty(address), number));
            let inside = b.compare(Predicate::ULt, offset, end);
            space = b.select(inside, number, space);
        }
        self.of_lanes(space)
    }
}
