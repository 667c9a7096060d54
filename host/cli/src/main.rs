//! The `hermes-wasm` binary.

mod atomic;
mod authoring;
mod bridge_spec;
mod bundled;
mod commands;
mod download;
mod hermes;
mod lifecycle;
mod operator;
mod probe;
mod profile;
mod render;
mod source;
mod standalone;
mod terminal;
mod user_files;
mod yaml;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, Subcommand};

/// Sandboxed WebAssembly plugins for Hermes Agent. What the audit prints is all that a plugin can do.
#[derive(Parser)]
#[command(name = "hermes-wasm", version, max_term_width = 110, after_help = FIRST_STEPS)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Act on this Hermes profile, instead of the one that `hermes` would use
    #[arg(short, long, global = true, value_name = "NAME", help_heading = "Which Hermes")]
    profile: Option<String>,
    /// Act on exactly this Hermes home, whatever HERMES_HOME and the active profile say
    #[arg(long, global = true, value_name = "FOLDER", conflicts_with = "profile", help_heading = "Which Hermes")]
    home: Option<PathBuf>,
}

const FIRST_STEPS: &str =
    "Start with `hermes-wasm list`, which names the bundled plugins, then `hermes-wasm install NAME`.";

#[derive(Subcommand)]
enum Command {
    /// Show all that a plugin can do, without running it
    Audit(commands::audit::Args),
    /// Show a plugin's audit, ask, and install it
    Install(commands::install::Args),
    /// Install a plugin that was dropped into the inbox
    Approve(commands::approve::Args),
    /// Show what is installed, waiting and available
    List(commands::list::Args),
    /// Show or set a plugin's settings and secrets
    Config(commands::config::Args),
    /// Replace a plugin with a new version, showing how its permissions change
    Update(commands::update::Args),
    /// Let an installed plugin run
    Enable(commands::enable::Args),
    /// Stop a plugin, in a running Hermes too
    Disable(commands::enable::Args),
    /// Uninstall a plugin, keeping its state
    Remove(commands::remove::Args),
    /// Show what plugins did, and what they were refused
    Log(commands::log::Args),
    /// Check Hermes and each plugin, and say how to mend what is wrong
    Doctor(commands::doctor::Args),
    /// Start a plugin of your own, in Rust, Python or JavaScript
    New(commands::new::Args),
    /// Compile, pack and audit a plugin's project
    Build(commands::build::Args),
    /// Build a project, and check its answers to recorded calls
    Test(commands::test::Args),
    /// Run a plugin without Hermes, on JSON lines
    Run(commands::run::Args),
    /// Put a manifest into a component, which makes it a plugin
    Pack(commands::pack::Args),
    /// Print a shell's completion script
    Completions(commands::completions::Args),
    /// Read a file grant for a runner (started by the bridge)
    #[command(hide = true)]
    Fetch(commands::fetch::Args),
    #[command(hide = true)]
    Serve(commands::serve::Args),
}

fn main() -> ExitCode {
    run(Cli::parse()).unwrap_or_else(|error| {
        terminal::error(&error);
        ExitCode::FAILURE
    })
}

fn run(cli: Cli) -> Result<ExitCode> {
    let home = &profile::home(cli.home, cli.profile.as_deref())?;
    match cli.command {
        Command::Audit(args) => commands::audit::run(home, args),
        Command::Install(args) => commands::install::run(home, args),
        Command::Approve(args) => commands::approve::run(home, args),
        Command::List(args) => commands::list::run(home, args),
        Command::Config(args) => commands::config::run(home, args),
        Command::Update(args) => commands::update::run(home, args),
        Command::Enable(args) => commands::enable::enable(home, args),
        Command::Disable(args) => commands::enable::disable(home, args),
        Command::Remove(args) => commands::remove::run(home, args),
        Command::Log(args) => commands::log::run(home, args),
        Command::Doctor(args) => commands::doctor::run(home, args),
        Command::New(args) => commands::new::run(args),
        Command::Build(args) => commands::build::run(args),
        Command::Test(args) => commands::test::run(args),
        Command::Run(args) => commands::run::run(home, args),
        Command::Serve(args) => commands::serve::run(home, args),
        Command::Pack(args) => commands::pack::run(home, args),
        Command::Fetch(args) => commands::fetch::run(home, args),
        Command::Completions(args) => commands::completions::run(home, args),
    }
}
