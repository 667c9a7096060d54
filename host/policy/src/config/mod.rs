//! The operator's values for a plugin's settings and secrets, taken from their sources and checked.

#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use url::Url;

use crate::manifest::{Hook, Manifest, Setting, SettingType, ToolFilter};
use crate::text::escape_line;

/// What the operator's files and environment hold for one plugin, unchecked.
#[derive(Clone, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
pub struct Inputs {
    /// Its settings in config.yaml.
    pub stored: Map<String, Value>,
    /// The variables and secrets that its manifest declares.
    pub variables: BTreeMap<String, String>,
    /// The text of `NAME.json` in the Hermes home.
    pub file: Option<String>,
    /// Where Hermes's own API server listens.
    pub api_server_port: Option<u16>,
    /// Its `allow_gateway_injection`.
    pub allow_injection: bool,
}

/// Where a setting's value came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Origin {
    /// The setting's `variable`.
    Variable,
    /// config.yaml.
    Stored,
    /// `NAME.json`.
    File,
    /// The manifest.
    Default,
}

/// The values in effect.
#[derive(Clone, Default, PartialEq)]
pub struct Config {
    settings: BTreeMap<String, (Value, Origin)>,
    secrets: BTreeMap<String, String>,
    problems: Vec<String>,
    /// Where Hermes's own API server listens.
    pub api_server_port: Option<u16>,
    /// Whether the operator lets the plugin start turns.
    pub allow_injection: bool,
}

// Both hold secrets, which must stay out of debug output.
impl fmt::Debug for Inputs {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Inputs").field("stored", &self.stored).finish_non_exhaustive()
    }
}

impl fmt::Debug for Config {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Config").field("settings", &self.settings).finish_non_exhaustive()
    }
}

impl Config {
    /// Takes each value from its first source. A wrong value is a problem and gives way to the default, except that a
    /// URL or a path is then unset: data must not go to a place that the operator meant to replace.
    pub fn resolve(manifest: &Manifest, inputs: &Inputs) -> Self {
        let mut config = Self {
            api_server_port: inputs.api_server_port,
            allow_injection: inputs.allow_injection,
            ..Self::default()
        };
        let file = config.read_file(manifest, inputs);
        let variable =
            |name: &String| inputs.variables.get(name).map(|text| text.trim()).filter(|text| !text.is_empty());
        for (name, setting) in &manifest.settings {
            let from_variable = setting.variable.as_ref().and_then(variable).map(Value::from);
            let sources = [
                (from_variable.as_ref(), Origin::Variable),
                (inputs.stored.get(name), Origin::Stored),
                (setting.file_key.as_ref().and_then(|key| file.get(key)), Origin::File),
            ];
            let given =
                sources.into_iter().find_map(|(value, origin)| Some((value.filter(|v| setting.is_set(v))?, origin)));
            config.settle(manifest, name, setting, given);
        }
        for (name, secret) in &manifest.secrets {
            let from_file =
                || Some(file.get(secret.file_key.as_ref()?)?.as_str()?.trim()).filter(|text| !text.is_empty());
            if let Some(value) = variable(name).or_else(from_file) {
                config.secrets.insert(name.clone(), value.to_owned());
            }
        }
        config
    }

    fn read_file(&mut self, manifest: &Manifest, inputs: &Inputs) -> Map<String, Value> {
        let text = inputs.file.as_deref().unwrap_or_default().trim_start_matches('\u{feff}');
        if text.trim().is_empty() || !manifest.reads_settings_file() {
            return Map::new();
        }
        serde_json::from_str(text).unwrap_or_else(|error| {
            // The error's own text could quote a secret.
            self.problems.push(format!(
                "{}.json is ignored: it is no JSON object (line {})",
                manifest.name,
                error.line()
            ));
            Map::new()
        })
    }

