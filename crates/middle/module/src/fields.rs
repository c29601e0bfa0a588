//! The map of an argument block: where it holds something other than plain numbers.
//!
//! The map is read from types. OpenCL C and SPIR-V have those in the kernel's parameters. C++ passes
//! its captures as bytes, so its front end attaches their map to the kernel as metadata.

use lockstep_llvm::{Layout, Module, Type, TypeKind, Value};

const METADATA: &str = "lockstep.fields";

/// A part of an argument block. Bytes that no field covers are numbers or padding.
#[allow(missing_docs)]
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Field {
    pub offset: u32,
    pub size: u32,
    pub kind: FieldKind,
}

/// What a field holds. Stored binaries have these numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub enum FieldKind {
    /// Bytes whose type does not say what they are: a union, or captures that came without a map.
    Opaque = 0,
    /// A pointer of the program's own.
    Pointer = 1,
    /// The address of the buffer behind a SYCL accessor.
    AccessorData = 2,
    /// What the host knows of such an accessor. No kernel follows the pointers in it.
    AccessorBinding = 3,
    /// A SYCL local accessor.
    LocalAccessor = 4,
    /// What starts with an image's format or a sampler's mode.
    Mode = 5,
}

impl FieldKind {
    const ALL: [Self; 6] = [
        Self::Opaque,
        Self::Pointer,
        Self::AccessorData,
        Self::AccessorBinding,
        Self::LocalAccessor,
        Self::Mode,
    ];

    /// Whether it is an address that a kernel may follow.
    pub fn is_address(self) -> bool {
        matches!(self, Self::Pointer | Self::AccessorData)
    }
}

impl Field {
    /// The fields of a value, in rising order. `special` knows some structs by their names.
    pub fn of_type(
        layout: Layout<'_>,
        ty: Type<'_>,
        special: &impl Fn(&str) -> Option<FieldKind>,
    ) -> Vec<Self> {
        let name = ty.struct_name().unwrap_or_default();
        let kind = match ty.kind() {
            TypeKind::Pointer(_) => Some(FieldKind::Pointer),
            _ if name.starts_with("union.") => Some(FieldKind::Opaque),
            _ => special(&name),
        };
        if let Some(kind) = kind {
            return vec![Self { offset: 0, size: layout.size(ty) as u32, kind }];
        }
        let mut fields = Vec::new();
        for index in 0..ty.member_count() {
            let inner = Self::of_type(layout, ty.member(index), special);
            if inner.is_empty() && ty.kind() != TypeKind::Struct {
                break;
            }
            let start = layout.offset(ty, index) as u32;
            fields.extend(inner.into_iter().map(|field| field.moved(start)));
        }
        fields
    }

    /// The text that attaches the map of its first parameter to a kernel's definition.
    pub fn metadata(fields: &[Self]) -> String {
        let triple = |field: &Self| {
            format!("i32 {}, i32 {}, i32 {}", field.offset, field.size, field.kind as u32)
        };
        let triples: Vec<String> = fields.iter().map(triple).collect();
        format!("!{METADATA} !{{{}}}", triples.join(", "))
    }

    /// The fields of a kernel's parameter, which has this type, from the parameter's start.
    pub(crate) fn of_param<'c>(
        module: &'c Module<'c>,
        kernel: Value<'c>,
        index: usize,
        ty: Type<'c>,
    ) -> Vec<Self> {
        let size = module.layout().size(ty) as u32;
        let attached = kernel.metadata(module.context().metadata_kind(METADATA));
        let is_bytes =
            matches!(ty.kind(), TypeKind::Array(_)) && ty.member(0).kind() == TypeKind::Int(8);
        match attached.filter(|_| index == 0) {
            Some(node) => read(node, size).unwrap_or_else(|| vec![Self::opaque(size)]),
            None if is_bytes => vec![Self::opaque(size)],
            None => Self::of_type(module.layout(), ty, &|_| None),
        }
    }

    fn opaque(size: u32) -> Self {
        Self { offset: 0, size, kind: FieldKind::Opaque }
    }

    /// The same field in something that holds its value at this distance.
    pub fn moved(self, distance: u32) -> Self {
        Self { offset: self.offset + distance, ..self }
    }

    /// The bytes that it covers.
    pub fn range(self) -> std::ops::Range<usize> {
        self.offset as usize..(self.offset + self.size) as usize
    }
}

/// Nothing if the map does not fit a parameter of this size.
fn read(node: Value<'_>, param_size: u32) -> Option<Vec<Field>> {
    let number = |item: Value<'_>| u32::try_from(item.as_unsigned()?).ok();
    let numbers = node.items().into_iter().map(number).collect::<Option<Vec<u32>>>()?;
    let field = |&[offset, size, kind]: &[u32; 3]| {
        let kind = *FieldKind::ALL.get(kind as usize)?;
        let fits = offset.checked_add(size)? <= param_size && (size == 8 || !kind.is_address());
        fits.then_some(Field { offset, size, kind })
    };
    numbers.as_chunks().0.iter().map(field).collect()
}
