//! What makes a manifest's `[[network]]` rules well formed.

use std::collections::BTreeSet;

use super::is_host_header;
use super::pattern::{Base, Route};
use crate::manifest::{Credential, Manifest, NetworkRule, Place, SettingType, Source};

/// The most rules in a manifest.
const MAX_RULES: usize = 64;
/// The most entries in one rule's `allow`.
const MAX_ROUTES: usize = 256;

/// Checks every rule. The error names the rule and its fault.
pub fn validate(manifest: &Manifest) -> Result<(), String> {
    if manifest.network.len() > MAX_RULES {
        return Err(format!("there are more than {MAX_RULES} [[network]] rules"));
    }
    let mut bound = BTreeSet::new();
    for (index, rule) in manifest.network.iter().enumerate() {
        check_url(manifest, rule)
            .and_then(|()| check_routes(&rule.allow))
            .and_then(|()| rule.credential.iter().try_for_each(|each| check_credential(manifest, each, &mut bound)))
            .map_err(|fault| format!("[[network]] rule {}: {fault}", index + 1))?;
    }
    Ok(())
}

fn check_url(manifest: &Manifest, rule: &NetworkRule) -> Result<(), String> {
    match &rule.url {
        Source::Literal(text) => {
            let base = Base::literal(text).map_err(|fault| format!("url {text:?} {fault}"))?;
            if base.is_wildcard() && rule.credential.is_some() {
                return Err("a credential goes to one host, so its url cannot have a wildcard".into());
            }
        }
        Source::Setting { setting } => {
            let kind = manifest.settings.get(setting).map(|declared| declared.kind);
            if !matches!(kind, Some(SettingType::Url | SettingType::Urls)) {
                return Err(format!("its url needs [settings.{setting}] with type = \"url\" or \"urls\""));
            }
        }
        Source::Secret { secret } => {
            if !manifest.secrets.get(secret).is_some_and(|declared| declared.read) {
                return Err(format!("its url needs [secrets.{secret}] with read = true"));
            }
        }
    }
    Ok(())
}

fn check_routes(allow: &[String]) -> Result<(), String> {
    if allow.len() > MAX_ROUTES {
        return Err(format!("allow has more than {MAX_ROUTES} entries"));
    }
    allow.iter().try_for_each(|text| Route::parse(text).map(drop).map_err(|fault| format!("{text:?} {fault}")))
}

fn check_credential<'a>(
    manifest: &Manifest,
    credential: &'a Credential,
    bound: &mut BTreeSet<&'a str>,
) -> Result<(), String> {
    if credential.secrets.is_empty() {
        return Err("its credential names no secret".into());
    }
    for name in &credential.secrets {
        match manifest.secrets.get(name) {
            None => return Err(format!("its credential needs [secrets.{name}]")),
            Some(secret) if secret.read => return Err(format!("{name} cannot be both read and bound")),
            Some(_) if !bound.insert(name) => return Err(format!("{name} is bound twice")),
            Some(_) => {}
        }
    }
    let is_plain = |text: &str| text.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic());
    match &credential.place {
        Place::Header { name, .. } if !is_header_name(name) => Err(format!("{name:?} is not a header's name")),
        Place::Header { name, .. } if is_host_header(name) => Err(format!("a secret cannot go in the header {name}")),
        Place::Header { prefix, .. } if !is_plain(prefix) => Err(format!("the prefix {prefix:?} is not plain ASCII")),
        Place::Basic { user } if user.contains(':') || !is_plain(user) => {
            Err(format!("the user {user:?} must be plain ASCII without a colon"))
        }
        Place::Header { .. } | Place::Basic { .. } => Ok(()),
    }
}

fn is_header_name(name: &str) -> bool {
    (1..=128).contains(&name.len()) && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}
