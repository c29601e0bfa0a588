//! A group's asynchronous copies. All its work-items must start the same ones, and leave their
//! memory alone until they have waited.

use std::ops::Range;

use super::barriers::Divergence;
use super::spans::Span;
use super::wording::{Fault, Item};
use super::{Call, Monitor, Operands};
use crate::Touch;

#[derive(Default)]
pub struct Copies {
    /// Those of the current group, in order.
    started: Vec<Copy>,
    /// The positions there of those that it has not waited for.
    pending: Vec<usize>,
    /// For each work-item, once the group has started any.
    progress: Vec<Progress>,
    /// The operands of the last `CopyShape`.
    shape: Option<Box<Operands>>,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    started: usize,
    is_copying: bool,
}

#[derive(Clone, Copy)]
struct Copy {
    request: Request,
    /// The first work-item to start it.
    starter: u32,
    event: u64,
}

/// What a work-item asks for.
#[derive(Clone, Copy, PartialEq)]
struct Request {
    site: usize,
    event: u64,
    target: Elements,
    source: Elements,
}

#[derive(Clone, Copy, PartialEq)]
struct Elements {
    start: u64,
    step: u64,
    size: u64,
    count: u64,
}

impl Elements {
    fn overlap(self, bytes: &Range<u64>) -> bool {
        // The last element that starts before the end of the bytes.
        let reach = (bytes.end - 1).checked_sub(self.start).filter(|_| self.count > 0);
        let last = reach.map(|reach| (reach / self.step.max(1)).min(self.count - 1));
        last.is_some_and(|last| self.start + last * self.step + self.size > bytes.start)
    }
}

impl Copies {
    pub fn are_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    pub fn take_shape(&mut self, operands: &Operands) {
        self.shape = Some(Box::new(*operands));
    }

    pub fn end_share(&mut self, call: Call) {
        for item in call.items() {
            self.progress.get_mut(item as usize).into_iter().for_each(|it| it.is_copying = false);
        }
    }

    pub fn complete(&mut self, event: u64) {
        self.pending.retain(|&position| self.started[position].event != event);
    }
}

impl<'a> Monitor<'a> {
    pub(super) fn start_copy(&mut self, call: Call, operands: &mut Operands) {
        let Some(shape) = self.copies.shape.take() else { return };
        self.copies.progress.resize(self.barriers.items as usize, Progress::default());
        for lane in call.active() {
            let [event, target_step, source_step, size] = [0, 1, 2, 3].map(|it| shape[it][lane]);
            let [target, source, count] = [0, 1, 2].map(|it| operands[it][lane]);
            let [target, source] = [(target, target_step), (source, source_step)]
                .map(|(start, step)| Elements { start, step, size, count });
            let (request, item) =
                (Request { site: call.site, event, target, source }, call.item(lane));

            let Copies { started, pending, progress, .. } = &mut self.copies;
            let position = progress[item.local as usize].started;
            progress[item.local as usize] = Progress { started: position + 1, is_copying: true };
            if position == started.len() {
                let event = if event == 0 { position as u64 + 1 } else { event };
                started.push(Copy { request, starter: item.local, event });
                pending.push(position);
            }
            let copy = started[position];
            operands[0][lane] = copy.event;
            if copy.request != request && !std::mem::replace(&mut self.barriers.has_diverged, true)
            {
                self.note(call.site, item, Fault::CopyDiffers { starter: copy.starter });
            }
        }
    }

    pub(super) fn check_against_copies(
        &mut self,
        site: usize,
        item: Item,
        span: &Span<'a>,
        bytes: &Range<u64>,
        touch: Touch,
    ) {
        let Copies { started, pending, progress, .. } = &self.copies;
        if self.barriers.has_diverged || progress[item.local as usize].is_copying {
            return;
        }
        let clash = pending.iter().map(|&position| started[position].request).find_map(|copy| {
            let is_target = copy.target.overlap(bytes);
            (is_target || touch.writes && copy.source.overlap(bytes))
                .then_some((copy.site, is_target))
        });
        if let Some((copy, is_target)) = clash {
            let (span, address, size) = (*span, bytes.start, bytes.end - bytes.start);
            self.note(
                site,
                item,
                Fault::DuringCopy { span, address, size, touch, copy, is_target },
            );
        }
    }

    pub(super) fn check_last_copies(&mut self, group: u64) {
        if self.copies.started.is_empty() {
            return;
        }
        let Copies { started, pending, progress, .. } = std::mem::take(&mut self.copies);
        if self.barriers.has_diverged {
            return;
        }
        let slowest = (0..).zip(&progress).min_by_key(|(_, it)| it.started);
        if let Some((absent, own)) = slowest.filter(|(_, it)| it.started < started.len()) {
            let Copy { request: Request { site, .. }, starter: first, .. } = started[own.started];
            let present = progress.iter().filter(|it| it.started > own.started).count() as u32;
            let expected = self.barriers.items;
            self.note_divergence(
                group,
                Divergence { site, first, absent, present, expected, is_sub_group: false },
            );
        } else if let Some(copy) = pending.first().map(|&position| started[position]) {
            self.note(copy.request.site, Item { group, local: copy.starter }, Fault::CopyAbandoned);
        }
    }
}
