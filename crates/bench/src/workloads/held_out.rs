//! Inputs and answers for the kernels that were written after the compiler's tuning.

use std::array::from_fn;

use fastrand::Rng;

use super::problem::{Problem, buffer, float, int, random, sides, signed};

pub fn tridiagonal(rng: &mut Rng, items: usize) -> Problem {
    let size = 256;
    // The right side is worked out from the solution. The matrices are those of implicit diffusion.
    let solution = signed(rng, items);
    let [lower, upper] = [(); 2].map(|()| random(items, || -1.0 - rng.f32()));
    let diagonal: Vec<_> = (0..items).map(|i| 0.1 - lower[i] - upper[i]).collect();
    let right = (0..items).map(|i| {
        let before = if i % size > 0 { lower[i] * solution[i - 1] } else { 0.0 };
        let after = if i % size < size - 1 { upper[i] * solution[i + 1] } else { 0.0 };
        before + diagonal[i] * solution[i] + after
    });
    let right: Vec<_> = right.collect();
    let inputs = [lower, diagonal, upper, right].map(|values| buffer(&values)).into();
    let problem = Problem::new(inputs, items, solution.into_iter());
    Problem { local: vec![size], tolerance: Some(1e-4), ..problem }
}

pub fn softmax(rng: &mut Rng, items: usize) -> Problem {
    let (group, columns) = (256, 1000);
    let scores = random(items / group * columns, || 4.0 * rng.f32());
    let answer = scores.chunks(columns).flat_map(|row| {
        let powers = row.iter().map(|&score| f64::from(score).exp());
        let sum: f64 = powers.clone().sum();
        powers.map(move |power| (power / sum) as f32)
    });
    let problem = Problem::new(vec![buffer(&scores), int(columns)], items, answer);
    Problem { local: vec![group], tolerance: Some(1e-7), ..problem }
}

pub fn convolve(rng: &mut Rng, items: usize) -> Problem {
    let (channels, filters) = (32, 32);
    let area = items / filters;
    let (width, height) = sides(area);
    let (image, weights) = (signed(rng, channels * area), signed(rng, filters * channels * 9));
    let answer = (0..items).map(|i| {
        let (filter, y, x) = (i / area, i % area / width, i % width);
        let tap = |tap: usize| {
            let y = (y + tap / 3).checked_sub(1).filter(|&y| y < height)?;
            let x = (x + tap % 3).checked_sub(1).filter(|&x| x < width)?;
            let term = |c: usize| {
                image[c * area + y * width + x] * weights[(filter * channels + c) * 9 + tap]
            };
            Some((0..channels).map(term).sum::<f32>())
        };
        (0..9).filter_map(tap).sum::<f32>().max(0.0)
    });
    let inputs = vec![buffer(&image), buffer(&weights), int(width), int(height), int(channels)];
    let problem = Problem::new(inputs, items, answer);
    Problem { global: vec![width, height, filters], tolerance: Some(1e-3), ..problem }
}

pub fn life(rng: &mut Rng, items: usize) -> Problem {
    let ((width, height), cells) = (sides(items), random(items, || u8::from(rng.bool())));
    let answer = (0..items).map(|i| {
        let around = |at: usize, size: usize| [(at + size - 1) % size, at, (at + 1) % size];
        let row = |y: usize| around(i % width, width).map(|x| cells[y * width + x]);
        let alive: u8 = around(i / width, height).into_iter().flat_map(row).sum();
        u8::from(alive == 3 || alive == 4 && cells[i] == 1)
    });
    let inputs = vec![buffer(&cells), int(width), int(height)];
    Problem { global: vec![width, height], ..Problem::new(inputs, items, answer) }
}

pub fn euclid(rng: &mut Rng, items: usize) -> Problem {
    fn divisor([a, b]: [u32; 2]) -> u32 {
        if b == 0 { a } else { divisor([b, a % b]) }
    }
    let pairs = random(items, || [rng.u32(..), rng.u32(..)]);
    Problem::new(vec![buffer(&pairs)], items, pairs.iter().copied().map(divisor))
}

