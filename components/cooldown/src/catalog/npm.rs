//! An npm registry's package document, abbreviated or full.
//!
//! Only a few fields are kept, so tens of megabytes parse as a stream. Old releases hold values of any type in them.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use super::{Catalog, Release, Status, time};

/// Asks for the abbreviated form, which has no dates, but takes either.
pub const ABBREVIATED: &str = "application/vnd.npm.install-v1+json; q=1.0, application/json; q=0.8";

/// `GET /NAME`.
#[derive(Deserialize)]
pub struct Document {
    #[serde(default, rename = "dist-tags")]
    tags: BTreeMap<String, Value>,
    versions: Option<BTreeMap<String, Manifest>>,
    time: Option<BTreeMap<String, Value>>,
    modified: Option<String>,
}

#[derive(Deserialize)]
struct Manifest {
    #[serde(default)]
    deprecated: Value,
    scripts: Option<Scripts>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Scripts {
    Named { preinstall: Option<IgnoredAny>, install: Option<IgnoredAny>, postinstall: Option<IgnoredAny> },
    Malformed(IgnoredAny),
}

impl Scripts {
    fn run_on_install(self) -> Vec<String> {
        let Self::Named { preinstall, install, postinstall } = self else { return Vec::new() };
        let scripts = [("preinstall", preinstall), ("install", install), ("postinstall", postinstall)];
        scripts.into_iter().filter_map(|(name, script)| script.map(|_| name.to_owned())).collect()
    }
}

impl Document {
    /// Whether the registry has nothing more to tell.
    pub fn is_full(&self) -> bool {
        self.time.is_some()
    }
}

impl From<Document> for Catalog {
    fn from(document: Document) -> Self {
        let mut times = document.time.unwrap_or_default();
        let unpublished = times.remove("unpublished").is_some();
        let mut take_time = |key: &str| times.remove(key).as_ref().and_then(Value::as_str).and_then(time);
        let created = take_time("created");
        take_time("modified");
        let releases: Vec<Release> = (document.versions.into_iter().flatten())
            .map(|(version, manifest)| Release {
                published: take_time(&version),
                version,
                extended: None,
                withdrawn: manifest.deprecated == true
                    || manifest.deprecated.as_str().is_some_and(|why| !why.is_empty()),
                scripts: manifest.scripts.map(Scripts::run_on_install).unwrap_or_default(),
            })
            .collect();
        Self {
            status: match (releases.is_empty(), unpublished) {
                (true, true) => Status::Removed,
                (true, false) => Status::Unknown,
                (false, _) => Status::Listed,
            },
            // A mirror's `created` may be the day on which it first copied the package.
            created: created.into_iter().chain(Self::earliest(&releases)).min(),
            modified: document.modified.as_deref().and_then(time),
            removed: times.into_keys().collect(),
            tags: document
                .tags
                .into_iter()
                .filter_map(|(tag, version)| Some((tag, version.as_str()?.to_owned())))
                .collect(),
            releases,
        }
    }
}
