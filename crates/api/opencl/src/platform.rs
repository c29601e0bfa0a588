//! The one platform, and the extensions that it and its devices share.

use std::sync::{LazyLock, OnceLock};

use lockstep_clang::opencl::{EXTENSIONS, version};
use lockstep_runtime::MAX_DEVICES;
use opencl_sys as cl;

use crate::boundary::{ArrayOut, Handle, Info, Object, ObjectKind, Out, Ref};
use crate::device::Device;
use crate::error::{Error, Result, Verbosity, log, unknown_query};

pub const NAME: &str = "Lockstep";
pub const PROFILE: &str = "FULL_PROFILE";
pub const VERSION: &str = concat!("OpenCL 3.0 Lockstep ", env!("CARGO_PKG_VERSION"));
pub const NUMERIC_VERSION: u32 = version(3, 0, 0);

/// The extensions that are the driver's work and not the compiler's.
const API_EXTENSIONS: &[&str] = &[
    "cl_khr_create_command_queue",
    "cl_khr_device_uuid",
    "cl_khr_extended_versioning",
    "cl_khr_icd",
    "cl_khr_image2d_from_buffer",
    "cl_khr_il_program",
    "cl_khr_spirv_linkonce_odr",
    "cl_khr_spirv_no_integer_wrap_decoration",
    "cl_khr_spirv_queries",
    "cl_khr_suggested_local_work_size",
    "cl_intel_devicelib_assert",
    "cl_intel_unified_shared_memory",
];

pub struct Platform {
    /// By their indices. Each is looked for when it is first wanted.
    devices: [OnceLock<Option<Ref<Device>>>; MAX_DEVICES],
}

impl Platform {
    pub fn device(&self, index: usize) -> Option<&Ref<Device>> {
        let find = || lockstep_runtime::Device::offered(index).map(Device::root);
        self.devices[index].get_or_init(find).as_ref()
    }
}

impl ObjectKind for Platform {
    fn invalid() -> Error {
        error!(CL_INVALID_PLATFORM, "the handle is not Lockstep's platform")
    }
}

pub fn platform() -> &'static Ref<Platform> {
    static PLATFORM: LazyLock<Ref<Platform>> = LazyLock::new(|| {
        // The hook belongs to this library's own copy of `std`, not to the host program's.
        std::panic::set_hook(Box::new(|panic| log(Verbosity::All, panic)));
        lockstep_runtime::hold_across_forks(crate::boundary::hold_table);
        Object::new(Platform { devices: Default::default() })
    });
    &PLATFORM
}

/// Checks a platform argument. Null stands for this one.
pub fn check(handle: Handle<Platform>) -> Result {
    if handle.is_null() { Ok(()) } else { handle.get().map(drop) }
}

/// Every extension, with its version.
pub fn extensions() -> impl Iterator<Item = (&'static str, u32)> {
    let own = API_EXTENSIONS.iter().map(|&name| (name, version(1, 0, 0)));
    own.chain(EXTENSIONS.iter().copied())
}

pub fn extension_names() -> Info {
    Info::text(extensions().map(|(name, _)| name).collect::<Vec<_>>().join(" "))
}

/// Answers a call that lists handles into `room` places and counts them.
pub fn list<T>(
    handles: &[Handle<T>],
    room: u32,
    out: &ArrayOut<Handle<T>>,
    count: &Out<u32>,
) -> Result {
    ensure!(room > 0 || !out.is_wanted(), CL_INVALID_VALUE, "num_entries is 0");
    ensure!(out.is_wanted() || count.is_wanted(), CL_INVALID_VALUE, "both results are null");
    // SAFETY: no more are written than `room`, which the caller passed with `out`.
    unsafe { out.set(&handles[..handles.len().min(room as usize)]) };
    count.set(handles.len() as u32);
    Ok(())
}

pub fn clGetPlatformIDs(room: u32, out: ArrayOut<Handle<Platform>>, count: Out<u32>) -> Result {
    list(&[platform().handle()], room, &out, &count)
}

pub fn clGetPlatformInfo(handle: Handle<Platform>, name: u32) -> Result<Info> {
    check(handle)?;
    Ok(match name {
        cl::CL_PLATFORM_PROFILE => Info::text(PROFILE),
        cl::CL_PLATFORM_VERSION => Info::text(VERSION),
        cl::CL_PLATFORM_NUMERIC_VERSION => NUMERIC_VERSION.into(),
        cl::CL_PLATFORM_NAME | cl::CL_PLATFORM_VENDOR => Info::text(NAME),
        cl::CL_PLATFORM_EXTENSIONS => extension_names(),
        cl::CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::list(extensions()),
        cl::CL_PLATFORM_HOST_TIMER_RESOLUTION => 1u64.into(),
        cl::CL_PLATFORM_ICD_SUFFIX_KHR => Info::text("LOCKSTEP"),
        _ => return Err(unknown_query(name)),
    })
}

/// The compiler holds nothing between builds, so there is nothing to unload.
pub fn clUnloadPlatformCompiler(handle: Handle<Platform>) -> Result {
    handle.get().map(drop)
}

pub fn clUnloadCompiler() -> Result {
    clUnloadPlatformCompiler(platform().handle())
}
