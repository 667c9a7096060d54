//! The operator's choices.

use jiff::{SignedDuration, Timestamp};

use crate::package::{Ecosystem, Package, normalise};

/// What is held back, and what is let through.
#[derive(Clone, Debug)]
pub struct Policy {
    /// How old a release must be.
    pub min_age: Wait,
    /// How old a package's first release must be.
    pub new_package: Wait,
    /// Whether a failed look-up asks.
    pub ask_on_failure: bool,
    /// Whether a file, URL or expansion alone asks.
    pub ask_on_unchecked: bool,
    /// Names, or `@scope/*`, that are never looked up.
    pub allow: Vec<String>,
}

impl Policy {
    /// Whether the operator has vouched for the package.
    pub fn allows(&self, package: &Package) -> bool {
        self.allow.iter().any(|entry| match (package.ecosystem(), entry.strip_suffix("/*")) {
            (Ecosystem::Pypi, _) => normalise(entry) == package.name,
            (Ecosystem::Npm, Some(scope)) => {
                package.name.split_once('/').is_some_and(|(own, _)| own.eq_ignore_ascii_case(scope))
            }
            (Ecosystem::Npm, None) => entry.eq_ignore_ascii_case(&package.name),
        })
    }
}

/// A waiting time, in days. Zero or less is no wait at all.
#[derive(Clone, Copy, Debug, serde::Serialize)]
pub struct Wait(pub f64);

impl Wait {
    /// Whether something published then has waited long enough. Without a date, it has not.
    pub fn is_over(self, published: Option<Timestamp>, now: Timestamp) -> bool {
        let days = |published| now.duration_since(published).div_duration_f64(SignedDuration::from_hours(24));
        self.0 <= 0.0 || published.is_some_and(|published| days(published) >= self.0)
    }
}

/// The services' base URLs, without a trailing slash.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Services {
    /// Advisories.
    pub osv: String,
    /// Release dates, and versions where an index is not set.
    pub deps_dev: String,
    /// The npm registry.
    pub npm: Option<String>,
    /// The Python index.
    pub python: Option<String>,
}

impl Services {
    /// The ecosystem's own index.
    pub fn index(&self, ecosystem: Ecosystem) -> Option<&str> {
        match ecosystem {
            Ecosystem::Npm => self.npm.as_deref(),
            Ecosystem::Pypi => self.python.as_deref(),
        }
    }
}
