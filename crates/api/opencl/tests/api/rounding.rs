//! A kernel's floats have the same bits in every variant.

use std::ffi::CStr;

use crate::host::{Host, alone, set};

/// A launch of the first size gets general code. One of the second gets code for its integers.
const SIZES: [usize; 2] = [512, 8192];

/// `n` is a factor of an index, so that it becomes a constant.
fn results(host: &Host, expression: &str, options: &CStr, items: usize) -> Vec<i32> {
    let source = format!(
        "kernel void k(global float *out, global const float *in, int n) {{
            int i = get_global_id(0);
            float x = in[i * n % 1024], y = in[i % 1000], c = n;
            out[i] = {expression};
        }}"
    );
    let kernel = host.kernel_of(host.source(&source), options);
    let numbers = (0..1024).map(|index| ((index as f32).sin() * 3.0).to_bits() as i32);
    let (out, numbers) = (host.buffer(&vec![0; items]), host.buffer(&Vec::from_iter(numbers)));
    assert_eq!([set(kernel, 0, &out), set(kernel, 1, &numbers), set(kernel, 2, &77)], [0; 3]);
    host.launch(kernel, items, Some(64)).unwrap();
    host.read(out)[..SIZES[0]].into()
}

const EXPRESSIONS: [&str; 7] = [
    "c * 0.1f + x",
    "mad(c, 0.3f, x) - y * c",
    "x / (c * 0.7f) + (y + c) + 0.1f",
    "rsqrt(fabs(x) + 1) + rsqrt(c) + y / sqrt(c + x)",
    "fmax(x * -0.0f, c - 77) + fmin(77 - c, y * 0.0f) * -0.0f",
    "work_group_reduce_add(x * y)",
    "work_group_scan_inclusive_add(x) + sub_group_reduce_add(y)",
];
const OPTIONS: [&CStr; 2] = [c"-cl-std=CL3.0", c"-cl-std=CL3.0 -cl-fast-relaxed-math"];

#[test]
fn knowing_an_integer_changes_no_bit() {
    let host = Host::new();
    for (expression, options) in EXPRESSIONS.iter().flat_map(|&it| OPTIONS.map(|how| (it, how))) {
        let [general, special] = SIZES.map(|items| results(&host, expression, options, items));
        assert!(general == special, "{expression} with {options:?}");
    }
}

#[test]
fn the_lane_width_changes_no_bit() {
    let printed = ["1", "4", "32"].map(|lanes| {
        let (output, _) = alone(&[("LOCKSTEP_LANES", lanes), ("LOCKSTEP_EAGER", "1")], || {
            let host = Host::new();
            for expression in EXPRESSIONS {
                println!("{:?}", results(&host, expression, OPTIONS[1], SIZES[0]));
            }
        });
        output
    });
    assert!(printed[0].len() > EXPRESSIONS.len() * SIZES[0]);
    assert!(printed.iter().all(|output| *output == printed[0]));
}

#[test]
fn denormals_are_zero_only_in_the_program_that_asks() {
    let host = Host::new();
    let source = "kernel void k(global float *x) { x[get_global_id(0)] *= 2; }";
    for (options, expected) in [(c"", 6), (c"-cl-denorms-are-zero", 0), (c"", 6)] {
        let (kernel, tiny) = (host.kernel_of(host.source(source), options), host.buffer(&[3; 64]));
        assert_eq!(set(kernel, 0, &tiny), 0);
        host.launch(kernel, 64, None).unwrap();
        assert_eq!(host.read(tiny), [expected; 64], "{options:?}");
    }
}
