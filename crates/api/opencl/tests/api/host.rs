//! The host program's side: loads the driver and shortens the calls that most tests make.
//!
//! Objects that a test does not release live until the process ends.

use std::ffi::{CStr, CString, c_char, c_void};
use std::panic::AssertUnwindSafe;
use std::path::PathBuf;
use std::process::Command;
use std::ptr::{from_ref, null, null_mut};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{self as cl, cl_event, cl_int, cl_kernel, cl_mem, cl_program};

/// Calls a function of the dispatch table.
macro_rules! call {
    ($name:ident($($argument:expr),*)) => {{
        #[allow(unused_unsafe, reason = "some tests call from an unsafe block")]
        // SAFETY: tests keep OpenCL's promises about the memory that they pass.
        unsafe { $crate::host::dispatch().$name.unwrap()($($argument),*) }
    }};
}

/// Calls a function that must succeed.
macro_rules! ok {
    ($($call:tt)*) => { assert_eq!(call!($($call)*), opencl_sys::CL_SUCCESS) };
}

/// Calls a function whose last parameter is `errcode_ret`.
macro_rules! create {
    ($name:ident($($argument:expr),*)) => {{
        let mut code = 1;
        let made = call!($name($($argument,)* &mut code));
        if code == opencl_sys::CL_SUCCESS { Ok(made) } else { Err(code) }
    }};
}

/// The answer to a query, as a list.
macro_rules! query {
    ($name:ident($($argument:expr),*) as $item:ty) => {{
        let mut size = 0;
        ok!($name($($argument,)* 0, std::ptr::null_mut(), &mut size));
        let mut items = vec![<$item>::default(); size / size_of::<$item>()];
        ok!($name($($argument,)* size, items.as_mut_ptr().cast(), std::ptr::null_mut()));
        items
    }};
}

/// Enqueues a command after some events, and gives its own.
macro_rules! enqueue {
    ($name:ident($($argument:expr),*) after $events:expr) => {{
        let (events, mut event): (&[opencl_sys::cl_event], _) = ($events, std::ptr::null_mut());
        let list = if events.is_empty() { std::ptr::null() } else { events.as_ptr() };
        let code = call!($name($($argument,)* events.len() as u32, list, &mut event));
        if code == opencl_sys::CL_SUCCESS { Ok(event) } else { Err(code) }
    }};
    ($($call:tt)*) => { enqueue!($($call)* after &[]) };
}

/// Looks up an extension function of the given type.
macro_rules! extension {
    ($name:literal as $type:ty) => {{
        let address = call!(clGetExtensionFunctionAddressForPlatform(
            $crate::host::platform(),
            $name.as_ptr()
        ));
        // SAFETY: the extension gives the function this type.
        unsafe { std::mem::transmute::<*mut std::ffi::c_void, $type>(address) }.unwrap()
    }};
}

pub fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("liblockstep_opencl.so")
}

pub fn platform() -> cl::cl_platform_id {
    static PLATFORM: LazyLock<usize> = LazyLock::new(|| {
        type List = unsafe extern "C" fn(u32, *mut usize, *mut u32) -> cl_int;
        let path = CString::new(library().into_os_string().into_encoded_bytes()).unwrap();
        let mut platform = 0;
        // SAFETY: the library is the driver, and `cl_khr_icd` gives the function this type.
        unsafe {
            let driver = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
            assert!(!driver.is_null(), "{:?}", CStr::from_ptr(libc::dlerror()));
            let list = libc::dlsym(driver, c"clIcdGetPlatformIDsKHR".as_ptr());
            std::mem::transmute::<*mut c_void, List>(list)(1, &mut platform, null_mut());
        }
        platform
    });
    *PLATFORM as cl::cl_platform_id
}

pub fn dispatch() -> &'static cl_icd_dispatch {
    // SAFETY: every handle points to the address of the table.
    unsafe { *platform().cast() }
}

/// A context with one queue.
#[derive(Clone, Copy)]
pub struct Host {
    pub device: cl::cl_device_id,
    pub context: cl::cl_context,
    pub queue: cl::cl_command_queue,
    messages: &'static Mutex<String>,
}

// SAFETY: OpenCL's handles may be used from any thread.
unsafe impl Sync for Host {}

impl Host {
    pub fn new() -> Self {
        Self::with_queue(0)
    }

    pub fn with_queue(flags: cl::cl_command_queue_properties) -> Self {
        unsafe extern "C" fn hear(
            text: *const c_char,
            _: *const c_void,
            _: usize,
            to: *mut c_void,
        ) {
            // SAFETY: the driver passes a string, and the pointer that it was given below.
            let (text, to) = unsafe { (CStr::from_ptr(text), &*to.cast::<Mutex<String>>()) };
            to.lock().unwrap().push_str(text.to_str().unwrap());
        }
        let mut device = null_mut();
        ok!(clGetDeviceIDs(platform(), cl::CL_DEVICE_TYPE_CPU, 1, &mut device, null_mut()));
        let messages = &*Box::leak(Box::default());
        let context =
            create!(clCreateContext(null(), 1, &device, Some(hear), data(messages))).unwrap();
        let queue = create!(clCreateCommandQueue(context, device, flags)).unwrap();
        Self { device, context, queue, messages }
    }

    /// What the context's callback has heard since the last call.
    pub fn messages(&self) -> String {
        std::mem::take(&mut self.messages.lock().unwrap())
    }

    pub fn source(&self, text: &str) -> cl_program {
        let mut start = text.as_ptr().cast();
        create!(clCreateProgramWithSource(self.context, 1, &mut start, &text.len())).unwrap()
    }

