//! What is known of each Hermes session.

use std::time::Duration;

use hermes_plugin::state::{MEMORY, Store};
use hermes_plugin::{Result, context, files, log, settings};
use serde::{Deserialize, Serialize};

use super::server;
use crate::logic::marker::Marker;
use crate::logic::scope::{Scope, Sources};

const SESSIONS: Store = MEMORY.expiring(Duration::from_secs(7 * 24 * 3600));

#[derive(Deserialize, Serialize)]
pub struct Session {
    pub id: String,
    pub scope: Scope,
    pub folder: Option<String>,
    /// What the marker asks of the handoff, as query parameters.
    handoff_options: Vec<(String, String)>,
    /// `None` until the server has been asked.
    handoff: Option<String>,
}

/// Whether a person is in this session. Cron jobs and subagents only read.
pub fn is_primary() -> bool {
    context::agent_context().is_none_or(|kind| kind == "primary")
        && !matches!(context::platform().as_deref(), Some("cron" | "subagent"))
}

impl Session {
    /// Begins a session, or resumes one with the settings and the marker as they are now.
    pub fn begin() -> Result<Self> {
        Self::resolve(Self::stored(context::session_id())?.and_then(|earlier| earlier.handoff))?.saved()
    }

    /// The session of this call. One that has not begun has been switched to, and that event is still queued.
    pub fn current() -> Result<Self> {
        Self::stored(context::session_id())?.map_or_else(|| Self::resolve(Some(String::new())), Ok)
    }

    /// Takes over from another session. A fresh start gets no handoff: it would be that of the session just left.
    pub fn switch(previous: Option<String>, reset: bool) -> Result<()> {
        let handoff = if reset { Some(String::new()) } else { Self::stored(previous)?.and_then(|left| left.handoff) };
        Self::resolve(handoff)?.saved().map(drop)
    }

    fn resolve(handoff: Option<String>) -> Result<Self> {
        let markers = files::read("marker")?;
        let sources = Sources {
            workspace: settings::get("workspace")?,
            project: settings::get("project")?,
            marker: Marker::nearest(markers.iter().map(|file| file.contents.as_slice())),
            folder: context::working_folder(),
            checkout: context::checkout(),
            profile: context::profile(),
        };
        Ok(Self {
            id: context::session_id().unwrap_or_default(),
            scope: sources.resolve(),
            folder: sources.folder,
            handoff_options: sources.marker.as_ref().map(handoff_options).unwrap_or_default(),
            handoff,
        })
    }

    /// Asks the server once, and only now: a resumed session keeps its system prompt, and would waste the handoff.
    pub fn handoff(mut self) -> Result<String> {
        if !is_primary() {
            return Ok(String::new());
        }
        if self.handoff.is_none() {
            let mut options = vec![("session_id".into(), self.id.clone())];
            options.extend(self.folder.clone().map(|folder| ("cwd".into(), folder)));
            options.extend_from_slice(&self.handoff_options);
            let answer = server::ensure_not_paused().and_then(|()| server::take_handoff(&self.scope, &options));
            let answer = answer.inspect_err(|error| log::warning(format_args!("no handoff: {error:#}")));
            self.handoff = Some(answer.unwrap_or_default());
            self = self.saved()?;
        }
        Ok(self.handoff.unwrap_or_default())
    }

    fn stored(id: Option<String>) -> Result<Option<Self>> {
        SESSIONS.get(&key(&id.unwrap_or_default()))
    }

    fn saved(self) -> Result<Self> {
        SESSIONS.set(&key(&self.id), &self)?;
        Ok(self)
    }
}

fn key(session_id: &str) -> String {
    format!("session/{session_id}")
}

fn handoff_options(marker: &Marker) -> Vec<(String, String)> {
    let briefing = marker.flag("inject_on_session_start") == Some(true);
    let budget = marker.text("max_chars").filter(|chars| briefing && chars.parse::<u32>().is_ok());
    let options = [
        briefing.then_some(("briefing", "true")),
        budget.map(|chars| ("briefing_budget", chars)),
        (marker.flag("deliver_on_session_start") == Some(false)).then_some(("handoff", "0")),
    ];
    options.into_iter().flatten().map(|(key, value)| (key.into(), value.into())).collect()
}
