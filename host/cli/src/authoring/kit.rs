//! The WIT and the SDKs that the binary carries. A project gets them at each build, so they match the host.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::{fs, io};

use hermes_wasm_policy::manifest::Manifest;

/// The project's folder for them.
pub const FOLDER: &str = ".hermes-wasm";

static CARRIED: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/kit.rs"));

/// Texts by their path in [`FOLDER`].
pub type Files = BTreeMap<String, String>;

/// The carried files whose path starts with `from`, with `to` in its place.
pub fn carried(from: &str, to: &str) -> Files {
    let moved = |(path, text): &(&str, &str)| Some((format!("{to}{}", path.strip_prefix(from)?), (*text).to_owned()));
    CARRIED.iter().filter_map(moved).collect()
}

/// The interfaces that the manifest has the host call.
pub fn exports(manifest: &Manifest) -> BTreeSet<&'static str> {
    manifest.needed_exports().iter().map(|(export, _)| export.interface()).collect()
}

/// `wit/`, with a world that has those exports, all of the host's imports, and `more` lines.
pub fn wit(manifest: &Manifest, more: &str) -> Files {
    let worlds = exports(manifest).into_iter().map(|name| format!("with-{name}")).chain(["imports".into()]);
    let includes: String = worlds.map(|world| format!("    include hermes:plugin/{world}@0.1.0;\n")).collect();
    let mut files = carried("wit/", "wit/deps/hermes/");
    files.insert("wit/world.wit".into(), format!("package local:plugin;\n\nworld plugin {{\n{includes}{more}}}\n"));
    files
}

/// Makes `folder` hold just these files. Where it does already they keep their times, so cargo rebuilds nothing.
pub fn write(folder: &Path, mut files: Files) -> io::Result<()> {
    files.insert(".gitignore".into(), "# `hermes-wasm build` writes this folder anew.\n*\n".into());
    files.insert("files.txt".into(), files.keys().map(|path| format!("{path}\n")).collect());
    if files.iter().all(|(path, text)| fs::read(folder.join(path)).is_ok_and(|found| found == text.as_bytes())) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder)?;
    }
    files.iter().try_for_each(|(path, text)| {
        let path = folder.join(path);
        fs::create_dir_all(path.parent().unwrap_or(folder))?;
        fs::write(path, text)
    })
}
