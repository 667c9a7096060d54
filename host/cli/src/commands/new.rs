//! `hermes-wasm new`: a project that builds and passes its tests as it is.

use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use hermes_wasm_policy::manifest::Manifest;

use crate::authoring::{Language, Project, template};
use crate::source::is_name;
use crate::terminal::{self, GOOD};

#[derive(clap::Args)]
pub struct Args {
    /// The plugin's name, and its new folder
    #[arg(value_name = "NAME")]
    folder: PathBuf,
    /// The language to write it in
    #[arg(long, value_enum, ignore_case = true, default_value = "python")]
    lang: Language,
}

pub fn run(Args { folder, lang }: Args) -> Result<ExitCode> {
    let name = folder.file_name().unwrap_or(folder.as_os_str()).to_string_lossy();
    let unfit = || format!("`{name}` cannot name a plugin");
    ensure!(is_name(&name), "{}: use a-z, 0-9, - and _", unfit());
    Manifest::parse(&template::fill(template::MANIFEST, &name))
        .map_err(|error| anyhow!("{}: {}", error.key, error.message))
        .with_context(unfit)?;
    let is_free = fs::read_dir(&folder).map_or(!folder.exists(), |mut entries| entries.next().is_none());
    ensure!(is_free, "{} exists already. Choose another name", folder.display());

    for (path, text) in template::files(lang) {
        super::pack::replace(&folder.join(path), template::fill(text, &name).as_bytes())
            .with_context(|| format!("cannot write into {}", folder.display()))?;
    }
    // An editor then finds the SDK before the first build.
    Project::open(&folder)?.write_kit()?;

    terminal::labelled(GOOD, "Created", format_args!("{}: see manifest.toml and {}", folder.display(), lang.source()));
    terminal::say(format_args!("  cd {}", folder.display()));
    terminal::say("  hermes-wasm test");
    terminal::say(format_args!("  hermes-wasm install {name}.wasm"));
    Ok(ExitCode::SUCCESS)
}
