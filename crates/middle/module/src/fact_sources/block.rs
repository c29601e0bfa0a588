//! Says which bytes of the argument block a value or a load stands for.

use std::ops::Range;

use lockstep_llvm::{Layout, Module, Opcode, TypeKind, Value};
use rustc_hash::FxHashMap;

use crate::constant::fixed_place;
use crate::{ParamKind, Signature};

/// A kernel's parameters, each with its bytes in the block.
pub struct ArgumentBlock<'m, 'c> {
    pub layout: Layout<'m>,
    pub kernel: Value<'c>,
    /// Those that are their bytes.
    plain: FxHashMap<Value<'c>, Range<u32>>,
    /// Those that point to their bytes.
    aggregates: FxHashMap<Value<'c>, Range<u32>>,
}

impl<'m, 'c> ArgumentBlock<'m, 'c> {
    pub fn new(module: &'m Module<'c>, kernel: Value<'c>, signature: &Signature) -> Self {
        let (mut plain, mut aggregates) = (FxHashMap::default(), FxHashMap::default());
        for ((index, value), param) in (0..).zip(kernel.params()).zip(&signature.params) {
            let bytes = param.offset..param.offset + param.size;
            if param.kind == ParamKind::Image || kernel.by_value_type(index).is_some() {
                aggregates.insert(value, bytes);
            } else if param.kind != ParamKind::Local {
                plain.insert(value, bytes);
            }
        }
        Self { layout: module.layout(), kernel, plain, aggregates }
    }

    /// Whether it is a parameter that points to its own bytes.
    pub fn is_aggregate(&self, value: Value<'c>) -> bool {
        self.aggregates.contains_key(&value)
    }

    /// The bytes of a parameter that is no aggregate.
    pub fn bytes_of_param(&self, value: Value<'c>) -> Option<Range<u32>> {
        self.plain.get(&value).cloned()
    }

    /// Where a value lies, if it is such a parameter or is loaded from a fixed place.
    pub fn offset_of(&self, value: Value<'c>) -> Option<u32> {
        let bytes = match value.is(Opcode::Load) {
            true => self.fixed_bytes(value.operand(0), self.layout.store_size(value.ty())),
            false => self.bytes_of_param(value),
        };
        Some(bytes?.start)
    }

    /// The bytes that an access of this size may read: its own, or the array that it indexes.
    pub fn bytes_read(&self, pointer: Value<'c>, size: u64) -> Option<Range<u32>> {
        let indexes_array = pointer.is(Opcode::ElementPtr)
            && matches!(pointer.indexed_type().kind(), TypeKind::Array(_))
            && pointer.operand(1).as_unsigned() == Some(0);
        self.fixed_bytes(pointer, size).or_else(|| {
            let array = indexes_array.then(|| pointer.indexed_type())?;
            self.fixed_bytes(pointer.operand(0), self.layout.size(array))
        })
    }

    fn fixed_bytes(&self, pointer: Value<'c>, size: u64) -> Option<Range<u32>> {
        let (root, within) = fixed_place(self.layout, pointer)?;
        let whole = self.aggregates.get(&root)?;
        let end = within.checked_add(size).filter(|&end| end <= whole.len() as u64)?;
        Some(whole.start + within as u32..whole.start + end as u32)
    }

    /// Each value that the kernel takes from a fixed place, with that place.
    pub fn values(&self) -> Vec<(u32, Value<'c>)> {
        let params = self.kernel.params().filter(|param| param.is_used());
        let loads = self.kernel.instructions().filter(|inst| inst.is(Opcode::Load));
        params.chain(loads).filter_map(|value| Some((self.offset_of(value)?, value))).collect()
    }
}
