//! Inputs and answers for the kernels that were written after the compiler's tuning.

use std::array::from_fn;
use std::f32::consts::FRAC_1_SQRT_2;

use fastrand::Rng;

use super::problem::{Problem, buffer, float, int, random, sides, signed};

pub fn blend(rng: &mut Rng, items: usize) -> Problem {
    let [front, back] = [(); 2].map(|()| {
        random(items, || {
            let alpha = rng.u8(..);
            [rng.u8(..=alpha), rng.u8(..=alpha), rng.u8(..=alpha), alpha]
        })
    });
    let answer = front.iter().zip(&back).map(|(over, under)| -> [u8; 4] {
        let shown = 1.0 - f64::from(over[3]) / 255.0;
        from_fn(|k| over[k] + (f64::from(under[k]) * shown).round() as u8)
    });
    Problem::new(vec![buffer(&front), buffer(&back)], items, answer)
}

pub fn median(rng: &mut Rng, items: usize) -> Problem {
    let ((width, height), image) = (sides(items), random(items, || rng.f32()));
    let answer = (0..items).map(|i| {
        let near = |at: usize, k: usize, size: usize| (at + k).saturating_sub(1).min(size - 1);
        let mut window: [f32; 9] = from_fn(|k| {
            image[near(i / width, k / 3, height) * width + near(i % width, k % 3, width)]
        });
        window.sort_by(f32::total_cmp);
        window[4]
    });
    let inputs = vec![buffer(&image), int(width), int(height)];
    Problem { global: vec![width, height], ..Problem::new(inputs, items, answer) }
}

pub fn fir(rng: &mut Rng, items: usize) -> Problem {
    let count = 100;
    let (signal, taps) = (signed(rng, 2 * (items + count)), signed(rng, 2 * count));
    let answer = (0..items).map(|i| {
        let pairs = signal[2 * i..].chunks(2).zip(taps.chunks(2));
        pairs.fold([0.0f32; 2], |[re, im], (s, t)| {
            [re + s[0] * t[0] - s[1] * t[1], im + s[0] * t[1] + s[1] * t[0]]
        })
    });
    let inputs = vec![buffer(&signal), buffer(&taps), int(count)];
    Problem { tolerance: Some(1e-3), ..Problem::new(inputs, items, answer) }
}

pub fn haar(rng: &mut Rng, items: usize) -> Problem {
    fn transform(values: &[f32]) -> Vec<f32> {
        let halve = |sign: f32| {
            values.chunks(2).map(move |pair| (pair[0] + sign * pair[1]) * FRAC_1_SQRT_2)
        };
        if values.len() == 1 {
            return values.to_vec();
        }
        transform(&halve(1.0).collect::<Vec<_>>()).into_iter().chain(halve(-1.0)).collect()
    }
    let samples = signed(rng, 2 * items);
    let answer = samples.chunks(512).flat_map(transform);
    let problem = Problem::new(vec![buffer(&samples)], items, answer);
    Problem { local: vec![256], tolerance: Some(1e-5), ..problem }
}

pub fn queens(rng: &mut Rng, items: usize) -> Problem {
    const SIZE: usize = 10;
    type Attacked = [u32; 4];
    fn moves([columns, left, right, _]: Attacked) -> impl Iterator<Item = Attacked> {
        let squares = (0..SIZE).map(|column| 1 << column);
        let safe = squares.filter(move |queen| queen & (columns | left | right) == 0);
        safe.map(move |queen| [columns | queen, (left | queen) << 1, (right | queen) >> 1, 0])
    }
    fn endings(board: Attacked) -> u32 {
        if board[0].count_ones() == SIZE as u32 { 1 } else { moves(board).map(endings).sum() }
    }
    let boards: Vec<_> = moves([0; 4]).flat_map(moves).flat_map(moves).flat_map(moves).collect();
    let starts = random(items, || boards[rng.usize(..boards.len())]);
    Problem::new(vec![buffer(&starts), int(SIZE)], items, starts.iter().copied().map(endings))
}

pub fn lambert(rng: &mut Rng, items: usize) -> Problem {
    let answer = random(items, || 8.0 * rng.f32());
    let values: Vec<_> = answer.iter().map(|w| w * w.exp()).collect();
    let problem = Problem::new(vec![buffer(&values)], items, answer.into_iter());
    Problem { tolerance: Some(1e-5), ..problem }
}

pub fn myers(rng: &mut Rng, items: usize) -> Problem {
    let words = 3;
    let (pattern, reads) = (random(32, || rng.u32(..4)), random(words * items, || rng.u32(..)));
    let places = |base| (0..32).map(|k| u32::from(pattern[k] == base) << k).sum::<u32>();
    let answer = (0..items).map(|i| {
        let bases = (0..16 * words).map(|k| (reads[k / 16 * items + i] >> (k % 16 * 2)) & 3);
        let distances = bases.fold(from_fn(|k| k as u32), |before: [u32; 33], base| {
            let mut row = before.map(|distance| distance + 1);
            for k in 0..32 {
                let replaced = before[k] + u32::from(pattern[k] != base);
                row[k + 1] = row[k + 1].min(row[k] + 1).min(replaced);
            }
            row
        });
        distances[32]
    });
    Problem::new(vec![buffer(&reads), buffer(&[0, 1, 2, 3].map(places)), int(words)], items, answer)
}

pub fn nv12(rng: &mut Rng, items: usize) -> Problem {
    let (width, height) = sides(items);
    let [luma, chroma] = [items, items / 2].map(|count| random(count, || rng.u8(..)));
    let answer = (0..items).map(|i| {
        let pair = i / width / 2 * width + i % width / 2 * 2;
        let [u, v] = [pair, pair + 1].map(|at| i32::from(chroma[at]) - 128);
        let channel =
            |tint: i32| ((298 * (i32::from(luma[i]) - 16) + tint + 128) >> 8).clamp(0, 255) as u8;
        [channel(409 * v), channel(-100 * u - 208 * v), channel(516 * u), 255]
    });
    let inputs = vec![buffer(&luma), buffer(&chroma), int(width)];
    Problem { global: vec![width, height], ..Problem::new(inputs, items, answer) }
}

pub fn turn(rng: &mut Rng, items: usize) -> Problem {
    let ((width, height), image) = (sides(items), random(items, || rng.f32()));
    let (sine, cosine) = 0.3f32.sin_cos();
    let answer = (0..items).map(|i| {
        let (dx, dy) =
            ((i % width) as f32 - 0.5 * width as f32, (i / width) as f32 - 0.5 * height as f32);
        let neighbours = |offset: f32, size: usize| {
            let at = (offset + 0.5 * size as f32).clamp(0.0, size as f32 - 1.0);
            [(at.floor() as usize, 1.0 - at.fract()), (at.ceil() as usize, at.fract())]
        };
        let columns = neighbours(cosine * dx - sine * dy, width);
        let row = |(y, share): (usize, f32)| {
            columns.map(|(x, weight)| share * weight * image[y * width + x])
        };
        neighbours(sine * dx + cosine * dy, height).into_iter().flat_map(row).sum::<f32>()
    });
    let inputs = vec![buffer(&image), int(width), int(height), float(cosine), float(sine)];
    let problem = Problem::new(inputs, items, answer);
    // A coordinate in the thousands is itself only exact to about this.
    Problem { global: vec![width, height], tolerance: Some(5e-3), ..problem }
}
