//! The quick tests that let most commands through without being parsed.

use std::sync::LazyLock;

use super::table::{Action, OTHERWISE, named};
use super::tools;

const MAX_PLAIN_BYTES: usize = 4096;

/// The last eight letters of a word, in lower case.
type Letters = u64;

fn push(letters: Letters, letter: u8) -> Letters {
    letters << 8 | Letters::from(letter | 0x20)
}

/// The installers' names, grouped by their last letter.
static NAMES: LazyLock<[Vec<Letters>; 32]> = LazyLock::new(|| {
    let mut names: [Vec<Letters>; 32] = Default::default();
    for name in tools::installer_names() {
        let letters = name.bytes().fold(0, push);
        names[letters as usize % 32].push(letters);
    }
    names
});

/// Whether an installer's name is a word of the text, however it is quoted or escaped.
pub fn mentions_installer(text: &str) -> bool {
    let names = &*NAMES;
    // The current run of letters; the same with quotes ignored (`p"i"p`); and without a first letter that belongs to
    // an escape or an option (`\npip`, `-mpip`).
    let (mut plain, mut joined, mut tail) = (0, 0, 0);
    let mut previous = b' ';
    for byte in text.bytes().chain([b' ']) {
        if byte.is_ascii_alphabetic() {
            (plain, joined) = (push(plain, byte), push(joined, byte));
            tail = if matches!(previous, b'\\' | b'-') { 0 } else { push(tail, byte) };
        } else {
            if names[plain as usize % 32].iter().any(|name| [plain, joined, tail].contains(name)) {
                return true;
            }
            (plain, tail) = (0, 0);
            if !matches!((previous, byte), (_, b'\'' | b'"' | b'\\') | (b'\\', b'\n')) {
                joined = 0;
            }
        }
        previous = byte;
    }
    false
}

/// Whether the command is plain words and separators, in which each installer is given some other job: `npm test`.
pub fn plainly_installs_nothing(command: &str) -> bool {
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b" -_./:=,@>;&|\n".contains(&byte);
    command.len() <= MAX_PLAIN_BYTES
        && command.bytes().all(is_plain)
        && command.split([';', '&', '|', '\n']).all(|part| has_other_subcommand(part) || !mentions_installer(part))
}

fn has_other_subcommand(command: &str) -> bool {
    let mut words = command.split_ascii_whitespace();
    match (words.next().and_then(tools::by_name).map(|tool| tool.command.action), words.next()) {
        (Some(Action::Choose(subcommands)), Some(word)) => {
            word.bytes().all(|byte| byte.is_ascii_lowercase())
                && named(subcommands, word).is_none()
                // `yarn expo install` runs another installer.
                && (named(subcommands, OTHERWISE).is_none() || ![word].into_iter().chain(words).any(mentions_installer))
        }
        _ => false,
    }
}
