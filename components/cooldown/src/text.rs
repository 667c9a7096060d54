//! Makes text from commands and servers safe to show and to store.

use jiff::Timestamp;

const HIDDEN: &str = "***";
/// A name is secret if one of its parts ends with one of these.
const SECRET_WORDS: &str = "token secret pass password passwd passphrase pwd key auth authorization \
    credential credentials cookie bearer signature sig otp";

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

/// [`clean`], after [`redact`].
pub fn shown(text: &str, limit: usize) -> String {
    clean(&redact(text, limit * 4), limit)
}

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.split(['_', '-']).any(|part| SECRET_WORDS.split(' ').any(|word| part.ends_with(word)))
}

/// Hides URL credentials and the values of secret names, in about the first `bytes` of the result.
fn redact(mut text: &str, bytes: usize) -> String {
    let mut safe = String::new();
    while !text.is_empty() && safe.len() <= bytes {
        let word = text.find(|character| !is_name(character)).unwrap_or(text.len());
        let (name, rest) = text.split_at(if word == 0 { text.ceil_char_boundary(1) } else { word });
        let (kept, hidden) = secret_after(name, rest, safe.ends_with(':')).unwrap_or_default();
        safe.extend([name, &rest[..kept], if hidden > 0 { HIDDEN } else { "" }]);
        text = &rest[kept + hidden..];
    }
    safe
}

/// How many bytes after `name` come before a secret, and how long that is.
fn secret_after(name: &str, rest: &str, after_colon: bool) -> Option<(usize, usize)> {
    if let Some(url) = rest.strip_prefix("://") {
        let authority = url.split(|c: char| c.is_whitespace() || c == '/').next()?;
        return authority.rfind('@').filter(|at| &authority[..*at] != "git").map(|at| ("://".len(), at));
    }
    let user = matches!(name, "-u" | "--user")
        && rest.split_whitespace().next().is_some_and(|value| value.contains(':') && !value.contains("://"));
    if !user && !is_secret(name) {
        return None;
    }
    // `NAME=value`, `"name": "value"`, `--name value`, npm's `:_authToken value` and `Bearer value`.
    let unquoted = rest.trim_start_matches(['"', '\'', ']']).trim_start_matches(' ');
    let value = match unquoted.strip_prefix(['=', ':']) {
        // `keyring==1.0` and `next-auth@npm:x` are packages.
        Some(value) if !value.starts_with('=') => value.trim_start_matches(' '),
        None if name.starts_with("--") || user || after_colon || name.eq_ignore_ascii_case("bearer") => {
            rest.strip_prefix(' ')?
        }
        _ => return None,
    };
    let scheme = ["Bearer ", "Basic ", "token "].iter().find_map(|scheme| value.strip_prefix(scheme));
    let value = scheme.unwrap_or(value);
    Some((rest.len() - value.len(), word_length(value)))
}

/// The length of a shell word. A quote that never closes belongs to the text around it.
fn word_length(text: &str) -> usize {
    let mut length = 0;
    while let Some(character) = text[length..].chars().next() {
        let after = &text[length + character.len_utf8()..];
        length += match character {
            '"' | '\'' if length == 0 => after.find(character).map_or(text.len(), |end| end + 2),
            '\\' => 1 + after.chars().next().map_or(0, char::len_utf8),
            '"' | '\'' if !after.starts_with(is_name) => break,
            _ if character.is_whitespace() || matches!(character, ';' | '&' | '|') => break,
            _ => character.len_utf8(),
        };
    }
    length
}

/// `1 day`, `2.5 days`.
pub fn count(number: f64, unit: &str) -> String {
    format!("{number} {unit}{}", if number == 1.0 { "" } else { "s" })
}

/// The time since `then`: in minutes, in hours below 48, and then in days.
pub fn age(then: Timestamp, now: Timestamp) -> String {
    let minutes = now.duration_since(then).as_mins().max(0);
    let (number, unit) = match minutes {
        0..60 => (minutes, "minute"),
        60..2880 => (minutes / 60, "hour"),
        _ => (minutes / 1440, "day"),
    };
    count(number as f64, unit)
}

/// `word` as a shell would need it.
pub fn quote(word: &str) -> String {
    if !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"./_-~=@:+".contains(&byte)) {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}
