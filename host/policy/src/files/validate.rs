//! What makes a manifest's `[files]` grants well formed.

use std::path::{Component, Path};

use super::protected::{check_name, check_within_home};
use crate::manifest::{FileGrant, Manifest, SettingType, Source};

/// The most grants in a manifest.
const MAX_GRANTS: usize = 32;
/// The longest query.
const MAX_SQL_BYTES: usize = 4096;

/// Checks every grant. The error names the grant and its fault.
pub fn validate(manifest: &Manifest) -> Result<(), String> {
    if manifest.files.len() > MAX_GRANTS {
        return Err(format!("there are more than {MAX_GRANTS} grants under [files]"));
    }
    for (name, grant) in &manifest.files {
        if !is_grant_name(name) {
            return Err(format!("[files] grant {name:?}: a name is up to 64 lower-case letters, digits, `_` and `-`"));
        }
        check_grant(manifest, grant).map_err(|fault| format!("[files.{name}]: {fault}"))?;
    }
    Ok(())
}

fn is_grant_name(name: &str) -> bool {
    (1..=64).contains(&name.len()) && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'_' | b'-'))
}

fn check_grant(manifest: &Manifest, grant: &FileGrant) -> Result<(), String> {
    match grant {
        FileGrant::Folder { path, writable, .. } => {
            check_source(manifest, path)?;
            match path {
                Source::Setting { setting } if manifest.settings[setting].default.is_none() => Ok(()),
                _ if *writable => Err("a writable folder's path must be a setting without a default".into()),
                Source::Literal(text) if text.starts_with("$HERMES_HOME") => {
                    Err("no folder in the Hermes home can be granted".into())
                }
                _ => Ok(()),
            }
        }
        FileGrant::File { path, .. } => check_source(manifest, path),
        FileGrant::Query { sql, .. } if sql.trim().is_empty() || sql.len() > MAX_SQL_BYTES => {
            Err(format!("sql must be one query of up to {MAX_SQL_BYTES} bytes"))
        }
        FileGrant::Query { path, .. } => check_source(manifest, path),
        FileGrant::Marker { name, .. } => {
            if matches!(name.as_str(), "" | "." | "..") || name.contains(['/', '\\', '\0']) {
                return Err(format!("{name:?} is not a plain file name"));
            }
            check_name(name).map_err(|refusal| format!("{name:?} {refusal}"))
        }
        FileGrant::Predecessor { .. } => Ok(()),
    }
}

fn check_source(manifest: &Manifest, source: &Source) -> Result<(), String> {
    match source {
        Source::Literal(text) => check_literal(text).map_err(|fault| format!("path {text:?} {fault}")),
        Source::Setting { setting } => match manifest.settings.get(setting) {
            Some(declared) if declared.kind == SettingType::Path => Ok(()),
            _ => Err(format!("its path needs [settings.{setting}] with type = \"path\"")),
        },
        Source::Secret { .. } => Err("a path cannot come from a secret".into()),
    }
}

fn check_literal(text: &str) -> Result<(), String> {
    let path = Path::new(text);
    if text.contains('\0') || path.components().any(|part| part == Component::ParentDir) {
        return Err("has `..` or a null character".into());
    }
    if let Ok(within) = path.strip_prefix("$HERMES_HOME") {
        return check_within_home(within).map_err(|refusal| refusal.to_string());
    }
    if !text.starts_with('/') && !text.starts_with("~/") {
        return Err("must be absolute, or start with ~/ or $HERMES_HOME/".into());
    }
    Ok(())
}
