//! JSON read one level at a time, so that what the plugin does not look at passes through exactly, at any depth.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Below this depth, [`canonical`] leaves values as they were written.
const CANONICAL_DEPTH: usize = 32;

/// An object's members, in their order. A member of the wrong type reads as absent.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Object(IndexMap<String, Box<RawValue>>);

impl Object {
    /// The object that `json` holds, if it is one.
    pub fn parse(json: &str) -> Option<Self> {
        serde_json::from_str(json).ok()
    }

    /// A member's JSON text.
    pub fn raw(&self, key: &str) -> Option<&str> {
        self.0.get(key).map(|value| value.get())
    }

    /// A member of any type.
    pub fn get<T: DeserializeOwned>(&self, key: &str) -> Option<T> {
        serde_json::from_str(self.raw(key)?).ok()
    }

    /// A string member, unless it is empty.
    pub fn text(&self, key: &str) -> Option<String> {
        self.get(key).filter(|text: &String| !text.is_empty())
    }

    /// An object member, or an empty object.
    pub fn object(&self, key: &str) -> Self {
        self.get(key).unwrap_or_default()
    }

    /// Sets a member, in its old place if it had one.
    pub fn set(&mut self, key: &str, value: &impl Serialize) {
        self.0.insert(key.into(), serde_json::value::to_raw_value(value).expect("a JSON value"));
    }

    /// Removes a member, and says whether it was there.
    pub fn remove(&mut self, key: &str) -> bool {
        self.0.shift_remove(key).is_some()
    }

    /// Whether it has no members.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Its JSON text.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a JSON object")
    }
}

/// `text` as a JSON string, with the two Unicode line separators escaped.
pub fn quote(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\u{2028}', "\\u2028").replace('\u{2029}', "\\u2029")
}

/// An object of members that are JSON text already.
pub fn object<'a>(members: impl IntoIterator<Item = (&'a str, String)>) -> String {
    let members: Vec<_> = members.into_iter().map(|(key, value)| format!("{}:{value}", quote(key))).collect();
    format!("{{{}}}", members.join(","))
}

/// Valid `json`, compact and with its keys sorted. Numbers keep their digits.
pub fn canonical(json: &str) -> String {
    rewrite(json, CANONICAL_DEPTH).unwrap_or_else(|| json.into())
}

fn rewrite(json: &str, depth: usize) -> Option<String> {
    let depth = depth.checked_sub(1)?;
    let inner = |value: &RawValue| rewrite(value.get(), depth).unwrap_or_else(|| value.get().into());
    match json.as_bytes().first()? {
        b'"' => Some(quote(&serde_json::from_str::<String>(json).ok()?)),
        b'[' => {
            let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
            Some(format!("[{}]", items.into_iter().map(inner).collect::<Vec<_>>().join(",")))
        }
        b'{' => {
            let members: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
            Some(object(members.iter().map(|(key, value)| (key.as_str(), inner(value)))))
        }
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn canonical_sorts_at_every_level_and_keeps_numbers() {
        let json = r#"{"b": [1.50, {"z": 123456789012345678901234567890, "a": "\u00e9"}], "a": null}"#;
        assert_eq!(canonical(json), r#"{"a":null,"b":[1.50,{"a":"é","z":123456789012345678901234567890}]}"#);
    }

    #[test]
    fn very_deep_values_and_lone_surrogates_pass_through() {
        let deep = format!("{}\"\\ud800\"{}", "[".repeat(5000), "]".repeat(5000));
        let object = Object::parse(&format!(r#"{{"data":{deep}}}"#)).unwrap();
        assert_eq!(canonical(object.raw("data").unwrap()), deep);
    }
}
