//! Moving folders into and out of `plugins/`, so that at every moment a name has one whole folder.
//!
//! The work is done in `plugins/.hermes-wasm/`: on the same file system, and deeper than Hermes looks.

use std::path::{Path, PathBuf};
use std::{fs, io};

use anyhow::{Context, Result, ensure};
use hermes_wasm_runtime::home::Home;

use super::folder::{Folder, is_generated};
use super::inventory::{children, file_name};
use crate::atomic::sync_folder;

/// Folders that are being built or deleted. Nothing here is ever needed again after a kill.
const SCRATCH: &str = "scratch";
/// Python plugins whose names were taken over, each as `originals/NAME/ITS_FOLDER`.
const ORIGINALS: &str = "originals";
/// The old folder, in the middle of a swap on a system that cannot exchange two folders at once.
const PARKED: &str = "parked";
/// Beside an original that was enabled when it was set aside.
const WAS_ENABLED: &str = ".was-enabled";

fn area(home: &Home, area: &str) -> PathBuf {
    home.plugins_folder().join(".hermes-wasm").join(area)
}

/// Where the Python plugin that had this name is kept.
pub fn originals_folder(home: &Home, name: &str) -> PathBuf {
    area(home, ORIGINALS).join(name)
}

/// The folders that `take_out` would bring back.
pub fn originals(home: &Home, name: &str) -> Vec<PathBuf> {
    children(&originals_folder(home, name))
}

pub fn original_was_enabled(home: &Home, name: &str) -> bool {
    originals_folder(home, name).join(WAS_ENABLED).exists()
}

/// A whole folder that Hermes cannot see yet. Dropping it deletes it, or the folder that it replaced.
pub struct Staged<'a> {
    home: &'a Home,
    name: &'a str,
    path: PathBuf,
}

impl<'a> Staged<'a> {
    pub fn write(home: &'a Home, name: &'a str, folder: &Folder) -> Result<Self> {
        let staged = Self { home, name, path: area(home, SCRATCH).join(name) };
        folder.write(&staged.path).with_context(|| format!("cannot write into {}", home.plugins_folder().display()))?;
        Ok(staged)
    }

    /// Puts the folder in place of ours, or of none.
    pub fn place(self) -> Result<()> {
        let target = self.home.plugin_folder(self.name);
        let placed = if exists(&target) { swap(self.home, &target, &self.path) } else { rename(&self.path, &target) };
        placed.with_context(|| format!("cannot put {} in place", target.display()))
    }

    /// Puts the folder in place, and sets aside the folders that had its name.
    pub fn take_over(self, predecessors: &[PathBuf], was_enabled: bool) -> Result<()> {
        let (home, target, kept) =
            (self.home, self.home.plugin_folder(self.name), originals_folder(self.home, self.name));
        let places: Vec<_> = predecessors.iter().map(|folder| (folder, kept.join(file_name(folder)))).collect();
        for (_, place) in &places {
            ensure!(!exists(place), "an earlier original is still kept in {}. Move it away first", place.display());
        }
        let failed = || format!("cannot set the original aside in {}", kept.display());
        fs::create_dir_all(&kept).with_context(failed)?;
        if was_enabled {
            fs::write(kept.join(WAS_ENABLED), "").with_context(failed)?;
        }
        match places.iter().find(|(folder, _)| **folder == target) {
            // The original must never pass through the scratch area, so ours goes to its place first.
            Some((_, place)) => {
                rename(&self.path, place).and_then(|()| swap(home, &target, place)).with_context(failed)?
            }
            None => self.place()?,
        }
        let mut others = places.iter().filter(|(folder, _)| **folder != target);
        others.try_for_each(|(folder, place)| rename(folder, place)).with_context(failed)
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.path);
    }
}

/// Removes our folder, and brings back what it had replaced.
pub fn take_out(home: &Home, name: &str) -> Result<()> {
    let target = home.plugin_folder(name);
    let same_folder = originals_folder(home, name).join(name);
    for original in originals(home, name).iter().filter(|original| **original != same_folder) {
        let place = home.plugin_folder(&file_name(original));
        ensure!(
            !exists(&place),
            "{} is in the way of the original, which is kept in {}",
            place.display(),
            original.display()
        );
        rename(original, &place).with_context(|| format!("cannot bring back {}", place.display()))?;
    }
    let removed = match (is_generated(&target), exists(&same_folder)) {
        (true, true) => swap(home, &target, &same_folder),
        (true, false) => discard(home, &target),
        // `hermes plugins remove` has been here first.
        (false, true) if !exists(&target) => rename(&same_folder, &target),
        (false, _) => Ok(()),
    };
    removed.with_context(|| format!("cannot remove {}", target.display()))
}

/// Finishes or undoes whatever a killed command left, and clears the work area.
pub fn tidy(home: &Home) -> io::Result<()> {
    let _ = fs::remove_dir_all(area(home, SCRATCH));
    for parked in children(&area(home, PARKED)) {
        let name = file_name(&parked);
        if !exists(&home.plugin_folder(&name)) {
            rename(&parked, &home.plugin_folder(&name))?;
        } else if is_generated(&parked) {
            discard(home, &parked)?;
        } else {
            rename(&parked, &originals_folder(home, &name).join(&name))?;
        }
    }
    for kept in children(&area(home, ORIGINALS)) {
        children(&kept).iter().filter(|folder| is_generated(folder)).try_for_each(|ours| discard(home, ours))?;
        if children(&kept).is_empty() {
            let _ = fs::remove_file(kept.join(WAS_ENABLED));
            let _ = fs::remove_dir(kept);
        }
    }
    for name in [SCRATCH, PARKED, ORIGINALS, ""] {
        let _ = fs::remove_dir(area(home, name));
    }
    Ok(())
}

/// Deleting takes many steps, so the folder first leaves its place in one.
fn discard(home: &Home, folder: &Path) -> io::Result<()> {
    let scratch = area(home, SCRATCH).join(file_name(folder));
    rename(folder, &scratch)?;
    fs::remove_dir_all(scratch)
}

/// Exchanges a folder in `plugins/` with another.
fn swap(home: &Home, in_place: &Path, other: &Path) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_os = "macos"))]
    {
        use rustix::fs::{CWD, RenameFlags, renameat_with};
        if renameat_with(CWD, in_place, CWD, other, RenameFlags::EXCHANGE).is_ok() {
            sync_folder(&home.plugins_folder());
            return Ok(());
        }
    }
    let parked = area(home, PARKED).join(file_name(in_place));
    rename(in_place, &parked)?;
    rename(other, in_place).inspect_err(|_| drop(rename(&parked, in_place)))?;
    rename(&parked, other)
}

fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let parent = to.parent().unwrap_or(to);
    fs::create_dir_all(parent)?;
    fs::rename(from, to)?;
    sync_folder(parent);
    Ok(())
}

/// A symlink that leads nowhere is in the way too.
pub fn exists(path: &Path) -> bool {
    fs::symlink_metadata(path).is_ok()
}
