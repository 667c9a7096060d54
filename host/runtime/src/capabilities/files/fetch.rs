//! Reads the grants that are not folders. It runs outside the runner, which Landlock keeps away from these files.

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use hermes_wasm_policy::config::Config;
use hermes_wasm_policy::files::{marker_folders, predecessor_state_folder};
use hermes_wasm_policy::manifest::{FileGrant, Manifest};

use super::checkout::checkout_root;
use super::found::{Fault, File, Found};
use super::query;
use super::survey::{Survey, existing};
use crate::home::Home;

/// The most bytes that one grant gives. Hermes lets a plugin's `state.json` grow to 10 MiB.
pub(super) const MAX_BYTES: usize = 16 << 20;
/// The most files and folders in a predecessor's folder.
const MAX_ENTRIES: usize = 10_000;

/// Looks up one grant, and gives the answer that the runner expects to its question. A refusal is such an answer.
pub fn fetch(
    home: &Home,
    manifest: &Manifest,
    config: &Config,
    grant: &str,
    working_folder: Option<&Path>,
) -> anyhow::Result<serde_json::Value> {
    let survey = Survey::new(home, manifest, config);
    let mut reader = Reader { survey: &survey, found: Found::default(), bytes_left: MAX_BYTES };
    let outcome = reader.grant(grant, working_folder).map(|()| reader.found);
    Ok(serde_json::to_value(outcome)?)
}

struct Reader<'a> {
    survey: &'a Survey<'a>,
    found: Found,
    bytes_left: usize,
}

impl Reader<'_> {
    fn grant(&mut self, grant: &str, working_folder: Option<&Path>) -> Result<(), Fault> {
        match self.survey.manifest.files.get(grant) {
            Some(FileGrant::File { path, .. }) => self.survey.file(path)?.map_or(Ok(()), |path| self.add(&path, &path)),
            Some(FileGrant::Query { path, sql, .. }) => {
                if let Some(database) = self.survey.file(path)? {
                    self.found = query::run(&database, sql, self.is_operators(&database))?;
                }
                Ok(())
            }
            Some(FileGrant::Marker { name, .. }) => working_folder.map_or(Ok(()), |folder| self.markers(name, folder)),
            Some(FileGrant::Predecessor { .. }) => self.predecessor(),
            Some(FileGrant::Folder { .. }) | None => Err(Fault::Denied(format!("{grant:?} is no grant to fetch"))),
        }
    }

    fn markers(&mut self, name: &str, working_folder: &Path) -> Result<(), Fault> {
        let Some(working) = existing(working_folder)? else { return Ok(()) };
        for folder in marker_folders(&working, self.survey.user_home.as_deref(), checkout_root(&working)) {
            let marker = folder.join(name);
            let Some(target) = marker.canonicalize().ok().filter(|target| target.is_file()) else { continue };
            // Dotfile managers link to a namesake further down. A cloned repository could link to anything.
            if target.starts_with(folder) && target.file_name().is_some_and(|found| found.eq_ignore_ascii_case(name)) {
                self.add_if_allowed(&target, &marker)?;
            } else {
                self.found
                    .withheld
                    .push(format!("{} is a link out of its folder, or to another name", marker.display()));
            }
        }
        Ok(())
    }

    fn predecessor(&mut self) -> Result<(), Fault> {
        let (name, home) = (&self.survey.manifest.name, &self.survey.hermes_home);
        if let Some(data) = existing(&home.join("plugin-data"))? {
            let state = data.join(predecessor_state_folder(name)).join("state.json");
            if existing(&state)?.as_ref() == Some(&state) {
                self.add(&state, Path::new("state.json"))?;
            }
        }
        let Some(top) = existing(&home.join(name))?.filter(|top| top.is_dir()) else {
            return Ok(());
        };
        for within in files_below(&top)? {
            self.add_if_allowed(&top.join(&within), &Path::new(name).join(&within))?;
        }
        Ok(())
    }

    fn add_if_allowed(&mut self, path: &Path, shown: &Path) -> Result<(), Fault> {
        match self.survey.check_file(path) {
            Ok(()) => self.add(path, shown)?,
            Err(fault) => self.found.withheld.push(fault.to_string()),
        }
        Ok(())
    }

    fn add(&mut self, path: &Path, shown: &Path) -> Result<(), Fault> {
        let mut contents = Vec::new();
        let read = open_exactly(path).and_then(|file| file.take(self.bytes_left as u64 + 1).read_to_end(&mut contents));
        read.map_err(|error| Fault::unreadable(path, error))?;
        self.bytes_left = self.bytes_left.checked_sub(contents.len()).ok_or_else(|| {
            Fault::Limit(format!("with {} the grant gives more than {} MiB", path.display(), MAX_BYTES >> 20))
        })?;
        self.found.files.push(File { path: shown.to_string_lossy().into(), base64: STANDARD.encode(&contents) });
        if self.is_operators(path) {
            self.found.operator_text.extend(String::from_utf8(contents));
        }
        Ok(())
    }

    /// No guest can write in the Hermes home.
    fn is_operators(&self, path: &Path) -> bool {
        path.starts_with(&self.survey.hermes_home)
    }
}

/// The regular files below a folder, relative to it and sorted. Links are not followed.
fn files_below(top: &Path) -> Result<Vec<PathBuf>, Fault> {
    let (mut files, mut folders, mut seen) = (Vec::new(), vec![PathBuf::new()], 0);
    while let Some(folder) = folders.pop() {
        let unreadable = |error| Fault::unreadable(&top.join(&folder), error);
        for entry in fs::read_dir(top.join(&folder)).map_err(unreadable)? {
            seen += 1;
            if seen > MAX_ENTRIES {
                return Err(Fault::Limit(format!("{} holds more than {MAX_ENTRIES} files", top.display())));
            }
            let entry = entry.map_err(unreadable)?;
            match entry.file_type().map_err(unreadable)? {
                kind if kind.is_dir() => folders.push(folder.join(entry.file_name())),
                kind if kind.is_file() => files.push(folder.join(entry.file_name())),
                _ => {}
            }
        }
    }
    files.sort();
    Ok(files)
}

/// Opens the regular file at a canonical path, and fails if any part of it has become a link since it was checked.
#[cfg(unix)]
fn open_exactly(path: &Path) -> io::Result<fs::File> {
    use rustix::fs::{CWD, Mode, OFlags, openat};

    #[cfg(target_os = "linux")]
    const PASS_THROUGH: OFlags = OFlags::PATH;
    #[cfg(not(target_os = "linux"))]
    const PASS_THROUGH: OFlags = OFlags::RDONLY;

    // Without NONBLOCK, opening a named pipe would wait for a writer.
    let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let mut folder = openat(CWD, "/", flags | PASS_THROUGH, Mode::empty())?;
    for part in path.parent().into_iter().flatten().skip(1) {
        folder = openat(&folder, part, flags | PASS_THROUGH | OFlags::DIRECTORY, Mode::empty())?;
    }
    let file = fs::File::from(openat(&folder, path.file_name().unwrap_or_default(), flags, Mode::empty())?);
    if file.metadata()?.is_file() { Ok(file) } else { Err(io::Error::other("it is not a regular file")) }
}

#[cfg(not(unix))]
fn open_exactly(_path: &Path) -> io::Result<fs::File> {
    Err(io::Error::new(io::ErrorKind::Unsupported, "file grants need Unix; on Windows, use WSL"))
}
