//! Inputs and answers for the kernels that the compiler is tuned on.

use std::array::from_fn;
use std::f64::consts::TAU;

use fastrand::Rng;

use super::problem::{Problem, buffer, float, int, random, sides, signed};

pub fn dequantize(rng: &mut Rng, items: usize) -> Problem {
    let (weights, scales) = (random(items, || rng.i8(..)), random(items / 64, || rng.f32()));
    let answer = (0..items).map(|i| f32::from(weights[i]) * scales[i / 64]);
    Problem::new(vec![buffer(&weights), buffer(&scales)], items, answer)
}

pub fn sobel(rng: &mut Rng, items: usize) -> Problem {
    let ((width, height), image) = (sides(items), random(items, || rng.u8(..)));
    let answer = (0..items).map(|i| {
        let around = |at: usize, size: usize| [at.saturating_sub(1), at, (at + 1).min(size - 1)];
        let [[a, b, c], [d, _, f], [g, h, j]] = around(i / width, height)
            .map(|y| around(i % width, width).map(|x| i32::from(image[y * width + x])));
        (((c + 2 * f + j - a - 2 * d - g).abs() + (g + 2 * h + j - a - 2 * b - c).abs()) / 8) as u8
    });
    let inputs = vec![buffer(&image), int(width), int(height)];
    Problem { global: vec![width, height], ..Problem::new(inputs, items, answer) }
}

pub fn nearest(rng: &mut Rng, items: usize) -> Problem {
    let (features, clusters) = (16, 64);
    // Small integers keep the distances exact, however a driver rounds.
    let [points, centres] =
        [items, clusters].map(|count| random(count * features, || f32::from(rng.u8(..))));
    let answer = (0..items).map(|i| {
        let gap =
            |cluster: usize, f: usize| points[f * items + i] - centres[cluster * features + f];
        let distance =
            |&cluster: &usize| (0..features).map(|f| gap(cluster, f).powi(2) as u32).sum::<u32>();
        (0..clusters).min_by_key(distance).unwrap_or(0) as u32
    });
    Problem::new(
        vec![buffer(&points), buffer(&centres), int(features), int(clusters)],
        items,
        answer,
    )
}

pub fn seam(rng: &mut Rng, items: usize) -> Problem {
    let (rows, strip) = (128, 128);
    let costs = random(rows * items, || rng.u8(..));
    let totals = costs.chunks(items).fold(vec![0; items], |above: Vec<u32>, row| {
        let total = |x: usize| {
            let (left, right) = (
                x - usize::from(!x.is_multiple_of(strip)),
                x + usize::from(x % strip != strip - 1),
            );
            above[left].min(above[x]).min(above[right]) + u32::from(row[x])
        };
        (0..items).map(total).collect()
    });
    Problem {
        local: vec![strip],
        ..Problem::new(vec![buffer(&costs), int(rows)], items, totals.into_iter())
    }
}

pub fn compact(rng: &mut Rng, items: usize) -> Problem {
    let (group, values) = (256, random(items, || rng.u32(..)));
    let answer = values.chunks(group).flat_map(|values| {
        let threshold = values.iter().max().map_or(0, |largest| largest / 2);
        let kept = values.iter().copied().filter(move |&value| value >= threshold);
        kept.chain(std::iter::repeat(0)).take(group)
    });
    Problem { local: vec![group], ..Problem::new(vec![buffer(&values)], items, answer) }
}

pub fn collatz(_: &mut Rng, items: usize) -> Problem {
    let next = |&n: &u64| (n != 1).then(|| if n & 1 == 1 { 3 * n + 1 } else { n / 2 });
    let steps = |start| std::iter::successors(Some(start), next).count() as u32 - 1;
    Problem::new(Vec::new(), items, (1..=items as u64).map(steps))
}

pub fn haversine(rng: &mut Rng, items: usize) -> Problem {
    let (latitude, longitude) = (0.25f32, -0.5f32);
    let [latitudes, longitudes] = [(); 2].map(|()| random(items, || 2.0 * rng.f32() - 1.0));
    let hav = |from: f32, to: f32| (f64::from(to - from) / 2.0).sin().powi(2);
    let answer = latitudes.iter().zip(&longitudes).map(|(&north, &east)| {
        let circles = f64::from(north).cos() * f64::from(latitude).cos();
        (2.0 * (hav(latitude, north) + circles * hav(longitude, east)).sqrt().asin()) as f32
    });
    let inputs = vec![buffer(&latitudes), buffer(&longitudes), float(latitude), float(longitude)];
    Problem { tolerance: Some(1e-5), ..Problem::new(inputs, items, answer) }
}

pub fn speck(rng: &mut Rng, items: usize) -> Problem {
    let keys = random(27, || rng.u32(..));
    let round = |[x, y]: [u32; 2], key: &u32| {
        let x = x.rotate_right(8).wrapping_add(y) ^ key;
        [x, y.rotate_left(3) ^ x]
    };
    let answer = (0..items as u32).map(|i| keys.iter().fold([i, 0], round));
    Problem::new(vec![buffer(&keys)], items, answer)
}

pub fn splat(rng: &mut Rng, items: usize) -> Problem {
    let mut depths = vec![u32::MAX; items / 8];
    let pixels = random(items, || rng.u32(..depths.len() as u32));
    let distances = random(items, || rng.u32(..));
    for (&pixel, &distance) in pixels.iter().zip(&distances) {
        depths[pixel as usize] = distance.min(depths[pixel as usize]);
    }
    Problem::new(vec![buffer(&pixels), buffer(&distances)], items, depths.into_iter())
}

pub fn planes(rng: &mut Rng, items: usize) -> Problem {
    let count = items - 5;
    let rgb = random(count, || [(); 3].map(|()| rng.u8(..)));
    let plane = |plane: usize| {
        rgb.iter().map(move |pixel| {
            let [r, g, b] = pixel.map(i32::from);
            [(r + 2 * g + b) / 4, (r - b + 255) / 2, (2 * g - r - b + 510) / 4][plane] as u8
        })
    };
    Problem::new(vec![buffer(&rgb), int(count)], items, (0..3).flat_map(plane))
}

pub fn transpose(rng: &mut Rng, items: usize) -> Problem {
    let ((width, height), matrix) = (sides(items), random(items, || rng.u32(..)));
    let answer = (0..items).map(|i| matrix[i % height * width + i / height]);
    let problem = Problem::new(vec![buffer(&matrix)], items, answer);
    Problem { global: vec![width, height], local: vec![16, 16], ..problem }
}

pub fn search(rng: &mut Rng, items: usize) -> Problem {
    let [keys, mut table] = [items, 50_000].map(|count| random(count, || rng.u32(..)));
    table.sort_unstable();
    let answer = keys.iter().map(|key| table.partition_point(|entry| entry < key) as u32);
    Problem::new(vec![buffer(&keys), buffer(&table), int(table.len())], items, answer)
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
