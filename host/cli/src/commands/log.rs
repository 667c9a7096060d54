//! `hermes-wasm log`.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;
use std::{fs, thread};

use anyhow::Result;
use hermes_wasm_runtime::activity::{CURRENT_FILE, Entry, FORMAT, Kind, PREVIOUS_FILE};
use hermes_wasm_runtime::home::Home;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use crate::lifecycle::inventory::{children, file_name, require_sandboxed};
use crate::source::is_name;
use crate::terminal::{self, BAD, BOLD, DIM, paint};

const POLL: Duration = Duration::from_millis(250);

#[derive(clap::Args)]
pub struct Args {
    /// An installed plugin. Without it, all of them
    plugin: Option<String>,
    /// Show only what was refused, and what would allow it
    #[arg(long)]
    denied: bool,
    /// Keep showing new entries
    #[arg(short, long)]
    follow: bool,
    /// Print JSON lines
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Line {
    plugin: String,
    #[serde(flatten)]
    entry: Entry,
}

/// How much of each file has been shown. A file is known by its plugin and first line, which rotation does not change.
type Progress = BTreeMap<(String, Vec<u8>), usize>;

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    // A removed plugin's log can still be read.
    if let Some(name) = args.plugin.as_ref().filter(|name| !is_name(name) || !home.activity_folder(name).exists()) {
        require_sandboxed(home, name)?;
    }
    let (mut progress, zone) = (Progress::new(), TimeZone::system());
    let mut out = anstream::stdout().lock();
    loop {
        let mut lines = new_lines(home, args.plugin.as_deref(), &mut progress);
        lines.retain(|line| !args.denied || line.entry.kind == Kind::Denied);
        lines.sort_by_key(|line| line.entry.time_ms);
        for line in &lines {
            let text = if args.json { terminal::json_line(line)? } else { render(line, &zone) };
            match writeln!(out, "{text}") {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => return Ok(ExitCode::SUCCESS),
                written => written?,
            }
        }
        if !args.follow {
            if lines.is_empty() && !args.json {
                terminal::say(if args.denied { "Nothing has been refused." } else { "Nothing has been recorded." });
            }
            return Ok(ExitCode::SUCCESS);
        }
        thread::sleep(POLL);
    }
}

fn new_lines(home: &Home, only: Option<&str>, progress: &mut Progress) -> Vec<Line> {
    let mut lines = Vec::new();
    let plugins = children(&home.activity_folder("")).into_iter().map(|folder| file_name(&folder));
    for plugin in plugins.filter(|plugin| only.is_none_or(|only| only == plugin)) {
        let mut newer = 0;
        for file in [PREVIOUS_FILE, CURRENT_FILE] {
            let bytes = fs::read(home.activity_folder(&plugin).join(file)).unwrap_or_default();
            let whole_lines = |from: usize| {
                let rest = bytes.get(from..).unwrap_or_default();
                rest.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n"))
            };
            let Some(first) = whole_lines(0).next() else { continue };
            let shown = progress.entry((plugin.clone(), first.to_vec())).or_default();
            for text in whole_lines(*shown) {
                *shown += text.len();
                match serde_json::from_slice::<serde_json::Value>(text) {
                    Ok(entry) if entry["format"].as_u64() > Some(FORMAT.into()) => newer += 1,
                    Ok(entry) => {
                        lines.extend(Entry::deserialize(entry).map(|entry| Line { plugin: plugin.clone(), entry }))
                    }
                    // A runner that was killed can leave half a line.
                    Err(_) => {}
                }
            }
        }
        if newer > 0 {
            terminal::warn(format_args!(
                "{newer} entries of {plugin} are from a newer hermes-wasm. Upgrade to read them"
            ));
        }
    }
    lines
}

fn render(Line { plugin, entry }: &Line, zone: &TimeZone) -> String {
    let time = Timestamp::from_millisecond(entry.time_ms).unwrap_or_default().to_zoned_datetime(zone.clone());
    let time = paint(DIM, &time.strftime("%Y-%m-%d %H:%M:%S").to_string());
    let plain = anstyle::Style::new();
    let kind = format!("{:?}", entry.kind).to_lowercase();
    let kind = paint(if entry.kind == Kind::Denied { BAD } else { plain }, &format!("{kind:9}"));
    let mut text = format!("{time}  {}  {kind}  {}", paint(BOLD, plugin), paint(plain, &entry.detail));
    for remedy in entry.remedy.iter().flat_map(|remedy| remedy.lines()) {
        text += &format!("\n    {}", paint(DIM, remedy));
    }
    text
}
