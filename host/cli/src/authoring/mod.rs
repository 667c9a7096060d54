//! A plugin's project: its templates, its build and its tests.

mod javascript;
mod kit;
mod python;
mod rust;
pub mod template;
pub mod testing;
mod toolchain;

use std::path::{self, Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::ValueEnum;
use hermes_wasm_policy::audit::Audit;
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_policy::package::pack;
use hermes_wasm_runtime::home::read_component;

use crate::commands::pack::{read_manifest, replace};
use crate::render;
use crate::source::{Origin, Source};

const MANIFEST_FILE: &str = "manifest.toml";

#[derive(Clone, Copy, ValueEnum)]
pub enum Language {
    Rust,
    #[value(alias = "py")]
    Python,
    #[value(alias = "javascript")]
    Js,
}

impl Language {
    /// The file that holds a new plugin's code.
    pub fn source(self) -> &'static str {
        match self {
            Self::Rust => "src/lib.rs",
            Self::Python => "plugin.py",
            Self::Js => "plugin.js",
        }
    }

    /// The file by which a project is known to be in this language.
    fn marker(self) -> &'static str {
        if let Self::Rust = self { "Cargo.toml" } else { self.source() }
    }

    /// Installs the toolchain, or says how to.
    pub fn prepare(self) -> Result<()> {
        match self {
            Self::Rust => rust::check_toolchain(Path::new(".")),
            Self::Python => python::toolchain().map(drop),
            Self::Js => javascript::toolchain().map(drop),
        }
    }
}

pub struct Project {
    /// As the user gave it.
    folder: PathBuf,
    language: Language,
    manifest: Manifest,
    manifest_text: String,
}

impl Project {
    pub fn open(folder: &Path) -> Result<Self> {
        let file = folder.join(MANIFEST_FILE);
        let place = path::absolute(folder)?;
        if !file.exists() {
            bail!("{} has no {MANIFEST_FILE}. `hermes-wasm new NAME` starts a project", place.display());
        }
        let manifest_text = read_manifest(&file).with_context(|| format!("cannot read {}", file.display()))?;
        let manifest = Manifest::parse(&manifest_text).context(MANIFEST_FILE)?;
        let mut languages = Language::value_variants().iter().filter(|kind| folder.join(kind.marker()).exists());
        let (Some(&language), None) = (languages.next(), languages.next()) else {
            bail!("{} must have exactly one of Cargo.toml, plugin.py and plugin.js", place.display());
        };
        Ok(Self { folder: folder.to_owned(), language, manifest, manifest_text })
    }

    /// Where the plugin is written.
    pub fn output(&self) -> PathBuf {
        self.folder.join(format!("{}.wasm", self.manifest.name))
    }

    /// Renews the project's copy of the WIT and the SDK.
    pub fn write_kit(&self) -> Result<()> {
        let files = match self.language {
            Language::Rust => rust::kit()?,
            Language::Python => python::kit(&self.manifest),
            Language::Js => javascript::kit(&self.manifest),
        };
        let folder = self.folder.join(kit::FOLDER);
        kit::write(&folder, files).with_context(|| format!("cannot write {}", folder.display()))
    }

    /// Compiles and packs.
    pub fn build(&self) -> Result<Source> {
        self.write_kit()?;
        let scratch = tempfile::tempdir()?;
        let mut component = scratch.path().join("component.wasm");
        match self.language {
            Language::Rust => component = rust::compile(&self.folder)?,
            Language::Python => python::compile(&self.folder, &component)?,
            Language::Js => javascript::compile(&self.folder, &component)?,
        }
        let packed = pack(&read_component(&component)?, &self.manifest_text)?;
        let output = self.output();
        replace(&output, &packed).with_context(|| format!("cannot write {}", output.display()))?;
        Source::new(packed, Origin::File(path::absolute(output)?))
    }
}

/// The audit that a stranger would see, without any of the author's own settings.
pub fn audit(source: &Source) -> Result<Audit> {
    render::examine(source, &Config::resolve(&source.package.manifest, &Inputs::default()), Vec::new())
}
