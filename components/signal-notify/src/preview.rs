//! Shortens conversation text for a phone, and masks what looks like a key.

use std::sync::LazyLock;

use hermes_plugin::text::mask_keys;
use regex_lite::{Captures, Regex};

const MASK: &str = "***";

/// How far past the limit to read, so that a key that straddles it is seen whole.
const LOOKAHEAD_CHARS: usize = 1024;

/// Secrets that the text before them gives away. What the groups of a match hold stays.
const LABELLED_SECRETS: [&str; 5] = [
    r"(?i)(\bauthorization\W{1,4}(?:bearer|basic|token) |\bbearer )[\w.~+/=-]{16,}",
    r"(://[^\s/:@]*:)[^\s/@]+(@)",
    r#"(\s(?:-u|--user) ["']?[^\s:]+:)[^\s/"'][^\s"']*"#,
    // In a sentence, a short word after a colon is seldom the secret. In a command, any value is.
    r#"(?i)(LABEL["'`*]* ?[=:](?:\*\*)? ?["'`*]*)[^\s"'`]{8,}"#,
    r#"(?i)(LABEL=|--[\w-]*LABEL )(?:"[^"]+"|'[^']+'|[^\s"'`=-][^\s"'`]*)"#,
];
const LABEL: &str = "(?:password|passwd|passphrase|secret|token|(?:api|access|secret|private)[_-]?key)";

static LABELLED: LazyLock<[Regex; 5]> =
    LazyLock::new(|| LABELLED_SECRETS.map(|pattern| compile(&pattern.replace("LABEL", LABEL))));
static LONG_RUN: LazyLock<Regex> = LazyLock::new(|| compile(r"[\w+-]{32,}={0,2}"));

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// `text` on one line, masked, and at most `limit` characters long.
pub fn preview(text: &str, limit: usize) -> String {
    if limit == 0 {
        return String::new();
    }
    let mut line = text.split_whitespace().flat_map(|word| [" ", word]).flat_map(str::chars).skip(1);
    let mut start: String = line.by_ref().take(limit.saturating_add(LOOKAHEAD_CHARS)).collect();
    let has_more = line.next().is_some();
    if has_more && let Some(cut) = start.rfind(' ').filter(|&cut| start[..cut].chars().count() >= limit) {
        // Masks shrink the text, which could bring the first half of a key into view.
        start.truncate(cut);
    }
    let masked = mask(&start);
    if has_more || masked.chars().count() > limit {
        masked.chars().take(limit - 1).chain(['…']).collect()
    } else {
        masked
    }
}

/// `text` without the keys, tokens and passwords that can be told by their shape or label.
pub fn mask(text: &str) -> String {
    let between_groups = format!("${{1}}{MASK}${{2}}");
    let text = LABELLED.iter().fold(mask_keys(text), |text, secret| secret.replace_all(&text, &between_groups).into());
    let replace = |run: &Captures| if looks_random(&run[0]) { MASK.into() } else { run[0].to_owned() };
    LONG_RUN.replace_all(&text, replace).into_owned()
}

/// Long names are words between separators. A key has a long stretch of letters and digits mixed.
fn looks_random(run: &str) -> bool {
    let digits = |piece: &str| piece.bytes().filter(u8::is_ascii_digit).count();
    run.split(['_', '-']).any(|piece| piece.len() >= 16 && (2..piece.len()).contains(&digits(piece)))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn whitespace_collapses_and_the_limit_counts_characters() {
        assert_eq!(preview("  é \n\t ü  ö ", 5), "é ü ö");
        assert_eq!(preview("é ü öö", 5), "é ü …");
        assert_eq!(preview("ab", 1), "…");
        assert_eq!(preview("ab", 0), "");
    }

    #[test]
    fn keys_are_masked() {
        for (text, masked) in [
            ("DB_PASSWORD=hunter2hunter2 is set", "DB_PASSWORD=*** is set"),
            (r#"{"api_key": "not-a-real-key"}"#, r#"{"api_key": "***"}"#),
            ("postgres://app:p4ss!@db.test/main", "postgres://app:***@db.test/main"),
            ("Authorization: Bearer abcdefghijklmnop", "Authorization: Bearer ***"),
            ("API_KEY=sk-xxxxxxxxxxxxxxxxxxxx afterwards", "API_KEY=*** afterwards"),
            ("**Password:** `not-a-real-one`", "**Password:** `***`"),
            ("PGPASSWORD=hunter2 psql", "PGPASSWORD=*** psql"),
            ("login --db-password 'two words' --token abc -v", "login --db-password *** --token *** -v"),
            ("curl -u me:hunter2 https://x.test", "curl -u me:*** https://x.test"),
            ("it is 0123456789abcdef0123456789abcdef", "it is ***"),
            ("secret: -----BEGIN PRIVATE KEY-----\nabc\n-----END PRIVATE KEY----- ok", "secret: *** ok"),
        ] {
            assert_eq!(mask(text), masked);
        }
    }

    #[test]
    fn ordinary_text_stays() {
        for text in [
            "The token expired, so the password must be reset.",
            "See http://localhost:8080/docs and task-management-for-everyone.",
            "test_the_threshold_holds_back_turn_ends_but_never_questions passed at 3f2a9c1",
            "123e4567-e89b-12d3-a456-426614174000",
            "max_iterations_reached(4/4)",
            "pip install --user git+https://x.test/a tiktoken==0.7",
        ] {
            assert_eq!(mask(text), text);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..ProptestConfig::default() })]

        #[test]
        fn a_preview_is_one_line_within_its_limit(text in "(\\PC|\\s){0,200}", limit in 0..100usize) {
            let shown = preview(&text, limit);
            prop_assert!(shown.chars().count() <= limit && !shown.contains(['\n', '\r']));
        }

        #[test]
        fn no_cut_shows_part_of_a_key(lead in 0..60usize, keys in 1..60usize, limit in 1..200usize) {
            let text = "a".repeat(lead) + &" sk-QQQQQQQQQQQQQQQQQQQQQQQQQQQQQQ".repeat(keys);
            prop_assert!(!preview(&text, limit).contains('Q'));
        }
    }
}
