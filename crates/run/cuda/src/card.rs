//! Finds the cards, and enters their contexts.

use std::ffi::CStr;
use std::ptr::null_mut;
use std::sync::atomic::AtomicUsize;
use std::sync::{Mutex, OnceLock};

use cudarc::driver::sys::{self, CUdevice_attribute as Attribute, CUresult};

use crate::{Error, Handle, Result, check, fetch};

/// CUDA 12.0, which came with driver 525, is the oldest whose interface is used.
const OLDEST_DRIVER: i32 = 12_000;
/// Volta is the first with a memory model and with collectives of some threads of a warp.
const OLDEST_CAPABILITY: u32 = 70;

/// Why there is no card.
#[allow(missing_docs)]
#[derive(Clone, Debug, thiserror::Error)]
pub enum Absence {
    #[error("NVIDIA's driver is not installed: libcuda.so.1 was not found")]
    NoDriver,
    #[error("NVIDIA's driver is for CUDA {}.{}, and 12.0 is needed", .0 / 1000, .0 % 1000 / 10)]
    OldDriver(i32),
    #[error("the {0} has compute capability {major}.{minor}, and 7.0 is needed", major = .1 / 10, minor = .1 % 10)]
    OldCard(String, u32),
    #[error("NVIDIA's driver says: {0}")]
    Refused(#[from] Error),
}

/// What a card is made of.
#[allow(missing_docs)]
#[derive(Debug)]
pub struct Description {
    pub name: String,
    /// 90 for 9.0.
    pub capability: u32,
    pub multiprocessors: u32,
    pub megahertz: u32,
    pub memory_bytes: u64,
    pub cache_bytes: u64,
    /// The most shared memory that a block may have.
    pub shared_bytes: u64,
    /// The host may use managed memory while kernels run.
    pub shares_managed: bool,
    pub(crate) has_pools: bool,
}

/// A GPU. Its context is made at first use, which takes a while.
pub struct Card {
    /// What it is made of.
    pub description: Description,
    pub(crate) device: sys::CUdevice,
    context: OnceLock<Result<CardContext>>,
    /// The bytes of our own blocks that are on the card, or that may move there.
    pub(crate) claimed: AtomicUsize,
    pub(crate) spares: Mutex<crate::memory::Spares>,
}

pub(crate) struct CardContext {
    raw: Handle<sys::CUctx_st>,
    /// Only allocations and short reads go through this, so it is never busy.
    pub allocations: Handle<sys::CUstream_st>,
    pub pool: Option<Handle<sys::CUmemPoolHandle_st>>,
    /// The memory that was free before Lockstep took any.
    pub first_free: usize,
}

impl Card {
    /// The cards that `CUDA_VISIBLE_DEVICES` leaves and that are new enough: one or more.
    pub fn all() -> std::result::Result<Vec<Self>, Absence> {
        // SAFETY: the library is NVIDIA's, it is initialized before use, and each call writes
        // only to the local that it is given.
        let count = unsafe {
            if !sys::is_culib_present() {
                return Err(Absence::NoDriver);
            }
            let version = fetch(0, |version| sys::cuDriverGetVersion(version))?;
            if version < OLDEST_DRIVER {
                return Err(Absence::OldDriver(version));
            }
            check(sys::cuInit(0))?;
            fetch(0, |count| sys::cuDeviceGetCount(count))?
        };
        let others = (1..count).filter_map(|ordinal| Self::new(ordinal).ok());
        match (Self::new(0), others.collect::<Vec<_>>()) {
            (Err(absence), others) if others.is_empty() => Err(absence),
            (first, others) => Ok(first.into_iter().chain(others).collect()),
        }
    }

