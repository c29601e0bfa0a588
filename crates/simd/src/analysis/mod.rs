//! Facts about one function, kept in side tables.

pub mod buffers;
pub mod cost;
pub mod latency;
pub mod patterns;
pub mod shape;
pub mod shapes;
pub mod strides;
