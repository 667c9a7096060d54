//! The manifest's `[files]`. A folder grant is mounted at `/GRANT`, for `std::fs`.

use serde::de::DeserializeOwned;

use crate::bindings::imports::hermes::plugin::files as host;
pub use host::{File, read};

/// The rows of a `query` grant, each read from an object by column name.
pub fn query<Row: DeserializeOwned>(grant: &str) -> crate::Result<Vec<Row>> {
    host::query(grant)?.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
}
