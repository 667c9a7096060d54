//! Asks the services about a command's packages, in a few concurrent rounds.

mod indexes;
mod osv;

use std::io::BufReader;
use std::time::{Duration, Instant};

use hermes_plugin::http::{Error, Pending, Request, Response};
use hermes_plugin::state::DURABLE;
use jiff::Timestamp;
use serde::de::DeserializeOwned;

use crate::evidence::{Evidence, Outcome};
use crate::package::Package;
use crate::settings::{Policy, Services};
use crate::text::clean;

/// How many packages are asked about at once.
const WAVE: usize = 32;
const REQUEST_TIME: Duration = Duration::from_secs(6);
/// The indexes must leave time for OSV, whose answer matters most.
const INDEX_TIME: Duration = Duration::from_secs(12);
const TOTAL_TIME: Duration = Duration::from_secs(20);
/// How long a new advisory can go unseen.
const PINNED_LIFETIME: Duration = Duration::from_secs(600);
/// How long a new release can go unseen.
const FLOATING_LIFETIME: Duration = Duration::from_secs(120);
/// Part of each cache key, so that no release reads or overwrites another's entries.
const CACHE_FORMAT: u32 = 1;

/// The look-ups for one command.
pub struct Lookup<'a> {
    services: &'a Services,
    policy: &'a Policy,
    now: Timestamp,
    started: Instant,
}

impl<'a> Lookup<'a> {
    pub fn new(services: &'a Services, policy: &'a Policy, now: Timestamp) -> Self {
        Self { services, policy, now, started: Instant::now() }
    }

    /// The evidence on each package, in order.
    pub fn evidence(&self, packages: &[Package]) -> Vec<Evidence> {
        // The cache only saves time, so its failures are misses.
        let cached: Vec<Option<Evidence>> =
            packages.iter().map(|package| DURABLE.get(&self.key(package)).ok().flatten()).collect();
        let missing: Vec<&Package> =
            packages.iter().zip(&cached).filter(|(_, hit)| hit.is_none()).map(|(package, _)| package).collect();
        let mut fresh: Vec<Evidence> = missing.chunks(WAVE).flat_map(|wave| self.resolve(wave)).collect();
        self.add_advisories(&missing, &mut fresh);
        for (package, evidence) in missing.iter().zip(&fresh) {
            if evidence.failures.is_empty() && matches!(evidence.outcome, Outcome::Found { .. }) {
                let pinned =
                    crate::resolve::Request::new(package, self.now).is_ok_and(|request| request.pinned().is_some());
                let lifetime = if pinned { PINNED_LIFETIME } else { FLOATING_LIFETIME };
                let _ =
                    DURABLE.expiring(lifetime.saturating_sub(self.started.elapsed())).set(&self.key(package), evidence);
            }
        }
        let mut fresh = fresh.into_iter();
        cached.into_iter().filter_map(|hit| hit.or_else(|| fresh.next())).collect()
    }

    /// Holds all that the evidence depends on.
    fn key(&self, package: &Package) -> String {
        let Package { installer, name, spec, preferences, .. } = package;
        let waits = (self.policy.min_age, self.policy.new_package);
        format!(
            "evidence/{CACHE_FORMAT}/{}",
            serde_json::json!([installer, name, spec, preferences, waits, self.services])
        )
    }

    /// Starts a request that must be over by `deadline` after the command's first.
    fn start(&self, request: Request, deadline: Duration) -> Result<Pending, Error> {
        let left = deadline.checked_sub(self.started.elapsed()).ok_or(Error::Timeout)?;
        request.timeout(left.min(REQUEST_TIME)).start()
    }
}

/// Parses a body as it arrives, so that only the fields that are kept take memory.
fn stream_json<T: DeserializeOwned>(response: Response) -> Result<T, Error> {
    serde_json::from_reader(BufReader::with_capacity(64 << 10, response)).map_err(|error| {
        if error.is_io() {
            std::io::Error::from(error).downcast().unwrap_or_else(|other| Error::Failed(other.to_string()))
        } else {
            Error::Unexpected("it is not the documented JSON".into())
        }
    })
}

fn failure(service: &str, error: &Error) -> String {
    format!("{service} failed ({})", clean(&error.to_string(), 120))
}
