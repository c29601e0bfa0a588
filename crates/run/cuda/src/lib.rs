//! The only calls to NVIDIA's driver, which is loaded when it is first wanted. This crate is
//! internal to Lockstep and has no stable API.
//!
//! Each call makes the card's context current and then restores the thread's own, since the
//! program may use CUDA too. Addresses are those of the one space that host and card share.

mod card;
mod memory;
mod module;
mod stream;

use cudarc::driver::DriverError;
use cudarc::driver::sys::CUresult;

pub use card::{Absence, Card, Description};
pub use memory::{Block, Placement};
pub use module::{Module, Refusal};
pub use stream::{Mark, Rows, Stream};

/// A call to the driver failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}", self.text(), self.hint())]
pub struct Error(DriverError);

impl Error {
    /// There was no memory for it.
    pub const OUT_OF_MEMORY: Self = Self(DriverError(CUresult::CUDA_ERROR_OUT_OF_MEMORY));
    const ENDED: Self = Self(DriverError(CUresult::CUDA_ERROR_DEINITIALIZED));

    fn text(self) -> String {
        self.0.error_string().map_or("unknown error".into(), |text| text.to_string_lossy().into())
    }

    fn hint(self) -> &'static str {
        match self.0.0 {
            CUresult::CUDA_ERROR_ILLEGAL_ADDRESS => {
                "; a kernel left its memory, or was given the host's own, as from `malloc` or `new`"
            }
            _ => "",
        }
    }
}

type Result<T = ()> = std::result::Result<T, Error>;

fn check(status: CUresult) -> Result {
    status.result().map_err(Error)
}

/// What a call writes through the pointer that it is given.
fn fetch<T>(mut value: T, call: impl FnOnce(*mut T) -> CUresult) -> Result<T> {
    check(call(&raw mut value)).map(|()| value)
}

/// A handle of the driver's, which any thread may use.
struct Handle<T>(*mut T);

// SAFETY: the driver locks what its handles name.
unsafe impl<T> Send for Handle<T> {}
// SAFETY: as above.
unsafe impl<T> Sync for Handle<T> {}
