//! The variants that are compiled before any launch is known.

use lockstep_ir::Facts;
use lockstep_llvm::{Context, Module};
use lockstep_module::Prepared;
use lockstep_simd::{Reach, Trace};
use serde::{Deserialize, Serialize};

use crate::code::{Code, Effort, Recipe};
use crate::{Error, Target, compile};

/// A kind of launch, by what is true of it. See [`Facts`].
#[allow(missing_docs)]
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Foreseen {
    pub local_size: Option<[u32; 3]>,
    pub small_grid: bool,
    pub zero_offset: bool,
    dimensions: u32,
    is_likely: bool,
}

/// The kinds of launch to compile a kernel for, the most special first. `local` is a size of group
/// that the user expects. If `is_total`, the last kind takes in every launch.
pub fn foresee(kernel: &Prepared, local: Option<[u32; 3]>, is_total: bool) -> Vec<Foreseen> {
    let required = kernel.signature().required_size;
    let any = Foreseen {
        local_size: None,
        small_grid: false,
        zero_offset: false,
        dimensions: kernel.usage().dimensions,
        is_likely: false,
    };
    let small = Foreseen { small_grid: true, is_likely: true, ..any };
    let local_size = required.or(local).or(kernel.signature().hinted_size);
    let sized = Foreseen { local_size, zero_offset: true, ..small };
    let is_sized = kernel.usage().groups && local_size.is_some_and(crate::shape::is_group);
    let kinds = [
        is_sized.then_some(sized),
        (!is_sized || required.is_none()).then_some(small),
        (is_total || is_sized && required.is_some()).then_some(any),
    ];
    kinds.into_iter().flatten().collect()
}

impl Foreseen {
    pub(crate) fn recipe(&self) -> Recipe {
        let &Self { local_size, small_grid, zero_offset, dimensions, is_likely } = self;
        let guess =
            [0, 1, 2].map(|dim| if dim < dimensions.max(1) { Reach::Long } else { Reach::One });
        Recipe {
            facts: Facts { local_size, small_grid, zero_offset, ..Facts::default() },
            copyable: Vec::new(),
            floods_cache: false,
            reach: local_size.map_or(guess, |size| size.map(|size| Reach::of(size.into()))),
            effort: if is_likely { Effort::Thorough } else { Effort::Quick },
        }
    }

    /// A module that defines a kernel's group function for these launches as `symbol`.
    pub fn module<'c>(
        &self,
        context: &'c Context,
        prepared: &Prepared,
        target: &Target,
        symbol: &str,
    ) -> Result<(Code, Module<'c>), Error> {
        let (code, kernel, group) =
            self.recipe().vectorize(prepared, target, None, &mut Trace::default())?;
        let generator = target.code_generator()?;
        Ok((code, compile::optimized(context, &kernel, &group, symbol, target, &generator)?))
    }
}
