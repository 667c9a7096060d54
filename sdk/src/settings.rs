//! The operator's values for the manifest's `[settings]`, as they are now.

use serde::de::DeserializeOwned;

use crate::bindings::imports::hermes::plugin::settings as host;
use crate::{Context, Result};

/// The setting's value or default. Ask for an `Option` where it may have neither.
pub fn get<T: DeserializeOwned>(name: &str) -> Result<T> {
    match host::get(name)? {
        Some(json) => serde_json::from_str(&json).with_context(|| format!("cannot use the setting {name}")),
        None => serde_json::from_str("null").ok().with_context(|| format!("the setting {name} is not set")),
    }
}
