//! Finds where this machine keeps what no grant may reach, and resolves grants against that.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

use hermes_wasm_policy::config::Config;
use hermes_wasm_policy::files::{Protected, is_hermes_folder, locate};
use hermes_wasm_policy::manifest::{FileGrant, Manifest, Source};

use super::found::Fault;
use crate::home::Home;

/// Set by the bridge: the folders that hold the running Hermes's code, separated as in `PATH`.
const CODE_VARIABLE: &str = "HERMES_WASM_HERMES_CODE";

/// One plugin's view of this machine. All of its paths are canonical.
pub(super) struct Survey<'a> {
    pub manifest: &'a Manifest,
    pub hermes_home: PathBuf,
    pub user_home: Option<PathBuf>,
    config: &'a Config,
    protected: Protected,
}

impl<'a> Survey<'a> {
    pub fn new(home: &Home, manifest: &'a Manifest, config: &'a Config) -> Self {
        let user_home = env::home_dir().map(canonical);
        let hermes_home = canonical(home.root());
        let homes = homes(home.root(), user_home.as_deref());
        let linked = homes.iter().flat_map(|home| linked_away(home));
        let sealed = Protected::well_known(user_home.as_deref()).into_iter().chain(code()).chain(linked);
        let plugins = homes.iter().flat_map(|home| entries(&home.join("plugins")));
        let plugins = plugins.filter_map(|entry| entry.file_name().into_string().ok());
        let protected = Protected {
            sealed: sealed.map(canonical).collect(),
            other_plugins: plugins.filter(|name| *name != manifest.name).collect(),
            homes,
        };
        Self { manifest, hermes_home, user_home, config, protected }
    }

    /// The file that a grant names, if there is one and it may be read.
    pub fn file(&self, source: &Source) -> Result<Option<PathBuf>, Fault> {
        self.resolve(source)?.map(|file| self.check_file(&file).map(|()| file)).transpose()
    }

    /// The folder that a grant names, if there is one and it may be mounted.
    pub fn folder(&self, source: &Source) -> Result<Option<PathBuf>, Fault> {
        let Some(folder) = self.resolve(source)? else { return Ok(None) };
        self.protected.check_folder(&folder).map_err(|refusal| Fault::denied(&folder, refusal))?;
        check_not_code(&folder)?;
        if folder.is_dir() { Ok(Some(folder)) } else { Err(Fault::unreadable(&folder, "it is not a folder")) }
    }

    /// Where a grant leads once links are followed, or `None` if it is unset or nothing is there.
    fn resolve(&self, source: &Source) -> Result<Option<PathBuf>, Fault> {
        let Some(path) = self.locate(source).map_err(Fault::Unavailable)? else { return Ok(None) };
        // There the guest could plant a link, and so point this grant anywhere.
        let parents: Vec<PathBuf> = path.ancestors().skip(1).map(canonical).collect();
        if let Some(folder) = self.writable_folders().find(|folder| parents.iter().any(|it| it.starts_with(folder))) {
            return Err(Fault::denied(&path, format_args!("lies in the writable folder {}", folder.display())));
        }
        existing(&path)
    }

    pub fn check_file(&self, file: &Path) -> Result<(), Fault> {
        self.protected.check_file(file).map_err(|refusal| Fault::denied(file, refusal))?;
        check_not_code(file)
    }

    fn locate(&self, source: &Source) -> Result<Option<PathBuf>, String> {
        locate(source, self.config, &self.hermes_home, self.user_home.as_deref())
    }

    fn writable_folders(&self) -> impl Iterator<Item = PathBuf> {
        self.manifest.files.values().filter_map(|grant| match grant {
            FileGrant::Folder { path, writable: true, .. } => self.locate(path).ok().flatten().map(canonical),
            _ => None,
        })
    }
}

/// The canonical path, or `None` if nothing is there.
pub(super) fn existing(path: &Path) -> Result<Option<PathBuf>, Fault> {
    match path.canonicalize() {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => Ok(None),
        other => other.map(Some).map_err(|error| Fault::unreadable(path, error)),
    }
}

/// What does not exist yet is protected all the same, under its nearest parent's canonical path.
fn canonical(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    path.canonicalize().unwrap_or_else(|_| match (path.parent(), path.file_name()) {
        (Some(parent), Some(name)) => canonical(parent).join(name),
        _ => path.into(),
    })
}

fn entries(folder: &Path) -> impl Iterator<Item = fs::DirEntry> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten()
}

/// This home, the one whose profile it is, the default one, and all of their profiles.
fn homes(current: &Path, user_home: Option<&Path>) -> Vec<PathBuf> {
    let root = current.parent().filter(|parent| parent.ends_with("profiles")).and_then(Path::parent).unwrap_or(current);
    let roots = [Some(root.to_owned()), user_home.map(|home| home.join(".hermes"))].into_iter().flatten();
    let with_profiles = |root: PathBuf| entries(&root.join("profiles")).map(|entry| entry.path()).chain([root]);
    let mut homes: Vec<PathBuf> = roots.flat_map(with_profiles).chain([current.into()]).map(canonical).collect();
    homes.sort();
    homes.dedup();
    homes
}

/// Hermes's own files and plugins that are links, as into a repository of dotfiles.
fn linked_away(home: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let is_own =
        |entry: &fs::DirEntry| !entry.path().is_dir() || is_hermes_folder(&entry.file_name().to_string_lossy());
    let own = entries(home).filter(is_own).chain(entries(&home.join("plugins")));
    own.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink())).map(|entry| entry.path())
}

/// This program, and Hermes as the bridge reports it and as `PATH` finds it.
fn code() -> Vec<PathBuf> {
    let folders = |variable| env::var_os(variable).map_or(Vec::new(), |list| env::split_paths(&list).collect());
    let launchers = folders("PATH").into_iter().map(|folder| folder.join("hermes")).filter(|path| path.is_file());
    let launchers = launchers.flat_map(|launcher| {
        let environment = canonical(&launcher).ancestors().find(|folder| holds_hermes(folder)).map(Path::to_owned);
        environment.into_iter().chain(launcher.parent().map(Path::to_owned)).chain([launcher])
    });
    let known = folders(CODE_VARIABLE).into_iter().chain(launchers).chain(env::current_exe());
    known.filter(|path| path.is_absolute()).collect()
}

/// Whether a folder is Hermes's source, or a Python environment with Hermes in it.
fn holds_hermes(folder: &Path) -> bool {
    let has = |path| folder.join(path).exists();
    has("hermes_cli/main.py") || has("pyvenv.cfg") && has("bin/hermes")
}

fn check_not_code(path: &Path) -> Result<(), Fault> {
    match path.ancestors().find(|folder| holds_hermes(folder)) {
        Some(folder) => Err(Fault::denied(path, format_args!("is part of Hermes's code in {}", folder.display()))),
        None => Ok(()),
    }
}
