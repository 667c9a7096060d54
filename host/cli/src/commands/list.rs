//! `hermes-wasm list`.

use std::process::ExitCode;

use anstyle::Style;
use anyhow::Result;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::home::Home;
use serde::Serialize;

use crate::bundled;
use crate::lifecycle::inventory::{Installed, Inventory, file_name};
use crate::source::{Origin, Source};
use crate::terminal::{self, BAD, BOLD, CAUTION, DIM, GOOD};
use crate::user_files::ConfigFile;

#[derive(clap::Args)]
pub struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
enum Status {
    Enabled,
    Disabled,
    Broken,
    Waiting,
    Unsandboxed,
    Available,
}

#[derive(Serialize)]
struct Row {
    name: String,
    version: String,
    status: Status,
    detail: String,
}

impl Row {
    fn of(manifest: &Manifest, status: Status, detail: String) -> Self {
        Self { name: manifest.name.clone(), version: manifest.version.clone(), status, detail }
    }

    fn broken(name: String, error: &anyhow::Error) -> Self {
        Self { name, version: String::new(), status: Status::Broken, detail: format!("{error:#}") }
    }
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let rows = rows(home)?;
    if args.json {
        terminal::print_json(&rows)?;
        return Ok(ExitCode::SUCCESS);
    }
    let header = ["NAME", "VERSION", "STATUS", ""].map(|title| (DIM, title.to_owned())).to_vec();
    let cells = |row: &Row| {
        let (style, status) = match row.status {
            Status::Enabled => (GOOD, "enabled"),
            Status::Disabled => (DIM, "disabled"),
            Status::Broken => (BAD, "broken"),
            Status::Waiting => (CAUTION, "waiting for approval"),
            Status::Unsandboxed => (CAUTION, "unsandboxed"),
            Status::Available => (DIM, "available"),
        };
        let plain = Style::new();
        vec![
            (BOLD, row.name.clone()),
            (plain, row.version.clone()),
            (style, status.to_owned()),
            (plain, row.detail.clone()),
        ]
    };
    terminal::table(&[header].into_iter().chain(rows.iter().map(cells)).collect::<Vec<_>>());
    if rows.iter().any(|row| row.status == Status::Available) {
        terminal::print("\nTo see what an available plugin may do, and install it: hermes-wasm install NAME\n");
    }
    Ok(ExitCode::SUCCESS)
}

fn rows(home: &Home) -> Result<Vec<Row>> {
    let (inventory, file) = (Inventory::read(home), ConfigFile::read(home)?);
    let mut rows = Vec::new();
    for name in &inventory.sandboxed {
        rows.push(installed_row(home, name, &file).unwrap_or_else(|error| Row::broken(name.clone(), &error)));
    }
    for path in &inventory.waiting {
        let remedy = format!("Run `hermes-wasm approve {}`", file_name(path));
        rows.push(match Source::file(path) {
            Ok(source) => Row::of(&source.package.manifest, Status::Waiting, remedy),
            Err(error) => Row::broken(file_name(path), &error),
        });
    }
    for plugin in inventory.python {
        let state = if file.is_enabled(&plugin.name) || file.is_memory_provider(&plugin.name) {
            "enabled"
        } else {
            "not enabled"
        };
        let detail = format!("A Python plugin, {state}. Nothing limits what it does.");
        rows.push(Row { name: plugin.name, version: plugin.version, status: Status::Unsandboxed, detail });
    }
    let available = bundled::ALL.iter().filter(|bundled| !inventory.sandboxed.iter().any(|name| name == bundled.name));
    for manifest in available.filter_map(|bundled| Manifest::parse(bundled.manifest).ok()) {
        rows.push(Row::of(&manifest, Status::Available, manifest.description.clone()));
    }
    Ok(rows)
}

fn installed_row(home: &Home, name: &str, file: &ConfigFile) -> Result<Row> {
    let (bytes, package) = home.approved(name)?;
    let is_bundled = Installed::named(home, name)?.approval.source == Origin::Bundled.to_string();
    let bundled = bundled::find(name).filter(|_| is_bundled).and_then(|bundled| bundled.packed().ok());
    let detail = if bundled.is_some_and(|bundled| bundled != bytes) {
        format!("This hermes-wasm carries another build. Run `hermes-wasm update {name}`")
    } else {
        package.manifest.description.clone()
    };
    Ok(Row::of(&package.manifest, if file.is_enabled(name) { Status::Enabled } else { Status::Disabled }, detail))
}
