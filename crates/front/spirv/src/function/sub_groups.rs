//! Ballots, shuffles and block accesses, all made of the vocabulary's one ballot and one shuffle.
//! A sub-group has at most 64 work-items, so a ballot is an `i64` until SPIR-V needs its vector.

use spirv::{GroupOperation, Op, Scope};

use super::builder::Effects;
use super::groups::Level;
use super::{Function, Operation};
use crate::binary::Inst;
use crate::error::{Result, malformed, require, unsupported};
use crate::text::Value;
use crate::types::Type;

impl<'m> Function<'_, 'm> {
    /// This work-item's index in its sub-group, as an `i32`.
    pub(super) fn lane(&mut self) -> Value {
        let lane = self.query("sub_group_local_id");
        self.resize(&lane, 32, false)
    }

    fn full_size(&mut self) -> Value {
        let size = self.query("max_sub_group_size");
        self.resize(&size, 32, false)
    }

    pub(super) fn ballot(&mut self, vote: &Value) -> Value {
        let vote = self.resize(vote, 32, false);
        self.call(&Type::I64, "__lockstep_sub_group_ballot", &[&vote], Effects::Any)
    }

    pub(super) fn ballot_vector(&mut self, mask: &Value) -> Value {
        let pair = Type::vector(2, Type::I64);
        let pair = self
            .compute(&pair, format_args!("insertelement {pair} zeroinitializer, {mask}, i32 0"));
        self.cast("bitcast", &pair, &Type::vector(4, Type::I32))
    }

    fn ballot_operand(&mut self, args: Inst<'m>, index: usize) -> Result<Value> {
        let vector = self.typed(args, index, &Type::vector(4, Type::I32))?;
        let pair = self.cast("bitcast", &vector, &Type::vector(2, Type::I64));
        Ok(self.component(&pair, 0))
    }

    pub(super) fn has_bit(&mut self, mask: &Value, index: &Value) -> Value {
        let index = self.resize(index, 64, false);
        let index = self.binary_with("and", &index, 63);
        let shifted = self.binary("lshr", mask, &index);
        self.resize(&shifted, 1, false)
    }

    pub(super) fn lowest_lane(&mut self, mask: &Value) -> Value {
        let lane = self.intrinsic("cttz", &[mask, &Value::bool(false)]);
        self.resize(&lane, 32, false)
    }

    fn first_active_lane(&mut self) -> Value {
        let active = self.ballot(&Value::bool(true));
        self.lowest_lane(&active)
    }

    pub(super) fn non_uniform(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, args, .. } = *operation;
        if self.known(args, 0).is_some_and(|scope| scope != Scope::Subgroup as u64) {
            return Err(unsupported("an execution scope other than Subgroup"));
        }
        match op {
            Op::GroupNonUniformElect => {
                let (first, lane) = (self.first_active_lane(), self.lane());
                Ok(self.compare("icmp eq", &lane, &first))
            }
            Op::GroupNonUniformAll | Op::GroupNonUniformAny => {
                let vote = self.typed(args, 1, &Type::BOOL)?;
                self.vote(Level::SubGroup, op == Op::GroupNonUniformAll, &vote)
            }
            Op::GroupNonUniformAllEqual => {
                let (value, lane) = (self.operand(args, 1)?, self.first_active_lane());
                let first = self.shuffle(Level::SubGroup, &value, &lane)?;
                let test = if value.ty.is_float() { "fcmp oeq" } else { "icmp eq" };
                let equal = self.compare(test, &value, &first);
                let equal = self.combine_components("and", &equal);
                self.vote(Level::SubGroup, true, &equal)
            }
            Op::GroupNonUniformBallot => {
                let vote = self.typed(args, 1, &Type::BOOL)?;
                let mask = self.ballot(&vote);
                Ok(self.ballot_vector(&mask))
            }
            Op::GroupNonUniformInverseBallot => {
                let (mask, lane) = (self.ballot_operand(args, 1)?, self.lane());
                Ok(self.has_bit(&mask, &lane))
            }
            Op::GroupNonUniformBallotBitExtract => {
                let (mask, index) = (self.ballot_operand(args, 1)?, self.index(args, 2, 32)?);
                Ok(self.has_bit(&mask, &index))
            }
            Op::GroupNonUniformBallotBitCount
            | Op::GroupNonUniformBallotFindLSB
            | Op::GroupNonUniformBallotFindMSB => {
                require(operation.ty.is_int(), "the result must be an integer")?;
                let count = self.count_ballot(op, args)?;
                Ok(self.resize(&count, operation.ty.bits(), false))
            }
            _ => {
                let (value, source) = (self.operand(args, 1)?, self.source_lane(op, args)?);
                self.shuffle(Level::SubGroup, &value, &source)
            }
        }
    }

    fn count_ballot(&mut self, op: Op, args: Inst<'m>) -> Result<Value> {
        if op == Op::GroupNonUniformBallotBitCount {
            let mask = self.ballot_operand(args, 2)?;
            let counted = match GroupOperation::from_u32(args.word(1)?) {
                Some(GroupOperation::Reduce) => self.cut_to_sub_group(&mask.like(-1)),
                Some(GroupOperation::InclusiveScan) => self.lane_mask(-2, true),
                Some(GroupOperation::ExclusiveScan) => self.lane_mask(-1, true),
                _ => return Err(malformed("the operation must be a reduction or a scan")),
            };
            let mask = self.binary("and", &mask, &counted);
            return Ok(self.intrinsic("ctpop", &[&mask]));
        }
        let mask = self.ballot_operand(args, 1)?;
        let mask = self.cut_to_sub_group(&mask);
        if op == Op::GroupNonUniformBallotFindLSB {
            return Ok(self.lowest_lane(&mask));
        }
        let above = self.intrinsic("ctlz", &[&mask, &Value::bool(false)]);
        Ok(self.binary("sub", &above.like(63), &above))
    }

    /// The work-item whose value a broadcast or shuffle takes.
    fn source_lane(&mut self, op: Op, args: Inst<'m>) -> Result<Value> {
        if op == Op::GroupNonUniformBroadcastFirst {
            return Ok(self.first_active_lane());
        }
        let operand = self.index(args, 2, 32)?;
        if matches!(op, Op::GroupNonUniformBroadcast | Op::GroupNonUniformShuffle) {
            return Ok(operand);
        }
        let lane = self.lane();
        Ok(match op {
            Op::GroupNonUniformShuffleXor => self.binary("xor", &lane, &operand),
            Op::GroupNonUniformShuffleUp => self.binary("sub", &lane, &operand),
            Op::GroupNonUniformShuffleDown => self.binary("add", &lane, &operand),
            Op::GroupNonUniformQuadBroadcast => self.bit_select(&lane, &operand, &Value::i32(3)),
            Op::GroupNonUniformQuadSwap => {
                let flipped = self.binary_with("add", &operand, 1);
                self.binary("xor", &lane, &flipped)
            }
            Op::GroupNonUniformRotateKHR => {
                let size = match args.get(3) {
                    Some(_) => self.index(args, 3, 32)?,
                    None => self.full_size(),
                };
                let (moved, low_bits) =
                    (self.binary("add", &lane, &operand), self.binary_with("sub", &size, 1));
                self.bit_select(&lane, &moved, &low_bits)
            }
            _ => return Err(args.unsupported()),
        })
    }

    pub(super) fn intel_shuffle(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, ref ty, args, .. } = *operation;
        if op == Op::SubgroupBlockReadINTEL {
            let block = self.pointer(args, 0)?;
            return self.each_component(ty, |function, index| {
                let address = function.block_address(&block, ty.element(), index);
                Ok(function.load(ty.element(), &address))
            });
        }
        let first = self.typed(args, 0, ty)?;
        if matches!(op, Op::SubgroupShuffleINTEL | Op::SubgroupShuffleXorINTEL) {
            let mut source = self.index(args, 1, 32)?;
            if op == Op::SubgroupShuffleXorINTEL {
                let lane = self.lane();
                source = self.binary("xor", &lane, &source);
            }
            return self.shuffle(Level::SubGroup, &first, &source);
        }
        // The two values stand side by side, and the shuffle's index wraps from one to the other.
        let down = op == Op::SubgroupShuffleDownINTEL;
        let (second, delta, lane) =
            (self.typed(args, 1, ty)?, self.index(args, 2, 32)?, self.lane());
        let source = self.binary(if down { "add" } else { "sub" }, &lane, &delta);
        let size = self.full_size();
        let last = self.binary_with("sub", &size, 1);
        let wrapped = self.binary("and", &source, &last);
        let from_first = self.shuffle(Level::SubGroup, &first, &wrapped)?;
        if first.name == second.name {
            return Ok(from_first);
        }
        let from_second = self.shuffle(Level::SubGroup, &second, &wrapped)?;
        let boundary = if down { size } else { Value::i32(0) };
        let in_first = self.compare("icmp slt", &source, &boundary);
        Ok(self.select(&in_first, &from_first, &from_second))
    }

    pub(super) fn block_write(&mut self, inst: Inst<'m>) -> Result<()> {
        let (block, value) = (self.pointer(inst, 0)?, self.operand(inst, 1)?);
        for index in 0..value.ty.length() {
            let address = self.block_address(&block, value.ty.element(), index);
            let part = self.component(&value, index);
            self.store(&part, &address);
        }
        Ok(())
    }

    /// Where this work-item's component `index` lies in a block.
    fn block_address(&mut self, block: &Value, element: &Type, index: u32) -> Value {
        let (lane, size) = (self.query("sub_group_local_id"), self.query("max_sub_group_size"));
        let row = self.binary_with("mul", &size, index);
        let position = self.binary("add", &row, &lane);
        self.offset(element, block, &position)
    }
}
