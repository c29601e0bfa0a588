//! Entry points, with the metadata that Clang would give the same kernel.

use std::rc::Rc;

use crate::error::{Result, require};
use crate::function::{self, Parameter, Signature};
use crate::module::EntryPoint;
use crate::text::{List, Quoted, append};
use crate::translate::Translator;
use crate::types::{Space, Type};

const FLUSHING_ATTRIBUTES: &str = r#"#0 "denormal-fp-math"="preserve-sign,preserve-sign""#;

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
        self.module.decorations(entry.function).check()?;
        let modes = self.modes(entry.function)?;
        let metadata = self.argument_metadata(&entry.name, &signature)? + &modes.metadata;
        self.spend(metadata.len())?;
        let attributes = if modes.flushes_denormals { FLUSHING_ATTRIBUTES } else { "#0" };
        let head = format!("spir_kernel void {symbol}({signature}) {attributes}");
        if !with_body {
            append!(self.function_text, "\ndefine {head}{metadata} {{\n  ret void\n}}\n");
            return Ok(());
        }
        match modes.refusal {
            Some(error) => Err(error),
            None => function::define(self, entry.function, &signature, &head, &metadata),
        }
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
