//! Any text is refused in one plain line, or is a manifest that can be audited and is no wider than itself.

#![no_main]

use hermes_wasm_policy::audit::Audit;
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::diff::Diff;
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_policy::package::{Interfaces, Package};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let manifest = match Manifest::parse(text) {
        Ok(manifest) => manifest,
        Err(error) => return assert!(!error.to_string().contains(char::is_control)),
    };
    assert!(!manifest.name.contains(['/', '\\', '.']));
    assert!(!manifest.variable_names().contains(&"API_SERVER_KEY"));
    assert!(manifest.hooks.keys().all(|name| manifest.hook_route(name).is_some()));
    assert!(Diff::between(&manifest, &manifest).is_empty());

    let config = Config::resolve(&manifest, &Inputs::default());
    let package = Package { manifest, manifest_text: text.to_owned(), sha256: String::new() };
    let audit = Audit::new(&package, Interfaces::default(), &config, Vec::new());
    assert!(!audit.to_markdown().contains(|c: char| c.is_control() && c != '\n'));
    serde_json::to_string(&audit).unwrap();
});
