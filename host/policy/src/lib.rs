//! What a plugin may do, decided on plain values. Nothing here does I/O.

pub mod data;
pub mod manifest;
