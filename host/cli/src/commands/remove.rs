//! `hermes-wasm remove`.

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{fs, io};

use anyhow::{Context, Result};
use hermes_wasm_runtime::home::Home;

use crate::lifecycle::folder::is_generated;
use crate::lifecycle::inventory::{children, file_name, require_sandboxed};
use crate::lifecycle::{Lock, advice, placement};
use crate::source::is_name;
use crate::terminal::{self, CAUTION, DIM, GOOD};
use crate::user_files::ConfigFile;

/// The state database, and the journals whose names start with its name.
const STATE_FILE: &str = "state.sqlite";

#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin
    name: String,
    /// Also delete its state, its settings and its activity log. Secrets stay in .env
    #[arg(long)]
    purge: bool,
}

pub fn run(home: &Home, Args { name, purge }: Args) -> Result<ExitCode> {
    if !is_name(&name) || !has_leftovers(home, &name, purge) {
        require_sandboxed(home, &name)?;
    }
    let _lock = Lock::take(home)?;
    let folder = home.plugin_folder(&name);
    let original_returns = !placement::originals(home, &name).is_empty();
    // Then the name, with its settings and its place on the lists, is not ours alone.
    let name_is_shared = original_returns || (placement::exists(&folder) && !is_generated(&folder));

    // First, so that an original that was disabled does not run for a moment.
    let mut file = ConfigFile::read(home)?;
    if !name_is_shared || (original_returns && !placement::original_was_enabled(home, &name) && file.is_enabled(&name))
    {
        file.unlist(&name);
    }
    if purge && !name_is_shared {
        file.remove_entry(&name);
    }
    file.save()?;
    placement::take_out(home, &name)?;
    delete(&home.consent_file(&name))?;
    if purge {
        state_files(home, &name).iter().chain([&home.activity_folder(&name)]).try_for_each(|path| delete(path))?;
        // A Python plugin of this name may keep files of its own there.
        let _ = fs::remove_dir(home.data_folder(&name));
    }

    let rest = match (purge, name_is_shared) {
        (true, true) => ", with its state and activity log. The settings stay for the Python plugin.",
        (true, false) => ", with its state, settings and activity log.",
        (false, _) => ".",
    };
    terminal::labelled(GOOD, "Removed", format_args!("{name}{rest}"));
    if !purge {
        terminal::labelled(
            DIM,
            "  note:",
            format_args!("Its state and settings are kept until `hermes-wasm remove {name} --purge`"),
        );
    }
    if original_returns {
        let state = if file.is_enabled(&name) { "runs unsandboxed when Hermes next starts" } else { "is not enabled" };
        terminal::labelled(CAUTION, "  note:", format_args!("The original Python plugin is back, and {state}."));
    } else if !name_is_shared {
        advice::after_stopping(&name, &file).print();
    }
    Ok(ExitCode::SUCCESS)
}

/// Whether something of ours is left although the folder may be gone.
fn has_leftovers(home: &Home, name: &str, purge: bool) -> bool {
    let has_entry =
        || !home.plugin_folder(name).exists() && ConfigFile::read(home).is_ok_and(|file| !file.entry(name).is_null());
    let has_data = || !state_files(home, name).is_empty() || home.activity_folder(name).exists() || has_entry();
    home.consent_file(name).exists() || !placement::originals(home, name).is_empty() || (purge && has_data())
}

fn state_files(home: &Home, name: &str) -> Vec<PathBuf> {
    children(&home.data_folder(name)).into_iter().filter(|path| file_name(path).starts_with(STATE_FILE)).collect()
}

fn delete(path: &Path) -> Result<()> {
    match if path.is_dir() { fs::remove_dir_all(path) } else { fs::remove_file(path) } {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        deleted => deleted.with_context(|| format!("cannot delete {}", path.display())),
    }
}
