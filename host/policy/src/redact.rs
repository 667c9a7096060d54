//! Finds secrets in text and in streams, in the encodings that an echo usually has, and replaces them.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::{Arc, OnceLock};

use aho_corasick::{AhoCorasick, MatchKind};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;

/// What stands in a secret's place. It needs no escaping in a JSON string or a header.
pub const REPLACEMENT: &str = "[redacted]";

/// A shorter value is no secret, and replacing it would wreck ordinary text.
const MIN_SECRET_BYTES: usize = 4;

/// The punctuation that common percent-encoders leave alone.
const UNESCAPED: [&str; 6] = ["", "-._~", "-._~/", "-._*", "-._", "-._~!*'()"];

/// Replaces a set of secrets. It is cheap to make and to clone.
#[derive(Clone, Default)]
pub struct Redactor(Arc<Secrets>);

#[derive(Default)]
struct Secrets {
    values: Vec<String>,
    search: OnceLock<Search>,
}

struct Search {
    forms: BTreeSet<Vec<u8>>,
    automaton: AhoCorasick,
}

impl Redactor {
    /// A redactor of these values.
    pub fn new(secrets: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let values = secrets.into_iter().map(|secret| secret.as_ref().trim().to_owned());
        let values = values.filter(|secret| secret.len() >= MIN_SECRET_BYTES).collect();
        Self(Arc::new(Secrets { values, search: OnceLock::new() }))
    }

    /// Whether it has nothing to look for.
    pub fn is_empty(&self) -> bool {
        self.0.values.is_empty()
    }

    /// Whether `bytes` holds a secret.
    pub fn finds(&self, bytes: &[u8]) -> bool {
        !self.is_empty() && self.search().automaton.is_match(bytes)
    }

    /// `text` without secrets.
    pub fn text(&self, text: &str) -> String {
        if self.is_empty() { text.into() } else { self.search().automaton.replace_all(text, &self.replacements()) }
    }

    /// `bytes` without secrets.
    pub fn bytes(&self, bytes: &[u8]) -> Vec<u8> {
        self.search().automaton.replace_all_bytes(bytes, &self.replacements())
    }

    /// Starts on a stream, in which a secret may be split between chunks.
    pub fn stream(&self) -> Stream {
        Stream { redactor: self.clone(), held: Vec::new() }
    }

    fn replacements(&self) -> Vec<&'static str> {
        vec![REPLACEMENT; self.search().forms.len()]
    }

    fn search(&self) -> &Search {
        self.0.search.get_or_init(|| {
            let forms: BTreeSet<_> = self.0.values.iter().flat_map(|secret| forms(secret)).collect();
            let automaton = AhoCorasick::builder().match_kind(MatchKind::LeftmostLongest).build(&forms);
            Search { automaton: automaton.expect("secrets are far smaller than the automaton's limits"), forms }
        })
    }
}

impl fmt::Debug for Redactor {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Redactor").finish_non_exhaustive()
    }
}

impl Search {
    /// Where the longest end of `bytes` begins that more bytes could turn into a secret.
    fn undecided_from(&self, bytes: &[u8]) -> usize {
        let start_for = |form: &Vec<u8>| {
            (bytes.len().saturating_sub(form.len() - 1)..bytes.len()).find(|&start| form.starts_with(&bytes[start..]))
        };
        self.forms.iter().filter_map(start_for).min().unwrap_or(bytes.len())
    }
}

/// Redacts a stream. It holds back only what may be the start of a secret, so a line's end passes at once.
///
/// Whoever cuts the chunks and sees what is held back can spell a secret out, letter by letter. Use it only on a
/// stream whose sender knows the secrets already.
pub struct Stream {
    redactor: Redactor,
    held: Vec<u8>,
}

impl Stream {
    /// Takes the next chunk, and gives what is safe to pass on.
    pub fn push(&mut self, chunk: &[u8]) -> Vec<u8> {
        let search = self.redactor.search();
        let bytes = [&self.held, chunk].concat();
        let mut safe = Vec::with_capacity(bytes.len());
        let (mut done, mut undecided) = (0, search.undecided_from(&bytes));
        for found in search.automaton.find_iter(&bytes) {
            if found.start() >= undecided {
                break;
            }
            safe.extend_from_slice(&bytes[done..found.start()]);
            safe.extend_from_slice(REPLACEMENT.as_bytes());
            done = found.end();
            if done > undecided {
                undecided = done + search.undecided_from(&bytes[done..]);
            }
        }
        safe.extend_from_slice(&bytes[done..undecided]);
        self.held = bytes[undecided..].to_vec();
        safe
    }

