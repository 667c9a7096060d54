//! Conversions that several exports share. A field that was not sent reads as empty.

use serde_json::Value;

use crate::bindings::types::{self, Argument, Media, Part, ToolCall, Turn};
use crate::request::Fields;

/// Takes typed values out of a call's fields.
pub(super) trait Take {
    fn take(&mut self, name: &str) -> Value;

    fn optional_text(&mut self, name: &str) -> Option<String> {
        match self.take(name) {
            Value::Null => None,
            Value::String(text) => Some(text),
            other => Some(other.to_string()),
        }
    }

    fn text(&mut self, name: &str) -> String {
        self.optional_text(name).unwrap_or_default()
    }

    fn flag(&mut self, name: &str) -> bool {
        self.take(name) == true
    }

    fn number<T: TryFrom<i64>>(&mut self, name: &str) -> Option<T> {
        self.take(name).as_i64()?.try_into().ok()
    }

    fn json(&mut self, name: &str) -> Option<String> {
        Some(self.take(name)).filter(|value| !value.is_null()).map(|value| value.to_string())
    }

    fn parts(&mut self, name: &str) -> Vec<Part> {
        parts(self.take(name))
    }

    fn tool_call(&mut self) -> ToolCall {
        let arguments = if let Value::Object(arguments) = self.take("args") { arguments } else { Fields::new() };
        let argument = |(name, value)| match value {
            Value::String(text) => Argument { name, value: types::Value::Text(text) },
            other => Argument { name, value: types::Value::Json(other.to_string()) },
        };
        ToolCall { tool: self.text("tool_name"), arguments: arguments.into_iter().map(argument).collect() }
    }

    fn turn(&mut self) -> Turn {
        let first = self.take("is_first_turn").as_bool();
        Turn { message: self.parts("user_message"), history: self.json("conversation_history"), first }
    }
}

impl Take for Fields {
    fn take(&mut self, name: &str) -> Value {
        self.get_mut(name).map(Value::take).unwrap_or_default()
    }
}

/// Hermes has a message or result as a string, a list of OpenAI-style parts, or such a list in an envelope.
fn parts(value: Value) -> Vec<Part> {
    match value {
        Value::Null => Vec::new(),
        Value::String(text) => vec![Part::Text(text)],
        Value::Array(items) => items.into_iter().map(part).collect(),
        mut envelope if envelope["_multimodal"] == true => parts(envelope["content"].take()),
        other => vec![Part::Text(other.to_string())],
    }
}

fn part(item: Value) -> Part {
    let url = item["image_url"]["url"].as_str().or(item["image_url"].as_str());
    let inline = url.and_then(|url| url.strip_prefix("data:")?.split_once(";base64,"));
    match (inline, item["text"].as_str().or(item.as_str()).or(url)) {
        (Some((media_type, base64)), _) => Part::Image(Media { media_type: media_type.into(), base64: base64.into() }),
        (None, Some(text)) => Part::Text(text.into()),
        (None, None) => Part::Text(item.to_string()),
    }
}

/// The text parts, a line each.
pub(super) fn text_of(parts: &[Part]) -> String {
    let texts = parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}
