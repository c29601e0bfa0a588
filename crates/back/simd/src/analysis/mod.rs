//! What is known of one function, kept in side tables.

pub mod buffers;
pub mod counted;
pub mod indices;
pub mod lockstep;
pub mod own_vectors;
pub mod patterns;
pub mod rarity;
pub mod shape;
pub mod shapes;
pub mod strides;
pub mod sum;
pub mod ties;
pub mod waiting;
