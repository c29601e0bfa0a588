//! Finds out that a card has finished something. The driver's own callbacks take ten times as
//! long as asking does, and never come after a fault.
//!
//! A thread that waits asks without a pause. A thread of our own asks now and then, for the events
//! that nobody waits for.

use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use smallvec::SmallVec;

use super::{Card, QueueStream};
use crate::event::Runner;
use crate::pool::spawn;
use crate::{Event, lock};

/// After this long, a thread that waits leaves the asking to ours.
const SPIN: Duration = Duration::from_millis(20);
const TICK: Duration = Duration::from_micros(200);
/// After this many ticks with no work on the card, our thread sleeps until it is called.
const QUIET_TICKS: u32 = 50;

#[derive(Default)]
pub(super) struct Poller {
    state: Mutex<State>,
    wake: Condvar,
}

#[derive(Default)]
struct State {
    busy: SmallVec<[Arc<QueueStream>; 2]>,
    has_thread: bool,
    quiet_ticks: u32,
}

impl Card {
    pub(super) fn watch(&'static self, stream: Arc<QueueStream>) {
        let mut state = lock(&self.poller.state);
        state.busy.push(stream);
        state.has_thread = state.has_thread || spawn("lockstep-poll".into(), || self.keep_watch());
        if std::mem::take(&mut state.quiet_ticks) >= QUIET_TICKS {
            self.poller.wake.notify_one();
        }
    }

    pub(super) fn unwatch(&self, stream: &Arc<QueueStream>) {
        lock(&self.poller.state).busy.retain(|other| !Arc::ptr_eq(other, stream));
    }

    /// Says whether there was any work on the card.
    fn poll(&self, is_due: fn(&QueueStream) -> bool) -> bool {
        let busy = lock(&self.poller.state).busy.clone();
        busy.iter().filter(|stream| is_due(stream)).for_each(|stream| stream.land(Runner::Waiter));
        !busy.is_empty()
    }

    fn keep_watch(&self) {
        loop {
            std::thread::sleep(TICK);
            self.poll(|stream| !stream.is_being_fed());
            let mut state = lock(&self.poller.state);
            state.quiet_ticks += u32::from(state.busy.is_empty());
            let woken = self.poller.wake.wait_while(state, |it| it.quiet_ticks >= QUIET_TICKS);
            drop(woken.unwrap_or_else(PoisonError::into_inner));
        }
    }
}

/// Asks the cards until an event has ended, or they are idle, or a while has passed.
pub(crate) fn poll_until(event: &Event) {
    let poll_all = || Card::found().iter().filter(|card| card.poll(|_| true)).count() > 0;
    let start = Instant::now();
    while !event.is_over() && poll_all() && start.elapsed() < SPIN {
        std::hint::spin_loop();
    }
}
