//! Lets connected apps start a turn in a chat. Compatible with Wakeshift.
//!
//! An app's MCP tool returns a signed beacon. The plugin redeems it for a link, listens on that link, and injects what
//! arrives. [`protocol`] decides on plain values; `edge` does the I/O.

mod edge;
pub mod protocol;

hermes_plugin::export!(
    rewrite_result: edge::rewrite_result,
    rewrite_arguments: edge::fill_arguments,
    events: edge::on_turn,
    commands: edge::command,
    worker: edge::work,
);
