//! The manifest: everything that a plugin asks for. Unknown keys are errors, and nothing is granted by default.

mod allowlists;
mod parse;
#[cfg(test)]
mod tests;
mod validate;
mod values;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::allowlists::{Credential, FileGrant, NetworkRule, Place, Source};
pub(crate) use self::parse::normalise;
pub use self::parse::{MAX_BYTES, ManifestError};
pub use self::values::{Installer, Secret, Setting, SettingType};
use crate::data::{DataClass, Effect};

/// The manifest format that this release reads and writes.
pub const FORMAT: u32 = 1;

/// A plugin's manifest. One that comes from [`Manifest::parse`] is valid.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    /// The format version, [`FORMAT`].
    pub format: u32,
    /// The plugin's id in Hermes, and the name of its folder.
    pub name: String,
    /// The author's version number.
    pub version: String,
    /// The author's one-line claim of what it does.
    pub description: String,
    /// The author's claim of who they are.
    pub author: Option<String>,
    /// The oldest Hermes on which all of it works, such as `0.22`.
    pub requires_hermes: Option<String>,
    /// Context that every call may see. Only the context classes are valid here.
    #[serde(default)]
    pub sees: BTreeSet<DataClass>,
    /// Hermes hooks, by name.
    #[serde(default)]
    pub hooks: BTreeMap<String, Hook>,
    /// Tools for the model, by name. A memory provider offers them only while it is the chosen one.
    #[serde(default)]
    pub tools: BTreeMap<String, Tool>,
    /// Slash commands, by name.
    #[serde(default)]
    pub commands: BTreeMap<String, Command>,
    /// `hermes NAME` commands, by name.
    #[serde(default)]
    pub cli: BTreeMap<String, CliCommand>,
    /// Instructions that the agent can load, by name.
    #[serde(default)]
    pub skills: BTreeMap<String, Skill>,
    /// Values that the operator chooses, by name.
    #[serde(default)]
    pub settings: BTreeMap<String, Setting>,
    /// Secrets, by the name of their variable.
    #[serde(default)]
    pub secrets: BTreeMap<String, Secret>,
    /// The network allowlist.
    #[serde(default)]
    pub network: Vec<NetworkRule>,
    /// The file allowlist, by the name that the guest uses.
    #[serde(default)]
    pub files: BTreeMap<String, FileGrant>,
    /// Background tasks, by name.
    #[serde(default)]
    pub tasks: BTreeMap<String, Task>,
    /// Grants `plugin-state`.
    pub state: Option<Grant>,
    /// Grants `inject-message`.
    pub inject: Option<Grant>,
    /// Makes the plugin a memory provider.
    pub memory: Option<Provider>,
    /// Makes the plugin a computer-use provider.
    pub computer_use: Option<Provider>,
    /// Grants `mcp`, to a computer-use provider.
    pub mcp: Option<Mcp>,
}

impl Manifest {
    /// The author's reasons, each with the key of the table that it stands in.
    pub fn reasons(&self) -> Vec<(String, &str)> {
        let hooks = self.hooks.iter().map(|(name, hook)| (format!("hooks.{name}"), &hook.why));
        let network = self.network.iter().enumerate().map(|(index, rule)| (format!("network[{index}]"), &rule.why));
        let files = self.files.iter().map(|(name, grant)| (format!("files.{name}"), grant.why()));
        let tasks = self.tasks.iter().map(|(name, task)| (format!("tasks.{name}"), &task.why));
        let single = [
            ("memory", self.memory.as_ref().map(|provider| &provider.why)),
            ("computer_use", self.computer_use.as_ref().map(|provider| &provider.why)),
            ("mcp", self.mcp.as_ref().map(|mcp| &mcp.why)),
            ("inject", self.inject.as_ref().map(|grant| &grant.why)),
            ("state", self.state.as_ref().map(|grant| &grant.why)),
        ];
        let single = single.into_iter().filter_map(|(key, why)| Some((key.to_owned(), why?)));
        let all = hooks.chain(network).chain(files).chain(tasks).chain(single);
        all.filter_map(|(key, why)| Some((key, why.as_deref()?))).collect()
    }
}

