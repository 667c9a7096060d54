//! What a look-up outside the runner sends back to it.

use std::fmt::Display;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// What a grant finds.
#[derive(Default, Deserialize, Serialize)]
pub(super) struct Found {
    pub files: Vec<File>,
    pub rows: Vec<serde_json::Value>,
    /// What the operator's own programs stored in the Hermes home, as opposed to what a query made up.
    pub operator_text: Vec<String>,
    /// Why each of the files that were left out is denied.
    pub withheld: Vec<String>,
}

#[derive(Deserialize, Serialize)]
pub(super) struct File {
    pub path: String,
    pub base64: String,
}

/// Why a grant gives nothing.
#[derive(Debug, Deserialize, Serialize, thiserror::Error)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Fault {
    #[error("{0}")]
    Denied(String),
    #[error("{0}")]
    Limit(String),
    #[error("{0}")]
    Unavailable(String),
}

impl Fault {
    pub fn denied(path: &Path, reason: impl Display) -> Self {
        Self::Denied(format!("{} {reason}", path.display()))
    }

    pub fn unreadable(path: &Path, error: impl Display) -> Self {
        Self::Unavailable(format!("cannot read {}: {error}", path.display()))
    }
}
