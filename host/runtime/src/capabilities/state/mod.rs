//! `plugin-state`: a durable store and an in-memory one.

mod database;

use std::path::PathBuf;

use parking_lot::Mutex;

pub(crate) use self::database::{Database, Space};
use crate::bindings::Error;
use crate::bindings::imports::plugin_state::{Host, Store};
use crate::instance::HostState;
use crate::limits;

/// Each is opened on first use.
pub(crate) struct Stores {
    folder: Option<PathBuf>,
    durable: Mutex<Option<Database>>,
    transient: Mutex<Option<Database>>,
}

impl Stores {
    pub(crate) fn new(folder: Option<PathBuf>) -> Self {
        Self { folder, durable: Mutex::default(), transient: Mutex::default() }
    }

    pub(crate) fn with<T>(
        &self,
        store: Store,
        work: impl FnOnce(&mut Database) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let (mut slot, folder, quota) = match store {
            Store::Durable => (self.durable.lock(), self.folder.as_deref(), limits::DURABLE_BYTES),
            Store::Memory => (self.transient.lock(), None, limits::TRANSIENT_BYTES),
        };
        match &mut *slot {
            Some(database) => work(database),
            None => work(slot.insert(Database::open(folder, quota)?)),
        }
    }
}

impl HostState {
    fn with_store<T>(
        &self,
        store: Store,
        key: &str,
        value: Option<&[u8]>,
        work: impl FnOnce(&mut Database) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let call = self.call();
        if call.plugin.manifest.state.is_none() {
            return Err(call.deny("using plugin-state", Some("[state]".into())));
        }
        if key.len() > limits::KEY_BYTES {
            return Err(Error::Limit(format!("a key passes the limit of {} bytes", limits::KEY_BYTES)));
        }
        if value.is_some_and(|value| value.len() > limits::VALUE_BYTES) {
            return Err(Error::Limit(format!("a value passes the limit of {} MiB", limits::VALUE_BYTES >> 20)));
        }
        call.plugin.state.with(store, work)
    }
}

impl Host for HostState {
    async fn get(&mut self, store: Store, key: String) -> Result<Option<Vec<u8>>, Error> {
        self.with_store(store, &key, None, |database| database.get(Space::Guest, &key))
    }

    async fn set(&mut self, store: Store, key: String, value: Vec<u8>, lifetime_ms: Option<u64>) -> Result<(), Error> {
        let value = Some(value.as_slice());
        self.with_store(store, &key, value, |database| database.put(Space::Guest, &key, value, lifetime_ms))
    }

    async fn delete(&mut self, store: Store, key: String) -> Result<(), Error> {
        self.with_store(store, &key, None, |database| database.put(Space::Guest, &key, None, None))
    }

    async fn list_keys(&mut self, store: Store, prefix: String) -> Result<Vec<String>, Error> {
        self.with_store(store, &prefix, None, |database| database.keys(Space::Guest, &prefix))
    }

    async fn compare_and_swap(
        &mut self,
        store: Store,
        key: String,
        expected: Option<Vec<u8>>,
        value: Option<Vec<u8>>,
        lifetime_ms: Option<u64>,
    ) -> Result<bool, Error> {
        let (expected, value) = (expected.as_deref(), value.as_deref());
        self.with_store(store, &key, value, |database| database.swap(Space::Guest, &key, expected, value, lifetime_ms))
    }
}
