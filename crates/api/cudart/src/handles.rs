//! The numbers by which programs know streams, events and graphs.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use lockstep_runtime::lock;
use lockstep_sycl::foreign::next_serial;

use crate::error::{Error, Result};

/// The live objects of one kind. A number that is stale, or of another kind, is an error.
pub struct Handles<T>(Mutex<BTreeMap<usize, Arc<T>>>);

impl<T> Handles<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(BTreeMap::new()))
    }

    pub fn add(&self, object: Arc<T>) -> usize {
        // The smallest numbers stand for the default streams.
        let handle = next_serial() as usize * 16;
        lock(&self.0).insert(handle, object);
        handle
    }

    pub fn get(&self, handle: usize) -> Result<Arc<T>> {
        lock(&self.0).get(&handle).cloned().ok_or(Error::InvalidResourceHandle)
    }

    pub fn remove(&self, handle: usize) -> Result<Arc<T>> {
        lock(&self.0).remove(&handle).ok_or(Error::InvalidResourceHandle)
    }
}
