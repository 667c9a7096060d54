//! What the operator is shown, and asked, before a component is installed.

use std::path::PathBuf;

use anyhow::{Result, bail, ensure};
use hermes_wasm_policy::config::Config;
use hermes_wasm_policy::diff::Diff;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::home::Home;

use super::folder::is_generated;
use super::inventory::{Installed, Inventory, children};
use super::{names, placement};
use crate::hermes::Hermes;
use crate::render;
use crate::source::Source;
use crate::terminal::{self, BOLD, CAUTION};
use crate::user_files::{ALLOW_INJECTION, ConfigFile};

/// Answers given ahead of the questions.
#[derive(clap::Args, Clone, Copy)]
pub struct Answers {
    /// Do not ask. This alone accepts neither wider permissions nor taking over a name
    #[arg(short, long)]
    pub yes: bool,
    /// Accept an update that asks for more than the installed version has
    #[arg(long)]
    pub allow_widening: bool,
    /// Accept replacing a Python plugin of the same name, which is set aside until `remove`
    #[arg(long)]
    pub take_over: bool,
    /// Show what would happen, and change nothing
    #[arg(long)]
    pub dry_run: bool,
}

/// Who has the plugin's name now.
pub struct Situation {
    pub previous: Option<Installed>,
    /// The Python plugins' folders that must be set aside.
    pub predecessors: Vec<PathBuf>,
    /// A Python plugin that is part of Hermes's installation, and stays there.
    shadowed: Option<&'static str>,
}

impl Situation {
    pub fn read(home: &Home, manifest: &Manifest, hermes: Option<&Hermes>) -> Result<Self> {
        let (name, inventory) = (&manifest.name, Inventory::read(home));
        names::refuse_clashes(home, &inventory, manifest)?;
        let previous = Installed::find(home, name)?;

        let target = home.plugin_folder(name);
        let namesakes = inventory.python.into_iter().filter(|plugin| plugin.name == *name && plugin.folder != target);
        let mut predecessors: Vec<_> = namesakes.map(|plugin| plugin.folder).collect();
        if placement::exists(&target) && !is_generated(&target) {
            predecessors.insert(0, target);
        }
        let shadowed = hermes.filter(|_| previous.is_none()).and_then(|hermes| {
            let places = [
                (&hermes.bundled_plugins, "that comes with Hermes"),
                (&hermes.packaged_plugins, "in Hermes's environment"),
            ];
            places.into_iter().find(|(names, _)| names.contains(name)).map(|(_, place)| place)
        });
        Ok(Self { previous, predecessors, shadowed })
    }

    /// Whether an answer given for `other` holds for this too.
    pub fn is_same(&self, other: &Self) -> bool {
        let sha256 = |situation: &Self| situation.previous.as_ref().map(|previous| previous.approval.sha256.clone());
        sha256(self) == sha256(other) && self.predecessors == other.predecessors
    }

    fn takes_over(&self) -> bool {
        !self.predecessors.is_empty() || self.shadowed.is_some()
    }
}

/// Shows the audit or the diff, and returns only if everything is accepted. A dry run asks nothing.
pub fn review(home: &Home, source: &Source, config: &Config, situation: &Situation, answers: Answers) -> Result<()> {
    let manifest = &source.package.manifest;
    let (name, version) = (&manifest.name, &manifest.version);
    let diff = situation.previous.as_ref().map(|previous| (previous, Diff::between(&previous.manifest, manifest)));
    let audit = render::audit(home, source, config)?;
    terminal::print(format_args!("{}\n\n", audit.text.trim_end()));
    terminal::labelled(BOLD, "Source:", &source.origin);
    match &diff {
        Some((previous, _)) if previous.approval.sha256 == source.package.sha256 => {
            terminal::say("These are the very bytes that you approved before.");
        }
        Some((previous, diff)) => {
            let (old, approval) = (&previous.manifest.version, &previous.approval);
            terminal::labelled(BOLD, "Replaces:", format_args!("{name} {old}, from {}", approval.source));
            terminal::print(format_args!("{}\n", render::diff(diff).trim_end()));
        }
        None => {}
    }
    for folder in &situation.predecessors {
        let fate = "is set aside, and `hermes-wasm remove` brings it back";
        terminal::labelled(CAUTION, "Takes over:", format_args!("the Python plugin in {} {fate}", folder.display()));
    }
    if let Some(place) = situation.shadowed {
        terminal::labelled(CAUTION, "Takes over:", format_args!("the name of a Python plugin {place}"));
    }
    let inherited = inheritance(home, manifest, config, situation)?;
    if !inherited.is_empty() {
        terminal::labelled(CAUTION, "Inherits:", inherited.join("; "));
    }
    if answers.dry_run {
        return Ok(());
    }

    let widens = diff.as_ref().is_some_and(|(_, diff)| diff.widens());
    let question = match &diff {
        Some(_) if widens => format!("Update {name} to {version}, with these wider permissions?"),
        Some(_) => format!("Update {name} to {version}?"),
        None if audit.has_findings => format!("Install {name} {version}, despite the findings?"),
        None => format!("Install {name} {version}?"),
    };
    if widens {
        let flags = "--yes --allow-widening";
        decide(answers.yes && answers.allow_widening, answers, &question, "it asks for wider permissions", flags)?;
    } else {
        decide(answers.yes, answers, &question, "there is no terminal to ask on", "--yes")?;
    }
    if situation.takes_over() {
        let question = format!("Take over the name {name} from the Python plugin, with all that it inherits?");
        decide(answers.take_over, answers, &question, "a Python plugin has this name", "--take-over")?;
    }
    Ok(())
}

/// `--yes` means that nobody wants a question, so what it does not cover is refused.
fn decide(accepted: bool, answers: Answers, question: &str, obstacle: &str, flags: &str) -> Result<()> {
    if accepted {
        return Ok(());
    }
    if answers.yes || !terminal::is_attended() {
        bail!("nothing was changed: {obstacle}. To accept what is shown above, run this again with {flags}");
    }
    ensure!(terminal::confirm(question)?, "nothing was changed: you did not accept");
    Ok(())
}

/// What is already filed under the name, and goes to whichever code has it.
fn inheritance(home: &Home, manifest: &Manifest, config: &Config, situation: &Situation) -> Result<Vec<String>> {
    let (name, file) = (&manifest.name, ConfigFile::read(home)?);
    let settings: Vec<_> = file.settings(name).into_iter().map(|(key, _)| key).collect();
    let secrets: Vec<_> = manifest.secrets.keys().filter(|secret| config.secret(secret).is_some()).cloned().collect();
    let all = [
        (situation.takes_over() && file.is_enabled(name), "being enabled".to_owned()),
        (!settings.is_empty(), format!("the settings {}", settings.join(", "))),
        (!secrets.is_empty(), format!("the secrets {}", secrets.join(", "))),
        (manifest.state.is_some() && !children(&home.data_folder(name)).is_empty(), "stored state".to_owned()),
        (manifest.inject.is_some() && file.allows_injection(name), format!("starting turns ({ALLOW_INJECTION})")),
        (file.is_memory_provider(name), "being the memory provider".to_owned()),
        (file.is_computer_provider(name), "being the computer-use provider".to_owned()),
    ];
    Ok(all.into_iter().filter(|(inherits, _)| *inherits).map(|(_, what)| what).collect())
}
