//! The audit and the permission diff, laid out for a terminal.

use std::env;
use std::io::{self, IsTerminal};

use anstyle::Style;
use anyhow::{Context, Result};
use hermes_wasm_policy::audit::{self, Audit, Verdict};
use hermes_wasm_policy::config::Config;
use hermes_wasm_policy::diff::Diff;
use hermes_wasm_policy::package::Interfaces;
use hermes_wasm_policy::text::escape_line;
use hermes_wasm_runtime::home::Home;
use textwrap::{Options, WordSplitter};

use crate::source::Source;
use crate::terminal::{BAD, BOLD, CAUTION, DIM, GOOD, paint};
use crate::user_files::EnvFile;

/// The longest claim that is shown whole, in bytes, so that an author cannot push the facts off the screen.
const MAX_CLAIM: usize = 300;
/// The width of the column of labels.
const LABELS: usize = 10;

/// An audit that is ready to print.
pub struct Rendered {
    pub text: String,
    pub has_findings: bool,
}

/// Audits a plugin as it would run in this home, and lays that out.
pub fn audit(home: &Home, source: &Source, config: &Config) -> Result<Rendered> {
    let audit = examine(source, config, proxies(home))?;
    Ok(Rendered { text: text(&audit), has_findings: audit.verdict == Verdict::Findings })
}

pub fn examine(source: &Source, config: &Config, proxies: Vec<String>) -> Result<Audit> {
    let interfaces = Interfaces::read(&source.bytes).with_context(|| source.origin.to_string())?;
    Ok(Audit::new(&source.package, interfaces, config, proxies))
}

/// The proxies that a runner inherits from Hermes, in which .env wins over the environment.
pub fn proxies(home: &Home) -> Vec<String> {
    let file = EnvFile::read(home).ok();
    audit::proxies(|name| file.as_ref().and_then(|file| file.get(name)).or_else(|| env::var(name).ok()))
}

pub fn text(audit: &Audit) -> String {
    let title = paint(BOLD, &format!("{} {}", audit.name, audit.version));
    let mut out = format!("{title}  {}\n\n", paint(DIM, &format!("sha256 {}", audit.sha256)));
    for sentence in &audit.consequences {
        out += &item(BOLD, "•", 2, sentence);
    }

    out += &heading("Enforced: all that it can do");
    for (topic, facts) in audit.facts_by_topic() {
        for (index, fact) in facts.iter().enumerate() {
            out += &item(BOLD, if index == 0 { topic.label() } else { "" }, LABELS, &fact.text);
        }
    }
    out += &item(BOLD, "", 0, &audit.nothing_else());

    out += &heading("The author says (not checked)");
    for claim in &audit.claims {
        let end = claim.text.floor_char_boundary(MAX_CLAIM);
        let quoted = format!("\"{}{}\"", &claim.text[..end], if end < claim.text.len() { "…" } else { "" });
        let line = if claim.key == "description" { quoted } else { format!("{}: {quoted}", claim.subject) };
        out += &item(DIM, "|", 2, &line);
    }

    out.push('\n');
    let remarks = [(BAD, "Finding", &audit.findings), (CAUTION, "Warning", &audit.warnings)];
    for (style, label, remarks) in remarks {
        out.extend(remarks.iter().map(|remark| item(style, label, LABELS, &remark.message)));
    }
    out.extend(audit.notes.iter().map(|note| item(DIM, "Note", LABELS, note)));
    let (style, verdict) = verdict(audit);
    let meaning = if audit.verdict == Verdict::Sound { ": the code and the manifest agree" } else { "" };
    format!("{out}{}{meaning}.\n", paint(style, &verdict))
}

/// `Sound`, or how many findings and warnings there are.
pub fn verdict(audit: &Audit) -> (Style, String) {
    let counts = [(audit.findings.len(), "finding"), (audit.warnings.len(), "warning")].into_iter();
    let counts = counts
        .filter(|(count, _)| *count > 0)
        .map(|(count, noun)| format!("{count} {noun}{}", if count == 1 { "" } else { "s" }));
    let counts = counts.collect::<Vec<_>>().join(", ");
    match audit.verdict {
        Verdict::Sound => (GOOD, "Sound".to_owned()),
        Verdict::Warnings => (CAUTION, counts),
        Verdict::Findings => (BAD, counts),
    }
}

pub fn diff(diff: &Diff) -> String {
    let mut out = String::new();
    let parts = [
        (CAUTION, "Wider permissions. It may now:", "+", &diff.added),
        (GOOD, "It may no longer:", "-", &diff.removed),
    ];
    for (style, title, sign, entries) in parts.into_iter().filter(|(.., entries)| !entries.is_empty()) {
        out += &format!("{}\n", paint(style, title));
        out.extend(entries.iter().map(|entry| item(style, sign, 2, entry)));
    }
    if !diff.widens() {
        out += &format!("{}\n", paint(GOOD, "No new permissions."));
    }
    out
}

fn heading(text: &str) -> String {
    format!("\n{}\n", paint(BOLD, text))
}

/// Indented text behind a label. Wrapped lines are indented further, so that no text can pass for a line of its own.
fn item(style: Style, label: &str, width: usize, text: &str) -> String {
    let hanging = " ".repeat(2 + width + if width == LABELS { 2 } else { 0 });
    let first = format!("  {}{}", paint(style, label), " ".repeat(width - label.chars().count()));
    let options = Options::new(columns()).initial_indent(&first).subsequent_indent(&hanging);
    textwrap::fill(&escape_line(text), options.word_splitter(WordSplitter::NoHyphenation)) + "\n"
}

/// A pipe gets one line for each item, which suits grep.
fn columns() -> usize {
    if io::stdout().is_terminal() { textwrap::termwidth().clamp(40, 120) } else { usize::MAX }
}
