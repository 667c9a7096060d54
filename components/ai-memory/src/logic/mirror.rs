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
    old: Option<Old>,
    new: Option<String>,
}

/// How the entry that goes is known.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Old {
    Whole(String),
    Fragment(String),
}

impl Edit {
    /// What a write to Hermes's memory does to its mirror, if anything.
    pub fn new(scope: Scope, write: &MemoryWrite) -> Option<Self> {
        let text = |text: &str| Some(text.trim().replace("\r\n", "\n")).filter(|text| !text.is_empty());
        let whole = write.previous.as_deref().and_then(text).map(Old::Whole);
        let old = whole.or_else(|| write.fragment.as_deref().and_then(text).map(Old::Fragment));
        let (old, new) = match write.action.as_str() {
            "add" | "write" | "append" => (None, Some(text(&write.content)?)),
            "replace" => (old, Some(text(&write.content)?)),
            "remove" => (Some(old?), None),
            _ => return None,
        };
        Some(Self { scope, path: format!("hermes-memory/{}.md", write.target), old, new })
    }

    /// The page after the change, unless it stays the same. Applying an edit twice changes nothing more.
    pub fn apply(&self, page: &str) -> Option<String> {
        let page = page.replace("\r\n", "\n");
        let before: Vec<&str> = page.split(SEPARATOR).map(str::trim).filter(|entry| !entry.is_empty()).collect();
        let mut entries = before.clone();
        let place = self.find_old(&entries);
        if let Some(place) = place {
            entries.remove(place);
        }
        if let Some(new) = self.new.as_deref().filter(|new| !entries.contains(new)) {
            entries.insert(place.unwrap_or(entries.len()), new);
        }
        (entries != before).then(|| entries.join(SEPARATOR))
    }

    /// If a fragment fits several entries, none is touched.
    fn find_old(&self, entries: &[&str]) -> Option<usize> {
        let mut fitting = (0..entries.len()).filter(|&at| match &self.old {
            Some(Old::Whole(old)) => entries[at] == old,
            Some(Old::Fragment(old)) => entries[at].contains(old) && Some(entries[at]) != self.new.as_deref(),
            None => false,
        });
        fitting.next().filter(|&first| fitting.all(|other| entries[other] == entries[first]))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::logic::scope::Sources;

    fn write(action: &str, content: &str, fragment: Option<&str>) -> MemoryWrite {
        let (action, content, fragment) = (action.into(), content.into(), fragment.map(Into::into));
        MemoryWrite { action, target: "memory".into(), content, previous: None, fragment }
    }

    fn apply_write(page: &str, write: &MemoryWrite) -> Option<String> {
        Edit::new(Sources::default().resolve(), write)?.apply(page)
    }

    fn apply(page: &str, action: &str, content: &str, fragment: Option<&str>) -> Option<String> {
        apply_write(page, &write(action, content, fragment))
    }

    #[test]
    fn a_whole_entry_is_never_taken_for_a_fragment() {
        let removal = MemoryWrite { previous: Some("tea".into()), ..write("remove", "", Some("tea")) };
        assert_eq!(apply_write("tea\n§\ngreen tea", &removal).unwrap(), "green tea");
        assert_eq!(apply_write("green tea", &removal), None);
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
