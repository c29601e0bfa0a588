//! A queue's stream, and the commands that are on their way through it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use super::Card;
use crate::backend::{Block, Mark, Stream};
use crate::event::Runner;
use crate::{Command, Event, Failure, MemoryKind, Transfer, lock, now};

pub(crate) struct QueueStream {
    pub card: &'static Card,
    stream: OnceLock<Result<Box<dyn Stream>, Failure>>,
    state: Mutex<State>,
    /// Held by the one thread that ends events, so that they end in order. It holds the time at
    /// which the last profiled one did.
    landing: Mutex<u64>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    flights: VecDeque<Flight>,
    spare_marks: Vec<Box<dyn Mark>>,
    is_polled: bool,
}

struct Flight {
    event: Event,
    command: Command<'static>,
    /// Where a result waits for the host to take it.
    stopover: Option<(usize, Block)>,
    /// If it is profiled: a mark before it, and when that was set.
    start: Option<(Box<dyn Mark>, u64)>,
    end: Box<dyn Mark>,
    /// A command that failed halfway must still wait for its first half.
    outcome: Result<(), Failure>,
}

impl QueueStream {
    pub fn new(card: &'static Card) -> Arc<Self> {
        let (stream, state, landing) = Default::default();
        Arc::new(Self { card, stream, state, landing })
    }

    /// Hands a command to the card, and says whether all of it went. Its event ends later, unless
    /// there is an error.
    pub fn send(self: &Arc<Self>, event: &Event, command: Command<'static>) -> Result<bool, Failure> {
        let backend = &self.card.backend;
        let stream = self.stream.get_or_init(|| backend.open_stream()).as_deref().map_err(|it| *it)?;
        let result = command.as_result();
        let stopover = result.map(|copy| backend.allocate(MemoryKind::Host, copy.bytes()));
        let stopover = stopover.transpose()?;
        let mut state = lock(&self.state);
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
        let end = match state.spare_marks.pop_if(|_| start.is_none()) {
            Some(spare) => stream.move_mark(&*spare).map(|()| spare)?,
            None => stream.mark(start.is_some())?,
        };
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
        Ok(is_all_sent)
    }

    /// Ends the events of the commands that have run, unless another thread is doing so.
    pub fn land(self: &Arc<Self>, runner: Runner) {
        let Ok(mut last_end) = self.landing.try_lock() else { return };
        while let Some((flight, reached)) = self.next_arrival() {
            let Flight { event, command, stopover, start, end, outcome } = flight;
            if let Err(error) = reached {
                self.card.fault.get_or_init(|| error);
            }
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
            match start {
                // The card's clock is not the host's, so only the length is taken from it.
                Some((start, sent)) => {
                    let started = sent.max(*last_end);
                    *last_end = started + end.since(&*start).unwrap_or(0);
                    event.set_times(started, *last_end);
                }
                None => lock(&self.state).spare_marks.push(end),
            }
            drop(command);
            event.end(outcome, runner);
        }
    }

    fn next_arrival(self: &Arc<Self>) -> Option<(Flight, Result<(), Failure>)> {
        let mut state = lock(&self.state);
        let Some(flight) = state.flights.front() else {
            if std::mem::take(&mut state.is_polled) {
                self.card.unwatch(self);
            }
            return None;
        };
        match flight.end.is_reached() {
            Ok(false) => None,
            reached => Some((state.flights.pop_front()?, reached.map(drop))),
        }
    }
}
