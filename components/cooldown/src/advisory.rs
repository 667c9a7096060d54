//! Tells malware from an ordinary flaw in an OSV record.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::text::clean;

/// A summary that holds one of these says that the package is malware,
const DECLARATIONS: [&str; 9] = [
    "malware",
    "malicious code",
    "malicious package",
    "malicious version",
    "malicious release",
    "is malicious",
    "are malicious",
    "contains malicious",
    "embedded malicious",
];
/// unless it also holds one of these, which describe what an attacker could do to it.
const FLAWS: [&str; 15] = [
    " via ",
    "allow",
    " through ",
    "vulnerab",
    "bypass",
    "execution",
    "to execute",
    "inject",
    " when ",
    " can ",
    " could ",
    "denial of service",
    "anti-malware",
    "malware scan",
    "malware detect",
];

/// An OSV record. A batch query gives only its id.
#[derive(Debug, Deserialize)]
pub struct Record {
    id: String,
    summary: Option<String>,
    aliases: Option<Vec<String>>,
    #[serde(default)]
    database_specific: Value,
    withdrawn: Option<String>,
}

/// An advisory that calls a package malware.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Advisory {
    /// OSV's id.
    pub id: String,
    /// Its one line, safe to show.
    pub summary: String,
    /// A structured signal says so, and not only the summary's words.
    pub confirmed: bool,
}

impl Record {
    /// The record as an advisory, if it is about malware.
    pub fn malware(&self) -> Option<Advisory> {
        let weaknesses = self.database_specific["cwe_ids"].as_array();
        let confirmed = self.aliases.iter().flatten().chain([&self.id]).any(|id| id.starts_with("MAL-"))
            || weaknesses.is_some_and(|weaknesses| weaknesses.iter().any(|weakness| weakness == "CWE-506"));
        let summary = self.summary.as_deref().unwrap_or_default();
        let words = summary.to_lowercase();
        let declared =
            DECLARATIONS.iter().any(|phrase| words.starts_with(phrase) && words[phrase.len()..].starts_with(" in "))
                || (DECLARATIONS.iter().any(|phrase| words.contains(phrase))
                    && !FLAWS.iter().any(|phrase| words.contains(phrase)));
        ((confirmed || declared) && self.withdrawn.is_none()).then(|| Advisory {
            id: clean(&self.id, 60),
            summary: clean(summary, 160).replace('"', "'"),
            confirmed,
        })
    }
}
