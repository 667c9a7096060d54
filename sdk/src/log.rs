//! Hermes's log. Lines are labelled with the plugin's name, redacted and rate-limited.

use std::fmt::Display;

use crate::bindings::imports::hermes::plugin::log::{Level, write};

/// Writes a detail.
pub fn debug(message: impl Display) {
    write(Level::Debug, &message.to_string());
}

/// Writes what was done.
pub fn info(message: impl Display) {
    write(Level::Info, &message.to_string());
}

/// Writes what the operator should look at.
pub fn warning(message: impl Display) {
    write(Level::Warning, &message.to_string());
}

/// Writes a failure.
pub fn error(message: impl Display) {
    write(Level::Error, &message.to_string());
}
