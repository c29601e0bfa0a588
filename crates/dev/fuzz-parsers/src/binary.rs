//! Program binaries, with their checksums made right so that the reader goes on.

#![no_main]

use lockstep_module::container::{find_all, read, write};

const CHECKSUM: std::ops::Range<usize> = 12..16;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut binary = bytes.to_vec();
    if let Some(checksum) = binary.get(CHECKSUM.end..).map(crc32fast::hash) {
        binary[CHECKSUM].copy_from_slice(&checksum.to_le_bytes());
    }
    find_all(&binary).for_each(drop);
    if let Ok((kind, units)) = read(&binary) {
        assert_eq!(read(&write(kind, &units)).unwrap().1.len(), units.len());
    }
});
