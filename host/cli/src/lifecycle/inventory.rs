//! What is in a Hermes home: sandboxed plugins, Python plugins, and files that wait for approval.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::home::{Approval, Home};

use super::folder;
use crate::source::is_name;
use crate::yaml;

pub struct Inventory {
    pub sandboxed: Vec<String>,
    pub python: Vec<PythonPlugin>,
    pub waiting: Vec<PathBuf>,
}

/// An ordinary Hermes plugin, which runs with all of the user's authority.
#[derive(Clone, Debug, PartialEq)]
pub struct PythonPlugin {
    pub name: String,
    pub version: String,
    pub folder: PathBuf,
    /// The tools that its `plugin.yaml` lists.
    pub tools: Vec<String>,
}

impl Inventory {
    pub fn read(home: &Home) -> Self {
        // `plugins/` is where people will try first.
        let mut waiting = [children(&home.inbox_folder()), children(&home.plugins_folder())].concat();
        waiting.retain(|path| path.is_file() && path.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("wasm")));
        let mut inventory = Self { sandboxed: Vec::new(), python: Vec::new(), waiting };
        for path in children(&home.plugins_folder()) {
            let name = file_name(&path);
            if folder::is_generated(&path) && is_name(&name) {
                inventory.sandboxed.push(name);
            } else if let Some(plugin) = PythonPlugin::at(&path) {
                inventory.python.push(plugin);
            } else {
                // A folder without a manifest is a category.
                let members = children(&path).into_iter().filter_map(|member| PythonPlugin::at(&member));
                let id = |plugin: &PythonPlugin| format!("{name}/{}", file_name(&plugin.folder));
                inventory.python.extend(members.map(|plugin| PythonPlugin { name: id(&plugin), ..plugin }));
            }
        }
        inventory
    }
}

impl PythonPlugin {
    fn at(folder: &Path) -> Option<Self> {
        let text = ["plugin.yaml", "plugin.yml", "plugin.json"]
            .iter()
            .find_map(|file| fs::read_to_string(folder.join(file)).ok());
        // A memory provider needs no manifest.
        let text = text.or_else(|| folder.join("__init__.py").exists().then(String::new))?;
        let manifest = yaml::parse(&text).unwrap_or_default();
        let tools = manifest["provides_tools"].as_array().into_iter().flatten();
        Some(Self {
            name: manifest["name"].as_str().map_or_else(|| file_name(folder), str::to_owned),
            version: manifest.get("version").map(|version| version.to_string().replace('"', "")).unwrap_or_default(),
            folder: folder.to_owned(),
            tools: tools.filter_map(|tool| tool.as_str().map(str::to_owned)).collect(),
        })
    }
}

/// A sandboxed plugin as the operator approved it, whatever has become of its file.
pub struct Installed {
    pub approval: Approval,
    pub manifest: Manifest,
}

impl Installed {
    /// Fails with the remedy where no such plugin is installed.
    pub fn named(home: &Home, name: &str) -> Result<Self> {
        require_sandboxed(home, name)?;
        Self::find(home, name)?.with_context(|| {
            format!("{name} was never approved in this profile. Install it from its .wasm file, or run `hermes-wasm remove {name}`")
        })
    }

    pub fn find(home: &Home, name: &str) -> Result<Option<Self>> {
        // Read first, so that a newer format is refused even where the folder is gone.
        let consent = home.consent(name)?;
        let Some(consent) = consent.filter(|_| folder::is_generated(&home.plugin_folder(name))) else {
            return Ok(None);
        };
        // An update that was cut short leaves two, and the file tells which one holds.
        let in_place = (consent.approvals.len() > 1).then(|| home.approved(name).ok()).flatten();
        let approval =
            in_place.and_then(|(_, package)| consent.approval_of(&package.sha256)).or(consent.approvals.first());
        let Some(approval) = approval.cloned() else { return Ok(None) };
        let manifest =
            Manifest::parse(&approval.manifest).with_context(|| format!("the approved manifest of {name}"))?;
        Ok(Some(Self { approval, manifest }))
    }
}

pub fn require_sandboxed(home: &Home, name: &str) -> Result<()> {
    let path = home.plugin_folder(name);
    match is_name(name) {
        true if folder::is_generated(&path) => Ok(()),
        true if path.exists() => {
            bail!("{name} is a Python plugin, not a sandboxed one. Manage it with `hermes plugins`")
        }
        _ => bail!(
            "no sandboxed plugin named `{name}` is installed in {}. See `hermes-wasm list`",
            home.root().display()
        ),
    }
}

/// A folder's entries, in order, without the hidden ones. A missing folder has none.
pub fn children(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let mut paths: Vec<_> = entries.filter(|path| !file_name(path).starts_with('.')).collect();
    paths.sort();
    paths
}

pub fn file_name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().into_owned()
}
