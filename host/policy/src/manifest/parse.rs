//! From text to a valid manifest, or to an error that names the key and its line.

use std::fmt;

use toml::Spanned;
use toml::de::{DeTable, DeValue, Deserializer};

use super::validate::{Fault, validate};
use super::{FORMAT, Manifest};
use crate::text::escape_line;

/// The largest manifest, skills included.
pub const MAX_BYTES: usize = 1 << 20;

/// Why a manifest is refused.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct ManifestError {
    /// The line, counted from 1.
    pub line: Option<usize>,
    /// The key, such as `hooks.pre_tool_call.sees` or `network[0].url`. Empty where the fault has none.
    pub key: String,
    /// What is wrong.
    pub message: String,
}

impl fmt::Display for ManifestError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(line) = self.line {
            write!(out, "line {line}: ")?;
        }
        if !self.key.is_empty() {
            write!(out, "{}: ", excerpt(&self.key, 200))?;
        }
        out.write_str(&excerpt(&self.message, 1200))
    }
}

fn excerpt(text: &str, most: usize) -> String {
    let end = text.floor_char_boundary(most);
    escape_line(&text[..end]) + if end < text.len() { "…" } else { "" }
}

pub(crate) fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{feff}').replace("\r\n", "\n")
}

impl Manifest {
    /// Reads and validates a manifest.
    pub fn parse(text: &str) -> Result<Self, ManifestError> {
        if text.len() > MAX_BYTES {
            let message = format!("it is larger than the limit of {} MiB", MAX_BYTES >> 20);
            return Err(ManifestError { line: None, key: String::new(), message });
        }
        let text = normalise(text);
        let document = DeTable::parse(&text).map_err(|error| syntax_error(&text, &error))?;
        let places = || Places::of(&text);
        check_format(document.get_ref()).map_err(|fault| places().locate(fault))?;
        let manifest = serde::Deserialize::deserialize(Deserializer::from(document))
            .map_err(|error: toml::de::Error| places().explain(&error))?;
        validate(&manifest).map_err(|fault| places().locate(fault))?;
        Ok(manifest)
    }
}

/// Comes before all else, since a newer format's keys would only be called unknown.
fn check_format(document: &DeTable) -> Result<(), Fault> {
    let written = document.get("format").and_then(|value| value.get_ref().as_integer());
    match written.and_then(|number| u64::from_str_radix(number.as_str(), number.radix()).ok()) {
        Some(format) if format == u64::from(FORMAT) => Ok(()),
        Some(format) if format > u64::from(FORMAT) => Err(Fault::new(
            "format",
            format!("format {format} is newer than this hermes-wasm, which reads format {FORMAT}; update hermes-wasm"),
        )),
        _ => Err(Fault::new(
            "format",
            format!("a manifest starts with the line `format = {FORMAT}`, a number without quotes"),
        )),
    }
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn syntax_error(text: &str, error: &toml::de::Error) -> ManifestError {
    let line = error.span().map(|span| line_at(text, span.start));
    let written = line.and_then(|line| text.lines().nth(line - 1)).unwrap_or_default().trim();
    let hint = match () {
        () if written.contains(['“', '”', '‘', '’']) => "; TOML needs straight quotes",
        () if written.contains('\u{a0}') => "; that line has a no-break space, where TOML needs a plain one",
        () => "",
    };
    let message = format!("{}, in `{}`{hint}", error.message(), &written[..written.floor_char_boundary(100)]);
    ManifestError { line, key: String::new(), message }
}

/// Where each key is written, parents before their children. It is made only once something is wrong.
struct Places<'a> {
    text: &'a str,
    keys: Vec<(String, usize)>,
}

impl<'a> Places<'a> {
    fn of(text: &'a str) -> Self {
        let mut places = Self { text, keys: Vec::new() };
        if let Ok(document) = DeTable::parse(text) {
            places.add_table("", document.get_ref());
        }
        places
    }

    fn add_table(&mut self, prefix: &str, table: &DeTable) {
        for (key, value) in table {
            // Cut, so that a huge key is not copied for each of its children.
            let name = &key.get_ref()[..key.get_ref().floor_char_boundary(100)];
            self.add(format!("{prefix}{name}"), key.span().start, value);
        }
    }

    fn add(&mut self, path: String, start: usize, value: &Spanned<DeValue>) {
        self.keys.push((path.clone(), start));
        match value.get_ref() {
            _ if path.len() > 300 => {}
            DeValue::Table(table) => {
                self.keys.push((path.clone(), value.span().start));
                self.add_table(&format!("{path}."), table);
            }
            DeValue::Array(items) => {
                for (index, item) in items.iter().enumerate().filter(|(_, item)| item.get_ref().is_table()) {
                    self.add(format!("{path}[{index}]"), item.span().start, item);
                }
            }
            _ => {}
        }
    }

    /// A key that is missing gets the line of the table that it belongs in.
    fn locate(&self, fault: Fault) -> ManifestError {
        let holds = |path: &str| {
            fault.key.strip_prefix(path).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[']))
        };
        let place = self.keys.iter().filter(|(path, _)| holds(path)).max_by_key(|(path, _)| path.len());
        ManifestError {
            line: place.map(|(_, start)| line_at(self.text, *start)),
            key: fault.key,
            message: fault.message,
        }
    }

    fn explain(&self, error: &toml::de::Error) -> ManifestError {
        let message = error.message().replace("unknown field", "unknown key").replace("missing field", "missing key");
        let message = message.replace("unknown variant", "unknown value");
        // A key that the top level lacks has an empty span.
        let offset = error.span().filter(|span| !span.is_empty()).map(|span| span.start);
        let place = self.keys.iter().filter(|(_, start)| Some(*start) <= offset).max_by_key(|(_, start)| *start);
        let key = place.map(|(path, _)| path.clone()).unwrap_or_default();
        ManifestError { line: offset.map(|offset| line_at(self.text, offset)), key, message }
    }
}
