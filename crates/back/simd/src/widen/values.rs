//! How the values of a tile are held while its code is written.

use cranelift_entity::SecondaryMap;
use lockstep_ir::{BinaryOp, Builder, Function, Op, Query, Type, Value};

use crate::analysis::shape::{Spread, Stride};
use crate::analysis::shapes::Shapes;
use crate::plan::{BodyPlan, Plan, Tile};
use crate::predicate::MaskedBody;
use crate::vectors::combine;

/// A value in one vector of the tile.
#[derive(Clone, Copy)]
pub enum Wide {
    /// The first lane, from which its stride gives the rest.
    Strided(Value),
    /// The same while `holds` is set.
    Likely {
        first: Value,
        holds: Value,
        lanes: Value,
    },
    Varying(Value),
}

/// The source, and what its values have become so far.
pub struct Widener<'a> {
    pub b: Builder<'a>,
    pub plan: &'a Plan<'a>,
    pub body: &'a BodyPlan,
    pub source: &'a Function,
    pub shapes: &'a Shapes,
    pub lanes: u32,
    /// An entry for each vector of the tile.
    values: SecondaryMap<Value, Vec<Wide>>,
}

impl<'a> Widener<'a> {
    pub fn new(b: Builder<'a>, plan: &'a Plan, body: &'a BodyPlan, masked: &'a MaskedBody) -> Self {
        let MaskedBody { function: source, shapes } = masked;
        let lanes = plan.setting.layout.lanes;
        Self { b, plan, body, source, shapes, lanes, values: SecondaryMap::new() }
    }

    pub fn define(&mut self, value: Value, copies: Vec<Wide>) {
        self.values[value] = copies;
    }

    /// The first of each set of vectors that `spread` does not tell apart.
    pub fn distinct(&self, spread: Spread) -> impl Iterator<Item = usize> + use<> {
        let tile = self.body.tile;
        (0..tile.vectors() as usize).filter(move |&it| tile.representative(it, spread) == it)
    }

    /// An entry for each vector of the tile, made once for those that `spread` does not tell apart.
    pub fn each<T: Copy>(
        &mut self,
        spread: Spread,
        mut make: impl FnMut(&mut Self, usize) -> T,
    ) -> Vec<T> {
        let tile = self.body.tile;
        let mut all: Vec<T> = Vec::new();
        for vector in 0..tile.vectors() as usize {
            let shared = all.get(tile.representative(vector, spread)).copied();
            all.push(shared.unwrap_or_else(|| make(self, vector)));
        }
        all
    }

    /// A value that is made for all lanes of each vector.
    pub fn each_vector(&mut self, make: fn(&mut Self, usize) -> Value) -> Vec<Wide> {
        self.each(Spread::ALL, |w, vector| {
            let lanes = make(w, vector);
            if w.lanes == 1 { Wide::Strided(lanes) } else { Wide::Varying(lanes) }
        })
    }

    pub fn wide(&mut self, value: Value, vector: usize) -> Wide {
        match self.source.as_constant(value) {
            Some(bits) => Wide::Strided(self.b.function.constant(self.source[value].ty, bits)),
            None => self.values[value][vector],
        }
    }

    /// The first lane of a value, which is all of it if it is uniform.
    pub fn first(&mut self, value: Value, vector: usize) -> Value {
        match self.wide(value, vector) {
            Wide::Strided(first) | Wide::Likely { first, .. } => first,
            Wide::Varying(lanes) => self.b.extract(lanes, 0),
        }
    }

    /// Whether a likely stride holds; nothing for a value that has no doubt about it.
    pub fn holds(&mut self, value: Value, vector: usize) -> Option<Value> {
        match self.wide(value, vector) {
            Wide::Likely { holds, .. } => Some(holds),
            _ => None,
        }
    }

    pub fn all_lanes(&mut self, value: Value, vector: usize) -> Value {
        match (self.wide(value, vector), self.shapes.of(value).stride) {
            (Wide::Likely { lanes, .. } | Wide::Varying(lanes), _) => lanes,
            (Wide::Strided(first), Stride::Exact(stride)) if stride != 0 => {
                self.b.emit(Op::Ramp(stride), self.b.ty(first).with_len(self.lanes), &[first])
            }
            (Wide::Strided(first), _) => self.b.splat(first, self.lanes),
        }
    }

    /// A value as an operand of a masked operation, which shows all that is known of its stride.
    pub fn operand(&mut self, value: Value, vector: usize) -> Value {
        match (self.wide(value, vector), self.shapes.of(value).stride) {
            (Wide::Strided(first), Stride::UNIFORM) => first,
            (Wide::Likely { first, holds, lanes }, Stride::Likely(stride)) => {
                self.b.emit(Op::Likely(stride), self.b.ty(lanes), &[first, holds, lanes])
            }
            _ => self.all_lanes(value, vector),
        }
    }

    /// The lanes for which something is done on behalf of all vectors that `spread` makes one.
    pub fn mask_for(&mut self, mask: Value, vector: usize, spread: Spread) -> Value {
        let (tile, own) = (self.body.tile, self.shapes.of(mask).spread);
        let vectors = 0..tile.vectors() as usize;
        let sharing = vectors.filter(|&other| tile.representative(other, spread) == vector);
        let mut sharing: Vec<usize> =
            sharing.map(|other| tile.representative(other, own)).collect();
        sharing.sort_unstable();
        sharing.dedup();
        let masks: Vec<Value> = sharing.into_iter().map(|it| self.all_lanes(mask, it)).collect();
        combine(&mut self.b, BinaryOp::Or, &masks).unwrap_or(masks[0])
    }

    /// The local id of a vector's first work-item.
    pub fn position(&mut self, vector: usize) -> [Value; 3] {
        position(&mut self.b, self.body.tile, self.lanes, vector)
    }

    /// How far a vector's first work-item lies from the tile's, in each dimension.
    pub fn distance(&self, vector: usize) -> [u32; 3] {
        distance(self.body.tile, self.lanes, vector)
    }

    pub fn bit(&mut self, is_set: bool) -> Value {
        self.b.int(Type::BOOL, is_set)
    }
}

/// The local id of the first work-item in one vector of a tile.
pub fn position(b: &mut Builder, tile: Tile, lanes: u32, vector: usize) -> [Value; 3] {
    let distance = distance(tile, lanes, vector);
    [0, 1, 2].map(|dim| {
        let corner = b.query(Query::LocalId(dim));
        b.binary_int(BinaryOp::Add, corner, distance[usize::from(dim)])
    })
}

fn distance(tile: Tile, lanes: u32, vector: usize) -> [u32; 3] {
    let [column, row] = tile.position(vector);
    [column * lanes, row, 0]
}
