//! What a plugin may do, decided on plain values. Nothing here does I/O.

pub mod address;
pub mod audit;
pub mod config;
pub mod data;
pub mod diff;
pub mod files;
mod hermes;
pub mod manifest;
pub mod mcp;
pub mod network;
pub mod package;
pub mod redact;
#[cfg(test)]
mod testing;
pub mod text;
pub mod wire;
