//! The thread that compiles better code while launches go on. It lives only while it has work.
//!
//! The process does not wait for it at its end, and a `fork` waits as for any compiler.

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use lockstep_codegen::Task;

use crate::guest::building;
use crate::lock;
use crate::pool::spawn;

#[derive(Default)]
pub(crate) struct CompilerThread(Mutex<State>);

#[derive(Default)]
struct State {
    waiting: VecDeque<Task>,
    is_running: bool,
}

impl CompilerThread {
    /// If the system refuses a thread, the kernel keeps the code that it has.
    pub fn submit(&'static self, task: Task) {
        let mut state = lock(&self.0);
        state.is_running = state.is_running || spawn("lockstep-compile".into(), || self.serve());
        if state.is_running {
            state.waiting.push_back(task);
        }
    }

    fn serve(&self) {
        while let Some(task) = self.next() {
            // So it does if there is no memory to compile in, or if the compiler has a fault.
            let _ = catch_unwind(AssertUnwindSafe(|| building(task)));
        }
    }

    fn next(&self) -> Option<Task> {
        let mut state = lock(&self.0);
        let next = state.waiting.pop_front();
        state.is_running = next.is_some();
        next
    }
}
