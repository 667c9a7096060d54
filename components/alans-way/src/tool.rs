//! The `proactivity` tool, with which the model can make check-ins quieter and never louder.

use hermes_plugin::{Context, Json, Result, bail, ensure, json};

use crate::settings::{CHAT_FLOOR, LEVELS, Settings};
use crate::{Situation, State, status};

/// Answers one call. A refused or invalid one changes nothing.
pub fn call(state: &mut State, arguments: &Json, situation: &Situation) -> Json {
    answer(state, arguments, situation).unwrap_or_else(|error| json!({"ok": false, "error": error.to_string()}))
}

fn answer(state: &mut State, arguments: &Json, situation: &Situation) -> Result<Json> {
    let mut changes = arguments.as_object().context("the arguments must be an object")?.clone();
    let in_bound_chat = state.is_called_from_bound_chat(situation);
    match changes.remove("action").as_ref().and_then(Json::as_str) {
        Some("status") if in_bound_chat => return Ok(status::report(state, situation)),
        Some("status") => return Ok(json!({"ok": true, "bound": state.binding.is_some()})),
        Some("set") => {}
        _ => bail!("action must be status or set"),
    }
    ensure!(in_bound_chat, "check-ins can be changed only from the chat that they are bound to");
    ensure!(changes.values().any(|value| !value.is_null()), "set needs at least one setting");

    let wanted = state.settings.changed(&changes.into(), CHAT_FLOOR, situation)?;
    if let Some(command) = command_that_loosens(&state.settings, &wanted, situation) {
        return Ok(json!({
            "ok": false,
            "error": "Nothing was changed. This could bring check-ins sooner or into quiet hours, which only the user may do.",
            "ask_user_to_send": command,
        }));
    }
    // Naming the zone in effect must not pin it: Hermes's own may change later.
    state.settings = Settings { timezone: state.settings.timezone.take(), ..wanted };
    Ok(status::report(state, situation))
}

/// The user's own command for a change that is not purely quieter.
fn command_that_loosens(current: &Settings, wanted: &Settings, situation: &Situation) -> Option<String> {
    let zone_name = |settings: &Settings| Some(settings.zone(situation)?.iana_name()?.to_owned());
    if wanted.base_minutes < current.base_minutes {
        let shorter = LEVELS.iter().filter(|(_, minutes)| *minutes < current.base_minutes);
        Some(match shorter.min_by_key(|(_, minutes)| (minutes.abs_diff(wanted.base_minutes), *minutes)) {
            Some((level, _)) => format!("/proactivity {level}"),
            None => format!(r#"hermes proactivity set --settings '{{"base_minutes": {}}}'"#, wanted.base_minutes),
        })
    } else if wanted.pause.remaining(situation.now) < current.pause.remaining(situation.now) {
        Some("/proactivity resume".into())
    } else if (0..24).any(|hour| wanted.hours.contains(hour) && !current.hours.contains(hour)) {
        Some(format!("/proactivity hours {}-{}", wanted.hours.start, wanted.hours.end))
    } else if zone_name(wanted) != zone_name(current) {
        Some(format!("/proactivity tz {}", wanted.timezone.as_deref().unwrap_or("auto")))
    } else {
        None
    }
}
