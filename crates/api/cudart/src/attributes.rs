//! What a device says of itself, by the numbers of `cudaDeviceAttr`.

use std::ffi::c_int;

use lockstep_runtime::{Device, DeviceKind};

use crate::device;
use crate::error::{Error, Out, answer};

pub const MAX_BLOCK: [u32; 3] = [1024, 1024, 64];
pub const MAX_THREADS: u32 = 1024;
pub const MAX_GRID: [u32; 3] = [i32::MAX as u32, 65535, 65535];

/// The CPU has the rules of this compute capability.
const CPU_CAPABILITY: u32 = 70;

/// The most shared memory that a kernel may ask for. On the CPU, that is what the largest cards have.
pub fn most_shared_bytes(device: Device) -> u32 {
    device.local_bytes().min(227 << 10) as u32
}

fn attribute(device: Device, number: c_int) -> Option<u64> {
    let is_cpu = device.limits().kind == DeviceKind::Cpu;
    let capability = if is_cpu { CPU_CAPABILITY } else { device.hardware().model };
    Some(match number {
        1 => MAX_THREADS.into(),
        2..=4 => MAX_BLOCK[number as usize - 2].into(),
        5..=7 => MAX_GRID[number as usize - 5].into(),
        // Shared memory without asking, constant memory, and the size of a warp.
        8 => 48 << 10,
        9 => 64 << 10,
        10 => 32,
        // The largest pitch, and the most texels in linear memory.
        11 | 69 => i32::MAX as u64,
        // Registers for a block and for a multiprocessor.
        12 | 82 => 64 << 10,
        13 => u64::from(device.hardware().megahertz) * 1000,
        // The alignment of textures, of surfaces and of their rows.
        14 | 30 | 51 => 32,
        // Multiprocessors, each of which is sure to hold one block.
        16 => device.resident_groups() as u64,
        // The sizes of textures.
        21..=26 => 1 << 17,
        38 => device.hardware().cache_bytes,
        // Threads and blocks that a multiprocessor is sure to hold, and engines that copy.
        39 => MAX_THREADS.into(),
        106 | 40 => 1,
        75 => (capability / 10).into(),
        76 => (capability % 10).into(),
        81 | 97 => most_shared_bytes(device).into(),
        87 => 2,
        // Overlap, mapped and managed memory, concurrent kernels, unified addresses, caches,
        // cooperative launches and registered memory.
        15 | 19 | 31 | 41 | 79 | 80 | 83 | 89 | 95 | 99 => 1,
        // Whether its memory and its atomics are the host's.
        86 | 91 => device.limits().is_in_process.into(),
        // What is absent or unknown. Programs are told that kernels need CUDA's own memory.
        17 | 18 | 20 | 32..=37 | 50 | 78 | 84 | 85 | 88 | 90 | 96 | 100 | 101 | 111 | 115 => 0,
        _ => return None,
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_attribute(value: Out<c_int>, number: c_int, device: c_int) -> c_int {
    answer(value, || {
        let value =
            attribute(device::numbered(device)?.device, number).ok_or(Error::InvalidValue)?;
        Ok(c_int::try_from(value).unwrap_or(c_int::MAX))
    })
}
