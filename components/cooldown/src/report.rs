//! The result of checking one command, worded for the user, the model and programs.

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::limits::Unreadable;
use crate::package::Ecosystem;
use crate::text::{age, clean, shown};
use crate::verdict::{Finding, Verdict};

/// How much of a command or an operand is shown and stored.
pub const SHOWN_CHARACTERS: usize = 300;
/// How many packages or unchecked items a message lists before it counts the rest.
const LISTED: usize = 20;

/// All that was found out about one command.
pub struct Report<'a> {
    /// The command or script, as it came.
    pub command: &'a str,
    /// One for each package.
    pub findings: Vec<Finding>,
    /// What could not be looked up, as it was typed.
    pub unchecked: Vec<String>,
    /// Whether those items alone ask.
    pub ask_on_unchecked: bool,
    /// Why the command may install more.
    pub unreadable: Option<Unreadable>,
    /// When it was checked.
    pub time: Timestamp,
}

/// The first few items, and how many more there are.
pub fn listed(items: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut items = items.into_iter();
    let mut first: Vec<String> = items.by_ref().take(LISTED).collect();
    first.extend(Some(items.count()).filter(|more| *more > 0).map(|more| format!("and {more} more")));
    first
}

impl Report<'_> {
    /// The worst verdict governs.
    pub fn verdict(&self) -> Verdict {
        let floor = if self.asks_for_itself() { Verdict::Ask } else { Verdict::Allow };
        self.findings.iter().map(|finding| finding.verdict).fold(floor, Verdict::max)
    }

    fn asks_for_itself(&self) -> bool {
        self.unreadable.is_some() || (self.ask_on_unchecked && !self.unchecked.is_empty())
    }

    /// What the guard says with a block or a question.
    pub fn message(&self) -> String {
        let (headline, advice) = match self.verdict() {
            Verdict::Block => (
                "cooldown blocked this command. Nothing ran, and nothing was installed.",
                Some("Do not install the malware in any other way. Tell the user what was found."),
            ),
            _ => ("cooldown asks before this command runs.", None),
        };
        let lines = [headline.to_owned(), format!("Command: {}", shown(self.command, SHOWN_CHARACTERS))];
        let details = self.details(|finding| finding.verdict > Verdict::Allow);
        lines.into_iter().chain(details).chain(advice.map(str::to_owned)).collect::<Vec<_>>().join("\n")
    }

    /// What `/cooldown check` says.
    pub fn explanation(&self) -> String {
        let headline = match self.verdict() {
            Verdict::Allow if self.findings.is_empty() && self.unchecked.is_empty() => {
                return "cooldown would allow this command: it names no package to install.".into();
            }
            Verdict::Allow => "cooldown would allow this command.",
            Verdict::Ask => "cooldown would ask before this command runs.",
            Verdict::Block => "cooldown would block this command.",
        };
        let footnote = "Dependencies are not checked, and a runner such as npx may use a local copy. Nothing was run.";
        [vec![headline.to_owned()], self.details(|_| true), vec![footnote.to_owned()]].concat().join("\n")
    }

    /// A line for each wanted package, worst first, and then for what was not checked.
    pub fn details(&self, wanted: impl Fn(&Finding) -> bool) -> Vec<String> {
        let mut findings: Vec<&Finding> = self.findings.iter().filter(|finding| wanted(finding)).collect();
        findings.sort_by_key(|finding| Reverse(finding.verdict));
        let mut lines: Vec<String> = findings.into_iter().map(|finding| self.line(finding)).collect();
        lines.dedup();
        let mut lines: Vec<String> = listed(lines).into_iter().map(|line| format!("- {line}")).collect();
        if !self.unchecked.is_empty() {
            lines.push(format!(
                "Not checked: {}",
                listed(self.unchecked.iter().map(|item| shown(item, 120))).join(", ")
            ));
        }
        lines.extend(self.notes());
        lines
    }

    fn line(&self, finding: &Finding) -> String {
        let reasons = if finding.reasons.is_empty() { "is fine".into() } else { finding.reasons.join("; ") };
        let mut line = format!("{} {reasons}.", clean(&finding.label(), SHOWN_CHARACTERS));
        if let Some(older) = &finding.suggestion {
            let pin = finding.package.ecosystem().pin(&finding.package.name, &older.version);
            let age = older.changed.map(|changed| format!(", published {} ago", age(changed, self.time)));
            line += &format!(" An older release is past the wait: {pin}{}.", age.unwrap_or_default());
        }
        line
    }

    fn notes(&self) -> Vec<String> {
        let from_deps_dev = self.findings.iter().filter(|finding| finding.from_deps_dev);
        let ecosystems: BTreeSet<Ecosystem> = from_deps_dev.map(|finding| finding.package.ecosystem()).collect();
        let lagging = ecosystems.into_iter().map(|ecosystem| {
            let setting = if ecosystem == Ecosystem::Npm { "npm_registry" } else { "python_index" };
            format!(
                "The setting {setting} is unset or failed, so versions come from deps.dev, which may lack the newest."
            )
        });
        let unreadable =
            self.unreadable.map(|why| format!("The command may install more, but could not be read: {why}."));
        unreadable.into_iter().chain(lagging).collect()
    }

    /// What an "always" answer approves: these releases for these reasons, and no later one.
    pub fn key(&self) -> String {
        let flagged = || self.findings.iter().filter(|finding| finding.verdict > Verdict::Allow);
        let name = |finding: &Finding| {
            let advisories: String = finding.advisories.iter().map(|id| format!("+{id}")).collect();
            format!("{}:{}{advisories}", finding.package.ecosystem().id(), clean(&finding.label(), SHOWN_CHARACTERS))
        };
        let mut parts: BTreeSet<String> = flagged().map(name).collect();
        if self.asks_for_itself() || flagged().any(|finding| finding.version.is_none()) {
            // Nothing names what would be installed, so the answer holds for this very command.
            let mut hasher = DefaultHasher::new();
            self.command.hash(&mut hasher);
            parts.insert(format!("command:{:016x}", hasher.finish()));
        }
        Vec::from_iter(parts).join(",")
    }

    /// What `/cooldown check --json` says.
    pub fn json(&self) -> String {
        let packages = |indirect: bool| -> Value {
            let describe = |finding: &Finding| {
                json!({
                    "ecosystem": finding.package.ecosystem(),
                    "name": finding.package.name,
                    "spec": finding.package.spec,
                    "version": finding.version,
                    "verdict": finding.verdict,
                    "reasons": finding.reasons,
                    "advisories": finding.advisories,
                    "suggestion": finding.suggestion.as_ref().map(|older| &older.version),
                })
            };
            self.findings.iter().filter(|finding| finding.package.indirect == indirect).map(describe).collect()
        };
        let unchecked = self.unchecked.iter().map(|item| shown(item, 2000)).collect::<Value>().to_string();
        // Hermes attaches files whose paths are in a reply, so the host breaks them up. An escaped dot leaves no path
        // in the text, and a program still reads the operand as it was typed.
        let unchecked = if unchecked.contains('/') { unchecked.replace('.', r"\u002e") } else { unchecked };
        let (verdict, notes) = (json!(self.verdict()), json!(self.notes()));
        let (packages, indirect) = (packages(false), packages(true));
        format!(
            r#"{{"verdict":{verdict},"packages":{packages},"indirect":{indirect},"unchecked":{unchecked},"notes":{notes}}}"#
        )
    }
}
