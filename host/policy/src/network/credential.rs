//! Turns a rule's `credential` into the header that the host adds.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::config::Config;
use crate::manifest::{Credential, Manifest, Place};

/// A bound secret, ready to send. It has no `Debug`, so that it cannot end up in a log.
#[derive(Clone)]
pub struct SecretHeader {
    /// The secret's name.
    pub secret: String,
    /// The header's name.
    pub name: String,
    /// The header's value, which holds the secret.
    pub value: String,
}

/// A secret's value, unless it is unset or blank.
pub(super) fn value<'a>(config: &'a Config, name: &str) -> Option<&'a str> {
    config.secret(name).map(str::trim).filter(|value| !value.is_empty())
}

/// The header for the first alternative that is set. The error says why no request may go.
pub(super) fn header(
    credential: &Credential,
    manifest: &Manifest,
    config: &Config,
) -> Result<Option<SecretHeader>, String> {
    let Some((secret, value)) = credential.secrets.iter().find_map(|name| Some((name, value(config, name)?))) else {
        let is_optional = |name| manifest.secrets.get(name).is_some_and(|secret| secret.optional);
        if credential.secrets.iter().all(is_optional) {
            return Ok(None);
        }
        return Err(format!("the secret {} is not set", credential.secrets.join(" or ")));
    };
    if value.contains(char::is_control) {
        return Err(format!("the secret {secret} holds a line break or another control character"));
    }
    let (name, value) = match &credential.place {
        Place::Header { name, prefix } => (name.as_str(), format!("{prefix}{value}")),
        Place::Basic { user } => ("Authorization", format!("Basic {}", STANDARD.encode(format!("{user}:{value}")))),
    };
    Ok(Some(SecretHeader { secret: secret.clone(), name: name.into(), value }))
}
