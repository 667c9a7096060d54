//! The user's own files in a Hermes home. Only our keys in them ever change.

mod config_file;
mod env_file;
mod yaml_patch;

use std::path::Path;
use std::{fs, io};

use anyhow::{Context, Result, anyhow};

pub use config_file::{ALLOW_INJECTION, ConfigFile};
pub use env_file::EnvFile;

/// A file's text, or nothing if it does not exist.
pub fn read(path: &Path) -> Result<Option<String>> {
    let text = read_bytes(path)?.map(String::from_utf8).transpose();
    text.map_err(|_| not_utf8(path))
}

fn read_bytes(path: &Path) -> Result<Option<Vec<u8>>> {
    match fs::read(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Ok(bytes) if bytes.contains(&0) => Err(not_utf8(path)),
        other => other.map(Some).with_context(|| format!("cannot read {}", path.display())),
    }
}

fn not_utf8(path: &Path) -> anyhow::Error {
    anyhow!("{} is not UTF-8 text. Save it with the UTF-8 encoding, and try again", path.display())
}
