//! A queue's stream, and the commands that are on their way through it.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, OnceLock};

use lockstep_cuda::{Block, Error, Mark, Placement, Stream};

use super::Gpu;
use crate::event::Runner;
use crate::{Command, Event, Failure, Transfer, lock, now};

pub(crate) struct QueueStream {
    gpu: &'static Gpu,
    stream: OnceLock<Result<Stream, Error>>,
    state: Mutex<State>,
    /// Held by the one thread that ends events, so that they end in order. It holds the time at
    /// which the last profiled one did.
    landing: Mutex<u64>,
}

#[derive(Default)]
struct State {
    /// Oldest first.
    flights: VecDeque<Flight>,
    spare_marks: Vec<Mark>,
    is_polled: bool,
}

struct Flight {
    event: Event,
    command: Command<'static>,
    /// Where a result waits for the host to take it.
    stopover: Option<Block>,
    /// If it is profiled: a mark before it, and when that was set.
    start: Option<(Mark, u64)>,
    end: Mark,
    /// A command that failed halfway must still wait for its first half.
    outcome: Result<(), Error>,
}

impl QueueStream {
    pub fn new(gpu: &'static Gpu) -> Arc<Self> {
        let (stream, state, landing) = Default::default();
        Arc::new(Self { gpu, stream, state, landing })
    }

    /// Hands a command to the card, and says whether all of it went. Its event ends later, unless
    /// there is an error.
    pub fn send(self: &Arc<Self>, event: &Event, command: Command<'static>) -> Result<bool, Error> {
        let card = &self.gpu.card;
        let stream = self.stream.get_or_init(|| Stream::new(card)).as_ref().map_err(|it| *it)?;
        let result = command.as_result();
        let stopover = result.map(|copy| Block::new(card, Placement::Pinned, copy.bytes()));
        let stopover = stopover.transpose()?;
        let mut state = lock(&self.state);
        let (start, end) = if event.queued().is_some() {
            let start = Mark::new(card, true)?;
            stream.record(&start)?;
            (Some((start, now())), Mark::new(card, true)?)
        } else {
            (None, state.spare_marks.pop().map_or_else(|| Mark::new(card, false), Ok)?)
        };
        let outcome = match (&command, result.zip(stopover.as_ref())) {
            (Command::GpuLaunch(launch), _) => launch.start(stream),
            // SAFETY: the copy's maker vouched for its source, and the flight keeps the block.
            (_, Some((copy, block))) => unsafe {
                stream.copy_bytes(copy.from.address, block.address(), copy.bytes())
            },
            _ => command.move_bytes(stream),
        };
        let is_all_sent = outcome.is_ok() && stopover.is_none();
        stream.record(&end)?;
        state.flights.push_back(Flight {
            event: event.clone(),
            command,
            stopover,
            start,
            end,
            outcome,
        });
        if !std::mem::replace(&mut state.is_polled, true) {
            self.gpu.watch(Arc::clone(self));
        }
        Ok(is_all_sent)
    }

    /// Ends the events of the commands that have run, unless another thread is doing so.
    pub fn land(self: &Arc<Self>, runner: Runner) {
        let Ok(mut last_end) = self.landing.try_lock() else { return };
        while let Some((flight, reached)) = self.next_arrival() {
            let Flight { event, command, stopover, start, end, outcome } = flight;
            if let Err(error) = reached {
                self.gpu.fault.get_or_init(|| error.into());
            }
            let outcome = match (reached.and(outcome), &command) {
                (Ok(()), Command::GpuLaunch(launch)) => launch.finish(self.gpu),
                (Ok(()), Command::Transfer(copy)) => {
                    if let Some(block) = stopover {
                        // SAFETY: the block has the copy's size, and its maker vouched for the target.
                        unsafe { Transfer::linear(block.address(), copy.to.address, copy.bytes()) }
                            .run(0..copy.units());
                    }
                    Ok(())
                }
                (outcome, _) => outcome.map_err(Failure::from),
            };
            match start {
                // The card's clock is not the host's, so only the length is taken from it.
                Some((start, sent)) => {
                    let started = sent.max(*last_end);
                    *last_end = started + end.since(&start).unwrap_or(0);
                    event.set_times(started, *last_end);
                }
                None => lock(&self.state).spare_marks.push(end),
            }
            drop(command);
            event.end(outcome, runner);
        }
    }

    fn next_arrival(self: &Arc<Self>) -> Option<(Flight, Result<(), Error>)> {
        let mut state = lock(&self.state);
        let Some(flight) = state.flights.front() else {
            if std::mem::take(&mut state.is_polled) {
                self.gpu.unwatch(self);
            }
            return None;
        };
        match flight.end.is_reached() {
            Ok(false) => None,
            reached => Some((state.flights.pop_front()?, reached.map(drop))),
        }
    }
}
