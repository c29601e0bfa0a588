//! What the host needs to know to launch a kernel.
//!
//! The argument block holds each parameter at its offset: a pointer as its address, a value as its
//! bytes, and a local pointer as the `u64` offset of its memory within the launch's local arguments.
//! Images and samplers are as [`crate::image`] says.

use lockstep_ir::Language;
use lockstep_llvm::{Module, TypeKind, Value};

use crate::image::Descriptor;
use crate::pointee::{CONSTANT, LOCAL};
use crate::sub_groups::STORED_SIZE;
use crate::{Cause, DEFAULT_SUB_GROUP_SIZE, Error, Field, chosen_sub_group_size};

/// The alignment of the argument block, and of each local argument.
pub const ARGUMENT_ALIGN: u32 = 128;

/// The most local memory that a launch may use.
pub const MAX_LOCAL_BYTES: u64 = 1 << 20;

const MAX_ARGUMENT_BYTES: u64 = 1 << 24;

/// The attribute of a kernel that flushes denormal numbers to zero, and its text.
pub const FLUSHING: (&str, &str) = ("denormal-fp-math", "preserve-sign,preserve-sign");

/// A kernel's parameters and launch requirements.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Signature {
    /// The name that the host knows.
    pub name: String,
    /// The parameters in order.
    pub params: Vec<Param>,
    /// The size of the argument block.
    pub argument_bytes: u32,
    /// The map of the argument block, in rising order. It leaves out local pointers, images and
    /// samplers, which are always parameters of their own.
    pub fields: Vec<Field>,
    /// The only group size that the kernel runs with.
    pub required_size: Option<[u32; 3]>,
    /// It was compiled for launches whose local size divides their global size.
    pub uniform_groups: bool,
    /// The group size that the kernel expects.
    pub hinted_size: Option<[u32; 3]>,
    /// The sub-group size that the kernel asks for.
    pub required_sub_group_size: Option<u32>,
    /// The only number of sub-groups that a group may have.
    pub required_sub_groups: Option<u32>,
    /// Denormal numbers are taken for zero, and become zero.
    pub flushes_denormals: bool,
    /// The sub-group size that it gets: on the CPU, unless it is prepared for another device.
    pub sub_group_size: u32,
    /// The kernel or the user has named that size, so it holds on every device.
    pub is_sub_group_size_fixed: bool,
    /// It is ESIMD: each work-item is a thread of vector code, and a sub-group of its own.
    pub is_explicit: bool,
    /// The kernel's attributes, as OpenCL C spells them.
    pub attributes: String,
}

/// One parameter, and its place in the argument block.
#[allow(missing_docs)]
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Param {
    pub kind: ParamKind,
    pub offset: u32,
    pub size: u32,
    pub info: Option<ArgInfo>,
    /// Its elements, if it is a scalar or a vector.
    pub number: Option<Number>,
}

/// A type of number that C has too.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Number {
    pub is_float: bool,
    pub bytes: u32,
}

impl Param {
    /// The alignment that its place has.
    pub(crate) fn align(&self) -> u32 {
        1 << (self.offset | ARGUMENT_ALIGN).trailing_zeros()
    }
}

/// What the host passes for a parameter.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum ParamKind {
    Global,
    Constant,
    Local,
    Value,
    Image,
    Sampler,
}

/// How the source declares a parameter.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct ArgInfo {
    /// Its name.
    pub name: String,
    /// Its type, such as `float*`.
    pub type_name: String,
    /// `none`, `read_only`, `write_only` or `read_write`.
    pub access: String,
    /// Any of `const`, `restrict` and `volatile`, with spaces between.
    pub qualifiers: String,
}

impl Signature {
    /// The sub-group size that it gets on a device where this one is usual.
    pub fn sub_group_size_for(&self, usual: u32) -> u32 {
        if self.is_sub_group_size_fixed { self.sub_group_size } else { usual }
    }

