//! `ONEAPI_DEVICE_SELECTOR`, by which job scripts choose the devices that a SYCL program sees.
//!
//! ```text
//! opencl:cpu;level_zero:0,1;!*:gpu
//! ```

use lockstep_runtime::DeviceKind;

/// A term of the variable that has no meaning.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ONEAPI_DEVICE_SELECTOR has `{0}`, which is not like `*:cpu`, `cuda:0` or `!opencl:gpu`")]
pub struct BadTerm(String);

/// The kinds of device that a selector leaves, the CPU first.
pub fn selected(selector: &str) -> Result<Vec<DeviceKind>, BadTerm> {
    let (mut accepted, mut discarded) = (None::<Vec<_>>, Vec::new());
    for term in selector.split(';').map(str::trim).filter(|term| !term.is_empty()) {
        let lower = term.to_ascii_lowercase();
        let kinds = named_by(lower.trim_start_matches('!')).ok_or_else(|| BadTerm(term.into()))?;
        if term.starts_with('!') { &mut discarded } else { accepted.get_or_insert_default() }
            .extend(kinds);
    }
    let is_left = |kind: &DeviceKind| {
        accepted.as_ref().is_none_or(|kinds| kinds.contains(kind)) && !discarded.contains(kind)
    };
    Ok([DeviceKind::Cpu, DeviceKind::Gpu].into_iter().filter(is_left).collect())
}

/// Lockstep has no back ends. Each device answers to those under which DPC++ has its kind.
fn named_by(term: &str) -> Option<Vec<DeviceKind>> {
    use DeviceKind::{Cpu, Gpu};
    let (backend, devices) = term.split_once(':')?;
    let offered: &[DeviceKind] = match backend {
        "*" | "opencl" => &[Cpu, Gpu],
        "native_cpu" => &[Cpu],
        "cuda" | "hip" | "level_zero" => &[Gpu],
        _ => return None,
    };
    let mut kinds = Vec::new();
    for device in devices.split(',').map(str::trim) {
        // What follows a dot names parts of the device, and here the whole stands for them.
        match device.split('.').next()? {
            "*" => kinds.extend(offered),
            "cpu" => kinds.extend(offered.iter().filter(|&&kind| kind == Cpu)),
            "gpu" => kinds.extend(offered.iter().filter(|&&kind| kind == Gpu)),
            "fpga" => {}
            number => kinds.extend(offered.get(number.parse::<usize>().ok()?)),
        }
    }
    Some(kinds)
}

#[cfg(test)]
mod tests {
    use lockstep_runtime::DeviceKind::{Cpu, Gpu};

    use super::selected;

    #[test]
    fn terms_accept_and_discard() {
        for (selector, kinds) in [
            ("", &[Cpu, Gpu][..]),
            ("*:*", &[Cpu, Gpu]),
            ("OpenCL:CPU", &[Cpu]),
            ("level_zero:0.*", &[Gpu]),
            ("cuda:1", &[]),
            ("cuda:0,1;native_cpu:*", &[Cpu, Gpu]),
            ("!*:gpu", &[Cpu]),
            ("*:*;!opencl:cpu", &[Gpu]),
        ] {
            assert_eq!(selected(selector).unwrap(), kinds, "{selector}");
        }
    }

    #[test]
    fn a_term_without_meaning_is_named() {
        for term in ["cpu", "metal:0", "opencl:", "*:tpu"] {
            assert!(selected(&format!("*:cpu;{term}")).unwrap_err().to_string().contains(term));
        }
    }
}
