//! The folders that a guest is given.

use std::path::PathBuf;

use anyhow::{Context, Result};
use hermes_wasm_policy::config::Config;
use hermes_wasm_policy::manifest::{FileGrant, Manifest};

use super::survey::Survey;
use crate::home::Home;

/// A folder to preopen for `wasi:filesystem`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Mount {
    /// `/GRANT`.
    pub guest_path: String,
    /// The folder's canonical path.
    pub host_path: PathBuf,
    /// Whether the guest may change it.
    pub writable: bool,
}

/// The manifest's folders that are set and exist. One that may not be granted is an error.
pub fn mounts(manifest: &Manifest, config: &Config, home: &Home) -> Result<Vec<Mount>> {
    let mut survey = None;
    let mut mounts = Vec::new();
    for (name, grant) in &manifest.files {
        let FileGrant::Folder { path, writable, .. } = grant else { continue };
        let survey = survey.get_or_insert_with(|| Survey::new(home, manifest, config));
        let folder = survey.folder(path).with_context(|| format!("the folder of [files.{name}] is refused"))?;
        mounts.extend(folder.map(|host_path| Mount { guest_path: format!("/{name}"), host_path, writable: *writable }));
    }
    Ok(mounts)
}
