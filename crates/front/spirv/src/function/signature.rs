//! Parameters and calls. Of the parameter attributes, only those that LLVM cannot infer are kept.

use std::fmt;
use std::rc::Rc;

use spirv::Op;

use super::{Function, Operation};
use crate::binary::Id;
use crate::error::{Result, malformed, require};
use crate::text::{List, Value, append};
use crate::translate::Translator;
use crate::types::{Space, Type};

/// It displays as a list of parameters.
pub(crate) struct Signature {
    pub result: Type,
    pub parameters: Vec<Parameter>,
}

#[derive(Clone)]
pub(crate) struct Parameter {
    pub id: Id,
    name: String,
    pub ty: Type,
    /// The type of the copy that a `byval` pointer points to.
    pub by_value: Option<Type>,
    /// Whether the body expects the copy itself, not the pointer.
    loaded: bool,
    attributes: String,
}

impl Signature {
    /// The signature as a kernel has it, with every aggregate behind a `byval` pointer.
    pub fn for_kernel(&self) -> Self {
        let adapt = |parameter: &Parameter| match &parameter.ty {
            ty if ty.is_aggregate() => Parameter {
                ty: Type::Pointer(Space::Private, None),
                by_value: Some(ty.clone()),
                loaded: true,
                attributes: format!(" byval({ty}) align {}", ty.layout().align),
                ..parameter.clone()
            },
            _ => parameter.clone(),
        };
        Self {
            result: self.result.clone(),
            parameters: self.parameters.iter().map(adapt).collect(),
        }
    }
}

impl fmt::Display for Signature {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        List(&self.parameters).fmt(f)
    }
}

impl fmt::Display for Parameter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{}{} {}", self.ty, self.attributes, self.name)
    }
}

impl Translator<'_> {
    pub fn signature(&mut self, function: Id) -> Result<Rc<Signature>> {
        if let Some(signature) = self.signatures.get(&function) {
            return Ok(signature.clone());
        }
        let module = self.module;
        let inst = module.definition(function)?;
        if !inst.is(Op::Function) {
            return Err(malformed(format!("%{function} is an {}, not a function", inst.name())));
        }
        let mut signature = Signature { result: self.ty(inst.word(0)?)?, parameters: Vec::new() };
        let head = module.body(function).take_while(|inst| !inst.is(Op::Label));
        for inst in head.filter(|inst| inst.is(Op::FunctionParameter)) {
            let parameter = inst.word(1).and_then(|id| self.parameter(id, inst.word(0)?));
            signature.parameters.push(parameter.map_err(|error| error.at(inst))?);
        }
        let signature = Rc::new(signature);
        self.signatures.insert(function, signature.clone());
        Ok(signature)
    }

    fn parameter(&mut self, id: Id, ty: Id) -> Result<Parameter> {
        let (ty, said) = (self.sized_type(ty)?, self.module.decorations(id));
        said.check()?;
        let (mut attributes, mut by_value) = (String::new(), None);
        if let Type::Pointer(..) = ty {
            let mut align = self.stated_alignment(id)?.map(u64::from);
            if said.by_value {
                let pointee = self.pointee(&ty)?;
                require(pointee.layout().size >> 32 == 0, "a by-value parameter is too large")?;
                append!(attributes, " byval({pointee})");
                align = align.or(Some(pointee.layout().align));
                by_value = Some(pointee);
            } else if said.no_alias {
                attributes.push_str(" noalias");
            }
            if let Some(align) = align {
                append!(attributes, " align {align}");
            }
        }
        let name = self.module.local_name(id);
        let parameter = Parameter { id, name, ty, by_value, loaded: false, attributes };
        self.spend(parameter.to_string().len())?;
        Ok(parameter)
    }
}

impl<'m> Function<'_, 'm> {
    pub(super) fn receive(&mut self, signature: &Signature) -> Result<()> {
        for parameter in &signature.parameters {
            let mut value = Value::new(parameter.ty.clone(), parameter.name.clone());
            if let Some(ty) = parameter.by_value.as_ref().filter(|_| parameter.loaded) {
                value = self.on_entry(|function| function.load(ty, &value));
            }
            self.define(parameter.id, value)?;
        }
        Ok(())
    }

    pub(super) fn function_call(&mut self, call: &Operation<'m>) -> Result<Value> {
        let callee = call.args.word(0)?;
        let signature = self.unit.signature(callee)?;
        let count = signature.parameters.len();
        require(call.args.operands.len() == count + 1, "the number of arguments is wrong")?;
        let mut arguments = Vec::new();
        for (index, Parameter { ty, attributes, .. }) in (1..).zip(&signature.parameters) {
            let value = self.typed(call.args, index, ty)?;
            self.unit.spend(value.name.len())?;
            arguments.push(format!("{ty}{attributes} {}", value.name));
        }
        let (result, symbol) = (&signature.result, self.unit.symbol(callee)?);
        Ok(self.compute(
            result,
            format_args!("call spir_func {result} {symbol}({})", List(&arguments)),
        ))
    }
}
