//! The records that `lockstep c++` writes into object files: `include/lockstep/image.h`.
//!
//! They are static data, which lives until its module is unregistered.

use std::ffi::{CStr, c_char};
use std::sync::atomic::AtomicUsize;

use crate::error::{Error, Result};
use crate::header;
use crate::mirrors::mirrors;
use crate::slice;

const VERSION: u32 = 1;

/// A `lockstep_module`.
#[repr(C)]
pub struct Image {
    version: u32,
    symbol_count: u32,
    symbols: *const Symbol,
    binary: *const u8,
    binary_size: u64,
}
mirrors!(Image: lockstep_module { version, symbol_count, symbols, binary, binary_size });

// SAFETY: nothing writes to an image or to what it points to.
unsafe impl Sync for Image {}

#[repr(C)]
struct Symbol {
    kind: u32,
    number: u32,
    name: *const c_char,
    host: *const (),
}
mirrors!(Symbol: lockstep_symbol { kind, number, name, host });

/// A `lockstep_kernel`.
#[repr(C)]
pub struct KernelRecord {
    image: Option<&'static Image>,
    name: *const c_char,
    pub(crate) aspects: u64,
}
mirrors!(KernelRecord: lockstep_kernel { image = module, name, aspects });

/// A `lockstep_global`.
#[repr(C)]
pub struct GlobalRecord {
    /// Where its value is, if the library has said so.
    pub storage: AtomicUsize,
    size: u64,
    offset: u64,
}
mirrors!(GlobalRecord: lockstep_global { storage, size, offset });

/// What tells records apart.
pub fn address_of<T>(record: &T) -> usize {
    std::ptr::from_ref(record) as usize
}

impl Image {
    /// Its program binary.
    pub fn binary(&self) -> Result<&[u8]> {
        if self.version > VERSION {
            return Err(Error::TooNew("embedded modules", self.version));
        }
        // SAFETY: the compiler wrote both fields.
        Ok(unsafe { slice(self.binary, self.binary_size) })
    }

    /// The address and the name of each symbol of a kind.
    pub fn addresses(&self, kind: u32) -> impl Iterator<Item = (usize, &str)> {
        // SAFETY: every symbol has a name.
        self.symbols(kind).map(|symbol| (symbol.host as usize, unsafe { text(symbol.name) }))
    }

    pub(crate) fn kernels(&self) -> impl Iterator<Item = &'static KernelRecord> {
        // SAFETY: the kind gives the type.
        self.symbols(header::LOCKSTEP_SYMBOL_KERNEL).filter_map(|symbol| unsafe { symbol.record() })
    }

    /// Each variable, and its name in the program.
    pub fn globals(&self) -> impl Iterator<Item = (&'static GlobalRecord, &str)> {
        // SAFETY: the kind gives the type, and a variable has a name.
        self.symbols(header::LOCKSTEP_SYMBOL_GLOBAL)
            .filter_map(|s| unsafe { Some((s.record()?, text(s.name))) })
    }

    /// The key and the id of each specialization constant.
    pub fn constants(&self) -> impl Iterator<Item = (usize, u32)> {
        self.symbols(header::LOCKSTEP_SYMBOL_CONSTANT)
            .map(|symbol| (symbol.host as usize, symbol.number))
    }

    /// This image, and then all that it imports, directly or not.
    pub fn with_imports(&'static self) -> Vec<&'static Self> {
        let (mut images, mut next) = (vec![self], 0);
        while let Some(&image) = images.get(next) {
            let symbols = image.symbols(header::LOCKSTEP_SYMBOL_IMPORT);
            // SAFETY: the kind gives the type.
            for import in symbols.filter_map(|symbol| unsafe { symbol.record() }) {
                if !images.iter().any(|&known| std::ptr::eq(known, import)) {
                    images.push(import);
                }
            }
            next += 1;
        }
        images
    }

    /// Nothing is known of a later version but its number.
    fn symbols(&self, kind: u32) -> impl Iterator<Item = &Symbol> {
        let count = if self.version > VERSION { 0 } else { self.symbol_count };
        // SAFETY: the compiler wrote both fields.
        unsafe { slice(self.symbols, count.into()) }.iter().filter(move |s| s.kind == kind)
    }
}

impl Symbol {
    /// # Safety
    /// `T` is what this kind of symbol points to.
    unsafe fn record<T>(&self) -> Option<&'static T> {
        // SAFETY: by the caller.
        unsafe { self.host.cast::<T>().as_ref() }
    }
}

impl KernelRecord {
    pub(crate) fn image(&self) -> Result<&'static Image> {
        self.image.ok_or(Error::NotOutlined)
    }

    /// Its name in its module.
    pub fn name(&self) -> &str {
        // SAFETY: the compiler writes the name along with the image.
        self.image.map_or("", |_| unsafe { text(self.name) })
    }
}

impl GlobalRecord {
    /// What the variable holds at first.
    pub fn first_value(&self) -> &[u8] {
        // SAFETY: the value lies in the same variable as its header.
        unsafe { slice((address_of(self) + self.offset as usize) as *const u8, self.size) }
    }

    /// An alignment that is no less than the value's.
    pub fn align(&self) -> usize {
        1 << self.offset.max(1).trailing_zeros()
    }
}

/// # Safety
/// `name` is a string of the image.
unsafe fn text<'a>(name: *const c_char) -> &'a str {
    // SAFETY: by the caller.
    unsafe { CStr::from_ptr(name) }.to_str().unwrap_or_default()
}
