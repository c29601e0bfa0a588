//! The driver's streams and events, as the runtime's.

use std::ops::Range;

use lockstep_cuda as cuda;

use crate::backend::{Mark, Stream, own};
use crate::{Failure, Fill, Strided, Transfer};

impl Stream for cuda::Stream {
    fn copy(&self, &Transfer { from, to, extent }: &Transfer) -> Result<(), Failure> {
        let [width, rows, slices] = extent;
        for slice in 0..slices {
            let [from, to] = [from, to].map(|Strided { address, pitch }| cuda::Rows {
                address: address + slice * pitch[1],
                pitch: pitch[0],
            });
            // SAFETY: the caller of the copy's constructor vouched for its memory.
            unsafe { self.copy_rows(from, to, width, rows) }?;
        }
        Ok(())
    }

    fn fill(&self, fill: &Fill) -> Result<(), Failure> {
        // SAFETY: the caller of the fill's constructor vouched for its memory.
        Ok(unsafe { self.fill_bytes(fill.address..fill.address + fill.size, &fill.pattern) }?)
    }

    fn prefetch(&self, addresses: Range<usize>) -> Result<(), Failure> {
        Ok(self.fetch_managed(addresses)?)
    }

    fn mark(&self, is_timed: bool) -> Result<Box<dyn Mark>, Failure> {
        let mark = cuda::Mark::new(self.card(), is_timed)?;
        self.record(&mark)?;
        Ok(Box::new(mark))
    }

    fn move_mark(&self, mark: &dyn Mark) -> Result<(), Failure> {
        Ok(self.record(own(mark)?)?)
    }

    fn is_idle(&self) -> Result<bool, Failure> {
        Ok(self.query()?)
    }

    fn finish(&self) -> Result<(), Failure> {
        Ok(self.synchronize()?)
    }
}

impl Mark for cuda::Mark {
    fn is_reached(&self) -> Result<bool, Failure> {
        Ok(self.query()?)
    }

    fn since(&self, earlier: &dyn Mark) -> Option<u64> {
        self.nanoseconds_since(own(earlier).ok()?).ok()
    }
}
