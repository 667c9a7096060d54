//! The quick test that lets most commands through without being parsed.

use std::sync::LazyLock;

use super::tools;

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