    fn new(ordinal: i32) -> std::result::Result<Self, Absence> {
        // SAFETY: the library is initialized, and each call writes only to the local that it is given.
        unsafe {
            let device = fetch(0, |device| sys::cuDeviceGet(device, ordinal))?;
            let ask = |attribute| {
                fetch(0, |value| sys::cuDeviceGetAttribute(value, attribute, device))
                    .map(|value| value as u32)
            };
            let name = fetch([0u8; 256], |name| sys::cuDeviceGetName(name.cast(), 255, device))?;
            let description = Description {
                name: CStr::from_bytes_until_nul(&name)
                    .unwrap_or_default()
                    .to_string_lossy()
                    .into(),
                capability: 10 * ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                    + ask(Attribute::CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
                multiprocessors: ask(Attribute::CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                megahertz: ask(Attribute::CU_DEVICE_ATTRIBUTE_CLOCK_RATE)? / 1000,
                memory_bytes: fetch(0, |bytes| sys::cuDeviceTotalMem_v2(bytes, device))? as u64,
                cache_bytes: ask(Attribute::CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE)?.into(),
                shared_bytes: ask(
                    Attribute::CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                )?
                .into(),
                shares_managed: ask(Attribute::CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS)? != 0,
                has_pools: ask(Attribute::CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED)? != 0,
            };
            if description.capability < OLDEST_CAPABILITY {
                return Err(Absence::OldCard(description.name, description.capability));
            }
            Ok(Self {
                description,
                device,
                context: OnceLock::new(),
                claimed: 0.into(),
                spares: Mutex::default(),
            })
        }
    }

    /// Makes calls with the card's context current.
    pub(crate) fn within<T>(&self, calls: impl FnOnce(&CardContext) -> Result<T>) -> Result<T> {
        let context = self.context.get_or_init(|| self.open()).as_ref().map_err(|error| *error)?;
        entered(context.raw.0, || calls(context))
    }

    /// Makes one call with the card's context current.
    pub(crate) fn call(&self, call: impl FnOnce() -> CUresult) -> Result {
        self.within(|_| check(call()))
    }

    fn open(&self) -> Result<CardContext> {
        // SAFETY: the call writes only to its local.
        let retain = |raw| unsafe { sys::cuDevicePrimaryCtxRetain(raw, self.device) };
        let raw = fetch(null_mut(), retain)?;
        entered(raw, || {
            Ok(CardContext {
                raw: Handle(raw),
                allocations: Handle(crate::stream::create()?),
                pool: self.description.has_pools.then(|| self.make_pool()).transpose()?,
                first_free: crate::memory::free_bytes()?,
            })
        })
    }

    fn make_pool(&self) -> Result<Handle<sys::CUmemPoolHandle_st>> {
        // SAFETY: each call writes only to the local that it is given, and zeros are valid
        // properties of a pool but for the fields that are set.
        unsafe {
            let mut properties = std::mem::MaybeUninit::<sys::CUmemPoolProps>::zeroed();
            let fields = properties.as_mut_ptr();
            (*fields).allocType = sys::CUmemAllocationType::CU_MEM_ALLOCATION_TYPE_PINNED;
            (*fields).location.type_ = sys::CUmemLocationType::CU_MEM_LOCATION_TYPE_DEVICE;
            (*fields).location.id = self.device;
            let pool = fetch(null_mut(), |pool| sys::cuMemPoolCreate(pool, fields))?;
            let mut kept = crate::memory::SPARE_BYTES;
            let threshold = sys::CUmemPool_attribute::CU_MEMPOOL_ATTR_RELEASE_THRESHOLD;
            check(sys::cuMemPoolSetAttribute(pool, threshold, (&raw mut kept).cast()))?;
            Ok(Handle(pool))
        }
    }
}

fn entered<T>(context: sys::CUcontext, calls: impl FnOnce() -> Result<T>) -> Result<T> {
    // SAFETY: the context is retained for ever, and what is pushed is popped.
    unsafe {
        check(sys::cuCtxPushCurrent_v2(context))?;
        let result = calls();
        sys::cuCtxPopCurrent_v2(&mut null_mut());
        result
    }
}
