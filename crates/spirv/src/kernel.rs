//! Entry points, with the metadata that Clang would give the same kernel.
//!
//! `ContractionOff` needs no handling: arithmetic is only marked as fusible where its own
//! `FPFastMathMode` says so.

use std::rc::Rc;

use spirv::{ExecutionMode, Op};

use crate::binary::Inst;
use crate::error::{Result, require, unsupported};
use crate::function::{self, Parameter, Signature};
use crate::module::EntryPoint;
use crate::text::{List, Quoted, append};
use crate::translate::Translator;
use crate::types::{Space, Type};

impl Translator<'_> {
    pub fn kernel(&mut self, entry: &EntryPoint, with_body: bool) -> Result<()> {
        let inst = self.module.definition(entry.function)?;
        let result = self.define_kernel(entry, with_body);
        result.map_err(|error| error.at(inst).in_function(entry.name.clone()))
    }

    fn define_kernel(&mut self, entry: &EntryPoint, with_body: bool) -> Result<()> {
        let signature = self.signature(entry.function)?.for_kernel();
        require(signature.result == Type::Void, "a kernel must return void")?;
        let symbol: Rc<str> = format!("@{}", Quoted(&entry.name)).into();
        self.claim(&symbol)?;
        let mut metadata = self.argument_metadata(&entry.name, &signature)?;
        let modes = self.module.execution_modes.get(&entry.function);
        let mut seen = Vec::new();
        for &offset in modes.into_iter().flatten() {
            self.spend(1)?;
            let inst = self.module.inst_at(offset)?;
            if let Some((name, node)) = self.execution_mode(inst).map_err(|e| e.at(inst))?
                && !seen.contains(&name)
            {
                seen.push(name);
                append!(metadata, " !{name} !{{{node}}}");
            }
        }
        let head = format!("spir_kernel void {symbol}");
        self.spend(metadata.len())?;
        if with_body {
            return function::define(self, entry.function, &signature, &head, &metadata);
        }
        append!(
            self.function_text,
            "\ndefine {head}({signature}) #0{metadata} {{\n  ret void\n}}\n"
        );
        Ok(())
    }

    /// The name and the operands of the metadata that a mode stands for.
    fn execution_mode(&mut self, inst: Inst) -> Result<Option<(&'static str, String)>> {
        use ExecutionMode as Mode;
        let Some(mode) = Mode::from_u32(inst.word(1)?) else { return Ok(None) };
        let mut sizes = || -> Result<String> {
            let mut sizes = Vec::new();
            for index in 2..5 {
                let word = inst.word(index)?;
                let size =
                    if inst.is(Op::ExecutionModeId) { self.integer(word)? } else { word.into() };
                require(u32::try_from(size).is_ok_and(|size| size > 0), "a size is out of range")?;
                sizes.push(format!("i32 {size}"));
            }
            Ok(sizes.join(", "))
        };
        Ok(match mode {
            Mode::LocalSize | Mode::LocalSizeId => Some(("reqd_work_group_size", sizes()?)),
            Mode::LocalSizeHint | Mode::LocalSizeHintId => Some(("work_group_size_hint", sizes()?)),
            // DPC++ writes 0 and -1 for its named sizes, which leave the choice to the device.
            Mode::SubgroupSize => match inst.word(2)? {
                0 | u32::MAX => None,
                size => Some(("intel_reqd_sub_group_size", format!("i32 {size}"))),
            },
            Mode::VecTypeHint => {
                let (code, length) = (inst.word(2)? & 0xffff, inst.word(2)? >> 16);
                let element = match code {
                    0..4 => Type::Int(8 << code),
                    4..7 => Type::Float(1 << code),
                    _ => return Ok(None),
                };
                let ty = if length > 1 { Type::vector(length, element) } else { element };
                Some(("vec_type_hint", format!("{ty} poison, i32 {}", u8::from(ty.is_int()))))
            }
            Mode::Initializer
            | Mode::Finalizer
            | Mode::RoundingModeRTZ
            | Mode::RoundingModeRTPINTEL
            | Mode::RoundingModeRTNINTEL => {
                return Err(unsupported(format!("the execution mode {mode:?}")));
            }
            _ => None,
        })
    }

    fn argument_metadata(&mut self, kernel: &str, signature: &Signature) -> Result<String> {
        let parameters = &signature.parameters;
        let (mut spaces, mut types, mut qualifiers, mut names) = (vec![], vec![], vec![], vec![]);
        for parameter in parameters {
            let (space, ty) = self.describe(parameter)?;
            let name = self.module.name(parameter.id);
            self.spend(ty.len() + name.as_ref().map_or(0, String::len))?;
            spaces.push(format!("i32 {}", space as u32));
            types.push(ty);
            qualifiers.push(self.qualifiers(parameter, space));
            names.push(name);
        }
        let noted = |kind: &str| {
            let list = self.module.argument_notes.get(&format!("{kind}.{kernel}"))?;
            Some(split_arguments(list)).filter(|list| list.len() == parameters.len())
        };
        let types = noted("kernel_arg_type").unwrap_or(types);
        let qualifiers = noted("kernel_arg_type_qual").unwrap_or(qualifiers);
        let mut text = format!(" !kernel_arg_addr_space !{{{}}}", List(&spaces));
        let access = |parameter: &Parameter| match parameter.ty {
            Type::Image(image) => image.qualifier(),
            _ => "none",
        };
        text += &strings("kernel_arg_access_qual", parameters.iter().map(access));
        text += &strings("kernel_arg_type", &types);
        text += &strings("kernel_arg_base_type", &types);
        text += &strings("kernel_arg_type_qual", &qualifiers);
        if let Some(names) = names.into_iter().collect::<Option<Vec<_>>>() {
            text += &strings("kernel_arg_name", &names);
        }
        Ok(text)
    }

    /// A parameter's address space and its type in OpenCL C.
    fn describe(&mut self, parameter: &Parameter) -> Result<(Space, String)> {
        match (&parameter.by_value, &parameter.ty) {
            (Some(ty), _) => Ok((Space::Private, self.source_type(ty))),
            (None, Type::Pointer(space, Some(pointee))) => {
                let pointee = self.ty(*pointee)?;
                Ok((*space, self.source_type(&pointee) + "*"))
            }
            (None, ty @ Type::Image(_)) => Ok((Space::Global, self.source_type(ty))),
            (None, ty) => Ok((Space::Private, self.source_type(ty))),
        }
    }

    fn qualifiers(&self, parameter: &Parameter, space: Space) -> String {
        let said = self.module.decorations(parameter.id);
        let all = [
            (said.no_alias, "restrict"),
            (said.no_write || space == Space::Constant, "const"),
            (said.volatile, "volatile"),
        ];
        let words = all.iter().filter(|(holds, _)| *holds && space != Space::Private);
        words.map(|(_, word)| *word).collect::<Vec<_>>().join(" ")
    }

    fn source_type(&self, ty: &Type) -> String {
        match ty {
            Type::Image(image) => image.stem() + "_t",
            Type::Sampler => "sampler_t".into(),
            Type::Int(1) => "bool".into(),
            Type::Int(8) => "char".into(),
            Type::Int(16) => "short".into(),
            Type::Int(32) => "int".into(),
            Type::Int(64) => "long".into(),
            Type::Pointer(..) => "void*".into(),
            Type::Vector(length, element) => format!("{}{length}", self.source_type(element)),
            Type::Array(length, element) => format!("{}[{length}]", self.source_type(element)),
            Type::Struct(record) => match self.module.name(record.id) {
                Some(name) => name.replacen('.', " ", 1),
                None => "struct".into(),
            },
            _ => ty.to_string(),
        }
    }
}

fn strings(name: &str, items: impl IntoIterator<Item: AsRef<str>>) -> String {
    let items: Vec<_> = items.into_iter().map(|s| format!("!{}", Quoted(s.as_ref()))).collect();
    format!(" !{name} !{{{}}}", List(&items))
}

/// Splits a list in which a comma ends each item, and template arguments have commas too.
fn split_arguments(list: &str) -> Vec<String> {
    let mut depth = 0;
    let ends_item = |letter| {
        depth += i32::from(letter == '<') - i32::from(letter == '>');
        letter == ',' && depth == 0
    };
    list.split_terminator(ends_item).map(String::from).collect()
}
