//! Builds a Rust project, with cargo.

use std::path::{Path, PathBuf};
use std::process::Stdio;

use anyhow::{Context, Result, ensure};
use serde_json::Value;

use super::kit::{self, Files};
use super::toolchain::program;

const TARGET: &str = "wasm32-wasip2";
const REMEDY: &str = "Install Rust with rustup, then run `rustup target add wasm32-wasip2`";

/// The SDK, in a workspace of its own from which it inherits its versions.
pub fn kit() -> Result<Files> {
    let mut files = kit::carried("", "");
    files.retain(|path, _| !path.starts_with("sdk/python/"));
    let mut root: toml::Table = files["Cargo.toml"].parse()?;
    root.retain(|key, _| key == "workspace");
    let workspace = root["workspace"].as_table_mut().context("the SDK has no workspace")?;
    workspace.remove("default-members");
    workspace.insert("members".into(), vec!["sdk"].into());
    files.insert("Cargo.toml".into(), root.to_string());
    Ok(files)
}

pub fn check_toolchain(folder: &Path) -> Result<()> {
    // A project can choose its toolchain, so rustc is asked there.
    let mut rustc = program(&["rustc"], REMEDY)?;
    rustc.current_dir(folder).args(["--print", "target-libdir", "--target", TARGET]).stderr(Stdio::inherit());
    let has_target = Path::new(String::from_utf8_lossy(&rustc.output()?.stdout).trim()).is_dir();
    ensure!(has_target, "Rust's {TARGET} target is missing. Run `rustup target add {TARGET}`");
    Ok(())
}

/// Gives the component's path.
pub fn compile(folder: &Path) -> Result<PathBuf> {
    check_toolchain(folder)?;
    let mut cargo = program(&["cargo"], REMEDY)?;
    cargo.current_dir(folder).args(["build", "--lib", "--profile", "guest", "--target", TARGET]);
    let output = cargo.arg("--message-format=json-render-diagnostics").stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "cargo failed; see its messages above");
    let messages = serde_json::Deserializer::from_slice(&output.stdout).into_iter::<Value>().map_while(Result::ok);
    let files = messages.flat_map(|message| message["filenames"].as_array().cloned().unwrap_or_default());
    let component = files.filter_map(|file| file.as_str().filter(|file| file.ends_with(".wasm")).map(PathBuf::from));
    component.last().context(r#"cargo built no component. Cargo.toml needs crate-type = ["cdylib"] under [lib]"#)
}
