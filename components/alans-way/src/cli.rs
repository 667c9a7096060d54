//! `hermes proactivity`, the operator's controls.

use hermes_plugin::{Context, Json, Result, bail, ensure, json};
use lexopt::{Arg, ValueExt};

use crate::settings::OPERATOR_FLOOR;
use crate::state::is_telegram_dm;
use crate::{Situation, State};

/// What `--help` prints.
pub const HELP: &str = "\
Usage: hermes proactivity [status|bind|unbind|set] [--session-key KEY] [--timezone ZONE] [--settings JSON]

  --session-key KEY  The chat to bind, such as agent:main:telegram:dm:123. /proactivity bind in the chat needs no key.
  --timezone ZONE    The user's IANA zone, such as America/Chicago.
  --settings JSON    Any of level, base_minutes, active_start, active_end, timezone and paused_until.";

/// One command line.
#[derive(Debug, Default, PartialEq)]
pub struct Request {
    /// Whether it asks for [`HELP`].
    pub help: bool,
    /// The chat to bind: a session key, until the host has exchanged it for its own id.
    pub bind: Option<String>,
    unbind: bool,
    changes: serde_json::Map<String, Json>,
}

impl Request {
    /// Reads the arguments after `hermes proactivity`.
    pub fn parse(arguments: Vec<String>) -> Result<Self> {
        let (mut request, mut verb, mut timezone) = (Self::default(), None, None);
        let mut parser = lexopt::Parser::from_args(arguments);
        while let Some(argument) = parser.next()? {
            match argument {
                Arg::Short('h') | Arg::Long("help") => return Ok(Self { help: true, ..Self::default() }),
                Arg::Long("session-key") => request.bind = Some(parser.value()?.string()?),
                Arg::Long("timezone") => timezone = Some(parser.value()?.string()?),
                Arg::Long("settings") => {
                    let text = parser.value()?.string()?;
                    request.changes = serde_json::from_str(&text).context("--settings must be a JSON object")?;
                }
                Arg::Value(word) if verb.is_none() => verb = Some(word.string()?.to_lowercase()),
                other => bail!(other.unexpected()),
            }
        }
        request.changes.extend(timezone.map(|zone| ("timezone".into(), json!(zone))));

        match verb.as_deref().unwrap_or("status") {
            "bind" => ensure!(
                request.bind.as_deref().is_some_and(is_telegram_dm),
                "bind needs the --session-key of a direct chat on Telegram, such as agent:main:telegram:dm:123; \
                 or send /proactivity bind in that chat"
            ),
            _ if request.bind.is_some() => bail!("--session-key goes with bind"),
            "unbind" => request.unbind = true,
            "set" => ensure!(!request.changes.is_empty(), "set needs --settings or --timezone"),
            "status" => {}
            other => bail!("{other:?} is none of status, bind, unbind and set"),
        }
        Ok(request)
    }

    /// Applies the settings and then the binding, or nothing if a setting is invalid.
    pub fn apply(&self, state: &mut State, situation: &Situation) -> Result<()> {
        state.settings = state.settings.changed(&self.changes.clone().into(), OPERATOR_FLOOR, situation)?;
        if let Some(chat) = &self.bind {
            state.bind(chat.clone(), situation.now);
        } else if self.unbind {
            state.binding = None;
        }
        if *self != Self::default() {
            state.last_error = None;
        }
        Ok(())
    }
}
