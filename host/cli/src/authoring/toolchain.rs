//! Finding, installing and running the compilers.

use std::fs::{self, File};
use std::path::{self, Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, io};

use anyhow::{Context, Result, ensure};

/// A command for the first of `names` that is on `PATH`.
pub fn program(names: &[&str], remedy: &str) -> Result<Command> {
    let found = names.iter().find_map(|name| which::which(name).ok());
    found.map(Command::new).with_context(|| format!("{} is not on PATH. {remedy}", names[0]))
}

/// Runs a command whose messages the user sees as they come.
pub fn run(command: &mut Command) -> Result<()> {
    let name = Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
    let status = command.stdin(Stdio::null()).stdout(io::stderr()).status();
    ensure!(status.with_context(|| format!("cannot start {name}"))?.success(), "{name} failed; see its messages above");
    Ok(())
}

/// The tool's folder in the user's cache, which `install` fills unless it holds `proof` and was finished.
pub fn cached(tool: &str, proof: &str, install: impl FnOnce(&Path) -> Result<()>) -> Result<PathBuf> {
    let cache = cache_folder()?;
    let folder = cache.join(tool);
    let finished = folder.join("finished");
    let is_ready = || finished.exists() && folder.join(proof).exists();
    if is_ready() {
        return Ok(folder);
    }
    let fill = || {
        fs::create_dir_all(&cache)?;
        let lock = File::create(cache.join(format!("{tool}.lock")))?;
        lock.lock()?;
        if !is_ready() {
            eprintln!("Installing {tool} into {}", cache.display());
            if folder.exists() {
                fs::remove_dir_all(&folder)?;
            }
            fs::create_dir(&folder)?;
            install(&folder)?;
            File::create(&finished)?;
        }
        anyhow::Ok(())
    };
    fill().with_context(|| format!("cannot install {tool} into {}", cache.display()))?;
    Ok(folder)
}

fn cache_folder() -> Result<PathBuf> {
    let named = ["XDG_CACHE_HOME", "LOCALAPPDATA"].into_iter().filter_map(env::var_os).find(|path| !path.is_empty());
    let base = named.map(PathBuf::from).or_else(|| Some(env::home_dir()?.join(".cache")));
    Ok(path::absolute(base.context("there is no home folder. Set XDG_CACHE_HOME")?.join("hermes-wasm"))?)
}
