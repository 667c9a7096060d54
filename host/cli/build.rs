//! Embeds the bridge's modules, the WIT and the SDKs, and the bundled plugins: each crate under `components/`, with its manifest.
//!
//! `HERMES_WASM_GUESTS` names a folder of guests that are already built. Without it they are built here.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio, exit};
use std::{env, fs};

const PREBUILT: &str = "HERMES_WASM_GUESTS";
const GUEST_TARGET: &str = "wasm32-wasip2";

fn main() {
    let package = PathBuf::from(env::var_os("CARGO_MANIFEST_DIR").expect("cargo sets CARGO_MANIFEST_DIR"));
    let workspace = package.ancestors().nth(2).expect("the package lies two folders deep");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let components = workspace.join("components");
    let names = component_names(&components);

    println!("cargo::rerun-if-env-changed={PREBUILT}");
    // A new component changes it.
    watch(&workspace.join("Cargo.lock"));
    embed_bridge(&workspace.join("host").join("bridge").join("hermes_wasm_bridge"), &out);
    embed_kit(workspace, &out);
    let guests = match env::var_os(PREBUILT).filter(|folder| !folder.is_empty()) {
        Some(folder) => workspace.join(folder),
        None => build_guests(workspace, &names, &out),
    };

    let mut list = String::from("&[");
    for name in &names {
        let guest = guests.join(name.replace('-', "_")).with_extension("wasm");
        let manifest = components.join(name).join("manifest.toml");
        if guest.exists() {
            let fields =
                format!("name: {name:?}, component: include_bytes!({guest:?}), manifest: include_str!({manifest:?})");
            write!(list, "Bundled {{ {fields} }},").expect("a string takes any text");
        } else {
            println!("cargo::warning={name} is left out of the binary: {} is not built", guest.display());
            watch(&guest);
        }
    }
    fs::write(out.join("bundled.rs"), list + "]").expect("OUT_DIR is writable");
}

fn embed_bridge(package: &Path, out: &Path) {
    watch(package);
    let files = fs::read_dir(package).into_iter().flatten().flatten();
    let modules = files.filter(|file| file.path().extension().is_some_and(|extension| extension == "py"));
    let mut list: Vec<_> =
        modules.map(|file| format!("({:?}, include_str!({:?}))", file.file_name(), file.path())).collect();
    list.sort();
    fs::write(out.join("bridge.rs"), format!("&[{}]", list.join(","))).expect("OUT_DIR is writable");
}

/// What `hermes-wasm build` writes into a project, each file under its path in the workspace.
fn embed_kit(workspace: &Path, out: &Path) {
    let mut paths = ["Cargo.toml", "wit", "sdk/Cargo.toml", "sdk/src", "sdk/python"].map(String::from).to_vec();
    paths.iter().for_each(|path| watch(&workspace.join(path)));
    let mut list = Vec::new();
    while let Some(path) = paths.pop() {
        let file = workspace.join(&path);
        match fs::read_dir(&file) {
            Ok(entries) => {
                paths.extend(entries.flatten().map(|entry| format!("{path}/{}", entry.file_name().display())))
            }
            Err(_) if [".toml", ".wit", ".rs", ".py", ".typed"].iter().any(|end| path.ends_with(end)) => {
                list.push(format!("({path:?}, include_str!({file:?}))"));
            }
            Err(_) => {}
        }
    }
    list.sort();
    fs::write(out.join("kit.rs"), format!("&[{}]", list.join(","))).expect("OUT_DIR is writable");
}

/// The folders that hold a manifest. Each is named after its crate and its plugin.
fn component_names(components: &Path) -> Vec<String> {
    let folders = fs::read_dir(components).expect("the workspace has components/").flatten();
    let mut names = Vec::new();
    for folder in folders {
        let manifest = folder.path().join("manifest.toml");
        watch(&manifest);
        if manifest.exists() {
            names.push(folder.file_name().to_string_lossy().into_owned());
        }
    }
    names.sort();
    names
}

fn build_guests(workspace: &Path, names: &[String], out: &Path) -> PathBuf {
    require_guest_target();
    for source in ["components", "sdk", "wit"] {
        watch(&workspace.join(source));
    }
    // The outer cargo holds the lock on its own target folder.
    let target_dir = out.join("guests");
    let mut cargo = Command::new(env::var_os("CARGO").expect("cargo sets CARGO"));
    cargo.current_dir(workspace).args(["build", "--locked", "--profile", "guest", "--target", GUEST_TARGET]);
    cargo.arg("--target-dir").arg(&target_dir).args(names.iter().flat_map(|name| ["--package", name]));
    // Flags and linters chosen for the host do not fit the guests.
    for variable in ["CARGO_ENCODED_RUSTFLAGS", "RUSTFLAGS", "RUSTC_WORKSPACE_WRAPPER"] {
        cargo.env_remove(variable);
    }
    if !cargo.stdout(Stdio::null()).status().is_ok_and(|status| status.success()) {
        fail("the bundled plugins did not build; the compiler's messages follow");
    }
    target_dir.join(GUEST_TARGET).join("guest")
}

fn require_guest_target() {
    let mut rustc = Command::new(env::var_os("RUSTC").expect("cargo sets RUSTC"));
    let output = rustc.args(["--print", "target-libdir", "--target", GUEST_TARGET]).output().expect("rustc runs");
    if !Path::new(String::from_utf8_lossy(&output.stdout).trim()).is_dir() {
        fail(&format!("the bundled plugins need Rust's {GUEST_TARGET} target. Run `rustup target add {GUEST_TARGET}`"));
    }
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}

fn fail(message: &str) -> ! {
    eprintln!("error: {message}");
    exit(1)
}
