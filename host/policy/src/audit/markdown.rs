//! The Disclosure section of a catalog page.

use super::Audit;
use crate::text::escape_line;

impl Audit {
    /// The audit as Markdown, in which nothing that the author wrote is markup.
    pub fn to_markdown(&self) -> String {
        let mut lines = vec!["## Disclosure".to_owned(), String::new()];
        lines.extend([escape(&self.consequences.join(" ")), String::new()]);
        lines.push(format!(
            "hermes-wasm enforces that this is all that {} {} can do:\n",
            escape(&self.name),
            self.version
        ));
        for (topic, facts) in self.facts_by_topic() {
            lines.extend(facts.iter().map(|fact| format!("- **{}:** {}", topic.label(), escape(&fact.text))));
        }
        lines.push(format!("- {}", self.nothing_else()));
        lines.push("\nThe author says, and nothing checks:\n".to_owned());
        lines
            .extend(self.claims.iter().map(|claim| format!("- *{}:* {}", escape(&claim.subject), escape(&claim.text))));
        for (label, remarks) in [("Finding", &self.findings), ("Warning", &self.warnings)] {
            lines.extend(remarks.iter().map(|remark| format!("\n**{label}:** {}", escape(&remark.message))));
        }
        lines.extend(self.notes.iter().map(|note| format!("\nNote: {}.", escape(note))));
        lines.push(format!("\nSHA-256: `{}`\n", self.sha256));
        lines.join("\n")
    }
}

fn escape(text: &str) -> String {
    let text = escape_line(text);
    let mut escaped = String::with_capacity(text.len());
    for (index, c) in text.char_indices() {
        let is_within_word =
            || text[..index].ends_with(char::is_alphanumeric) && text[index + 1..].starts_with(char::is_alphanumeric);
        if "\\`*[]<>&~|${}".contains(c) || (c == '_' && !is_within_word()) {
            escaped.push('\\');
        }
        escaped.push(c);
    }
    escaped
}
