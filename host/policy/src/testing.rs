//! What the tests of several modules share.

use proptest::test_runner::{Config as Runs, RngSeed};
use serde_json::Value;

use crate::config::Config;
use crate::manifest::Manifest;

pub const HEAD: &str = "format = 1\nname = \"test\"\nversion = \"1.0.0\"\ndescription = \"A test.\"\n";

/// A valid manifest that uses every key.
pub const EVERYTHING: &str = include_str!("../tests/everything.toml");

/// A manifest with these lines after the four that all need.
#[track_caller]
pub fn manifest(lines: &str) -> Manifest {
    Manifest::parse(&format!("{HEAD}{lines}")).unwrap()
}

pub fn config(manifest: &Manifest, inputs: Value) -> Config {
    Config::resolve(manifest, &serde_json::from_value(inputs).unwrap())
}

pub fn seeded(cases: u32) -> Runs {
    Runs { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Runs::default() }
}

/// [`EVERYTHING`] with one value changed, for each of its values, by JSON pointer.
pub fn one_change_each() -> Vec<(String, Manifest)> {
    let whole = serde_json::to_value(Manifest::parse(EVERYTHING).unwrap()).unwrap();
    let change = |(pointer, leaf): (String, &Value)| {
        let mut others = match leaf {
            Value::Bool(flag) => vec![Value::from(!flag)],
            Value::Number(_) => vec![77.into()],
            Value::String(text) => vec![format!("{text}x").into()],
            _ => Vec::new(),
        };
        let words = ["time-zone", "rewrite-reply", "update", "gateway", "python", "list", "path"];
        others.extend(words.map(Value::from).into_iter().filter(|word| word != leaf));
        let changed = others.into_iter().find_map(|other| {
            let mut copy = whole.clone();
            *copy.pointer_mut(&pointer)? = other;
            serde_json::from_value(copy).ok()
        });
        let changed = changed.unwrap_or_else(|| panic!("{pointer} needs another value to try"));
        (pointer, changed)
    };
    // A `kind` decides which keys stand beside it, so it cannot change alone.
    let can_change = |(pointer, leaf): &(String, &Value)| {
        !pointer.ends_with("/kind") && (leaf.is_string() || leaf.is_boolean() || leaf.is_number())
    };
    leaves(String::new(), &whole).into_iter().filter(can_change).map(change).collect()
}

/// Every value that holds no others, by JSON pointer.
pub fn leaves(pointer: String, value: &Value) -> Vec<(String, &Value)> {
    match value {
        Value::Object(map) if !map.is_empty() => {
            map.iter().flat_map(|(key, value)| leaves(format!("{pointer}/{key}"), value)).collect()
        }
        Value::Array(items) if !items.is_empty() => {
            items.iter().enumerate().flat_map(|(index, item)| leaves(format!("{pointer}/{index}"), item)).collect()
        }
        _ => vec![(pointer, value)],
    }
}

/// Whether a value of the manifest grants nothing: it is wording, or the form in which granted data arrives.
pub fn grants_nothing(pointer: &str) -> bool {
    let last = pointer.rsplit('/').next().unwrap();
    ["format", "description", "usage", "raw", "required"].contains(&last) && !pointer.starts_with("/skills/")
        || pointer.contains("/parameters/")
}
