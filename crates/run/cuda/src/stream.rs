//! Streams, which do their work in order, and marks within them.

use std::ops::Range;
use std::ptr::null_mut;

use cudarc::driver::sys::{self, CUevent_flags, CUmemorytype, CUresult};

use crate::{Card, Handle, Module, Result, check, fetch};

/// The driver takes no longer pitch.
const MAX_PITCH: usize = i32::MAX as usize;

/// A line of work. Each method returns once its work is in line, except for pageable memory.
pub struct Stream {
    card: &'static Card,
    raw: Handle<sys::CUstream_st>,
}

/// A place in a stream.
pub struct Mark {
    card: &'static Card,
    raw: Handle<sys::CUevent_st>,
}

/// One side of a copy.
#[derive(Clone, Copy)]
pub struct Rows {
    /// The address of the first.
    pub address: usize,
    /// The distance between them.
    pub pitch: usize,
}

/// A stream that does not wait for the program's own default one.
pub(crate) fn create() -> Result<sys::CUstream> {
    let flags = sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32;
    // SAFETY: the call writes only to its local.
    fetch(null_mut(), |raw| unsafe { sys::cuStreamCreate(raw, flags) })
}

fn is_ready(status: CUresult) -> Result<bool> {
    match status {
        CUresult::CUDA_ERROR_NOT_READY => Ok(false),
        status => check(status).map(|()| true),
    }
}

impl Stream {
    /// An empty stream.
    pub fn new(card: &'static Card) -> Result<Self> {
        Ok(Self { card, raw: Handle(card.within(|_| create())?) })
    }

