//! The answer to a `clGet…Info` query.

use smallvec::SmallVec;

use super::{ArrayOut, Handle, Out};
use crate::error::Result;

pub struct Info(SmallVec<[u8; 32]>);

/// A value with the same bytes in C.
pub trait Plain: Copy {
    fn bytes(self) -> impl IntoIterator<Item = u8>;
}

macro_rules! plain {
    ($($number:ty),*) => {$(
        impl Plain for $number {
            fn bytes(self) -> impl IntoIterator<Item = u8> {
                self.to_ne_bytes()
            }
        }
    )*};
}
plain!(u8, i32, u32, u64, usize, isize);

/// As `cl_bool`.
impl Plain for bool {
    fn bytes(self) -> impl IntoIterator<Item = u8> {
        u32::from(self).to_ne_bytes()
    }
}

impl<T> Plain for Handle<T> {
    fn bytes(self) -> impl IntoIterator<Item = u8> {
        self.address().to_ne_bytes()
    }
}

/// As `const char *`.
impl Plain for &'static std::ffi::CStr {
    fn bytes(self) -> impl IntoIterator<Item = u8> {
        (self.as_ptr() as usize).to_ne_bytes()
    }
}

/// As `cl_name_version`.
impl Plain for (&str, u32) {
    fn bytes(self) -> impl IntoIterator<Item = u8> {
        let name = self.0.bytes().chain(std::iter::repeat(0));
        self.1.to_ne_bytes().into_iter().chain(name.take(opencl_sys::CL_NAME_VERSION_MAX_NAME_SIZE))
    }
}

impl<T: Plain> From<T> for Info {
    fn from(value: T) -> Self {
        Self::list([value])
    }
}

impl Info {
    pub fn empty() -> Self {
        Self(SmallVec::new())
    }

    pub fn list<T: Plain>(values: impl IntoIterator<Item = T>) -> Self {
        Self(values.into_iter().flat_map(Plain::bytes).collect())
    }

    pub fn text(text: impl AsRef<[u8]>) -> Self {
        let mut bytes = SmallVec::from_slice(text.as_ref());
        bytes.push(0);
        Self(bytes)
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Gives the answer to the user.
    ///
    /// # Safety
    /// `size` is the room that the caller promised at `value`.
    pub unsafe fn reply(&self, size: usize, value: ArrayOut<u8>, size_ret: Out<usize>) -> Result {
        let needed = self.0.len();
        ensure!(
            !value.is_wanted() || size >= needed,
            CL_INVALID_VALUE,
            "param_value_size is {size}, and the answer has {needed} bytes"
        );
        // SAFETY: there is room, as just checked.
        unsafe { value.set(&self.0) };
        size_ret.set(needed);
        Ok(())
    }
}
