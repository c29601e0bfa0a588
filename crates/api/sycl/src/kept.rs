//! What the library keeps alive for its caller.

use std::cell::Cell;
use std::ffi::c_void;

use crate::error::or_default;
use crate::mirrors::mirrors;

thread_local! {
    static RELEASING: Cell<bool> = const { Cell::new(false) };
}

/// A `lockstep_kept`. Dropping it calls the user's code, so no lock may be held then.
#[repr(C)]
pub struct Kept {
    data: *mut c_void,
    release: Option<extern "C" fn(*mut c_void)>,
}
mirrors!(Kept: lockstep_kept { data, release });

// SAFETY: the interface says that any thread may use and release it.
unsafe impl Send for Kept {}
// SAFETY: as above.
unsafe impl Sync for Kept {}

impl Kept {
    pub(crate) const NOTHING: Self = Self { data: std::ptr::null_mut(), release: None };

    /// Something of the library's, for its caller to keep.
    pub fn boxed<T: Send + Sync>(value: T) -> Self {
        extern "C" fn release<T>(data: *mut c_void) {
            // SAFETY: this is the box from below, and it is released once.
            or_default(|| drop(unsafe { Box::from_raw(data.cast::<T>()) }));
        }
        Self { data: Box::into_raw(Box::new(value)).cast(), release: Some(release::<T>) }
    }

    pub(crate) fn data(&self) -> *mut c_void {
        self.data
    }

    /// Whether this thread is releasing something. A command may then be unable to end until it
    /// has done so, and so it must wait for none.
    pub(crate) fn is_being_released() -> bool {
        RELEASING.get()
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        if let Some(release) = self.release {
            let outer = RELEASING.replace(true);
            lockstep_runtime::unwatched(|| release(self.data));
            RELEASING.set(outer);
        }
    }
}