    /// The card that it is on.
    pub fn card(&self) -> &'static Card {
        self.card
    }

    /// Launches a kernel that has one parameter.
    ///
    /// # Safety
    /// `parameter` has that parameter's size, and the module and what the kernel reaches stay valid
    /// until it has run.
    pub unsafe fn launch(
        &self,
        module: &Module,
        [x, y, z]: [u32; 3],
        [width, height, depth]: [u32; 3],
        shared_bytes: u32,
        parameter: &[u8],
    ) -> Result {
        let (function, stream) = (module.function.0, self.raw.0);
        let mut list = [parameter.as_ptr().cast_mut().cast()];
        let (list, extra) = (list.as_mut_ptr(), null_mut());
        // SAFETY: by the caller. The driver copies the parameter.
        self.card.call(|| unsafe {
            sys::cuLaunchKernel(
                function,
                x,
                y,
                z,
                width,
                height,
                depth,
                shared_bytes,
                stream,
                list,
                extra,
            )
        })
    }

    /// Copies `count` rows of `width` bytes.
    ///
    /// # Safety
    /// Both sides stay valid until the copy has run.
    pub unsafe fn copy_rows(&self, from: Rows, to: Rows, width: usize, count: usize) -> Result {
        if count > 1 && [from, to].iter().all(|side| (width..=MAX_PITCH).contains(&side.pitch)) {
            let copy = sys::CUDA_MEMCPY2D {
                srcXInBytes: 0,
                srcY: 0,
                srcMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
                srcHost: std::ptr::null(),
                srcDevice: from.address as u64,
                srcArray: null_mut(),
                srcPitch: from.pitch,
                dstXInBytes: 0,
                dstY: 0,
                dstMemoryType: CUmemorytype::CU_MEMORYTYPE_UNIFIED,
                dstHost: null_mut(),
                dstDevice: to.address as u64,
                dstArray: null_mut(),
                dstPitch: to.pitch,
                WidthInBytes: width,
                Height: count,
            };
            // SAFETY: by the caller.
            return self.card.call(|| unsafe { sys::cuMemcpy2DAsync_v2(&copy, self.raw.0) });
        }
        (0..count).try_for_each(|row| {
            let [from, to] = [from, to].map(|side| side.address + row * side.pitch);
            // SAFETY: by the caller.
            unsafe { self.copy_bytes(from, to, width) }
        })
    }

    /// Copies `size` bytes.
    ///
    /// # Safety
    /// As for [`Stream::copy_rows`].
    pub unsafe fn copy_bytes(&self, from: usize, to: usize, size: usize) -> Result {
        // SAFETY: by the caller.
        self.card.call(|| unsafe { sys::cuMemcpyAsync(to as u64, from as u64, size, self.raw.0) })
    }

    /// Covers memory that is not pageable with a pattern.
    ///
    /// # Safety
    /// The memory stays valid until the fill has run.
    pub unsafe fn fill_bytes(&self, addresses: Range<usize>, pattern: &[u8]) -> Result {
        let (start, size, stream) = (addresses.start, addresses.len(), self.raw.0);
        let repeats = |period: usize| {
            pattern.len().is_multiple_of(period)
                && (start | size).is_multiple_of(period)
                && pattern.chunks(period).all(|chunk| chunk == &pattern[..period])
        };
        // SAFETY: by the caller. The driver has read a pageable pattern when it returns.
        unsafe {
            if repeats(1) {
                return self
                    .card
                    .call(|| sys::cuMemsetD8Async(start as u64, pattern[0], size, stream));
            } else if let Some(&word) = pattern.first_chunk().filter(|_| repeats(4)) {
                let word = u32::from_ne_bytes(word);
                return self
                    .card
                    .call(|| sys::cuMemsetD32Async(start as u64, word, size / 4, stream));
            }
            let mut filled = pattern.len().min(size);
            self.copy_bytes(pattern.as_ptr() as usize, start, filled)?;
            while filled < size {
                let more = filled.min(size - filled);
                self.copy_bytes(start, start + filled, more)?;
                filled += more;
            }
            Ok(())
        }
    }

    /// Moves managed memory to the card.
    pub fn fetch_managed(&self, addresses: Range<usize>) -> Result {
        let (start, size) = (addresses.start as u64, addresses.len());
        // SAFETY: the driver checks the range, and changes none of it.
        self.card
            .call(|| unsafe { sys::cuMemPrefetchAsync(start, size, self.card.device, self.raw.0) })
    }

    /// Whether all of its work is done.
    pub fn query(&self) -> Result<bool> {
        // SAFETY: the stream is live.
        self.card.within(|_| is_ready(unsafe { sys::cuStreamQuery(self.raw.0) }))
    }

    /// Returns when it is.
    pub fn synchronize(&self) -> Result {
        // SAFETY: the stream is live.
        self.card.call(|| unsafe { sys::cuStreamSynchronize(self.raw.0) })
    }

    /// Moves a mark to the end of the line.
    pub fn record(&self, mark: &Mark) -> Result {
        // SAFETY: both are live.
        self.card.call(|| unsafe { sys::cuEventRecord(mark.raw.0, self.raw.0) })
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        // SAFETY: this is the stream's only owner, and the driver lets its work end first.
        let _ = self.card.call(|| unsafe { sys::cuStreamDestroy_v2(self.raw.0) });
    }
}

impl Mark {
    /// A mark that is in no stream yet. One that takes the time costs more.
    pub fn new(card: &'static Card, is_timed: bool) -> Result<Self> {
        let flags = match is_timed {
            true => CUevent_flags::CU_EVENT_DEFAULT,
            false => CUevent_flags::CU_EVENT_DISABLE_TIMING,
        };
        // SAFETY: the call writes only to its local.
        let create = |raw| unsafe { sys::cuEventCreate(raw, flags as u32) };
        Ok(Self { card, raw: Handle(card.within(|_| fetch(null_mut(), create))?) })
    }

    /// Whether the work before it is done.
    pub fn query(&self) -> Result<bool> {
        // SAFETY: the mark is live.
        self.card.within(|_| is_ready(unsafe { sys::cuEventQuery(self.raw.0) }))
    }

    /// The nanoseconds from one timed mark that has been reached to another.
    pub fn nanoseconds_since(&self, earlier: &Self) -> Result<u64> {
        // SAFETY: both are live, and the call writes only to its local.
        let elapsed = |time| unsafe { sys::cuEventElapsedTime(time, earlier.raw.0, self.raw.0) };
        Ok((f64::from(self.card.within(|_| fetch(0f32, elapsed))?) * 1e6) as u64)
    }
}

impl Drop for Mark {
    fn drop(&mut self) {
        // SAFETY: this is the mark's only owner.
        let _ = self.card.call(|| unsafe { sys::cuEventDestroy_v2(self.raw.0) });
    }
}
