//! Builds a Python project, with componentize-py.

use std::path::{self, Path, PathBuf};
use std::process::Command;

use anyhow::{Result, bail};
use hermes_wasm_policy::manifest::Manifest;
use serde_json::json;

use super::kit::{self, FOLDER, Files};
use super::toolchain::{cached, program, run};
use crate::terminal;

const VERSION: &str = "0.25.1";
const PYTHON: &str = if cfg!(windows) { "Scripts/python.exe" } else { "bin/python" };
const COMPILER: &str = if cfg!(windows) { "Scripts/componentize-py.exe" } else { "bin/componentize-py" };

pub fn kit(manifest: &Manifest) -> Files {
    let mut files = kit::wit(manifest, "    import wasi:http/outgoing-handler@0.2.0;\n");
    files.extend(kit::carried("sdk/python/wit/", "wit/deps/"));
    files.extend(kit::carried("sdk/python/hermes_plugin/", "python/hermes_plugin/"));
    // Lists of strings read the same in JSON and in Python.
    let declared = json!({
        "hooks": Vec::from_iter(manifest.hooks.keys()),
        "tools": Vec::from_iter(manifest.tools.keys()),
        "commands": Vec::from_iter(manifest.commands.keys()),
        "cli": Vec::from_iter(manifest.cli.keys()),
        "tasks": Vec::from_iter(manifest.tasks.keys()),
        "memory": Vec::from_iter(manifest.memory.iter().map(|_| "")),
    });
    let entry = format!(
        "import sys\n\nsys.dont_write_bytecode = True\n\n\
         from hermes_plugin._exports import *\nfrom hermes_plugin._loading import load\n\nload({declared})\n"
    );
    files.insert("python/hermes_plugin_entry.py".into(), entry);
    files
}

/// The virtual environment that holds componentize-py.
pub fn toolchain() -> Result<PathBuf> {
    cached(&format!("componentize-py-{VERSION}"), PYTHON, |folder| {
        let requirement = format!("componentize-py=={VERSION}");
        if let Ok(uv) = which::which("uv") {
            run(Command::new(&uv).args(["venv", "--quiet", "--no-project"]).arg(folder))?;
            return run(Command::new(uv).args(["pip", "install", "--quiet", &requirement, "--python"]).arg(folder));
        }
        run(program(&["python3", "python"], "Install Python 3, or uv")?.args(["-m", "venv"]).arg(folder))?;
        let pip = ["-m", "pip", "install", "--quiet", "--disable-pip-version-check", &requirement];
        run(Command::new(folder.join(PYTHON)).args(pip))
    })
}

pub fn compile(folder: &Path, component: &Path) -> Result<()> {
    let tools = toolchain()?;
    // Left to itself, it would take packages from whichever Python is active.
    let own_packages = path::absolute(folder.join(".venv"))?;
    let mut compiler = Command::new(tools.join(COMPILER));
    compiler.current_dir(folder).env("VIRTUAL_ENV", if own_packages.is_dir() { own_packages } else { tools });
    compiler.args(["--quiet", "--wit-path", &format!("{FOLDER}/wit"), "--world", "plugin"]);
    for names in ["hermes:plugin/types@0.1.0=types", "wasi:http/types@0.2.0=http_types"] {
        compiler.args(["--import-interface-name", names]);
    }
    compiler.args(["componentize", "hermes_plugin_entry", "-p", &format!("{FOLDER}/python"), "-p", ".", "-o"]);
    let work = || compiler.arg(component).env("RUST_BACKTRACE", "0").output();
    let output = terminal::while_showing("Building plugin.py".into(), work)?;
    if output.status.success() {
        return Ok(());
    }
    // The SDK marks its own account of a failure, which the compiler buries in a backtrace of the interpreter.
    let messages = String::from_utf8_lossy(&output.stderr);
    bail!("plugin.py does not load:\n{}", messages.split("<hermes-plugin>").nth(1).unwrap_or(&messages).trim())
}
