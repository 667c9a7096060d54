//! The plugin's own keys, with values kept as JSON. Needs `[state]` in the manifest.

mod encoding;

use std::hash::{BuildHasher, RandomState};
use std::time::Duration;

use serde::Serialize;
use serde::de::DeserializeOwned;

use self::encoding::Encoding;
use crate::Result;
use crate::bindings::imports::hermes::plugin::plugin_state as host;

/// On disk, shared by all Hermes processes of the profile.
pub const DURABLE: Store = Store { kind: host::Store::Durable, lifetime_ms: None, encoding: Encoding::Plain };

/// In this Hermes process alone, until the plugin stops.
pub const MEMORY: Store = Store { kind: host::Store::Memory, lifetime_ms: None, encoding: Encoding::Plain };

/// One of the two stores.
#[derive(Clone, Copy)]
pub struct Store {
    kind: host::Store,
    lifetime_ms: Option<u64>,
    encoding: Encoding,
}

/// A key that only its holder has, until it is dropped or its time is over.
#[must_use]
pub struct Lease {
    kind: host::Store,
    key: String,
    holder: Vec<u8>,
}

impl Store {
    /// The same store, where what is written expires after `lifetime`.
    pub const fn expiring(self, lifetime: Duration) -> Self {
        Self { lifetime_ms: Some(lifetime.as_millis() as u64), ..self }
    }

    /// The same store, where each value carries this format number. One with a higher number, from a newer version of
    /// the plugin, gives an error when it is read or written.
    pub const fn versioned(self, format: u32) -> Self {
        Self { encoding: Encoding::Versioned(format), ..self }
    }

    /// The key's value, unless it is missing or has expired.
    pub fn get<T: DeserializeOwned>(self, key: &str) -> Result<Option<T>> {
        self.encoding.decode(key, host::get(self.kind, key)?.as_deref())
    }

    /// Stores a value.
    pub fn set<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Result<()> {
        let bytes = self.encoding.encode(value)?;
        if let Encoding::Plain = self.encoding {
            return Ok(host::set(self.kind, key, &bytes, self.lifetime_ms)?);
        }
        loop {
            let before = host::get(self.kind, key)?;
            self.encoding.refuse_newer(key, before.as_deref())?;
            if host::compare_and_swap(self.kind, key, before.as_deref(), Some(&bytes), self.lifetime_ms)? {
                return Ok(());
            }
        }
    }

    /// Stores a value unless the key has one, and says whether it did.
    pub fn insert<T: Serialize + ?Sized>(self, key: &str, value: &T) -> Result<bool> {
        Ok(host::compare_and_swap(self.kind, key, None, Some(&self.encoding.encode(value)?), self.lifetime_ms)?)
    }

    /// Takes `key` for at most `time`, unless another call holds it.
    pub fn lease(self, key: &str, time: Duration) -> Result<Option<Lease>> {
        let holder = RandomState::new().hash_one(key).to_string().into_bytes();
        let taken = host::compare_and_swap(self.kind, key, None, Some(&holder), self.expiring(time).lifetime_ms)?;
        Ok(taken.then(|| Lease { kind: self.kind, key: key.into(), holder }))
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
            let mut value = self.encoding.decode(key, before.as_deref())?;
            let answer = change(&mut value)?;
            let after = value.as_ref().map(|value| self.encoding.encode(value)).transpose()?;
            if after == before
                || host::compare_and_swap(self.kind, key, before.as_deref(), after.as_deref(), self.lifetime_ms)?
            {
                return Ok(answer);
            }
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        // Past its time the key may be another's. If this fails, it expires.
        let _ = host::compare_and_swap(self.kind, &self.key, Some(&self.holder), None, None);
    }
}
