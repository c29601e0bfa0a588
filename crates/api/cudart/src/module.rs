//! The modules that object files have registered, and what their symbols on the host stand for.

use std::collections::BTreeMap;
use std::ffi::c_int;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use lockstep_runtime::{Allocation, compiling, lock};
use lockstep_sycl::foreign::{GlobalRecord, Image, or_default};
use lockstep_sycl::header;

use crate::device::{self, Context};
use crate::error::{Error, Out, Result, code};
use crate::kernel::Record;
use crate::memory::{self, Kind};
use crate::program::{Program, write};

static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
    families: BTreeMap::new(),
    symbols: BTreeMap::new(),
    managed: BTreeMap::new(),
});

struct Registry {
    /// By the address of their link symbol, or of their one module.
    families: BTreeMap<usize, Arc<Family>>,
    /// By the address that stands for a kernel or a variable. Several files may have the same.
    symbols: BTreeMap<usize, Vec<Arc<Family>>>,
    /// By the address of their records.
    managed: BTreeMap<usize, Arc<Allocation>>,
}

/// The modules that are linked into one program.
#[derive(Default)]
pub struct Family {
    images: Mutex<Vec<&'static Image>>,
    /// By their device's number.
    programs: Mutex<BTreeMap<usize, Arc<Program>>>,
}

/// The program that has a kernel or a variable, on a device. The first call links it.
pub fn program_with(symbol: usize, context: &'static Context) -> Result<Option<Arc<Program>>> {
    let family = lock(&REGISTRY).symbols.get(&symbol).and_then(|all| all.first()).cloned();
    let Some(family) = family else { return Ok(None) };
    // A fork waits for the compiler, and so does not copy the lock while it is held.
    compiling(|| {
        let mut programs = lock(&family.programs);
        if let Some(program) = programs.get(&context.number) {
            return Ok(Some(Arc::clone(program)));
        }
        let program = Arc::new(Program::link(&lock(&family.images), context)?);
        programs.insert(context.number, Arc::clone(&program));
        Ok(Some(program))
    })
}

/// Drops a device's programs, and so the values of their variables.
pub fn unload(context: &Context) {
    let families: Vec<_> = lock(&REGISTRY).families.values().cloned().collect();
    families.iter().for_each(|family| drop(lock(&family.programs).remove(&context.number)));
}

/// The managed variables of a module, with their names and the addresses of their records.
pub fn managed(image: &Image) -> impl Iterator<Item = (&GlobalRecord, &str, usize)> {
    // SAFETY: the kind gives the type.
    let record = |address| unsafe { &*(address as *const GlobalRecord) };
    let symbols = image.addresses(header::LOCKSTEP_SYMBOL_CUDA_MANAGED);
    symbols.map(move |(address, name)| (record(address), name, address))
}

fn symbols(image: &Image) -> impl Iterator<Item = usize> {
    let variables = image.addresses(header::LOCKSTEP_SYMBOL_CUDA_VARIABLE);
    Record::all(image).map(|(record, _)| record.stub()).chain(variables.map(|(address, _)| address))
}

fn family_key(image: &Image) -> usize {
    let link = image.addresses(header::LOCKSTEP_SYMBOL_CUDA_LINK).next();
    link.map_or(std::ptr::from_ref(image) as usize, |(address, _)| address)
}

/// The host may use such a variable before it calls CUDA.
fn give_storage(record: &GlobalRecord) -> Result<Arc<Allocation>> {
    let (context, value) = (device::numbered(0)?, record.first_value());
    let storage = memory::allocate(context, Kind::Managed, value.len().max(1))?;
    // SAFETY: the allocation is new, and of this size.
    unsafe { write(storage.address(), value) }?;
    memory::add_variable(
        context,
        Kind::Managed,
        storage.address()..storage.address() + value.len(),
    );
    record.storage.store(storage.address(), Relaxed);
    Ok(storage)
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_register_module(image: &'static Image) {
    or_default(|| {
        let mut registry = lock(&REGISTRY);
        let family = Arc::clone(registry.families.entry(family_key(image)).or_default());
        lock(&family.images).push(image);
        for symbol in symbols(image) {
            registry.symbols.entry(symbol).or_default().push(Arc::clone(&family));
        }
        for (record, name, key) in managed(image).filter(|it| it.0.storage.load(Relaxed) == 0) {
            match give_storage(record) {
                Ok(storage) => drop(registry.managed.insert(key, storage)),
                Err(error) => drop(error.told(format_args!("there is no memory for `{name}`"))),
            }
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_unregister_module(image: &Image) {
    or_default(|| {
        let mut registry = lock(&REGISTRY);
        let family = registry.families.remove(&family_key(image));
        if let Some(family) = family {
            registry.symbols.retain(|_, all| {
                all.retain(|other| !Arc::ptr_eq(other, &family));
                !all.is_empty()
            });
        }
        for storage in managed(image).filter_map(|(.., key)| registry.managed.remove(&key)) {
            memory::remove_variable(storage.address());
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_cuda_symbol(address: Out<usize>, size: Out<usize>, symbol: usize) -> c_int {
    code(|| {
        let program = program_with(symbol, device::current()?)?;
        // The host has a managed variable's own address.
        let is_own = |storage: &&Arc<Allocation>| storage.address() == symbol;
        let managed =
            || lock(&REGISTRY).managed.values().find(is_own).map(|it| symbol..symbol + it.size());
        let found = program.and_then(|program| program.variable(symbol)).or_else(managed);
        let found = found.ok_or(Error::InvalidSymbol)?;
        address.into_iter().for_each(|address| *address = found.start);
        size.into_iter().for_each(|size| *size = found.len());
        Ok(())
    })
}
