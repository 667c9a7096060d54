//! From a message to a search, and from hits to text for the model.

use hermes_plugin::Json;
use hermes_plugin::memory::Recollection;
use serde::{Deserialize, Serialize};

/// How many pages a turn recalls.
pub const HITS: usize = 3;

/// Encoded, it still fits in the 8 KiB that proxies allow a URL.
const MAX_QUERY_BYTES: usize = 2048;

/// A page that a search found.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Hit {
    path: String,
    title: Option<String>,
    #[serde(default)]
    snippet: String,
    #[serde(flatten)]
    rest: serde_json::Map<String, Json>,
}

impl Hit {
    /// Without the server's HTML around each match.
    pub fn unmarked(self) -> Self {
        Self { snippet: self.snippet.replace("<mark>", "").replace("</mark>", ""), ..self }
    }

    fn is_same_page(&self, other: &Self) -> bool {
        self.path == other.path && self.rest.get("id") == other.rest.get("id")
    }
}

/// A message as plain words. Quotes, parentheses and capital operators would make the server demand all of them.
pub fn query_of(message: &str) -> String {
    let mut query = String::new();
    let words = message.split(|letter: char| letter.is_whitespace() || letter.is_control() || "\"()".contains(letter));
    for word in words.filter(|word| !word.is_empty() && !["AND", "OR", "NOT", "NEAR"].contains(word)) {
        if query.len() >= MAX_QUERY_BYTES {
            break;
        }
        query.extend([word, " "]);
    }
    query[..query.floor_char_boundary(MAX_QUERY_BYTES)].trim_end().into()
}

/// The best of `hits`, which are in order, each page once.
pub fn recollect(hits: impl IntoIterator<Item = Hit>) -> Recollection {
    let mut pages: Vec<Hit> = Vec::new();
    for hit in hits {
        if pages.len() < HITS && !pages.iter().any(|page| page.is_same_page(&hit)) {
            pages.push(hit);
        }
    }
    let render = |hit: &Hit| format!("{} ({}): {}", hit.title.as_ref().unwrap_or(&hit.path), hit.path, hit.snippet);
    Recollection { text: pages.iter().map(render).collect::<Vec<_>>().join("\n\n"), count: pages.len() as u32 }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_never_becomes_operator_syntax() {
        assert_eq!(query_of("Fix main() OR \"the build\",\nNOT docs"), "Fix main the build , docs");
        assert_eq!(query_of(" () "), "");
    }

    #[test]
    fn a_long_message_is_cut_between_characters() {
        assert_eq!(query_of(&"語".repeat(5000)), "語".repeat(682));
    }

    #[test]
    fn three_different_pages_are_recalled() {
        let hit = |name: &str| {
            let (title, snippet) = (Some(name.to_uppercase()), "a <mark>b</mark>".into());
            Hit { path: format!("{name}.md"), title, snippet, ..Hit::default() }.unmarked()
        };
        let found = recollect(["x", "y", "x", "z", "w"].map(hit));
        assert_eq!(found.text, "X (x.md): a b\n\nY (y.md): a b\n\nZ (z.md): a b");
        assert_eq!((found.count, recollect([]).text.as_str()), (3, ""));
    }
}
