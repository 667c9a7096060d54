//! Installing a component, for the first time or over an older one.

use std::thread;

use anyhow::Result;
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::home::{Approval, Home};
use serde_json::{Map, Value};

use super::advice::Advice;
use super::folder::Folder;
use super::placement::Staged;
use super::review::{Answers, Situation, review};
use super::{Lock, consent, indexes, upkeep};
use crate::atomic::Draft;
use crate::hermes::{self, Hermes};
use crate::operator;
use crate::source::{Origin, Source};
use crate::terminal::{self, DIM, GOOD};
use crate::user_files::ConfigFile;

pub struct Request<'a> {
    pub source: &'a Source,
    pub answers: Answers,
    pub settings: &'a [(String, String)],
    /// Otherwise an installed plugin stays as it is, and a new one does not run.
    pub enable: bool,
}

/// Shows, asks, installs, and says what is left to do.
pub fn install(home: &Home, request: &Request) -> Result<()> {
    // A guard that can never start would block every call.
    anyhow::ensure!(cfg!(unix), "plugins cannot run inside Hermes on Windows yet. Use WSL");
    let Request { source, answers, .. } = *request;
    let manifest = &source.package.manifest;
    let (name, version) = (&manifest.name, &manifest.version);

    let mut settings = operator::parse_settings(manifest, request.settings)?;
    let mut inputs = operator::inputs(home, manifest, &[])?;
    let hermes = Hermes::find();
    let mut situation = Situation::read(home, manifest, hermes.as_ref())?;
    inputs.stored.extend(settings.clone());
    settings.extend(installer_defaults(manifest, &inputs, answers)?);
    inputs.stored.extend(settings.clone());
    let config = Config::resolve(manifest, &inputs);
    // Nobody should have to answer questions about an install that cannot succeed.
    changed_config(home, request, &settings, &situation)?.edited()?;

    review(home, source, &config, &situation, answers)?;
    if answers.dry_run {
        terminal::say(format_args!(
            "This is a dry run: nothing was written to {}.",
            home.plugin_folder(name).display()
        ));
        Advice::new(home, manifest, &config, &ConfigFile::read(home)?, hermes.as_ref()).print();
        return Ok(());
    }

    // Taken only now, so that a question left open holds up no other command.
    let _lock = Lock::take(home)?;
    let now = Situation::read(home, manifest, hermes.as_ref())?;
    if !now.is_same(&situation) {
        terminal::warn(format_args!("another command has changed {name} meanwhile. This is how things stand now:"));
        review(home, source, &config, &now, answers)?;
        situation = now;
    }
    let file = commit(home, request, &settings, &situation)?;

    let is_enabled = file.is_enabled(name);
    let state = if is_enabled { "enabled".to_owned() } else { format!("disabled until `hermes-wasm enable {name}`") };
    let done = if situation.previous.is_some() { "Updated" } else { "Installed" };
    terminal::labelled(
        GOOD,
        done,
        format_args!("{name} {version} in {}, {state}.", home.plugin_folder(name).display()),
    );
    Advice::new(home, manifest, &config, &file, hermes.as_ref()).print();
    if hermes.is_none() {
        terminal::labelled(DIM, "  note:", hermes::NOT_FOUND);
    }
    if is_enabled && situation.previous.is_none() {
        terminal::labelled(DIM, "  note:", "A Hermes that is already running loads it when it next starts.");
    }
    Ok(())
}

/// Everything that needs disk space comes before the folder's swap, and consent covers both sides of that.
fn commit(home: &Home, request: &Request, settings: &Map<String, Value>, situation: &Situation) -> Result<ConfigFile> {
    let Source { bytes, package, origin } = request.source;
    let name = &package.manifest.name;
    upkeep::compile(home, request.source)?;
    upkeep::keep_binary(home)?;
    let staged = Staged::write(home, name, &Folder::generate(bytes, package))?;
    let was_enabled = ConfigFile::read(home)?.is_enabled(name);
    let file = changed_config(home, request, settings, situation)?;
    let draft = file.draft()?;

    let old = situation.previous.as_ref().map(|previous| previous.approval.clone());
    let new = match (origin, &old) {
        (Origin::Installed, Some(old)) => old.clone(),
        _ => Approval {
            sha256: package.sha256.clone(),
            manifest: package.manifest_text.clone(),
            source: origin.to_string(),
            time_ms: jiff::Timestamp::now().as_millisecond(),
        },
    };
    // Letting go of the lock narrows this to whichever of the two is then in place.
    consent::write(home, name, old.into_iter().filter(|old| old.sha256 != new.sha256).chain([new.clone()]).collect())?;
    if situation.predecessors.is_empty() {
        staged.place()?;
    } else {
        staged.take_over(&situation.predecessors, was_enabled)?;
    }
    draft.map_or(Ok(()), Draft::commit)?;
    Ok(file)
}

fn changed_config(
    home: &Home,
    request: &Request,
    settings: &Map<String, Value>,
    situation: &Situation,
) -> Result<ConfigFile> {
    let name = &request.source.package.manifest.name;
    let mut file = ConfigFile::read(home)?;
    if request.enable {
        file.set_enabled(name, true)?;
    } else if situation.previous.is_none() && file.is_enabled(name) {
        file.set_enabled(name, false)?;
    }
    settings.iter().try_for_each(|(key, value)| file.set_setting(name, key, value.clone()))?;
    Ok(file)
}

/// Values for the `default_from` settings that have none: from the user's installers, or else from the user.
fn installer_defaults(manifest: &Manifest, inputs: &Inputs, answers: Answers) -> Result<Map<String, Value>> {
    let config = Config::resolve(manifest, inputs);
    // A stored value that is wrong is the operator's to mend, not ours to replace.
    let is_unset = |key: &str| config.setting(key).is_none() && inputs.stored.get(key).is_none_or(Value::is_null);
    let wanted = manifest.settings.iter().filter(|(key, _)| is_unset(key));
    let wanted = wanted.filter_map(|(key, setting)| Some((key, setting.default_from?)));
    let reports: Vec<_> = thread::scope(|scope| {
        let asking: Vec<_> =
            wanted.map(|(key, installer)| scope.spawn(move || (key, installer, indexes::find(installer)))).collect();
        asking.into_iter().filter_map(|thread| thread.join().ok()).collect()
    });

    let mut found = Vec::new();
    for (key, installer, mut url) in reports {
        let label = indexes::label(installer);
        if let Some(url) = &url {
            terminal::say(format_args!("{key} will be {url}, the index that {label} uses here."));
        }
        while url.is_none() && terminal::is_attended() && !answers.yes && !answers.dry_run {
            let answer = terminal::ask(&format!("No index was found for {label}. URL for {key} (Enter for none):"))?;
            if answer.is_empty() {
                break;
            }
            url = indexes::clean(installer, &answer);
            if url.is_none() {
                terminal::warn("that is not an http or https URL");
            }
        }
        found.extend(url.map(|url| (key.clone(), url)));
    }
    operator::parse_settings(manifest, &found)
}
