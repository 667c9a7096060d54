//! Text from and for people. Nothing here calls the host.

use std::fmt::Display;
use std::sync::LazyLock;

use regex_lite::Regex;

const KEY_SHAPES: [&str; 4] = [
    r"(?s:-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z ]*-----|$))",
    r"\b(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|xai-|pypi-AgE|AIza)[\w-]{16,}",
    r"\b(?:(?:hf|npm|gsk|aim)_[A-Za-z0-9]{16,}|(?:AKIA|ASIA)[A-Z0-9]{16})",
    r"\beyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
];

/// The first `most` characters, and `…` if there were more.
pub fn clip(text: &str, most: usize) -> String {
    text.char_indices().nth(most).map_or_else(|| text.into(), |(end, _)| format!("{}…", &text[..end]))
}

/// Such as `1 day` or `2.5 days`.
pub fn counted(number: impl Display, unit: &str) -> String {
    let number = number.to_string();
    format!("{number} {unit}{}", if number == "1" { "" } else { "s" })
}

/// The first word and the rest, both trimmed: a slash command's verb and its arguments.
pub fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace).map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// `text` with `***` for each private key, JSON Web Token and well-known kind of API key. A password has no shape,
/// and stays.
pub fn mask_keys(text: &str) -> String {
    static KEY: LazyLock<Regex> = LazyLock::new(|| Regex::new(&KEY_SHAPES.join("|")).expect("a valid pattern"));
    // The search is slow, and few texts have a word as long as a key.
    let may_hold_one = text.contains("-----") || text.split_ascii_whitespace().any(|word| word.len() >= 19);
    if may_hold_one { KEY.replace_all(text, "***").into_owned() } else { text.into() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clipping_counts_characters() {
        assert_eq!([0, 2, 3].map(|most| clip("é語a", most)), ["…", "é語…", "é語a"]);
    }

    #[test]
    fn only_one_is_singular() {
        let days = [counted(0, "day"), counted(1, "day"), counted(1.0, "day"), counted(1.5, "day")];
        assert_eq!(days, ["0 days", "1 day", "1 day", "1.5 days"]);
    }

    #[test]
    fn the_first_word_ends_at_any_white_space() {
        assert_eq!(first_word(" pause\u{a0} 2  days\n"), ("pause", "2  days"));
        assert_eq!([first_word("status "), first_word("")], [("status", ""), ("", "")]);
    }

    #[test]
    fn keys_are_masked_down_to_the_shortest() {
        for prefix in ["sk-", "sk-ant-api03-", "ghp_", "xoxb-", "hf_", "AIza", "pypi-AgE", "AKIA"] {
            assert_eq!(mask_keys(&format!("use {prefix}{} now", "X".repeat(16))), "use *** now");
        }
        assert_eq!(mask_keys("eyJhbGciOiJub25lIn0.eyJzdWIiOiIxIn0.c2ln"), "***");
        assert_eq!(mask_keys("-----BEGIN RSA PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY----- ok"), "*** ok");
    }

    #[test]
    fn names_and_hashes_are_no_keys() {
        let text = "task-management-for-everyone pypi-attestations-models 0123456789abcdef0123456789abcdef01234567";
        assert_eq!(mask_keys(text), text);
    }
}
