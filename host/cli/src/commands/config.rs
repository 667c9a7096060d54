//! `hermes-wasm config`. A plugin never writes its own settings, since its rules can depend on them.

use std::io::{self, Read};
use std::process::ExitCode;

use anstyle::Style;
use anyhow::{Context, Result, anyhow, bail, ensure};
use hermes_wasm_policy::config::{Config, Origin, parse_setting};
use hermes_wasm_policy::manifest::{Manifest, SettingType};
use hermes_wasm_runtime::home::Home;
use serde_json::{Map, Value, json};

use crate::lifecycle::Lock;
use crate::lifecycle::advice::wrong_values;
use crate::lifecycle::inventory::Installed;
use crate::operator;
use crate::terminal::{self, BOLD, DIM, GOOD};
use crate::user_files::{ALLOW_INJECTION, ConfigFile, EnvFile};

const MAX_SECRET_BYTES: u64 = 64 * 1024;

#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin
    name: String,
    /// A setting, to show or set. Or a secret, whose value is then asked for or read from standard input
    key: Option<String>,
    /// The setting's new value; several for a list
    #[arg(allow_negative_numbers = true)]
    value: Vec<String>,
    /// Remove the stored value
    #[arg(long, requires = "key", conflicts_with = "value")]
    unset: bool,
    /// Print all values as JSON
    #[arg(long, conflicts_with = "key")]
    json: bool,
}

#[derive(Clone, Copy)]
enum Key<'a> {
    Setting(&'a str),
    Secret(&'a str),
    AllowInjection,
}

pub fn run(home: &Home, mut args: Args) -> Result<ExitCode> {
    let manifest = &Installed::named(home, &args.name)?.manifest;
    let Some(typed) = &args.key else { return show_all(home, manifest, args.json) };
    let typed = typed.split_once('=').map_or(typed.as_str(), |(key, value)| {
        args.value.insert(0, value.to_owned());
        key
    });
    let name = &manifest.name;
    match (find_key(manifest, typed)?, &args.value[..], args.unset) {
        (Key::Secret(secret), [_, ..], _) => bail!(
            "{secret} is a secret, and was not stored: an argument stays in your shell's history. \
             Run `hermes-wasm config {name} {secret}` to be asked for it, or pipe it in"
        ),
        (Key::Secret(secret), [], unset) => store_secret(home, manifest, secret, unset)?,
        (Key::Setting(key), [], false) => {
            let value = resolve(home, manifest)?.setting(key).map(plain);
            terminal::say(value.with_context(|| format!("{key} is not set"))?);
        }
        (Key::Setting(key), words, _) => store_setting(home, manifest, key, words)?,
        (Key::AllowInjection, [], false) => terminal::say(ConfigFile::read(home)?.allows_injection(name)),
        (Key::AllowInjection, words, _) => {
            let allowed = match words.join(" ").trim().to_lowercase().as_str() {
                "true" | "yes" | "on" => true,
                "false" | "no" | "off" | "" => false,
                _ => bail!("{ALLOW_INJECTION} is true or false"),
            };
            edit(home, |file| file.set_allow_injection(name, allowed))?;
            terminal::labelled(GOOD, "Set", format_args!("{ALLOW_INJECTION} to {allowed}."));
        }
    }
    Ok(ExitCode::SUCCESS)
}

/// Finds a key by any name that it goes by. What was typed is never repeated, since it may be a secret.
fn find_key<'a>(manifest: &'a Manifest, typed: &str) -> Result<Key<'a>> {
    let settings = manifest.settings.iter().map(|(key, setting)| {
        (Key::Setting(key), [Some(key.as_str()), setting.variable.as_deref(), setting.file_key.as_deref()])
    });
    let secrets = manifest
        .secrets
        .iter()
        .map(|(key, secret)| (Key::Secret(key), [Some(key.as_str()), secret.file_key.as_deref(), None]));
    let injection = manifest.inject.iter().map(|_| (Key::AllowInjection, [Some(ALLOW_INJECTION), None, None]));
    let keys: Vec<_> = secrets.chain(settings).chain(injection).collect();

    let loose = |name: &str| name.trim().to_lowercase().replace('-', "_");
    let exact = keys.iter().find(|(_, names)| names[0] == Some(typed));
    let found =
        exact.or_else(|| keys.iter().find(|(_, names)| names.iter().flatten().any(|name| loose(name) == loose(typed))));
    found.map(|(key, _)| *key).with_context(|| {
        match keys.iter().filter_map(|(_, names)| names[0]).collect::<Vec<_>>() {
            known if known.is_empty() => format!("{} has no settings or secrets", manifest.name),
            known => format!("{} has no such key. It has: {}", manifest.name, known.join(", ")),
        }
    })
}

fn store_setting(home: &Home, manifest: &Manifest, key: &str, words: &[String]) -> Result<()> {
    let name = &manifest.name;
    let takes_several = matches!(manifest.settings[key].kind, SettingType::List | SettingType::Urls);
    let text = match words {
        [] => None,
        [word] => Some(word.clone()),
        _ if takes_several => Some(json!(words).to_string()),
        _ => bail!("{key} takes one value. Put it in quotes if it has spaces"),
    };
    match text.map(|text| parse_setting(manifest, key, &text)).transpose().map_err(|why| anyhow!(why))? {
        Some(value) => {
            edit(home, |file| file.set_setting(name, key, value.clone()))?;
            terminal::labelled(GOOD, "Set", format_args!("{key} to {}", plain(&value)));
        }
        None => {
            edit(home, |file| {
                file.unset_setting(name, key);
                Ok(())
            })?;
            terminal::labelled(GOOD, "Unset", key);
        }
    }
    let config = resolve(home, manifest)?;
    if let Some(value) = config.setting(key).filter(|_| config.origin(key) != Some(Origin::Stored)) {
        let in_effect = format!("in effect is {}, from {}", plain(value), origin(manifest, &config, key));
        if words.is_empty() { terminal::labelled(DIM, "  note:", in_effect) } else { terminal::warn(in_effect) }
    }
    wrong_values(home, manifest, &config).iter().for_each(terminal::warn);
    Ok(())
}

