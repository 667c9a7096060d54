//! Hides the secrets that a command or script gives away by where they stand.

const HIDDEN: &str = "***";
/// A name is secret if one of its parts ends with one of these.
const SECRET_WORDS: &str = "token secret pass password passwd passphrase pwd key auth authorization \
    credential credentials cookie bearer signature sig otp";

fn is_name(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '_' | '-')
}

fn is_secret(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.split(['_', '-']).any(|part| SECRET_WORDS.split(' ').any(|word| part.ends_with(word)))
}

/// Hides URL credentials and the values of secret names, in about the first `bytes` of the result.
pub fn redact(mut text: &str, bytes: usize) -> String {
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
