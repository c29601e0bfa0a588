//! Makes C entry points from Rust functions that return a `Result`.
//!
//! OpenCL's functions come in a few shapes, each with its own leading and trailing parameters. The
//! entry point of a shape handles those, catches panics, logs the failure and returns its code.
//!
//! | Shape | Rust | C |
//! |---|---|---|
//! | [`status`] | `fn(…) -> Result` | `cl_int f(…)` |
//! | [`create`] | `fn(…) -> Result<T>` | `T f(…, errcode_ret)` |
//! | [`value`] | `fn(…) -> Result<usize>` | `void *f(…)`, null on failure |
//! | [`query`] | `fn(…) -> Result<Info>` | `cl_int f(…, size, value, size_ret)` |
//! | [`command`] | `fn(Enqueue, …) -> Result` | `cl_int f(queue, …, count, wait_list, event)` |
//! | [`mapping`] | `fn(Enqueue, …) -> Result<usize>` | `void *f(queue, …, count, wait_list, event, errcode_ret)` |

use std::any::type_name;
use std::panic::{AssertUnwindSafe, catch_unwind};

use lockstep_runtime::panic_message;
use opencl_sys::{CL_SUCCESS, cl_int, cl_uint};

use super::{Array, ArrayOut, Handle, Info, Out};
use crate::enqueue::Enqueue;
use crate::error::Result;
use crate::event::Event;
use crate::queue::Queue;

/// The address of an entry point, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Entry(*const ());

// SAFETY: code may be called from any thread.
unsafe impl Sync for Entry {}

impl Entry {
    pub const NULL: Self = Self(std::ptr::null());

    pub fn address(self) -> usize {
        self.0 as usize
    }
}

/// What a creating function returns: a handle or an address, which is 0 on failure.
pub trait Created {
    fn word(self) -> usize;
}

impl Created for usize {
    fn word(self) -> usize {
        self
    }
}

impl<T: super::ObjectKind> Created for super::Ref<T> {
    fn word(self) -> usize {
        self.handle().address()
    }
}

/// Runs `body` for the OpenCL function whose name or Rust path is `path`.
fn guard<T>(path: &str, body: impl FnOnce() -> Result<T>) -> std::result::Result<T, cl_int> {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        Err(error!(CL_OUT_OF_RESOURCES, "a fault in Lockstep: {}", panic_message(&*panic)))
    });
    result.map_err(|error| {
        error.report(path.rsplit("::").next().unwrap_or(path));
        error.code
    })
}

/// Runs `body` for the OpenCL function `path`, and gives the code that C expects.
pub fn code_of(path: &str, body: impl FnOnce() -> Result) -> cl_int {
    guard(path, body).err().unwrap_or(CL_SUCCESS)
}

fn word_of<T: Created>(
    path: &str,
    errcode: Out<cl_int>,
    body: impl FnOnce() -> Result<T>,
) -> usize {
    let result = guard(path, || body().map(Created::word));
    errcode.set(result.err().unwrap_or(CL_SUCCESS));
    result.unwrap_or(0)
}

/// The function that the type `F` stands for.
fn function<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "an entry point needs a named function") };
    // SAFETY: the type has no bytes, and whoever made the entry point showed a value of it.
    unsafe { std::mem::zeroed() }
}

macro_rules! shapes {
    ($($shape:ident: $Shape:ident),*) => {$(
        pub trait $Shape<Parameters>: Copy {
            const ENTRY: Entry;
        }

        pub const fn $shape<Parameters, F: $Shape<Parameters>>(_: F) -> Entry {
            F::ENTRY
        }
    )*};
}
shapes!(status: Status, create: Create, value: Value, query: Query, command: Command, mapping: Mapping);

