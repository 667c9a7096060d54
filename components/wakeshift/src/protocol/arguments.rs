//! The arguments that Wakeshift's SDKs add to an app's tools.

use serde_json::Value;

use super::json::Object;

const LONGEST_KEY: usize = 100;

/// Which arguments a tool takes.
#[derive(Debug, PartialEq, Eq)]
pub enum Takes {
    /// Neither.
    Nothing,
    /// `session_key` alone, as the tools that list and end subscriptions do.
    Key,
    /// `session_key` and `harness`.
    KeyAndHarness,
}

impl Takes {
    /// Reads a tool's schema, or the schema of its parameters.
    pub fn of(schema: &Value) -> Self {
        let has = |name| schema.get("parameters").unwrap_or(schema)["properties"][name].is_object();
        match (has("session_key"), has("harness") && has("conversation_id")) {
            (true, true) => Self::KeyAndHarness,
            (true, false) => Self::Key,
            (false, _) => Self::Nothing,
        }
    }
}

/// The chat's key for an app, from the answer to a redeem. Older servers give it only in the tool's `result`, where
/// anyone may have written it, so there it counts only if it names the session that was redeemed.
pub fn session_key(redeemed: &Object, result: &str) -> Option<String> {
    let in_result = || {
        let session = redeemed.text("session")?;
        let labelled = session.split_once('@').map(|(_, label)| format!("wsc_{label}"));
        let text = Object::parse(result)?.text("result")?;
        [Some(session), labelled].into_iter().flatten().find(|key| text.contains(&format!("session_key=\"{key}\"")))
    };
    redeemed.text("session_key").or_else(in_result).filter(|key| is_key(key))
}

/// Whether `key` has the form of a session key.
pub fn is_key(key: &str) -> bool {
    (1..=LONGEST_KEY).contains(&key.len()) && key.chars().all(|c| c.is_ascii_graphic() && !"\"'".contains(c))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_schema_decides() {
        let all = json!({"properties": {"session_key": {}, "harness": {}, "conversation_id": {}}});
        assert_eq!(Takes::of(&all), Takes::KeyAndHarness);
        assert_eq!(Takes::of(&json!({"parameters": all})), Takes::KeyAndHarness);
        assert_eq!(Takes::of(&json!({"properties": {"session_key": {}, "harness": {}}})), Takes::Key);
        assert_eq!(Takes::of(&json!({"properties": {"session_key": true, "harness": {}}})), Takes::Nothing);
        assert_eq!(Takes::of(&json!([])), Takes::Nothing);
    }

    #[test]
    fn a_key_in_the_result_counts_only_for_the_redeemed_session() {
        let key = |redeemed: Value, written: &str| {
            let result = json!({"result": format!("Pass session_key=\"{written}\".")}).to_string();
            session_key(&Object::parse(&redeemed.to_string()).unwrap(), &result)
        };
        assert_eq!(key(json!({"session_key": "wsc_a"}), "wsc_b").as_deref(), Some("wsc_a"));
        assert_eq!(key(json!({"session": "hermes#2"}), "hermes#2").as_deref(), Some("hermes#2"));
        assert_eq!(key(json!({"session": "hermes@a"}), "wsc_a").as_deref(), Some("wsc_a"));
        assert_eq!(key(json!({"session": "hermes@a"}), "wsc_b"), None);
        assert_eq!(key(json!({"session_key": "two words"}), ""), None);
    }
}
