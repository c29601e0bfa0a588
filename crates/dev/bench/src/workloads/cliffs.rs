//! Inputs and answers for the kernels with patterns on which a vectorizer easily loses.

use std::array::from_fn;

use fastrand::Rng;

use super::problem::{Problem, buffer, int, random, signed};

pub fn checksum(rng: &mut Rng, items: usize) -> Problem {
    let mut starts = vec![0];
    for record in 0..items {
        let length = (8.0 / (0.002 + rng.f32())) as usize;
        starts.push(starts[record] + length);
    }
    let words = random(starts[items], || rng.u32(..));
    let answer = starts.windows(2).map(|ends| {
        let terms = words[ends[0]..ends[1]].iter().zip(1..);
        terms.map(|(word, place)| (word ^ word >> 7).wrapping_mul(place)).fold(0, u32::wrapping_add)
    });
    let offsets = Vec::from_iter(starts.iter().map(|&start| start as u32));
    Problem::new(vec![buffer(&words), buffer(&offsets)], items, answer)
}

pub fn slices(rng: &mut Rng, items: usize) -> Problem {
    let (slices, values) = (4, random(items, || f32::from(rng.u8(..))));
    let answer = values.iter().map(|value| value * 0.5 + 1.0);
    let inputs = vec![buffer(&values), int(items / slices)];
    Problem { local: vec![1], ..Problem::new(inputs, slices, answer) }
}

pub fn scramble(rng: &mut Rng, items: usize) -> Problem {
    let (rounds, seeds) = (64, random(8 * items, || rng.u32(..)));
    let answer = seeds.iter().map(|&seed| {
        let [mut a, mut b, mut c, mut d] =
            [seed, !seed, seed.wrapping_add(1), seed.wrapping_mul(3)];
        for _ in 0..rounds {
            (a, c) = (a.wrapping_add(b), c.wrapping_add(d));
            (b, d) = (b.rotate_left(9) ^ c, d.rotate_left(21) ^ a);
        }
        a ^ b ^ c ^ d
    });
    Problem::new(vec![buffer(&seeds), int(rounds)], items, answer)
}

pub fn eliminate(rng: &mut Rng, items: usize) -> Problem {
    const ROWS: usize = 32;
    let mut matrices = signed(rng, items * ROWS);
    // A heavy diagonal needs no exchange of rows.
    (0..items).for_each(|row| matrices[row * ROWS + row % ROWS] += ROWS as f32);
    let answer = matrices.chunks(ROWS * ROWS).flat_map(|columns| {
        let mut a: [[f32; ROWS]; ROWS] = from_fn(|row| from_fn(|at| columns[at * ROWS + row]));
        for step in 0..ROWS {
            let above = a[step];
            for row in &mut a[step + 1..] {
                let factor = row[step] / above[step];
                row.iter_mut().zip(above).for_each(|(own, other)| *own -= factor * other);
            }
        }
        from_fn::<f32, ROWS, _>(|row| a[row][row])
    });
    let problem = Problem::new(vec![buffer(&matrices)], items, answer);
    Problem { local: vec![ROWS], tolerance: Some(1e-3), ..problem }
}

pub fn donor(rng: &mut Rng, items: usize) -> Problem {
    let (density, speed) = (random(items + 3, || rng.f32()), signed(rng, items));
    let answer = (0..items).map(|face| {
        let (near, far) = if speed[face] > 0.0 { (1, 0) } else { (2, 3) };
        speed[face] * (3.0 * density[face + near] - density[face + far])
    });
    let problem = Problem::new(vec![buffer(&density), buffer(&speed)], items, answer);
    Problem { tolerance: Some(1e-5), ..problem }
}

pub fn energy(rng: &mut Rng, items: usize) -> Problem {
    let (launched, count) = (items / 256, items - 5);
    let [x, y] = [(); 2].map(|()| random(count, || f32::from(rng.u8(..16))));
    let answer = (0..launched)
        .map(|first| (first..count).step_by(launched).map(|i| (x[i] - y[i]).powi(2)).sum::<f32>());
    Problem::new(vec![buffer(&x), buffer(&y), int(count)], launched, answer)
}

pub fn product(rng: &mut Rng, items: usize) -> Problem {
    let size = 1 << (items.ilog2() / 2);
    // Small integers keep the sums exact, however a driver rounds.
    let [a, b] = [(); 2].map(|()| random(size * size, || f32::from(rng.u8(..16))));
    let answer = a.chunks(size).flat_map(|row| {
        let mut sums = vec![0.0f32; size];
        for (factor, other) in row.iter().zip(b.chunks(size)) {
            sums.iter_mut().zip(other).for_each(|(sum, value)| *sum += factor * value);
        }
        sums
    });
    let problem = Problem::new(vec![buffer(&a), buffer(&b), int(size)], items, answer);
    Problem { global: vec![size, size], ..problem }
}
