//! Rewrites of one function that keep its meaning.

pub mod addresses;
pub mod axes;
pub mod coalesce;
pub mod columns;
pub mod guards;
pub mod interleave;
pub mod pack;
pub mod pauses;
pub mod prefetch;
pub mod queries;
pub mod refill;
pub mod settle;
pub mod sides;
pub mod split;
pub mod turns;
pub mod unroll;
