//! SPIR-V types as LLVM types. A pointer keeps only the id of its pointee, so the one legal kind
//! of cycle is never followed, and any other runs into the limit on nesting.

use std::fmt;
use std::rc::Rc;

use spirv::{Op, StorageClass};

use crate::binary::{Id, Inst};
use crate::error::{Result, enumerant, malformed, require, unsupported, within_limit};
use crate::image::{Image, SAMPLER};
use crate::limits;
use crate::text::{List, append};
use crate::translate::Translator;

/// An address space of the device module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Space {
    Private = 0,
    Global = 1,
    Constant = 2,
    Local = 3,
    Generic = 4,
}

impl Space {
    pub fn of(class: u32) -> Result<Self> {
        use StorageClass as Class;
        Ok(match Class::from_u32(class) {
            Some(Class::Function | Class::Private | Class::Input) => Self::Private,
            Some(Class::CrossWorkgroup | Class::DeviceOnlyALTERA | Class::HostOnlyALTERA) => {
                Self::Global
            }
            Some(Class::UniformConstant) => Self::Constant,
            Some(Class::Workgroup) => Self::Local,
            Some(Class::Generic) => Self::Generic,
            other => {
                return Err(unsupported(format!("the storage class {}", enumerant(other, class))));
            }
        })
    }
}

/// Two types are equal when LLVM would hold them to be.
#[derive(Clone)]
pub(crate) enum Type {
    Void,
    /// `bool` is the integer of one bit.
    Int(u32),
    Float(u32),
    Pointer(Space, Option<Id>),
    Vector(u32, Rc<Type>),
    Array(u64, Rc<Type>),
    Struct(Rc<Struct>),
    Image(Image),
    Sampler,
    /// An image with a sampler.
    Sampled(Image),
}

pub(crate) struct Struct {
    pub id: Id,
    pub packed: bool,
    pub members: Vec<Type>,
    layout: Layout,
}

#[derive(Clone, Copy)]
pub(crate) struct Layout {
    pub size: u64,
    pub align: u64,
    depth: u64,
}

impl Type {
    pub const BOOL: Self = Self::Int(1);
    pub const I8: Self = Self::Int(8);
    pub const I32: Self = Self::Int(32);
    pub const I64: Self = Self::Int(64);
    pub const HALF: Self = Self::Float(16);

    pub fn vector(length: u32, element: Self) -> Self {
        Self::Vector(length, Rc::new(element))
    }

    /// A vector's component type; any other type is its own.
    pub fn element(&self) -> &Self {
        if let Self::Vector(_, element) = self { element } else { self }
    }

    pub fn length(&self) -> u32 {
        if let Self::Vector(length, _) = self { *length } else { 1 }
    }

    /// The same shape with another component type.
    pub fn with_element(&self, element: Self) -> Self {
        if let Self::Vector(length, _) = self { Self::vector(*length, element) } else { element }
    }

    /// The same shape with integer components of the same width.
    pub fn as_int(&self) -> Self {
        self.with_element(Self::Int(self.bits()))
    }

    /// The width of a component, or 0 if the type has none.
    pub fn bits(&self) -> u32 {
        match self.element() {
            Self::Int(bits) | Self::Float(bits) => *bits,
            Self::Pointer(..) => 64,
            _ => 0,
        }
    }

    /// The significant bits of a float component, counting the hidden one.
    pub fn precision(&self) -> u32 {
        match self.bits() {
            16 => 11,
            32 => 24,
            _ => 53,
        }
    }

    pub fn is_int(&self) -> bool {
        matches!(self.element(), Self::Int(_))
    }

    pub fn is_float(&self) -> bool {
        matches!(self.element(), Self::Float(_))
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.element(), Self::Pointer(..))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_aggregate(&self) -> bool {
        matches!(self, Self::Array(..) | Self::Struct(_))
    }

    pub fn member_count(&self) -> u64 {
        match self {
            Self::Vector(length, _) => (*length).into(),
            Self::Array(length, _) => *length,
            Self::Struct(record) => record.members.len() as u64,
            _ => 0,
        }
    }

    pub fn member(&self, index: u64) -> Result<&Self> {
        match self {
            Self::Vector(_, element) | Self::Array(_, element) if index < self.member_count() => {
                Ok(element)
            }
            Self::Struct(record) if index < self.member_count() => {
                Ok(&record.members[index as usize])
            }
            _ => Err(malformed(format!("the type {self} has no member {index}"))),
        }
    }

