//! What an update may do that the installed plugin may not, and the reverse.
//!
//! A manifest is taken apart into single permissions. One counts as new unless an old one provably covers it, so the
//! diff may call a harmless change a widening, and never the reverse.

mod permissions;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use serde::Serialize;
use wildmatch::WildMatchPattern;

use self::permissions::{Permission, permissions};
use crate::manifest::Manifest;

/// The change in permissions from one manifest to another. Each entry continues "It may …", and is not escaped.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Diff {
    /// What only the new one may do.
    pub added: Vec<String>,
    /// What only the old one may do.
    pub removed: Vec<String>,
}

impl Diff {
    /// Compares two manifests, whatever values the operator has or will have.
    pub fn between(old: &Manifest, new: &Manifest) -> Self {
        let (old, new) = (permissions(old), permissions(new));
        Self { added: uncovered(&new, &old), removed: uncovered(&old, &new) }
    }

    /// Whether the new one may do anything that the old one may not.
    pub fn widens(&self) -> bool {
        !self.added.is_empty()
    }

    /// Whether both may do the same.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }
}

fn uncovered(asked: &[Permission], held: &[Permission]) -> Vec<String> {
    let exact: HashSet<_> = held.iter().map(|permission| (&permission.scope, &permission.pattern)).collect();
    let mut wildcards: HashMap<_, Vec<_>> = HashMap::new();
    for permission in held.iter().filter(|permission| permission.pattern.contains('*')) {
        wildcards.entry(&permission.scope).or_default().push(WildMatchPattern::<'*', '\0'>::new(&permission.pattern));
    }
    // A held pattern has no literal `*`, so it matches an asked one's `*` only with its own, which takes any text.
    let is_covered = |permission: &Permission| {
        exact.contains(&(&permission.scope, &permission.pattern))
            || wildcards
                .get(&permission.scope)
                .is_some_and(|held| held.iter().any(|held| held.matches(&permission.pattern)))
    };
    let mut seen = BTreeSet::new();
    let texts =
        asked.iter().filter(|permission| !is_covered(permission)).filter_map(|permission| permission.text.as_ref());
    texts.filter(|text| seen.insert(*text)).cloned().collect()
}
