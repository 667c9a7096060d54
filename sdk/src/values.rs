//! Conveniences on the generated types.

use crate::{Argument, Json, Output, Part, Question, ToolCall, Value, Verdict};

impl ToolCall {
    /// A call with the members of a JSON object as its arguments, for tests.
    pub fn new(tool: impl Into<String>, arguments: Json) -> Self {
        let members = arguments.as_object().into_iter().flatten();
        Self { tool: tool.into(), arguments: members.map(|(name, value)| Argument::new(name, value.clone())).collect() }
    }

    /// The argument `name`, if it is a string.
    pub fn text(&self, name: &str) -> Option<&str> {
        match self.value(name)? {
            Value::Text(text) => Some(text),
            Value::Json(_) => None,
        }
    }

    /// The argument `name`, whatever its type.
    pub fn json(&self, name: &str) -> Option<Json> {
        match self.value(name)? {
            Value::Text(text) => Some(text.as_str().into()),
            Value::Json(json) => serde_json::from_str(json).ok(),
        }
    }

    fn value(&self, name: &str) -> Option<&Value> {
        self.arguments.iter().find(|argument| argument.name == name).map(|argument| &argument.value)
    }
}

impl Argument {
    /// An argument with any value.
    pub fn new(name: impl Into<String>, value: impl Into<Json>) -> Self {
        let value = match value.into() {
            Json::String(text) => Value::Text(text),
            other => Value::Json(other.to_string()),
        };
        Self { name: name.into(), value }
    }
}

impl Verdict {
    /// Stops the call, and tells the model why.
    pub fn block(message: impl Into<String>) -> Self {
        Self::Block(message.into())
    }

    /// Lets the user decide. An "always" is remembered under `key`.
    pub fn ask(message: impl Into<String>, key: impl Into<String>) -> Self {
        Self::Ask(Question { message: message.into(), key: key.into() })
    }
}

impl Part {
    /// A result that is one text, such as a JSON value's.
    pub fn only(text: impl ToString) -> Vec<Self> {
        vec![Self::Text(text.to_string())]
    }
}

/// The text parts, a line each.
pub fn text_of(parts: &[Part]) -> String {
    let texts = parts.iter().filter_map(|part| if let Part::Text(text) = part { Some(text.as_str()) } else { None });
    texts.collect::<Vec<_>>().join("\n")
}

impl Output {
    /// Prints `text` as a line, and ends with `exit_code`.
    pub fn line(text: impl std::fmt::Display, exit_code: u8) -> Self {
        Self { stdout: format!("{text}\n"), stderr: String::new(), exit_code }
    }

    /// Prints `text` as a line on standard error, and ends with `exit_code`.
    pub fn error(text: impl std::fmt::Display, exit_code: u8) -> Self {
        Self { stdout: String::new(), stderr: format!("{text}\n"), exit_code }
    }
}
