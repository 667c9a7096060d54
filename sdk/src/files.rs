//! The manifest's `[files]`. A folder grant is mounted at `/GRANT`, for `std::fs`.

use serde::de::DeserializeOwned;

use crate::bindings::imports::hermes::plugin::files as host;
pub use host::{File, read};

/// The rows of a `query` grant, each read from an object by column name.
pub fn query<Row: DeserializeOwned>(grant: &str) -> crate::Result<Vec<Row>> {
    host::query(grant)?.iter().map(|row| Ok(serde_json::from_str(row)?)).collect()
}

/// A file's contents as JSON, also where an editor has put a byte-order mark before them.
pub fn json<T: DeserializeOwned>(contents: &[u8]) -> serde_json::Result<T> {
    serde_json::from_slice(contents.strip_prefix("\u{feff}".as_bytes()).unwrap_or(contents))
}

#[cfg(test)]
mod tests {
    #[test]
    fn how_a_json_file_was_saved_makes_no_difference() {
        for saved in ["[1]", "\u{feff}[1]\r\n"] {
            assert_eq!(super::json::<Vec<u8>>(saved.as_bytes()).unwrap(), [1]);
        }
    }
}
