//! Lets the agent speak first after a silence in one Telegram chat.
//!
//! Only `edge` talks to the host. Every other module works on a [`State`] and a [`Situation`].

pub mod cli;
pub mod command;
mod edge;
pub mod import;
pub mod pause;
pub mod prompt;
pub mod schedule;
pub mod settings;
pub mod state;
pub mod status;
pub mod tool;

pub use state::{Activity, Situation, State};
