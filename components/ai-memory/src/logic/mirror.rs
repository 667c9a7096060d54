//! A wiki page that follows Hermes's MEMORY.md or USER.md, entry by entry.

use hermes_plugin::memory::MemoryWrite;
use serde::{Deserialize, Serialize};

use super::scope::Scope;

/// The tags of a mirror page.
pub const TAGS: [&str; 2] = ["hermes", "mirror"];

/// As in Hermes's own files.
const SEPARATOR: &str = "\n§\n";

/// One change to one page.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Edit {
    /// The page's project.
    pub scope: Scope,
    /// The page's path.
    pub path: String,
    old: Option<String>,
    new: Option<String>,
}

impl Edit {
    /// What a write to Hermes's memory does to its mirror, if anything.
    pub fn new(scope: Scope, write: &MemoryWrite) -> Option<Self> {
        let text = |text: &str| Some(text.trim().to_owned()).filter(|text| !text.is_empty());
        let (content, previous) = (text(&write.content), write.previous.as_deref().and_then(text));
        let (old, new) = match write.action.as_str() {
            "add" | "write" | "append" => (None, Some(content?)),
            "replace" => (previous, Some(content?)),
            "remove" => (Some(previous.or(content)?), None),
            _ => return None,
        };
        Some(Self { scope, path: format!("hermes-memory/{}.md", write.target), old, new })
    }

    /// The page after the change, unless it stays the same. Applying an edit twice changes nothing more.
    pub fn apply(&self, page: &str) -> Option<String> {
        let page = page.replace("\r\n", "\n");
        let before: Vec<&str> = page.split(SEPARATOR).map(str::trim).filter(|entry| !entry.is_empty()).collect();
        let mut entries = before.clone();
        let new = self.new.as_ref().map(|new| new.replace("\r\n", "\n"));
        let place = self.find_old(&entries, new.as_deref());
        if let Some(place) = place {
            entries.remove(place);
        }
        if let Some(new) = new.as_deref().filter(|new| !entries.contains(new)) {
            entries.insert(place.unwrap_or(entries.len()), new);
        }
        (entries != before).then(|| entries.join(SEPARATOR))
    }

    /// Older versions of Hermes give only a fragment. If it fits several entries, none is touched.
    fn find_old(&self, entries: &[&str], new: Option<&str>) -> Option<usize> {
        let old = self.old.as_ref()?.replace("\r\n", "\n");
        if let Some(exact) = entries.iter().position(|entry| *entry == old) {
            return Some(exact);
        }
        let mut fitting = (0..entries.len()).filter(|&at| entries[at].contains(&old) && Some(entries[at]) != new);
        fitting.next().filter(|_| fitting.next().is_none())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::logic::scope::Sources;

    fn apply(page: &str, action: &str, content: &str, previous: Option<&str>) -> Option<String> {
        let (action, content, previous) = (action.into(), content.into(), previous.map(Into::into));
        let write = MemoryWrite { action, target: "memory".into(), content, previous };
        Edit::new(Sources::default().resolve(), &write)?.apply(page)
    }

    #[test]
    fn adding_keeps_what_is_there() {
        assert_eq!(apply("", "add", " Tea ", None).unwrap(), "Tea");
        assert_eq!(apply("Tea\r\n§\r\nCats\r\n", "add", "Rust", None).unwrap(), "Tea\n§\nCats\n§\nRust");
        assert_eq!(apply("Tea\n", "add", "Tea", None), None);
    }

    #[test]
    fn a_fragment_finds_its_entry() {
        let page = "Likes tea\n§\nHas cats";
        assert_eq!(apply(page, "replace", "Likes coffee", Some("tea")).unwrap(), "Likes coffee\n§\nHas cats");
        assert_eq!(apply(page, "remove", "", Some("cats")).unwrap(), "Likes tea");
        assert_eq!(apply("tea\n§\ngreen tea", "remove", "", Some("tea")).unwrap(), "green tea");
    }

    #[test]
    fn an_unknown_or_ambiguous_fragment_erases_nothing() {
        let page = "black tea\n§\ngreen tea";
        assert_eq!(apply(page, "remove", "", Some("tea")), None);
        assert_eq!(apply(page, "remove", "", None), None);
        assert_eq!(apply(page, "replace", "Milk", Some("juice")).unwrap(), format!("{page}\n§\nMilk"));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn an_edit_leaves_every_other_entry_and_can_be_repeated(
            entries in prop::collection::btree_set("[a-c]{1,4}", 0..6),
            action in prop::sample::select(vec!["add", "replace", "remove"]),
            new in "[a-z]{1,4}",
        ) {
            let page = entries.iter().map(String::as_str).chain(["old X"]).collect::<Vec<_>>().join(SEPARATOR);
            let once = apply(&page, action, &new, Some("X")).unwrap_or(page);
            prop_assert!(entries.iter().all(|entry| once.split(SEPARATOR).any(|kept| kept == entry)));
            prop_assert_eq!(once.contains("old X"), action == "add");
            prop_assert_eq!(apply(&once, action, &new, Some("X")), None);
        }
    }
}
