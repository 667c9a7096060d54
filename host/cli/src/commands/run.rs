//! `hermes-wasm run`: a plugin without Hermes, on JSON lines.

use std::io::{self, BufRead, Read};
use std::process::ExitCode;
use std::time::Duration;

use anyhow::Result;
use hermes_wasm_policy::wire::MAX_FRAME_BYTES;
use hermes_wasm_runtime::home::Home;
use serde_json::json;

use crate::source::Source;
use crate::standalone::{Options, Standalone};
use crate::{operator, terminal};

const LINES: &str = r#"Each input line is one of:
  {"hook": "pre_tool_call", "kwargs": {"tool_name": "terminal", "args": {"command": "ls"}}}
  {"command": "NAME", "args": "TEXT"}
  {"tool": "NAME", "args": {…}}
  {"cli": "NAME", "args": ["WORD", …]}
  {"memory": "METHOD", "kwargs": {…}}
Each gets one line back: {"result": …} or {"error": …}. Logs and denials go to standard error.
Secrets come from the environment. A plugin that is not installed gets throwaway state."#;

#[derive(clap::Args)]
#[command(after_help = LINES)]
pub struct Args {
    /// A .wasm file, or the name of an installed or bundled plugin
    plugin: String,
    /// A setting for this run
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = operator::assignment)]
    settings: Vec<(String, String)>,
    /// Tighten every deadline, and each task's computing time, to this
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    deadline: Option<Duration>,
}

fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let source = Source::open(home, &args.plugin)?;
    let options = Options { settings: args.settings, deadline: args.deadline };
    let mut standalone = Standalone::start(home, source, options)?;
    let outcome = answer_lines(&mut standalone);
    standalone.finish();
    outcome.map(|()| ExitCode::SUCCESS)
}

fn answer_lines(standalone: &mut Standalone) -> Result<()> {
    let mut input = io::stdin().lock();
    for number in 1.. {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_FRAME_BYTES as u64).read_until(b'\n', &mut line)? == 0 {
            break;
        }
        let answer = if line.len() == MAX_FRAME_BYTES && !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
            Err(format!("it passes the limit of {} MiB", MAX_FRAME_BYTES >> 20))
        } else {
            let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line).trim_ascii();
            if line.is_empty() {
                continue;
            }
            serde_json::from_slice(line)
                .map_err(|error| format!("it is not JSON: {}", error.to_string().replace("line 1 ", "")))
                .and_then(|line| standalone.answer(line))
        };
        let answer = match answer {
            Ok(result) => json!({"result": result}),
            Err(cause) => json!({"error": format!("line {number}: {cause}")}),
        };
        io::Write::write_all(&mut io::stdout(), (terminal::json_line(&answer)? + "\n").as_bytes())?;
    }
    Ok(())
}
