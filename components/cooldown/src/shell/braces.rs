//! Brace expansion: `@types/{node,react}`.

use crate::limits::Unreadable;

const MAX_WORDS: usize = 4096;
const MAX_WORD_BYTES: usize = 4096;

/// The words that a flat word stands for. Sequences such as `{1..9}` stay as they are.
pub fn expand_braces(word: &str) -> Result<Vec<String>, Unreadable> {
    let mut done = Vec::new();
    let mut pending = vec![word.to_owned()];
    while let Some(word) = pending.pop() {
        match first_list(&word) {
            None => done.push(word),
            Some(_) if word.len() > MAX_WORD_BYTES || done.len() + pending.len() > MAX_WORDS => {
                return Err(Unreadable::TooLarge);
            }
            Some(marks) => {
                let (before, after) = (&word[..marks[0]], &word[marks[marks.len() - 1] + 1..]);
                pending
                    .extend(marks.windows(2).rev().map(|item| [before, &word[item[0] + 1..item[1]], after].concat()));
            }
        }
    }
    Ok(done)
}

/// The positions of the braces and commas of the first list to close.
fn first_list(word: &str) -> Option<Vec<usize>> {
    let mut open: Vec<Vec<usize>> = Vec::new();
    for (position, byte) in word.bytes().enumerate() {
        match (byte, open.last_mut()) {
            (b'{', _) => open.push(vec![position]),
            (b',', Some(marks)) => marks.push(position),
            (b'}', Some(marks)) if marks.len() > 1 => {
                marks.push(position);
                return open.pop();
            }
            (b'}', _) => _ = open.pop(),
            _ => {}
        }
    }
    None
}
