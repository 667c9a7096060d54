//! `hermes-wasm fetch`: reads a file grant for a runner, which is confined and cannot. The bridge starts it.

use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, Result};
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_runtime::capabilities::files;
use hermes_wasm_runtime::home::Home;

/// For a grant, the operator's values come as JSON on standard input. The answer is JSON on standard output.
#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin
    name: String,
    /// One of its grants under [files]
    #[arg(required_unless_present = "checkout")]
    grant: Option<String>,
    /// Describe the Git checkout around the working folder instead
    #[arg(long, conflicts_with = "grant", requires = "working_folder")]
    checkout: bool,
    /// The session's working folder
    #[arg(long, value_name = "FOLDER")]
    working_folder: Option<PathBuf>,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    // The grant is looked up in what the operator approved, and not taken on the runner's word.
    let (_, package) = home.approved(&args.name)?;
    let working_folder = args.working_folder.as_deref();
    let answer = match &args.grant {
        Some(grant) => {
            let inputs: Inputs = serde_json::from_reader(io::stdin().lock()).context("cannot read the settings")?;
            files::fetch(home, &package.manifest, &Config::resolve(&package.manifest, &inputs), grant, working_folder)?
        }
        None => serde_json::to_value(working_folder.and_then(files::checkout))?,
    };
    serde_json::to_writer(io::stdout().lock(), &answer)?;
    Ok(ExitCode::SUCCESS)
}
