//! The plugin's own keys, with values kept as JSON. Needs `[state]` in the manifest.

use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::bindings::imports::hermes::plugin::plugin_state as host;
use crate::{Context, Result};

/// On disk, shared by all Hermes processes of the profile.
pub const DURABLE: Store = Store { kind: host::Store::Durable, lifetime_ms: None };

/// In this Hermes process alone, until the plugin stops.
pub const MEMORY: Store = Store { kind: host::Store::Memory, lifetime_ms: None };

/// One of the two stores.
#[derive(Clone, Copy)]
pub struct Store {
    kind: host::Store,
    lifetime_ms: Option<u64>,
}

impl Store {
    /// The same store, where what is written expires after `lifetime`.
    pub const fn expiring(self, lifetime: Duration) -> Self {
        Self { lifetime_ms: Some(lifetime.as_millis() as u64), ..self }
    }

    /// The key's value, unless it is missing or has expired.
    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        decode(key, host::get(self.kind, key)?.as_deref())
    }

    /// Stores a value.
    pub fn set<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Result<()> {
        Ok(host::set(self.kind, key, &serde_json::to_vec(value)?, self.lifetime_ms)?)
    }

    /// Stores a value unless the key has one, and says whether it did. With [`Self::expiring`], this is a lease.
    pub fn insert<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Result<bool> {
        Ok(host::compare_and_swap(self.kind, key, None, Some(&serde_json::to_vec(value)?), self.lifetime_ms)?)
    }

    /// Removes a key, if it is there.
    pub fn delete(self, key: &str) -> Result<()> {
        Ok(host::delete(self.kind, key)?)
    }

    /// The keys that start with `prefix`, in byte order.
    pub fn keys(self, prefix: &str) -> Result<Vec<String>> {
        Ok(host::list_keys(self.kind, prefix)?)
    }

    /// Changes a value atomically; `None` is an absent key. `change` runs again if another call got there first.
    pub fn update<T, R>(self, key: &str, mut change: impl FnMut(&mut Option<T>) -> Result<R>) -> Result<R>
    where
        T: Serialize + DeserializeOwned,
    {
        loop {
            let before = host::get(self.kind, key)?;
            let mut value = decode(key, before.as_deref())?;
            let answer = change(&mut value)?;
            let after = value.as_ref().map(serde_json::to_vec).transpose()?;
            if after == before
                || host::compare_and_swap(self.kind, key, before.as_deref(), after.as_deref(), self.lifetime_ms)?
            {
                return Ok(answer);
            }
        }
    }
}

fn decode<T: DeserializeOwned>(key: &str, bytes: Option<&[u8]>) -> Result<Option<T>> {
    bytes.map(serde_json::from_slice).transpose().with_context(|| format!("cannot read the stored value of {key}"))
}
