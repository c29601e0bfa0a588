//! The loaded modules, and the programs that are built from them when a kernel is first used.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;
use std::ffi::c_void;
use std::sync::{Arc, Mutex};

use lockstep_module::container;
use lockstep_runtime::{Allocation, Kernel, lock, shielded};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::device;
use crate::error::{Error, Result, Status, or_default, status};
use crate::image::{GlobalRecord, Image, KernelRecord, address_of};

/// How many sets of specialization constants a module keeps programs for.
const MAX_PROGRAMS: usize = 64;

/// By the address of their images.
static MODULES: Mutex<BTreeMap<usize, Arc<Module>>> = Mutex::new(BTreeMap::new());
/// By the address of their records. All programs that name a variable share its storage.
static GLOBALS: Mutex<BTreeMap<usize, Arc<Allocation>>> = Mutex::new(BTreeMap::new());

/// The key of a specialization constant, and its value.
pub type Constant<'a> = (usize, &'a [u8]);
type Values = Vec<(usize, Vec<u8>)>;

/// The device code of a translation unit, with all that it imports.
pub struct Module {
    images: Vec<&'static Image>,
    programs: Mutex<BTreeMap<Values, Arc<Program>>>,
}

/// A module that is linked, with one set of specialization constants.
pub struct Program {
    /// By the address of their records.
    kernels: FxHashMap<usize, Kernel>,
    _globals: Vec<Arc<Allocation>>,
}

impl Module {
    /// Also registers it, since a static object may launch a kernel before its file has done so.
    pub fn of(image: &'static Image) -> Arc<Self> {
        let new = || Arc::new(Self { images: image.with_imports(), programs: Mutex::default() });
        Arc::clone(lock(&MODULES).entry(address_of(image)).or_insert_with(new))
    }

    pub fn constant_keys(&self) -> impl Iterator<Item = usize> {
        self.images.iter().flat_map(|image| image.constants()).map(|(key, _)| key)
    }

    /// The program for these constants, of which it ignores those that the module lacks.
    pub fn program<'a>(&self, given: impl Iterator<Item = Constant<'a>>) -> Result<Arc<Program>> {
        let own = given.filter(|&(key, _)| self.constant_keys().any(|known| known == key));
        let mut values: Values = own.map(|(key, value)| (key, value.into())).collect();
        values.sort_unstable();
        let mut programs = lock(&self.programs);
        if let Some(program) = programs.get(&values) {
            return Ok(Arc::clone(program));
        }
        let program = Arc::new(shielded(|| self.build(&values))?);
        if programs.len() == MAX_PROGRAMS {
            programs.retain(|values, _| values.is_empty());
        }
        programs.insert(values, Arc::clone(&program));
        Ok(program)
    }

    fn build(&self, values: &Values) -> Result<Program> {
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
        let program = lockstep_runtime::Program::new(lockstep_module::Program::link(&units)?)?;

        let mut globals = Vec::new();
        for (record, name) in self.images.iter().flat_map(|image| image.globals()) {
            let storage = storage_of(record)?;
            if let Some(header) = program.variable(name) {
                // SAFETY: the variable is a copy of the record, whose first field this is, and no
                // kernel of the new program has run.
                unsafe { (header.start as *mut usize).write_unaligned(storage.address()) };
            }
            globals.push(storage);
        }

        let names = program.signatures().iter().map(|signature| signature.name.as_str());
        let indices: FxHashMap<_, _> = names.zip(0..).collect();
        let kernels = self.images[0].kernels().filter_map(|record| {
            Some((address_of(record), program.kernel(*indices.get(record.name())?)))
        });
        Ok(Program { kernels: kernels.collect(), _globals: globals })
    }
}

impl Program {
    pub fn kernel(&self, record: &KernelRecord) -> Result<&Kernel> {
        let missing = || Error::Build(format!("kernel `{}` is not in its module", record.name()));
        self.kernels.get(&address_of(record)).ok_or_else(missing)
    }
}

fn storage_of(record: &GlobalRecord) -> Result<Arc<Allocation>> {
    match lock(&GLOBALS).entry(address_of(record)) {
        Entry::Occupied(known) => Ok(Arc::clone(known.get())),
        Entry::Vacant(place) => {
            let value = record.first_value();
            let memory = Allocation::new(value.len(), record.align())?;
            // SAFETY: the allocation is new, and of this size.
            unsafe { (memory.address() as *mut u8).copy_from(value.as_ptr(), value.len()) };
            Ok(Arc::clone(place.insert(Arc::new(memory))))
        }
    }
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_register_module(image: &'static Image) {
    or_default(|| drop(Module::of(image)));
}

#[unsafe(no_mangle)]
extern "C" fn lockstep_unregister_module(image: &Image) {
    or_default(|| {
        let mut modules = lock(&MODULES);
        modules.remove(&address_of(image));
        // A library that is loaded later may put other variables at these addresses.
        for (record, _) in image.globals() {
            let mut named = modules.values().flat_map(|module| module.images[0].globals());
            if !named.any(|(other, _)| std::ptr::eq(other, record)) {
                lock(&GLOBALS).remove(&address_of(record));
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
        let images: Vec<_> = lock(&MODULES).values().map(|module| module.images[0]).collect();
        // The kernel of an inline function is in each module that uses it.
        let mut seen = FxHashSet::default();
        let kernels = images.into_iter().flat_map(Image::kernels);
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
        device::numbered(device)?;
        *address = storage_of(record)?.address();
        Ok(())
    })
}
