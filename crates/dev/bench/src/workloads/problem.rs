//! A launch of an OpenCL C kernel with its answer, and the means to make one.

use bytemuck::{Pod, cast_slice};
use fastrand::Rng;

/// One launch. Its first argument is the output, which starts with every bit set. Repeating the
/// launch does not change the answer.
pub struct Problem {
    pub inputs: Vec<Input>,
    pub global: Vec<usize>,
    /// Empty, to leave the choice to the driver.
    pub local: Vec<usize>,
    pub answer: Vec<u8>,
    /// If present, the answer holds floats, which may be this far off.
    pub tolerance: Option<f32>,
}

pub enum Input {
    Buffer(Vec<u8>),
    Word(u32),
}

impl Problem {
    pub fn new<T: Pod>(inputs: Vec<Input>, items: usize, answer: impl Iterator<Item = T>) -> Self {
        let answer = cast_slice(&answer.collect::<Vec<_>>()).to_vec();
        Self { inputs, global: vec![items], local: Vec::new(), answer, tolerance: None }
    }

    /// The offset of the first wrong element.
    pub fn first_error(&self, output: &[u8]) -> Option<usize> {
        let Some(tolerance) = self.tolerance else {
            return output.iter().zip(&self.answer).position(|(found, wanted)| found != wanted);
        };
        let close = |(&found, &wanted)| {
            (f32::from_ne_bytes(found) - f32::from_ne_bytes(wanted)).abs() <= tolerance
        };
        let pairs = output.as_chunks().0.iter().zip(self.answer.as_chunks().0);
        pairs.map(close).position(|close| !close).map(|index| 4 * index)
    }
}

pub fn buffer<T: Pod>(values: &[T]) -> Input {
    Input::Buffer(cast_slice(values).to_vec())
}

pub fn int(value: usize) -> Input {
    Input::Word(value as u32)
}

pub fn float(value: f32) -> Input {
    Input::Word(value.to_bits())
}

pub fn random<T>(count: usize, draw: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(draw).take(count).collect()
}

/// Between -1 and 1.
pub fn signed(rng: &mut Rng, count: usize) -> Vec<f32> {
    random(count, || 2.0 * rng.f32() - 1.0)
}

/// The sides of a rectangle with a power of two for its area.
pub fn sides(area: usize) -> (usize, usize) {
    let height = 1 << (area.ilog2() / 2);
    (area / height, height)
}
