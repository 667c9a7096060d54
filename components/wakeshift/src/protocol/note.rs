//! What the model is told about a beacon.

use std::fmt;

use hermes_plugin::text::clip;

use super::json::quote;
use super::pins::Conflict;

/// The command that lets the plugin start turns.
pub const ALLOW_COMMAND: &str = "hermes config set plugins.entries.wakeshift.allow_gateway_injection true";

/// The outcome of a genuine beacon.
#[derive(Debug, PartialEq, Eq)]
pub enum Note {
    /// Messages will start turns.
    Connected,
    /// Connected, but the operator has not switched injection on.
    Waiting,
    /// Connected, but from a process that cannot start turns, such as a one-shot command.
    Dormant,
    /// Another try may work.
    Failed,
    /// The server wants a newer connector, and says this.
    Outdated(String),
    /// Another connector holds the chat's link.
    Taken,
    /// The server or the app is pinned otherwise.
    Pinned(Conflict),
    /// Stored data cannot be used, for this reason.
    Unreadable(String),
    /// Hermes cannot start turns where this call ran.
    NoChat,
    /// Others would read the app's messages.
    Group,
}

impl fmt::Display for Note {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let quoted = |text: &str| quote(&clip(text, 300));
        f.write_str("Wakeshift: ")?;
        match self {
            Self::Connected => f.write_str(
                "connected. This app's messages will start a turn in this chat by themselves, so there is no need to \
                 wait or to poll.",
            ),
            Self::Waiting => write!(
                f,
                "this chat is listening, but the app's messages will wait until the user lets the plugin start turns. \
                 Ask them to run this themselves; no restart is needed: {ALLOW_COMMAND}"
            ),
            Self::Dormant => f.write_str(
                "connected. This run of Hermes cannot be woken, so the app's messages will wait until the user resumes \
                 this chat, which they must do within a day.",
            ),
            Self::Failed => f.write_str("could not connect this chat. Call the tool again to retry."),
            Self::Outdated(message) => write!(
                f,
                "not connected: the server wants a newer plugin. Ask the user to update hermes-wasm, and then to run \
                 `hermes-wasm update wakeshift`. The server said: {}",
                quoted(message)
            ),
            Self::Taken => f.write_str(
                "this chat already has a connection to the app, and keeps it. If no messages arrive, call the tool \
                 again in 25 minutes.",
            ),
            Self::Pinned(Conflict { server, app }) => write!(
                f,
                "not connected: the MCP server {server} is pinned to the app {}, and this beacon pairs one of them \
                 with another. If the user made that change, they can send: /wakeshift unpin {server}",
                quoted(app)
            ),
            Self::Unreadable(cause) => write!(f, "not connected. Tell the user why: {cause}"),
            Self::NoChat => f.write_str(
                "not connected: Hermes cannot start a turn here. If the plugin was installed during this turn, call \
                 the tool again in the next one.",
            ),
            Self::Group => f.write_str("not connected: only direct chats are woken. Ask the user to subscribe in one."),
        }
    }
}
