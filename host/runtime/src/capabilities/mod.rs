//! One module for each thing that a guest can import.

pub mod files;
pub mod http;

mod approval;
mod context;
pub(crate) mod inject;
pub(crate) mod log;
pub(crate) mod mcp;
mod secrets;
mod settings;
pub(crate) mod state;
pub(crate) mod tasks;
