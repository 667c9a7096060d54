//! What the fixtures `bare-guard` and `idler` do, from JSON to JSON. An empty answer is no opinion.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Result;

#[derive(Deserialize)]
struct ToolCall<'a> {
    #[serde(borrow)]
    args: Arguments<'a>,
}

#[derive(Deserialize)]
struct Arguments<'a> {
    #[serde(borrow)]
    command: Cow<'a, str>,
}

#[derive(Deserialize)]
struct ToolResult<'a> {
    #[serde(borrow)]
    result: Cow<'a, str>,
}

pub fn check(input: &[u8]) -> Result<&'static str> {
    let installs = serde_json::from_slice::<ToolCall>(input)?.args.command.contains("pip install");
    Ok(if installs { r#"{"action": "block", "message": "No installs, please."}"# } else { "" })
}

pub fn redact(input: &[u8]) -> Result<&'static str> {
    let is_secret = serde_json::from_slice::<ToolResult>(input)?.result.contains("password");
    Ok(if is_secret { r#""Redacted.""# } else { "" })
}

pub fn observe(input: &[u8]) -> Result<&'static str> {
    serde_json::from_slice::<serde_json::Value>(input).map(|_| "")
}
