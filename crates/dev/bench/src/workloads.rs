//! The list of workloads: OpenCL C kernels in `kernels/`, and SYCL programs in `sycl/`.

mod cliffs;
mod held_out;
mod problem;
mod tuning;

use fastrand::Rng;

pub use problem::{Input, Problem};

/// The set of workloads that were written after the compiler's tuning, to test how general it is.
pub const HELD_OUT: &str = "held-out";

/// One kernel to time.
pub struct Workload {
    /// Also the name of an OpenCL C kernel.
    pub name: &'static str,
    /// The trait of real programs that it stands for.
    pub class: &'static str,
    pub set: &'static str,
    pub source: &'static str,
    /// Work-items at full size; a power of two.
    pub items: usize,
    pub language: Language,
}

pub enum Language {
    /// A kernel, and what makes its problem for a number of work-items.
    OpenCl(fn(&mut Rng, usize) -> Problem),
    /// A whole program, which checks and times itself.
    Sycl,
}

impl Workload {
    pub fn is_called(&self, word: &str) -> bool {
        [self.name, self.class, self.set].contains(&word)
    }
}

macro_rules! workloads {
    (@source $name:ident sycl) => { include_str!(concat!("../sycl/", stringify!($name), ".cpp")) };
    (@source $name:ident $module:ident) => {
        include_str!(concat!("../kernels/", stringify!($name), ".cl"))
    };
    (@language $name:ident sycl) => { Language::Sycl };
    (@language $name:ident $module:ident) => { Language::OpenCl($module::$name) };
    ($($set:expr, $module:ident { $($name:ident: $class:literal, $items:expr;)* })*) => {
        &[$($(Workload {
            name: stringify!($name),
            class: $class,
            set: $set,
            source: workloads!(@source $name $module),
            items: $items,
            language: workloads!(@language $name $module),
        },)*)*]
    };
}

pub const WORKLOADS: &[Workload] = workloads! {
    "tuning", tuning {
        dequantize: "streaming", 1 << 24;
        sobel: "stencil", 1 << 23;
        nearest: "dense", 1 << 17;
        seam: "barrier", 1 << 16;
        compact: "collective", 1 << 22;
        collatz: "divergent", 1 << 18;
        haversine: "math", 1 << 21;
        speck: "integer", 1 << 21;
        splat: "atomics", 1 << 21;
        planes: "layout", 1 << 23;
        transpose: "layout", 1 << 22;
        search: "gather", 1 << 19;
        wave: "stencil", 1 << 22;
        sightline: "divergent", 1 << 17;
        resonance: "math", 1 << 15;
        tridiagonal: "barrier", 1 << 20;
        softmax: "collective", 1 << 20;
        convolve: "dense", 1 << 18;
        life: "stencil", 1 << 22;
        euclid: "divergent", 1 << 19;
        lstm: "math", 1 << 20;
        bilateral: "math", 1 << 19;
        philox: "integer", 1 << 21;
        skin: "layout", 1 << 19;
    }
    "tuning", cliffs {
        checksum: "divergent", 1 << 16;
        slices: "streaming", 1 << 21;
        scramble: "vectors", 1 << 16;
        eliminate: "barrier", 1 << 15;
        donor: "gather", 1 << 20;
        energy: "streaming", 1 << 22;
        product: "dense", 1 << 18;
    }
    "tuning", sycl {
        deposit: "atomics", 1 << 18;
        adam: "streaming", 1 << 22;
        hough: "atomics", 1 << 16;
        binomial: "barrier", 1 << 17;
    }
    HELD_OUT, held_out {
        blend: "streaming", 1 << 22;
        median: "stencil", 1 << 22;
        fir: "dense", 1 << 18;
        haar: "barrier", 1 << 20;
        queens: "divergent", 1 << 14;
        lambert: "math", 1 << 20;
        myers: "integer", 1 << 18;
        nv12: "layout", 1 << 22;
        turn: "gather", 1 << 21;
    }
    HELD_OUT, sycl {
        zbuffer: "atomics", 1 << 19;
        lattice: "stencil", 1 << 19;
        cosine: "collective", 1 << 21;
    }
};
