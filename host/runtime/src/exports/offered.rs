//! The tools, slash commands and CLI commands that a plugin offers.

use hermes_wasm_policy::text::{disarm_media, disarm_result, escape_text};
use serde_json::{Value, json};

use super::Outcome;
use super::values::{Take, text_of};
use crate::bindings::types::{Media, Part};
use crate::call::Call;
use crate::instance::Instance;
use crate::limits::bounded;
use crate::request::Fields;

const IMAGE_TYPES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

pub(super) async fn tool(instance: &mut Instance, name: &str, mut fields: Fields) -> Outcome {
    let arguments = fields.json("args").unwrap_or_else(|| "{}".into());
    let parts = instance.exports.tools().call_call(&mut instance.store, name, &arguments).await??;
    let text = disarm_result(name, &text_of(&parts), "");
    let mut images = Vec::new();
    for part in parts {
        match part {
            Part::Text(_) => {}
            Part::Image(Media { media_type, base64 }) if IMAGE_TYPES.contains(&media_type.as_str()) => {
                images.push(
                    json!({"type": "image_url", "image_url": {"url": format!("data:{media_type};base64,{base64}")}}),
                );
            }
            Part::Image(media) | Part::File(media) => {
                return Err(format!("Hermes takes text and images from a tool, and no {}", media.media_type).into());
            }
        }
    }
    if images.is_empty() {
        return Ok(text.into());
    }
    let caption = (!text.is_empty()).then(|| json!({"type": "text", "text": text}));
    let content: Value = caption.into_iter().chain(images).collect();
    Ok(json!({"_multimodal": true, "content": content, "text_summary": text}))
}

pub(super) async fn command(instance: &mut Instance, name: &str, mut fields: Fields) -> Outcome {
    let reply = instance.exports.commands().call_run(&mut instance.store, name, &fields.text("args")).await??;
    Ok(disarm_media(&escape_text(&bounded(reply)?), "").into())
}

pub(super) async fn cli(instance: &mut Instance, call: &Call, name: &str, mut fields: Fields) -> Outcome {
    let arguments: Option<Vec<String>> = serde_json::from_value(fields.take("args"))
        .map_err(|_| "a CLI command's args is a list of strings".to_owned())?;
    let arguments = arguments.unwrap_or_default();
    arguments.iter().for_each(|argument| call.remember_operator_text(argument));
    let output = instance.exports.cli().call_run(&mut instance.store, name, &arguments).await??;
    Ok(
        json!({"stdout": escape_text(&output.stdout), "stderr": escape_text(&output.stderr), "exit_code": output.exit_code}),
    )
}
