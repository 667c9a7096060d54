//! What the runtime needs from whatever drives it: the bridge inside Hermes, or `hermes-wasm run`.

use std::collections::BTreeMap;

use futures::future::BoxFuture;
use serde::Serialize;
use serde_json::Value;

use crate::request::Fields;

/// The answer to a [`Question`], or why there is none.
pub type Answer = Result<Value, String>;

/// Serves a plugin for as long as it runs.
pub trait Bridge: Send + Sync {
    /// Asks one question.
    fn ask(&self, question: Question) -> BoxFuture<'_, Answer>;

    /// Writes a line that is already redacted and escaped.
    fn log(&self, level: Level, line: &str);
}

/// The Hermes thread that waits for a call. Only it can show a prompt, or knows the session's MCP child.
pub trait Caller: Send + Sync {
    /// Asks one question, and blocks until it is answered.
    fn ask(&self, question: Question) -> Answer;
}

/// Something that only Hermes knows or can do.
#[derive(Debug, Serialize)]
#[serde(tag = "question", rename_all = "snake_case")]
#[allow(missing_docs, reason = "each variant describes its fields")]
pub enum Question {
    /// The operator's values as they are now, as `config::Inputs`.
    Inputs,
    /// The profile's name.
    Profile,
    /// Hermes's time zone, or null.
    TimeZone,
    /// `{"schema", "server"}` for a tool.
    Tool { name: String },
    /// What a file grant finds.
    Fetch { grant: String, working_folder: Option<String> },
    /// `{"root", "remote_path"}` of the checkout around a folder, or null.
    Checkout { working_folder: String },
    /// Starts a turn or, without `may_send`, only tells of an earlier try. The answer has the `outcome` of
    /// `inject-message` by its name, and whether a message was `sent` now.
    Inject { chat: String, text: String, key: String, may_send: bool },
    /// Whether this process has a route to the chat.
    Reachable { chat: String },
    /// For the [`Caller`]: whether the user approves.
    Approve { tool: String, message: String, key: String },
    /// For the [`Caller`]: calls a tool of the session's MCP child, within `seconds`.
    Mcp {
        server: String,
        env: BTreeMap<String, String>,
        tool: String,
        arguments: Fields,
        is_action: bool,
        seconds: f64,
    },
    /// For the [`Caller`]: runs a server's command with more arguments. `[status, stdout, stderr]`, or why not.
    Probe { server: String, env: BTreeMap<String, String>, arguments: Vec<String>, seconds: f64 },
}

/// How much a log line matters.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Level {
    Debug,
    Info,
    Warning,
    Error,
}
