//! The ai-memory server's HTTP API. The host adds the token.

use std::time::Duration;

use hermes_plugin::http::{self, Request};
use hermes_plugin::state::{MEMORY, Store};
use hermes_plugin::text::clip;
use hermes_plugin::{Json, Result, ensure, json, settings};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::logic::capture::{Event, Receipt};
use crate::logic::recall::Hit;
use crate::logic::scope::Scope;

/// With the handoff's, within the 7 seconds that the host allows a recall.
pub const READ_TIMEOUT: Duration = Duration::from_secs(4);
const HANDOFF_TIMEOUT: Duration = Duration::from_secs(2);
pub const WRITE_TIMEOUT: Duration = Duration::from_secs(10);

/// After this many failures in a row, nobody is kept waiting for the server until the last one has expired.
const FAILURES_BEFORE_PAUSE: u32 = 3;
const FAILURES: Store = MEMORY.expiring(Duration::from_secs(60));
const FAILURES_KEY: &str = "failures";

const MAX_REASON_CHARS: usize = 300;

/// An answer that is not a success.
#[derive(Debug, thiserror::Error)]
#[error("the server answered {status}: {}{}", self.reason(), self.remedy())]
pub struct Refusal {
    pub status: u16,
    body: String,
}

impl Refusal {
    pub fn of(error: &anyhow::Error) -> Option<&Self> {
        error.downcast_ref()
    }

    /// The server's own words. A proxy, or a server without the route, gives none.
    fn explanation(&self) -> Option<String> {
        Some(serde_json::from_str::<Json>(&self.body).ok()?["error"].as_str()?.into())
    }

    fn reason(&self) -> String {
        clip(self.explanation().as_deref().unwrap_or(&self.body).trim(), MAX_REASON_CHARS)
    }

    fn remedy(&self) -> &'static str {
        if matches!(self.status, 401 | 403) { " (check AI_MEMORY_AUTH_TOKEN)" } else { "" }
    }
}

pub fn is_paused() -> Result<bool> {
    Ok(FAILURES.get::<u32>(FAILURES_KEY)?.unwrap_or(0) >= FAILURES_BEFORE_PAUSE)
}

/// For requests that somebody waits for. Background ones go on, and the first answer ends the pause.
pub fn ensure_not_paused() -> Result<()> {
    ensure!(!is_paused()?, "the ai-memory server is not answering, so requests are paused for up to a minute");
    Ok(())
}

/// Searches one project, or all of them if the operator says so.
pub fn search(query: &str, limit: usize, scope: &Scope, timeout: Duration) -> Result<Vec<Hit>> {
    let mut request = get("/admin/search")?.query("q", query).query("limit", limit);
    if !settings::get::<String>("search_scope")?.eq_ignore_ascii_case("global") {
        request = within(scope, request);
    }
    let hits: Vec<Hit> = unless_absent(send(request, timeout))?.unwrap_or_default();
    Ok(hits.into_iter().map(Hit::unmarked).collect())
}

pub fn status() -> Result<String> {
    send(get("/admin/status")?, READ_TIMEOUT)
}

/// The page's body, which is empty if there is no such page.
pub fn read_page(scope: &Scope, path: &str) -> Result<String> {
    #[derive(Deserialize)]
    struct Page {
        body: String,
    }
    let answer = send(within(scope, get("/admin/read-page")?).query("path", path), READ_TIMEOUT);
    Ok(unless_absent::<Page>(answer)?.map(|page| page.body).unwrap_or_default())
}

pub fn write_page(scope: &Scope, path: &str, body: &str, tags: &[&str]) -> Result<()> {
    let page =
        json!({"workspace": scope.workspace, "project": scope.project, "path": path, "body": body, "tags": tags});
    parse::<Json>(&send(post("/admin/write-page")?.json(&page), WRITE_TIMEOUT)?).map(drop)
}

/// Reading a handoff uses it up.
pub fn take_handoff(scope: &Scope, options: &[(String, String)]) -> Result<String> {
    let request = within(scope, get("/handoff")?.query("agent", "hermes"));
    match send(options.iter().fold(request, |request, (key, value)| request.query(key, value)), HANDOFF_TIMEOUT) {
        Err(error) if Refusal::of(&error).is_some_and(|refusal| refusal.status == 404) => Ok(String::new()),
        answer => Ok(answer?.trim().into()),
    }
}

/// Sends events in order, and says which of them the server has.
pub fn send_events(events: &[&Event]) -> Result<Receipt> {
    let error = match send(post("/hook/batch")?.json(&events), WRITE_TIMEOUT) {
        Ok(answer) => return parse(&answer),
        Err(error) => error,
    };
    match Refusal::of(&error) {
        // A busy server may have taken some.
        Some(Refusal { status: 429, body }) => parse(body).or(Err(error)),
        // An older one takes them one by one.
        Some(Refusal { status: 404 | 405, .. }) => {
            for (index, event) in events.iter().enumerate() {
                match send(post(&event.url)?.json(&event.body), WRITE_TIMEOUT) {
                    Ok(_) => {}
                    Err(error) if index == 0 => return Err(error),
                    Err(_) => return Ok(Receipt::of_first(index)),
                }
            }
            Ok(Receipt::of_first(events.len()))
        }
        _ => Err(error),
    }
}

fn get(path: &str) -> Result<Request> {
    Ok(http::get(settings::get::<String>("server_url")? + path))
}

fn post(path: &str) -> Result<Request> {
    Ok(http::post(settings::get::<String>("server_url")? + path))
}

fn within(scope: &Scope, request: Request) -> Request {
    request.query("workspace", &scope.workspace).query("project", &scope.project)
}

fn send(request: Request, timeout: Duration) -> Result<String> {
    let response = request.header("x-ai-memory-client", "hermes").timeout(timeout).send();
    match response.and_then(|response| Ok((response.status, response.text()?))) {
        Ok((status, body)) => {
            FAILURES.delete(FAILURES_KEY)?;
            if (200..300).contains(&status) { Ok(body) } else { Err(Refusal { status, body }.into()) }
        }
        // A slow server is not a dead one for having missed a short wait.
        Err(http::Error::Timeout) if timeout < HANDOFF_TIMEOUT => Err(http::Error::Timeout.into()),
        Err(error) => {
            FAILURES.update(FAILURES_KEY, |count: &mut Option<u32>| Ok(count.replace(count.unwrap_or(0) + 1)))?;
            Err(error.into())
        }
    }
}

/// A project or page that does not exist yet is no failure.
fn unless_absent<T: DeserializeOwned>(answer: Result<String>) -> Result<Option<T>> {
    let is_absence = |refusal: &Refusal| refusal.status == 404 && refusal.explanation().is_some();
    match answer {
        Err(error) if Refusal::of(&error).is_some_and(is_absence) => Ok(None),
        answer => parse(&answer?).map(Some),
    }
}

pub fn parse<T: DeserializeOwned>(body: &str) -> Result<T> {
    Ok(serde_json::from_str(body).map_err(|error| http::Error::Unexpected(error.to_string()))?)
}
