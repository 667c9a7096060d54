//! What the services said of one requested package. It is small, and is what the cache keeps.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::advisory::Advisory;
use crate::catalog::{Catalog, Release, Status};
use crate::package::Package;
use crate::resolve::{Request, Version};
use crate::settings::Policy;
use crate::text::clean;

/// How many older releases are checked for malware, in search of one to suggest.
const ALTERNATIVES: usize = 3;

/// A version and its date.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dated {
    /// As the index spells it.
    pub version: String,
    /// When its newest file appeared, or a later time that is still past the wait.
    pub changed: Option<Timestamp>,
}

/// What the installer would find.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub enum Outcome {
    /// No service could tell.
    #[default]
    Unresolved,
    /// The name was never there.
    UnknownName,
    /// The whole package has gone.
    RemovedName,
    /// The index has locked the package.
    Quarantined,
    /// The package is there, but never had a version that fits.
    NoSuchVersion,
    /// The version that fits has gone.
    RemovedVersion(String),
    /// This release.
    Found {
        /// Its version and date.
        release: Dated,
        /// When it first appeared, if it has gained a file since.
        published: Option<Timestamp>,
        /// When the package first appeared, or a later time that is still past the wait.
        created: Option<Timestamp>,
        /// The scripts that npm runs on installing it.
        scripts: Vec<String>,
    },
}

/// All that is known of one requested package.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Evidence {
    /// What the installer would find.
    pub outcome: Outcome,
    /// The version that advisories were sought for. Without one, they are for any version.
    pub version: Option<String>,
    /// The advisories for `version`.
    pub advisories: Vec<Advisory>,
    /// Where `version` is only deps.dev's guess after the index failed, the advisories for other versions.
    pub advisories_nearby: Vec<Advisory>,
    /// For a release that is too young, the older ones that could stand in, best first.
    pub alternatives: Vec<Dated>,
    /// The look-ups that failed.
    pub failures: Vec<String>,
    /// The versions are deps.dev's, which lags behind the index.
    pub from_deps_dev: bool,
}

impl Evidence {
    /// What a catalog shows. Advisories are added later.
    pub fn new(package: &Package, request: &Request, catalog: &Catalog, policy: &Policy, now: Timestamp) -> Self {
        let vanished = |outcome| Self { outcome, ..Self::default() };
        let release = match (catalog.status, request.pick(catalog)) {
            (Status::Unknown, _) => return vanished(Outcome::UnknownName),
            (Status::Removed, _) => return vanished(Outcome::RemovedName),
            (Status::Quarantined, _) => return vanished(Outcome::Quarantined),
            (Status::Listed, None) => return Self::without_version(package, request, catalog),
            (Status::Listed, Some(release)) => release,
        };
        let dated = |release: &Release| Dated {
            version: clean(&release.version, 256),
            changed: release.changed().or(catalog.modified.filter(|time| policy.min_age.is_over(Some(*time), now))),
        };
        let picked = dated(release);
        let older =
            if policy.min_age.is_over(picked.changed, now) { Vec::new() } else { request.older(catalog, release) };
        let aged = older.into_iter().map(dated).filter(|older| policy.min_age.is_over(older.changed, now));
        Self {
            version: Some(picked.version.clone()),
            alternatives: aged.take(ALTERNATIVES).collect(),
            outcome: Outcome::Found {
                published: release.published.filter(|published| Some(*published) != picked.changed),
                release: picked,
                created: catalog
                    .created
                    .or(catalog.modified.filter(|time| policy.new_package.is_over(Some(*time), now))),
                scripts: release.scripts.clone(),
            },
            ..Self::default()
        }
    }

    fn without_version(package: &Package, request: &Request, catalog: &Catalog) -> Self {
        let pinned = request.pinned();
        let fits =
            |text: &&String| Version::parse(package.ecosystem(), text).is_some_and(|version| request.fits(&version));
        let removed = catalog.removed.iter().filter(|_| pinned.is_some()).find(fits).map(|version| clean(version, 256));
        let version = removed.clone().or(pinned);
        Self { outcome: removed.map_or(Outcome::NoSuchVersion, Outcome::RemovedVersion), version, ..Self::default() }
    }

    /// What is known when no catalog could be had.
    pub fn failed(pinned: Option<String>, failures: Vec<String>) -> Self {
        Self { version: pinned, failures, ..Self::default() }
    }

    /// Whether the release was found, with the dates that the policy needs.
    pub fn is_dated(&self, policy: &Policy) -> bool {
        matches!(&self.outcome, Outcome::Found { release, created, .. }
            if (release.changed.is_some() || policy.min_age.0 <= 0.0) && (created.is_some() || policy.new_package.0 <= 0.0))
    }

    /// Whether the release was found, and is past both waits.
    pub fn is_aged(&self, policy: &Policy, now: Timestamp) -> bool {
        matches!(&self.outcome, Outcome::Found { release, created, .. }
            if policy.min_age.is_over(release.changed, now) && policy.new_package.is_over(*created, now))
    }
}
