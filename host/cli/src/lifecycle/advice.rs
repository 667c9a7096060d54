//! What stands between an installed plugin and its working, each with its remedy.

use hermes_wasm_policy::config::Config;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_policy::network::Allowlist;
use hermes_wasm_runtime::capabilities::files::mounts;
use hermes_wasm_runtime::home::Home;

use super::indexes;
use crate::hermes::Hermes;
use crate::terminal::{self, CAUTION, DIM};
use crate::user_files::{ALLOW_INJECTION, ConfigFile};

#[derive(Default)]
pub struct Advice {
    /// The plugin cannot do its job until these are done.
    pub needs: Vec<String>,
    /// It works, with less.
    pub notes: Vec<String>,
}

impl Advice {
    pub fn new(home: &Home, manifest: &Manifest, config: &Config, file: &ConfigFile, hermes: Option<&Hermes>) -> Self {
        let mut advice = Self::default();
        for problem in wrong_values(home, manifest, config) {
            advice.needs.push(format!("{}. See `hermes-wasm config {}`", problem.trim_end_matches('.'), manifest.name));
        }
        advice.on_settings(manifest, config);
        advice.on_secrets(manifest, config);
        advice.on_hermes_config(manifest, file);
        if hermes.is_some_and(|hermes| hermes.prefers_package(&manifest.name)) {
            let need = "Hermes loads a Python package of this name instead. Uninstall that from Hermes's environment";
            advice.needs.push(need.to_owned());
        }
        advice.notes.extend(hermes.map(|hermes| hermes.shortfalls(manifest)).unwrap_or_default());
        advice
    }

    pub fn print(&self) {
        self.needs.iter().for_each(|need| terminal::labelled(CAUTION, "  to do:", need));
        self.notes.iter().for_each(|note| terminal::labelled(DIM, "  note:", note));
    }

    fn on_settings(&mut self, manifest: &Manifest, config: &Config) {
        for (key, setting) in manifest.settings.iter().filter(|(key, _)| config.setting(key).is_none()) {
            let remedy = format!("`hermes-wasm config {} {key} VALUE`", manifest.name);
            if let Some(installer) = setting.default_from {
                let installer = indexes::label(installer);
                self.notes.push(format!("{key} is not set. To give it the index that {installer} uses, run {remedy}"));
            }
        }
    }

    fn on_secrets(&mut self, manifest: &Manifest, config: &Config) {
        let is_set = |name: &String| config.secret(name).is_some();
        let alternatives = || manifest.network.iter().filter_map(|rule| Some(&rule.credential.as_ref()?.secrets));
        let is_covered =
            |name| is_set(name) || alternatives().any(|group| group.contains(name) && group.iter().any(is_set));
        let mut optional = Vec::new();
        for (name, secret) in manifest.secrets.iter().filter(|(name, _)| !is_covered(name)) {
            if secret.optional {
                optional.push(name.as_str());
            } else {
                self.needs
                    .push(format!("The secret {name} is missing. Run `hermes-wasm config {} {name}`", manifest.name));
            }
        }
        if let [first, ..] = optional[..] {
            let remedy = format!("`hermes-wasm config {} {first}`", manifest.name);
            self.notes.push(format!("Optional and not set: {}. If you need one, run {remedy}", optional.join(", ")));
        }
    }

    fn on_hermes_config(&mut self, manifest: &Manifest, file: &ConfigFile) {
        let name = &manifest.name;
        if let Some(mcp) = manifest.mcp.as_ref().filter(|mcp| file.get(&["mcp_servers", &mcp.server]).is_null()) {
            self.needs.push(format!("The MCP server {0} is missing. Add it with `hermes mcp add {0}`", mcp.server));
        }
        if manifest.memory.is_some() && !file.is_memory_provider(name) {
            self.needs.push(format!("To use it as Hermes's memory, run `hermes memory setup` and choose {name}"));
        }
        if manifest.computer_use.is_some() && !file.is_computer_provider(name) {
            self.notes.push(format!("To use it for computer use, run `hermes config set computer_use.backend {name}`"));
        }
        let needs_hermes_itself = manifest.inject.is_some()
            || manifest.computer_use.is_some()
            || !manifest.cli.is_empty()
            || manifest.tools.values().any(|tool| tool.approval)
            || manifest.tasks.values().any(|task| task.start.is_some());
        if needs_hermes_itself && file.get(&["plugins", "isolation"]) == "host" {
            let lost = "injection, self-starting tasks, approvals in tools, `hermes` commands and computer use";
            self.needs
                .push(format!("With plugins.isolation set to host, {lost} do not work. Remove that from config.yaml"));
        }
        if manifest.inject.is_some() && !file.allows_injection(name) {
            self.needs
                .push(format!("It starts no turns until you run `hermes-wasm config {name} {ALLOW_INJECTION} true`"));
        }
    }
}

/// The operator's values that are missing, of the wrong type, or refused as a URL or a folder.
pub fn wrong_values(home: &Home, manifest: &Manifest, config: &Config) -> Vec<String> {
    let refused_folder = mounts(manifest, config, home).err().map(|error| format!("{error:#}"));
    [config.problems(), Allowlist::new(manifest, config).problems(), refused_folder.as_slice()].concat()
}

/// The choices that still name a plugin that has been disabled or removed.
pub fn after_stopping(name: &str, file: &ConfigFile) -> Advice {
    let choices = [
        (
            file.is_memory_provider(name),
            "It is still the chosen memory provider. Run `hermes memory setup`, or `hermes memory off`",
        ),
        (
            file.is_computer_provider(name),
            "It is still the chosen computer-use provider. Change computer_use.backend in config.yaml",
        ),
    ];
    let needs = choices.into_iter().filter(|(is_chosen, _)| *is_chosen).map(|(_, need)| need.to_owned()).collect();
    Advice { needs, notes: Vec::new() }
}
