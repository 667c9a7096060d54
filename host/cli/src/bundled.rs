//! The plugins that come inside the binary. They have no privilege that a stranger's plugin lacks.

use anyhow::{Context, Result};
use hermes_wasm_policy::package;

/// A guest and its manifest, packed only when asked for, so that building the host needs no host.
pub struct Bundled {
    pub name: &'static str,
    pub manifest: &'static str,
    component: &'static [u8],
}

pub static ALL: &[Bundled] = include!(concat!(env!("OUT_DIR"), "/bundled.rs"));

pub fn find(name: &str) -> Option<&'static Bundled> {
    ALL.iter().find(|bundled| bundled.name == name)
}

impl Bundled {
    /// The same bytes that `pack` would write.
    pub fn packed(&self) -> Result<Vec<u8>> {
        package::pack(self.component, self.manifest).with_context(|| format!("cannot pack the bundled {}", self.name))
    }
}
