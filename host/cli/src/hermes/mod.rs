//! The Hermes on this machine, and what it lacks.

use std::collections::BTreeSet;
use std::env::{self, consts::EXE_SUFFIX};
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::process::Command;

use hermes_wasm_policy::manifest::Manifest;
use serde::Deserialize;

use crate::probe;

/// What to say where [`Hermes::find`] finds nothing.
pub const NOT_FOUND: &str =
    "Hermes was not found, so its version is not checked. Put `hermes` on PATH, or set HERMES_BIN";

/// The bridge stands in for these with approvals and `clarify` calls.
const HUMAN_INPUT_HOOKS: [&str; 2] = ["on_human_input_request", "on_human_input_resolved"];

/// What `describe.py` prints.
#[derive(Deserialize)]
pub struct Hermes {
    #[serde(skip)]
    pub executable: PathBuf,
    pub version: String,
    hooks: Option<BTreeSet<String>>,
    injects_into_chats: bool,
    has_computer_providers: bool,
    /// The plugins that come with it.
    pub bundled_plugins: BTreeSet<String>,
    /// The plugins that were installed into its environment as Python packages.
    pub packaged_plugins: BTreeSet<String>,
}

impl Hermes {
    /// The one that `HERMES_BIN` names, or else the one on `PATH`.
    pub fn find() -> Option<Self> {
        let named = env::var_os("HERMES_BIN").filter(|name| !name.is_empty());
        let executable = which::which(named.unwrap_or_else(|| "hermes".into())).ok()?;
        let described: Self = interpreters(&fs::canonicalize(&executable).ok()?).into_iter().find_map(|python| {
            let output = probe::output(Command::new(python).args(["-I", "-B", "-c", include_str!("describe.py")]))?;
            serde_json::from_str(&output).ok()
        })?;
        Some(Self { executable, ..described })
    }

    /// What no plugin can do on this Hermes.
    pub fn lacks(&self) -> Vec<&'static str> {
        let features = [
            (self.has_hook(HUMAN_INPUT_HOOKS[0]), "see sudo prompts"),
            (self.injects_into_chats, "start turns in messaging chats"),
            (self.has_computer_providers, "provide computer use"),
        ];
        features.into_iter().filter(|(has, _)| !has).map(|(_, feature)| feature).collect()
    }

    /// What of this plugin will not work here, in sentences.
    pub fn shortfalls(&self, manifest: &Manifest) -> Vec<String> {
        let (name, version) = (&manifest.name, &self.version);
        let mut shortfalls = Vec::new();
        if let Some(needed) = manifest.requires_hermes.as_ref().filter(|needed| self.is_before(needed)) {
            shortfalls.push(format!(
                "{name} needs Hermes {needed} or later, and this is {version}, so not all of it will work."
            ));
        }
        if manifest.computer_use.is_some() && !self.has_computer_providers {
            shortfalls.push(format!("Hermes {version} cannot use a computer-use provider."));
        }
        // `tool_request` is middleware, which every supported Hermes has.
        let missing =
            manifest.hooks.keys().map(String::as_str).filter(|hook| *hook != "tool_request" && !self.has_hook(hook));
        let (substituted, silent): (Vec<_>, Vec<_>) = missing.partition(|hook| HUMAN_INPUT_HOOKS.contains(hook));
        if !silent.is_empty() {
            shortfalls.push(format!("Hermes {version} never calls these hooks: {}.", silent.join(", ")));
        }
        if !substituted.is_empty() {
            let hooks = substituted.join(" and ");
            shortfalls.push(format!(
                "Hermes {version} lacks {hooks}: {name} sees approvals and questions, but no sudo prompts."
            ));
        }
        shortfalls
    }

    /// Whether a Python package of this name is loaded instead of a plugin folder, as older versions prefer.
    pub fn prefers_package(&self, name: &str) -> bool {
        self.packaged_plugins.contains(name) && self.is_before("0.22")
    }

    fn is_before(&self, version: &str) -> bool {
        let own = numbers(&self.version);
        own != [0; 3] && own < numbers(version)
    }

    fn has_hook(&self, hook: &str) -> bool {
        self.hooks.as_ref().is_none_or(|hooks| hooks.contains(hook))
    }
}

/// Where a launcher's Python may be: named in its first lines, or beside it, or beside the launcher that it wraps.
fn interpreters(launcher: &Path) -> Vec<PathBuf> {
    let mut start = Vec::new();
    let _ = File::open(launcher).and_then(|file| file.take(4096).read_to_end(&mut start));
    let start = String::from_utf8_lossy(&start);
    let named = start.split(['!', '"', '\'', '\n']).flat_map(|part| part.split(' ').chain([part])).map(Path::new);
    let interpreter = |path: &Path| match path.file_stem()?.to_str()? {
        stem if stem.starts_with("python") => Some(path.to_owned()),
        _ if path == launcher || path.ends_with("hermes") => Some(path.with_file_name(format!("python{EXE_SUFFIX}"))),
        _ => None,
    };
    named
        .chain([launcher])
        .filter(|path| path.is_absolute())
        .filter_map(interpreter)
        .filter(|path| path.is_file())
        .collect()
}

/// `0.22.2.post1` as `[0, 22, 2]`, and `0.22` as `[0, 22, 0]`.
fn numbers(version: &str) -> [u64; 3] {
    let mut parts = version.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
    [(); 3].map(|()| parts.next().and_then(|part| part.parse().ok()).unwrap_or(0))
}