    /// Whether a kernel of a device module is ESIMD.
    pub fn is_explicit<'c>(module: &'c Module<'c>, kernel: Value<'c>) -> bool {
        kernel.metadata(module.context().metadata_kind("lockstep.explicit")).is_some()
    }

    pub(crate) fn new<'c>(module: &'c Module<'c>, kernel: Value<'c>) -> Result<Self, Error> {
        let name = kernel.name();
        let refuse = |cause| Error::in_kernel(&name, cause);
        let items = |kind: &str| {
            let node = kernel.metadata(module.context().metadata_kind(kind));
            node.map(Value::items).unwrap_or_default()
        };
        let size = |kind: &str| {
            let sizes = items(kind);
            let size = |dim: usize| sizes.get(dim).and_then(|size| size.as_unsigned());
            size(0).map(|_| [0, 1, 2].map(|dim| size(dim).unwrap_or(1) as u32))
        };
        let required_sub_group_size = size("intel_reqd_sub_group_size").map(|[size, ..]| size);
        let is_explicit = Self::is_explicit(module, kernel);
        let chosen = chosen_sub_group_size()?.filter(|_| Language::of(&name) != Language::Cuda);
        let named = required_sub_group_size.or(chosen);
        let fixed = if is_explicit { Some(1) } else { named };
        let stored = size(STORED_SIZE).map(|[size, ..]| size);
        let sub_group_size = fixed.or(stored).unwrap_or(DEFAULT_SUB_GROUP_SIZE);
        if !sub_group_size.is_power_of_two() || sub_group_size > 64 {
            return Err(refuse(Cause::SubGroupSize(sub_group_size.into())));
        }

        let columns = ["name", "type", "access_qual", "type_qual"];
        let columns = columns.map(|column| items(&format!("kernel_arg_{column}")));
        let (mut params, mut fields, mut end) = (Vec::new(), Vec::new(), 0u64);
        for (index, param) in kernel.params().enumerate() {
            let text = |column: usize| columns[column].get(index).and_then(|item| item.as_string());
            let info = text(0).zip(text(1)).map(|(name, type_name)| ArgInfo {
                name,
                type_name,
                access: text(2).unwrap_or_else(|| "none".into()),
                qualifiers: text(3).unwrap_or_default(),
            });
            let by_value = kernel.by_value_type(index as u32);
            let ty = by_value.unwrap_or(param.ty());
            let stated_align = by_value.and(kernel.param_align(index as u32));
            if !ty.is_sized() {
                return Err(refuse(Cause::unsupported(param)));
            }
            let kind = match by_value {
                Some(_) => ParamKind::Value,
                None => param_kind(param),
            };
            let align = module.layout().align(ty).max(stated_align.unwrap_or(1));
            // A kernel makes its own copy of a parameter that needs more alignment than the block has.
            let offset = end.next_multiple_of(align.min(ARGUMENT_ALIGN).into());
            let size = match kind {
                ParamKind::Image => Descriptor::BYTES.into(),
                _ => module.layout().size(ty),
            };
            end = offset.saturating_add(size);
            if end > MAX_ARGUMENT_BYTES {
                let limit = MAX_ARGUMENT_BYTES;
                return Err(refuse(Cause::Limit { what: "bytes of arguments", limit }));
            }
            if kind != ParamKind::Local {
                let own = Field::of_param(module, kernel, index, ty);
                fields.extend(own.into_iter().map(|field| field.moved(offset as u32)));
            }
            let number = match ty.scalar().kind() {
                TypeKind::Int(bits @ (8 | 16 | 32 | 64)) | TypeKind::Float(bits) => {
                    let is_float = ty.scalar().kind() == TypeKind::Float(bits);
                    Some(Number { is_float, bytes: bits / 8 })
                }
                _ => None,
            };
            params.push(Param { kind, offset: offset as u32, size: size as u32, info, number });
        }

        let sizes = ["reqd_work_group_size", "work_group_size_hint"];
        let attributes: Vec<_> = sizes
            .iter()
            .map(|kind| size(kind).map(|[x, y, z]| format!("{kind}({x},{y},{z})")))
            .chain([vector_hint(&items("vec_type_hint"))])
            .chain([required_sub_group_size.map(|n| format!("intel_reqd_sub_group_size({n})"))])
            .flatten()
            .collect();
        let [required_size, hinted_size] = sizes.map(size);
        let has_attribute = |(name, text)| kernel.attribute_text(name).as_deref() == Some(text);
        Ok(Self {
            name,
            params,
            argument_bytes: end as u32,
            fields,
            required_size,
            uniform_groups: has_attribute(("uniform-work-group-size", "true")),
            hinted_size,
            required_sub_group_size,
            required_sub_groups: size("lockstep.sub_groups").map(|[count, ..]| count),
            flushes_denormals: has_attribute(FLUSHING),
            sub_group_size,
            is_sub_group_size_fixed: fixed.is_some(),
            is_explicit,
            attributes: attributes.join(" "),
        })
    }
}

fn param_kind(param: Value<'_>) -> ParamKind {
    let is_handle = |name: &str| param.ty().to_string().contains(name);
    match param.ty().kind() {
        TypeKind::Handle if is_handle("spirv.Image") => ParamKind::Image,
        TypeKind::Handle if is_handle("spirv.Sampler") => ParamKind::Sampler,
        TypeKind::Pointer(LOCAL) => ParamKind::Local,
        TypeKind::Pointer(CONSTANT) => ParamKind::Constant,
        TypeKind::Pointer(_) => ParamKind::Global,
        _ => ParamKind::Value,
    }
}

/// The hint is a value of the type, and whether it is signed.
fn vector_hint(items: &[Value<'_>]) -> Option<String> {
    let [example, signed] = items else { return None };
    let element = match example.ty().scalar().kind() {
        TypeKind::Int(8) => "char",
        TypeKind::Int(16) => "short",
        TypeKind::Int(32) => "int",
        TypeKind::Int(64) => "long",
        TypeKind::Float(16) => "half",
        TypeKind::Float(32) => "float",
        TypeKind::Float(64) => "double",
        _ => return None,
    };
    let is_int = matches!(example.ty().scalar().kind(), TypeKind::Int(_));
    let sign = if is_int && signed.as_unsigned() == Some(0) { "u" } else { "" };
    Some(match example.ty().kind() {
        TypeKind::Vector(len) => format!("vec_type_hint({sign}{element}{len})"),
        _ => format!("vec_type_hint({sign}{element})"),
    })
}
