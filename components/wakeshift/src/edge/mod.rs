//! What the host calls, and all that asks the host for something.

mod command;
mod connect;
mod courier;
mod inbox;
mod inherit;
mod keys;
mod links;
mod listener;
mod server;

use hermes_plugin::context::{self, ChatInfo};
use hermes_plugin::events::Event;
use hermes_plugin::state::DURABLE;
use hermes_plugin::{Argument, Part, Result, ToolCall, log, settings, text_of};

pub use self::command::command;
use self::links::LinkId;
use crate::protocol::arguments::Takes;
use crate::protocol::issuer::Issuer;
use crate::protocol::note::Note;
use crate::protocol::pins::Pins;
use crate::protocol::result;

/// The version of all that the plugin stores.
const FORMAT: u32 = 1;
const PINS: &str = "pins";

/// Never fails once it has found a beacon, since Hermes would then show the model the result as it was.
pub fn rewrite_result(call: ToolCall, outcome: Vec<Part>) -> Result<Option<Vec<Part>>> {
    let text = text_of(&outcome);
    let Some(stripped) = result::strip(&text) else { return Ok(None) };
    let note = stripped.beacon.as_deref().and_then(|beacon| connect::connect(beacon, &call.tool, &text));
    Ok(Some(Part::only(stripped.render(note.as_ref().map(Note::to_string).as_deref()))))
}

pub fn fill_arguments(call: ToolCall) -> Result<Vec<Argument>> {
    let takes = context::tool_schema().map_or(Takes::Nothing, |schema| Takes::of(&schema));
    let mut filled = Vec::new();
    if takes == Takes::KeyAndHarness {
        filled.push(Argument::new("harness", "hermes"));
    }
    if takes != Takes::Nothing && call.text("session_key").is_none_or(|key| key.trim().is_empty()) {
        match own_session_key() {
            Ok(key) => filled.extend(key.map(|key| Argument::new("session_key", key))),
            Err(error) => log::warning(format_args!("cannot look up this chat's session key: {error:#}")),
        }
    }
    Ok(filled)
}

/// This chat's key for the app that the called server is pinned to, if there is exactly one.
fn own_session_key() -> Result<Option<String>> {
    let (Some(chat), Some(server)) = (current_chat()?, context::tool_server()) else { return Ok(None) };
    inherit::pins()?;
    let pins: Pins = DURABLE.get(PINS)?.unwrap_or_default();
    let links = links::of_chat(&chat.id)?.into_iter().filter(|link| pins.app_of(&server) == Some(&link.app));
    let mut keys: Vec<_> = links.filter_map(|link| link.session_key).collect();
    Ok(keys.pop().filter(|key| keys.iter().all(|other| other == key)))
}

pub fn on_turn(_: Event) -> Result<()> {
    let Some(chat) = current_chat()? else { return Ok(()) };
    links::of_chat(&chat.id)?.iter().try_for_each(listener::resume)
}

pub fn work(task: &str, payload: &str) -> Result<()> {
    check_format()?;
    if task == "listen" {
        return listener::run(&LinkId(payload.into()));
    }
    inherit::api_server_links().unwrap_or_else(inherit::warn);
    links::all()?.iter().try_for_each(listener::resume)
}

/// The calling chat, with whatever connections the Python plugin left it.
fn current_chat() -> Result<Option<ChatInfo>> {
    check_format()?;
    let (Some(chat), Some(session)) = (context::chat(), context::session_id()) else { return Ok(None) };
    if chat.direct {
        inherit::links(&session, &chat.id).unwrap_or_else(inherit::warn);
    }
    Ok(Some(chat))
}

fn check_format() -> Result<()> {
    DURABLE.versioned(FORMAT).update("format", |mark| Ok(mark.replace(()))).map(drop)
}

/// The usable entries of the setting, as it is now.
fn trusted_issuers() -> Result<Vec<Issuer>> {
    let entries = settings::get::<Option<Vec<String>>>("issuers")?.unwrap_or_default();
    let parse = |entry: &String| {
        Issuer::parse(entry).inspect_err(|why| log::warning(format_args!("the issuer {entry} {why}"))).ok()
    };
    Ok(entries.iter().filter_map(parse).collect())
}

fn now() -> i64 {
    jiff::Timestamp::now().as_second()
}
