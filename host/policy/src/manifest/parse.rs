//! From text to a valid manifest, or to an error that names the key and its line.

use std::fmt;

use toml::de::{DeTable, DeValue};

use super::{FORMAT, Manifest};
use crate::text::escape_line;

/// The largest manifest, skills included.
pub const MAX_BYTES: usize = 1 << 20;

/// Why a manifest is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ManifestError {
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The key, such as `hooks.pre_tool_call.sees`. Empty where the fault has none.
    pub key: String,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for ManifestError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(out, "line {line}: ")?;
        }
        if !self.key.is_empty() {
            write!(out, "`{}`: ", escape_line(&self.key))?;
        }
        out.write_str(&escape_line(&self.message))
    }
}

pub(crate) fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

impl Manifest {
    /// Reads and validates a manifest.
    pub fn parse(text: &str) -> Result<Self, ManifestError> {
        let whole = |message| ManifestError { line: None, key: String::new(), message };
        if text.len() > MAX_BYTES {
            return Err(whole(format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20)));
        }
        let text = normalise(text);
        let toml_error = |error: toml::de::Error| ManifestError {
            line: error.span().map(|span| text[..span.start].matches('\n').count() + 1),
            ..whole(error.message().to_owned())
        };
        let document = DeTable::parse(&text).map_err(toml_error)?;
        if let Some(DeValue::Integer(format)) = document.get_ref().get("format").map(|value| value.get_ref())
            && format.as_str() != FORMAT.to_string()
        {
            return Err(whole(format!("its format is {format}; this release reads format {FORMAT}")));
        }
        toml::from_str(&text).map_err(toml_error)
    }
}
