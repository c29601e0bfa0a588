//! A kernel's variants: which one a launch gets, and when a new one is compiled.

use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, RwLock};

use lockstep_ir::{Facts, Kernel, Op, Type};
use lockstep_llvm::jit::Loaded;
use lockstep_module::{Prepared, Program, Simplify};
use lockstep_simd::{Options, Rows, vectorize};

use crate::plan::Code;
use crate::shape::{free_box, rows_of, suggest_local_size};
use crate::{Error, Plan, Request, Settings, compile};

/// Past this many variants, new kinds of launch share general ones.
const MAX_SPECIALIZED: usize = 8;

/// One kernel of a program, compiled as its launches demand.
pub struct CpuKernel {
    program: Arc<Program>,
    index: usize,
    settings: Result<Settings, Error>,
    prepared: OnceLock<Result<Prepared, Error>>,
    /// Where the argument block holds pointers. The first compilation finds out.
    pointers: OnceLock<Box<[u32]>>,
    variants: RwLock<Vec<(Key, Arc<Code>)>>,
    /// Keeps threads from compiling the same variant at once, without holding up launches.
    compiling: Mutex<()>,
}

/// What a variant assumes and is tuned for.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Key {
    local_size: Option<[u32; 3]>,
    rows: Rows,
    zero_offset: bool,
    small_grid: bool,
    /// A bit for each pointer that leads into a large or unknown allocation.
    large_buffers: u64,
}

impl Key {
    fn generalized(self, local: [u64; 3]) -> Self {
        let large_buffers = if self.large_buffers == 0 { 0 } else { u64::MAX };
        Self { local_size: None, rows: rows_of(local), zero_offset: false, large_buffers, ..self }
    }
}

impl CpuKernel {
    /// The kernel at this index of the program, under the settings of the process.
    pub fn new(program: Arc<Program>, index: usize) -> Self {
        static SETTINGS: LazyLock<Result<Settings, Error>> =
            LazyLock::new(Settings::from_environment);
        Self {
            settings: SETTINGS.clone(),
            ..Self::with_settings(program, index, Settings::default())
        }
    }

    /// The kernel at this index of the program.
    pub fn with_settings(program: Arc<Program>, index: usize, settings: Settings) -> Self {
        Self {
            program,
            index,
            settings: Ok(settings),
            prepared: OnceLock::new(),
            pointers: OnceLock::new(),
            variants: RwLock::default(),
            compiling: Mutex::new(()),
        }
    }

    /// The kernel with its calls inlined.
    pub fn prepared(&self) -> Result<&Prepared, Error> {
        let prepared = self.prepared.get_or_init(|| Ok(self.program.prepare(self.index)?));
        prepared.as_ref().map_err(Error::clone)
    }

    /// Plans a launch, and compiles a variant if none suits it.
    pub fn plan(&self, request: &Request) -> Result<Plan, Error> {
        let prepared = self.prepared()?;
        let local = prepared.usage().groups.then(|| {
            let required = self.program.kernels()[self.index].required_size;
            (request.local.or(required.map(|size| size.map(u64::from))))
                .unwrap_or_else(|| suggest_local_size(request.global, request.threads))
        });
        let code = match self.find(request, local) {
            Ok(code) => code,
            Err(_) => self.compile(prepared, request, local)?,
        };
        let local = local
            .unwrap_or_else(|| free_box(request.global, code.tile, code.lanes, request.threads));
        Ok(Plan::new(code, request, local))
    }

    /// The code for a launch, or else the variant that is missing.
    fn find(&self, request: &Request, local: Option<[u64; 3]>) -> Result<Arc<Code>, Key> {
        let variants = self.variants.read().unwrap_or_else(PoisonError::into_inner);
        let lookup = |wanted: Key| {
            let found = variants.iter().find(|(key, _)| *key == wanted);
            found.map(|(_, code)| Arc::clone(code)).ok_or(wanted)
        };
        lookup(self.key(request, local)).or_else(|key| match variants.len() < MAX_SPECIALIZED {
            true => Err(key),
            false => lookup(key.generalized(local.unwrap_or(request.global))),
        })
    }

    fn key(&self, request: &Request, local: Option<[u64; 3]>) -> Key {
        let divides = |local: &[u64; 3]| (0..3).all(|d| request.global[d].is_multiple_of(local[d]));
        let is_small =
            |d: usize| request.global[d].saturating_add(request.offset[d]) < Facts::SMALL;
        Key {
            local_size: local.filter(divides).map(|local| local.map(|size| size as u32)),
            rows: rows_of(local.unwrap_or(request.global)),
            zero_offset: request.offset == [0; 3],
            small_grid: (0..3).all(is_small),
            large_buffers: self.pointers.get().map_or(0, |found| large_buffers(found, request)),
        }
    }

    fn compile(
        &self,
        prepared: &Prepared,
        request: &Request,
        local: Option<[u64; 3]>,
    ) -> Result<Arc<Code>, Error> {
        let settings = self.settings.as_ref().map_err(Error::clone)?;
        let _alone = self.compiling.lock().unwrap_or_else(PoisonError::into_inner);
        let mut key = match self.find(request, local) {
            Ok(code) => return Ok(code),
            Err(key) => key,
        };
        let Key { local_size, zero_offset, small_grid, .. } = key;
        let mut facts = Facts { local_size, zero_offset, small_grid, small_buffers: Vec::new() };
        let kernel = prepared.lower(&facts, Simplify::Yes)?;
        let pointers = self.pointers.get_or_init(|| pointer_arguments(&kernel));
        key.large_buffers |= large_buffers(pointers, request);
        let small = pointers.iter().zip(0..).filter(|(_, bit)| key.large_buffers >> bit & 1 == 0);
        facts.small_buffers = small.map(|(&offset, _)| offset).collect();

        let (target, lanes) = (&settings.target, settings.lanes);
        let options = Options { machine: target.machine(), lanes, rows: key.rows };
        let group = vectorize(&kernel, &facts, &options)?;
        if let Some(folder) = std::env::var_os("LOCKSTEP_DUMP").filter(|path| !path.is_empty()) {
            compile::dump(folder.as_ref(), &kernel, &group, target)?;
        }
        let object = compile::object(&kernel, &group, target)?;
        let code = Arc::new(Code {
            loaded: Loaded::new(&object, &compile::symbol(&kernel))?,
            frame: group.frame,
            tile: group.tile,
            lanes: group.lanes,
            work: group.work,
        });
        let mut variants = self.variants.write().unwrap_or_else(PoisonError::into_inner);
        variants.push((key, Arc::clone(&code)));
        Ok(code)
    }
}

/// The offsets of the pointers that a kernel takes from its argument block, as far as a key has bits.
fn pointer_arguments(kernel: &Kernel) -> Box<[u32]> {
    let offsets = kernel.function.values.values().filter_map(|inst| match inst.op {
        Op::Argument(offset) if inst.ty == Type::PTR => Some(offset),
        _ => None,
    });
    std::collections::BTreeSet::from_iter(offsets).into_iter().take(u64::BITS as usize).collect()
}

fn large_buffers(pointers: &[u32], request: &Request) -> u64 {
    let is_small = |offset: u32| {
        let bytes = request.arguments.get(offset as usize..).and_then(<[u8]>::first_chunk);
        bytes.map(|&bytes| u64::from_ne_bytes(bytes)).is_some_and(|address| {
            address == 0 || (request.allocation_size)(address).is_some_and(|n| n < Facts::SMALL)
        })
    };
    pointers.iter().zip(0..).map(|(&offset, bit)| u64::from(!is_small(offset)) << bit).sum()
}
