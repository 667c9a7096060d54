//! `hermes ai-memory status`. The host answers the other subcommands.

use std::fmt::Write;

use hermes_plugin::state::DURABLE;
use hermes_plugin::{Output, Result, context, settings};
use serde::Deserialize;

use super::outbox;
use super::server;
use super::session::Session;
use crate::logic::scope::Scope;

const USAGE: &str = "usage: hermes ai-memory status | config | config-set KEY VALUE | link | update";
const LAST_SCOPES: &str = "last-scope/1/";

#[derive(Deserialize)]
struct Status {
    version: String,
    counts: Counts,
}

#[derive(Deserialize)]
struct Counts {
    pages_latest: u64,
    sessions: u64,
    observations: u64,
}

/// A variable that only one shell exports puts its sessions in another project than the gateway's. `status` shows it.
pub fn note_scope(scope: &Scope) -> Result<()> {
    let Some(platform) = context::platform() else { return Ok(()) };
    DURABLE.update(&format!("{LAST_SCOPES}{platform}"), |last| Ok(last.replace(scope.clone()))).map(drop)
}

pub fn command(_name: &str, arguments: Vec<String>) -> Result<Output> {
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [] | ["status"] => status(),
        ["--help" | "-h"] => Ok(Output::line(USAGE, 0)),
        _ => Ok(Output::error(USAGE, 2)),
    }
}

fn status() -> Result<Output> {
    let status = server::status().and_then(|answer| server::parse::<Status>(&answer));
    let mut text = match &status {
        Ok(Status { version, counts: Counts { pages_latest, sessions, observations } }) => format!(
            "ai-memory server: reachable\n  version: {version}\n  pages: {pages_latest}\n  sessions: {sessions}\n  \
             observations: {observations}"
        ),
        Err(error) => format!("ai-memory server: unreachable ({error:#})"),
    };
    if let Some(url) = settings::get::<Option<String>>("server_url")? {
        write!(text, "\n  url: {url}")?;
    }
    let here = Session::current()?.scope;
    write!(text, "\n  project here: {here}")?;
    for key in DURABLE.keys(LAST_SCOPES)? {
        if let Some(last) = DURABLE.get::<Scope>(&key)?.filter(|last| *last != here) {
            write!(text, "\n  project of the last {} session: {last}", &key[LAST_SCOPES.len()..])?;
        }
    }
    write!(text, "\n  waiting to be sent: {}", outbox::len()?)?;
    Ok(Output::line(text, status.is_err().into()))
}
