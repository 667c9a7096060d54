//! Replacing a file so that a kill, a power cut or a full disk leaves either the old one or the new one.

use std::ffi::OsString;
use std::fs::{self, File, Metadata, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

/// A file's next contents, already on disk beside it. Committing takes no more space; dropping it changes nothing.
#[must_use]
pub struct Draft {
    path: PathBuf,
    target: PathBuf,
}

impl Draft {
    /// Keeps the target's mode and owner, and writes through a symlink. A new file is owner-only.
    ///
    /// The draft's name is fixed, so the caller holds the home's lock, and one left by a kill is replaced.
    pub fn write(target: &Path, contents: &[u8]) -> Result<Self> {
        let dangling = || fs::read_link(target).map(|link| target.with_file_name(link));
        let target = fs::canonicalize(target).or_else(|_| dangling()).unwrap_or_else(|_| target.to_owned());
        let old = fs::metadata(&target).ok();
        let is_read_only = old.as_ref().is_some_and(|old| old.permissions().readonly());
        ensure!(!is_read_only, "{} is read-only. Make it writable, and try again", target.display());

        let mut name = OsString::from(".");
        name.extend([target.file_name().unwrap_or_default(), ".hermes-wasm-draft".as_ref()]);
        let draft = Self { path: target.with_file_name(name), target };
        draft.fill(contents, old).with_context(|| format!("cannot write {}", draft.target.display()))?;
        Ok(draft)
    }

    pub fn commit(self) -> Result<()> {
        fs::rename(&self.path, &self.target).with_context(|| format!("cannot replace {}", self.target.display()))?;
        self.target.parent().map(sync_folder);
        Ok(())
    }

    fn fill(&self, contents: &[u8], old: Option<Metadata>) -> io::Result<()> {
        let _ = fs::remove_file(&self.path);
        let mut options = OpenOptions::new();
        #[cfg(unix)]
        std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
        let mut file = options.write(true).create_new(true).open(&self.path)?;
        if let Some(old) = old {
            #[cfg(unix)]
            {
                use std::os::unix::fs::{MetadataExt, fchown};
                // Only root can give a file away, and only root needs to.
                let _ = fchown(&file, Some(old.uid()), Some(old.gid()));
            }
            file.set_permissions(old.permissions())?;
        }
        file.write_all(contents)?;
        file.sync_all()
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
    }
}

/// Asks for a folder's entries to reach the disk. Not every system can.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
