//! The workloads: for each kernel in `kernels/`, its inputs and the answer worked out on the host.

use bytemuck::{Pod, cast_slice};
use fastrand::Rng;

/// One kernel to time.
pub struct Workload {
    /// Also the kernel's name.
    pub name: &'static str,
    /// The trait of real programs that it stands for.
    pub class: &'static str,
    pub source: &'static str,
    /// Work-items at full size; a power of two.
    pub items: usize,
    pub problem: fn(&mut Rng, usize) -> Problem,
}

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

macro_rules! workloads {
    ($($name:ident: $class:literal, $items:expr;)*) => {
        &[$(Workload {
            name: stringify!($name),
            class: $class,
            source: include_str!(concat!("../kernels/", stringify!($name), ".cl")),
            items: $items,
            problem: $name,
        }),*]
    };
}

pub const WORKLOADS: &[Workload] = workloads! {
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
};

impl Problem {
    fn new<T: Pod>(inputs: Vec<Input>, items: usize, answer: impl Iterator<Item = T>) -> Self {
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

fn buffer<T: Pod>(values: &[T]) -> Input {
    Input::Buffer(cast_slice(values).to_vec())
}

fn int(value: usize) -> Input {
    Input::Word(value as u32)
}

fn random<T>(count: usize, draw: impl FnMut() -> T) -> Vec<T> {
    std::iter::repeat_with(draw).take(count).collect()
}

/// The sides of a rectangle with a power of two for its area.
fn sides(area: usize) -> (usize, usize) {
    let height = 1 << (area.ilog2() / 2);
    (area / height, height)
}

fn dequantize(rng: &mut Rng, items: usize) -> Problem {
    let (weights, scales) = (random(items, || rng.i8(..)), random(items / 64, || rng.f32()));
    let answer = (0..items).map(|i| f32::from(weights[i]) * scales[i / 64]);
    Problem::new(vec![buffer(&weights), buffer(&scales)], items, answer)
}

fn sobel(rng: &mut Rng, items: usize) -> Problem {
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

fn nearest(rng: &mut Rng, items: usize) -> Problem {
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

fn seam(rng: &mut Rng, items: usize) -> Problem {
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

fn compact(rng: &mut Rng, items: usize) -> Problem {
    let (group, values) = (256, random(items, || rng.u32(..)));
    let answer = values.chunks(group).flat_map(|values| {
        let threshold = values.iter().max().map_or(0, |largest| largest / 2);
        let kept = values.iter().copied().filter(move |&value| value >= threshold);
        kept.chain(std::iter::repeat(0)).take(group)
    });
    Problem { local: vec![group], ..Problem::new(vec![buffer(&values)], items, answer) }
}

fn collatz(_: &mut Rng, items: usize) -> Problem {
    let next = |&n: &u64| (n != 1).then(|| if n & 1 == 1 { 3 * n + 1 } else { n / 2 });
    let steps = |start| std::iter::successors(Some(start), next).count() as u32 - 1;
    Problem::new(Vec::new(), items, (1..=items as u64).map(steps))
}

fn haversine(rng: &mut Rng, items: usize) -> Problem {
    let (latitude, longitude) = (0.25f32, -0.5f32);
    let [latitudes, longitudes] = [(); 2].map(|()| random(items, || 2.0 * rng.f32() - 1.0));
    let hav = |from: f32, to: f32| (f64::from(to - from) / 2.0).sin().powi(2);
    let answer = latitudes.iter().zip(&longitudes).map(|(&north, &east)| {
        let circles = f64::from(north).cos() * f64::from(latitude).cos();
        (2.0 * (hav(latitude, north) + circles * hav(longitude, east)).sqrt().asin()) as f32
    });
    let [from_north, from_east] = [latitude, longitude].map(|angle| Input::Word(angle.to_bits()));
    let inputs = vec![buffer(&latitudes), buffer(&longitudes), from_north, from_east];
    Problem { tolerance: Some(1e-5), ..Problem::new(inputs, items, answer) }
}

fn speck(rng: &mut Rng, items: usize) -> Problem {
    let keys = random(27, || rng.u32(..));
    let round = |[x, y]: [u32; 2], key: &u32| {
        let x = x.rotate_right(8).wrapping_add(y) ^ key;
        [x, y.rotate_left(3) ^ x]
    };
    let answer = (0..items as u32).map(|i| keys.iter().fold([i, 0], round));
    Problem::new(vec![buffer(&keys)], items, answer)
}

fn splat(rng: &mut Rng, items: usize) -> Problem {
    let mut depths = vec![u32::MAX; items / 8];
    let pixels = random(items, || rng.u32(..depths.len() as u32));
    let distances = random(items, || rng.u32(..));
    for (&pixel, &distance) in pixels.iter().zip(&distances) {
        depths[pixel as usize] = distance.min(depths[pixel as usize]);
    }
    Problem::new(vec![buffer(&pixels), buffer(&distances)], items, depths.into_iter())
}

fn planes(rng: &mut Rng, items: usize) -> Problem {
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

fn transpose(rng: &mut Rng, items: usize) -> Problem {
    let ((width, height), matrix) = (sides(items), random(items, || rng.u32(..)));
    let answer = (0..items).map(|i| matrix[i % height * width + i / height]);
    let problem = Problem::new(vec![buffer(&matrix)], items, answer);
    Problem { global: vec![width, height], local: vec![16, 16], ..problem }
}

fn search(rng: &mut Rng, items: usize) -> Problem {
    let [keys, mut table] = [items, 50_000].map(|count| random(count, || rng.u32(..)));
    table.sort_unstable();
    let answer = keys.iter().map(|key| table.partition_point(|entry| entry < key) as u32);
    Problem::new(vec![buffer(&keys), buffer(&table), int(table.len())], items, answer)
}