    fn settle(&mut self, manifest: &Manifest, name: &str, setting: &Setting, given: Option<(&Value, Origin)>) {
        let default = || Some((setting.check(setting.default.as_ref()?).ok()?, Origin::Default));
        let value = match given.map(|(value, origin)| (setting.check(value), origin)) {
            Some((Ok(value), origin)) => Some((value, origin)),
            Some((Err(expected), origin)) => {
                let place = match (origin, &setting.variable) {
                    (Origin::Variable, Some(variable)) => variable.clone(),
                    (Origin::File, _) => format!("{}.json", manifest.name),
                    _ => "config.yaml".to_owned(),
                };
                let fallback = default().filter(|_| !setting.kind.is_place());
                let outcome = if fallback.is_some() { "the default is used" } else { "it counts as not set" };
                self.problems.push(format!("setting `{name}` in {place} must be {expected}; {outcome}"));
                fallback
            }
            None if setting.required && setting.default.is_none() => {
                self.problems.push(format!("setting `{name}` is required, and is not set"));
                None
            }
            None => default(),
        };
        self.settings.extend(value.map(|value| (name.to_owned(), value)));
    }

    /// A setting's value, of its declared type.
    pub fn setting(&self, name: &str) -> Option<&Value> {
        self.settings.get(name).map(|(value, _)| value)
    }

    /// The strings in a setting's value: one, several, or none where it is not set.
    pub fn strings(&self, name: &str) -> Vec<&str> {
        match self.setting(name) {
            Some(Value::Array(items)) => items.iter().filter_map(Value::as_str).collect(),
            other => other.and_then(Value::as_str).into_iter().collect(),
        }
    }

    /// Where a setting's value came from.
    pub fn origin(&self, name: &str) -> Option<Origin> {
        self.settings.get(name).map(|(_, origin)| *origin)
    }

    /// A declared secret's value.
    pub fn secret(&self, name: &str) -> Option<&str> {
        self.secrets.get(name).map(String::as_str)
    }

    /// What is wrong with the operator's values. None of them is quoted.
    pub fn problems(&self) -> &[String] {
        &self.problems
    }
}

/// The value to store for `--set KEY=TEXT`.
pub fn parse_setting(manifest: &Manifest, key: &str, text: &str) -> Result<Value, String> {
    let Some(setting) = manifest.settings.get(key) else {
        let known = manifest.settings.keys().map(String::as_str).collect::<Vec<_>>().join(", ");
        let hint = match () {
            () if manifest.secrets.contains_key(key) => "that is a secret".to_owned(),
            () if known.is_empty() => "it has none".to_owned(),
            () => format!("it has {known}"),
        };
        return Err(format!("{} has no setting `{}`: {hint}", manifest.name, escape_line(key)));
    };
    setting.check(&text.into()).map_err(|expected| format!("setting `{key}` must be {expected}"))
}

impl Manifest {
    /// The variables that the host reads for this plugin: its secrets, and those that override settings.
    pub fn variable_names(&self) -> Vec<&str> {
        let overrides = self.settings.values().filter_map(|setting| setting.variable.as_ref());
        self.secrets.keys().chain(overrides).map(String::as_str).collect()
    }

    /// Whether any setting or secret may come from `NAME.json`.
    pub fn reads_settings_file(&self) -> bool {
        self.settings.values().any(|setting| setting.file_key.is_some())
            || self.secrets.values().any(|secret| secret.file_key.is_some())
    }

    /// The patterns of the tools whose calls a hook gets.
    pub fn tool_globs(&self, hook: &Hook, config: &Config) -> Vec<String> {
        match &hook.tools {
            Some(ToolFilter::Globs(globs)) => globs.clone(),
            Some(ToolFilter::Setting { setting }) => config.strings(setting).into_iter().map(String::from).collect(),
            None => Vec::new(),
        }
    }
}

impl SettingType {
    /// Whether its values say where data goes or comes from.
    pub fn is_place(self) -> bool {
        matches!(self, Self::Url | Self::Urls | Self::Path)
    }
}

