//! Making and reading constants.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use crate::{Type, TypeKind, Value, ValueKind, bytes};

unsafe extern "C" {
    // llvm-sys declares the second parameter as a plain number.
    fn LLVMGetRawDataValues(data: LLVMValueRef, len: *mut usize) -> *const std::ffi::c_char;
}

impl<'c> Type<'c> {
    /// The constant of all zeros.
    pub fn zero(self) -> Value<'c> {
        assert!(self.is_sized() || self.kind() == TypeKind::Handle, "{self} has no zero");
        // SAFETY: the type has values.
        Value::new(unsafe { LLVMConstNull(self.0) })
    }

    /// A float, or a vector of equal floats.
    pub fn float_constant(self, value: f64) -> Value<'c> {
        assert!(matches!(self.scalar().kind(), TypeKind::Float(_)), "{self} is no float type");
        // SAFETY: the type is a live float or vector of floats.
        Value::new(unsafe { LLVMConstReal(self.0, value) })
    }

    /// An integer, or a vector of equal integers, wrapped or sign-extended to this type.
    pub fn constant(self, value: i64) -> Value<'c> {
        match self.kind() {
            TypeKind::Vector(len) => {
                let mut elements = vec![self.scalar().constant(value).0; len as usize];
                // SAFETY: the elements are live constants of one type.
                Value::new(unsafe { LLVMConstVector(elements.as_mut_ptr(), len) })
            }
            TypeKind::Int(bits) => {
                let mut words = vec![(value >> 63) as u64; bits.div_ceil(64) as usize];
                words[0] = value as u64;
                // SAFETY: the type is a live integer, and the words cover it.
                Value::new(unsafe {
                    LLVMConstIntOfArbitraryPrecision(self.0, words.len() as u32, words.as_ptr())
                })
            }
            _ => panic!("{self} is not an integer type"),
        }
    }
}

impl<'c> Value<'c> {
    /// The value of an integer constant of at most 64 bits, zero-extended.
    pub fn as_unsigned(self) -> Option<u64> {
        // SAFETY: the value is a live integer constant that fits.
        self.is_small_int().then(|| unsafe { LLVMConstIntGetZExtValue(self.0) })
    }

    /// The value of an integer constant of at most 64 bits, sign-extended.
    pub fn as_signed(self) -> Option<i64> {
        // SAFETY: the value is a live integer constant that fits.
        self.is_small_int().then(|| unsafe { LLVMConstIntGetSExtValue(self.0) })
    }

    fn is_small_int(self) -> bool {
        self.kind() == ValueKind::Int && matches!(self.ty().kind(), TypeKind::Int(..=64))
    }

    /// The bits of a scalar integer or float constant, lowest word first.
    pub fn as_words(self) -> Option<Vec<u64>> {
        match (self.kind(), self.ty().kind()) {
            (ValueKind::Int, TypeKind::Int(..=64)) => Some(vec![self.as_unsigned()?]),
            (ValueKind::Int, TypeKind::Int(bits)) => {
                // The C interface has no other way to the high bits.
                Some(decimal_words(self.to_string().rsplit(' ').next()?, bits))
            }
            // SAFETY: the value is a live constant, and the integer is as wide.
            (ValueKind::Float, TypeKind::Float(bits)) => Self::new(unsafe {
                LLVMConstBitCast(self.0, LLVMIntTypeInContext(LLVMGetValueContext(self.0), bits))
            })
            .as_words(),
            _ => None,
        }
    }

    /// A member of a constant struct, array or vector.
    pub fn member(self, index: u32) -> Option<Self> {
        // SAFETY: the value is a live constant with members.
        unsafe {
            let has_members = LLVMIsConstant(self.0) != 0 && self.ty().member_count() > 0;
            has_members.then(|| LLVMGetAggregateElement(self.0, index)).and_then(Self::optional)
        }
    }

    /// The bytes of a constant array or vector of plain numbers.
    pub fn as_bytes(self) -> Option<&'c [u8]> {
        let mut len = 0;
        // SAFETY: only such a constant is asked, and the context keeps its data.
        unsafe {
            let is_data = !LLVMIsAConstantDataSequential(self.0).is_null();
            is_data.then(|| bytes(LLVMGetRawDataValues(self.0, &mut len), len))
        }
    }
}

/// A signed decimal number in two's complement.
fn decimal_words(text: &str, bits: u32) -> Vec<u64> {
    let mut words = vec![0u64; bits.div_ceil(64) as usize];
    let sign = if text.starts_with('-') { -1 } else { 1 };
    for digit in text.chars().filter_map(|c| c.to_digit(10)) {
        let mut carry = sign * i128::from(digit);
        for word in &mut words {
            carry += i128::from(*word) * 10;
            *word = carry as u64;
            carry >>= 64;
        }
    }
    if let Some(top) = words.last_mut() {
        *top &= u64::MAX >> (bits.wrapping_neg() % 64);
    }
    words
}
