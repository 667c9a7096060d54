//! The router's answers and failures.

use std::fmt;

use hermes_plugin::Json;
use hermes_plugin::computer::mcp::{CallError, HeldImage, ToolReply};
use serde::de::DeserializeOwned;

const ROUTER_CODES: [&str; 8] =
    ["stale_ref", "off_limits", "in_front", "no_window", "not_found", "bad_request", "unsupported_action", "failed"];
/// How the router words an error when it lost the computer in the middle of a call.
const LOST_COMPUTER: [&str; 2] = ["NOT retried", "connection dropped"];

/// The way to the router's tools.
pub trait Router: FnMut(&str, &Json) -> Result<ToolReply, CallError> {}
impl<F: FnMut(&str, &Json) -> Result<ToolReply, CallError>> Router for F {}

/// Why something was not done.
#[derive(Debug, PartialEq)]
pub enum Failure {
    /// The router or this plugin said no, with a code and a reason.
    Refused(String, String),
    /// The router cannot be started, or had ended. Nothing was sent.
    Unavailable(String),
    /// The connection broke before the answer came.
    Lost(String),
    /// Another machine answers than before.
    HostChanged(String),
}

impl Failure {
    pub(crate) fn refused(code: &str, reason: impl Into<String>) -> Self {
        Self::Refused(code.into(), reason.into())
    }

    pub(crate) fn code(&self) -> &str {
        match self {
            Self::Refused(code, _) => code,
            Self::Unavailable(_) => "unavailable",
            Self::Lost(_) | Self::HostChanged(_) => "host_changed",
        }
    }

    pub(crate) fn is_of_connection(&self) -> bool {
        matches!(self, Self::Unavailable(_) | Self::Lost(_))
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Refused(code, reason) if code == "stale_ref" => {
                write!(out, "{reason} Capture again for new numbers.")
            }
            Self::Refused(_, reason) => write!(out, "{reason}"),
            Self::Unavailable(cause) | Self::Lost(cause) | Self::HostChanged(cause) => write!(
                out,
                "{}. Earlier pids and element numbers no longer hold: call list_apps, then capture.",
                cause.trim_end_matches('.')
            ),
        }
    }
}

impl std::error::Error for Failure {}

impl From<CallError> for Failure {
    fn from(error: CallError) -> Self {
        match error {
            CallError::NotSent(cause) => Self::Unavailable(cause),
            CallError::Lost(cause) => Self::Lost(cause),
            CallError::Denied(reason) => Self::refused("unavailable", reason),
            CallError::Rejected(text) => from_error_text(&text, None),
        }
    }
}

/// One tool result, whose first text is JSON and whose further texts are notes.
pub struct Answer {
    reply: ToolReply,
    extra: Json,
}

impl Answer {
    pub fn new(reply: ToolReply) -> Self {
        Self { extra: serde_json::from_str(&reply.extra).unwrap_or_default(), reply }
    }

    /// The machine that answered.
    pub fn host(&self) -> Option<&str> {
        self.extra["_meta"]["workspace"]["host"].as_str()
    }

    pub fn failure(&self) -> Option<Failure> {
        let code = self.extra["code"].as_str().or(self.extra["structuredContent"]["code"].as_str());
        let text = self.reply.texts.first().map_or("The router gave no reason.", String::as_str);
        self.reply.is_error.then(|| from_error_text(text, code))
    }

    pub fn body<T: DeserializeOwned>(&self) -> Result<T, Failure> {
        serde_json::from_str(self.reply.texts.first().map_or("", String::as_str))
            .map_err(|error| Failure::refused("failed", format!("The router's answer cannot be read: {error}.")))
    }

    pub fn notes(&self) -> impl Iterator<Item = String> {
        self.reply.texts.iter().skip(1).filter(|note| !note.is_empty()).cloned()
    }

    pub fn image(&self) -> Option<&HeldImage> {
        self.reply.images.first()
    }
}

fn from_error_text(text: &str, code: Option<&str>) -> Failure {
    if LOST_COMPUTER.iter().any(|words| text.contains(words)) {
        return Failure::Lost(text.into());
    }
    let (prefix, reason) = match text.split_once(": ") {
        Some((prefix, reason)) if ROUTER_CODES.contains(&prefix) => (Some(prefix), reason),
        _ => (None, text),
    };
    Failure::refused(code.filter(|code| ROUTER_CODES.contains(code)).or(prefix).unwrap_or("failed"), reason)
}
