//! Queues: the edges that a command gets from its place in line, and the fast path around the graph.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use smallvec::SmallVec;

use crate::card::{QueueStream, Route};
use crate::command::Progress;
use crate::event::{Edge, Work};
use crate::{Command, Device, Event, Failure, Keep, Status, Use, Watcher, fork, lock, now, wait};
use crate::{check, is_checking};

/// How long the host stays with a checked launch that might be waiting for it.
const CHECKED_PATIENCE: Duration = Duration::from_millis(200);

/// How a queue treats its commands.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Mode {
    /// Commands are ordered only by their wait lists and by barriers.
    pub out_of_order: bool,
    /// Events record their [`Times`](crate::Times).
    pub profiled: bool,
}

/// A command's place in an out-of-order queue. In an in-order queue both always hold.
#[derive(Clone, Copy, Debug, Default)]
pub struct Order {
    /// It follows every earlier command.
    pub after_earlier: bool,
    /// Every later command follows it.
    pub before_later: bool,
}

/// How a command joins the graph.
#[derive(Clone, Copy, Default)]
pub struct Submission<'a> {
    /// Events that must complete first. If one fails, so does the command.
    pub needs: &'a [Event],
    /// The buffers with a mirror that it works on.
    pub uses: &'a [Use],
    /// Its place among the queue's other commands.
    pub order: Order,
    /// The caller wants an event even if the command has completed by the time it returns.
    pub wants_event: bool,
    /// Its event records [`Times`](crate::Times) even if the queue is not profiled.
    pub is_timed: bool,
}

/// A line of commands for one device. Dropping it leaves them to run.
pub struct Queue {
    device: Device,
    stream: Option<Arc<QueueStream>>,
    watcher: Option<Watcher>,
    line: Arc<Mutex<Line>>,
    /// Its commands are checked against each other.
    is_ranked: bool,
}

/// Every unfinished command of the queue is one of these events, or comes before one.
#[derive(Default)]
struct Line {
    mode: Mode,
    /// What every new command follows.
    barrier: Option<Event>,
    /// The commands that the barrier does not cover.
    loose: Vec<Event>,
    /// That of the process that last swept the loose events.
    generation: u32,
    /// A fork left some commands behind, and the watcher has not heard of it.
    has_lost_commands: bool,
}

impl Queue {
    /// An empty queue. `watcher` is told when one of its commands fails.
    pub fn new(device: Device, mode: Mode, watcher: Option<Watcher>) -> Self {
        check::note_queue(mode, true);
        Self {
            device,
            stream: device.card.map(QueueStream::new),
            watcher,
            line: Arc::new(Mutex::new(Line { mode, ..Line::default() })),
            is_ranked: is_checking(),
        }
    }

    /// One for the runtime's own work, on the CPU.
    pub(crate) fn own() -> Self {
        Self {
            device: Device::cpu(),
            stream: None,
            watcher: None,
            line: Arc::default(),
            is_ranked: false,
        }
    }

    /// The same line, for another interface. `watcher` hears of the commands that enter this way.
    pub fn share(&self, watcher: Option<Watcher>) -> Self {
        let (stream, line) = (self.stream.clone(), Arc::clone(&self.line));
        Self { stream, watcher, line, ..*self }
    }

    /// The device that runs its commands.
    pub fn device(&self) -> Device {
        self.device
    }

    /// How it treats new commands.
    pub fn mode(&self) -> Mode {
        lock(&self.line).mode
    }

    /// Changes how it treats new commands.
    pub fn set_mode(&self, mode: Mode) {
        check::note_queue(mode, false);
        lock(&self.line).mode = mode;
    }

