//! Stored values as bytes.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};

use crate::{Context, Result, ensure};

#[derive(Clone, Copy)]
pub enum Encoding {
    Plain,
    Versioned(u32),
}

#[derive(Deserialize, Serialize)]
struct Envelope<T> {
    format: u32,
    value: T,
}

impl Encoding {
    pub fn encode<T: Serialize + ?Sized>(self, value: &T) -> Result<Vec<u8>> {
        Ok(match self {
            Self::Plain => serde_json::to_vec(value)?,
            Self::Versioned(format) => serde_json::to_vec(&Envelope { format, value })?,
        })
    }

    pub fn decode<T: DeserializeOwned>(self, key: &str, bytes: Option<&[u8]>) -> Result<Option<T>> {
        self.refuse_newer(key, bytes)?;
        let value = bytes.map(|bytes| match self {
            Self::Plain => serde_json::from_slice(bytes),
            Self::Versioned(_) => serde_json::from_slice(bytes).map(|envelope: Envelope<T>| envelope.value),
        });
        value.transpose().with_context(|| format!("cannot read the stored value of {key}"))
    }

    /// Looks at the number alone, since a newer value may have any shape.
    pub fn refuse_newer(self, key: &str, bytes: Option<&[u8]>) -> Result<()> {
        if let (Self::Versioned(own), Some(bytes)) = (self, bytes)
            && let Ok(Envelope::<IgnoredAny> { format, .. }) = serde_json::from_slice(bytes)
        {
            ensure!(
                format <= own,
                "the stored value of {key} is from a newer version of the plugin: update the plugin"
            );
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(encoding: Encoding, bytes: &[u8]) -> Result<Option<u8>, String> {
        encoding.decode("count", Some(bytes)).map_err(|error| error.to_string())
    }

    #[test]
    fn a_value_is_read_back_by_its_own_version_and_by_later_ones() {
        assert_eq!(read(Encoding::Plain, &Encoding::Plain.encode(&7).unwrap()), Ok(Some(7)));
        let stored = Encoding::Versioned(2).encode(&7).unwrap();
        assert_eq!([2, 3].map(|own| read(Encoding::Versioned(own), &stored)), [Ok(Some(7)), Ok(Some(7))]);
    }

    #[test]
    fn a_newer_value_is_told_from_a_damaged_one() {
        let error = |bytes: &[u8]| read(Encoding::Versioned(1), bytes).unwrap_err();
        assert!(error(&Encoding::Versioned(2).encode(&7).unwrap()).contains("newer version"));
        assert!(error(&Encoding::Versioned(2).encode("another shape").unwrap()).contains("newer version"));
        assert_eq!(error(b"{"), "cannot read the stored value of count");
    }
}
