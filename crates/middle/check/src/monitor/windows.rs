//! Finds the memory behind each window, and says how much the kernel's own code may judge of it.

use super::spans::{Span, Spans, State};
use crate::site::{Extent, FIELDS, Source, Target, Window};

impl<'a> Spans<'a> {
    /// Gives the fields of all windows, in their order.
    pub fn open_windows(&mut self) -> Vec<u64> {
        let sites = self.launch.sites;
        self.local_shadows =
            sites.locals.iter().map(|it| vec![u8::MAX; self.size_of(it.extent) as usize]).collect();
        self.windows = sites.windows.iter().map(|window| self.span_of(window)).collect();

        let mut strays = sites.accesses().filter(|access| access.target == Target::Unknown);
        let written = sites.windows.iter().zip(&self.windows);
        let written = written
            .filter(|(window, _)| window.writes && matches!(window.source, Source::Buffer { .. }));
        let written = written.map(|(_, span)| span.map(|span| span.start..span.end));
        let has_strays = strays.clone().next().is_some();
        self.written =
            written.collect::<Option<_>>().filter(|_| !strays.any(|access| access.writes));
        for number in 0..self.windows.len() {
            self.windows[number] = self.windows[number].map(|span| self.with_watch(span));
        }
        (0..self.windows.len())
            .flat_map(|number| self.fields(number, has_strays).unwrap_or_default())
            .collect()
    }

    fn size_of(&self, extent: Extent) -> u64 {
        match extent {
            Extent::Bytes(size) => size,
            Extent::OfArgument(offset) => (self.launch.local_size)(offset),
        }
    }

    fn argument<const BYTES: usize>(&self, offset: u32) -> [u8; BYTES] {
        self.launch.arguments[offset as usize..].first_chunk().copied().unwrap_or([0; BYTES])
    }

    /// The pointer of a window on a buffer.
    pub fn pointer(&self, window: &Window) -> Option<u64> {
        let Source::Buffer { offset, .. } = window.source else { return None };
        Some(u64::from_ne_bytes(self.argument(offset)))
    }

    /// A local variable lies at address 0 until it is announced.
    fn span_of(&mut self, window: &'a Window) -> Option<Span<'a>> {
        match window.source {
            Source::Buffer { ref name, .. } => {
                let span = self.buffer(self.pointer(window)?, window.reads)?;
                Some(Span { name, ..span })
            }
            Source::Local { number, part } => {
                let start =
                    part.map_or(0, |offset| u32::from_ne_bytes(self.argument(offset)).into());
                Some(self.local_part(number, start))
            }
        }
    }

    /// Where the local accessors in a variable start.
    pub fn parts_of(&self, variable: usize) -> impl Iterator<Item = u64> {
        self.launch.sites.windows.iter().filter_map(move |window| match window.source {
            Source::Local { number, part: Some(offset) } if number == variable => {
                Some(u32::from_ne_bytes(self.argument(offset)).into())
            }
            _ => None,
        })
    }

    /// A part ends where the next one begins.
    pub fn local_part(&self, number: usize, start: u64) -> Span<'a> {
        let shadow = &self.local_shadows[number];
        let later = self.parts_of(number).filter(|&other| other > start);
        let end = later.fold(shadow.len() as u64, u64::min).max(start);
        let shadow = Some(shadow.as_ptr() as u64 + start);
        Span { start, end, shadow, ..Span::of(&self.launch.sites.locals[number]) }
    }

    /// Absent if the monitor must see all accesses. `has_strays` says that some have no window.
    fn fields(&mut self, number: usize, has_strays: bool) -> Option<[u64; FIELDS]> {
        let (windows, span) = (&self.launch.sites.windows, self.windows[number]?);
        let (window, pointer) = (&windows[number], self.pointer(&windows[number]));
        let argument = |offset| u32::from_ne_bytes(self.argument(offset));
        let are_apart = window
            .patterns
            .iter()
            .all(|it| it.keeps_apart(&self.launch.grid, pointer.is_none(), argument));
        let room = if are_apart { span.end - span.start } else { 0 };
        let Some(pointer) = pointer else { return Some([0, room, span.shadow?, 0, 0, 0, 0]) };

        let overlaps = |other: &Span| {
            other.home == span.home && other.start < span.end && span.start < other.end
        };
        let mut others = self.windows.iter().zip(windows).enumerate().filter(|it| it.0 != number);
        let is_aliased = others.any(|(_, (other, of))| {
            (window.writes || of.writes) && other.as_ref().is_some_and(overlaps)
        });
        let meets_strays = self.written.is_none() || window.writes && has_strays;
        let is_plain = are_apart && span.state == State::Live && !span.may_be_unset;
        if is_aliased
            || meets_strays
            || !is_plain
            || !self.visits.may_delegate(&span, &window.quiet)
        {
            return None;
        }
        let [[read_marks, first_read], [write_marks, first_write]] = [false, true].map(|writes| {
            self.visits
                .delegate(&span, pointer, &window.quiet[usize::from(writes)], writes)
                .unwrap_or_default()
        });
        Some([pointer - span.start, room, 0, read_marks, first_read, write_marks, first_write])
    }
}
