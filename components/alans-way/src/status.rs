//! The state of the check-ins, for a program and for a person.

use hermes_plugin::text::counted;
use hermes_plugin::{Json, json};
use jiff::ZonedDateTime;
use jiff::tz::TimeZone;

use crate::pause::Pause;
use crate::{Situation, State};

const NO_CHAT: &str =
    "No chat is bound, so there are no check-ins: send /proactivity bind in a direct chat on Telegram.";
const NO_ZONE: &str = "No check-in is sent until the timezone is known: send /proactivity tz with yours, such as \
                       /proactivity tz America/Chicago.";
const NO_INJECTION: &str = "No check-in can be sent until the operator sets \
                            plugins.entries.alans-way.allow_gateway_injection to true in config.yaml.";

/// The status object of the tool and of `hermes proactivity`.
pub fn report(state: &State, situation: &Situation) -> Json {
    let settings = &state.settings;
    let zone = settings.zone(situation);
    let pause = settings.pause.remaining(situation.now);
    json!({
        "ok": true,
        "bound": state.binding.is_some(),
        "settings": {
            "timezone": zone.as_ref().and_then(TimeZone::iana_name).unwrap_or_default(),
            "base_minutes": settings.base_minutes,
            "active_start": settings.hours.start,
            "active_end": settings.hours.end,
            "paused_until": pause.written(zone.as_ref()),
        },
        "level": settings.level(),
        "timezone_known": zone.is_some(),
        "paused": pause != Pause::None,
        // Only the tool asks from the bound chat, and it runs inside a turn.
        "busy": state.is_called_from_bound_chat(situation),
        "in_gateway": situation.telegram_chat.is_some(),
        "nudges_since_reply": state.binding.as_ref().map_or(0, |binding| binding.unanswered),
        "next_check_in": upcoming(state, situation).map(|next| next.strftime("%FT%R%:z").to_string()),
        "last_result": state.last_result,
        "last_error": state.last_error,
        "needs": obstacles(state, situation),
    })
}

/// The status as `/proactivity` says it.
pub fn sentence(state: &State, situation: &Situation) -> String {
    let settings = &state.settings;
    let zone = settings.zone(situation);
    let wait = match i64::from(settings.base_minutes) {
        minutes if minutes % 60 == 0 => counted(minutes / 60, "hour"),
        minutes => counted(minutes, "minute"),
    };
    let place = zone.as_ref().and_then(TimeZone::iana_name).unwrap_or("(timezone not set)");
    let outlook = match settings.pause.remaining(situation.now) {
        Pause::Indefinite => ", paused".into(),
        pause @ Pause::Until(_) => format!(", paused until {}", pause.written(zone.as_ref())),
        Pause::None => upcoming(state, situation).map(|next| next_at(&next, situation)).unwrap_or_default(),
    };
    let summary =
        format!("Check-ins after {wait} of quiet (level {}), {} {place}{outlook}.", settings.level(), settings.hours);
    let mut sentences = vec![summary.as_str()];
    sentences.extend(obstacles(state, situation));
    sentences.extend(state.last_error.as_deref());
    sentences.join(" ")
}

fn upcoming(state: &State, situation: &Situation) -> Option<ZonedDateTime> {
    state.next_check_in(situation).filter(|_| state.settings.pause.remaining(situation.now) == Pause::None)
}

fn obstacles(state: &State, situation: &Situation) -> Vec<&'static str> {
    let checks = [
        (state.binding.is_some(), NO_CHAT),
        (state.settings.zone(situation).is_some(), NO_ZONE),
        (situation.injection_allowed, NO_INJECTION),
    ];
    checks.into_iter().filter(|(met, _)| !met).map(|(_, remedy)| remedy).collect()
}

fn next_at(next: &ZonedDateTime, situation: &Situation) -> String {
    let today = next.time_zone().to_datetime(situation.now).date();
    let day = match (next.date() - today).get_days() {
        0 => "today",
        1 => "tomorrow",
        2..=6 => "on %A",
        _ => "on %B %-d",
    };
    next.strftime(&format!(", next at %-I:%M %p {day}")).to_string()
}
