//! `/wakeshift`.

use hermes_plugin::state::DURABLE;
use hermes_plugin::text::first_word;
use hermes_plugin::{Result, context, inject};

use super::links::{self, Link};
use super::{PINS, check_format, inbox, inherit, listener};
use crate::protocol::json::quote;
use crate::protocol::note::ALLOW_COMMAND;
use crate::protocol::pins::Pins;

pub fn command(_name: &str, arguments: &str) -> Result<String> {
    check_format()?;
    let (verb, rest) = first_word(arguments);
    match (verb.to_ascii_lowercase().as_str(), rest) {
        ("" | "status", "") => status(),
        ("unpin", server) if !server.is_empty() => unpin(server),
        _ => Ok("Send /wakeshift to see the connected apps, or /wakeshift unpin SERVER to free an MCP server.".into()),
    }
}

fn status() -> Result<String> {
    let links = context::chat().map_or_else(|| Ok(Vec::new()), |chat| links::of_chat(&chat.id))?;
    let mut lines = links.iter().map(describe).collect::<Result<Vec<_>>>()?;
    if lines.is_empty() {
        lines.push("No app is connected to this chat.".into());
    }
    if !inject::allowed() {
        lines.push(format!("Messages wait until you run: {ALLOW_COMMAND}"));
    }
    Ok(lines.join("\n"))
}

fn describe(link: &Link) -> Result<String> {
    let id = link.id();
    let state = match (link.ended, listener::is_running(&id)?) {
        (true, _) => "ended",
        (false, true) => "listening",
        (false, false) => "paused until this chat's next turn",
    };
    Ok(format!("{} through {}: {state}, {} waiting", quote(&link.app), link.issuer, inbox::count(&id)?))
}

fn unpin(server: &str) -> Result<String> {
    inherit::pins()?;
    Ok(match DURABLE.update(PINS, |pins: &mut Option<Pins>| Ok(pins.get_or_insert_default().release(server)))? {
        Some(app) => format!("{server} is no longer pinned to {}. Its next beacon pins it anew.", quote(&app)),
        None => format!("No MCP server named {server} is pinned."),
    })
}
