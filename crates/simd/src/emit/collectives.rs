//! Barriers and collectives.
//!
//! A sub-group is one vector. The vectors of a group run in order, so a group collective is a
//! running total that each of them adds to on its way to the barrier.

use lockstep_ir::{BinaryOp, Builder, Collective, Op, Scope, Value};
use lockstep_passes::instructions;

use super::body::{Body, Wide};
use crate::analysis::shape::{Lanes, Spread};
use crate::regions::cut_number;
use crate::remarks::Finding;

/// All elements combined.
pub fn reduce(b: &mut Builder, op: BinaryOp, vector: Value) -> Value {
    let ty = b.ty(vector);
    if ty.is_vector() { b.emit(Op::Reduce(op), ty.element(), &[vector]) } else { vector }
}

/// The elements moved up by `distance`, with those of `fill` coming in.
fn shifted_up(b: &mut Builder, vector: Value, distance: u32, fill: Value) -> Value {
    let ty = b.ty(vector);
    if distance >= ty.len {
        return fill;
    }
    b.emit(Op::Shuffle((0..ty.len).map(|i| ty.len + i - distance).collect()), ty, &[fill, vector])
}

/// Each element combined with all before it, and the same without the element itself.
pub fn scan(b: &mut Builder, op: BinaryOp, mut vector: Value) -> [Value; 2] {
    let ty = b.ty(vector);
    let fill = b.identity(op, ty);
    for step in 0..ty.len.ilog2() {
        let earlier = shifted_up(b, vector, 1 << step, fill);
        vector = b.binary(op, earlier, vector);
    }
    [vector, shifted_up(b, vector, 1, fill)]
}

impl Body<'_> {
    pub(super) fn synchronize(&mut self, value: Value) {
        let inst = &self.source[value];
        if let Op::Collective(scope, collective, number) = inst.op {
            self.values[value] = self.each(Spread::ALL, |body, vector| match scope {
                Scope::SubGroup => body.across_lanes(value, collective, vector),
                _ => body.add_to_total(inst.args[0], collective, number as usize, vector),
            });
        }
        if let Some(region) = cut_number(&inst.op) {
            let next = &self.group.regions.list[region];
            let is_saved = |&value: &Value| matches!(next.function[value].op, Op::Get(slot) if self.group.kept[slot].is_none());
            let saved = instructions(&next.function).filter(is_saved).count();
            if next.resumes.is_none() {
                self.remark(value, Finding::Barrier { saved, only_first: next.prefix.is_some() });
            }
            self.wait_for(region);
        }
    }

    /// The lanes of a value, with the identity in those that are inactive.
    pub(super) fn contributions(&mut self, op: BinaryOp, value: Value, vector: usize) -> Value {
        let lanes = self.all_lanes(value, vector);
        let Some(mask) = self.mask_for(vector, Spread::ALL) else { return lanes };
        let ty = self.b.ty(lanes);
        let nothing = self.b.identity(op, ty);
        self.b.select(mask, lanes, nothing)
    }

    fn across_lanes(&mut self, value: Value, collective: Collective, vector: usize) -> Wide {
        let args = &self.source[value].args;
        match collective {
            Collective::Reduce(op) => {
                let lanes = self.contributions(op, args[0], vector);
                Wide::strided(reduce(&mut self.b, op, lanes))
            }
            Collective::InclusiveScan(op) | Collective::ExclusiveScan(op) => {
                let lanes = self.contributions(op, args[0], vector);
                let scans = scan(&mut self.b, op, lanes);
                self.of_lanes(scans[usize::from(collective == Collective::ExclusiveScan(op))])
            }
            Collective::Ballot => {
                let lanes = self.contributions(BinaryOp::Or, args[0], vector);
                Wide::strided(self.mask_bits(lanes))
            }
            Collective::Shuffle if self.shapes.of(args[0]).lanes == Lanes::UNIFORM => {
                self.wide(args[0], vector)
            }
            Collective::Shuffle => {
                let (lanes, ty) = (self.all_lanes(args[0], vector), self.source[value].ty);
                if self.shapes.of(args[1]).lanes == Lanes::UNIFORM {
                    let index = self.first(args[1], vector);
                    return Wide::strided(self.b.emit(Op::Extract, ty, &[lanes, index]));
                }
                // Code generators recognize this as one variable permutation.
                let indices = self.all_lanes(args[1], vector);
                let indices = self.b.binary_int(BinaryOp::And, indices, self.lanes - 1);
                let picked: Vec<Value> = (0..self.lanes)
                    .map(|lane| {
                        let index = self.b.extract(indices, lane);
                        self.b.emit(Op::Extract, ty, &[lanes, index])
                    })
                    .collect();
                Wide::varying(self.b.build(&picked))
            }
        }
    }

    /// A reduction's result is of no use yet: the next region gets the real one.
    fn add_to_total(
        &mut self,
        value: Value,
        collective: Collective,
        region: usize,
        vector: usize,
    ) -> Wide {
        let (Some(total), Some(after)) =
            (self.group.totals[region], self.group.regions.list[region].after)
        else {
            unreachable!("a group collective is a reduction or a scan, and starts a region");
        };
        let lanes = self.contributions(after.op, value, vector);
        let b = &mut self.b;
        let before = b.get(total);
        if !after.is_scan {
            let sum = b.binary(after.op, before, lanes);
            b.set(total, sum);
            return Wide::varying(sum);
        }
        let before = b.splat(before, self.lanes);
        let scans = scan(b, after.op, lanes).map(|scan| b.binary(after.op, before, scan));
        let last = b.extract(scans[0], self.lanes - 1);
        b.set(total, last);
        self.of_lanes(scans[usize::from(matches!(collective, Collective::ExclusiveScan(_)))])
    }
}
