//! Compiles components, caches the code, and links it to the host.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::path::Path;

use anyhow::{Context, Result};
use hermes_wasm_policy::package::{self, Package};
use rayon::{ThreadBuilder, ThreadPoolBuilder};
use wasmtime::component::{Component, HasSelf, InstancePre, Linker};
use wasmtime::{Config, Engine};

use crate::bindings::Everything;
use crate::home::create_private_dir;
use crate::instance::{ExportIndices, HostState};

/// Names a folder where compiled code is shared between homes and runs. Whoever can write there can run code.
const SHARED_CACHE_VARIABLE: &str = "HERMES_WASM_CACHE";

/// A component that is ready to instantiate.
pub struct Program {
    pub(crate) linked: InstancePre<HostState>,
    pub(crate) exports: ExportIndices,
}

/// Compiles into `folder`, and checks that the component links and has the exports that its manifest needs.
pub fn precompile(bytes: &[u8], package: &Package, folder: &Path) -> Result<()> {
    Program::load(bytes, package, Some(folder)).map(drop)
}

impl Program {
    /// Loads the code from `folder`, or compiles it and keeps it there.
    pub fn load(bytes: &[u8], package: &Package, folder: Option<&Path>) -> Result<Self> {
        let mut config = Config::new();
        config.epoch_interruption(true).max_wasm_stack(1 << 20);
        let engine = Engine::new(&config)?;
        let component = compiled(&engine, bytes, &package.sha256, folder)?;

        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        crate::capabilities::http::add_to_linker(&mut linker)?;
        Everything::add_to_linker::<_, HasSelf<_>>(&mut linker, |state| state)?;
        let linked = linker
            .instantiate_pre(&component)
            .map_err(anyhow::Error::from)
            .context("the plugin imports something that this hermes-wasm does not offer. Upgrade hermes-wasm")?;
        let exports = ExportIndices::find(&linked, &package.manifest)?;
        Ok(Self { linked, exports })
    }
}

fn compiled(engine: &Engine, bytes: &[u8], sha256: &str, folder: Option<&Path>) -> Result<Component> {
    let mut engine_version = DefaultHasher::new();
    engine.precompile_compatibility_hash().hash(&mut engine_version);
    let file = |hash: &str| format!("{hash}-{:016x}.cwasm", engine_version.finish());
    let mut paths = Vec::from_iter(folder.map(|folder| folder.join(file(sha256))));
    if let Some(shared) = std::env::var_os(SHARED_CACHE_VARIABLE) {
        // One compilation serves the same code under any manifest.
        paths.push(Path::new(&shared).join(file(&package::sha256(&package::without_manifest(bytes)?))));
    }

    let mut lacking = Vec::new();
    let mut cached = None;
    for path in paths {
        // SAFETY: only this function writes there, whole files by rename, in a folder that its owner alone can enter.
        cached = unsafe { Component::deserialize_file(engine, &path) }.ok();
        match cached {
            Some(_) => break,
            None => lacking.push(path),
        }
    }
    let component = match cached {
        Some(component) => component,
        None => compile(engine, bytes)?,
    };
    for path in lacking {
        // On a full or read-only disk the plugin still runs, and is compiled again next time.
        let _ = keep(&component, &path);
    }
    Ok(component)
}

/// Its threads end with it: one that was started before the runner is confined would stay unconfined.
fn compile(engine: &Engine, bytes: &[u8]) -> Result<Component> {
    ThreadPoolBuilder::new()
        .build_scoped(ThreadBuilder::run, |pool| pool.install(|| Component::new(engine, bytes)))?
        .map_err(anyhow::Error::from)
        .context("the plugin's code is not valid")
}

fn keep(component: &Component, path: &Path) -> Result<()> {
    let folder = path.parent().context("no folder")?;
    create_private_dir(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&component.serialize()?)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
