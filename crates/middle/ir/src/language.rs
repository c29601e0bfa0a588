//! What a kernel was written in, which its symbol tells.

/// Starts the symbol of a CUDA or HIP kernel whose groups are a whole number of warps wide.
pub const WHOLE_WARPS_PREFIX: &str = "cuda.whole.";
/// Starts that of the same kernel for any group.
pub const ANY_WARPS_PREFIX: &str = "cuda.any.";

/// A language of kernels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    /// OpenCL C, or anything else that names its kernels plainly.
    OpenCl,
    /// SYCL.
    Sycl,
    /// HC.
    Hc,
    /// CUDA or HIP.
    Cuda,
}

impl Language {
    /// That of the kernel with this symbol.
    pub fn of(symbol: &str) -> Self {
        match symbol.strip_prefix("_ZTS") {
            Some(name) if name.trim_start_matches('Z').starts_with("N2hc") => Self::Hc,
            Some(_) => Self::Sycl,
            None if cuda_function(symbol).is_some() => Self::Cuda,
            None => Self::OpenCl,
        }
    }
}

/// The symbol of the function that a CUDA or HIP kernel was made from.
pub fn cuda_function(symbol: &str) -> Option<&str> {
    symbol.strip_prefix(WHOLE_WARPS_PREFIX).or_else(|| symbol.strip_prefix(ANY_WARPS_PREFIX))
}
