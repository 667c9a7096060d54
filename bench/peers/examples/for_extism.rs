//! The guest for Extism.

use extism_pdk::{FnResult, plugin_fn};

#[plugin_fn]
pub fn check(input: Vec<u8>) -> FnResult<&'static str> {
    Ok(peers::check(&input)?)
}

#[plugin_fn]
pub fn redact(input: Vec<u8>) -> FnResult<&'static str> {
    Ok(peers::redact(&input)?)
}

#[plugin_fn]
pub fn observe(input: Vec<u8>) -> FnResult<&'static str> {
    Ok(peers::observe(&input)?)
}
