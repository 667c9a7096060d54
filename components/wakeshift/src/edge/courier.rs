//! A listener's work besides reading: starting turns and acknowledging, each when it is due.

use std::thread::sleep;
use std::time::{Duration, Instant};

use hermes_plugin::inject::{self, Outcome};
use hermes_plugin::{Result, ensure, log};

use super::inbox::Inbox;
use super::links::Link;
use super::server;
use crate::protocol::backoff::Backoff;
use crate::protocol::note::ALLOW_COMMAND;

const MOST_ACKNOWLEDGED: usize = 100;

/// The chat has closed, or moved to another process.
#[derive(Debug, thiserror::Error)]
#[error("this process no longer has the chat")]
pub struct ChatLeft;

pub struct Courier {
    pub inbox: Inbox,
    offers: Schedule,
    acknowledgements: Schedule,
    last_complaint: String,
}

/// When something that keeps failing is next tried.
struct Schedule {
    due: Instant,
    backoff: Backoff,
}

impl Schedule {
    fn now(backoff: Backoff) -> Self {
        Self { due: Instant::now(), backoff }
    }

    fn postpone(&mut self) {
        self.due = Instant::now() + self.backoff.pause();
    }

    fn wait(&self) -> Duration {
        self.due.saturating_duration_since(Instant::now())
    }
}

impl Courier {
    pub fn new(inbox: Inbox) -> Self {
        let (offers, acknowledgements) = (Schedule::now(Backoff::CHAT), Schedule::now(Backoff::NETWORK));
        Self { inbox, offers, acknowledgements, last_complaint: String::new() }
    }

    /// Does what is due, and says how long it is until something is due again.
    pub fn attend(&mut self, link: &Link) -> Result<Duration> {
        if self.inbox.waiting() > 0 && self.offers.wait().is_zero() {
            self.offer(link)?;
        }
        while !self.inbox.done.is_empty() && self.acknowledgements.wait().is_zero() {
            let count = self.inbox.done.len().min(MOST_ACKNOWLEDGED);
            if acknowledge(link, &self.inbox.done[..count]) {
                self.inbox.done.drain(..count);
                self.acknowledgements = Schedule::now(Backoff::NETWORK);
            } else {
                self.acknowledgements.postpone();
            }
        }
        let offer = (self.inbox.waiting() > 0).then(|| self.offers.wait());
        let acknowledgement = (!self.inbox.done.is_empty()).then(|| self.acknowledgements.wait());
        Ok(offer.into_iter().chain(acknowledgement).min().unwrap_or(Duration::MAX))
    }

    /// Keeps attending for `time`.
    pub fn rest(&mut self, link: &Link, time: Duration) -> Result<()> {
        self.attend_while(link, time, |_| true)
    }

    /// Keeps attending until no delivery waits, for at most `time`.
    pub fn drain(&mut self, link: &Link, time: Duration) -> Result<()> {
        self.attend_while(link, time, |inbox| inbox.waiting() > 0)
    }

    fn attend_while(&mut self, link: &Link, time: Duration, go_on: impl Fn(&Inbox) -> bool) -> Result<()> {
        let start = Instant::now();
        loop {
            let until_due = self.attend(link)?;
            let left = time.saturating_sub(start.elapsed());
            if left.is_zero() || !go_on(&self.inbox) {
                return Ok(());
            }
            sleep(until_due.min(left));
        }
    }

    fn offer(&mut self, link: &Link) -> Result<()> {
        match self.inbox.offer(&link.chat) {
            Ok(Outcome::Started) => {
                self.offers = Schedule::now(Backoff::CHAT);
                self.last_complaint.clear();
                return Ok(());
            }
            Ok(Outcome::Queued | Outcome::Busy) => {}
            Ok(Outcome::NotAllowed) => self.complain(format!("messages wait until you run: {ALLOW_COMMAND}")),
            Ok(Outcome::NoRoute) => ensure!(inject::reachable(&link.chat), ChatLeft),
            // The stream stays open, since the server counts each new connection against the deliveries.
            Err(error) => self.complain(format!("cannot start a turn yet: {error:#}")),
        }
        self.offers.postpone();
        Ok(())
    }

    fn complain(&mut self, complaint: String) {
        if complaint != self.last_complaint {
            log::warning(&complaint);
            self.last_complaint = complaint;
        }
    }
}

/// Whether the server is done with these ids. No answer here ends the link: after the machine has slept, its token
/// has expired but the stream can still renew it, and the stream also learns if it is over.
fn acknowledge(link: &Link, ids: &[String]) -> bool {
    let Ok(response) = server::acknowledge(link, ids).send() else { return false };
    match server::accepted(response) {
        // Reading the answer frees the connection for the next request.
        Ok(response) => response.bytes().is_ok(),
        // One id that the server refuses must not hold up the others.
        Err(refusal) if refusal.status == 400 => {
            let (first, second) = ids.split_at(ids.len() / 2);
            first.is_empty() || (acknowledge(link, first) && acknowledge(link, second))
        }
        Err(_) => false,
    }
}
