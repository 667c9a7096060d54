//! `/proactivity`, the user's own controls.

use hermes_plugin::text::first_word;
use hermes_plugin::{Context, Json, Result, bail, ensure, json};

use crate::pause::Pause;
use crate::settings::{CHAT_FLOOR, level_minutes};
use crate::{Situation, State, status};

const USAGE: &str = "Usage: /proactivity [status | less | normal | more | pause [3h | tomorrow | DATE] | resume | \
                     hours START-END | hours all | tz ZONE | bind | unbind]";

/// Answers one command. An invalid one changes nothing.
pub fn run(state: &mut State, line: &str, situation: &Situation) -> String {
    answer(state, line, situation).unwrap_or_else(|error| error.to_string())
}

fn answer(state: &mut State, line: &str, situation: &Situation) -> Result<String> {
    let (verb, rest) = first_word(line);
    let verb = verb.to_lowercase();
    if state.binding.is_some() {
        ensure!(state.is_called_from_bound_chat(situation), "Check-ins are bound to another chat, and are set there.");
    } else {
        ensure!(verb == "bind", "No chat gets check-ins yet. Send /proactivity bind in a direct chat on Telegram.");
    }

    match (verb.as_str(), rest) {
        ("" | "status", "") => return Ok(status::sentence(state, situation)),
        ("bind", "") => {
            let chat = situation.telegram_chat.clone().context("Only a direct chat on Telegram can be bound.")?;
            state.bind(chat, situation.now);
        }
        ("unbind", "") => {
            state.binding = None;
            return Ok("Done. This chat gets no more check-ins. /proactivity bind brings them back.".into());
        }
        _ => {
            let settings = state.settings.changed(&changes(&verb, rest)?, CHAT_FLOOR, situation)?;
            let paused = settings.pause.remaining(situation.now) != Pause::None;
            ensure!(paused || verb != "pause", "That time has passed, so nothing was changed.");
            state.settings = settings;
        }
    }
    state.last_error = None;
    Ok(format!("Done. {}", status::sentence(state, situation)))
}

fn changes(verb: &str, rest: &str) -> Result<Json> {
    Ok(match (verb, rest.to_lowercase().as_str()) {
        (level, "") if level_minutes(level).is_some() => json!({"level": level}),
        ("pause", "") => json!({"paused_until": "off"}),
        ("pause", _) => json!({"paused_until": rest}),
        ("resume", "") => json!({"paused_until": ""}),
        ("hours", "all" | "all day" | "all-day") => json!({"active_start": 0, "active_end": 24}),
        ("hours", range) => {
            // Phones turn a typed hyphen into a dash.
            let (start, end) = range.split_once(['-', '–', '—']).or_else(|| range.split_once(" to ")).context(USAGE)?;
            json!({"active_start": hour(start)?, "active_end": hour(end)?})
        }
        ("tz", "auto") => json!({"timezone": ""}),
        ("tz", zone) if !zone.is_empty() => json!({"timezone": rest}),
        _ => bail!(USAGE),
    })
}

fn hour(text: &str) -> Result<u16> {
    let text = text.trim();
    let complaint = || format!("Hours are whole and on the 24-hour clock, such as 8-22; {text:?} is not.");
    text.strip_suffix(":00").unwrap_or(text).parse().ok().with_context(complaint)
}
