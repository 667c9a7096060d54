//! Where a grant points.

use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::config::Config;
use crate::manifest::Source;

/// The path that a grant names, with `~` and `$HERMES_HOME` filled in, or `None` while its setting is unset.
pub fn locate(
    source: &Source,
    config: &Config,
    hermes_home: &Path,
    user_home: Option<&Path>,
) -> Result<Option<PathBuf>, String> {
    let text = match source {
        Source::Literal(text) => Some(text.as_str()),
        Source::Setting { setting } => config.setting(setting).and_then(|value| value.as_str()),
        Source::Secret { .. } => None,
    };
    let Some(path) = text.filter(|text| !text.is_empty()).map(Path::new) else { return Ok(None) };
    match (path.strip_prefix("$HERMES_HOME"), path.strip_prefix("~"), user_home) {
        (Ok(rest), ..) => Ok(Some(hermes_home.join(rest))),
        (_, Ok(rest), Some(user_home)) => Ok(Some(user_home.join(rest))),
        // A relative path would mean something else in each folder that Hermes is started from.
        _ if path.is_absolute() => Ok(Some(path.into())),
        _ => Err(format!("{} is not an absolute path", path.display())),
    }
}

/// The folders in which a marker is looked for, nearest first. Within the user's home the walk ends there; elsewhere
/// it ends at the checkout's root; outside any checkout it does not begin.
pub fn marker_folders<'a>(working: &'a Path, user_home: Option<&Path>, checkout: Option<&Path>) -> Vec<&'a Path> {
    let top = [user_home, checkout].into_iter().flatten().find(|top| working.starts_with(top)).unwrap_or(working);
    working.ancestors().take_while(|folder| folder.starts_with(top)).collect()
}

/// The folder under `plugin-data` in which Hermes keeps the `state.json` of a Python plugin of this name.
pub fn predecessor_state_folder(name: &str) -> String {
    let digest: String = Sha256::digest(name)[..4].iter().map(|byte| format!("{byte:02x}")).collect();
    format!("agent-plugin-{}-{digest}", name.trim_matches(['-', '_']))
}

/// The path of a Git remote's URL, in either of Git's spellings, without the host or any credentials.
pub fn remote_path(remote: &str) -> Option<String> {
    let path = if remote.contains("://") {
        url::Url::parse(remote).ok().filter(url::Url::has_host)?.path().to_owned()
    } else {
        remote.split_once(':').filter(|(host, _)| !host.contains('/'))?.1.to_owned()
    };
    Some(path.trim_matches('/').to_owned()).filter(|path| !path.is_empty())
}
