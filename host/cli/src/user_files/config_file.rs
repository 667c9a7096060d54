//! Hermes's `config.yaml`: what it says of a plugin, and changes to that alone.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use hermes_wasm_runtime::home::Home;
use serde_json::{Map, Value};

use super::yaml_patch::patch;
use crate::atomic::Draft;
use crate::yaml;

/// The key, beside a plugin's settings, that lets it start turns.
pub const ALLOW_INJECTION: &str = "allow_gateway_injection";

type Object = Map<String, Value>;

pub struct ConfigFile {
    path: PathBuf,
    text: String,
    saved: Object,
    values: Object,
}

impl ConfigFile {
    pub fn read(home: &Home) -> Result<Self> {
        let path = home.root().join("config.yaml");
        let text = super::read(&path)?.unwrap_or_default();
        let values = match yaml::parse(&text).with_context(|| format!("{} is not valid YAML", path.display()))? {
            Value::Object(values) => values,
            Value::Null => Object::new(),
            _ => bail!("{} does not hold `key: value` lines, so Hermes cannot use it either", path.display()),
        };
        Ok(Self { path, text, saved: values.clone(), values })
    }

    /// The value below these keys, or null.
    pub fn get(&self, keys: &[&str]) -> &Value {
        let top = self.values.get(keys[0]).unwrap_or(&Value::Null);
        keys[1..].iter().fold(top, |value, key| &value[key])
    }

    /// A plugin's settings and grants.
    pub fn entry(&self, plugin: &str) -> &Value {
        self.get(&["plugins", "entries", plugin])
    }

    pub fn settings(&self, plugin: &str) -> Object {
        self.entry(plugin)["settings"].as_object().cloned().unwrap_or_default()
    }

    pub fn allows_injection(&self, plugin: &str) -> bool {
        self.entry(plugin)[ALLOW_INJECTION] == true
    }

    pub fn is_enabled(&self, plugin: &str) -> bool {
        self.lists("enabled", plugin) && !self.lists("disabled", plugin)
    }

    pub fn is_memory_provider(&self, plugin: &str) -> bool {
        self.get(&["memory", "provider"]) == plugin
    }

    pub fn is_computer_provider(&self, plugin: &str) -> bool {
        self.get(&["computer_use", "backend"]) == plugin
    }

    pub fn api_server_port(&self) -> Option<u16> {
        let sections = [self.get(&["platforms", "api_server"]), self.get(&["gateway", "platforms", "api_server"])];
        let mut ports = sections.into_iter().flat_map(|section| [&section["extra"]["port"], &section["port"]]);
        ports.find_map(|port| port.to_string().trim_matches('"').parse().ok())
    }

    /// Moves a plugin between the two lists, as `hermes plugins enable` and `disable` do.
    pub fn set_enabled(&mut self, plugin: &str, enabled: bool) -> Result<()> {
        let (list, other) = if enabled { ("enabled", "disabled") } else { ("disabled", "enabled") };
        self.remove_from(other, plugin);
        if self.lists(list, plugin) {
            return Ok(());
        }
        match self.mapping(&["plugins"])?.entry(list).or_insert(Value::Null) {
            Value::Array(names) => names.push(plugin.into()),
            absent @ Value::Null => *absent = vec![plugin].into(),
            _ => bail!("`plugins.{list}` in {} is not a list. Write it as `[first, second]`", self.path.display()),
        }
        Ok(())
    }

    /// Takes a plugin off both lists.
    pub fn unlist(&mut self, plugin: &str) {
        self.remove_from("enabled", plugin);
        self.remove_from("disabled", plugin);
    }

    pub fn set_setting(&mut self, plugin: &str, key: &str, value: Value) -> Result<()> {
        self.mapping(&["plugins", "entries", plugin, "settings"])?.insert(key.to_owned(), value);
        Ok(())
    }

    pub fn unset_setting(&mut self, plugin: &str, key: &str) {
        remove(&mut self.values, &["plugins", "entries", plugin, "settings", key]);
    }

    pub fn set_allow_injection(&mut self, plugin: &str, allowed: bool) -> Result<()> {
        self.mapping(&["plugins", "entries", plugin])?.insert(ALLOW_INJECTION.to_owned(), allowed.into());
        Ok(())
    }

    pub fn remove_entry(&mut self, plugin: &str) {
        remove(&mut self.values, &["plugins", "entries", plugin]);
    }

    /// The changed text, if anything has changed.
    pub fn edited(&self) -> Result<Option<String>> {
        let edited = (self.values != self.saved).then(|| patch(&self.text, &self.saved, &self.values)).transpose();
        edited.with_context(|| format!("{} is left as it is. Simplify its `plugins` section", self.path.display()))
    }

    pub fn draft(&self) -> Result<Option<Draft>> {
        self.edited()?.map(|text| Draft::write(&self.path, text.as_bytes())).transpose()
    }

    pub fn save(&self) -> Result<()> {
        self.draft()?.map_or(Ok(()), Draft::commit)
    }

    fn lists(&self, list: &str, plugin: &str) -> bool {
        self.get(&["plugins", list]).as_array().is_some_and(|names| names.iter().any(|name| name == plugin))
    }

    fn remove_from(&mut self, list: &str, plugin: &str) {
        if let Some(Value::Array(names)) = self.values.get_mut("plugins").and_then(|plugins| plugins.get_mut(list)) {
            names.retain(|name| name != plugin);
        }
    }

    /// The mapping below these keys, made where it is missing or empty.
    fn mapping(&mut self, keys: &[&str]) -> Result<&mut Object> {
        let mut mapping = &mut self.values;
        for (depth, key) in keys.iter().enumerate() {
            let child = mapping.entry(*key).or_insert(Value::Null);
            if child.is_null() || child.as_array().is_some_and(Vec::is_empty) {
                *child = Object::new().into();
            }
            mapping = child.as_object_mut().with_context(|| {
                format!("`{}` in {} must hold `key: value` lines", keys[..=depth].join("."), self.path.display())
            })?;
        }
        Ok(mapping)
    }
}

fn remove(mapping: &mut Object, keys: &[&str]) {
    match keys {
        [] => {}
        [key] => mapping.retain(|name, _| name != key),
        [key, rest @ ..] => {
            if let Some(Value::Object(child)) = mapping.get_mut(*key) {
                remove(child, rest);
            }
        }
    }
}
