//! When the next check-in is due.

use std::iter::successors;

use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};

use crate::pause::Pause;
use crate::settings::Hours;
use crate::state::Binding;
use crate::{Situation, State};

const LONGEST_WAIT: i64 = 7 * 24 * 3600;
const QUARTER_HOUR: i64 = 15 * 60;

/// A check-in that is already counted, and is yet to be sent.
#[derive(Clone, Debug, PartialEq)]
pub struct Claim {
    /// The binding as it was before.
    pub before: Binding,
    /// The user's local time.
    pub at: ZonedDateTime,
}

impl State {
    /// The first moment from now at which a check-in may be sent. There is none without a chat or a zone, or
    /// during a pause without an end.
    pub fn next_check_in(&self, situation: &Situation) -> Option<ZonedDateTime> {
        let binding = self.binding.as_ref()?;
        let resumes = match self.settings.pause {
            Pause::None => i64::MIN,
            Pause::Until(second) => second,
            Pause::Indefinite => return None,
        };
        let wait = ((i64::from(self.settings.base_minutes) * 60) << binding.unanswered.min(16)).min(LONGEST_WAIT);
        let earliest = binding.quiet_since.saturating_add(wait).max(resumes).max(situation.now.as_second());
        first_active(earliest, self.settings.hours, &self.settings.zone(situation)?)
    }

    /// Counts a check-in if one is due. Counting comes before sending, so that a crash cannot repeat one.
    pub fn claim(&mut self, situation: &Situation) -> Option<Claim> {
        let at = self.next_check_in(situation).filter(|due| due.timestamp() <= situation.now)?;
        let binding = self.binding.as_mut()?;
        let claim = Claim { before: binding.clone(), at };
        *binding = claim.after();
        self.last_result = Some("pending".into());
        Some(claim)
    }

    /// Takes back a claim that could not be sent yet, unless something has happened in the chat since.
    pub fn release(&mut self, claim: &Claim) {
        if self.binding == Some(claim.after()) {
            self.binding = Some(claim.before.clone());
        }
    }
}

impl Claim {
    fn after(&self) -> Binding {
        Binding {
            chat: self.before.chat.clone(),
            quiet_since: self.at.timestamp().as_second(),
            unanswered: self.before.unanswered.saturating_add(1),
        }
    }
}

/// The instant of an epoch second, or the last one that there is.
pub fn instant(second: i64) -> Timestamp {
    Timestamp::from_second(second).unwrap_or(Timestamp::MAX)
}

// Every zone's hours begin on a quarter of a UTC hour. Walking those is right on days that skip or repeat an hour.
fn first_active(from: i64, hours: Hours, zone: &TimeZone) -> Option<ZonedDateTime> {
    successors(Some(from), |second| (second - second.rem_euclid(QUARTER_HOUR)).checked_add(QUARTER_HOUR))
        .map_while(|second| Timestamp::from_second(second).ok())
        .map(|moment| moment.to_zoned_datetime(zone.clone()))
        .find(|local| hours.contains(local.hour() as u16))
}
