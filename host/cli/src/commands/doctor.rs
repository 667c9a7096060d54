//! `hermes-wasm doctor`.

use std::process::ExitCode;

use anyhow::Result;
use hermes_wasm_policy::config::Config;
use hermes_wasm_runtime::confine;
use hermes_wasm_runtime::home::Home;

use crate::hermes::{self, Hermes};
use crate::lifecycle::advice::Advice;
use crate::lifecycle::inventory::{Inventory, file_name};
use crate::lifecycle::{Lock, upkeep};
use crate::operator;
use crate::source::Source;
use crate::terminal::{self, BAD, BOLD, CAUTION, DIM, GOOD};
use crate::user_files::ConfigFile;

#[derive(clap::Args)]
pub struct Args {}

pub fn run(home: &Home, _: Args) -> Result<ExitCode> {
    let _lock = home.host_folder().exists().then(|| Lock::take(home)).transpose()?;
    let hermes = Hermes::find();
    describe_machine(home, hermes.as_ref());
    let (inventory, file) = (Inventory::read(home), ConfigFile::read(home)?);

    let mut problems = 0;
    for name in &inventory.sandboxed {
        terminal::print("\n");
        problems += check(home, name, &inventory, &file, hermes.as_ref()).unwrap_or_else(|error| {
            terminal::labelled(BAD, name, "does not run");
            terminal::labelled(CAUTION, "  to do:", format_args!("{error:#}"));
            1
        });
    }
    for path in &inventory.waiting {
        terminal::print("\n");
        let waiting = file_name(path);
        match Source::file(path) {
            Ok(_) => terminal::labelled(
                CAUTION,
                &waiting,
                format_args!("is waiting for approval. Run `hermes-wasm approve {waiting}`"),
            ),
            Err(error) => terminal::labelled(CAUTION, &waiting, format_args!("cannot be approved: {error:#}")),
        }
    }
    let python: Vec<_> =
        inventory.python.iter().map(|plugin| plugin.name.as_str()).filter(|name| file.is_enabled(name)).collect();
    if !python.is_empty() {
        terminal::print("\n");
        terminal::labelled(CAUTION, "Unsandboxed Python plugins:", python.join(", "));
    }

    terminal::print("\n");
    match problems {
        0 if inventory.sandboxed.is_empty() => {
            terminal::say("No sandboxed plugin is installed. See `hermes-wasm list`.")
        }
        0 => terminal::print(terminal::paint(GOOD, "No problems found.") + "\n"),
        1 => terminal::print(terminal::paint(BAD, "1 thing to do.") + "\n"),
        _ => terminal::print(terminal::paint(BAD, &format!("{problems} things to do.")) + "\n"),
    }
    Ok(if problems == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn describe_machine(home: &Home, hermes: Option<&Hermes>) {
    terminal::labelled(
        BOLD,
        "hermes-wasm",
        format_args!("{}, for {}", env!("CARGO_PKG_VERSION"), home.root().display()),
    );
    terminal::labelled(DIM, "  note:", format_args!("{}.", confine::available()));
    terminal::labelled(
        DIM,
        "  note:",
        format_args!("Plugins to approve can be dropped into {}", home.inbox_folder().display()),
    );
    let Some(hermes) = hermes else { return terminal::labelled(DIM, "  note:", hermes::NOT_FOUND) };
    terminal::labelled(BOLD, "Hermes", format_args!("{}, at {}", hermes.version, hermes.executable.display()));
    if let lacks @ [_, ..] = &hermes.lacks()[..] {
        terminal::labelled(DIM, "  note:", format_args!("On this version no plugin can {}.", lacks.join(", or ")));
    }
}

/// Prints one plugin's health, and returns how many things must be done about it.
fn check(home: &Home, name: &str, inventory: &Inventory, file: &ConfigFile, hermes: Option<&Hermes>) -> Result<usize> {
    let source = Source::open(home, name)?;
    upkeep::compile(home, &source)?;
    let manifest = &source.package.manifest;
    if !file.is_enabled(name) {
        terminal::labelled(
            BOLD,
            name,
            format_args!("{} is disabled. `hermes-wasm enable {name}` starts it", manifest.version),
        );
        return Ok(0);
    }

    let config = Config::resolve(manifest, &operator::inputs(home, manifest, &[])?);
    let mut advice = Advice::new(home, manifest, &config, file, hermes);
    for namesake in inventory.python.iter().filter(|plugin| plugin.name == name) {
        let folder = namesake.folder.display();
        advice.needs.push(format!(
            "The Python plugin in {folder} has the same name. Run `hermes-wasm install {name}` to set it aside"
        ));
    }
    if file.get(&["plugins", "isolation"]) == "host" && manifest.tools.values().any(|tool| tool.approval) {
        advice.notes.push("Under `plugins.isolation: host`, its tools cannot ask you for approval.".to_owned());
    }
    let (style, state) = if advice.needs.is_empty() { (GOOD, "is ready") } else { (CAUTION, "needs attention") };
    terminal::labelled(style, name, format_args!("{} {state}", manifest.version));
    advice.print();
    Ok(advice.needs.len())
}
