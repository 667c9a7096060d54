//! `hermes-wasm serve`: the runner. The bridge starts it.

use std::process::ExitCode;

use anyhow::Result;
use hermes_wasm_runtime::home::Home;
use hermes_wasm_runtime::runner;

#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin
    name: String,
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    runner::serve(home, &args.name).map(|()| ExitCode::SUCCESS)
}