    /// Gives what was held back, once the stream is complete.
    pub fn finish(self) -> Vec<u8> {
        self.redactor.bytes(&self.held)
    }
}

fn forms(secret: &str) -> impl Iterator<Item = Vec<u8>> {
    let quoted = serde_json::Value::from(secret).to_string();
    let json = &quoted[1..quoted.len() - 1];
    let mut forms = vec![secret.to_owned(), json.to_owned(), json.replace('/', "\\/")];
    for base64 in base64_forms(secret) {
        forms.extend([base64.replace('+', "-").replace('/', "_"), base64]);
    }
    for unescaped in UNESCAPED {
        for escape in [|byte| format!("%{byte:02X}"), |byte| format!("%{byte:02x}")] {
            let encode = |byte: u8| match char::from(byte) {
                plain if plain.is_ascii_alphanumeric() || unescaped.contains(plain) => plain.to_string(),
                _ => escape(byte),
            };
            let encoded: String = secret.bytes().map(encode).collect();
            forms.extend([encoded.replace("%20", "+"), encoded]);
        }
    }
    forms.into_iter().map(String::into_bytes)
}

/// Within a longer text, such as Basic authentication's, a secret has one of three alignments. For each, these are
/// the characters that it alone decides, and the same with the ending that they have where nothing follows.
fn base64_forms(secret: &str) -> impl Iterator<Item = String> {
    (0..3_usize).flat_map(move |offset| {
        let encoded = STANDARD.encode([&[0; 2][..offset], secret.as_bytes()].concat());
        let (start, end) = ((offset * 8).div_ceil(6), (offset + secret.len()) * 8 / 6);
        [&encoded[start..end], encoded[start..].trim_end_matches('='), &encoded[start..]].map(str::to_owned)
    })
}

#[cfg(test)]
mod tests {
    use base64::engine::general_purpose::URL_SAFE_NO_PAD;
    use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn a_complete_event_is_not_held_back() {
        let mut stream = Redactor::new(["data-key-123"]).stream();
        assert_eq!(stream.push(b"data: one\n\n"), b"data: one\n\n");
        assert_eq!(stream.push(b"data: data-k"), b"data: ");
        assert_eq!(stream.push(b"ey-123\n\n"), b"[redacted]\n\n");
    }

    #[test]
    fn values_too_short_to_be_secrets_leave_text_alone() {
        assert_eq!(Redactor::new(["", "1", " on "]).text("1 on 1"), "1 on 1");
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(14),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn rule_14_every_usual_encoding_is_found(
            secret in "[!-~][ -~é]{6,30}[!-~]",
            before in "[a-z:]{0,7}",
            after in "[a-z]{0,4}",
        ) {
            let redactor = Redactor::new([&secret]);
            let whole = format!("{before}{secret}{after}");
            for echo in [
                STANDARD.encode(&whole),
                URL_SAFE_NO_PAD.encode(&whole),
                utf8_percent_encode(&whole, NON_ALPHANUMERIC).to_string(),
                url::form_urlencoded::byte_serialize(whole.as_bytes()).collect(),
                serde_json::json!(whole).to_string(),
                whole,
            ] {
                let redacted = redactor.text(&echo);
                prop_assert!(redacted.contains(REPLACEMENT) && !redactor.finds(redacted.as_bytes()), "{echo}");
            }
            prop_assert_eq!(redactor.text(&before), before);
        }

        #[test]
        fn rule_14_how_a_stream_is_cut_changes_nothing(
            secrets in prop::collection::vec("[ab]{4,7}", 1..4),
            chunks in prop::collection::vec("[ab]{0,9}\n?", 0..12),
        ) {
            let redactor = Redactor::new(&secrets);
            let mut stream = redactor.stream();
            let mut output: Vec<u8> = chunks.iter().flat_map(|chunk| stream.push(chunk.as_bytes())).collect();
            output.extend(stream.finish());
            prop_assert_eq!(output, redactor.text(&chunks.concat()).into_bytes());
        }
    }
}
