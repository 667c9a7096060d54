//! Where the current call comes from. Each getter needs its class in the manifest's `sees`.

use crate::bindings::imports::hermes::plugin::context as host;
pub use host::{
    ChatInfo, CheckoutInfo, agent_context, call_id, chat, checkout, injection_key, platform, profile, sender,
    session_id, time_zone, tool_server, turn_id, working_folder,
};

/// The called tool's `{name, description, parameters}` (`tool-schemas`).
pub fn tool_schema() -> Option<crate::Json> {
    serde_json::from_str(&host::tool_schema()?).ok()
}
