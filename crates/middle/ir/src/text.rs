//! The text form, which prints and parses back. It is for tests and listings, and is not stable.
//!
//! ```text
//! kernel "iota" sub_group_size 16
//! file0 = "iota.cl"
//! object0 = local "tile" size 64 align 4
//! block0:
//!     v0: ptr = argument 0 named "out"
//!     v1: i64 = global_id 0
//!     v2: i64 = mul v1, i64 8          ; a constant is written where it is used
//!     store.global.8 v0, v2, v1 at file0:3:12
//!     return
//! ```
//!
//! An access states its space and alignment. A vector type is written as `f32x4`. A block that
//! seldom runs has `rare` or `exceptional` before its colon. Values and
//! blocks keep their numbers; what the entry does not reach is left out.

mod parse;
mod print;
mod tokens;

pub use tokens::ParseError;
