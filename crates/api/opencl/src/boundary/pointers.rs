//! Pointer arguments, typed by what OpenCL makes the caller promise about them.
//!
//! Values of these types come only from C callers, and are used only during the call. Where the
//! promise depends on another argument, such as a length, the method is `unsafe`.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};

use super::Handle;
use crate::error::Result;

/// A pointer that is only ever handed back to the user.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
#[repr(transparent)]
pub struct UserData(usize);

impl UserData {
    /// Refuses data that comes without a callback.
    pub fn needs<F>(self, callback: &Option<F>) -> Result {
        ensure!(
            callback.is_some() || self.0 == 0,
            CL_INVALID_VALUE,
            "user_data is given without pfn_notify"
        );
        Ok(())
    }
}

/// The user's callback about an object.
pub type Notify<T> = extern "C" fn(Handle<T>, UserData);

/// Null, or room for one result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    pub fn set(&self, value: T) {
        if self.is_wanted() {
            // SAFETY: the type's promise.
            unsafe { self.0.write_unaligned(value) };
        }
    }
}

/// Null, or values whose number is known from elsewhere.
#[repr(transparent)]
pub struct Array<T>(*const T);

impl<T> Array<T> {
    pub fn is_null(&self) -> bool {
        self.0.is_null()
    }

    pub fn address(&self) -> usize {
        self.0 as usize
    }

    /// The values, unless the pointer is null.
    ///
    /// # Safety
    /// `len` is a length that the caller promised.
    pub unsafe fn get(&self, len: usize) -> Option<&[T]> {
        // SAFETY: by the caller.
        (!self.is_null()).then(|| unsafe { std::slice::from_raw_parts(self.0, len) })
    }

    /// The values of a list that may not be empty.
    ///
    /// # Safety
    /// As for [`Array::get`].
    pub unsafe fn required(&self, len: usize, name: &str) -> Result<&[T]> {
        // SAFETY: by the caller.
        let values = unsafe { self.get(len) }.filter(|values| !values.is_empty());
        values.ok_or_else(|| error!(CL_INVALID_VALUE, "{name} is null or empty"))
    }

    /// The values of a list that is null exactly when it is empty.
    ///
    /// # Safety
    /// As for [`Array::get`].
    pub unsafe fn optional(&self, len: usize, name: &str) -> Result<&[T]> {
        // SAFETY: by the caller.
        if len == 0 && self.is_null() { Ok(&[]) } else { unsafe { self.required(len, name) } }
    }
}

impl Array<u8> {
    /// The bytes of a string that has `len` of them, or ends at a zero if `len` is 0.
    ///
    /// # Safety
    /// That is what the caller promised.
    pub unsafe fn string(&self, len: usize) -> Option<&[u8]> {
        // SAFETY: by the caller.
        unsafe {
            match len {
                0 => (!self.is_null()).then(|| CStr::from_ptr(self.0.cast()).to_bytes()),
                _ => self.get(len),
            }
        }
    }
}

/// Null, or room for results whose number is known from elsewhere.
#[repr(transparent)]
pub struct ArrayOut<T>(*mut T);

impl<T: Copy> ArrayOut<T> {
    pub fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    /// Writes the values, unless the pointer is null.
    ///
    /// # Safety
    /// The caller promised room for that many.
    pub unsafe fn set(&self, values: &[T]) {
        if self.is_wanted() {
            // SAFETY: by the caller.
            unsafe { self.0.copy_from_nonoverlapping(values.as_ptr(), values.len()) };
        }
    }

    /// The same pointer, where the user has filled the room with input.
    pub fn as_input<U>(&self) -> Array<U> {
        Array(self.0.cast())
    }
}

/// Null, or a string that ends at a zero.
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub fn get(&self) -> Option<Cow<'_, str>> {
        // SAFETY: the type's promise.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }
}

/// Null, or a list of words that ends at a zero.
#[repr(transparent)]
pub struct Properties(*const u64);

impl Properties {
    pub const NONE: Self = Self(std::ptr::null());

    /// The list with its final zero, for a list whose entries have `stride` words. Empty if null.
    pub fn words(&self, stride: usize) -> &[u64] {
        if self.0.is_null() {
            return &[];
        }
        let mut len = 0;
        // SAFETY: the type's promise: a zero stands in place of the entry after the last.
        unsafe {
            while *self.0.add(len) != 0 {
                len += stride;
            }
            std::slice::from_raw_parts(self.0, len + 1)
        }
    }

    /// The names with their values, or `None` if a name comes twice.
    pub fn pairs(&self) -> Option<Vec<(u64, u64)>> {
        let pairs: Vec<_> = self.words(2).chunks_exact(2).map(|pair| (pair[0], pair[1])).collect();
        let repeats = |index: usize| pairs[..index].iter().any(|pair| pair.0 == pairs[index].0);
        (!(0..pairs.len()).any(repeats)).then_some(pairs)
    }
}
