//! Write a sandboxed Hermes Agent plugin as ordinary Rust functions.
//!
//! ```
//! use hermes_plugin::{Result, ToolCall, Verdict};
//!
//! hermes_plugin::export!(guard: check);
//!
//! fn check(call: ToolCall) -> Result<Verdict> {
//!     match call.text("command") {
//!         Some(command) if command.contains("pip install") => Ok(Verdict::block("No installs, please.")),
//!         _ => Ok(Verdict::Pass),
//!     }
//! }
//!
//! let call = ToolCall::new("terminal", hermes_plugin::json!({"command": "ls"}));
//! assert_eq!(check(call).unwrap(), Verdict::Pass);
//! ```
//!
//! [`export!`] lists the functions that the host can call. The modules, other than [`text`], are what a plugin can ask of
//! the host, and work only inside it: keep logic apart from them, and it tests natively.
//!
//! Instances are disposable, so globals do not last. Keep what must outlive a call in [`state`].

#[doc(hidden)]
pub mod bindings;
mod deadline;
mod error;
mod export;
mod values;

pub mod computer;
pub mod context;
pub mod files;
pub mod http;
pub mod log;
pub mod secrets;
pub mod settings;
pub mod state;
pub mod text;

pub use anyhow::{Context, Result, anyhow, bail, ensure};
pub use bindings::cli::exports::hermes::plugin::cli::Output;
pub use bindings::guard::exports::hermes::plugin::guard::{Question, Verdict};
pub use bindings::imports::hermes::plugin::types::{Argument, Media, Part, ToolCall, Turn, Value};
pub use bindings::terminal_rewriter::exports::hermes::plugin::terminal_rewriter::TerminalRun;
pub use deadline::Deadline;
pub use error::Error;
pub use serde_json::{Value as Json, json};
pub use values::text_of;

/// The turn, session and human-input hooks.
pub mod events {
    pub use crate::bindings::events::exports::hermes::plugin::events::{
        Event, HumanInput, Reply, RequestFailure, TurnEnd,
    };
}

/// Long-term memory for the agent.
pub mod memory {
    pub use crate::bindings::memory_provider::exports::hermes::plugin::memory_provider::{
        Delegation, Exchange, MemoryEvent, MemoryWrite, Recollection,
    };
    use crate::{Part, Result};

    /// A memory provider, for `export!(memory: TYPE)`.
    pub trait Provider {
        /// Begins a session.
        fn initialize() -> Result<()> {
            Ok(())
        }

        /// Text for the system prompt.
        fn system_prompt() -> Result<String> {
            Ok(String::new())
        }

        /// Recalls for the user's message.
        fn recall(message: Vec<Part>) -> Result<Recollection>;

        /// Takes one queued event.
        fn notify(event: MemoryEvent) -> Result<()>;
    }
}

/// Hermes's own approval prompt, for a tool with `approval = true`.
pub mod approval {
    pub use crate::bindings::imports::hermes::plugin::approval::ask;
}

/// Background work, which runs in `export!(worker: FUNCTION)`. A timer is a task that sleeps.
pub mod tasks {
    pub use crate::bindings::imports::hermes::plugin::tasks::{cancel, spawn};
}

/// Starts a turn in a chat.
pub mod inject {
    pub use crate::bindings::imports::hermes::plugin::inject_message::{
        Outcome, allowed, bind, inject as send, reachable,
    };
}
