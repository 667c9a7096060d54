//! `hermes-wasm enable` and `hermes-wasm disable`.

use std::process::ExitCode;

use anyhow::Result;
use hermes_wasm_policy::config::Config;
use hermes_wasm_runtime::home::Home;

use crate::lifecycle::Lock;
use crate::lifecycle::advice::{self, Advice};
use crate::lifecycle::inventory::require_sandboxed;
use crate::operator;
use crate::terminal::{self, DIM, GOOD};
use crate::user_files::ConfigFile;

#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin
    name: String,
}

pub fn enable(home: &Home, Args { name }: Args) -> Result<ExitCode> {
    require_sandboxed(home, &name)?;
    let manifest = home.approved(&name)?.1.manifest;
    let config = Config::resolve(&manifest, &operator::inputs(home, &manifest, &[])?);
    let file = set_enabled(home, &name, true)?;
    terminal::labelled(GOOD, "Enabled", format_args!("{name}."));
    Advice::new(home, &manifest, &config, &file, None).print();
    terminal::labelled(DIM, "  note:", "A Hermes that started while it was disabled loads it when it next starts.");
    Ok(ExitCode::SUCCESS)
}

pub fn disable(home: &Home, Args { name }: Args) -> Result<ExitCode> {
    require_sandboxed(home, &name)?;
    let file = set_enabled(home, &name, false)?;
    terminal::labelled(GOOD, "Disabled", format_args!("{name}. A running Hermes stops it too."));
    advice::after_stopping(&name, &file).print();
    Ok(ExitCode::SUCCESS)
}

fn set_enabled(home: &Home, name: &str, enabled: bool) -> Result<ConfigFile> {
    let _lock = Lock::take(home)?;
    let mut file = ConfigFile::read(home)?;
    file.set_enabled(name, enabled)?;
    file.save()?;
    Ok(file)
}