pub fn lstm(rng: &mut Rng, items: usize) -> Problem {
    let (gates, cell) = (random(4 * items, || 8.0 * rng.f32() - 4.0), signed(rng, items));
    let answer = (0..items).map(|i| {
        let [input, forget, candidate, output] = from_fn(|gate| gates[gate * items + i]);
        let sigmoid = |x: f32| 1.0 / (1.0 + (-x).exp());
        sigmoid(output) * (sigmoid(forget) * cell[i] + sigmoid(input) * candidate.tanh()).tanh()
    });
    let inputs = vec![buffer(&gates), buffer(&cell)];
    Problem { tolerance: Some(1e-5), ..Problem::new(inputs, items, answer) }
}

pub fn bilateral(rng: &mut Rng, items: usize) -> Problem {
    let (radius, sigma_space, sigma_value) = (2usize, 1.5f32, 0.25f32);
    let ((width, height), image) = (sides(items), random(items, || rng.f32()));
    let answer = (0..items).map(|i| {
        let window = |at: usize, size: usize| {
            let place = move |k: usize| (at + k).saturating_sub(radius).min(size - 1);
            (0..=2 * radius).map(move |k| (place(k), k.abs_diff(radius) as f32 / sigma_space))
        };
        let (mut sum, mut total) = (0.0, 0.0);
        for (y, dy) in window(i / width, height) {
            for (x, dx) in window(i % width, width) {
                let value = image[y * width + x];
                let gap = (value - image[i]) / sigma_value;
                let weight = (-0.5 * (dx * dx + dy * dy + gap * gap)).exp();
                (sum, total) = (sum + weight * value, total + weight);
            }
        }
        sum / total
    });
    let inputs = vec![
        buffer(&image),
        int(width),
        int(height),
        int(radius),
        float(sigma_space),
        float(sigma_value),
    ];
    let problem = Problem::new(inputs, items, answer);
    Problem { global: vec![width, height], local: vec![16, 16], tolerance: Some(1e-5), ..problem }
}

pub fn philox(rng: &mut Rng, items: usize) -> Problem {
    let [seed, stream] = [(); 2].map(|()| rng.u32(..));
    let round = |[a, b, c, d]: [u32; 4], round: u32| {
        let (p, q) = (0xD251_1F53 * u64::from(a), 0xCD9E_8D57 * u64::from(c));
        let key = |start: u32, step: u32| start.wrapping_add(step.wrapping_mul(round));
        let (first, second) = (key(seed, 0x9E37_79B9), key(stream, 0xBB67_AE85));
        [(q >> 32) as u32 ^ b ^ first, q as u32, (p >> 32) as u32 ^ d ^ second, p as u32]
    };
    let answer = (0..items as u32).map(|i| (0..10).fold([i, 0, 0, 0], round));
    Problem::new(vec![int(seed as usize), int(stream as usize)], items, answer)
}

pub fn skin(rng: &mut Rng, items: usize) -> Problem {
    let bones = 64;
    let rows = signed(rng, 12 * bones);
    let vertices = random(items, || {
        let [position, weights] = [(); 2].map(|()| [(); 4].map(|()| rng.f32()));
        let ([x, y, z, _], total) = (position, weights.iter().sum::<f32>());
        ([x, y, z, 1.0], weights.map(|weight| weight / total), [(); 4].map(|()| rng.usize(..bones)))
    });
    let answer = vertices.iter().map(|(position, weights, bones)| {
        let axis = |axis: usize| {
            let moved = |bone: usize| {
                (0..4).map(|k| rows[12 * bone + 4 * axis + k] * position[k]).sum::<f32>()
            };
            weights.iter().zip(bones).map(|(weight, &bone)| weight * moved(bone)).sum()
        };
        [axis(0), axis(1), axis(2), 1.0f32]
    });
    let words = vertices.iter().map(|(position, weights, bones)| {
        [position.map(f32::to_bits), weights.map(f32::to_bits), bones.map(|bone| bone as u32)]
    });
    let inputs = vec![buffer(&words.collect::<Vec<_>>()), buffer(&rows)];
    Problem { tolerance: Some(1e-5), ..Problem::new(inputs, items, answer) }
}
