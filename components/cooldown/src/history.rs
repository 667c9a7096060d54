//! The latest decisions, as they are stored and shown.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::report::{Report, SHOWN_CHARACTERS, listed};
use crate::text::{clean, shown};
use crate::verdict::Verdict;

const KEPT: usize = 50;
const SHOWN: usize = 10;

/// Newest first.
#[derive(Default, Serialize, Deserialize)]
pub struct History {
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

impl History {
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
