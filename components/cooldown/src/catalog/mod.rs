//! What an index says of one package, whichever service's document it came from.

pub mod deps_dev;
pub mod npm;
pub mod python;

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::package::Ecosystem;
use crate::resolve::Version;

/// One version that can be downloaded.
#[derive(Clone, Debug, Default)]
pub struct Release {
    /// As the index spells it.
    pub version: String,
    /// When it first appeared.
    pub published: Option<Timestamp>,
    /// When it last gained a file, if that was later.
    pub extended: Option<Timestamp>,
    /// Deprecated on npm, yanked on PyPI.
    pub withdrawn: bool,
    /// The scripts that npm runs on installing it.
    pub scripts: Vec<String>,
}

impl Release {
    /// When its newest file appeared.
    pub fn changed(&self) -> Option<Timestamp> {
        self.extended.or(self.published)
    }
}

/// Whether the name is in use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Status {
    /// The index lists it.
    #[default]
    Listed,
    /// The index has never heard of it.
    Unknown,
    /// It was there once.
    Removed,
    /// The index's administrators have locked it.
    Quarantined,
}

/// A package's releases.
#[derive(Clone, Debug, Default)]
pub struct Catalog {
    /// Whether the name is in use.
    pub status: Status,
    /// In no order.
    pub releases: Vec<Release>,
    /// Versions that can no longer be downloaded.
    pub removed: Vec<String>,
    /// npm's tags.
    pub tags: BTreeMap<String, String>,
    /// The time of the first release.
    pub created: Option<Timestamp>,
    /// A time after which nothing was released.
    pub modified: Option<Timestamp>,
}

impl Catalog {
    /// The catalog of a name that the index does not have.
    pub fn unknown() -> Self {
        Self { status: Status::Unknown, ..Self::default() }
    }

    /// Fills the gaps from deps.dev, which has dates and remembers what an index has removed.
    #[expect(clippy::mutable_key_type, reason = "a version only caches its own parsed parts")]
    pub fn complete_from(&mut self, history: &Self, ecosystem: Ecosystem) {
        let parse = |release: &Release| Version::parse(ecosystem, &release.version);
        let mut known: BTreeMap<_, _> =
            history.releases.iter().filter_map(|release| Some((parse(release)?, release))).collect();
        for release in &mut self.releases {
            if let Some(same) = parse(release).and_then(|version| known.remove(&version)) {
                release.published = release.published.or(same.published);
            }
        }
        self.removed.extend(known.into_values().map(|release| release.version.clone()));
        self.created = self.created.or(history.created);
        if self.status == Status::Unknown && history.status == Status::Listed {
            self.status = Status::Removed;
        }
    }

    fn earliest(releases: &[Release]) -> Option<Timestamp> {
        releases.iter().filter_map(|release| release.published).min()
    }
}

/// A time that a server wrote. One that is malformed counts as missing.
fn time(text: &str) -> Option<Timestamp> {
    text.parse().ok()
}
