//! What the Python plugin stored. The bindings here hold session keys, which the host has yet to accept.

use hermes_plugin::{Json, json};

use crate::settings::{OPERATOR_FLOOR, Settings};
use crate::state::{Binding, is_telegram_dm};
use crate::{Situation, State};

/// Version 0.6 stored this zone for everyone who had not chosen one.
const UNCHOSEN_ZONE: &str = "America/Denver";

/// The `idle` value of version 0.7, with its place in the back-off.
pub fn from_0_7(idle: &Json, situation: &Situation) -> State {
    let mut state = State::default();
    let stored = &idle["settings"];
    if !stored.is_null() {
        state.settings = state.settings.changed(stored, OPERATOR_FLOOR, situation).unwrap_or_else(|error| {
            state.last_error = Some(format!("The earlier settings were not imported: {error}."));
            // Damage elsewhere must not end a pause.
            with_valid(&[json!({"paused_until": stored["paused_until"]})], situation)
        });
    }
    let stamps = ["bound_ts", "last_activity_ts", "last_nudge_ts"].map(|name| idle[name].as_f64());
    let latest = stamps.into_iter().flatten().map(|second| second as i64).max();
    state.binding = session_key(idle).map(|chat| Binding {
        chat,
        quiet_since: latest.unwrap_or(i64::MAX).clamp(0, situation.now.as_second()),
        unanswered: idle["nudges"].as_u64().map_or(0, |count| count.try_into().unwrap_or(u32::MAX)),
    });
    state.last_result = idle["last_result"].as_str().map(String::from);
    state
}

/// The policy of version 0.6, as a fresh binding. Without a chat nothing is imported.
pub fn from_0_6(policy: &Json, situation: &Situation) -> State {
    let mut state = State::default();
    let Some(chat) = session_key(policy) else { return state };
    state.bind(chat, situation.now);

    let mut changes = vec![match (&policy["quiet_start"], &policy["quiet_end"]) {
        (start, end) if start.is_u64() && start == end => json!({"active_start": 0, "active_end": 24}),
        (start, end) => json!({"active_start": end, "active_end": start}),
    }];
    if policy["enabled"] == false {
        changes.push(json!({"paused_until": "off"}));
    }
    if policy["timezone"] == UNCHOSEN_ZONE {
        state.last_error =
            Some(format!("{UNCHOSEN_ZONE} was not imported, since version 0.6 assumed it for everyone."));
    } else {
        changes.push(json!({"timezone": policy["timezone"]}));
    }
    state.settings = with_valid(&changes, situation);
    state
}

fn session_key(stored: &Json) -> Option<String> {
    stored["session_key"].as_str().filter(|key| is_telegram_dm(key)).map(String::from)
}

/// The defaults, with those of the changes that are valid.
fn with_valid(changes: &[Json], situation: &Situation) -> Settings {
    let apply = |settings: Settings, change| settings.changed(change, OPERATOR_FLOOR, situation).unwrap_or(settings);
    changes.iter().fold(Settings::default(), apply)
}
