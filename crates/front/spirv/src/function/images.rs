//! Image instructions, as calls to OpenCL C's image functions.
//!
//! Images have one level, so the operands that choose a level are ignored. Whether integers are
//! signed is left to the image's format.

use spirv::Op;

use super::builder::Effects;
use super::{Function, Operation};
use crate::binary::Inst;
use crate::error::{Result, malformed, require};
use crate::image::{Image, sampler_mode};
use crate::text::Value;
use crate::types::Type;

/// OpenCL numbers channel orders and data types as SPIR-V does, but from these.
const FIRST_ORDER: u32 = 0x10b0;
const FIRST_DATA_TYPE: u32 = 0x10d0;

impl<'m> Function<'_, 'm> {
    pub(super) fn image_operation(&mut self, operation: &Operation<'m>) -> Result<Value> {
        let Operation { op, ty, args, .. } = operation;
        match op {
            Op::ConstantSampler => {
                let (addressing, filter) = (args.word(0)?, args.word(2)?);
                require(addressing <= 4 && filter <= 1, "a mode of the sampler is unknown")?;
                let mode = sampler_mode(args.word(1)? != 0, addressing, filter);
                let mode = Value::new(Type::I32, mode.to_string());
                let name = "__translate_sampler_initializer";
                Ok(self.call(&Type::Sampler, name, &[&mode], Effects::None))
            }
            Op::SampledImage => {
                let (image, handle) = self.image(*args)?;
                let (ty, sampler) = (Type::Sampled(image), self.typed(*args, 1, &Type::Sampler)?);
                let pair = self.compute(&ty, format_args!("insertvalue {ty} poison, {handle}, 0"));
                Ok(self.compute(&ty, format_args!("insertvalue {pair}, {sampler}, 1")))
            }
            Op::Image => Ok(self.sampled_image(*args)?.1),
            Op::ImageSampleExplicitLod => {
                let (image, handle, sampler) = self.sampled_image(*args)?;
                self.read_image(operation, image, &[&handle, &sampler])
            }
            Op::SubgroupImageBlockReadINTEL => self.image_block(*args, Some(ty)),
            Op::ImageRead => {
                let (image, handle) = self.image(*args)?;
                self.read_image(operation, image, &[&handle])
            }
            _ => {
                require(ty.is_int(), "the result is not an integer")?;
                self.query_image(operation)
            }
        }
    }

    pub(super) fn write_image(&mut self, inst: Inst<'m>) -> Result<()> {
        let (image, handle) = self.image(inst)?;
        let (at, texel) = (self.int(inst, 1)?, self.operand(inst, 2)?);
        let at = self.coordinates(image, &at)?;
        let (suffix, colour) = colour_type(image, &texel.ty)?;
        let texel = self.reshape(&texel, &colour)?;
        // A vector type that comes again is named by its place.
        let colour = if colour == at.ty { "S0_".into() } else { mangled(&colour) };
        let parameters = [image.mangled(), mangled(&at.ty), colour].concat();
        let name = format!("write_image{suffix}");
        self.library(&Type::Void, &name, &parameters, &[&handle, &at, &texel]);
        Ok(())
    }

    /// Intel's block read, which gives a `result`, or its block write.
    pub(super) fn image_block(&mut self, args: Inst<'m>, result: Option<&Type>) -> Result<Value> {
        let (image, handle) = self.image(args)?;
        let at = self.typed(args, 1, &Type::vector(2, Type::I32))?;
        let data = if result.is_none() { Some(self.int(args, 2)?) } else { None };
        let ty = data.as_ref().map(|data| &data.ty).or(result).unwrap_or(&Type::Void);
        let (suffix, code) = match ty.element() {
            Type::Int(8) => ("uc", 'h'),
            Type::Int(16) => ("us", 't'),
            Type::Int(32) => ("ui", 'j'),
            Type::Int(64) => ("ul", 'm'),
            _ => return Err(malformed(format!("a block cannot have the type {ty}"))),
        };
        let (suffix, code) = match ty.length() {
            1 => (suffix.to_owned(), code.to_string()),
            length => (format!("{suffix}{length}"), format!("Dv{length}_{code}")),
        };
        let place = image.mangled() + "Dv2_i";
        Ok(match &data {
            None => {
                let name = format!("intel_sub_group_block_read_{suffix}");
                self.library(ty, &name, &place, &[&handle, &at])
            }
            Some(data) => {
                let name = format!("intel_sub_group_block_write_{suffix}");
                self.library(&Type::Void, &name, &(place + &code), &[&handle, &at, data])
            }
        })
    }

    /// `handles` are the image, and the sampler if there is one.
    fn read_image(
        &mut self,
        read: &Operation<'m>,
        image: Image,
        handles: &[&Value],
    ) -> Result<Value> {
        let is_sampled = handles.len() == 2;
        let fits = |ty: &Type| ty.is_int() || is_sampled && *ty.element() == Type::Float(32);
        let at = self.checked(read.args, 1, fits, "a coordinate")?;
        let at = self.coordinates(image, &at)?;
        let (suffix, colour) = colour_type(image, &read.ty)?;
        let sampler = if is_sampled { "11ocl_sampler" } else { "" };
        let parameters = [&image.mangled(), sampler, &mangled(&at.ty)].concat();
        let name = format!("read_image{suffix}");
        let colour = self.library(&colour, &name, &parameters, &[handles, &[&at]].concat());
        self.reshape(&colour, &read.ty)
    }

    fn query_image(
        &mut self,
        &Operation { op, ref ty, args, .. }: &Operation<'m>,
    ) -> Result<Value> {
        let (image, handle) = self.image(args)?;
        let sizes = ["width", "height", "depth"].into_iter().take(image.dims() as usize);
        let (names, first): (Vec<_>, _) = match op {
            Op::ImageQueryFormat => (vec!["channel_data_type"], FIRST_DATA_TYPE),
            Op::ImageQueryOrder => (vec!["channel_order"], FIRST_ORDER),
            _ => (sizes.chain(image.is_array.then_some("array_size")).collect(), 0),
        };
        require(ty.length() as usize == names.len(), "the result has the wrong length")?;
        self.each_component(ty, |function, index| {
            let name = names[index as usize];
            let given = if name == "array_size" { Type::I64 } else { Type::I32 };
            let name = format!("get_image_{name}");
            let answer = function.library(&given, &name, &image.mangled(), &[&handle]);
            let answer = function.binary_with("sub", &answer, first);
            Ok(function.resize(&answer, ty.bits(), false))
        })
    }

    /// The first operand, which is an image.
    fn image(&mut self, args: Inst<'m>) -> Result<(Image, Value)> {
        match self.operand(args, 0)? {
            handle @ Value { ty: Type::Image(image), .. } => Ok((image, handle)),
            other => Err(malformed(format!("{} is not an image", other.ty))),
        }
    }

    /// The image and the sampler of the first operand.
    fn sampled_image(&mut self, args: Inst<'m>) -> Result<(Image, Value, Value)> {
        let pair = self.operand(args, 0)?;
        let Type::Sampled(image) = pair.ty else {
            return Err(malformed(format!("{} is not a sampled image", pair.ty)));
        };
        let handle = self.compute(&Type::Image(image), format_args!("extractvalue {pair}, 0"));
        Ok((image, handle, self.compute(&Type::Sampler, format_args!("extractvalue {pair}, 1"))))
    }

    /// Coordinates in the type that OpenCL C has for them.
    fn coordinates(&mut self, image: Image, at: &Value) -> Result<Value> {
        let axes = image.dims() + u32::from(image.is_array);
        require(at.ty.length() >= axes, "there are too few coordinates")?;
        let at = if at.ty.is_int() { self.resize(at, 32, true) } else { at.clone() };
        let element = at.ty.element().clone();
        let ty = if axes == 1 { element } else { Type::vector(axes.next_power_of_two(), element) };
        self.reshape(&at, &ty)
    }

    /// Cuts a value to the length of `ty`, or repeats its last component.
    fn reshape(&mut self, value: &Value, ty: &Type) -> Result<Value> {
        if value.ty == *ty {
            return Ok(value.clone());
        }
        let last = value.ty.length() - 1;
        self.each_component(ty, |function, index| Ok(function.component(value, index.min(last))))
    }
}

/// The suffix of the functions for a texel, and the type of their colours.
fn colour_type(image: Image, texel: &Type) -> Result<(char, Type)> {
    let element = texel.element().clone();
    match element {
        Type::Float(32) if image.is_depth => Ok(('f', element)),
        Type::Float(32) => Ok(('f', Type::vector(4, element))),
        Type::Float(16) if !image.is_depth => Ok(('h', Type::vector(4, element))),
        Type::Int(32) if !image.is_depth => Ok(('i', Type::vector(4, element))),
        _ => Err(malformed(format!("{texel} is not a texel of this image"))),
    }
}

fn mangled(ty: &Type) -> String {
    match ty {
        Type::Vector(length, element) => format!("Dv{length}_{}", mangled(element)),
        Type::Float(16) => "Dh".into(),
        Type::Float(_) => "f".into(),
        _ => "i".into(),
    }
}
