//! Built-in variables. A plain load becomes calls. Any other use of the variable gets the address
//! of a private copy, so casts and access chains need no special case, and LLVM removes the copy.

use spirv::BuiltIn;

use super::builder::Effects;
use super::{Function, Operation};
use crate::error::{Result, enumerant, require, unsupported};
use crate::text::Value;
use crate::types::Type;

impl<'m> Function<'_, 'm> {
    pub(super) fn built_in_address(&mut self, variable: &Operation<'m>) -> Result<Value> {
        let ty = self.unit.pointee(&variable.ty)?;
        let value = self.built_in(variable.decorations.built_in.unwrap_or_default(), &ty)?;
        Ok(self.spill(&value))
    }

    pub(super) fn built_in(&mut self, number: u32, ty: &Type) -> Result<Value> {
        let known = BuiltIn::from_u32(number);
        let refusal = || unsupported(format!("the built-in variable {}", enumerant(known, number)));
        let built_in = known.ok_or_else(refusal)?;
        require(ty.is_int(), "a built-in variable must hold integers")?;
        let value = if let Some(quantity) = quantity_by_dimension(built_in) {
            require(ty.length() <= 3, "there are only three dimensions")?;
            self.each_component(ty, |function, d| Ok(function.query(&format!("{quantity}_{d}"))))?
        } else {
            self.plain_built_in(built_in).ok_or_else(refusal)?
        };
        let value = self.resize(&value, ty.bits(), false);
        value.ty.expect(ty)?;
        Ok(value)
    }

    fn plain_built_in(&mut self, built_in: BuiltIn) -> Option<Value> {
        let mut library = |ty, name| self.library(ty, name, "v", &[]);
        Some(match built_in {
            BuiltIn::GlobalLinearId => library(&Type::I64, "get_global_linear_id"),
            BuiltIn::LocalInvocationIndex => library(&Type::I64, "get_local_linear_id"),
            BuiltIn::SubgroupSize => library(&Type::I32, "get_sub_group_size"),
            BuiltIn::NumSubgroups => library(&Type::I32, "get_num_sub_groups"),
            BuiltIn::NumEnqueuedSubgroups => library(&Type::I32, "get_enqueued_num_sub_groups"),
            BuiltIn::WorkDim => self.query("work_dim"),
            BuiltIn::SubgroupId => self.query("sub_group_id"),
            BuiltIn::SubgroupLocalInvocationId => self.query("sub_group_local_id"),
            BuiltIn::SubgroupMaxSize => self.query("max_sub_group_size"),
            BuiltIn::SubgroupEqMask => self.mask_built_in(1, false),
            BuiltIn::SubgroupGeMask => self.mask_built_in(-1, false),
            BuiltIn::SubgroupGtMask => self.mask_built_in(-2, false),
            BuiltIn::SubgroupLtMask => self.mask_built_in(-1, true),
            BuiltIn::SubgroupLeMask => self.mask_built_in(-2, true),
            _ => return None,
        })
    }

    fn mask_built_in(&mut self, pattern: i64, inverted: bool) -> Value {
        let mask = self.lane_mask(pattern, inverted);
        self.ballot_vector(&mask)
    }

    /// `pattern` shifted up to this work-item's bit, perhaps inverted, and cut to the sub-group.
    pub(super) fn lane_mask(&mut self, pattern: i64, inverted: bool) -> Value {
        let lane = self.query("sub_group_local_id");
        let mask = self.binary("shl", &lane.like(pattern), &lane);
        let mask = if inverted { self.binary_with("xor", &mask, -1) } else { mask };
        self.cut_to_sub_group(&mask)
    }

    /// Masks are as wide as a full sub-group, in a partial one too.
    pub(super) fn cut_to_sub_group(&mut self, mask: &Value) -> Value {
        let size = self.query("max_sub_group_size");
        let unused = self.binary("sub", &size.like(64), &size);
        let members = self.binary("lshr", &size.like(-1), &unused);
        self.binary("and", mask, &members)
    }

    /// Asks the vocabulary about the launch or the work-item.
    pub(super) fn query(&mut self, name: &str) -> Value {
        self.call(&Type::I64, &format!("__lockstep_{name}"), &[], Effects::None)
    }
}

fn quantity_by_dimension(built_in: BuiltIn) -> Option<&'static str> {
    Some(match built_in {
        BuiltIn::GlobalInvocationId => "global_id",
        BuiltIn::LocalInvocationId => "local_id",
        BuiltIn::WorkgroupId => "group_id",
        BuiltIn::GlobalSize => "global_size",
        BuiltIn::WorkgroupSize => "local_size",
        BuiltIn::EnqueuedWorkgroupSize => "enqueued_local_size",
        BuiltIn::NumWorkgroups => "num_groups",
        BuiltIn::GlobalOffset => "global_offset",
        _ => return None,
    })
}
