//! Keeps a plugin's text as text, in terminals, logs and Hermes's own messages.

mod media;
#[cfg(test)]
mod tests;

pub use self::media::{disarm_media, disarm_result};

/// Before it reads a message, Hermes strips what looks like a terminal's leaked reports, such as `^[[200~`, `01~` and
/// `<1;1;1M`. That could join the halves of a reference. Each has one of these, after nothing but digits.
const DEBRIS: [char; 4] = ['^', '[', '<', '~'];

/// One line in which controls, line breaks and invisible or direction-changing characters are spelled out.
pub fn escape_line(text: &str) -> String {
    escape(text, &[])
}

/// Like [`escape_line`], but keeps line breaks and tabs.
pub fn escape_text(text: &str) -> String {
    escape(&text.replace("\r\n", "\n"), &['\n', '\t'])
}

fn escape(text: &str, kept: &[char]) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if is_hidden(c) && !kept.contains(&c) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// Whether a character can move the cursor, reorder text or carry text that a person does not see. The joiners that
/// emoji and several scripts need are not among them.
pub fn is_hidden(c: char) -> bool {
    c.is_control()
        || matches!(c,
            '\u{061c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2061}'..='\u{2069}'
            | '\u{feff}' | '\u{e0000}'..='\u{e007f}')
}

/// A message for a chat, with nothing in it that Hermes would run or expand: no leading `/command`, `!command` or
/// dropped file, no `@` reference, and no `[Pasted text #1: 1 lines → PATH]`, for which the CLI reads any file.
pub fn disarm_message(text: &str) -> String {
    let text = escape_text(text).replace('→', "→\u{2060}");
    let mut disarmed = String::with_capacity(text.len() + 2);
    if text.trim_start().starts_with(['/', '!', '~', '.', '"', '\'']) || text.trim_start().starts_with("file:") {
        disarmed.push_str("> ");
    }
    for (index, piece) in text.split('@').enumerate() {
        if index > 0 {
            let before = disarmed[disarmed.floor_char_boundary(disarmed.len().saturating_sub(256))..]
                .rsplit(char::is_whitespace)
                .next()
                .unwrap_or_default();
            let is_within_word = before.len() < 256
                && before.ends_with(|c: char| c.is_ascii_alphanumeric() || c == '/')
                && !before.contains(DEBRIS);
            disarmed.push_str(if !is_within_word && is_reference(piece) { "@ " } else { "@" });
        }
        disarmed.push_str(piece);
    }
    disarmed
}

/// Plugins add their own kinds of reference, so any `word:` counts.
fn is_reference(after_at: &str) -> bool {
    let rest = after_at.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-');
    let word = &after_at[..after_at.len() - rest.len()];
    matches!(word.split('-').next(), Some("diff" | "staged"))
        || (!word.is_empty() && rest.starts_with(':'))
        || rest.starts_with(DEBRIS)
}
