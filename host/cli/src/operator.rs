//! What the operator has chosen for a plugin, read from the places where Hermes keeps it.

use std::env;

use anyhow::{Result, anyhow};
use hermes_wasm_policy::config::{Inputs, parse_setting};
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::home::Home;
use serde_json::{Map, Value};

use crate::user_files::{self, ConfigFile, EnvFile};

/// Reads a `--set KEY=VALUE` argument, as clap's `value_parser`.
pub fn assignment(text: &str) -> Result<(String, String), String> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((key.trim().to_owned(), value.to_owned()))
}

/// What the plugin would get inside Hermes: config.yaml, .env, the environment and `NAME.json`, under `overrides`.
pub fn inputs(home: &Home, manifest: &Manifest, overrides: &[(String, String)]) -> Result<Inputs> {
    let config = ConfigFile::read(home)?;
    let env_file = EnvFile::read(home)?;
    // As in Hermes, .env wins over the environment.
    let variable = |name: &str| env_file.get(name).or_else(|| env::var(name).ok());
    let settings_file = home.root().join(format!("{}.json", manifest.name));
    let inputs = Inputs {
        stored: config
            .settings(&manifest.name)
            .into_iter()
            .map(|(key, value)| (key, expand(value, &variable)))
            .collect(),
        variables: variables(manifest, variable).collect(),
        file: if manifest.reads_settings_file() { user_files::read(&settings_file)? } else { None },
        api_server_port: variable("API_SERVER_PORT").and_then(|port| port.parse().ok()).or(config.api_server_port()),
        allow_injection: config.allows_injection(&manifest.name),
    };
    overridden(inputs, manifest, overrides)
}

/// The environment and `overrides` alone, for a plugin that nobody has approved to have what the Hermes home holds.
pub fn inputs_without_home(manifest: &Manifest, overrides: &[(String, String)]) -> Result<Inputs> {
    let variables = variables(manifest, |name| env::var(name).ok()).collect();
    overridden(Inputs { variables, ..Inputs::default() }, manifest, overrides)
}

/// Checks typed settings against their types.
pub fn parse_settings(manifest: &Manifest, assignments: &[(String, String)]) -> Result<Map<String, Value>> {
    let parse = |(key, text): &(String, String)| {
        Ok((key.clone(), parse_setting(manifest, key, text).map_err(|why| anyhow!(why))?))
    };
    assignments.iter().map(parse).collect()
}

fn overridden(mut inputs: Inputs, manifest: &Manifest, overrides: &[(String, String)]) -> Result<Inputs> {
    for (key, value) in parse_settings(manifest, overrides)? {
        if let Some(variable) = manifest.settings.get(&key).and_then(|setting| setting.variable.as_ref()) {
            inputs.variables.remove(variable);
        }
        inputs.stored.insert(key, value);
    }
    Ok(inputs)
}

fn variables(manifest: &Manifest, find: impl Fn(&str) -> Option<String>) -> impl Iterator<Item = (String, String)> {
    manifest.variable_names().into_iter().filter_map(move |name| Some((name.to_owned(), find(name)?)))
}

/// Hermes replaces `${NAME}` in the strings of config.yaml, and leaves it where the variable is not set.
fn expand(value: Value, variable: &impl Fn(&str) -> Option<String>) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| expand(item, variable)).collect(),
        Value::String(text) => {
            let mut pieces = text.split("${");
            let mut expanded = pieces.next().unwrap_or_default().to_owned();
            for piece in pieces {
                let known = piece.split_once('}').and_then(|(name, rest)| Some(variable(name)? + rest));
                expanded += &known.unwrap_or_else(|| format!("${{{piece}"));
            }
            expanded.into()
        }
        other => other,
    }
}
