//! Settings and secrets, and the sources that they may come from.

use std::collections::BTreeSet;

use super::{Checked, Fault, LOWER, MAX_CLAIM, MIXED, VARIABLE, check_argument, check_literal, check_text, require};
use crate::hermes;
use crate::manifest::{Manifest, Setting, SettingType};

/// Hermes's settings form refuses to save these.
const RESERVED_SETTINGS: [&str; 4] = ["model", "plugins", "security", "settings"];
/// The most `choices` of one setting.
const MAX_CHOICES: usize = 1024;

pub(super) fn check(manifest: &Manifest) -> Checked {
    // One key for each value, or a setting could read out a secret that is bound.
    let mut file_keys = BTreeSet::new();
    let mut check_file_key = |owner: &str, file_key: &Option<String>| {
        let Some(file_key) = file_key else { return Ok(()) };
        let name = &manifest.name;
        require!(!hermes::owns_json_file(name), "{owner}.file_key", "{name}.json is one of Hermes's own files");
        require!(
            file_keys.insert(file_key.clone()),
            "{owner}.file_key",
            "another setting or secret has {file_key:?} too"
        );
        MIXED.check(format_args!("{owner}.file_key"), file_key)
    };
    LOWER.check_table("settings", &manifest.settings)?;
    for (name, setting) in &manifest.settings {
        let key = format!("settings.{name}");
        require!(!RESERVED_SETTINGS.contains(&name.as_str()), "{key}", "Hermes reserves that name; choose another");
        check_setting(&key, setting)?;
        check_file_key(&key, &setting.file_key)?;
        if let Some(variable) = &setting.variable {
            check_variable(&format!("{key}.variable"), variable)?;
            require!(!manifest.secrets.contains_key(variable), "{key}.variable", "{variable} is declared as a secret");
        }
    }
    VARIABLE.check_table("secrets", &manifest.secrets)?;
    for (name, secret) in &manifest.secrets {
        let key = format!("secrets.{name}");
        check_variable(&key, name)?;
        check_file_key(&key, &secret.file_key)?;
        secret
            .description
            .iter()
            .try_for_each(|text| check_text(format_args!("{key}.description"), text, MAX_CLAIM))?;
    }
    Ok(())
}

fn check_variable(key: &str, name: &str) -> Checked {
    require!(!hermes::opens_api_server(name), "{key}", "{name} gives full control of the agent, and is never granted");
    VARIABLE.check(key, name)
}

fn check_setting(key: &str, setting: &Setting) -> Checked {
    setting.description.iter().try_for_each(|text| check_text(format_args!("{key}.description"), text, MAX_CLAIM))?;
    if let Some(choices) = &setting.choices {
        let takes_choices = matches!(setting.kind, SettingType::String | SettingType::List);
        require!(takes_choices, "{key}.choices", "only a string or a list has choices");
        require!((1..=MAX_CHOICES).contains(&choices.len()), "{key}.choices", "there must be 1 to {MAX_CHOICES}");
        choices.iter().try_for_each(|choice| check_argument(format_args!("{key}.choices"), choice))?;
    }
    let is_url = setting.kind == SettingType::Url;
    require!(setting.default_from.is_none() || is_url, "{key}.default_from", "it needs type = \"url\"");
    if let Some(default) = &setting.default {
        let key = format!("{key}.default");
        let checked = setting.check(default).map_err(|expected| Fault::new(&key, format!("it must be {expected}")))?;
        // A form or a wizard saves the default into config.yaml, in either spelling.
        check_literal(&key, &format!("{default}{checked}"))?;
    }
    Ok(())
}
