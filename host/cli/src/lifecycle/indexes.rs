//! `default_from`: the package index that the user's own installers would use. People use mirrors, so none is assumed.

use std::path::PathBuf;
use std::process::Command;
use std::{env, fs};

use hermes_wasm_policy::manifest::Installer;
use url::Url;

use crate::probe;

/// How to speak of an installer.
pub fn label(installer: Installer) -> &'static str {
    match installer {
        Installer::Npm => "npm",
        Installer::Python => "pip or uv",
    }
}

/// The installer's index, without anything that could be a credential.
pub fn find(installer: Installer) -> Option<String> {
    let reported = match installer {
        Installer::Npm => ask("npm", &["config", "get", "registry"]),
        Installer::Python => python_index(),
    };
    clean(installer, &reported?)
}

pub fn clean(installer: Installer, text: &str) -> Option<String> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
    let path = url.path().trim_end_matches('/');
    let path = path.strip_suffix("/simple").filter(|_| installer == Installer::Python).unwrap_or(path);
    Some(format!("{}{path}", url.origin().ascii_serialization()))
}

/// pip names an index even where nobody has chosen one, so a choice made for uv comes before it.
fn python_index() -> Option<String> {
    let variable = |name| env::var(name).ok().filter(|value| !value.is_empty());
    ["PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_INDEX_URL"]
        .into_iter()
        .find_map(variable)
        .and_then(|value| first_url(&value))
        .or_else(uv_configured_index)
        .or_else(|| default_in_help("pip", &["install", "--help"]))
        .or_else(|| default_in_help("pip3", &["install", "--help"]))
        .or_else(|| default_in_help("uv", &["pip", "install", "--help"]))
}

fn uv_configured_index() -> Option<String> {
    let folder = |name| env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from);
    let user = folder(if cfg!(windows) { "APPDATA" } else { "XDG_CONFIG_HOME" });
    let folders =
        [user.or_else(|| Some(env::home_dir()?.join(".config"))), folder("PROGRAMDATA").or(Some("/etc".into()))];
    let files = folders.into_iter().flatten().map(|folder| folder.join("uv").join("uv.toml"));
    folder("UV_CONFIG_FILE").into_iter().chain(files).find_map(|file| {
        let config: serde_json::Value = toml::from_str(&fs::read_to_string(file).ok()?).ok()?;
        let default = config["index"].as_array().into_iter().flatten().find(|index| index["default"] == true);
        let choices =
            [default.map(|index| &index["url"]), Some(&config["pip"]["index-url"]), Some(&config["index-url"])];
        choices.into_iter().flatten().find_map(|url| url.as_str().map(str::to_owned))
    })
}

/// The help for `--index-url` shows the value in effect, whichever file it came from.
fn default_in_help(program: &str, arguments: &[&str]) -> Option<String> {
    let help = ask(program, arguments)?;
    let (_, option) = help.split_once("-i, --index-url")?;
    let (_, default) = option.split_once("default")?;
    // A long URL is wrapped.
    first_url(&default.split([')', '>']).next()?.split_whitespace().collect::<String>())
}

fn first_url(text: &str) -> Option<String> {
    Some(text[text.find("http://").into_iter().chain(text.find("https://")).min()?..].to_owned())
}

fn ask(program: &str, arguments: &[&str]) -> Option<String> {
    // Neither may go looking for a newer version of itself.
    let quiet = [("NPM_CONFIG_UPDATE_NOTIFIER", "false"), ("PIP_DISABLE_PIP_VERSION_CHECK", "1"), ("NO_COLOR", "1")];
    probe::output(Command::new(which::which(program).ok()?).args(arguments).envs(quiet))
}
