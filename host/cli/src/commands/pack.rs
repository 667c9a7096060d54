//! `hermes-wasm pack`: puts a manifest into a component.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use anyhow::{Context, Result, anyhow, ensure};
use hermes_wasm_policy::manifest::MAX_BYTES;
use hermes_wasm_policy::package::{PackageError, pack};
use hermes_wasm_runtime::home::{Home, read_component};

#[derive(clap::Args)]
pub struct Args {
    /// The component, built from any language
    #[arg(value_name = "IN.wasm")]
    component: PathBuf,
    /// The manifest, which replaces any that the component has
    #[arg(long, value_name = "FILE")]
    manifest: PathBuf,
    /// Where to write the plugin; it may be IN.wasm itself
    #[arg(short, long, value_name = "OUT.wasm")]
    output: PathBuf,
}

pub fn run(_home: &Home, args: Args) -> Result<ExitCode> {
    let cannot_read = |path: &Path| format!("cannot read {}", path.display());
    let text = read_manifest(&args.manifest).with_context(|| cannot_read(&args.manifest))?;
    let component = read_component(&args.component).with_context(|| cannot_read(&args.component))?;
    let packed = pack(&component, &text).map_err(|error| match error {
        PackageError::Manifest(error) => anyhow!(error).context(args.manifest.display().to_string()),
        error => anyhow!(error).context(args.component.display().to_string()),
    })?;
    let is_manifest =
        fs::canonicalize(&args.output).is_ok_and(|output| fs::canonicalize(&args.manifest).ok() == Some(output));
    ensure!(!is_manifest, "{} is the manifest. Give -o another file", args.output.display());
    replace(&args.output, &packed).with_context(|| format!("cannot write {}", args.output.display()))?;
    Ok(ExitCode::SUCCESS)
}

pub fn read_manifest(path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    ensure!(bytes.len() <= MAX_BYTES, "it is larger than a manifest's limit of {} MiB", MAX_BYTES >> 20);
    String::from_utf8(bytes).ok().context("it is not UTF-8 text, as TOML must be; save it as UTF-8")
}

/// Whoever reads the file meanwhile gets the old plugin or the new one, and a full disk keeps the old.
pub fn replace(path: &Path, contents: &[u8]) -> Result<()> {
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Ok(fs::write(path, contents)?);
    }
    let path = fs::canonicalize(path).or_else(|_| path::absolute(path))?;
    let folder = path.parent().context("it is not a file")?;
    fs::create_dir_all(folder)?;
    #[cfg_attr(not(unix), expect(unused_mut))]
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut draft = builder.tempfile_in(folder)?;
    draft.write_all(contents)?;
    draft.persist(&path).map_err(|error| error.error)?;
    Ok(())
}
