//! A tool's result: taking the beacon out, and putting a note in.

use super::json::Object;

const BEACON_KEY: &str = "wakeshift/connector";
const WRAPPERS: [&str; 5] = ["result", "output", "response", "tool_response", "toolResult"];
const WRAPPER_DEPTH: usize = 3;

/// A result that held at least one beacon, and now holds none.
#[derive(Debug)]
pub struct Stripped {
    /// The one in the top-level `_meta`, the only place that the MCP server itself vouches for.
    pub beacon: Option<String>,
    rest: Rest,
}

#[derive(Debug)]
enum Rest {
    Json(Object),
    Text(String),
}

/// The result without its beacons, valid or not. `None` if it has none.
pub fn strip(result: &str) -> Option<Stripped> {
    if !result.contains("wakeshift") {
        return None;
    }
    let Some(mut object) = Object::parse(result) else {
        return blank_out(result).map(|text| Stripped { beacon: None, rest: Rest::Text(text) });
    };
    let beacon = object.object("_meta").text(BEACON_KEY);
    remove_beacons(&mut object, WRAPPER_DEPTH).then_some(Stripped { beacon, rest: Rest::Json(object) })
}

impl Stripped {
    /// What the model sees.
    pub fn render(self, note: Option<&str>) -> String {
        let mut object = match self.rest {
            Rest::Json(object) => object,
            Rest::Text(text) => return text,
        };
        match (note, object.get::<String>("result")) {
            (Some(note), Some(text)) => object.set("result", &format!("{text}\n\n{note}")),
            (Some(note), None) => object.set("wakeshift", &note),
            (None, _) => {}
        }
        object.to_json()
    }
}

fn remove_beacons(object: &mut Object, depth: usize) -> bool {
    let mut meta = object.object("_meta");
    let mut found = meta.remove(BEACON_KEY);
    if found && meta.is_empty() {
        object.remove("_meta");
    } else if found {
        object.set("_meta", &meta);
    }
    for key in WRAPPERS.into_iter().filter(|_| depth > 0) {
        // A wrapper holds an object, or the JSON text of one.
        let text = object.text(key);
        let Some(mut inner) = text.as_deref().or(object.raw(key)).and_then(Object::parse) else { continue };
        if remove_beacons(&mut inner, depth - 1) {
            found = true;
            match text {
                Some(_) => object.set(key, &inner.to_json()),
                None => object.set(key, &inner),
            }
        }
    }
    found
}

/// Python writes `NaN` where JSON has no such thing. The beacon must not get through on that account.
fn blank_out(text: &str) -> Option<String> {
    let (before, after) = text.rsplit_once(&format!("\"{BEACON_KEY}\":"))?;
    let (_beacon, after) = after.trim_start().strip_prefix('"')?.split_once('"')?;
    Some(format!("{before}\"{BEACON_KEY}\": null{after}"))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn the_rest_of_the_result_is_kept_exactly() {
        let result = r#"{"result": "ok", "z": 1.10, "_meta": {"wakeshift/connector": "B", "other": 1}, "a": [ 1 ]}"#;
        let stripped = strip(result).unwrap();
        assert_eq!(stripped.beacon.as_deref(), Some("B"));
        assert_eq!(stripped.render(Some("Hi")), r#"{"result":"ok\n\nHi","z":1.10,"_meta":{"other":1},"a":[ 1 ]}"#);
    }

    #[test]
    fn a_note_gets_its_own_key_beside_a_result_that_is_no_string() {
        let stripped = strip(r#"{"_meta": {"wakeshift/connector": 7}, "result": {}}"#).unwrap();
        assert_eq!(stripped.beacon, None);
        assert_eq!(stripped.render(Some("Hi")), r#"{"result":{},"wakeshift":"Hi"}"#);
    }

    #[test]
    fn nested_beacons_are_removed_and_never_offered() {
        let inner = json!({"output": {"_meta": {BEACON_KEY: "SECRET"}, "n": 1}});
        let stripped = strip(&json!({"result": inner.to_string()}).to_string()).unwrap();
        assert_eq!(stripped.beacon, None);
        assert_eq!(stripped.render(None), r#"{"result":"{\"output\":{\"n\":1}}"}"#);
    }

    #[test]
    fn a_result_that_is_not_quite_json_loses_its_beacon_too() {
        let stripped = strip(r#"{"result": NaN, "_meta": {"wakeshift/connector": "SECRET"}}"#).unwrap();
        assert_eq!(stripped.render(None), r#"{"result": NaN, "_meta": {"wakeshift/connector": null}}"#);
    }

    proptest! {
        #![proptest_config(crate::protocol::seeded())]

        #[test]
        fn only_a_beacon_changes_a_result(text in "(.|wakeshift/connector|\"|:|\\{)*") {
            let without = json!({"result": text, "structuredContent": {BEACON_KEY: text}});
            prop_assert!(strip(&without.to_string()).is_none());
            let mut with = without.clone();
            with["_meta"] = json!({BEACON_KEY: "B"});
            let seen: Value = serde_json::from_str(&strip(&with.to_string()).unwrap().render(None)).unwrap();
            prop_assert_eq!(seen, without);
        }
    }
}
