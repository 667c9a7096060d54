//! Empties the outbox in a task, so that a hanging server holds up nothing else.

use std::collections::HashSet;
use std::thread::sleep;
use std::time::{Duration, Instant};

use hermes_plugin::state::{DURABLE, MEMORY};
use hermes_plugin::{Context, Result, ensure, log, tasks};

use super::outbox::{self, EDITS, EVENTS};
use super::server::{self, READ_TIMEOUT, Refusal, WRITE_TIMEOUT};
use crate::logic::capture::Event;
use crate::logic::mirror::{self, Edit};

pub const TASK: &str = "deliver";
pub const RETRY_TASK: &str = "retry";

const RETRY_AFTER: Duration = Duration::from_secs(15);
/// Exit waits for queued events but not for tasks, so an event stays this long for the task that it started.
const GRACE: Duration = Duration::from_millis(300);
const GRACE_AT_SESSION_END: Duration = Duration::from_secs(4);
const POLL: Duration = Duration::from_millis(5);

/// The server answers once it has stored them all, which must fit in the timeout.
const BATCH_EVENTS: usize = 32;

/// A page is read, changed and written, so only one Hermes process may be at it.
const MIRROR_LEASE: &str = "mirror-lease";
const EDIT_TIME: Duration = READ_TIMEOUT.saturating_add(WRITE_TIMEOUT).saturating_add(Duration::from_secs(1));

/// Each wish for a delivery takes the next number, and a finished pass records the last one that it had seen.
const REQUESTED: &str = "delivery/requested";
const ATTEMPTED: &str = "delivery/attempted";
const LAST_PROBLEM: &str = "delivery/problem";

/// Starts on whatever an earlier Hermes left.
pub fn resume() -> Result<()> {
    if outbox::len()? > 0 {
        tasks::spawn(TASK, "")?;
    }
    Ok(())
}

/// Starts on what was just put in the outbox.
pub fn start(session_is_over: bool) -> Result<()> {
    let ticket = MEMORY.update(REQUESTED, |last: &mut Option<u64>| Ok(*last.insert(last.unwrap_or(0) + 1)))?;
    let was_idle = tasks::spawn(TASK, "")?;
    let grace = match (session_is_over && !server::is_paused()?, was_idle) {
        (true, _) => GRACE_AT_SESSION_END,
        (false, true) => GRACE,
        (false, false) => Duration::ZERO,
    };
    let started = Instant::now();
    while started.elapsed() < grace && MEMORY.get::<u64>(ATTEMPTED)? < Some(ticket) {
        sleep(POLL);
    }
    Ok(())
}

/// One pass over the outbox.
pub fn deliver() -> Result<()> {
    let ticket = MEMORY.get::<u64>(REQUESTED)?.unwrap_or(0);
    let problem = send_events().and(send_edits()).err().map(|error| format!("{error:#}"));
    let is_news = MEMORY.update(LAST_PROBLEM, |last| Ok(std::mem::replace(last, problem.clone()) != problem))?;
    if let Some(problem) = problem.as_ref().filter(|_| is_news) {
        log::warning(format_args!("{} kept for later: {problem}", outbox::len()?));
    }
    MEMORY.set(ATTEMPTED, &ticket)?;
    if problem.is_some() {
        tasks::spawn(RETRY_TASK, "")?;
    }
    Ok(())
}

/// A task of its own, so that a new turn need not wait out the pause.
pub fn retry() -> Result<()> {
    sleep(RETRY_AFTER);
    resume()
}

/// An event that the server will not take holds back the rest of its session, and no other session.
fn send_events() -> Result<()> {
    let mut held_back = HashSet::new();
    let mut batch: Vec<(String, Event)> = Vec::new();
    for key in EVENTS.keys()? {
        let Some(event) = EVENTS.get(&key)? else { continue };
        if batch.len() == BATCH_EVENTS || batch.last().is_some_and(|(_, last)| last.session_id() != event.session_id())
        {
            held_back.extend(send_batch(&std::mem::take(&mut batch))?);
        }
        if !held_back.contains(event.session_id()) {
            batch.push((key, event));
        }
    }
    held_back.extend(send_batch(&batch)?);
    ensure!(held_back.is_empty(), "the server did not take every event");
    Ok(())
}

/// Gives the batch's session if some of it was not taken.
fn send_batch(batch: &[(String, Event)]) -> Result<Option<String>> {
    if batch.is_empty() {
        return Ok(None);
    }
    let receipt = server::send_events(&batch.iter().map(|(_, event)| event).collect::<Vec<_>>())?;
    let mut held_back = None;
    for (index, (key, event)) in batch.iter().enumerate() {
        if receipt.covers(index) {
            EVENTS.remove(key)?;
        } else {
            held_back = Some(event.session_id().into());
        }
    }
    Ok(held_back)
}

fn send_edits() -> Result<()> {
    for key in EDITS.keys()? {
        let _lease = DURABLE.lease(MIRROR_LEASE, EDIT_TIME)?.context("another Hermes is writing the mirror")?;
        send_edit(&key)?;
    }
    Ok(())
}

fn send_edit(key: &str) -> Result<()> {
    let Some(edit) = EDITS.get(key)? else { return Ok(()) };
    match apply(&edit) {
        // No later attempt would fare better, and Hermes's own memory still has the entry.
        Err(error) if Refusal::of(&error).is_some_and(|refusal| matches!(refusal.status, 400 | 413 | 422)) => {
            log::error(format_args!("cannot mirror to {} in {}: {error:#}", edit.path, edit.scope));
        }
        outcome => outcome?,
    }
    EDITS.remove(key)
}

fn apply(edit: &Edit) -> Result<()> {
    match edit.apply(&server::read_page(&edit.scope, &edit.path)?) {
        Some(body) => server::write_page(&edit.scope, &edit.path, &body, &mirror::TAGS),
        None => Ok(()),
    }
}
