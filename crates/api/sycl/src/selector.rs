//! `ONEAPI_DEVICE_SELECTOR`, by which job scripts choose the devices that a SYCL program sees.
//!
//! ```text
//! opencl:cpu;level_zero:0,1;!*:gpu
//! ```

use std::ops::Range;

use lockstep_runtime::MAX_DEVICES;

const CPU: Range<usize> = 0..1;
const GPUS: Range<usize> = 1..MAX_DEVICES;

/// A term of the variable that has no meaning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ONEAPI_DEVICE_SELECTOR has `{0}`, which is not like `*:cpu`, `cuda:0` or `!opencl:gpu`")]
pub struct BadTerm(String);

/// The indices of the devices that a selector leaves, whether they are there or not.
pub fn selected(selector: &str) -> Result<Vec<usize>, BadTerm> {
    let (mut accepted, mut discarded) = (None::<Vec<_>>, Vec::new());
    for term in selector.split(';').map(str::trim).filter(|term| !term.is_empty()) {
        let lower = term.to_ascii_lowercase();
        let named = named_by(lower.trim_start_matches('!')).ok_or_else(|| BadTerm(term.into()))?;
        if term.starts_with('!') { &mut discarded } else { accepted.get_or_insert_default() }
            .extend(named);
    }
    let is_left = |index: &usize| {
        accepted.as_ref().is_none_or(|named| named.contains(index)) && !discarded.contains(index)
    };
    Ok((0..MAX_DEVICES).filter(is_left).collect())
}

/// Each device answers to the back ends under which DPC++ has its kind.
fn named_by(term: &str) -> Option<Vec<usize>> {
    let (backend, devices) = term.split_once(':')?;
    let offered = match backend {
        "*" | "opencl" => 0..MAX_DEVICES,
        "native_cpu" => CPU,
        "cuda" | "hip" | "level_zero" => GPUS,
        _ => return None,
    };
    let mut indices = Vec::new();
    for device in devices.split(',').map(str::trim) {
        // What follows a dot names parts of the device, and here the whole stands for them.
        match device.split('.').next()? {
            "*" => indices.extend(offered.clone()),
            "cpu" => indices.extend(CPU.filter(|index| offered.contains(index))),
            "gpu" => indices.extend(GPUS.filter(|index| offered.contains(index))),
            "fpga" => {}
            number => indices.extend(offered.clone().nth(number.parse().ok()?)),
        }
    }
    Some(indices)
}

#[cfg(test)]
mod tests {
    use super::selected;

    #[test]
    fn terms_accept_and_discard() {
        for (selector, among_three) in [
            ("", &[0, 1, 2][..]),
            ("*:*", &[0, 1, 2]),
            ("OpenCL:CPU", &[0]),
            ("level_zero:0.*", &[1]),
            ("cuda:1", &[2]),
            ("cuda:0,7;native_cpu:*", &[0, 1]),
            ("!*:gpu", &[0]),
            ("*:*;!opencl:cpu", &[1, 2]),
        ] {
            let mut indices = selected(selector).unwrap();
            indices.retain(|&index| index < 3);
            assert_eq!(indices, among_three, "{selector}");
        }
    }

    #[test]
    fn a_term_without_meaning_is_named() {
        for term in ["cpu", "metal:0", "opencl:", "*:tpu"] {
            assert!(selected(&format!("*:cpu;{term}")).unwrap_err().to_string().contains(term));
        }
    }
}
