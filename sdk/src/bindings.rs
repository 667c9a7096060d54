//! Generated bindings. Each export has its own world, so that a plugin exports only what it implements.

#![allow(missing_docs, clippy::undocumented_unsafe_blocks)]

pub mod imports {
    wit_bindgen::generate!({
        path: "../wit",
        world: "imports",
        additional_derives: [PartialEq, Clone],
        generate_unused_types: true,
        with: {
            "hermes:plugin/types@0.1.0/error": crate::error::Error,
            "hermes:plugin/mcp@0.1.0/call-error": crate::error::CallError,
        },
    });
}

macro_rules! export_worlds {
    (with: $with:tt; $($module:ident: $world:tt, $export_macro:tt;)*) => {$(
        pub mod $module {
            wit_bindgen::generate!({
                path: "../wit",
                world: $world,
                additional_derives: [PartialEq, Clone],
                pub_export_macro: true,
                export_macro_name: $export_macro,
                with: $with,
            });
        }
    )*};
}

export_worlds! {
    with: { "hermes:plugin/types@0.1.0": crate::bindings::imports::hermes::plugin::types };
    guard: "with-guard", "export_guard";
    argument_rewriter: "with-argument-rewriter", "export_argument_rewriter";
    result_rewriter: "with-result-rewriter", "export_result_rewriter";
    context_adder: "with-context-adder", "export_context_adder";
    events: "with-events", "export_events";
    observer: "with-observer", "export_observer";
    tools: "with-tools", "export_tools";
    memory_provider: "with-memory-provider", "export_memory_provider";
    computer_provider: "with-computer-provider", "export_computer_provider";
}

export_worlds! {
    with: {};
    terminal_rewriter: "with-terminal-rewriter", "export_terminal_rewriter";
    reply_rewriter: "with-reply-rewriter", "export_reply_rewriter";
    commands: "with-commands", "export_commands";
    cli: "with-cli", "export_cli";
    worker: "with-worker", "export_worker";
}

/// An error with its causes, as the host gets it.
pub fn report<T>(result: crate::Result<T>) -> Result<T, String> {
    result.map_err(|error| format!("{error:#}"))
}

/// Reads JSON from the host as the type that the plugin's function takes.
pub fn parse<T: serde::de::DeserializeOwned>(json: &str) -> Result<T, String> {
    serde_json::from_str(json).map_err(|error| format!("invalid arguments: {error}"))
}
