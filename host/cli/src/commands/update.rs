//! `hermes-wasm update`.

use std::path::Path;
use std::process::ExitCode;

use anyhow::{Result, bail, ensure};
use hermes_wasm_runtime::home::Home;

use crate::commands::install::{is_url, obtain, sha256};
use crate::lifecycle::Lock;
use crate::lifecycle::installation::{Request, install};
use crate::lifecycle::inventory::{Installed, Inventory};
use crate::lifecycle::review::Answers;
use crate::source::{Origin, Source, is_name};
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin's name, or its new .wasm file or URL. Without it, every plugin
    plugin: Option<String>,
    /// The new .wasm file or URL. Without it, the file or bundled plugin that it was installed from
    source: Option<String>,
    /// The file's SHA-256, which a URL needs
    #[arg(long, value_name = "HASH", value_parser = sha256, requires = "plugin")]
    sha256: Option<String>,
    #[command(flatten)]
    answers: Answers,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let Some(plugin) = &args.plugin else { return Ok(update_all(home, args.answers)) };
    let open = |place: &str| obtain(place, args.sha256.as_deref(), Source::bundled_or_file);
    let (name, source) = if is_name(plugin) || args.source.is_some() {
        let installed = Installed::named(home, plugin)?;
        let source = match args.source.clone().or_else(|| known_source(home, &installed)) {
            Some(place) => open(&place)?,
            None => bail!(no_known_source(&installed)),
        };
        (plugin.clone(), source)
    } else {
        let source = open(plugin)?;
        (source.package.manifest.name.clone(), source)
    };
    update(home, &name, &source, args.answers)?;
    Ok(ExitCode::SUCCESS)
}

fn update_all(home: &Home, answers: Answers) -> ExitCode {
    let names = Inventory::read(home).sandboxed;
    if names.is_empty() {
        terminal::say("No sandboxed plugin is installed.");
    }
    let update_one = |name: &String| {
        let installed = Installed::named(home, name)?;
        match known_source(home, &installed) {
            Some(place) => update(home, name, &Source::bundled_or_file(&place)?, answers)?,
            None => terminal::say(no_known_source(&installed)),
        }
        anyhow::Ok(())
    };
    let failures = names.iter().filter_map(|name| update_one(name).err().map(|error| error.context(name.clone())));
    if failures.map(|error| terminal::error(&error)).count() == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn update(home: &Home, name: &str, source: &Source, answers: Answers) -> Result<()> {
    let manifest = &source.package.manifest;
    ensure!(manifest.name == name, "{} holds the plugin {}, not {name}", source.origin, manifest.name);
    Installed::named(home, name)?;
    if home.approved(name).is_ok_and(|(_, in_place)| in_place.sha256 == source.package.sha256) {
        // The binary may be new even where the plugin is not.
        let _lock = (!answers.dry_run).then(|| Lock::take(home)).transpose()?;
        terminal::say(format_args!("{name} {} is up to date ({}).", manifest.version, source.origin));
        return Ok(());
    }
    install(home, &Request { source, answers, settings: &[], enable: false })
}

/// Where a newer version can be looked for. A URL was pinned by its hash, and the installed file is no source for itself.
fn known_source(home: &Home, installed: &Installed) -> Option<String> {
    let source = &installed.approval.source;
    if *source == Origin::Bundled.to_string() {
        return Some(installed.manifest.name.clone());
    }
    let path = Path::new(source);
    (!is_url(source) && path.is_file() && !path.starts_with(home.plugins_folder())).then(|| source.clone())
}

fn no_known_source(installed: &Installed) -> String {
    let (name, source) = (&installed.manifest.name, &installed.approval.source);
    format!(
        "{name} came from {source}, so its new version must be named: `hermes-wasm update {name} FILE`, or `URL --sha256 HASH`"
    )
}
