//! A plugin's file: a WebAssembly component with its manifest in a top-level custom section.

#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::AhoCorasick;
use sha2::{Digest, Sha256};
use wasm_encoder::{ComponentSection, CustomSection};
use wasmparser::{
    BinaryReader, BinaryReaderError, ComponentExportSectionReader, ComponentImportSectionReader, ComponentTypeRef,
    Parser,
};

use crate::manifest::{Manifest, ManifestError};

/// The largest plugin. One that carries a Python or JavaScript engine has about 20 MB.
pub const MAX_BYTES: usize = 128 << 20;
/// The custom section that holds the manifest.
pub const SECTION: &str = "hermes-manifest";

/// Names that componentize-py and ComponentizeJS leave in what they build.
const INTERPRETERS: [(&str, &str); 3] =
    [("libcomponentize_py", "python"), ("ComponentizeJS", "javascript"), ("StarlingMonkey", "javascript")];
static INTERPRETER_FINDER: LazyLock<AhoCorasick> =
    LazyLock::new(|| AhoCorasick::new(INTERPRETERS.map(|(marker, _)| marker)).expect("three short names"));

const MAX_SECTIONS: usize = 100_000;
const HEADER_BYTES: usize = 8;
const CUSTOM: u8 = 0;
const IMPORTS: u8 = 10;
const EXPORTS: u8 = 11;

/// Why a file is no plugin.
#[derive(Debug, thiserror::Error)]
pub enum PackageError {
    /// It is over [`MAX_BYTES`].
    #[error("it is larger than the limit of {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    /// It is something else, which the text names.
    #[error("{0}")]
    Foreign(&'static str),
    /// Its sections do not add up.
    #[error("it is cut short or damaged near byte {0}; download or build it again")]
    Damaged(usize),
    /// It is a component that was never packed.
    #[error(
        "it is a component without a manifest; add one with `hermes-wasm pack FILE --manifest manifest.toml -o OUT`"
    )]
    NoManifest,
    /// Two readers could disagree on which manifest counts.
    #[error("it holds more than one manifest; `hermes-wasm pack` replaces them with one")]
    SeveralManifests,
    /// Its manifest is not valid.
    #[error("its manifest is not valid: {0}")]
    Manifest(ManifestError),
}

impl From<BinaryReaderError> for PackageError {
    fn from(error: BinaryReaderError) -> Self {
        Self::Damaged(error.offset())
    }
}

/// What a plugin's file says of itself.
#[derive(Clone, Debug, PartialEq)]
pub struct Package {
    /// Its manifest.
    pub manifest: Manifest,
    /// The manifest as the author wrote it.
    pub manifest_text: String,
    /// The SHA-256 of the whole file, in lower-case hexadecimal.
    pub sha256: String,
}

/// The SHA-256 of `bytes`, in hex.
pub fn sha256(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().map(|byte| format!("{byte:02x}")).collect()
}

impl Package {
    /// Reads the manifest and hashes the file. The code is not validated: compiling does that.
    pub fn read(bytes: &[u8]) -> Result<Self, PackageError> {
        let sections = sections(bytes)?;
        let mut manifests = sections.iter().filter_map(Section::manifest);
        let text = manifests.next().ok_or(PackageError::NoManifest)?;
        if manifests.next().is_some() {
            return Err(PackageError::SeveralManifests);
        }
        let text = str::from_utf8(text).map_err(|_| PackageError::Foreign("its manifest is not UTF-8 text"))?;
        Ok(Self {
            manifest: Manifest::parse(text).map_err(PackageError::Manifest)?,
            manifest_text: text.to_owned(),
            sha256: sha256(bytes),
        })
    }
}

/// The component with this manifest in place of any that it had. A byte-order mark and CRLF line ends are dropped, so
/// that a checkout on any system gives the same hash.
pub fn pack(component: &[u8], manifest_text: &str) -> Result<Vec<u8>, PackageError> {
    let text = crate::manifest::normalise(manifest_text);
    Manifest::parse(&text).map_err(PackageError::Manifest)?;
    let mut packed = without_manifest(component)?;
    CustomSection { name: SECTION.into(), data: text.as_bytes().into() }.append_to_component(&mut packed);
    if packed.len() > MAX_BYTES { Err(PackageError::TooLarge) } else { Ok(packed) }
}

