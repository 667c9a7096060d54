//! Texts you on Signal when Hermes stops or needs you.
//!
//! The public modules are pure. `events` and `delivery` are the edge to the host.

mod delivery;
mod events;
pub mod notice;
pub mod preview;
pub mod rpc;

use hermes_plugin::{Output, Result};

hermes_plugin::export!(events: events::handle, cli: command);

const USAGE: &str = "usage: hermes signal-notify test [TEXT]";
const TEST_MESSAGE: &str = "✅ Hermes can reach you on Signal";

fn command(_name: &str, arguments: Vec<String>) -> Result<Output> {
    match arguments.split_first() {
        Some((first, words)) if first == "test" => {
            delivery::send(&if words.is_empty() { TEST_MESSAGE.into() } else { words.join(" ") })?;
            Ok(Output::line("Sent.", 0))
        }
        Some((first, _)) if first == "--help" || first == "-h" => Ok(Output::line(USAGE, 0)),
        _ => Ok(Output::error(USAGE, 2)),
    }
}
