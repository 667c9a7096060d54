//! `hermes-wasm audit`: what a plugin can do, without running any of it.

use std::collections::{BTreeSet, HashSet};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use hermes_wasm_policy::audit::{Audit, FORMAT, Topic, Verdict};
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::diff::Diff;
use hermes_wasm_runtime::home::Home;
use serde_json::json;

use crate::lifecycle::inventory::Inventory;
use crate::source::Source;
use crate::terminal::{self, BAD, BOLD, CAUTION, DIM};
use crate::{operator, render};

const UNREADABLE: u8 = 2;

#[derive(clap::Args)]
#[command(
    after_help = "Exit status: 0 if sound, 1 on findings or a widening, 2 if the file is unreadable or no plugin."
)]
pub struct Args {
    /// A .wasm file, or an installed or bundled plugin; without it, all that are installed
    plugin: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Print the Disclosure section for a catalog page, without any value of yours
    #[arg(long, requires = "plugin", conflicts_with_all = ["json", "diff", "set"])]
    markdown: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Show what NEW may do that PLUGIN may not, and the reverse
    #[arg(long, value_name = "NEW", requires = "plugin", conflicts_with_all = ["strict", "set"])]
    diff: Option<String>,
    /// Audit as if a setting had this value
    #[arg(long, value_name = "KEY=VALUE", value_parser = operator::assignment, requires = "plugin")]
    set: Vec<(String, String)>,
}

impl Args {
    fn passes(&self, audit: &Audit) -> bool {
        audit.verdict <= if self.strict { Verdict::Sound } else { Verdict::Warnings }
    }
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let passed = match (&args.plugin, &args.diff) {
        (Some(old), Some(new)) => compare(home, old, new, &args),
        (Some(plugin), None) => one(home, plugin, &args),
        (None, _) => all(home, &args),
    };
    Ok(match passed {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            terminal::error(&error);
            UNREADABLE.into()
        }
    })
}

fn one(home: &Home, plugin: &str, args: &Args) -> Result<bool> {
    let source = Source::open(home, plugin)?;
    if args.markdown {
        let defaults = Config::resolve(&source.package.manifest, &Inputs::default());
        let mut audit = render::examine(&source, &defaults, Vec::new())?;
        audit.notes.retain(|note| !defaults.problems().contains(note));
        terminal::print(audit.to_markdown());
        return Ok(args.passes(&audit));
    }
    let audit = in_effect(home, &source, &args.set)?;
    if args.json {
        terminal::print_json(&audit)?;
    } else {
        terminal::print(render::text(&audit));
    }
    Ok(args.passes(&audit))
}

/// The audit under the operator's values. A broken config.yaml is no fault of the plugin, so it is only noted.
fn in_effect(home: &Home, source: &Source, overrides: &[(String, String)]) -> Result<Audit> {
    let manifest = &source.package.manifest;
    let (inputs, note) = match operator::inputs(home, manifest, overrides) {
        Ok(inputs) => (inputs, None),
        Err(error) => (
            operator::inputs_without_home(manifest, overrides)?,
            Some(format!("your settings are left out: {error:#}")),
        ),
    };
    let mut audit = render::examine(source, &Config::resolve(manifest, &inputs), render::proxies(home))?;
    audit.notes.extend(note);
    Ok(audit)
}

fn compare(home: &Home, old: &str, new: &str, args: &Args) -> Result<bool> {
    // As for `update`, a name in NEW's place means the bundled plugin, so `audit NAME --diff NAME` previews one.
    let (old, new) = (Source::open(home, old)?.package, Source::bundled_or_file(new)?.package);
    let diff = Diff::between(&old.manifest, &new.manifest);
    let [old, new] = [old, new].map(|package| (package.manifest.name, package.manifest.version, package.sha256));
    if args.json {
        let [old, new] =
            [old, new].map(|(name, version, sha256)| json!({"name": name, "version": version, "sha256": sha256}));
        let Diff { added, removed } = &diff;
        let widens = diff.widens();
        terminal::print_json(
            &json!({"format": FORMAT, "old": old, "new": new, "widens": widens, "added": added, "removed": removed}),
        )?;
    } else {
        let [old, new] = [old, new].map(|(name, version, sha256)| format!("{name} {version} ({})", &sha256[..12]));
        terminal::print(format_args!("{}\n{}", terminal::paint(BOLD, &format!("{old} → {new}")), render::diff(&diff)));
    }
    Ok(!diff.widens())
}

