//! The types of values.

/// The type of one element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub enum Scalar {
    /// No value: the type of a store or a barrier.
    Void,
    /// An integer of this many bits, without a sign. A truth value has one bit.
    Int(u32),
    /// An IEEE float of 16, 32 or 64 bits.
    Float(u32),
    /// A 64-bit address. All address spaces share it; an access names its own.
    Ptr,
}

/// A scalar, or a vector of scalars.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
pub struct Type {
    /// The type of each element.
    pub scalar: Scalar,
    /// The number of elements; 1 for a scalar.
    pub len: u32,
}

#[allow(missing_docs)]
impl Type {
    pub const VOID: Self = Self::of(Scalar::Void);
    pub const BOOL: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const F16: Self = Self::of(Scalar::Float(16));
    pub const F32: Self = Self::of(Scalar::Float(32));
    pub const F64: Self = Self::of(Scalar::Float(64));
    pub const PTR: Self = Self::of(Scalar::Ptr);
}

impl Type {
    /// A single `scalar`.
    pub const fn of(scalar: Scalar) -> Self {
        Self { scalar, len: 1 }
    }

    /// An integer of `bits` bits.
    pub const fn int(bits: u32) -> Self {
        Self::of(Scalar::Int(bits))
    }

    /// The same element type, `len` times.
    pub const fn with_len(self, len: u32) -> Self {
        Self { scalar: self.scalar, len }
    }

    /// The type of one element.
    pub const fn element(self) -> Self {
        self.with_len(1)
    }

    /// Whether there are several elements.
    pub const fn is_vector(self) -> bool {
        self.len > 1
    }

    /// Whether the elements are integers.
    pub const fn is_int(self) -> bool {
        matches!(self.scalar, Scalar::Int(_))
    }

    /// Whether the elements are floats.
    pub const fn is_float(self) -> bool {
        matches!(self.scalar, Scalar::Float(_))
    }

    /// The bits of one element.
    pub const fn bits(self) -> u32 {
        match self.scalar {
            Scalar::Void => 0,
            Scalar::Int(bits) | Scalar::Float(bits) => bits,
            Scalar::Ptr => 64,
        }
    }

    /// The bytes that a load or store touches. Each element takes whole bytes, little-endian.
    pub const fn size(self) -> u64 {
        self.bits().div_ceil(8) as u64 * self.len as u64
    }

    /// One element with every bit set, as far as a constant reaches.
    pub const fn all_ones(self) -> u128 {
        if self.bits() >= 128 { u128::MAX } else { (1 << self.bits()) - 1 }
    }

    /// The bits of one element of at most 128 bits, read as a signed integer.
    pub const fn signed(self, bits: u128) -> i128 {
        let unused = 128u32.saturating_sub(self.bits());
        ((bits << unused) as i128) >> unused
    }
}
