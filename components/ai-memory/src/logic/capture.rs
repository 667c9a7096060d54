//! The events that the server builds a session's page and handoff from.

use hermes_plugin::http::encode;
use hermes_plugin::{Json, json};
use serde::{Deserialize, Serialize};

use super::scope::Scope;

/// The server keeps no more of a prompt.
const MAX_PROMPT_BYTES: usize = 16 << 10;

/// What happened in a session.
#[derive(Clone, Copy, Debug)]
pub enum Happening<'a> {
    /// The user sent this.
    Prompt(&'a str),
    /// The history is about to be compressed, which is the time for a summary so far.
    Compaction,
    /// The session is over.
    End,
}

/// An event, as one item of `POST /hook/batch`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Event {
    /// The path and query of a single `POST /hook`.
    pub url: String,
    /// Its body.
    pub body: Json,
}

impl Event {
    /// The server stores the event once for each `ingest_key`, however often it is sent.
    pub fn new(what: Happening, session_id: &str, scope: &Scope, folder: Option<&str>, ingest_key: &str) -> Self {
        let mut body = json!({"session_id": session_id});
        let name = match what {
            Happening::Prompt(text) => {
                body["prompt"] = json!(text[..text.floor_char_boundary(MAX_PROMPT_BYTES)]);
                "user-prompt-submit"
            }
            Happening::Compaction => "pre-compact",
            Happening::End => "session-end",
        };
        let mut url = format!("/hook?event={name}&agent=hermes");
        let query = [
            ("workspace", scope.workspace.as_str()),
            ("project", &scope.project),
            ("session_id", session_id),
            ("ingest_key", ingest_key),
        ];
        for (key, value) in query.into_iter().chain(folder.map(|folder| ("cwd", folder))) {
            url += &format!("&{key}={}", encode(value));
        }
        Self { url, body }
    }

    /// The session that it belongs to.
    pub fn session_id(&self) -> &str {
        self.body["session_id"].as_str().unwrap_or_default()
    }
}

/// The server's answer to a batch.
#[derive(Clone, Debug, Deserialize)]
pub struct Receipt {
    accepted: usize,
    accepted_indices: Option<Vec<usize>>,
}

impl Receipt {
    /// For the first `count` events.
    pub fn of_first(count: usize) -> Self {
        Self { accepted: count, accepted_indices: None }
    }

    /// Whether the server has the event at `index`.
    pub fn covers(&self, index: usize) -> bool {
        self.accepted_indices.as_ref().map_or(index < self.accepted, |indices| indices.contains(&index))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_stay_values_in_the_query_and_a_prompt_is_capped() {
        let scope = Scope { workspace: "a&event=x".into(), project: "p".into() };
        let event = Event::new(Happening::Prompt(&"é".repeat(9000)), "s", &scope, Some("/a b"), "k");
        let query = "workspace=a%26event%3Dx&project=p&session_id=s&ingest_key=k&cwd=%2Fa%20b";
        assert_eq!(event.url, format!("/hook?event=user-prompt-submit&agent=hermes&{query}"));
        assert_eq!(event.body, json!({"session_id": "s", "prompt": "é".repeat(8192)}));
    }

    #[test]
    fn a_receipt_covers_a_prefix_or_the_listed_events() {
        let covered = |answer| {
            let receipt: Receipt = serde_json::from_value(answer).unwrap();
            [0, 1, 2].map(|index| receipt.covers(index))
        };
        assert_eq!(covered(json!({"accepted": 2, "failed_index": 2})), [true, true, false]);
        assert_eq!(covered(json!({"accepted": 1, "accepted_indices": [0, 2]})), [true, false, true]);
    }
}