/// One Hermes hook.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Hook {
    /// For a tool hook, the tools whose calls it gets.
    pub tools: Option<ToolFilter>,
    /// The only argument keys that are sent. Absent means all.
    pub arguments: Option<BTreeSet<String>>,
    /// The data that is sent.
    #[serde(default)]
    pub sees: BTreeSet<DataClass>,
    /// The answers that are accepted. Without any, the hook is queued.
    #[serde(default)]
    pub may: BTreeSet<Effect>,
    /// The only argument keys that may be rewritten. Absent means all.
    pub rewrites: Option<BTreeSet<String>>,
    /// Sends a turn, session or human-input hook to the JSON observer instead of `events`.
    #[serde(default)]
    pub raw: bool,
    /// The author's reason.
    pub why: Option<String>,
}

/// Tool names, in which `*` stands for any text.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a list of tool names, or { setting = \"NAME\" }")]
pub enum ToolFilter {
    /// Fixed by the author.
    Globs(Vec<String>),
    /// Chosen by the operator.
    Setting {
        /// A setting of type `list`.
        setting: String,
    },
}

/// A tool for the model.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Tool {
    /// What the model reads.
    pub description: String,
    /// The JSON Schema of its arguments. Absent means none.
    pub parameters: Option<serde_json::Map<String, serde_json::Value>>,
    /// Whether it may ask the user through `approval`.
    #[serde(default)]
    pub approval: bool,
}

/// A slash command.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Command {
    /// What Hermes's help shows.
    pub description: String,
    /// Its arguments, such as `[check COMMAND]`.
    pub usage: Option<String>,
}

/// A `hermes NAME` command.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct CliCommand {
    /// What Hermes's help shows.
    pub description: String,
    /// Subcommands that the host answers, and that never reach the guest.
    #[serde(default)]
    pub aliases: BTreeMap<String, HostCommand>,
}

/// A `hermes-wasm` command, run on this plugin with the arguments that the user typed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum HostCommand {
    /// `hermes-wasm config NAME [KEY VALUE]`.
    Config,
    /// `hermes-wasm enable NAME`.
    Enable,
    /// `hermes-wasm update NAME`.
    Update,
}

/// Instructions that the agent can load.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Skill {
    /// When to load it.
    pub description: String,
    /// Its Markdown, without front matter.
    pub text: String,
}

/// A background task.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Task {
    /// When it starts by itself, with an empty payload. Absent means only on `spawn`.
    pub start: Option<TaskStart>,
    /// The author's reason.
    pub why: Option<String>,
}

/// When a task starts by itself. Neither happens under a one-shot command.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TaskStart {
    /// Once the gateway is up.
    Gateway,
    /// Once the gateway is up, or with the first turn of an interactive Hermes.
    Session,
}

/// A capability without options.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// The author's reason.
    pub why: Option<String>,
}

/// What a provider sees and changes.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Provider {
    /// The data that is sent.
    #[serde(default)]
    pub sees: BTreeSet<DataClass>,
    /// The answers that are accepted.
    #[serde(default)]
    pub may: BTreeSet<Effect>,
    /// The author's reason.
    pub why: Option<String>,
}

/// A private child of one MCP server that the operator configured.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Mcp {
    /// Its key under `mcp_servers`.
    pub server: String,
    /// Tools that may be called during any computer-use call.
    #[serde(default)]
    pub read_tools: BTreeSet<String>,
    /// Tools of which one may be called, once, during an approved input.
    #[serde(default)]
    pub action_tools: BTreeSet<String>,
    /// Literal `HERMES_*` variables for the child.
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    /// Arguments that `doctor` appends to the server's command.
    pub probe: Option<Vec<String>>,
    /// The author's reason.
    pub why: Option<String>,
}
