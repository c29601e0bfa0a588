//! Facts about one function, kept in side tables.

pub mod buffers;
pub mod cost;
pub mod latency;
pub mod loops;
pub mod nest;
pub mod origins;
pub mod patterns;
pub mod schedule;
pub mod shape;
pub mod shapes;
pub mod strides;
