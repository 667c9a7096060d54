//! `hermes-wasm install`.

use std::process::ExitCode;

use anyhow::{Context, Result, ensure};
use hermes_wasm_runtime::home::Home;
use url::Url;

use crate::lifecycle::installation::{Request, install};
use crate::lifecycle::review::Answers;
use crate::source::{Origin, Source};
use crate::{bundled, download, operator};

#[derive(clap::Args)]
pub struct Args {
    /// A .wasm file, a URL, or the name of a bundled plugin
    plugin: String,
    /// The file's SHA-256, which a URL needs
    #[arg(long, value_name = "HASH", value_parser = sha256)]
    sha256: Option<String>,
    #[command(flatten)]
    options: Options,
}

/// What `install` and `approve` have in common.
#[derive(clap::Args)]
pub struct Options {
    /// Store a setting; may be repeated
    #[arg(long = "set", value_name = "KEY=VALUE", value_parser = operator::assignment)]
    settings: Vec<(String, String)>,
    /// Install it without enabling it
    #[arg(long)]
    no_enable: bool,
    #[command(flatten)]
    pub answers: Answers,
}

impl Options {
    pub fn install(&self, home: &Home, source: &Source) -> Result<()> {
        install(home, &Request { source, answers: self.answers, settings: &self.settings, enable: !self.no_enable })
    }
}

pub fn run(home: &Home, args: Args) -> Result<ExitCode> {
    let local = |plugin: &str| match Source::open(home, plugin) {
        // Installing a bundled plugin again is the plain way to mend it.
        Err(_) if bundled::find(plugin).is_some() => Source::bundled_or_file(plugin),
        opened => opened,
    };
    args.options.install(home, &obtain(&args.plugin, args.sha256.as_deref(), local)?)?;
    Ok(ExitCode::SUCCESS)
}

/// Downloads a URL or opens anything else with `local`, and holds it to `sha256`.
pub fn obtain(plugin: &str, sha256: Option<&str>, local: impl FnOnce(&str) -> Result<Source>) -> Result<Source> {
    let source = if is_url(plugin) {
        let url = Url::parse(plugin).context("the URL is malformed")?;
        ensure!(sha256.is_some(), "a URL needs --sha256 HASH, the hash that the plugin's author publishes");
        Source::new(download::with_progress(&url)?, Origin::Url(url))?
    } else {
        local(plugin)?
    };
    let found = &source.package.sha256;
    ensure!(
        sha256.is_none_or(|wanted| wanted == found),
        "{} has the SHA-256 {found}, not the one given",
        source.origin
    );
    Ok(source)
}

pub fn is_url(text: &str) -> bool {
    text.split_once("://").is_some_and(|(scheme, _)| ["http", "https"].contains(&scheme.to_lowercase().as_str()))
}

/// Reads a hash as tools print it.
pub fn sha256(text: &str) -> Result<String, &'static str> {
    let text = text.trim().to_lowercase();
    let digits = text.strip_prefix("sha256:").unwrap_or(&text);
    let is_hash = digits.len() == 64 && digits.chars().all(|digit| digit.is_ascii_hexdigit());
    is_hash.then(|| digits.to_owned()).ok_or("a SHA-256 is 64 hexadecimal digits")
}