/// The component's code alone.
pub fn without_manifest(component: &[u8]) -> Result<Vec<u8>, PackageError> {
    let sections = sections(component)?;
    let mut code = component[..HEADER_BYTES].to_vec();
    for section in sections.iter().filter(|section| section.manifest().is_none()) {
        code.extend_from_slice(&component[section.whole.clone()]);
    }
    Ok(code)
}

/// The names that a component really imports and exports, such as `wasi:http/types@0.2.6`.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize)]
pub struct Interfaces {
    /// What it asks the host for.
    pub imports: BTreeSet<String>,
    /// What the host can call.
    pub exports: BTreeSet<String>,
    /// The language whose interpreter it carries. This is the file's own word, and no permission depends on it.
    pub interpreter: Option<&'static str>,
}

impl Interfaces {
    /// Reads the component's own import and export sections, and not those of its inner parts.
    pub fn read(bytes: &[u8]) -> Result<Self, PackageError> {
        let interpreter = INTERPRETER_FINDER.find(bytes).map(|found| INTERPRETERS[found.pattern().as_usize()].1);
        let mut interfaces = Self { interpreter, ..Self::default() };
        for section in sections(bytes)? {
            if section.id == IMPORTS {
                for import in ComponentImportSectionReader::new(section.body)? {
                    let import = import?;
                    if !matches!(import.ty, ComponentTypeRef::Type(_)) {
                        interfaces.imports.insert(import.name.name.to_owned());
                    }
                }
            } else if section.id == EXPORTS {
                for export in ComponentExportSectionReader::new(section.body)? {
                    interfaces.exports.insert(export?.name.name.to_owned());
                }
            }
        }
        Ok(interfaces)
    }
}

struct Section<'a> {
    id: u8,
    whole: Range<usize>,
    body: BinaryReader<'a>,
}

impl<'a> Section<'a> {
    fn manifest(&self) -> Option<&'a [u8]> {
        let mut body = self.body.clone();
        (self.id == CUSTOM && body.read_string().ok()? == SECTION)
            .then(|| body.read_bytes(body.bytes_remaining()).ok())?
    }
}

fn sections(bytes: &[u8]) -> Result<Vec<Section<'_>>, PackageError> {
    if bytes.len() > MAX_BYTES {
        return Err(PackageError::TooLarge);
    }
    if !Parser::is_component(bytes) {
        return Err(PackageError::Foreign(likely_cause(bytes)));
    }
    let mut reader = BinaryReader::new(&bytes[HEADER_BYTES..], HEADER_BYTES);
    let mut sections = Vec::new();
    while !reader.eof() {
        let start = reader.original_position();
        if sections.len() == MAX_SECTIONS {
            return Err(PackageError::Damaged(start));
        }
        let (id, body) = (reader.read_u8()?, reader.read_reader()?);
        if id == CUSTOM {
            body.clone().read_string()?;
        }
        sections.push(Section { id, whole: start..reader.original_position(), body });
    }
    Ok(sections)
}

fn likely_cause(bytes: &[u8]) -> &'static str {
    let start = String::from_utf8_lossy(&bytes[..bytes.len().min(512)]);
    let start = start.trim_start_matches('\u{feff}').trim_start();
    match bytes {
        [] => "it is empty",
        _ if Parser::is_core_wasm(bytes) => {
            "it is a core WebAssembly module, not a component; build it for the target wasm32-wasip2"
        }
        [0, b'a', b's', b'm', ..] if bytes.len() < HEADER_BYTES => "it is cut short; download or build it again",
        [0, b'a', b's', b'm', ..] => "it is WebAssembly of a version that this release cannot read",
        [b'P', b'K', 3, 4, ..] | [0x1f, 0x8b, ..] => "it is a compressed archive; unpack it first",
        _ if start.starts_with("version https://git-lfs") => {
            "it is a Git LFS pointer; fetch the file with `git lfs pull`"
        }
        _ if start.starts_with('<') => "it is a web page; download the raw file, not the page that shows it",
        _ if start.lines().any(|line| line.starts_with("format")) => {
            "it looks like a manifest; give the .wasm file that `hermes-wasm pack` makes from it"
        }
        _ => "it is not a WebAssembly component",
    }
}
