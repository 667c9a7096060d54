//! Checks npm and PyPI packages before the agent installs them.
//!
//! [`read`] finds the packages in a command, `lookup` gathers each one's [`evidence`], [`verdict`] judges it and
//! [`report`] words the result. Only `lookup` and `plugin` call the host.

pub mod advisory;
pub mod catalog;
mod code;
mod escapes;
pub mod evidence;
mod history;
pub mod limits;
mod lookup;
pub mod package;
mod plugin;
pub mod read;
mod redact;
pub mod report;
pub mod resolve;
pub mod settings;
mod shell;
pub mod text;
pub mod verdict;
