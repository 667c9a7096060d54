//! `hermes-wasm approve`: installing what was dropped into the inbox.

use std::fs;
use std::path::Path;
use std::process::ExitCode;

use anyhow::{Context, Result, bail};
use hermes_wasm_runtime::home::Home;

use crate::commands::install::Options;
use crate::lifecycle::inventory::{Inventory, file_name};
use crate::source::Source;

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's name or its file's. It can be left out where one file waits and you are there to be asked
    name: Option<String>,
    #[command(flatten)]
    options: Options,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let (inbox, mut waiting) = (home.inbox_folder(), Inventory::read(home).waiting);
    if waiting.is_empty() {
        bail!("nothing waits for approval. Copy a plugin's .wasm file into {}", inbox.display());
    }
    let files = waiting.iter().map(|path| file_name(path)).collect::<Vec<_>>().join(", ");
    match &args.name {
        Some(name) => waiting.retain(|path| answers_to(path, name)),
        None if args.options.answers.yes => bail!("--yes needs the name of what it approves. Waiting: {files}"),
        None => {}
    }
    let path = match &waiting[..] {
        [path] => path,
        [] => bail!("no such plugin waits in {}. Waiting: {files}", inbox.display()),
        _ => bail!("say which file to approve, as in `hermes-wasm approve FILE`. Waiting: {files}"),
    };
    args.options.install(home, &Source::file(path)?)?;
    if !args.options.answers.dry_run {
        fs::remove_file(path).with_context(|| format!("it is installed, but {} cannot be deleted", path.display()))?;
    }
    Ok(ExitCode::SUCCESS)
}

/// A file's stem does not count: a file named `a.wasm` may hold the plugin `b`.
fn answers_to(path: &Path, name: &str) -> bool {
    file_name(path) == name || Source::file(path).is_ok_and(|source| source.package.manifest.name == name)
}
