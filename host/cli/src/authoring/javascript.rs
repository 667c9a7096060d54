//! Builds a JavaScript project, with componentize-js.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use hermes_wasm_policy::manifest::Manifest;
use serde_json::json;

use super::kit::{self, FOLDER, Files};
use super::toolchain::{cached, program, run};

const VERSION: &str = "0.23.0";
const COMPILER: &str = "node_modules/@bytecodealliance/componentize-js/src/cli.js";
const REMEDY: &str = "Install Node.js 20 or later";

pub fn kit(manifest: &Manifest) -> Files {
    let mut entry = include_str!("entry.js").to_owned();
    for interface in kit::exports(manifest) {
        let name = match interface.split_once('-') {
            Some((first, second)) => format!("{first}{}{}", second[..1].to_uppercase(), &second[1..]),
            None => interface.to_owned(),
        };
        entry += &format!("export const {name} = reporting({name:?});\n");
    }
    let mut files = kit::wit(manifest, "");
    files.insert("entry.js".into(), entry);
    files
}

/// The folder that holds componentize-js.
pub fn toolchain() -> Result<PathBuf> {
    cached(&format!("componentize-js-{VERSION}"), COMPILER, |folder| {
        let package = json!({
            "private": true,
            "dependencies": {"@bytecodealliance/componentize-js": VERSION, "@bytecodealliance/jco": "1.43.0"},
            // Later ones do not run on Node 20.
            "overrides": {"@bytecodealliance/preview2-shim": "0.17.9"},
        });
        fs::write(folder.join("package.json"), package.to_string())?;
        let install = ["install", "--ignore-scripts", "--no-audit", "--no-fund", "--loglevel=error"];
        run(program(&["npm"], REMEDY)?.current_dir(folder).args(install))
    })
}

pub fn compile(folder: &Path, component: &Path) -> Result<()> {
    let mut node = program(&["node"], REMEDY)?;
    let folder = fs::canonicalize(folder)?;
    node.current_dir(&folder).arg(toolchain()?.join(COMPILER)).arg(folder.join(FOLDER).join("entry.js"));
    run(node.args(["--wit", &format!("{FOLDER}/wit"), "--disable", "fetch-event", "--out"]).arg(component))
}