    pub fn log(&self, program: cl_program) -> String {
        let name = cl::CL_PROGRAM_BUILD_LOG;
        String::from_utf8(query!(clGetProgramBuildInfo(program, self.device, name) as u8)).unwrap()
    }

    /// Builds a program, and gives its kernel `k`.
    pub fn kernel_of(&self, program: cl_program, options: &CStr) -> cl_kernel {
        assert_eq!(build(program, options), cl::CL_SUCCESS, "{}", self.log(program));
        create!(clCreateKernel(program, c"k".as_ptr())).unwrap()
    }

    /// The kernel `k` of an OpenCL C 3.0 source, with these buffers as its first arguments.
    pub fn kernel(&self, text: &str, buffers: &[cl_mem]) -> cl_kernel {
        let kernel = self.kernel_of(self.source(text), c"-cl-std=CL3.0");
        for (buffer, index) in buffers.iter().zip(0..) {
            assert_eq!(set(kernel, index, buffer), cl::CL_SUCCESS);
        }
        kernel
    }

    pub fn launch(
        &self,
        kernel: cl_kernel,
        items: usize,
        group: Option<usize>,
    ) -> Result<cl_event, cl_int> {
        let group = group.as_ref().map_or(null(), from_ref);
        enqueue!(clEnqueueNDRangeKernel(self.queue, kernel, 1, null(), &items, group))
    }

    pub fn buffer(&self, values: &[i32]) -> cl_mem {
        let (size, start) = (size_of_val(values), data(values));
        create!(clCreateBuffer(self.context, cl::CL_MEM_COPY_HOST_PTR, size, start)).unwrap()
    }

    /// The contents of a buffer, once the queue has finished.
    pub fn read(&self, buffer: cl_mem) -> Vec<i32> {
        ok!(clFinish(self.queue));
        let size = query!(clGetMemObjectInfo(buffer, cl::CL_MEM_SIZE) as usize)[0];
        let mut values = vec![0i32; size / 4];
        let to = values.as_mut_ptr().cast();
        enqueue!(clEnqueueReadBuffer(self.queue, buffer, cl::CL_TRUE, 0, size, to)).unwrap();
        values
    }

    /// Enqueues a fill of a buffer's first element.
    pub fn store(&self, buffer: cl_mem, value: i32, after: &[cl_event]) -> cl_event {
        enqueue!(clEnqueueFillBuffer(self.queue, buffer, data(&value), 4, 0, 4) after after)
            .unwrap()
    }

    /// The same context, with a new queue.
    pub fn with_another_queue(&self) -> Self {
        Self {
            queue: create!(clCreateCommandQueue(self.context, self.device, 0)).unwrap(),
            ..*self
        }
    }

    pub fn user_event(&self) -> cl_event {
        create!(clCreateUserEvent(self.context)).unwrap()
    }
}

/// A reference as C's untyped pointer.
pub fn data<T: ?Sized>(value: &T) -> *mut c_void {
    from_ref(value).cast_mut().cast()
}

pub fn build(program: cl_program, options: &CStr) -> cl_int {
    call!(clBuildProgram(program, 0, null(), options.as_ptr(), None, null_mut()))
}

pub fn set<T>(kernel: cl_kernel, index: u32, value: &T) -> cl_int {
    call!(clSetKernelArg(kernel, index, size_of::<T>(), data(value)))
}

pub fn status(event: cl_event) -> cl_int {
    query!(clGetEventInfo(event, cl::CL_EVENT_COMMAND_EXECUTION_STATUS) as cl_int)[0]
}

/// Polls, without a flush or a wait, until `condition` holds.
#[track_caller]
pub fn eventually(mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !condition() {
        assert!(Instant::now() < deadline, "the condition never came true");
        std::thread::sleep(Duration::from_millis(1));
    }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    assert!(parts.iter().all(|part| text.contains(part)), "{text:?} lacks one of {parts:?}");
}

/// Whether `body` returns in a forked child, without a panic.
pub fn succeeds_in_child(body: impl FnOnce()) -> bool {
    let mut status = -1;
    // SAFETY: the child uses the allocator, which is made for that, and never returns.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(60);
            libc::_exit(std::panic::catch_unwind(AssertUnwindSafe(body)).is_err().into());
        }
        libc::waitpid(child, &mut status, 0);
    }
    status == 0
}

/// Of the process's address space, and of what is resident, in bytes.
pub fn sizes() -> [u64; 2] {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    ["VmSize:", "VmRSS:"].map(|name| {
        let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.trim_end_matches("kB").trim().parse::<u64>().unwrap() << 10
    })
}

/// Sets one of the limits that `ulimit` does, so that it can be raised again.
pub fn set_limit(resource: libc::__rlimit_resource_t, value: u64) {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: the calls only use the local.
    unsafe {
        libc::getrlimit(resource, &mut limit);
        limit.rlim_cur = value.min(limit.rlim_max);
        assert_eq!(libc::setrlimit(resource, &limit), 0);
    }
}

/// The standard output and error of a command that must succeed.
pub fn output_of(command: &mut Command) -> (String, String) {
    let output = command.env("OCL_ICD_VENDORS", library()).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    (String::from_utf8(output.stdout).unwrap(), String::from_utf8(output.stderr).unwrap())
}

/// Runs the calling test again in a process of its own, and gives its output. There it runs `body`.
pub fn alone(variables: &[(&str, &str)], body: impl FnOnce()) -> (String, String) {
    const MARK: &str = "LOCKSTEP_TEST_ALONE";
    if std::env::var_os(MARK).is_some() {
        body();
        std::process::exit(0);
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    output_of(command.env(MARK, "1").env_remove("LOCKSTEP_LOG").envs(variables.iter().copied()))
}