    /// One step of an access chain: the type that LLVM wants for the index, and the type reached.
    pub fn step(&self, known_index: Option<u64>) -> Result<(Self, Self)> {
        match (self, known_index) {
            (Self::Vector(_, element) | Self::Array(_, element), _) => {
                Ok((Self::I64, (**element).clone()))
            }
            (_, Some(index)) => Ok((Self::I32, self.member(index)?.clone())),
            (_, None) => Err(malformed(format!("an index into {self} must be constant"))),
        }
    }

    pub fn expect(&self, wanted: &Self) -> Result<()> {
        if self == wanted {
            return Ok(());
        }
        Err(malformed(format!("a value has the type {self} where {wanted} is needed")))
    }

    /// The layout that the `spir64` data layout gives.
    pub fn layout(&self) -> Layout {
        let size = (u64::from(self.bits()) * u64::from(self.length())).div_ceil(8);
        let align = match self {
            Self::Array(length, element) => {
                let Layout { size, align, depth } = element.layout();
                return Layout { size: size.saturating_mul(*length), align, depth: depth + 1 };
            }
            Self::Struct(record) => return record.layout,
            Self::Image(_) | Self::Sampler => return Layout { size: 8, align: 8, depth: 0 },
            Self::Sampled(_) => return Layout { size: 16, align: 8, depth: 1 },
            Self::Vector(..) => size.next_power_of_two(),
            _ => size.next_power_of_two().min(8),
        };
        Layout { size: size.next_multiple_of(align), align, depth: 0 }
    }
}

impl PartialEq for Type {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Void, Self::Void) | (Self::Sampler, Self::Sampler) => true,
            (Self::Image(a), Self::Image(b)) | (Self::Sampled(a), Self::Sampled(b)) => a == b,
            (Self::Int(a), Self::Int(b)) | (Self::Float(a), Self::Float(b)) => a == b,
            (Self::Pointer(a, _), Self::Pointer(b, _)) => a == b,
            (Self::Vector(n, a), Self::Vector(m, b)) => n == m && a == b,
            (Self::Array(n, a), Self::Array(m, b)) => n == m && a == b,
            (Self::Struct(a), Self::Struct(b)) => a.id == b.id,
            _ => false,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Void => f.write_str("void"),
            Self::Int(bits) => write!(f, "i{bits}"),
            Self::Float(16) => f.write_str("half"),
            Self::Float(32) => f.write_str("float"),
            Self::Float(_) => f.write_str("double"),
            Self::Pointer(Space::Private, _) => f.write_str("ptr"),
            Self::Pointer(space, _) => write!(f, "ptr addrspace({})", *space as u32),
            Self::Vector(length, element) => write!(f, "<{length} x {element}>"),
            Self::Array(length, element) => write!(f, "[{length} x {element}]"),
            Self::Struct(record) => write!(f, "%struct.{}", record.id),
            Self::Image(image) => image.fmt(f),
            Self::Sampler => f.write_str(SAMPLER),
            Self::Sampled(image) => write!(f, "{{ {image}, {SAMPLER} }}"),
        }
    }
}

