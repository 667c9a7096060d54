//! What the server does not have yet, on disk and in order.

use std::hash::{BuildHasher, RandomState};
use std::marker::PhantomData;
use std::time::{SystemTime, UNIX_EPOCH};

use hermes_plugin::state::{DURABLE, Store};
use hermes_plugin::{Context, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::logic::capture::Event;
use crate::logic::mirror::Edit;

const WAITING: Store = DURABLE.versioned(1);

pub const EVENTS: Queue<Event> = Queue { prefix: "events/", item: PhantomData };
pub const EDITS: Queue<Edit> = Queue { prefix: "edits/", item: PhantomData };

pub struct Queue<T> {
    prefix: &'static str,
    item: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Queue<T> {
    /// Appends the item that `make` gives for a unique id.
    pub fn push(&self, make: impl FnOnce(&str) -> T) -> Result<()> {
        let nanoseconds = SystemTime::now().duration_since(UNIX_EPOCH)?.as_nanos();
        let id = format!("{nanoseconds:020}-{:016x}", RandomState::new().hash_one(nanoseconds));
        WAITING.set(&format!("{}{id}", self.prefix), &make(&id)).context("cannot keep this for the server")
    }

    /// Oldest first.
    pub fn keys(&self) -> Result<Vec<String>> {
        WAITING.keys(self.prefix)
    }

    /// The item, unless another Hermes process has delivered it meanwhile.
    pub fn get(&self, key: &str) -> Result<Option<T>> {
        WAITING.get(key)
    }

    pub fn remove(&self, key: &str) -> Result<()> {
        WAITING.delete(key)
    }
}

/// How many events and edits are waiting.
pub fn len() -> Result<usize> {
    Ok(EVENTS.keys()?.len() + EDITS.keys()?.len())
}
