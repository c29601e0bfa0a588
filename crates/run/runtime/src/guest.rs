//! Lets compilers and kernels run on a thread that belongs to someone else.
//!
//! Such a thread may have a tiny stack, flush denormals or trap on overflow. Switching to a stack
//! and a floating-point state of our own takes a few nanoseconds, so every launch can afford it.

use std::cell::RefCell;

use corosensei::stack::DefaultStack;

use crate::compiling;

/// Address space only: pages are touched as deep recursion in the compiler reaches them.
const STACK_BYTES: usize = 128 << 20;
/// What the compiler needs for a kernel of usual size. It aborts if an allocation fails.
const COMPILER_BYTES: usize = 32 << 20;

thread_local! {
    static STACK: RefCell<Option<DefaultStack>> = const { RefCell::new(None) };
}

/// Runs `work` on a large stack and in the default floating-point state, then restores the caller's.
pub fn shielded<R>(work: impl FnOnce() -> R) -> R {
    let _restore = FloatState::reset();
    let mut work = Some(work);
    let switched = STACK.try_with(|stack| {
        let mut stack = stack.try_borrow_mut().ok()?;
        if stack.is_none() && has_address_space(STACK_BYTES + 2 * COMPILER_BYTES) {
            *stack = DefaultStack::new(STACK_BYTES).ok();
        }
        Some(corosensei::on_stack(stack.as_mut()?, work.take()?))
    });
    match (switched, work) {
        (Ok(Some(result)), _) => result,
        // The thread is on the large stack already, is exiting, or has no address space for it.
        (_, Some(work)) => work(),
        (_, None) => unreachable!("the work is only taken to be run"),
    }
}

/// The process is too close to its limit on memory for the compiler to be started.
#[derive(Debug, thiserror::Error)]
#[error("there is no memory to compile in: the process has under {} MiB left", COMPILER_BYTES >> 20)]
pub struct NoRoomToCompile;

pub(crate) fn check_room_to_compile() -> Result<(), NoRoomToCompile> {
    has_address_space(COMPILER_BYTES).then_some(()).ok_or(NoRoomToCompile)
}

/// Runs a step that reads or builds a program, as [`compiling`] does. It does not let the limits of
/// `ulimit` end the process, which costs a few system calls.
pub fn building<R>(step: impl FnOnce() -> R) -> Result<R, NoRoomToCompile> {
    let _blocked = FileSizeSignal::block();
    compiling(|| check_room_to_compile().map(|()| step()))
}

fn has_address_space(bytes: usize) -> bool {
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let kind = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
    // SAFETY: a new anonymous mapping, which is removed untouched.
    unsafe {
        let start = libc::mmap(std::ptr::null_mut(), bytes, access, kind, -1, 0);
        start != libc::MAP_FAILED && libc::munmap(start, bytes) == 0
    }
}

/// While this lives, the thread's writes past `ulimit -f` fail and do not kill the process.
struct FileSizeSignal {
    signal: libc::sigset_t,
    saved_mask: libc::sigset_t,
}

impl FileSizeSignal {
    fn block() -> Self {
        // SAFETY: the sets are valid when zeroed, and dropping puts the thread's mask back.
        unsafe {
            let mut blocked: Self = std::mem::zeroed();
            libc::sigaddset(&mut blocked.signal, libc::SIGXFSZ);
            libc::pthread_sigmask(libc::SIG_BLOCK, &blocked.signal, &mut blocked.saved_mask);
            blocked
        }
    }
}

impl Drop for FileSizeSignal {
    fn drop(&mut self) {
        let no_time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: the calls only read the sets and the time.
        unsafe {
            libc::sigtimedwait(&self.signal, std::ptr::null_mut(), &no_time);
            libc::pthread_sigmask(libc::SIG_SETMASK, &self.saved_mask, std::ptr::null_mut());
        }
    }
}

/// The caller's floating-point state, which dropping puts back.
struct FloatState(register::Value);

impl FloatState {
    fn reset() -> Self {
        let saved = register::read();
        if saved & !register::FLAGS != register::DEFAULT {
            register::write(register::DEFAULT);
        }
        Self(saved)
    }
}

impl Drop for FloatState {
    fn drop(&mut self) {
        if register::read() != self.0 {
            register::write(self.0);
        }
    }
}

#[cfg(target_arch = "x86_64")]
mod register {
    use std::arch::asm;

    pub type Value = u32;
    /// Round to nearest, keep denormals, trap on nothing.
    pub const DEFAULT: Value = 0x1f80;
    /// The bits that record exceptions and change no result.
    pub const FLAGS: Value = 0x3f;

    pub fn read() -> Value {
        let mut value = 0;
        // SAFETY: stores four bytes to a local.
        unsafe { asm!("stmxcsr [{}]", in(reg) &mut value, options(nostack)) };
        value
    }

    pub fn write(value: Value) {
        // SAFETY: the value is the default, or the one that the thread came with.
        unsafe { asm!("ldmxcsr [{}]", in(reg) &value, options(nostack)) };
    }
}

#[cfg(target_arch = "aarch64")]
mod register {
    use std::arch::asm;

    pub type Value = u64;
    /// Round to nearest, keep denormals, trap on nothing.
    pub const DEFAULT: Value = 0;
    /// Exceptions are recorded in another register.
    pub const FLAGS: Value = 0;

    pub fn read() -> Value {
        let value;
        // SAFETY: reads a register that user code may read.
        unsafe { asm!("mrs {}, fpcr", out(reg) value, options(nostack)) };
        value
    }

    pub fn write(value: Value) {
        // SAFETY: the value is the default, or the one that the thread came with.
        unsafe { asm!("msr fpcr, {}", in(reg) value, options(nostack)) };
    }
}

#[cfg(test)]
mod tests {
    use std::hint::black_box;

    use super::*;

    #[test]
    fn deep_recursion_fits_whatever_the_callers_stack() {
        fn descend(depth: u32) -> u32 {
            let frame = black_box([1u8; 1024]);
            if depth == 0 { 0 } else { descend(depth - 1) + u32::from(black_box(&frame)[0]) }
        }
        let small = std::thread::Builder::new().stack_size(64 << 10);
        let thread = small.spawn(|| shielded(|| shielded(|| descend(8000)))).unwrap();
        assert_eq!(thread.join().unwrap(), 8000);
    }

    #[test]
    fn the_floating_point_state_is_reset_and_restored() {
        let flush_to_zero = if cfg!(target_arch = "x86_64") { 1 << 15 } else { 1 << 24 };
        register::write(register::DEFAULT | flush_to_zero);
        let half = shielded(|| (black_box(f32::MIN_POSITIVE) / black_box(2.0)).to_bits());
        let after = register::read();
        register::write(register::DEFAULT);
        assert_eq!((half, after), (1 << 22, register::DEFAULT | flush_to_zero));
    }
}
