//! The manifest: everything that a plugin asks for. Unknown keys are errors, and nothing is granted by default.

mod parse;
#[cfg(test)]
mod tests;
mod validate;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub(crate) use self::parse::normalise;
pub use self::parse::{MAX_BYTES, ManifestError};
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

/// A value that the operator chooses. Its sources, first to last: `variable`, config.yaml, `file_key`, `default`.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Setting {
    /// What values it takes.
    #[serde(rename = "type")]
    pub kind: SettingType,
    /// What the settings form shows.
    pub description: Option<String>,
    /// The value where no source has one.
    pub default: Option<serde_json::Value>,
    /// For a URL, the installer whose index `install` stores where the operator gives no value.
    pub default_from: Option<Installer>,
    /// The only values of a `string`, or items of a `list`. Letter case is ignored.
    pub choices: Option<Vec<String>>,
    /// Whether the plugin cannot work without it.
    #[serde(default)]
    pub required: bool,
    /// A variable that overrides it.
    pub variable: Option<String>,
    /// Its key in `NAME.json` in the Hermes home.
    pub file_key: Option<String>,
}

/// What values a setting takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum SettingType {
    /// Text.
    String,
    /// A whole number.
    Integer,
    /// Any number.
    Number,
    /// True or false.
    Boolean,
    /// Strings, as a list or separated by commas or spaces.
    List,
    /// An HTTP or HTTPS URL without userinfo. The guest gets it without a trailing slash.
    Url,
    /// One such URL or a list of them. The guest gets a list.
    Urls,
    /// A file or folder.
    Path,
}

/// A package installer that knows its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Installer {
    /// The registry that npm uses.
    Npm,
    /// The index that pip or uv uses, without its `/simple`.
    Python,
}

/// A secret. It is either `read`, or bound by one network rule's `credential`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Secret {
    /// What the settings form shows.
    pub description: Option<String>,
    /// Whether the guest gets its value.
    #[serde(default)]
    pub read: bool,
    /// Whether the plugin works without it.
    #[serde(default)]
    pub optional: bool,
    /// Its key in `NAME.json` in the Hermes home, read where the variable is not set.
    pub file_key: Option<String>,
}

/// Requests that the plugin may make.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct NetworkRule {
    /// The base URL. Only a literal's host may start with `*.`.
    pub url: Source,
    /// `METHOD /path` below the base URL, where `*` stands for any text.
    pub allow: Vec<String>,
    /// A secret that the host adds to these requests.
    pub credential: Option<Credential>,
    /// The author's reason.
    pub why: Option<String>,
}

/// Where a URL or a path comes from.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged, deny_unknown_fields, expecting = "a string, { setting = \"NAME\" } or { secret = \"NAME\" }")]
pub enum Source {
    /// Fixed by the author. A path is absolute, or starts with `~/` or `$HERMES_HOME/`.
    Literal(String),
    /// A setting's value.
    Setting {
        /// The setting's name.
        setting: String,
    },
    /// A readable secret's value. For URLs only.
    Secret {
        /// The secret's name.
        secret: String,
    },
}

/// A secret that the host adds to a request, and the guest never sees.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(deny_unknown_fields)]
pub struct Credential {
    /// Alternatives, of which the first that is set is used. If none is, the request goes only if all are optional.
    pub secrets: Vec<String>,
    /// Where it goes.
    pub place: Place,
}

/// Where in a request a secret goes.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum Place {
    /// In a header.
    Header {
        /// The header's name.
        name: String,
        /// What precedes the secret, such as `Bearer `.
        #[serde(default)]
        prefix: String,
    },
    /// As the password of HTTP Basic authentication.
    Basic {
        /// The user name.
        user: String,
    },
}

/// Files that the plugin may reach.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case", deny_unknown_fields)]
pub enum FileGrant {
    /// A folder, mounted at `/GRANT`.
    Folder {
        /// Where it is. A writable one comes from a setting without a default.
        path: Source,
        /// Whether the guest may change it.
        #[serde(default)]
        writable: bool,
        /// The author's reason.
        why: Option<String>,
    },
    /// One file, read-only.
    File {
        /// Where it is.
        path: Source,
        /// The author's reason.
        why: Option<String>,
    },
    /// Files of one name, from the session's working folder upward.
    Marker {
        /// The file's name.
        name: String,
        /// The author's reason.
        why: Option<String>,
    },
    /// The rows of one read-only SQLite query.
    Query {
        /// Where the database is.
        path: Source,
        /// The query.
        sql: String,
        /// The author's reason.
        why: Option<String>,
    },
    /// What a Python plugin of the same name stored, read-only: Hermes's `state.json` for it, and the files of
    /// `NAME/` in the Hermes home.
    Predecessor {
        /// The author's reason.
        why: Option<String>,
    },
}

impl FileGrant {
    fn why(&self) -> &Option<String> {
        match self {
            Self::Folder { why, .. }
            | Self::File { why, .. }
            | Self::Marker { why, .. }
            | Self::Query { why, .. }
            | Self::Predecessor { why } => why,
        }
    }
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
