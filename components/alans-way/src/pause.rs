//! A pause, and the ways to say when it ends.

use hermes_plugin::{Context, Result};
use jiff::civil::{Date, DateTime};
use jiff::tz::TimeZone;
use jiff::{Span, Timestamp, ToSpan};
use serde::{Deserialize, Serialize};

use crate::settings::Hours;

/// Whether check-ins are suspended. A longer pause is the greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Pause {
    /// They run.
    None,
    /// Until this second of the Unix epoch.
    Until(i64),
    /// Until the user resumes them.
    Indefinite,
}

impl Pause {
    /// Reads nothing, `off`, a length (`3h`), a day (`tomorrow`, `monday`, a date) or an ISO time.
    /// A pause until a day ends when that day's active hours begin.
    pub fn parse(text: &str, now: Timestamp, zone: Option<TimeZone>, hours: Hours) -> Result<Self> {
        let lowered = text.trim().to_lowercase();
        let words = ["until ", "for "].iter().find_map(|word| lowered.strip_prefix(word)).unwrap_or(&lowered).trim();
        let local_now = now.to_zoned_datetime(zone.clone().unwrap_or(TimeZone::UTC));
        let end = if words.is_empty() {
            return Ok(Self::None);
        } else if words == "off" {
            return Ok(Self::Indefinite);
        } else if let Ok(instant) = words.parse::<Timestamp>() {
            instant
        } else if let Ok(length) = words.parse::<Span>() {
            local_now.checked_add(length).ok().context("paused_until is too far away; off pauses for good")?.timestamp()
        } else {
            let wall_clock = wall_clock(words, local_now.date(), hours).with_context(|| {
                format!(
                    "paused_until cannot be {text:?}: give off, a length such as 3h or 2 days, tomorrow, a weekday, \
                     or an ISO date or time"
                )
            })?;
            let zone =
                zone.with_context(|| format!("paused_until {text:?} needs a timezone; a length like 3h does not"))?;
            zone.to_timestamp(wall_clock).ok().context("paused_until is too far away; off pauses for good")?
        };
        Ok(Self::Until(end.as_second()))
    }

    /// What is left of it at `now`.
    pub fn remaining(self, now: Timestamp) -> Self {
        if self > Self::Until(now.as_second()) { self } else { Self::None }
    }

    /// As the `paused_until` field has it.
    pub fn written(self, zone: Option<&TimeZone>) -> String {
        match self {
            Self::None => String::new(),
            Self::Indefinite => "off".into(),
            Self::Until(second) => {
                let end = crate::schedule::instant(second).to_zoned_datetime(zone.cloned().unwrap_or(TimeZone::UTC));
                end.strftime(if end.second() == 0 { "%FT%R%:z" } else { "%FT%T%:z" }).to_string()
            }
        }
    }
}

fn wall_clock(words: &str, today: Date, hours: Hours) -> Option<DateTime> {
    let mut coming_week = today.series(1.day()).skip(1).take(7);
    let day = if words == "tomorrow" {
        coming_week.next()?
    } else if words.contains(':') {
        return words.parse().ok();
    } else {
        let named = |day: &Date| ["%A", "%a"].iter().any(|name| day.strftime(name).to_string().to_lowercase() == words);
        coming_week.find(named).or_else(|| words.parse().ok())?
    };
    Some(day.at(hours.start as i8, 0, 0, 0))
}
