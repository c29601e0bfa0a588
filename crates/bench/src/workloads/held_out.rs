//! Inputs and answers for the kernels that were written after the compiler's tuning.

use std::array::from_fn;
use std::f64::consts::TAU;

use fastrand::Rng;

use super::problem::{Problem, buffer, float, int, random, sides};

/// Between -1 and 1.
fn signed(rng: &mut Rng, count: usize) -> Vec<f32> {
    random(count, || 2.0 * rng.f32() - 1.0)
}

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

pub fn wave(rng: &mut Rng, items: usize) -> Problem {
    let weights = [-205.0f32 / 24.0, 8.0 / 5.0, -1.0 / 5.0, 8.0 / 315.0, -1.0 / 560.0];
    let (radius, nz) = (4, 1 << (items.ilog2() / 3));
    let (nx, ny) = sides(items / nz);
    let row = nx + 2 * radius;
    let plane = row * (ny + 2 * radius);
    let (current, previous) = (signed(rng, plane * (nz + 2 * radius)), signed(rng, items));
    let velocity = random(items, || 0.1 + 0.1 * rng.f32());
    let answer = (0..items).map(|i| {
        let at = (i / (nx * ny) + radius) * plane + (i / nx % ny + radius) * row + i % nx + radius;
        let shell = |r: usize| {
            let pairs = [r, r * row, r * plane].map(|gap| current[at - gap] + current[at + gap]);
            weights[r] * pairs.iter().sum::<f32>()
        };
        let laplacian = weights[0] * current[at] + (1..=radius).map(shell).sum::<f32>();
        2.0 * current[at] - previous[i] + velocity[i] * laplacian
    });
    let fields = [&current[..], &previous, &velocity, &weights].map(buffer);
    let inputs = fields.into_iter().chain([int(nx), int(ny)]).collect();
    let problem = Problem::new(inputs, items, answer);
    Problem { global: vec![nx, ny, nz], tolerance: Some(1e-5), ..problem }
}

pub fn sightline(rng: &mut Rng, items: usize) -> Problem {
    let width = 512;
    let walls = random(width * width, || u8::from(rng.u8(..64) == 0));
    let rays = random(items, || [(); 4].map(|()| rng.i32(0..width as i32)));
    let answer = rays.iter().map(|&[x, y, to_x, to_y]| {
        let (dx, dy) = (to_x - x, to_y - y);
        let length = dx.abs().max(dy.abs());
        // The nearest cell to the exact line, with ties towards the start.
        let along = |gap: i32, step: i32| {
            gap.signum() * ((2 * gap.abs() * step + length - 1) / (2 * length))
        };
        let blocked = |&step: &i32| {
            walls[(y + along(dy, step)) as usize * width + (x + along(dx, step)) as usize] != 0
        };
        (0..length).find(blocked).unwrap_or(length)
    });
    Problem::new(vec![buffer(&walls), buffer(&rays), int(width)], items, answer)
}

pub fn resonance(rng: &mut Rng, items: usize) -> Problem {
    let [x, y, z] = [(); 3].map(|()| random(items, || rng.f32() - 0.5));
    let samples = random(256, || {
        from_fn::<_, 4, _>(|k| if k < 3 { 32.0 * rng.f32() - 16.0 } else { rng.f32() })
    });
    let answer = (0..items).map(|i| {
        let [x, y, z] = [x[i], y[i], z[i]].map(f64::from);
        let add = |[real, imaginary]: [f64; 2], sample: &[f32; 4]| {
            let [kx, ky, kz, magnitude] = sample.map(f64::from);
            let (sin, cos) = (TAU * (kx * x + ky * y + kz * z)).sin_cos();
            [real + magnitude * cos, imaginary + magnitude * sin]
        };
        samples.iter().fold([0.0; 2], add).map(|sum| sum as f32)
    });
    let inputs = vec![buffer(&x), buffer(&y), buffer(&z), buffer(&samples), int(samples.len())];
    Problem { tolerance: Some(1e-3), ..Problem::new(inputs, items, answer) }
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
