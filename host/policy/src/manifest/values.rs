//! What the operator supplies: settings and secrets.

use serde::{Deserialize, Serialize};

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
