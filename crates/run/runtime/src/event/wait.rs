//! Waiting for events. A thread marks all that its wait depends on, and helps to run only that.

use std::sync::Weak;
use std::sync::atomic::Ordering;

use smallvec::SmallVec;

use super::Event;
use crate::card::poll_until;
use crate::pool::Pool;
use crate::{callbacks, check, is_checking};

/// The kind of thread that has made commands ready, which decides whether it may run them.
#[derive(Clone, Copy)]
pub(crate) enum Runner {
    Pool,
    /// A user's thread: it runs only what it waits for.
    Waiter,
}

impl Runner {
    pub fn may_run(self, event: &Event) -> bool {
        matches!(self, Self::Pool) || event.0.awaited_by.load(Ordering::Relaxed) == this_thread()
    }
}

/// Returns when all of `events` have ended, and helps to run them meanwhile.
pub fn wait(events: &[Event]) {
    if !is_checking() {
        return help(events);
    }
    check::waiting(|| help(events));
    check::make_known(events.iter().filter_map(Event::rank));
}

fn help(events: &[Event]) {
    let thread = this_thread();
    let mut unmarked: SmallVec<[Event; 8]> =
        events.iter().filter(|event| !event.is_over()).cloned().collect();
    let mut awaits_card = false;
    while let Some(event) = unmarked.pop() {
        awaits_card |= event.0.stream != 0;
        if event.0.awaited_by.swap(thread, Ordering::Relaxed) != thread
            && let Some(links) = event.links_unless_ended()
        {
            unmarked.extend(links.before.iter().filter_map(Weak::upgrade).map(Event));
        }
    }
    for event in events.iter().filter(|event| !event.is_over()) {
        if awaits_card {
            poll_until(event);
        }
        if !event.is_over() {
            callbacks::blocking(|| Pool::get().help_until(event));
        }
    }
}

/// A number that no other live thread has, and never 0.
fn this_thread() -> usize {
    thread_local!(static ANCHOR: u8 = const { 0 });
    ANCHOR.with(|anchor| std::ptr::from_ref(anchor) as usize)
}