impl Setting {
    /// A form saves an empty field as empty text, which only free text and lists can mean.
    fn is_set(&self, value: &Value) -> bool {
        let may_be_empty =
            self.kind == SettingType::List || (self.kind == SettingType::String && self.choices.is_none());
        !value.is_null() && (may_be_empty || value.as_str().is_none_or(|text| !text.trim().is_empty()))
    }

    /// The value in its declared type, or what was expected. Text is read as a person would type it.
    pub(crate) fn check(&self, value: &Value) -> Result<Value, String> {
        let expect = |what: &str| what.to_owned();
        let text = scalar_text(value);
        let trimmed = text.as_deref().map(str::trim);
        match self.kind {
            SettingType::String => self.choose(text.ok_or_else(|| expect("text"))?),
            SettingType::Integer => trimmed
                .and_then(|text| text.parse::<i64>().ok())
                .map(Value::from)
                .ok_or_else(|| expect("a whole number")),
            SettingType::Number => trimmed
                .and_then(|text| text.parse::<i64>().map(Value::from).or(text.parse::<f64>().map(Value::from)).ok())
                .filter(Value::is_number)
                .ok_or_else(|| expect("a number, such as 2 or 0.5")),
            SettingType::Boolean => match trimmed.unwrap_or_default().to_lowercase().as_str() {
                "true" | "yes" | "on" | "1" => Ok(true.into()),
                "false" | "no" | "off" | "0" => Ok(false.into()),
                _ => Err(expect("true or false")),
            },
            SettingType::List => items(value)
                .ok_or_else(|| expect("a list of words"))?
                .into_iter()
                .map(|item| self.choose(item))
                .collect(),
            SettingType::Url => base_url(trimmed.unwrap_or_default()),
            SettingType::Urls => {
                items(value).ok_or_else(|| expect("a URL or a list of URLs"))?.iter().map(|url| base_url(url)).collect()
            }
            SettingType::Path => value
                .as_str()
                .map(str::trim)
                .filter(|path| !path.is_empty() && !path.contains(char::is_control))
                .map(Value::from)
                .ok_or_else(|| expect("a path")),
        }
    }

    fn choose(&self, text: String) -> Result<Value, String> {
        let Some(choices) = &self.choices else { return Ok(text.into()) };
        let typed = text.trim().to_lowercase();
        // YAML and Hermes's own commands turn `on`, `off`, `yes` and `no` into booleans.
        let spellings: &[&str] = match typed.as_str() {
            "true" => &["true", "on", "yes"],
            "false" => &["false", "off", "no"],
            other => &[other],
        };
        spellings
            .iter()
            .find_map(|spelling| choices.iter().find(|choice| choice.to_lowercase() == *spelling))
            .map(|choice| choice.as_str().into())
            .ok_or_else(|| format!("one of {}", choices.join(", ")))
    }
}

fn scalar_text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

fn items(value: &Value) -> Option<Vec<String>> {
    if let Value::Array(items) = value {
        return items.iter().map(|item| Some(scalar_text(item)?.trim().to_owned())).collect();
    }
    let text = scalar_text(value)?;
    if let Ok(list @ Value::Array(_)) = serde_json::from_str(&text) {
        return items(&list);
    }
    // `[a, b]` and `['a', 'b']` are how YAML and Python write a list.
    let text = text.trim();
    let text = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
    let words = text.split(|c: char| c == ',' || c.is_whitespace()).map(|word| word.trim_matches(['"', '\'']));
    Some(words.filter(|word| !word.is_empty()).map(String::from).collect())
}

fn base_url(text: &str) -> Result<Value, String> {
    let is_web = |url: &Url| matches!(url.scheme(), "http" | "https") && !text.contains(char::is_control);
    let url = Url::parse(text).ok().filter(is_web).ok_or("a URL that starts with http:// or https://")?;
    if !url.username().is_empty() || url.password().is_some() {
        return Err("a URL without a user name or password".into());
    }
    if url.host_str().is_some_and(|host| host.contains('*')) {
        return Err("a URL without `*` in its host".into());
    }
    Ok(if url.query().is_some() { url.as_str() } else { url.as_str().trim_end_matches('/') }.into())
}
