//! Keeping installed plugins in step with this binary, after it has been upgraded or moved.

use std::env;
use std::fs::{self, File};
use std::io;
use std::path::Path;

use anyhow::{Context, Result};
use hermes_wasm_runtime::engine;
use hermes_wasm_runtime::home::{Home, create_private_dir};

use super::folder::Folder;
use super::placement::Staged;
use crate::atomic::Draft;
use crate::source::{Origin, Source};
use crate::terminal;

/// Tells the bridges where this binary is, and keeps a copy for when it is gone.
pub fn keep_binary(home: &Home) -> Result<()> {
    let binary = env::current_exe().context("cannot tell where hermes-wasm is")?;
    let kept = home.kept_binary();
    if !is_same(&binary, &kept) {
        copy(&binary, &kept).with_context(|| format!("cannot keep a copy of hermes-wasm at {}", kept.display()))?;
    }
    let line = [binary.as_os_str().as_encoded_bytes(), b"\n"].concat();
    if fs::read(home.runner_path_file()).ok().as_ref() != Some(&line) {
        Draft::write(&home.runner_path_file(), &line)?.commit()?;
    }
    Ok(())
}

/// Generates a plugin's folder anew, if this binary would write it differently. Unapproved bytes are left alone.
pub fn refresh(home: &Home, name: &str) -> Result<()> {
    let Ok((bytes, package)) = home.approved(name) else { return Ok(()) };
    let source = Source { bytes, package, origin: Origin::Installed };
    let folder = Folder::generate(&source.bytes, &source.package);
    if !folder.matches(&home.plugin_folder(name)) {
        compile(home, &source)?;
        Staged::write(home, name, &folder)?.place()?;
        terminal::say(format_args!("Refreshed the generated files of {name}."));
    }
    Ok(())
}

/// Compiles a plugin unless that is done already, and checks that it links.
pub fn compile(home: &Home, source: &Source) -> Result<()> {
    let (name, folder) = (&source.package.manifest.name, home.compiled_folder());
    create_private_dir(&folder).with_context(|| format!("cannot create {}", folder.display()))?;
    let precompile = || engine::precompile(&source.bytes, &source.package, &folder);
    terminal::while_showing(format!("Compiling {name}"), precompile).with_context(|| format!("cannot prepare {name}"))
}

fn is_same(binary: &Path, kept: &Path) -> bool {
    let stamp = |path| fs::metadata(path).and_then(|file| Ok((file.len(), file.modified()?))).ok();
    stamp(binary) == stamp(kept)
}

fn copy(binary: &Path, kept: &Path) -> io::Result<()> {
    create_private_dir(kept.parent().unwrap_or(kept))?;
    let draft = kept.with_extension("draft");
    let _ = fs::remove_file(&draft);
    let copy = || {
        let (mut from, mut to) = (File::open(binary)?, File::create_new(&draft)?);
        io::copy(&mut from, &mut to)?;
        to.set_permissions(from.metadata()?.permissions())?;
        to.set_modified(from.metadata()?.modified()?)?;
        to.sync_all()
    };
    // A link takes no space, and outlives the removal or replacement of the other name.
    let linked = fs::hard_link(binary, &draft).or_else(|_| copy());
    linked.and_then(|()| fs::rename(&draft, kept)).inspect_err(|_| drop(fs::remove_file(&draft)))
}
