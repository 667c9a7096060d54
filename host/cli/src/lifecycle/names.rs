//! Tool and command names are not namespaced in Hermes, so each may have one owner only.

use anyhow::{Result, bail};
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::home::Home;
use serde::Deserialize;

use super::inventory::{Installed, Inventory};

/// Hermes gives this prefix to the tools of MCP servers, which connect late.
const MCP_PREFIX: &str = "mcp__";

#[derive(Default, Deserialize)]
struct Names {
    tools: Vec<String>,
    commands: Vec<String>,
    cli: Vec<String>,
}

impl Names {
    fn of(manifest: &Manifest) -> Self {
        Self {
            tools: manifest.tools.keys().cloned().collect(),
            commands: manifest.commands.keys().cloned().collect(),
            cli: manifest.cli.keys().cloned().collect(),
        }
    }

    /// The gateway takes `_` and `-` in a command for the same, and a model easily would in a tool.
    fn shared_with(&self, other: &Self) -> Vec<String> {
        let plain = |name: &str| name.to_lowercase().replace('_', "-");
        let kinds = [
            ("the tool ", &self.tools, &other.tools),
            ("the command /", &self.commands, &other.commands),
            ("the command hermes ", &self.cli, &other.cli),
        ];
        let mut shared = Vec::new();
        for (kind, ours, theirs) in kinds {
            let taken = ours.iter().filter(|name| theirs.iter().any(|other| plain(other) == plain(name)));
            shared.extend(taken.map(|name| format!("{kind}{name}")));
        }
        shared
    }
}

/// Refuses a plugin that would take a name from Hermes or from another plugin.
pub fn refuse_clashes(home: &Home, inventory: &Inventory, manifest: &Manifest) -> Result<()> {
    let (name, ours) = (&manifest.name, Names::of(manifest));
    let mut builtin: Names = toml::from_str(include_str!("builtin_names.toml"))?;
    builtin.tools.extend(ours.tools.iter().filter(|tool| tool.starts_with(MCP_PREFIX)).cloned());
    let shared = ours.shared_with(&builtin);
    if !shared.is_empty() {
        bail!(
            "{name} cannot be installed: Hermes itself has {}. Its author must choose another name",
            shared.join(" and ")
        );
    }

    let sandboxed = inventory
        .sandboxed
        .iter()
        .filter_map(|other| Some((other, Names::of(&Installed::find(home, other).ok()??.manifest))));
    let python = inventory.python.iter().filter(|other| other.folder != home.plugin_folder(name));
    let python = python.map(|other| (&other.name, Names { tools: other.tools.clone(), ..Names::default() }));
    for (other, theirs) in sandboxed.chain(python).filter(|(other, _)| *other != name) {
        let shared = ours.shared_with(&theirs);
        if !shared.is_empty() {
            bail!(
                "{name} cannot be installed: the plugin {other} already has {}. Remove that one first",
                shared.join(" and ")
            );
        }
    }
    Ok(())
}
