//! The latest decisions, as they are stored and shown.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::report::{Report, SHOWN_CHARACTERS, listed};
use crate::text::{clean, shown};
use crate::verdict::Verdict;

const FORMAT: u64 = 1;
const KEPT: usize = 50;
const SHOWN: usize = 10;

/// Newest first.
#[derive(Serialize, Deserialize)]
pub struct History {
    format: u64,
    entries: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    time: Timestamp,
    verdict: Verdict,
    dry_run: bool,
    command: String,
    packages: Vec<String>,
    details: Vec<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its history was written by a newer cooldown (format {0}); update the plugin")]
    Newer(u64),
    #[error("its history is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

impl History {
    pub fn from_stored(stored: Option<&serde_json::Value>) -> Result<Self, Error> {
        let Some(stored) = stored else { return Ok(Self { format: FORMAT, entries: Vec::new() }) };
        match stored["format"].as_u64() {
            Some(format) if format > FORMAT => Err(Error::Newer(format)),
            _ => Ok(Self::deserialize(stored)?),
        }
    }

    pub fn add(&mut self, report: &Report, dry_run: bool) {
        let entry = Entry {
            time: report.time,
            verdict: report.verdict(),
            dry_run,
            command: shown(report.command, SHOWN_CHARACTERS),
            packages: listed(report.findings.iter().map(|finding| clean(&finding.label(), SHOWN_CHARACTERS))),
            details: report.details(|finding| !finding.reasons.is_empty()),
        };
        self.entries.insert(0, entry);
        self.entries.truncate(KEPT);
    }

    pub fn render(&self) -> String {
        if self.entries.is_empty() {
            return "cooldown has checked no installs yet.".into();
        }
        let mut lines = vec!["cooldown's latest checks, newest first:".to_owned()];
        for entry in self.entries.iter().take(SHOWN) {
            let verdict = match entry.verdict {
                Verdict::Allow => "allow",
                Verdict::Ask => "ask",
                Verdict::Block => "block",
            };
            let time = entry.time.strftime("%Y-%m-%d %H:%M UTC");
            let kind = if entry.dry_run { " (dry run)" } else { "" };
            let packages =
                if entry.packages.is_empty() { "no named package".into() } else { entry.packages.join(", ") };
            lines.push(format!("\n{time}  {verdict}{kind}  {packages}\n  $ {}", entry.command));
            lines.extend(entry.details.iter().map(|line| format!("  {line}")));
        }
        lines.join("\n")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newer_format_is_refused() {
        let stored = |format: u64| serde_json::json!({"format": format, "entries": []});
        assert!(History::from_stored(Some(&stored(FORMAT))).is_ok());
        assert!(matches!(History::from_stored(Some(&stored(FORMAT + 1))), Err(Error::Newer(_))));
    }
}
