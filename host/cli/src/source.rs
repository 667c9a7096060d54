//! What a `PLUGIN` argument names: a file, an installed plugin or a bundled one.

use std::fmt;
use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use hermes_wasm_policy::package::Package;
use hermes_wasm_runtime::home::{COMPONENT_FILE, Home, read_component};
use url::Url;

use crate::bundled;

/// A plugin's bytes, read once.
pub struct Source {
    pub bytes: Vec<u8>,
    pub package: Package,
    pub origin: Origin,
}

/// Where the bytes came from.
#[derive(Clone, Debug, PartialEq)]
pub enum Origin {
    File(PathBuf),
    /// From its folder in the Hermes home, and covered by consent.
    Installed,
    Bundled,
    Url(Url),
}

impl Source {
    /// Opens a path, or else the installed plugin of that name, or else the bundled one.
    pub fn open(home: &Home, plugin: &str) -> Result<Self> {
        if is_name(plugin) && home.plugin_folder(plugin).join(COMPONENT_FILE).exists() {
            let (bytes, package) = home.approved(plugin)?;
            return Ok(Self { bytes, package, origin: Origin::Installed });
        }
        Self::bundled_or_file(plugin)
    }

    /// Opens a path or a bundled plugin, whatever is installed.
    pub fn bundled_or_file(plugin: &str) -> Result<Self> {
        if let Some(bundled) = bundled::find(plugin) {
            return Self::new(bundled.packed()?, Origin::Bundled);
        }
        if is_name(plugin) && !Path::new(plugin).is_file() {
            bail!("no installed or bundled plugin is named `{plugin}`. Give a .wasm file, or see `hermes-wasm list`");
        }
        Self::file(Path::new(plugin))
    }

    pub fn file(path: &Path) -> Result<Self> {
        if path.is_dir() {
            bail!("{} is a folder. Give the plugin's .wasm file", path.display());
        }
        let bytes = read_component(path).with_context(|| format!("cannot read {}", path.display()))?;
        Self::new(bytes, Origin::File(path::absolute(path)?))
    }

    pub fn new(bytes: Vec<u8>, origin: Origin) -> Result<Self> {
        let package = Package::read(&bytes).with_context(|| origin.to_string())?;
        Ok(Self { bytes, package, origin })
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::File(path) => path.display().fmt(formatter),
            Self::Installed => formatter.write_str("installed"),
            Self::Bundled => formatter.write_str("bundled"),
            // Userinfo and the query can hold a token.
            Self::Url(url) => write!(formatter, "{}{}", url.origin().ascii_serialization(), url.path()),
        }
    }
}

/// Whether the text can only be a plugin's name, and so is safe as part of a path.
pub fn is_name(text: &str) -> bool {
    !text.is_empty() && text.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c))
}
