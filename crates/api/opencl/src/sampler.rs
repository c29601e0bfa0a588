//! Samplers, which a kernel receives as the flags that would declare them in OpenCL C.

use opencl_sys::{self as cl, cl_addressing_mode, cl_bool, cl_filter_mode};

use crate::boundary::{self, Handle, Info, Object, ObjectKind, Properties, Ref};
use crate::context::Context;
use crate::error::{Error, Result, unknown_query};

pub struct Sampler {
    normalized: bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
    properties: Vec<u64>,
    context: Ref<Context>,
}

impl ObjectKind for Sampler {
    fn invalid() -> Error {
        error!(CL_INVALID_SAMPLER, "the handle is not a live sampler")
    }
}

impl Sampler {
    fn create(
        context: Ref<Context>,
        modes @ [normalized, addressing, filter]: [u64; 3],
        properties: Vec<u64>,
    ) -> Result<Ref<Self>> {
        let addressings = cl::CL_ADDRESS_NONE.into()..=cl::CL_ADDRESS_MIRRORED_REPEAT.into();
        let filters = cl::CL_FILTER_NEAREST.into()..=cl::CL_FILTER_LINEAR.into();
        ensure!(
            normalized <= 1 && addressings.contains(&addressing) && filters.contains(&filter),
            CL_INVALID_VALUE,
            "{modes:x?} are not a truth value, an addressing mode and a filter mode"
        );
        let (normalized, addressing, filter) = (normalized == 1, addressing as u32, filter as u32);
        Ok(Object::new(Self { normalized, addressing, filter, properties, context }))
    }

    /// What a kernel receives.
    pub fn mode(&self) -> u64 {
        let (addressing, filter) =
            (self.addressing - cl::CL_ADDRESS_NONE, self.filter - cl::CL_FILTER_NEAREST);
        lockstep_module::image::sampler_mode(self.normalized, addressing, filter).into()
    }
}

pub fn clCreateSampler(
    context: Handle<Context>,
    normalized: cl_bool,
    addressing: cl_addressing_mode,
    filter: cl_filter_mode,
) -> Result<Ref<Sampler>> {
    Sampler::create(context.get()?, [normalized, addressing, filter].map(u64::from), Vec::new())
}

pub fn clCreateSamplerWithProperties(
    context: Handle<Context>,
    properties: Properties,
) -> Result<Ref<Sampler>> {
    let context = context.get()?;
    let pairs = properties.pairs();
    let mut modes = [cl::CL_TRUE, cl::CL_ADDRESS_CLAMP, cl::CL_FILTER_NEAREST].map(u64::from);
    for (name, value) in pairs.ok_or_else(|| error!(CL_INVALID_VALUE, "a property comes twice"))? {
        match u32::try_from(name) {
            Ok(cl::CL_SAMPLER_NORMALIZED_COORDS) => modes[0] = value,
            Ok(cl::CL_SAMPLER_ADDRESSING_MODE) => modes[1] = value,
            Ok(cl::CL_SAMPLER_FILTER_MODE) => modes[2] = value,
            _ => return Err(error!(CL_INVALID_VALUE, "{name:#x} is not a property of samplers")),
        }
    }
    Sampler::create(context, modes, properties.words(2).to_vec())
}

pub fn clRetainSampler(sampler: Handle<Sampler>) -> Result {
    boundary::retain(sampler)
}

pub fn clReleaseSampler(sampler: Handle<Sampler>) -> Result {
    boundary::release(sampler)
}

pub fn clGetSamplerInfo(sampler: Handle<Sampler>, name: u32) -> Result<Info> {
    let sampler = sampler.get()?;
    Ok(match name {
        cl::CL_SAMPLER_REFERENCE_COUNT => sampler.references().into(),
        cl::CL_SAMPLER_CONTEXT => sampler.context.handle().into(),
        cl::CL_SAMPLER_NORMALIZED_COORDS => sampler.normalized.into(),
        cl::CL_SAMPLER_ADDRESSING_MODE => sampler.addressing.into(),
        cl::CL_SAMPLER_FILTER_MODE => sampler.filter.into(),
        cl::CL_SAMPLER_PROPERTIES => Info::list(sampler.properties.iter().copied()),
        _ => return Err(unknown_query(name)),
    })
}
