//! Which Hermes home a command acts on: the one that `hermes` itself would use.

use std::path::{self, Path, PathBuf};
use std::{env, fs};

use anyhow::{Context, Result, ensure};
use hermes_wasm_runtime::home::Home;

const PROFILES: &str = "profiles";
const DEFAULT_PROFILE: &str = "default";

/// The `exact` folder, or else `profile`, or else what `HERMES_HOME` and Hermes's active profile select.
pub fn home(exact: Option<PathBuf>, profile: Option<&str>) -> Result<Home> {
    let folder = match exact {
        Some(folder) => folder,
        None => select(profile)?,
    };
    ensure!(!folder.is_file(), "the Hermes home {} is a file, not a folder. Check HERMES_HOME", folder.display());
    Ok(Home::new(path::absolute(folder).context("cannot locate the Hermes home")?))
}

fn select(profile: Option<&str>) -> Result<PathBuf> {
    let start = match env::var_os("HERMES_HOME").filter(|folder| !folder.is_empty()).map(PathBuf::from) {
        Some(folder) => match folder.strip_prefix("~") {
            Ok(rest) => user_folder()?.join(rest),
            Err(_) => folder,
        },
        None => platform_default()?,
    };
    let root_above = start.parent().filter(|parent| parent.ends_with(PROFILES)).and_then(Path::parent);
    match (profile, root_above) {
        (Some(name), _) => profile_folder(root_above.unwrap_or(&start), name),
        (None, Some(_)) => Ok(start),
        (None, None) => {
            let active = fs::read_to_string(start.join("active_profile")).unwrap_or_default();
            match active.trim_start_matches('\u{feff}').trim() {
                "" => Ok(start),
                name => profile_folder(&start, name),
            }
        }
    }
}

fn profile_folder(root: &Path, name: &str) -> Result<PathBuf> {
    let name = name.trim().to_lowercase();
    if name == DEFAULT_PROFILE {
        return Ok(root.to_owned());
    }
    let is_plain = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    let folder = root.join(PROFILES).join(&name);
    ensure!(
        is_plain && folder.is_dir(),
        "Hermes has no profile `{name}` in {}. `hermes profile list` names them",
        root.display()
    );
    Ok(folder)
}

fn platform_default() -> Result<PathBuf> {
    if cfg!(windows) {
        let local = env::var_os("LOCALAPPDATA").filter(|folder| !folder.is_empty()).map(PathBuf::from);
        Ok(local.map_or_else(|| user_folder().map(|user| user.join("AppData").join("Local")), Ok)?.join("hermes"))
    } else {
        Ok(user_folder()?.join(".hermes"))
    }
}

fn user_folder() -> Result<PathBuf> {
    env::home_dir().context("cannot tell where your home folder is. Set HERMES_HOME")
}
