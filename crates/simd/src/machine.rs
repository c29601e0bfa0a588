//! What the vectorizer needs to know about a CPU.

/// A CPU's vector unit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    /// The size of a vector register.
    pub vector_bytes: u32,
    /// How many of those there are.
    pub registers: u32,
    /// Masked loads and stores of any element size cost about as much as plain ones.
    pub masks_are_cheap: bool,
    /// A gather instruction beats loading each lane.
    pub gathers: bool,
    /// A scatter instruction beats storing each lane.
    pub scatters: bool,
}