fn store_secret(home: &Home, manifest: &Manifest, secret: &str, unset: bool) -> Result<()> {
    let value = if unset { None } else { Some(read_secret(secret)?) };
    let _lock = Lock::take(home)?;
    EnvFile::read(home)?.save_with(secret, value.as_deref()).with_context(|| format!("{secret} was not changed"))?;
    let done = if unset { "Unset" } else { "Set" };
    terminal::labelled(GOOD, done, format_args!("{secret} in {}", home.root().join(".env").display()));
    if unset && resolve(home, manifest)?.secret(secret).is_some() {
        terminal::warn(format_args!("{secret} still has a value, from the environment or {}.json", manifest.name));
    }
    terminal::labelled(DIM, "  note:", "A Hermes that is already running may keep the old value until it next starts.");
    Ok(())
}

fn read_secret(secret: &str) -> Result<String> {
    let text = if terminal::is_attended() {
        terminal::ask_secret(&format!("{secret} (not shown):"))?
    } else {
        io::read_to_string(io::stdin().take(MAX_SECRET_BYTES + 1))
            .context("cannot read the secret from standard input")?
    };
    ensure!(text.len() as u64 <= MAX_SECRET_BYTES, "{secret} was not changed: a secret has at most 64 KiB");
    let value = text.trim_start_matches('\u{feff}').trim();
    ensure!(!value.is_empty(), "{secret} was not changed: no value was given. To remove it, add --unset");
    Ok(value.to_owned())
}

fn edit(home: &Home, change: impl FnOnce(&mut ConfigFile) -> Result<()>) -> Result<()> {
    let _lock = Lock::take(home)?;
    let mut file = ConfigFile::read(home)?;
    change(&mut file)?;
    file.save()
}

fn show_all(home: &Home, manifest: &Manifest, as_json: bool) -> Result<ExitCode> {
    let config = resolve(home, manifest)?;
    if as_json {
        let setting = |key: &String| (key.clone(), json!({"value": config.setting(key), "origin": config.origin(key)}));
        let secret = |key: &String| (key.clone(), json!({"set": config.secret(key).is_some()}));
        terminal::print_json(&json!({
            "settings": manifest.settings.keys().map(setting).collect::<Map<_, _>>(),
            "secrets": manifest.secrets.keys().map(secret).collect::<Map<_, _>>(),
            ALLOW_INJECTION: config.allow_injection,
            "problems": wrong_values(home, manifest, &config),
        }))?;
        return Ok(ExitCode::SUCCESS);
    }

    let row = |key: &str, value: String, from: String, about: Option<&str>| {
        vec![(BOLD, key.to_owned()), (Style::new(), value), (DIM, from), (DIM, about.unwrap_or_default().to_owned())]
    };
    let mut rows = vec![["KEY", "VALUE", "FROM", ""].map(|title| (DIM, title.to_owned())).to_vec()];
    for (key, setting) in &manifest.settings {
        let value = config.setting(key).map_or_else(|| "(not set)".to_owned(), plain);
        rows.push(row(key, value, origin(manifest, &config, key), setting.description.as_deref()));
    }
    let env_file = EnvFile::read(home)?;
    for (key, secret) in &manifest.secrets {
        let (value, from) = match config.secret(key) {
            None => ("(secret, not set)", String::new()),
            Some(_) if env_file.get(key).is_some_and(|value| !value.is_empty()) => ("(secret, set)", ".env".to_owned()),
            Some(_) if std::env::var(key).is_ok_and(|value| !value.is_empty()) => {
                ("(secret, set)", "environment".to_owned())
            }
            Some(_) => ("(secret, set)", format!("{}.json", manifest.name)),
        };
        rows.push(row(key, value.to_owned(), from, secret.description.as_deref()));
    }
    if manifest.inject.is_some() {
        let about = Some("Whether it may start turns in your chats.");
        rows.push(row(ALLOW_INJECTION, config.allow_injection.to_string(), "config.yaml".to_owned(), about));
    }
    if rows.len() == 1 {
        terminal::say(format_args!("{} has no settings or secrets.", manifest.name));
    } else {
        terminal::table(&rows);
    }
    wrong_values(home, manifest, &config).iter().for_each(terminal::warn);
    Ok(ExitCode::SUCCESS)
}

fn resolve(home: &Home, manifest: &Manifest) -> Result<Config> {
    Ok(Config::resolve(manifest, &operator::inputs(home, manifest, &[])?))
}

fn origin(manifest: &Manifest, config: &Config, key: &str) -> String {
    match config.origin(key) {
        Some(Origin::Variable) => {
            format!("variable {}", manifest.settings[key].variable.as_deref().unwrap_or_default())
        }
        Some(Origin::Stored) => "config.yaml".to_owned(),
        Some(Origin::File) => format!("{}.json", manifest.name),
        Some(Origin::Default) => "default".to_owned(),
        None => String::new(),
    }
}

fn plain(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}
