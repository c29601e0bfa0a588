//! Handles, and the one place where they are checked.
//!
//! A handle is looked up in a table of live objects and never followed, so a stale, foreign or
//! made-up one is an error and not a crash. The user's reference count lives in that table. Objects
//! hold each other by [`Ref`], so they may be released in any order.

use std::any::Any;
use std::marker::PhantomData;
use std::ops::Deref;
use std::sync::{Arc, Mutex, MutexGuard, Weak};

use lockstep_runtime::{call_back, lock};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{Notify, UserData};
use crate::error::{Error, Result};
use crate::icd;

/// A type of OpenCL object.
pub trait ObjectKind: Send + Sync + Sized + 'static {
    /// The error for a handle that is not one.
    fn invalid() -> Error;

    /// The user's callbacks for the object's end.
    fn destructors(&self) -> Option<&Destructors<Self>> {
        None
    }
}

/// What a handle points to. The loader expects the dispatch table first.
#[repr(C)]
pub struct Object<T: ObjectKind> {
    dispatch: &'static icd::Dispatch,
    value: T,
}

pub type Ref<T> = Arc<Object<T>>;

/// A `cl_context`, `cl_mem` or the like, as the user passed it.
#[repr(transparent)]
pub struct Handle<T>(usize, PhantomData<fn() -> T>);

struct Entry {
    object: Weak<dyn Any + Send + Sync>,
    /// The user's references together, while there are any.
    held: Option<Arc<dyn Any + Send + Sync>>,
    references: u32,
}

#[repr(align(128))]
struct Shard(Mutex<FxHashMap<usize, Entry>>);

static SHARDS: [Shard; 61] =
    [const { Shard(Mutex::new(FxHashMap::with_hasher(FxBuildHasher))) }; _];

fn shard(address: usize) -> MutexGuard<'static, FxHashMap<usize, Entry>> {
    lock(&SHARDS[address % SHARDS.len()].0)
}

/// Locks the whole table until the result is dropped.
pub fn hold_table() -> Box<dyn Any> {
    Box::new(SHARDS.each_ref().map(|shard| lock(&shard.0)))
}

impl<T: ObjectKind> Object<T> {
    /// A new object, to which the user holds one reference.
    pub fn new(value: T) -> Ref<T> {
        let object = Arc::new(Self { dispatch: &icd::DISPATCH, value });
        let held: Arc<dyn Any + Send + Sync> = object.clone();
        let entry = Entry { object: Arc::downgrade(&held), held: Some(held), references: 1 };
        let address = object.handle().0;
        shard(address).insert(address, entry);
        object
    }

    pub fn handle(&self) -> Handle<T> {
        Handle::at(std::ptr::from_ref(self) as usize)
    }

    /// How many references the user holds.
    pub fn references(&self) -> u32 {
        let address = self.handle().0;
        shard(address).get(&address).map_or(0, |entry| entry.references)
    }
}

impl<T: ObjectKind> Deref for Object<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<T: ObjectKind> Drop for Object<T> {
    fn drop(&mut self) {
        let handle = self.handle();
        shard(handle.0).remove(&handle.0);
        if let Some(destructors) = self.value.destructors() {
            let callbacks = std::mem::take(&mut *lock(&destructors.0));
            for (notify, data) in callbacks.into_iter().rev() {
                call_back(move || notify(handle, data));
            }
        }
    }
}

impl<T: ObjectKind> Handle<T> {
    pub const NULL: Self = Self::at(0);

    pub const fn at(address: usize) -> Self {
        Self(address, PhantomData)
    }

    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    /// The object, if this is the handle of a live one of this kind.
    pub fn get(self) -> Result<Ref<T>> {
        let object = shard(self.0).get(&self.0).and_then(|entry| entry.object.upgrade());
        object.and_then(|object| object.downcast().ok()).ok_or_else(T::invalid)
    }

    /// The handle of an object that may be absent.
    pub fn of(object: Option<&Ref<T>>) -> Self {
        object.map_or(Self::NULL, |object| object.handle())
    }
}

impl<T> Handle<T> {
    pub fn address(self) -> usize {
        self.0
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Handle<T> {}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

/// Adds one to the user's references.
pub fn retain<T: ObjectKind>(handle: Handle<T>) -> Result {
    let _object = handle.get()?;
    retain_at(handle.0).ok_or_else(T::invalid)
}

/// Takes one from the user's references.
pub fn release<T: ObjectKind>(handle: Handle<T>) -> Result {
    let _object = handle.get()?;
    release_at(handle.0).ok_or_else(T::invalid)
}

/// As [`retain`], for a live object of any kind.
pub fn retain_at(address: usize) -> Option<()> {
    let mut shard = shard(address);
    let entry = shard.get_mut(&address)?;
    entry.held = Some(entry.object.upgrade()?);
    entry.references = entry.references.saturating_add(1);
    Some(())
}

/// As [`release`], for an object of any kind to which the user holds a reference.
pub fn release_at(address: usize) -> Option<()> {
    let mut shard = shard(address);
    let entry = shard.get_mut(&address).filter(|entry| entry.references > 0)?;
    entry.references -= 1;
    let last = entry.held.take_if(|_| entry.references == 0);
    // The object must not end while the table is locked.
    drop(shard);
    drop(last);
    Some(())
}

/// One of the user's references, held in the user's name.
pub struct Retained<T: ObjectKind>(Ref<T>);

impl<T: ObjectKind> Retained<T> {
    pub fn new(handle: Handle<T>) -> Result<Self> {
        let object = handle.get()?;
        retain(handle).map(|()| Self(object))
    }

    /// Takes over the reference that a new object comes with.
    pub fn first(object: Ref<T>) -> Self {
        Self(object)
    }
}

impl<T: ObjectKind> Deref for Retained<T> {
    type Target = Ref<T>;

    fn deref(&self) -> &Ref<T> {
        &self.0
    }
}

impl<T: ObjectKind> Drop for Retained<T> {
    fn drop(&mut self) {
        release_at(self.0.handle().0);
    }
}

/// Callbacks that run, newest first, when an object ends.
pub struct Destructors<T>(Mutex<Vec<(Notify<T>, UserData)>>);

impl<T> Default for Destructors<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T> Destructors<T> {
    pub fn add(&self, notify: Option<Notify<T>>, data: UserData) -> Result {
        let notify = notify.ok_or_else(|| error!(CL_INVALID_VALUE, "pfn_notify is null"))?;
        lock(&self.0).push((notify, data));
        Ok(())
    }
}
