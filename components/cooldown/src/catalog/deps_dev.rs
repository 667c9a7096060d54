//! deps.dev's package document.

use serde::Deserialize;

use super::{Catalog, Release, time};

/// `GET /v3/systems/SYSTEM/packages/NAME`.
#[derive(Deserialize)]
pub struct Document {
    #[serde(default)]
    versions: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    version_key: Key,
    published_at: Option<String>,
    #[serde(default)]
    is_default: bool,
    #[serde(default)]
    is_deprecated: bool,
}

#[derive(Deserialize)]
struct Key {
    version: String,
}

impl From<Document> for Catalog {
    fn from(document: Document) -> Self {
        let default = document.versions.iter().find(|entry| entry.is_default);
        let tags = default.map(|entry| ("latest".to_owned(), entry.version_key.version.clone())).into_iter().collect();
        let release = |entry: Entry| Release {
            version: entry.version_key.version,
            published: entry.published_at.as_deref().and_then(time),
            withdrawn: entry.is_deprecated,
            ..Release::default()
        };
        let releases: Vec<Release> = document.versions.into_iter().map(release).collect();
        Self { created: Self::earliest(&releases), releases, tags, ..Self::default() }
    }
}
