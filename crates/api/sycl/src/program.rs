//! The loaded modules, and the programs that are built from them when a kernel is first used.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use lockstep_module::{Unit, container};
use lockstep_runtime::{
    Allocation, Command, Device, Kernel, MemoryKind, Transfer, compiling, lock,
};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::device;
use crate::error::{Error, Result, Status, or_default, status};
use crate::fork::ProcessLock;
use crate::image::{GlobalRecord, Image, KernelRecord, address_of};

/// How many sets of specialization constants a module keeps programs for.
const MAX_PROGRAMS: usize = 64;

/// By the address of their images.
static MODULES: ProcessLock<BTreeMap<usize, Arc<Module>>> = ProcessLock::new(BTreeMap::new());
/// By the address of their records, and by their device's index. All programs that name a
/// variable share its storage.
static GLOBALS: ProcessLock<BTreeMap<(usize, usize), Arc<Allocation>>> =
    ProcessLock::new(BTreeMap::new());

/// The key of a specialization constant, and its value.
pub type Constant<'a> = (usize, &'a [u8]);
type Values = Vec<(usize, Vec<u8>)>;

/// The device code of a translation unit, with all that it imports.
pub struct Module {
    images: Vec<&'static Image>,
    /// By their device's index, and by their constants.
    programs: Mutex<BTreeMap<(usize, Values), Arc<Program>>>,
}

/// A module that is linked, with one set of specialization constants.
pub struct Program {
    /// By the address of their records.
    kernels: FxHashMap<usize, Kernel>,
    /// What it was linked from.
    pub units: Vec<Unit>,
    _globals: Vec<Arc<Allocation>>,
}

impl Module {
    /// Also registers it, since a static object may launch a kernel before its file has done so.
    pub fn of(image: &'static Image) -> Arc<Self> {
        let new = || Arc::new(Self { images: image.with_imports(), programs: Mutex::default() });
        MODULES.with(|modules| Arc::clone(modules.entry(address_of(image)).or_insert_with(new)))
    }

    pub fn constant_keys(&self) -> impl Iterator<Item = usize> {
        self.images.iter().flat_map(|image| image.constants()).map(|(key, _)| key)
    }

    /// The program for these constants, of which it ignores those that the module lacks.
    pub fn program<'a>(
        &self,
        device: Device,
        given: impl Iterator<Item = Constant<'a>>,
    ) -> Result<Arc<Program>> {
        let own = given.filter(|&(key, _)| self.constant_keys().any(|known| known == key));
        let mut values: Values = own.map(|(key, value)| (key, value.into())).collect();
        values.sort_unstable();
        // A fork waits for the compiler, and so does not copy the lock while it is held.
        compiling(|| self.find_or_build(device, values))
    }

    fn find_or_build(&self, device: Device, values: Values) -> Result<Arc<Program>> {
        let key = (device.index(), values);
        let mut programs = lock(&self.programs);
        if let Some(program) = programs.get(&key) {
            return Ok(Arc::clone(program));
        }
        let program = Arc::new(self.build(device, &key.1)?);
        if programs.len() == MAX_PROGRAMS {
            programs.retain(|(_, values), _| values.is_empty());
        }
        programs.insert(key, Arc::clone(&program));
        Ok(program)
    }

    fn build(&self, device: Device, values: &Values) -> Result<Program> {
        let mut units = Vec::new();
        for image in &self.images {
            for mut unit in container::read(image.binary()?)?.1 {
                for (key, id) in image.constants() {
                    if let Some((_, value)) = values.iter().find(|(set, _)| *set == key) {
                        unit.specialize(id, value)?;
                    }
                }
                units.push(unit);
            }
        }
        let linked = lockstep_module::Program::link_unchecked(&units)?;
        let program = lockstep_runtime::Program::new(linked);

        let mut globals = Vec::new();
        for (record, name) in self.images.iter().flat_map(|image| image.globals()) {
            let storage = storage_of(device, record)?;
            if let Some(header) = program.variable(device, name)? {
                // SAFETY: the variable is a copy of the record, whose first field this is, and no
                // kernel of the new program has run.
                unsafe { write(header.start, &storage.address().to_ne_bytes()) }?;
            }
            globals.push(storage);
        }

        let names = program.signatures().iter().map(|signature| signature.name.as_str());
        let indices: FxHashMap<_, _> = names.zip(0..).collect();
        let kernels = self.images[0].kernels().filter_map(|record| {
            Some((address_of(record), program.kernel(*indices.get(record.name())?)))
        });
        Ok(Program { kernels: kernels.collect(), units, _globals: globals })
    }
}

impl Program {
    /// The kernel of this record.
    pub fn kernel(&self, record: &KernelRecord) -> Result<&Kernel> {
        let missing = || Error::Build(format!("kernel `{}` is not in its module", record.name()));
        self.kernels.get(&address_of(record)).ok_or_else(missing)
    }
}

/// # Safety
/// There is room at `address`, on any device.
unsafe fn write(address: usize, bytes: &[u8]) -> Result {
    // SAFETY: by the caller, and the copy ends here.
    let copy = unsafe { Transfer::linear(bytes.as_ptr() as usize, address, bytes.len()) };
    Ok(Command::Transfer(copy).run_now()?)
}

fn loaded_images() -> Vec<&'static Image> {
    MODULES.with(|modules| modules.values().map(|module| module.images[0]).collect())
}

fn storage_of(device: Device, record: &GlobalRecord) -> Result<Arc<Allocation>> {
    GLOBALS.with(|globals| match globals.entry((address_of(record), device.index())) {
        Entry::Occupied(known) => Ok(Arc::clone(known.get())),
        Entry::Vacant(place) => {
            let value = record.first_value();
            let memory = Allocation::on(device, MemoryKind::Device, value.len(), record.align())?;
            // SAFETY: the allocation is new, and of this size.
            unsafe { write(memory.address(), value) }?;
            Ok(Arc::clone(place.insert(Arc::new(memory))))
        }
    })
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_register_module(image: &'static Image) {
    or_default(|| drop(Module::of(image)));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_unregister_module(image: &Image) {
    or_default(|| {
        let _removed = MODULES.with(|modules| modules.remove(&address_of(image)));
        // A library that is loaded later may put other variables at these addresses.
        for (record, _) in image.globals() {
            let mut named = loaded_images().into_iter().flat_map(Image::globals);
            if !named.any(|(other, _)| std::ptr::eq(other, record)) {
                GLOBALS.with(|globals| globals.retain(|&(key, _), _| key != address_of(record)));
            }
        }
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_kernels(
    visit: extern "C" fn(*mut c_void, &KernelRecord),
    data: *mut c_void,
) {
    or_default(|| {
        // The kernel of an inline function is in each module that uses it.
        let mut seen = FxHashSet::default();
        let kernels = loaded_images().into_iter().flat_map(Image::kernels);
        kernels.filter(|&kernel| seen.insert(address_of(kernel))).for_each(|k| visit(data, k));
    });
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_global_address(
    device: u32,
    record: &GlobalRecord,
    address: &mut usize,
) -> Status {
    status(|| {
        *address = storage_of(device::numbered(device)?, record)?.address();
        Ok(())
    })
}
