//! The text of the kernel IR: what parses and verifies must print as text that does so too.

#![no_main]

use lockstep_ir::{Kernel, verify};

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(kernel) = text.parse::<Kernel>()
        && verify(&kernel).is_ok()
    {
        verify(&kernel.to_string().parse().unwrap()).unwrap();
    }
});
