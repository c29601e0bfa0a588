//! The processors that the process may use.
//!
//! Linux keeps an affinity for each thread and none for the process, and a new thread inherits its
//! maker's. A program that pins one thread does not mean to confine the library's, while `taskset`
//! and `mpirun` do. So the process is taken to have each processor that it is known to have had.

use std::ffi::{CStr, c_int};
use std::os::unix::thread::JoinHandleExt;
use std::sync::{LazyLock, OnceLock};
use std::thread::JoinHandle;

use libc::cpu_set_t;
use rustix::thread::{CpuSet, Pid, sched_getaffinity};

/// Those of the thread that loaded the library, before the program could pin it.
static AT_LOAD: OnceLock<Vec<usize>> = OnceLock::new();

#[used]
// SAFETY: the loader calls each function in this section, and this one needs no other to have run.
#[unsafe(link_section = ".init_array")]
static NOTE_AT_LOAD: extern "C" fn() = {
    extern "C" fn note() {
        AT_LOAD.get_or_init(|| of_thread(0));
    }
    note
};

/// Empty if the system does not say.
static OF_PROCESS: LazyLock<Vec<usize>> = LazyLock::new(|| {
    let tasks = std::fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let threads = tasks.filter_map(|task| task.file_name().to_str()?.parse().ok());
    let mut processors: Vec<usize> = threads.chain([0]).flat_map(of_thread).collect();
    if !processors.is_empty() {
        processors.extend(AT_LOAD.get().into_iter().flatten());
        processors.extend(of_openmp().unwrap_or_default());
    }
    processors.sort_unstable();
    processors.dedup();
    processors.retain(|&processor| processor < MAX_PROCESSORS);
    processors
});

const MAX_PROCESSORS: usize = 8 * size_of::<cpu_set_t>();

/// How many processors the process may use.
pub(crate) fn processors() -> usize {
    match OF_PROCESS.len() {
        0 => std::thread::available_parallelism().map_or(1, usize::from),
        count => count,
    }
}

/// Their numbers, in rising order; none if the system does not say.
pub(crate) fn of_process() -> &'static [usize] {
    &OF_PROCESS
}

/// Lets a new thread use some of them. If the system refuses, it keeps those that it inherited.
pub(crate) fn confine<T>(thread: &JoinHandle<T>, processors: &[usize]) {
    // SAFETY: a set is valid when zeroed and has room for each processor, and the handle keeps the
    // thread's id valid.
    unsafe {
        let mut set: cpu_set_t = std::mem::zeroed();
        processors.iter().for_each(|&processor| libc::CPU_SET(processor, &mut set));
        libc::pthread_setaffinity_np(thread.as_pthread_t(), size_of_val(&set), &set);
    }
}

/// Those of the thread with this id, or of the caller for 0.
fn of_thread(id: libc::pid_t) -> Vec<usize> {
    let set = sched_getaffinity(Pid::from_raw(id)).unwrap_or_default();
    (0..CpuSet::MAX_CPU).filter(|&processor| set.is_set(processor)).collect()
}

/// Under `OMP_PROC_BIND`, GCC's OpenMP pins the first thread as it is loaded, which may be before
/// this library is. Its *places* are made of the processors that the thread had until then.
fn of_openmp() -> Option<Vec<usize>> {
    type CountPlaces = unsafe extern "C" fn() -> c_int;
    type CountProcessors = unsafe extern "C" fn(c_int) -> c_int;
    type ListProcessors = unsafe extern "C" fn(c_int, *mut c_int);
    // SAFETY: the library is only opened if it is loaded already, and is never closed. OpenMP gives
    // the functions these types, and each list has the length that its place has.
    unsafe {
        let library = libc::dlopen(c"libgomp.so.1".as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        if library.is_null() {
            return None;
        }
        let find = |name: &CStr| std::ptr::NonNull::new(libc::dlsym(library, name.as_ptr()));
        let count_places: CountPlaces = std::mem::transmute(find(c"omp_get_num_places")?);
        let count: CountProcessors = std::mem::transmute(find(c"omp_get_place_num_procs")?);
        let list: ListProcessors = std::mem::transmute(find(c"omp_get_place_proc_ids")?);
        let of_place = |place| {
            let mut ids = vec![0; count(place).max(0) as usize];
            list(place, ids.as_mut_ptr());
            ids
        };
        Some((0..count_places()).flat_map(of_place).map(|id| id as usize).collect())
    }
}
