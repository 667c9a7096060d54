//! The files of a new project. All three languages get the same plugin, manifest and test.

use super::{Language, MANIFEST_FILE};

macro_rules! template {
    ($path:literal) => {
        include_str!(concat!("../../templates/", $path))
    };
}

pub const MANIFEST: &str = template!("manifest.toml");

/// Each file's path and text.
pub fn files(language: Language) -> Vec<(&'static str, &'static str)> {
    let mut files = vec![
        (MANIFEST_FILE, MANIFEST),
        ("tests/stars.jsonl", template!("stars.jsonl")),
        (".gitignore", template!("gitignore")),
    ];
    files.extend(match language {
        // Under its own name, cargo would take the template for a package of this repository.
        Language::Rust => {
            vec![("Cargo.toml", template!("rust/package.toml")), ("src/lib.rs", template!("rust/lib.rs"))]
        }
        Language::Python => {
            vec![("plugin.py", template!("python/plugin.py")), ("pyproject.toml", template!("python/project.toml"))]
        }
        Language::Js => vec![("plugin.js", template!("js/plugin.js"))],
    });
    files
}

/// The text for a plugin of this name. Its tool is named after it, so that two new plugins do not clash.
pub fn fill(text: &str, name: &str) -> String {
    // Hermes keeps tool names that start with `mcp_` for itself.
    let tool = format!("{}_stars", name.replace('-', "_").trim_start_matches("mcp_"));
    text.replace("PLUGIN_NAME", name).replace("TOOL_NAME", &tool)
}
