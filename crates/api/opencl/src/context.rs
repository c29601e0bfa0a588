//! Contexts: a set of devices, the memory that they share, and where errors are reported.

use std::ffi::{CString, c_char};
use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;

use lockstep_runtime::{Mirror, cards_reach};
use opencl_sys as cl;

use crate::boundary::{self, Array, Destructors, Handle, Info, Notify, Object, ObjectKind};
use crate::boundary::{Properties, Ref, UserData};
use crate::device::{self, Device};
use crate::error::{Error, Result, unknown_query};
use crate::platform::Platform;
use crate::shared::SharedMemory;

type Report = extern "C" fn(*const c_char, *const u8, usize, UserData);

pub struct Context {
    pub devices: Vec<Ref<Device>>,
    pub shared: SharedMemory,
    /// How many of its user events have no status yet.
    pub open_user_events: AtomicUsize,
    properties: Vec<u64>,
    report: Option<(Report, UserData)>,
    destructors: Destructors<Self>,
}

impl ObjectKind for Context {
    fn invalid() -> Error {
        error!(CL_INVALID_CONTEXT, "the handle is not a live context")
    }

    fn destructors(&self) -> Option<&Destructors<Self>> {
        Some(&self.destructors)
    }
}

impl Context {
    pub fn create(
        properties: &Properties,
        devices: Vec<Ref<Device>>,
        report: Option<Report>,
        data: UserData,
    ) -> Ref<Self> {
        Object::new(Self {
            devices,
            shared: SharedMemory::default(),
            open_user_events: AtomicUsize::new(0),
            properties: properties.words(2).to_vec(),
            report: report.map(|report| (report, data)),
            destructors: Destructors::default(),
        })
    }

    /// Gives a message to the user's callback, and says whether there is one.
    pub fn notify(&self, message: impl Display) -> bool {
        let Some((report, data)) = self.report else { return false };
        let message = CString::new(message.to_string().replace('\0', " ")).unwrap_or_default();
        report(message.as_ptr(), std::ptr::null(), 0, data);
        true
    }

    /// Refuses a buffer size that is 0 or that none of the devices can take.
    pub fn check_size(&self, size: usize) -> Result {
        let most = self.devices.iter().map(|device| device.max_allocation()).max().unwrap_or(0);
        ensure!(
            (1..=most).contains(&(size as u64)),
            CL_INVALID_BUFFER_SIZE,
            "size is {size}, and must be between 1 and {most}"
        );
        Ok(())
    }

    /// What moves new memory to its cards, if need be. `host` is where its contents came from, or 0.
    pub fn mirror(
        &self,
        addresses: std::ops::Range<usize>,
        host: usize,
    ) -> Option<std::sync::Arc<Mirror>> {
        let is_reached = addresses.start == host && cards_reach(host);
        self.card().filter(|_| !is_reached).map(|_| Mirror::new(addresses, host != 0))
    }

    /// The first of its devices that has memory of its own.
    pub fn card(&self) -> Option<lockstep_runtime::Device> {
        self.devices.iter().map(|device| device.runtime).find(|it| !it.limits().is_in_process)
    }
}

/// Refuses to use `what` of one context in another.
pub fn check_same(a: &Ref<Context>, b: &Ref<Context>, what: &str) -> Result {
    ensure!(Arc::ptr_eq(a, b), CL_INVALID_CONTEXT, "{what} belongs to another context");
    Ok(())
}

fn check_properties(properties: &Properties) -> Result {
    let pairs = properties.pairs();
    for (name, value) in pairs.ok_or_else(|| error!(CL_INVALID_PROPERTY, "a name comes twice"))? {
        match name as cl::cl_context_properties {
            cl::CL_CONTEXT_PLATFORM => drop(Handle::<Platform>::at(value as usize).get()?),
            cl::CL_CONTEXT_INTEROP_USER_SYNC if value <= 1 => {}
            _ => {
                return Err(error!(CL_INVALID_PROPERTY, "{name:#x} = {value:#x} is not supported"));
            }
        }
    }
    Ok(())
}

pub fn clCreateContext(
    properties: Properties,
    count: u32,
    list: Array<Handle<Device>>,
    report: Option<Report>,
    data: UserData,
) -> Result<Ref<Context>> {
    check_properties(&properties)?;
    data.needs(&report)?;
    let mut devices: Vec<Ref<Device>> = Vec::new();
    // SAFETY: the caller passes the list's length.
    for &handle in unsafe { list.required(count as usize, "devices") }? {
        if devices.iter().all(|device| device.handle() != handle) {
            devices.push(handle.get()?);
        }
    }
    Ok(Context::create(&properties, devices, report, data))
}

pub fn clCreateContextFromType(
    properties: Properties,
    wanted: cl::cl_device_type,
    report: Option<Report>,
    data: UserData,
) -> Result<Ref<Context>> {
    check_properties(&properties)?;
    data.needs(&report)?;
    let devices = device::of_type(wanted)?;
    ensure!(!devices.is_empty(), CL_DEVICE_NOT_FOUND, "no device has the type {wanted:#x}");
    Ok(Context::create(&properties, devices, report, data))
}

pub fn clRetainContext(context: Handle<Context>) -> Result {
    boundary::retain(context)
}

pub fn clReleaseContext(context: Handle<Context>) -> Result {
    boundary::release(context)
}

pub fn clGetContextInfo(context: Handle<Context>, name: u32) -> Result<Info> {
    let context = context.get()?;
    Ok(match name {
        cl::CL_CONTEXT_REFERENCE_COUNT => context.references().into(),
        cl::CL_CONTEXT_NUM_DEVICES => (context.devices.len() as u32).into(),
        cl::CL_CONTEXT_DEVICES => Info::list(context.devices.iter().map(|device| device.handle())),
        cl::CL_CONTEXT_PROPERTIES => Info::list(context.properties.iter().copied()),
        _ => return Err(unknown_query(name)),
    })
}

pub fn clSetContextDestructorCallback(
    context: Handle<Context>,
    notify: Option<Notify<Context>>,
    data: UserData,
) -> Result {
    context.get()?.destructors.add(notify, data)
}
