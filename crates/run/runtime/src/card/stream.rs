//! A queue's stream, and the commands that are on their way through it.
//!
//! A mark costs about as much as a launch. So one is set only before something long follows, and
//! after a run of brief launches. The newest commands have run when the stream is idle.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock};

use super::Card;
use crate::backend::{Block, Mark, Stream};
use crate::event::Runner;
use crate::{Command, Event, Failure, MemoryKind, Transfer, lock, now};

const MAX_UNMARKED: usize = 32;
const MAX_SKIPPED: u32 = 25;

pub(crate) struct QueueStream {
    pub card: &'static Card,
    stream: OnceLock<Result<Box<dyn Stream>, Failure>>,
    state: Mutex<State>,
    /// Held by the one thread that ends events, so that they end in order. It holds the time at
    /// which the last profiled one did.
    landing: Mutex<u64>,
    /// How many looks the poller has left out, because commands kept coming.
    skipped: AtomicU32,
    is_fed: AtomicBool,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    flights: VecDeque<Flight>,
    spare_marks: Vec<Box<dyn Mark>>,
    /// How many of the newest flights have no mark after them.
    unmarked: usize,
    is_polled: bool,
}

struct Flight {
    event: Event,
    command: Command<'static>,
    /// Where a result waits for the host to take it.
    stopover: Option<(usize, Block)>,
    /// If it is profiled: a mark before it, and when that was set.
    start: Option<(Box<dyn Mark>, u64)>,
    end: Option<Box<dyn Mark>>,
    /// A command that failed halfway must still wait for its first half.
    outcome: Result<(), Failure>,
}

impl QueueStream {
    pub fn new(card: &'static Card) -> Arc<Self> {
        let (stream, state, landing, skipped, is_fed) = Default::default();
        Arc::new(Self { card, stream, state, landing, skipped, is_fed })
    }

    /// Hands a command to the card, and says whether all of it went. Its event ends later, unless
    /// there is an error.
    pub fn send(
        self: &Arc<Self>,
        event: &Event,
        command: Command<'static>,
    ) -> Result<bool, Failure> {
        self.card.loss().map_or(Ok(()), Err)?;
        let backend = &self.card.backend;
        let stream =
            self.stream.get_or_init(|| backend.open_stream()).as_deref().map_err(|it| *it)?;
        let result = command.as_result();
        let stopover = result.map(|copy| backend.allocate(MemoryKind::Host, copy.bytes()));
        let stopover = stopover.transpose()?;
        let mut state = lock(&self.state);
        let is_brief = event.queued().is_none()
            && matches!(&command, Command::OnCard(it) if !it.may_wait && it.loaded.is_brief());
        if !is_brief || state.unmarked == MAX_UNMARKED {
            state.mark_newest(stream)?;
        }
        let start = event.queued().map(|_| stream.mark(true)).transpose()?.map(|it| (it, now()));
        let outcome = match (&command, result.zip(stopover.as_ref())) {
            (Command::OnCard(launch), _) => launch.loaded.start(stream, &launch.arguments),
            (_, Some((copy, &(address, _)))) => {
                // SAFETY: the copy's maker vouched for its source, and the flight keeps the block.
                stream.copy(&unsafe { Transfer::linear(copy.from.address, address, copy.bytes()) })
            }
            _ => command.move_bytes(stream),
        };
        let is_all_sent = outcome.is_ok() && stopover.is_none();
        let end = start.as_ref().map(|_| stream.mark(true)).transpose()?;
        state.unmarked += usize::from(end.is_none());
        let is_first = state.flights.is_empty();
        self.is_fed.store(true, Relaxed);
        state.flights.push_back(Flight {
            event: event.clone(),
            command,
            stopover,
            start,
            end,
            outcome,
        });
        if !std::mem::replace(&mut state.is_polled, true) {
            self.card.watch(Arc::clone(self));
        }
        drop(state);
        if is_first {
            event.start();
        }
        Ok(is_all_sent)
    }

    /// Whether the poller should leave it alone this time. It would only hold up the thread that feeds it.
    pub fn is_being_fed(&self) -> bool {
        let skips =
            self.is_fed.swap(false, Relaxed) && self.skipped.fetch_add(1, Relaxed) < MAX_SKIPPED;
        if !skips {
            self.skipped.store(0, Relaxed);
        }
        skips
    }

    /// Ends the events of the commands that have run, unless another thread is doing so.
    pub fn land(self: &Arc<Self>, runner: Runner) {
        let Ok(mut last_end) = self.landing.try_lock() else { return };
        while let Some((flights, reached)) = self.next_arrivals() {
            if let Err(error) = reached {
                self.card.fault.get_or_init(|| error);
            }
            flights.into_iter().for_each(|it| self.land_one(it, reached, &mut last_end, runner));
            let next = lock(&self.state).flights.front().map(|flight| flight.event.clone());
            next.iter().for_each(Event::start);
        }
    }

    fn land_one(
        &self,
        flight: Flight,
        reached: Result<(), Failure>,
        last_end: &mut u64,
        runner: Runner,
    ) {
        let Flight { event, command, stopover, start, end, outcome } = flight;
        event.start();
        let outcome = match (reached.and(outcome), &command) {
            (Ok(()), Command::OnCard(launch)) => launch.loaded.finish(),
            (Ok(()), Command::Transfer(copy)) => {
                if let Some((address, _block)) = stopover {
                    // SAFETY: the block has the copy's size, and its maker vouched for the target.
                    unsafe { Transfer::linear(address, copy.to.address, copy.bytes()) }
                        .run(0..copy.units());
                }
                Ok(())
            }
            (outcome, _) => outcome,
        };
        match (start, end) {
            // The card's clock is not the host's, so only the length is taken from it.
            (Some((start, sent)), Some(end)) => {
                let started = sent.max(*last_end);
                *last_end = started + end.since(&*start).unwrap_or(0);
                event.set_times(started, *last_end);
            }
            (_, Some(end)) => lock(&self.state).spare_marks.push(end),
            _ => {}
        }
        drop(command);
        event.end(outcome, runner);
    }

    /// The flights up to the first mark, or else all, if they have run or never will.
    fn next_arrivals(self: &Arc<Self>) -> Option<(Vec<Flight>, Result<(), Failure>)> {
        let mut state = lock(&self.state);
        if state.flights.is_empty() {
            if std::mem::take(&mut state.is_polled) {
                self.card.unwatch(self);
            }
            return None;
        }
        let mut marks =
            state.flights.iter().zip(1..).filter_map(|(it, count)| Some((it.end.as_ref()?, count)));
        let (reached, count) = match marks.next() {
            Some((mark, count)) => (mark.is_reached(), count),
            None => (self.stream.get()?.as_deref().ok()?.is_idle(), state.flights.len()),
        };
        (reached != Ok(false)).then(|| {
            state.unmarked = state.unmarked.min(state.flights.len() - count);
            (state.flights.drain(..count).collect(), reached.map(drop))
        })
    }
}

impl State {
    fn mark_newest(&mut self, stream: &dyn Stream) -> Result<(), Failure> {
        let Some(newest) = self.flights.back_mut().filter(|_| self.unmarked > 0) else {
            return Ok(());
        };
        newest.end = Some(match self.spare_marks.pop() {
            Some(spare) => stream.move_mark(&*spare).map(|()| spare)?,
            None => stream.mark(false)?,
        });
        self.unmarked = 0;
        Ok(())
    }
}
