//! The entries of the network and file allowlists.

use serde::{Deserialize, Serialize};

/// Requests that the plugin may make.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkRule {
    /// The base URL. Only a literal's host may start with `*.`.
    pub url: Source,
    /// `METHOD /path` below the base URL, where `*` stands for any text.
    pub allow: Vec<String>,
    /// A secret that the host adds to these requests.
    pub credential: Option<Credential>,
    /// The author's reason.
    pub why: Option<String>,
}

/// Where a URL or a path comes from.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a string, { setting = \"NAME\" } or { secret = \"NAME\" }")]
pub enum Source {
    /// Fixed by the author. A path is absolute, or starts with `~/` or `$HERMES_HOME/`.
    Literal(String),
    /// A setting's value.
    Setting {
        /// The setting's name.
        setting: String,
    },
    /// A readable secret's value. For URLs only.
    Secret {
        /// The secret's name.
        secret: String,
    },
}

/// A secret that the host adds to a request, and the guest never sees.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Credential {
    /// Alternatives, of which the first that is set is used. If none is, the request goes only if all are optional.
    pub secrets: Vec<String>,
    /// Where it goes.
    pub place: Place,
}

/// Where in a request a secret goes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Place {
    /// In a header.
    Header {
        /// The header's name.
        name: String,
        /// What precedes the secret, such as `Bearer `.
        #[serde(default)]
        prefix: String,
    },
    /// As the password of HTTP Basic authentication.
    Basic {
        /// The user name.
        user: String,
    },
}

/// Files that the plugin may reach.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum FileGrant {
    /// A folder, mounted at `/GRANT`.
    Folder {
        /// Where it is. A writable one comes from a setting without a default.
        path: Source,
        /// Whether the guest may change it.
        #[serde(default)]
        writable: bool,
        /// The author's reason.
        why: Option<String>,
    },
    /// One file, read-only.
    File {
        /// Where it is.
        path: Source,
        /// The author's reason.
        why: Option<String>,
    },
    /// Files of one name, from the session's working folder upward.
    Marker {
        /// The file's name.
        name: String,
        /// The author's reason.
        why: Option<String>,
    },
    /// The rows of one read-only SQLite query.
    Query {
        /// Where the database is.
        path: Source,
        /// The query.
        sql: String,
        /// The author's reason.
        why: Option<String>,
    },
    /// What a Python plugin of the same name stored, read-only: Hermes's `state.json` for it, and the files of
    /// `NAME/` in the Hermes home.
    Predecessor {
        /// The author's reason.
        why: Option<String>,
    },
}

impl FileGrant {
    pub(super) fn why(&self) -> &Option<String> {
        match self {
            Self::Folder { why, .. }
            | Self::File { why, .. }
            | Self::Marker { why, .. }
            | Self::Query { why, .. }
            | Self::Predecessor { why } => why,
        }
    }
}
