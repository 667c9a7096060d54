//! The deliveries of one link that have not started a turn yet.
//!
//! A listener can die between any two steps, so each is stored before the next: a delivery is held; a batch of them
//! is sealed with its key and text; the host starts its turn, once for that key; they are marked as seen; they and
//! the batch are dropped; they are acknowledged. A new listener repeats the sealed batch before anything else.

use std::time::Duration;

use hermes_plugin::inject::{self, Outcome};
use hermes_plugin::state::DURABLE;
use hermes_plugin::{Result, log};
use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::links::{KEPT, LinkId};
use crate::protocol::batch::Batch;
use crate::protocol::delivery::Delivery;
use crate::protocol::digest;

/// How long a delivery that has started a turn is recognised.
pub const REMEMBERED: Duration = Duration::from_secs(7 * 24 * 3600);

/// Further deliveries stay with the server, which hands them out again.
const MOST_HELD: usize = 10_000;

pub struct Inbox {
    link: LinkId,
    /// Each held delivery's place in the order of arrival, by the digest of its id.
    held: IndexMap<String, u64>,
    /// The sealed batch's key, and how many were held then, for as long as Hermes has certainly not been given it.
    unsent: Option<(String, usize)>,
    /// The ids that are due to be acknowledged.
    pub done: Vec<String>,
}

#[derive(Deserialize, Serialize)]
struct Sealed {
    key: String,
    text: Option<String>,
    ids: Vec<String>,
    publications: Vec<String>,
}

impl Inbox {
    pub fn open(link: &LinkId) -> Result<Self> {
        let entry = |key: &String| {
            let mut parts = key.rsplit('/');
            Some((parts.next()?.into(), parts.next()?.parse().ok()?))
        };
        let held = KEPT.keys(&format!("held/{link}/"))?.iter().filter_map(entry).collect();
        let mut inbox = Self { link: link.clone(), held, unsent: None, done: Vec::new() };
        // Its deliveries are dropped only after its turn has started.
        if let Some(sealed) = KEPT.get::<Sealed>(&inbox.sealed_key())?
            && !sealed.ids.iter().any(|id| inbox.held.contains_key(&digest(id)))
        {
            inbox.finish(sealed)?;
        }
        Ok(inbox)
    }

    pub fn waiting(&self) -> usize {
        self.held.len()
    }

    /// Takes a delivery, and says whether it is new.
    pub fn accept(&mut self, delivery: Delivery) -> Result<bool> {
        let name = digest(&delivery.id);
        if self.held.contains_key(&name) {
            return Ok(false);
        }
        if self.is_seen(&delivery)? {
            if !self.done.contains(&delivery.id) {
                self.done.push(delivery.id);
            }
            return Ok(false);
        }
        if self.held.len() >= MOST_HELD {
            log::warning(format_args!("{MOST_HELD} messages wait for one chat, so more are left with the server"));
            return Ok(false);
        }
        let place = self.held.last().map_or(0, |(_, place)| place + 1);
        if let Err(error) = KEPT.set(&self.held_key(&name, place), &delivery) {
            log::warning(format_args!("a message is left with the server, since it cannot be stored: {error:#}"));
            return Ok(false);
        }
        self.held.insert(name, place);
        Ok(true)
    }

    /// Offers the oldest deliveries to the chat.
    pub fn offer(&mut self, chat: &str) -> Result<Outcome> {
        let sealed = self.seal()?;
        let unsent = self.unsent.take();
        let outcome = match &sealed.text {
            Some(text) => inject::send(chat, text, &sealed.key)?,
            None => Outcome::Started,
        };
        match outcome {
            Outcome::Started => self.finish(sealed)?,
            Outcome::Busy | Outcome::NotAllowed => self.unsent = unsent,
            Outcome::Queued | Outcome::NoRoute => {}
        }
        Ok(outcome)
    }

    /// The batch to offer. Later arrivals join it only while it is unsent, or its turn could start twice.
    fn seal(&mut self) -> Result<Sealed> {
        if let Some(sealed) = KEPT.get::<Sealed>(&self.sealed_key())?
            && !self.unsent.as_ref().is_some_and(|(key, held)| *key == sealed.key && *held < self.held.len())
        {
            return Ok(sealed);
        }
        let mut batch = Batch::default();
        let mut missing = Vec::new();
        for (name, place) in &self.held {
            let Some(delivery) = KEPT.get(&self.held_key(name, *place))? else {
                missing.push(name.clone());
                continue;
            };
            let repeat = self.is_seen(&delivery)?;
            if !batch.add(delivery, repeat) {
                break;
            }
        }
        self.held.retain(|name, _| !missing.contains(name));
        let sealed = Sealed { key: batch.key(), text: batch.text(), ids: batch.ids, publications: batch.publications };
        KEPT.set(&self.sealed_key(), &sealed)?;
        self.unsent = Some((sealed.key.clone(), self.held.len()));
        Ok(sealed)
    }

    fn finish(&mut self, sealed: Sealed) -> Result<()> {
        for mark in sealed.ids.iter().chain(&sealed.publications) {
            remember(&self.link, mark, REMEMBERED)?;
        }
        for name in sealed.ids.iter().map(|id| digest(id)) {
            if let Some(place) = self.held.shift_remove(&name) {
                KEPT.delete(&self.held_key(&name, place))?;
            }
        }
        KEPT.delete(&self.sealed_key())?;
        self.done.extend(sealed.ids);
        Ok(())
    }

    fn is_seen(&self, delivery: &Delivery) -> Result<bool> {
        let seen = |mark: &str| DURABLE.get::<()>(&seen_key(&self.link, mark)).map(|found| found.is_some());
        Ok(seen(&delivery.id)? || delivery.publication.as_deref().map_or(Ok(false), seen)?)
    }

    fn held_key(&self, name: &str, place: u64) -> String {
        format!("held/{}/{place:020}/{name}", self.link)
    }

    fn sealed_key(&self) -> String {
        format!("sealed/{}", self.link)
    }
}

/// Records that a delivery id or a publication has started a turn.
pub fn remember(link: &LinkId, mark: &str, lifetime: Duration) -> Result<()> {
    DURABLE.expiring(lifetime).set(&seen_key(link, mark), &())
}

/// How many deliveries wait, for those who do not listen.
pub fn count(link: &LinkId) -> Result<usize> {
    Ok(KEPT.keys(&format!("held/{link}/"))?.len())
}

fn seen_key(link: &LinkId, mark: &str) -> String {
    format!("seen/{}", digest(&format!("{link}\n{mark}")))
}
