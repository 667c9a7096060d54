//! Where things are in a Hermes home, and which bytes the operator has approved.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use hermes_wasm_policy::package::{MAX_BYTES, Package};
use serde::{Deserialize, Serialize};

/// The component's name inside a plugin folder.
pub const COMPONENT_FILE: &str = "plugin.wasm";

/// The consent format that this release reads and writes.
pub const CONSENT_FORMAT: u32 = 1;

/// One Hermes profile's folder.
#[derive(Clone, Debug)]
pub struct Home {
    root: PathBuf,
}

impl Home {
    /// The home at `root`, which need not exist yet.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self { root: root.into() }
    }

    /// The folder that holds `config.yaml`.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Where Hermes looks for plugins.
    pub fn plugins_folder(&self) -> PathBuf {
        self.root.join("plugins")
    }

    /// A plugin's generated folder.
    pub fn plugin_folder(&self, name: &str) -> PathBuf {
        self.plugins_folder().join(name)
    }

    /// What a plugin has stored.
    pub fn data_folder(&self, name: &str) -> PathBuf {
        self.root.join("plugin-data").join(name)
    }

    /// The host's own files, which only their owner can reach.
    pub fn host_folder(&self) -> PathBuf {
        self.root.join("hermes-wasm")
    }

    /// One consent for each installed plugin.
    pub fn consents_folder(&self) -> PathBuf {
        self.host_folder().join("consents")
    }

    /// A plugin's [`Consent`].
    pub fn consent_file(&self, name: &str) -> PathBuf {
        self.consents_folder().join(format!("{name}.json"))
    }

    /// Compiled code, in files whose names start with the component's SHA-256.
    pub fn compiled_folder(&self) -> PathBuf {
        self.host_folder().join("compiled")
    }

    /// The record of what a plugin did.
    pub fn activity_folder(&self, name: &str) -> PathBuf {
        self.host_folder().join("activity").join(name)
    }

    /// Dropped-in components, which wait for approval.
    pub fn inbox_folder(&self) -> PathBuf {
        self.host_folder().join("inbox")
    }

    /// A copy of the binary, for when the one at [`Home::runner_path_file`] is gone.
    pub fn kept_binary(&self) -> PathBuf {
        self.host_folder().join("bin").join(format!("hermes-wasm{}", std::env::consts::EXE_SUFFIX))
    }

    /// One line: where the binary last ran from.
    pub fn runner_path_file(&self) -> PathBuf {
        self.host_folder().join("runner-path")
    }

    /// What the operator approved under this name, if anything.
    pub fn consent(&self, name: &str) -> Result<Option<Consent>> {
        #[derive(Deserialize)]
        struct Versioned {
            format: u32,
        }

        let path = self.consent_file(name);
        let text = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(None),
            other => other.with_context(|| format!("cannot read {}", path.display()))?,
        };
        let damaged = || format!("{} is damaged. Delete it, then install {name} again", path.display());
        let Versioned { format } = serde_json::from_slice(&text).with_context(damaged)?;
        if format > CONSENT_FORMAT {
            bail!("{name} was installed by a newer hermes-wasm (consent format {format}). Upgrade hermes-wasm");
        }
        serde_json::from_slice(&text).map(Some).with_context(damaged)
    }

    /// Reads an installed component once, and returns it only if the operator approved those very bytes.
    pub fn approved(&self, name: &str) -> Result<(Vec<u8>, Package)> {
        let before = self.consent(name)?;
        let path = self.plugin_folder(name).join(COMPONENT_FILE);
        let remedy = || format!("Run `hermes-wasm update {name}`, or `hermes-wasm remove {name}`");
        let bytes = read_component(&path).with_context(|| format!("cannot read {}. {}", path.display(), remedy()))?;
        let changed =
            || format!("{} has changed since it was approved, so it does not run. {}", path.display(), remedy());
        let package = Package::read(&bytes).with_context(changed)?;
        let covers = |consent: &Consent| consent.approval_of(&package.sha256).is_some();
        // An update may have swapped the folder since the consent was read.
        if !before.as_ref().is_some_and(covers) {
            match self.consent(name)? {
                Some(consent) if covers(&consent) => {}
                Some(_) => bail!(changed()),
                None => {
                    bail!("{name} was never approved in this profile. Run `hermes-wasm install {}`", path.display())
                }
            }
        }
        Ok((bytes, package))
    }
}

/// The components that may run under one name.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Consent {
    /// The format version, [`CONSENT_FORMAT`].
    pub format: u32,
    /// One approval, or the old and the new one while an update swaps the folder.
    pub approvals: Vec<Approval>,
}

impl Consent {
    /// The approval that covers the component with this hash.
    pub fn approval_of(&self, sha256: &str) -> Option<&Approval> {
        self.approvals.iter().find(|approval| approval.sha256 == sha256)
    }
}

/// The operator's yes to one component.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Approval {
    /// The component's SHA-256, in hex.
    pub sha256: String,
    /// Its manifest, so that an update is compared with what was approved even if the file has changed.
    pub manifest: String,
    /// Where it came from: `bundled`, a path or a URL.
    pub source: String,
    /// When, in milliseconds since 1970.
    pub time_ms: i64,
}

/// Reads a file, but no more than it takes for [`Package::read`] to see that it is too large.
pub fn read_component(path: &Path) -> io::Result<Vec<u8>> {
    let limit = MAX_BYTES as u64 + 1;
    let file = File::open(path)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(limit) as usize);
    file.take(limit).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// Creates a folder, and any missing parents, that only its owner can enter.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path)
}
