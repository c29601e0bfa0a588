//! Unoptimized machine code that runs one work-item, for a debugger.

use std::ops::Range;

use lockstep_llvm::jit::Loaded;
use lockstep_llvm::{Context, Output};
use lockstep_module::Prepared;
use lockstep_module::stepwise::{START, Stepwise, Stop, WORK_ITEM};

use crate::text::denormals;
use crate::{Error, Target, image};

/// `void (function, its operand, i64, i64)`, which calls that in the kernel's floating-point mode.
const AROUND: &str = "lockstep.around";

/// A [`Stepwise`] kernel that is ready to run. Each field but the stops has addresses.
#[allow(missing_docs)]
pub struct StepwiseCode {
    pub start: usize,
    pub around: usize,
    pub work_item: usize,
    pub locals: Vec<Range<usize>>,
    pub stops: Vec<Stop>,
    _loaded: Loaded,
}

impl StepwiseCode {
    /// `variables` is the address of the program's block.
    pub fn new(prepared: &Prepared, variables: usize, target: &Target) -> Result<Self, Error> {
        let Stepwise { modules, stops, locals } = prepared.stepwise(variables as u64)?;
        let (context, generator) = (Context::new(), target.code_generator()?);
        let mut module = context.empty_module();
        generator.configure(&mut module);
        for text in modules.into_iter().chain([around(prepared, target)]) {
            let mut part = context.parse_text(&text)?;
            generator.configure(&mut part);
            module.link(part)?;
        }
        module.verify()?;
        let object = generator.emit(&mut module, Output::Object)?;
        let mut loaded = Loaded::new(&object, START)?;
        image::describe(&mut loaded, &object);
        let place =
            |(name, size): (String, u64)| loaded.find(&name).map(|at| at..at + size as usize);
        Ok(Self {
            start: loaded.address(),
            around: loaded.find(AROUND)?,
            work_item: loaded.find(WORK_ITEM)?,
            locals: locals.into_iter().map(place).collect::<Result<_, _>>()?,
            stops,
            _loaded: loaded,
        })
    }
}

fn around(prepared: &Prepared, target: &Target) -> String {
    let calling = |name: &str| {
        format!(
            "define void @{name}(ptr %function, ptr %operand, i64, i64) uwtable {{\ncall void %function(ptr %operand)\nret void\n}}\n"
        )
    };
    match prepared.signature().flushes_denormals {
        true => {
            calling("lockstep.flushing")
                + &denormals::wrapper(AROUND, "lockstep.flushing", target.is_arm())
        }
        false => calling(AROUND),
    }
}
