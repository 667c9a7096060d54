//! Makes text from commands and servers safe to show and to store.

use hermes_plugin::text::{counted, mask_keys};
use jiff::Timestamp;

use crate::redact::redact;

/// One line of at most `limit` characters, in which control and invisible characters are spelled out.
pub fn clean(text: &str, limit: usize) -> String {
    let mut characters = text.trim().chars();
    let mut line = String::new();
    for character in characters.by_ref().take(limit) {
        match character {
            '"' | '\'' | '\\' => line.push(character),
            _ => line.extend(character.escape_debug()),
        }
    }
    line.extend(characters.next().map(|_| '…'));
    line
}

/// [`clean`], with secrets hidden.
pub fn shown(text: &str, limit: usize) -> String {
    clean(&mask_keys(&redact(text, limit * 4)), limit)
}

/// The time since `then`: in minutes, in hours below 48, and then in days.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    let minutes = now.duration_since(then).as_mins().max(0);
    let (number, unit) = match minutes {
        0..60 => (minutes, "minute"),
        60..2880 => (minutes / 60, "hour"),
        _ => (minutes / 1440, "day"),
    };
    counted(number, unit)
}

/// `word` as a shell would need it.
pub fn quote(word: &str) -> String {
    if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./_-~=@:+".contains(&byte)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