fn all(home: &Home, args: &Args) -> Result<bool> {
    let inventory = Inventory::read(home);
    let (mut audits, mut broken) = (Vec::new(), Vec::new());
    for name in &inventory.sandboxed {
        match Source::open(home, name).and_then(|source| in_effect(home, &source, &[])) {
            Ok(audit) => audits.push(audit),
            Err(error) => broken.push((name, format!("{error:#}"))),
        }
    }
    let passed = broken.is_empty() && audits.iter().all(|audit| args.passes(audit));
    if args.json {
        let broken: Vec<_> = broken.iter().map(|(name, error)| json!({"name": name, "error": error})).collect();
        let python = inventory.python.iter();
        let python: Vec<_> = python.map(|plugin| json!({"name": plugin.name, "version": plugin.version})).collect();
        terminal::print_json(&json!({"format": FORMAT, "sandboxed": audits, "broken": broken, "unsandboxed": python}))?;
        return Ok(passed);
    }
    let mut rows: Vec<_> = audits.iter().map(row).collect();
    rows.extend(broken.iter().map(|(name, _)| vec![(BOLD, (*name).clone()), (BAD, "Does not run".to_owned())]));
    for plugin in &inventory.python {
        let anything =
            ["everything", "anything", "any host", "any file or secret"].map(|cell| (CAUTION, cell.to_owned()));
        rows.push(
            [(BOLD, plugin.name.clone()), (CAUTION, "Unsandboxed Python".to_owned())]
                .into_iter()
                .chain(anything)
                .collect(),
        );
    }
    if rows.is_empty() {
        terminal::say("No plugin is installed. `hermes-wasm list` names the bundled ones.");
        return Ok(true);
    }
    rows.insert(0, ["NAME", "AUDIT", "SEES", "MAY", "NETWORK", "ALSO"].map(|title| (DIM, title.to_owned())).to_vec());
    terminal::table(&rows);
    broken.iter().for_each(|(_, error)| terminal::warn(error));
    Ok(passed)
}

fn row(audit: &Audit) -> Vec<(Style, String)> {
    let manifest = &audit.manifest;
    let providers = || manifest.memory.iter().chain(&manifest.computer_use);
    let hooks = || manifest.hooks.values();
    let sees = hooks().flat_map(|hook| &hook.sees).chain(providers().flat_map(|provider| &provider.sees));
    let may = hooks().flat_map(|hook| &hook.may).chain(providers().flat_map(|provider| &provider.may));
    let may = may.map(|effect| effect.name()).chain(manifest.inject.iter().map(|_| "inject"));
    let unset = (audit.network.is_empty() && !manifest.network.is_empty()).then_some("not set yet");
    let also = [(Topic::Secrets, "secrets"), (Topic::Files, "files"), (Topic::Mcp, "MCP"), (Topic::Runs, "tasks")];
    let also = also.into_iter().filter(|(topic, _)| audit.facts.iter().any(|fact| fact.topic == *topic));
    let offers = [(manifest.tools.len(), "tools"), (manifest.skills.len(), "skills")]
        .into_iter()
        .filter(|(count, _)| *count > 0);
    vec![
        (BOLD, audit.name.clone()),
        render::verdict(audit),
        cell(sees.chain(&manifest.sees).collect::<BTreeSet<_>>().into_iter().map(|class| class.name())),
        cell(may),
        cell(audit.network.iter().map(|entry| entry.host()).chain(unset)),
        cell(also.map(|(_, word)| word).chain(offers.map(|(_, word)| word))),
    ]
}

/// The first two different words, and how many more there are.
fn cell<'a>(words: impl Iterator<Item = &'a str>) -> (Style, String) {
    let mut seen = HashSet::new();
    let words: Vec<_> = words.filter(|word| seen.insert(*word)).collect();
    match words.as_slice() {
        [] => (DIM, "-".to_owned()),
        [first, second, rest @ ..] if !rest.is_empty() => (Style::new(), format!("{first}, {second} +{}", rest.len())),
        few => (Style::new(), few.join(", ")),
    }
}
