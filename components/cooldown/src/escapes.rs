//! Backslash escapes, which `$'…'`, `printf` and Python strings share.

/// Replaces `\n`, `\x70`, `\160`, `\u0070` and the like. An unknown escape stays as it is.
pub fn unescape(mut text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    while let Some((before, after)) = text.split_once('\\') {
        plain.push_str(before);
        let (character, length) = escape(after).unwrap_or(('\\', 0));
        plain.push(character);
        text = &after[length..];
    }
    plain + text
}

/// The character that the text after a backslash stands for, and how many bytes spell it.
fn escape(text: &str) -> Option<(char, usize)> {
    let (start, most, radix) = match text.bytes().next()? {
        b'n' => return Some(('\n', 1)),
        b't' => return Some(('\t', 1)),
        b'r' => return Some(('\r', 1)),
        same @ (b'\\' | b'\'' | b'"') => return Some((same.into(), 1)),
        b'x' => (1, 2, 16),
        b'u' => (1, 4, 16),
        b'U' => (1, 8, 16),
        _ => (0, 3, 8),
    };
    let end = start + text[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
    Some((char::from_u32(u32::from_str_radix(&text[start..end], radix).ok()?)?, end))
}