    /// Starts `command` as soon as it is ready, without waiting for it unless it is short.
    ///
    /// Gives no event only if none was wanted and the command has completed. `keep` is called only
    /// if the command outlives this call.
    pub fn submit<'a>(
        &'a self,
        mut command: Command<'a>,
        submission: Submission<'_>,
        keep: impl FnOnce() -> Keep,
    ) -> Option<Event> {
        match &mut command {
            Command::Launch(launch) => {
                launch.watcher = self.watcher.as_ref().map(std::borrow::Cow::Borrowed)
            }
            Command::Stepped(launch) => launch.watcher.clone_from(&self.watcher),
            _ => {}
        }
        let route = Route::of(&command, self.stream.as_ref());
        let mut line = self.swept_line(submission.order.after_earlier);
        let in_order = !line.mode.out_of_order;
        let after_earlier = submission.order.after_earlier || in_order;
        let queued = (line.mode.profiled || submission.is_timed).then(now);

        let earlier = || line.barrier.iter().chain(line.loose.iter().take_while(|_| after_earlier));
        let rank =
            self.is_ranked.then(|| Event::rank_after(submission.needs.iter().chain(earlier())));
        if let Some(rank) = &rank {
            command = check::ranked(command, rank);
        }

        let ready = matches!(route, Route::Cpu)
            && submission.uses.is_empty()
            && earlier().all(|event| self.is_ranked && event.is_over())
            && submission.needs.iter().all(|event| event.status() == Status::Ended(Ok(())));
        // The lock keeps the queue's order while the command runs here, with no event to stand for it.
        let first_unit = match if ready { command.run_if_short() } else { Progress::ResumeAt(0) } {
            Progress::Ended(Ok(())) if !submission.wants_event && !self.is_ranked => return None,
            Progress::Ended(outcome) => {
                let event = Event::finished(outcome, queued);
                if self.is_ranked {
                    event.set_rank(rank);
                    line.add(&event, submission.order);
                }
                drop(line);
                outcome.err().into_iter().for_each(|failure| failure.tell(self.watcher.as_ref()));
                return Some(event);
            }
            Progress::ResumeAt(unit) => unit,
        };

        let lingers = self.is_ranked && ready && command.may_wait();
        let work = Work {
            command: command.into_owned(),
            first_unit,
            device: self.device,
            route,
            uses: submission.uses.to_vec(),
        };
        let event = Event::pending(work, keep(), self.watcher.clone(), queued);
        event.set_rank(rank);
        submission.needs.iter().for_each(|earlier| event.follow(earlier, Edge::Needs));
        earlier().for_each(|earlier| event.follow(earlier, Edge::Order));
        line.add(&event, submission.order);
        drop(line);
        event.release();
        if lingers {
            event.linger(CHECKED_PATIENCE);
        }
        Some(event)
    }

    /// Events whose end means that every command submitted so far has ended.
    pub fn unfinished(&self) -> SmallVec<[Event; 2]> {
        let mut line = lock(&self.line);
        line.forget_ended(true);
        line.events()
    }

    /// Returns when every command submitted so far has ended.
    pub fn finish(&self) {
        let unfinished = self.swept_line(true).events();
        if !unfinished.is_empty() {
            wait(&unfinished);
        }
    }

    /// Tells the watcher of the commands that a fork left behind, if it has not heard of them.
    pub fn report_lost_commands(&self) {
        if fork::generation() > 0 {
            drop(self.swept_line(false));
        }
    }

    /// Locks the line, once it has forgotten what has ended. No thread ends the commands that a fork
    /// left behind, so this is where the watcher hears of them.
    fn swept_line(&self, thorough: bool) -> MutexGuard<'_, Line> {
        let mut line = lock(&self.line);
        let thorough = thorough || !line.mode.out_of_order;
        line.forget_ended(thorough);
        if std::mem::take(&mut line.has_lost_commands) {
            drop(line);
            Failure::Forked.tell(self.watcher.as_ref());
            line = lock(&self.line);
        }
        line
    }
}

impl Line {
    /// Takes an event that follows all that it must.
    fn add(&mut self, event: &Event, order: Order) {
        let in_order = !self.mode.out_of_order;
        if order.after_earlier || in_order {
            self.loose.clear();
        }
        if order.before_later || in_order {
            self.barrier = Some(event.clone());
        } else {
            self.loose.push(event.clone());
        }
    }

    fn events(&self) -> SmallVec<[Event; 2]> {
        self.barrier.iter().chain(&self.loose).cloned().collect()
    }

    /// Unless `thorough`, sweeps the loose events only when they have filled their room, and then
    /// doubles it: a submission costs constant time on average.
    fn forget_ended(&mut self, thorough: bool) {
        let mut has_ended = |event: &Event| {
            self.has_lost_commands |= event.status() == Status::Ended(Err(Failure::Forked));
            event.has_ended()
        };
        self.barrier.take_if(|event| has_ended(event));
        let is_stale = self.generation != fork::generation();
        if thorough || is_stale || self.loose.len() == self.loose.capacity() {
            self.loose.retain(|event| !has_ended(event));
            self.loose.reserve(self.loose.len());
            self.generation = fork::generation();
        }
    }
}