impl Translator<'_> {
    pub fn ty(&mut self, id: Id) -> Result<Type> {
        if let Some(ty) = self.types.get(&id) {
            return Ok(ty.clone());
        }
        let inst = self.module.definition(id)?;
        if !inst.op().is_some_and(Op::is_type) {
            return Err(malformed(format!("%{id} is an {}, not a type", inst.name())));
        }
        let ty = self.nested(|unit| unit.read_type(id, inst)).map_err(|error| error.at(inst))?;
        self.types.insert(id, ty.clone());
        Ok(ty)
    }

    /// A type that values can have.
    pub fn sized_type(&mut self, id: Id) -> Result<Type> {
        let ty = self.ty(id)?;
        require(ty != Type::Void, "a value cannot be void")?;
        Ok(ty)
    }

    pub fn pointee(&mut self, pointer: &Type) -> Result<Type> {
        match pointer {
            Type::Pointer(_, Some(pointee)) => match self.ty(*pointee)? {
                Type::Void => Ok(Type::I8),
                ty => Ok(ty),
            },
            _ => {
                Err(malformed(format!("a value has the type {pointer} where a pointer is needed")))
            }
        }
    }

    fn read_type(&mut self, id: Id, inst: Inst) -> Result<Type> {
        self.module.decorations(id).check()?;
        let ty = match inst.op() {
            Some(Op::TypeVector) => self.vector_type(inst),
            Some(Op::TypeArray) => self.array_type(inst),
            Some(Op::TypeStruct) => self.struct_type(id, inst),
            Some(Op::TypeSampledImage) => match self.ty(inst.word(1)?)? {
                Type::Image(image) => Ok(Type::Sampled(image)),
                other => Err(malformed(format!("{other} is not an image"))),
            },
            _ => simple_type(inst),
        }?;
        let layout = ty.layout();
        within_limit("the nesting of types and constants", layout.depth, limits::NESTING)?;
        within_limit("a type's size in bytes", layout.size, limits::TYPE_BYTES)?;
        Ok(ty)
    }

    fn vector_type(&mut self, inst: Inst) -> Result<Type> {
        let (element, length) = (self.ty(inst.word(1)?)?, inst.word(2)?);
        require(element.bits() != 0 && !element.is_vector(), "components must be scalars")?;
        require(length != 0, "a vector needs a component")?;
        within_limit("a vector's length", length.into(), limits::VECTOR_LENGTH)?;
        Ok(Type::vector(length, element))
    }

    fn array_type(&mut self, inst: Inst) -> Result<Type> {
        let element = self.sized_type(inst.word(1)?)?;
        Ok(Type::Array(self.integer(inst.word(2)?)?, Rc::new(element)))
    }

    fn struct_type(&mut self, id: Id, inst: Inst) -> Result<Type> {
        let mut members = Vec::new();
        for member in self.member_ids(inst, 1)? {
            members.push(self.sized_type(member)?);
        }
        self.define_struct(id, members)
    }

    fn define_struct(&mut self, id: Id, members: Vec<Type>) -> Result<Type> {
        let packed = self.module.decorations(id).packed;
        let mut whole = Layout { size: 0, align: 1, depth: 1 };
        for member in members.iter().map(Type::layout) {
            let align = if packed { 1 } else { member.align };
            whole.size = whole.size.next_multiple_of(align) + member.size;
            whole.align = whole.align.max(align);
            whole.depth = whole.depth.max(member.depth + 1);
            within_limit("a type's size in bytes", whole.size, limits::TYPE_BYTES)?;
        }
        whole.size = whole.size.next_multiple_of(whole.align);
        self.spend(members.iter().map(|member| member.to_string().len()).sum())?;
        let (open, close) = if packed { ("<{", "}>") } else { ("{", "}") };
        append!(self.type_text, "%struct.{id} = type {open} {} {close}\n", List(&members));
        Ok(Type::Struct(Rc::new(Struct { id, packed, members, layout: whole })))
    }
}

fn simple_type(inst: Inst) -> Result<Type> {
    Ok(match inst.op() {
        // An opaque type is only ever pointed to.
        Some(Op::TypeVoid | Op::TypeOpaque) => Type::Void,
        Some(Op::TypeBool) => Type::BOOL,
        Some(Op::TypeInt) => {
            let bits = inst.word(1)?;
            require(bits != 0, "an integer needs a bit")?;
            within_limit("an integer's width in bits", bits.into(), limits::INTEGER_BITS)?;
            Type::Int(bits)
        }
        Some(Op::TypeFloat) => match (inst.word(1)?, inst.get(2)) {
            (bits @ (16 | 32 | 64), None) => Type::Float(bits),
            (bits, None) => return Err(unsupported(format!("floats of {bits} bits"))),
            (_, Some(encoding)) => {
                let name = enumerant(spirv::FPEncoding::from_u32(encoding), encoding);
                return Err(unsupported(format!("the float encoding {name}")));
            }
        },
        Some(Op::TypePointer) => Type::Pointer(Space::of(inst.word(1)?)?, Some(inst.word(2)?)),
        Some(Op::TypeImage) => Type::Image(Image::read(inst)?),
        Some(Op::TypeSampler) => Type::Sampler,
        // Copies finish before they return, so an event holds nothing.
        Some(Op::TypeEvent) => Type::Pointer(Space::Private, None),
        _ => return Err(inst.unsupported()),
    })
}
