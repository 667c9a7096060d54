//! Recall for a turn: what was found in the background since the last one, behind whatever a quick search adds.

use std::time::Duration;

use hermes_plugin::memory::Recollection;
use hermes_plugin::state::{MEMORY, Store};
use hermes_plugin::{Result, log, tasks};
use serde::{Deserialize, Serialize};

use super::server::{self, READ_TIMEOUT};
use super::session::Session;
use crate::logic::recall::{HITS, Hit, query_of, recollect};
use crate::logic::scope::Scope;

pub const TASK: &str = "recall";

/// How long a turn waits for hits on its own message, when those on the previous one are at hand.
const QUICK_SEARCH: Duration = Duration::from_millis(400);

const PREPARED: Store = MEMORY.expiring(Duration::from_secs(3600));

/// A search between two turns.
#[derive(Deserialize, Serialize)]
struct Prepared {
    query: String,
    scope: Scope,
    /// `None` until it is done.
    hits: Option<Vec<Hit>>,
}

pub fn prepare(session: Session, message: &str) -> Result<()> {
    let query = query_of(message);
    if !query.is_empty() && !server::is_paused()? {
        PREPARED.set(&key(&session.id), &Prepared { query, scope: session.scope, hits: None })?;
        tasks::spawn(TASK, &session.id)?;
    }
    Ok(())
}

pub fn search_ahead(session_id: &str) -> Result<()> {
    let key = key(session_id);
    let Some(Prepared { query, scope, hits: None }) = PREPARED.get(&key)? else { return Ok(()) };
    let hits = search(&query, &scope, READ_TIMEOUT);
    PREPARED.update(&key, |prepared: &mut Option<Prepared>| {
        if let Some(prepared) = prepared.as_mut().filter(|prepared| prepared.query == query) {
            prepared.hits.clone_from(&hits);
        }
        Ok(())
    })?;
    log::debug(format_args!("searched ahead: {} hits", hits.map_or(0, |hits| hits.len())));
    Ok(())
}

pub fn recall(session: &Session, message: &str) -> Result<Recollection> {
    let query = query_of(message);
    let (current, earlier) = match PREPARED.update(&key(&session.id), |prepared| Ok(prepared.take()))? {
        Some(Prepared { query: same, hits: Some(hits), .. }) if same == query => (Some(hits), None),
        Some(Prepared { hits: Some(hits), .. }) => (search(&query, &session.scope, QUICK_SEARCH), Some(hits)),
        _ => (search(&query, &session.scope, READ_TIMEOUT), None),
    };
    Ok(recollect([current, earlier].into_iter().flatten().flatten()))
}

/// A turn goes on without recall.
fn search(query: &str, scope: &Scope, timeout: Duration) -> Option<Vec<Hit>> {
    if query.is_empty() {
        return None;
    }
    let report = if timeout == QUICK_SEARCH { log::debug } else { log::warning };
    let hits = server::ensure_not_paused().and_then(|()| server::search(query, HITS, scope, timeout));
    hits.inspect_err(|error| report(format!("recall failed: {error:#}"))).ok()
}

fn key(session_id: &str) -> String {
    format!("prepared/{session_id}")
}
