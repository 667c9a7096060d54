//! The task that sends each check-in when it is due.

use std::time::Duration;

use hermes_plugin::inject::{self, Outcome};
use hermes_plugin::{Result, log};
use jiff::Timestamp;

use super::store::update;
use crate::prompt;
use crate::schedule::Claim;

/// The longest sleep, and so how soon the timer notices a change of settings.
const TICK: Duration = Duration::from_secs(60);

pub fn keep_time(_name: &str, _payload: &str) -> Result<()> {
    loop {
        let (claim, next) = update(|state, situation| (state.claim(situation), state.next_check_in(situation)))?;
        if let Some(claim) = claim {
            check_in(&claim)?;
        }
        let until_next =
            next.map(|next| Timestamp::now().duration_until(next.timestamp()).try_into().unwrap_or_default());
        std::thread::sleep(until_next.unwrap_or(TICK).min(TICK));
    }
}

/// A refusal backs off like an unanswered check-in. A busy chat only postpones it.
fn check_in(claim: &Claim) -> Result<()> {
    let key = format!("check-in-{}", claim.at.timestamp().as_second());
    let outcome = inject::send(&claim.before.chat, &prompt::check_in(claim), &key);
    let result = match &outcome {
        Ok(Outcome::Started | Outcome::Queued) => "accepted".into(),
        Ok(Outcome::Busy) => "postponed: the chat is busy".into(),
        Ok(Outcome::NotAllowed) => "refused: allow_gateway_injection is off".into(),
        Ok(Outcome::NoRoute) => "refused: the gateway cannot reach the chat".into(),
        Err(error) => format!("failed: {error}"),
    };
    update(|state, _| {
        if matches!(outcome, Ok(Outcome::Busy)) {
            state.release(claim);
        }
        state.last_result = Some(result.clone());
    })?;
    log::info(format!("check-in {result}"));
    Ok(())
}
