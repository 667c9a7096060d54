//! What a plugin may do, decided on plain values. Nothing here does I/O.

pub mod data;
pub mod manifest;
pub mod address;
pub mod files;
pub mod mcp;
pub mod network;
pub mod redact;
pub mod config;
pub mod package;
pub mod text;
pub mod wire;
mod hermes;
pub mod audit;
pub mod diff;
#[cfg(test)]
mod testing;
