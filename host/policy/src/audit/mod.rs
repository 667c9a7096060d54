//! The disclosure of a plugin: all that it can do, what follows from that, and whether its code agrees.
//!
//! No text here is escaped. Whoever shows it escapes it for that place, as [`Audit::to_markdown`] does.

mod checks;
mod consequences;
mod facts;
mod markdown;
mod reach;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use serde::Serialize;

pub use self::reach::{NetworkEntry, proxies};
use crate::config::Config;
use crate::manifest::Manifest;
use crate::package::{Interfaces, Package};

/// The version of the audit's JSON.
pub const FORMAT: u32 = 1;

/// Everything that the audit says of one plugin.
#[derive(Clone, Debug, Serialize)]
pub struct Audit {
    /// [`FORMAT`].
    pub format: u32,
    /// The plugin's name.
    pub name: String,
    /// Its version.
    pub version: String,
    /// The hash of its code and manifest.
    pub sha256: String,
    /// The worst of what was found.
    pub verdict: Verdict,
    /// What follows from its powers, in plain sentences.
    pub consequences: Vec<String>,
    /// Its powers, which the host enforces.
    pub facts: Vec<Fact>,
    /// The main kinds of power that it lacks.
    pub lacks: Vec<&'static str>,
    /// The network rules in effect.
    pub network: Vec<NetworkEntry>,
    /// The proxies that requests may pass through.
    pub proxies: Vec<String>,
    /// What the author says, which nothing checks.
    pub claims: Vec<Claim>,
    /// Faults: it will not work as declared, or it tries for more.
    pub findings: Vec<Remark>,
    /// Grants that are wider or riskier than a plugin should need.
    pub warnings: Vec<Remark>,
    /// What the operator should know or mend. These do not count against the plugin.
    pub notes: Vec<String>,
    /// What the component really imports and exports.
    #[serde(flatten)]
    pub interfaces: Interfaces,
    /// The manifest itself.
    pub manifest: Manifest,
}

/// The audit in one word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Neither findings nor warnings.
    Sound,
    /// Warnings, and no findings.
    Warnings,
    /// Findings.
    Findings,
}

/// One power.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Fact {
    /// What kind it is.
    pub topic: Topic,
    /// A phrase that continues the topic's label.
    pub text: String,
}

/// A kind of power, in the order of the audit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Topic {
    /// Data that is sent to it.
    Sees,
    /// What it can make Hermes do.
    May,
    /// Where it can send requests.
    Network,
    /// Secrets that it reads or uses.
    Secrets,
    /// Files that it reads or writes.
    Files,
    /// An MCP server that it calls.
    Mcp,
    /// Tools, commands and skills.
    Adds,
    /// Background tasks.
    Runs,
    /// Its own storage.
    Keeps,
    /// The operator's settings, and their further sources.
    Settings,
}

impl Topic {
    /// The word that its facts stand under.
    pub fn label(self) -> &'static str {
        match self {
            Self::Sees => "Sees",
            Self::May => "May",
            Self::Network => "Network",
            Self::Secrets => "Secrets",
            Self::Files => "Files",
            Self::Mcp => "MCP",
            Self::Adds => "Adds",
            Self::Runs => "Runs",
            Self::Keeps => "Keeps",
            Self::Settings => "Settings",
        }
    }
}

/// One thing that the author says.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Claim {
    /// `description`, `author`, or the manifest key that a `why` stands under.
    pub key: String,
    /// What it is about, in the words of the facts.
    pub subject: String,
    /// The author's words.
    pub text: String,
}

/// A finding or a warning.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Remark {
    /// A stable name for its kind, such as `undeclared-import`.
    pub code: &'static str,
    /// What was found, and what to do.
    pub message: String,
}

impl Audit {
    /// Audits a plugin under the operator's values. `proxies` comes from [`proxies`].
    pub fn new(package: &Package, interfaces: Interfaces, config: &Config, proxies: Vec<String>) -> Self {
        let manifest = &package.manifest;
        let (network, unusable) = reach::network(manifest, config);
        let proxies = if manifest.network.is_empty() { Vec::new() } else { proxies };
        let subject = Subject { manifest, config, network: &network };
        let checks::Remarks { findings, warnings } = checks::run(&subject, &interfaces);
        let verdict = match (findings.is_empty(), warnings.is_empty()) {
            (false, _) => Verdict::Findings,
            (true, false) => Verdict::Warnings,
            (true, true) => Verdict::Sound,
        };
        let facts = facts::list(&subject, &proxies);
        Self {
            format: FORMAT,
            name: manifest.name.clone(),
            version: manifest.version.clone(),
            sha256: package.sha256.clone(),
            verdict,
            consequences: consequences::list(&subject),
            lacks: lacks(&facts),
            facts,
            claims: claims(&subject),
            findings,
            warnings,
            notes: checks::notes(&subject).into_iter().chain(unusable).collect(),
            network,
            proxies,
            interfaces,
            manifest: manifest.clone(),
        }
    }

    /// The sentence that ends the list of powers.
    pub fn nothing_else(&self) -> String {
        match self.lacks.as_slice() {
            [] => "Nothing else.".to_owned(),
            lacks => format!("Nothing else: no {}.", lacks.join(", no ")),
        }
    }

    /// The facts under each topic that has any.
    pub fn facts_by_topic(&self) -> impl Iterator<Item = (Topic, &[Fact])> {
        self.facts.chunk_by(|one, next| one.topic == next.topic).map(|facts| (facts[0].topic, facts))
    }
}

/// What every part of the audit looks at.
struct Subject<'a> {
    manifest: &'a Manifest,
    config: &'a Config,
    network: &'a [NetworkEntry],
}

fn lacks(facts: &[Fact]) -> Vec<&'static str> {
    let main = [(Topic::Network, "network"), (Topic::Files, "files"), (Topic::Secrets, "secrets")];
    main.into_iter().filter(|(topic, _)| facts.iter().all(|fact| fact.topic != *topic)).map(|(_, word)| word).collect()
}

fn claims(subject: &Subject) -> Vec<Claim> {
    let manifest = subject.manifest;
    let about = |key: &str| {
        let rule = key.strip_prefix("network[").and_then(|rest| rest.trim_end_matches(']').parse().ok());
        rule.map_or_else(|| key.trim_start_matches("hooks.").to_owned(), |rule| subject.rule_name(rule))
    };
    let own = [("description", Some(&manifest.description)), ("author", manifest.author.as_ref())];
    let own = own.into_iter().filter_map(|(key, text)| Some((key.to_owned(), text?.as_str())));
    own.chain(manifest.reasons())
        .map(|(key, text)| Claim { subject: about(&key), key, text: text.to_owned() })
        .collect()
}

/// `a, b and c`, without repeats.
fn join(items: impl IntoIterator<Item = impl AsRef<str>>, conjunction: &str) -> String {
    let mut seen = HashSet::new();
    let mut items: Vec<_> =
        items.into_iter().map(|item| item.as_ref().to_owned()).filter(|item| seen.insert(item.clone())).collect();
    let last = items.pop().unwrap_or_default();
    // Items that are phrases with their own conjunctions need the comma to be told apart.
    let is_complex = items.iter().chain([&last]).any(|item| item.contains(" and ") || item.contains(", "));
    match (items.is_empty(), is_complex) {
        (true, _) => last,
        (false, true) => format!("{}; {conjunction} {last}", items.join("; ")),
        (false, false) => format!("{} {conjunction} {last}", items.join(", ")),
    }
}
