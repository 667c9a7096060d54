//! The tool-call guard.

use hermes_wasm_policy::data::Effect;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_policy::text::{disarm_result, escape_line, escape_text};
use serde_json::{Value, json};

use super::Outcome;
use super::values::Take;
use crate::bindings::guest::guard::Verdict;
use crate::instance::Instance;
use crate::limits::{NOTICE_BYTES, clip};
use crate::request::Fields;

pub(super) async fn check(instance: &mut Instance, manifest: &Manifest, mut fields: Fields) -> Outcome {
    let (effect, answer) = match instance.exports.guard().call_check(&mut instance.store, &fields.tool_call()).await?? {
        Verdict::Pass => return Ok(Value::Null),
        Verdict::Block(message) => (Effect::Block, block(manifest, &message)),
        Verdict::Ask(question) => (Effect::Ask, ask(manifest, &question.message, &question.key)),
    };
    if may(manifest, effect) {
        Ok(answer)
    } else {
        Err(format!("it answered {effect}, which its `may` does not list").into())
    }
}

/// The answer for a guard that gave none. Asking instead would not do: `--yolo` and an "always" say yes.
pub fn closed(manifest: &Manifest, cause: &str) -> Value {
    let name = &manifest.name;
    let remedy = format!("Try again, or run `hermes-wasm doctor`; `hermes-wasm disable {name}` turns the guard off.");
    block(manifest, &format!("{name} could not check this call, so it was blocked: {cause}\n{remedy}"))
}

fn may(manifest: &Manifest, effect: Effect) -> bool {
    manifest.hooks["pre_tool_call"].may.contains(&effect)
}

fn block(manifest: &Manifest, message: &str) -> Value {
    json!({"action": "block", "message": signed(manifest, message)})
}

fn ask(manifest: &Manifest, message: &str, key: &str) -> Value {
    json!({"action": "approve", "message": signed(manifest, message), "rule_key": signed_key(manifest, key)})
}

/// A message for a prompt, which starts with the plugin's name and so is never empty: Hermes ignores an empty block.
pub(crate) fn signed(manifest: &Manifest, message: &str) -> String {
    // A block becomes the tool's result, from which Hermes can attach files.
    let message = disarm_result("", &escape_text(&clip(message, NOTICE_BYTES)), "");
    match message.strip_prefix(&manifest.name) {
        Some(rest) if rest.starts_with([' ', ':']) => message,
        _ => format!("{}: {message}", manifest.name),
    }
}

/// Hermes keeps all plugins' "always" answers under one set of keys.
pub(crate) fn signed_key(manifest: &Manifest, key: &str) -> String {
    // Cutting a long key would let one answer stand for two questions.
    let key =
        if key.len() > NOTICE_BYTES { hermes_wasm_policy::package::sha256(key.as_bytes()) } else { escape_line(key) };
    format!("{}:{key}", manifest.name)
}
