//! An issuer's signing keys, and its clock.

use std::time::Duration;

use ed25519_dalek::VerifyingKey;
use hermes_plugin::state::DURABLE;
use hermes_plugin::{Context, Deadline, Result, anyhow};
use serde::{Deserialize, Serialize};

use super::{now, server};
use crate::protocol::beacon::{Keys, Rejection};
use crate::protocol::digest;
use crate::protocol::issuer::Issuer;

/// So that a key that the issuer has withdrawn stops working.
const LIFETIME: Duration = Duration::from_secs(24 * 3600);
/// So that made-up key ids cannot cause a request for every result.
const REFETCH_AFTER_SECONDS: i64 = 10;

#[derive(Deserialize, Serialize)]
struct Cached {
    fetched: i64,
    keys: Keys,
}

pub fn find(issuer: &Issuer, id: &str, deadline: Deadline) -> Result<VerifyingKey> {
    let name = format!("keys/{}", digest(issuer.as_str()));
    if let Some(cached) = DURABLE.get::<Cached>(&name)? {
        match cached.keys.get(id) {
            Some(key) => return Ok(key),
            None if (0..REFETCH_AFTER_SECONDS).contains(&(now() - cached.fetched)) => Err(Rejection::UnknownKey)?,
            None => {}
        }
    }
    let mut failure = anyhow!("there was no time left");
    for () in deadline.tries(server::PAUSES) {
        let found = fetch(issuer, deadline).and_then(|keys| {
            let key = keys.get(id);
            DURABLE.expiring(LIFETIME).set(&name, &Cached { fetched: now(), keys })?;
            key.context("it publishes no such key")
        });
        match found {
            Ok(key) => return Ok(key),
            Err(error) => failure = error,
        }
    }
    Err(failure.context(format!("cannot get the beacon's key from {issuer}")))
}

/// The issuer's own time, in seconds since 1970.
pub fn time_at(issuer: &Issuer, deadline: Deadline) -> Option<i64> {
    let response = server::keys(issuer, deadline).send().ok()?;
    let sent = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(response.header("date")?).ok()?;
    let cached_for: u32 = response.header("age").and_then(|age| age.parse().ok()).unwrap_or(0);
    Some(sent.as_second() + i64::from(cached_for))
}

fn fetch(issuer: &Issuer, deadline: Deadline) -> Result<Keys> {
    Keys::parse(&server::keys(issuer, deadline).send()?.success()?.text()?).context("its answer is no key set")
}
