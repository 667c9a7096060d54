//! `.env`, in the dialect that Hermes reads.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hermes_wasm_runtime::home::Home;

use crate::atomic::Draft;

const BOM: &[u8] = "\u{feff}".as_bytes();

/// Kept as bytes, since Hermes also reads a Latin-1 file, and other lines must stay as they are.
pub struct EnvFile {
    path: PathBuf,
    bytes: Vec<u8>,
}

impl EnvFile {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.root().join(".env");
        Ok(Self { bytes: super::read_bytes(&path)?.unwrap_or_default(), path })
    }

    /// The last value given to a variable.
    pub fn get(&self, name: &str) -> Option<String> {
        lines(&self.bytes).rev().find_map(|line| assigned(&String::from_utf8_lossy(line), name).map(unquote))
    }

    /// Saves the file with one line for this variable, where its first one was, or with none.
    pub fn save_with(&self, name: &str, value: Option<&str>) -> Result<()> {
        let newline = if self.bytes.windows(2).any(|pair| pair == b"\r\n") { "\r\n" } else { "\n" };
        let mut new_line = value.map(quote).transpose()?.map(|value| format!("{name}={value}{newline}"));
        let (bom, body) = self.bytes.split_at(if self.bytes.starts_with(BOM) { BOM.len() } else { 0 });
        let mut edited = Vec::new();
        for line in lines(body) {
            if assigned(&String::from_utf8_lossy(line), name).is_none() {
                edited.extend(line);
            } else if let Some(new_line) = new_line.take() {
                // Some people also source the file in a shell.
                let export = if line.trim_ascii_start().starts_with(b"export ") { "export " } else { "" };
                edited.extend(export.bytes().chain(new_line.bytes()));
            }
        }
        if let Some(new_line) = new_line {
            if edited.last().is_some_and(|last| !b"\r\n".contains(last)) {
                edited.extend(newline.bytes());
            }
            edited.extend(new_line.bytes());
        }
        if edited == body { Ok(()) } else { Draft::write(&self.path, &[bom, &edited].concat())?.commit() }
    }
}

/// Each line with its ending: LF, CRLF or CR.
fn lines(bytes: &[u8]) -> impl DoubleEndedIterator<Item = &[u8]> {
    bytes.chunk_by(|byte, next| *byte != b'\n' && (*byte != b'\r' || *next == b'\n'))
}

/// What follows the `=`, if the line sets this variable.
fn assigned<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let line = line.trim_start_matches('\u{feff}').trim();
    let (key, value) = line.strip_prefix("export ").unwrap_or(line).split_once('=')?;
    (key.trim() == name).then(|| value.trim())
}

fn unquote(written: &str) -> String {
    let mut characters = written.chars().peekable();
    let Some(quote) = characters.next_if(|first| matches!(first, '"' | '\'')) else {
        let comment = written.match_indices('#').find(|(at, _)| written[..*at].ends_with(char::is_whitespace));
        return written[..comment.map_or(written.len(), |(at, _)| at)].trim_end().to_owned();
    };
    let mut value = String::new();
    while let Some(character) = characters.next() {
        match character {
            '\\' if quote == '"' => value.push(characters.next_if(|next| matches!(next, '"' | '\\')).unwrap_or('\\')),
            _ if character == quote => return value,
            _ => value.push(character),
        }
    }
    written.to_owned()
}

fn quote(value: &str) -> Result<String> {
    let is_one_line = !value.contains(|c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}'));
    ensure!(is_one_line, "the value has a line break or a control character, which .env cannot hold");
    ensure!(!value.contains("${"), "the value holds `${{`, which Hermes would replace with a variable on reading .env");
    Ok(if value.chars().all(|c| c.is_ascii_alphanumeric() || "-_.,:/+=@%".contains(c)) {
        value.to_owned()
    } else if value.contains(['\'', '\\']) {
        format!("\"{}\"", value.replace('\\', r"\\").replace('"', "\\\""))
    } else {
        format!("'{value}'")
    })
}
