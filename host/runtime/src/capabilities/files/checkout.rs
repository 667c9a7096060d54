//! The Git checkout around a working folder.

use std::path::Path;
use std::process::{Command, Stdio};

use hermes_wasm_policy::files::remote_path;
use serde::{Deserialize, Serialize};

/// What a guest learns of a checkout.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Checkout {
    /// Its top folder.
    pub root: String,
    /// The path of its `upstream` remote, else of `origin`.
    pub remote_path: Option<String>,
}

/// The checkout that holds `working_folder`. Like [`fetch`](super::fetch), it runs outside the runner.
pub fn checkout(working_folder: &Path) -> Option<Checkout> {
    let working_folder = working_folder.canonicalize().ok()?;
    let root = checkout_root(&working_folder)?;
    let remote_path = ["upstream", "origin"].into_iter().find_map(|name| remote_path(&remote_url(root, name)?));
    Some(Checkout { root: root.to_string_lossy().into(), remote_path })
}

/// In a work tree or a submodule, `.git` is a file.
pub(super) fn checkout_root(folder: &Path) -> Option<&Path> {
    folder.ancestors().find(|folder| folder.join(".git").exists())
}

/// `git config` knows where a work tree's settings are, and runs nothing that they name.
fn remote_url(root: &Path, remote: &str) -> Option<String> {
    let mut git = Command::new("git");
    git.arg("--git-dir").arg(root.join(".git")).args(["config", "--local", "--get", &format!("remote.{remote}.url")]);
    let output = git.stdin(Stdio::null()).output().ok().filter(|output| output.status.success())?;
    Some(String::from_utf8_lossy(&output.stdout).trim().into())
}
