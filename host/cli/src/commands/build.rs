//! `hermes-wasm build`: compiles, packs and audits a project.

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use hermes_wasm_policy::audit::Verdict;

use crate::authoring::{self, Language, Project};
use crate::render;
use crate::terminal::{self, GOOD};

#[derive(clap::Args)]
pub struct Args {
    /// The project
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Only install or check a language's toolchain, so that later builds need no network for it
    #[arg(long, value_enum, ignore_case = true, value_name = "LANGUAGE", conflicts_with = "folder")]
    prepare: Option<Language>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    if let Some(language) = args.prepare {
        return language.prepare().map(|()| ExitCode::SUCCESS);
    }
    let project = Project::open(&args.folder)?;
    let source = project.build()?;
    let audit = authoring::audit(&source)?;
    terminal::print(render::text(&audit));
    if audit.verdict == Verdict::Findings {
        return Ok(ExitCode::FAILURE);
    }
    let megabytes = source.bytes.len() as f64 / 1e6;
    terminal::labelled(GOOD, "Built", format_args!("{} ({megabytes:.1} MB)", project.output().display()));
    Ok(ExitCode::SUCCESS)
}
