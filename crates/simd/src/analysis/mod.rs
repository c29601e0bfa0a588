//! Facts about one function, kept in side tables.

pub mod buffers;
pub mod cost;
pub mod latency;
pub mod patterns;
pub mod rarity;
pub mod shape;
pub mod shapes;
pub mod streams;
pub mod strides;
pub mod tables;
pub mod waiting;
