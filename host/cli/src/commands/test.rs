//! `hermes-wasm test`: recorded calls with their expected answers, under the real policy.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hermes_wasm_policy::audit::Verdict;
use hermes_wasm_runtime::engine::precompile;
use hermes_wasm_runtime::home::Home;

use crate::authoring::testing::{Script, rehearse};
use crate::authoring::{self, Project};
use crate::render;
use crate::source::Source;
use crate::terminal::{self, BAD, GOOD};

const LINES: &str = r#"A test file holds the lines of `hermes-wasm run`, with what to expect, and mocked servers:
  {"settings": {"units": "metric"}, "secrets": {"API_TOKEN": "made-up-token"}}
  {"http": "GET https://api.example.com/weather*", "status": 200, "json": {"degrees": 21}}
  {"tool": "forecast", "args": {"city": "Oslo"}, "result": "*21*"}
A call can expect "result", "error", "denied" and "log". In texts, * stands for any text."#;

#[derive(clap::Args)]
#[command(after_help = LINES)]
pub struct Args {
    /// Test files; without any, each tests/*.jsonl of the project in this folder
    files: Vec<PathBuf>,
    /// Test this .wasm file or bundled plugin, instead of building the project
    #[arg(long)]
    plugin: Option<String>,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let project = args.plugin.is_none().then(|| Project::open(Path::new("."))).transpose()?;
    let files = if args.files.is_empty() { find_files()? } else { args.files };
    // A slip in a test file shows before the wait for the compiler.
    let scripts = files.iter().map(|file| Script::read(file)).collect::<Result<Vec<_>>>()?;
    let source = match project {
        Some(project) => {
            let source = project.build()?;
            let audit = authoring::audit(&source)?;
            if audit.verdict == Verdict::Findings {
                terminal::print(render::text(&audit));
                return Ok(ExitCode::FAILURE);
            }
            source
        }
        None => Source::bundled_or_file(&args.plugin.unwrap_or_default())?,
    };

    // Nothing of the user's own Hermes takes part.
    let scratch = tempfile::tempdir()?;
    let home = Home::new(scratch.path().to_owned());
    terminal::while_showing(format!("Compiling {}", source.package.manifest.name), || {
        precompile(&source.bytes, &source.package, &home.compiled_folder())
    })?;
    let mut failed = 0;
    for script in &scripts {
        let failures = rehearse(&home, &source, script)?;
        for failure in &failures {
            terminal::labelled(BAD, "FAILED", format_args!("{}:{}", script.path.display(), failure.line));
            failure.text.lines().for_each(|line| terminal::say(format_args!("  {line}")));
        }
        if failures.is_empty() {
            terminal::labelled(GOOD, "ok", script.path.display());
        }
        failed += usize::from(!failures.is_empty());
    }
    terminal::say(format_args!("{} passed, {failed} failed", scripts.len() - failed));
    Ok(if failed == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn find_files() -> Result<Vec<PathBuf>> {
    let none = "there is no tests/*.jsonl here. `hermes-wasm test --help` shows how to write one";
    let paths = fs::read_dir("tests").context(none)?.flatten().map(|entry| entry.path());
    let mut files: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end.eq_ignore_ascii_case("jsonl"))).collect();
    ensure!(!files.is_empty(), none);
    files.sort();
    Ok(files)
}