/// Implements every shape for functions with these parameters, and with any tail of them.
macro_rules! arities {
    () => { arities!(@each); };
    ($first:ident $($rest:ident)*) => {
        arities!(@each $first $($rest)*);
        arities!($($rest)*);
    };
    (@each $($P:ident)*) => { const _: () = {
        extern "C" fn status<F: Fn($($P),*) -> Result + Copy, $($P),*>($($P: $P),*) -> cl_int {
            code_of(type_name::<F>(), || function::<F>()($($P),*))
        }
        impl<F: Fn($($P),*) -> Result + Copy, $($P),*> Status<($($P,)*)> for F {
            const ENTRY: Entry = Entry(status::<F, $($P),*> as *const ());
        }

        extern "C" fn create<F: Fn($($P),*) -> Result<T> + Copy, T: Created, $($P),*>(
            $($P: $P,)* errcode: Out<cl_int>,
        ) -> usize {
            word_of(type_name::<F>(), errcode, || function::<F>()($($P),*))
        }
        impl<F: Fn($($P),*) -> Result<T> + Copy, T: Created, $($P),*> Create<($($P,)*)> for F {
            const ENTRY: Entry = Entry(create::<F, T, $($P),*> as *const ());
        }

        extern "C" fn value<F: Fn($($P),*) -> Result<usize> + Copy, $($P),*>($($P: $P),*) -> usize {
            word_of(type_name::<F>(), Out::NULL, || function::<F>()($($P),*))
        }
        impl<F: Fn($($P),*) -> Result<usize> + Copy, $($P),*> Value<($($P,)*)> for F {
            const ENTRY: Entry = Entry(value::<F, $($P),*> as *const ());
        }

        unsafe extern "C" fn query<F: Fn($($P),*) -> Result<Info> + Copy, $($P),*>(
            $($P: $P,)* size: usize, value: ArrayOut<u8>, size_ret: Out<usize>,
        ) -> cl_int {
            // SAFETY: the caller passes the room at `value` as `size`.
            code_of(type_name::<F>(), || unsafe { function::<F>()($($P),*)?.reply(size, value, size_ret) })
        }
        impl<F: Fn($($P),*) -> Result<Info> + Copy, $($P),*> Query<($($P,)*)> for F {
            const ENTRY: Entry = Entry(query::<F, $($P),*> as *const ());
        }

        unsafe extern "C" fn command<F: Fn(Enqueue, $($P),*) -> Result + Copy, $($P),*>(
            queue: Handle<Queue>, $($P: $P,)*
            count: cl_uint, waits: Array<Handle<Event>>, event: Out<Handle<Event>>,
        ) -> cl_int {
            // SAFETY: the caller passes the length of `waits` as `count`.
            let enqueue = || unsafe { Enqueue::new(queue, count, &waits, event) };
            code_of(type_name::<F>(), || function::<F>()(enqueue()?, $($P),*))
        }
        impl<F: Fn(Enqueue, $($P),*) -> Result + Copy, $($P),*> Command<($($P,)*)> for F {
            const ENTRY: Entry = Entry(command::<F, $($P),*> as *const ());
        }

        unsafe extern "C" fn mapping<F: Fn(Enqueue, $($P),*) -> Result<usize> + Copy, $($P),*>(
            queue: Handle<Queue>, $($P: $P,)*
            count: cl_uint, waits: Array<Handle<Event>>, event: Out<Handle<Event>>,
            errcode: Out<cl_int>,
        ) -> usize {
            // SAFETY: the caller passes the length of `waits` as `count`.
            let enqueue = || unsafe { Enqueue::new(queue, count, &waits, event) };
            word_of(type_name::<F>(), errcode, || function::<F>()(enqueue()?, $($P),*))
        }
        impl<F: Fn(Enqueue, $($P),*) -> Result<usize> + Copy, $($P),*> Mapping<($($P,)*)> for F {
            const ENTRY: Entry = Entry(mapping::<F, $($P),*> as *const ());
        }
    };};
}
arities!(P0 P1 P2 P3 P4 P5 P6 P7 P8 P9);
