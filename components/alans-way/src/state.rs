//! What is stored, and how turns and the operator change it.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::settings::Settings;

/// Everything that the plugin remembers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct State {
    /// The one chat that gets check-ins.
    pub binding: Option<Binding>,
    /// When they may be sent.
    pub settings: Settings,
    /// What became of the last one.
    pub last_result: Option<String>,
    /// What could not be imported, until the operator next changes something.
    pub last_error: Option<String>,
    /// Whether this Hermes has been seen to announce the user's own messages.
    hears_messages: bool,
}

/// Something that happened in a chat.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Activity {
    /// The gateway admitted a message that the user wrote.
    Message,
    /// A turn began that is no check-in. A finished background job or another plugin can start one too.
    OtherTurn,
    /// A check-in's turn began, or any turn ended.
    Agent,
}

/// The bound chat, and how long it has been silent.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Binding {
    /// The host's id for the chat.
    pub chat: String,
    /// The epoch second of the binding, the last turn or the last check-in, whichever is latest.
    pub quiet_since: i64,
    /// Check-ins since the user last wrote.
    pub unanswered: u32,
}

/// What the host says about the current call.
#[derive(Clone, Debug)]
pub struct Situation {
    /// The time.
    pub now: Timestamp,
    /// The zone that Hermes is configured with.
    pub hermes_zone: Option<String>,
    /// The chat that the call comes from, if that is a direct chat on Telegram.
    pub telegram_chat: Option<String>,
    /// Whether the operator has switched `allow_gateway_injection` on.
    pub injection_allowed: bool,
}

impl State {
    /// Makes `chat` the one that gets check-ins, from now.
    pub fn bind(&mut self, chat: String, now: Timestamp) {
        self.binding = Some(Binding { chat, quiet_since: now.as_second(), unanswered: 0 });
        self.last_result = None;
    }

    /// Whether the call comes from the bound chat.
    pub fn is_called_from_bound_chat(&self, situation: &Situation) -> bool {
        self.binding.as_ref().is_some_and(|binding| Some(&binding.chat) == situation.telegram_chat.as_ref())
    }

    /// Ends the silence, if this is the bound chat. Only the user ends the back-off too.
    pub fn note(&mut self, activity: Activity, situation: &Situation) {
        self.hears_messages |= activity == Activity::Message;
        let from_user = activity == Activity::Message || (activity == Activity::OtherTurn && !self.hears_messages);
        if self.is_called_from_bound_chat(situation)
            && let Some(binding) = &mut self.binding
        {
            binding.quiet_since = binding.quiet_since.max(situation.now.as_second());
            if from_user {
                binding.unanswered = 0;
            }
        }
    }
}

/// Whether a Hermes session key names a direct chat on Telegram.
pub fn is_telegram_dm(session_key: &str) -> bool {
    session_key.contains(":telegram:dm:") && !session_key.ends_with(':')
}
