//! Which workspace and project a session belongs to.

use std::fmt;

use hermes_plugin::context::CheckoutInfo;
use serde::{Deserialize, Serialize};

use super::marker::Marker;

const PROFILE_WORKSPACE: &str = "hermes";
const DEFAULT_PROFILE: &str = "default";
/// What the server's own clients use where a marker names no workspace.
const SHARED_WORKSPACE: &str = "default";

/// A project's full name.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Scope {
    /// A group of projects.
    pub workspace: String,
    /// The project within it.
    pub project: String,
}

/// Everything that a scope can come from.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The operator's `workspace`.
    pub workspace: Option<String>,
    /// The operator's `project`.
    pub project: Option<String>,
    /// The marker that applies to the working folder.
    pub marker: Option<Marker>,
    /// The working folder.
    pub folder: Option<String>,
    /// The checkout around it.
    pub checkout: Option<CheckoutInfo>,
    /// The Hermes profile.
    pub profile: Option<String>,
}

impl Sources {
    /// Each name from the operator, else from the marker as other agents read it, else from the profile.
    pub fn resolve(&self) -> Scope {
        let marked = |key| Some(self.marker.as_ref()?.text(key)?.to_owned());
        let workspace = chosen(&self.workspace, PROFILE_WORKSPACE)
            .or_else(|| marked("workspace"))
            .unwrap_or_else(|| if self.marker.is_some() { SHARED_WORKSPACE } else { PROFILE_WORKSPACE }.into());
        let project = chosen(&self.project, &profile_project(DEFAULT_PROFILE))
            .or_else(|| marked("project"))
            .or_else(|| self.derived_project())
            .unwrap_or_else(|| profile_project(self.profile.as_deref().unwrap_or(DEFAULT_PROFILE)));
        Scope { workspace, project }
    }

    fn derived_project(&self) -> Option<String> {
        let by_root = self.marker.as_ref()?.text("project_strategy") == Some("repo-root");
        let name = match &self.checkout {
            Some(checkout) if by_root => folder_name(&checkout.root).into(),
            Some(CheckoutInfo { remote_path: Some(remote), .. }) => {
                remote.trim_matches('/').to_lowercase().trim_end_matches(".git").replace('/', "-")
            }
            _ => folder_name(self.folder.as_deref()?).into(),
        };
        Some(tidy(&name)).filter(|name| !name.is_empty())
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}/{}", self.workspace, self.project)
    }
}

/// The Python plugin's installers wrote its defaults into the settings, where they must not hide a marker.
fn chosen(value: &Option<String>, installer_default: &str) -> Option<String> {
    value.as_deref().map(str::trim).filter(|value| !value.is_empty() && *value != installer_default).map(Into::into)
}

fn profile_project(profile: &str) -> String {
    tidy(&format!("hermes-{profile}"))
}

fn folder_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or_default()
}

/// Within the server's `^[a-z0-9][a-z0-9._-]*$`, or empty.
fn tidy(name: &str) -> String {
    let is_allowed = |letter: char| letter.is_ascii_alphanumeric() || ".-_".contains(letter);
    let name = name.to_lowercase().replace(|letter| !is_allowed(letter), "-");
    name.trim_start_matches(['.', '-', '_']).into()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn in_checkout(marker: Option<&str>) -> Sources {
        Sources {
            marker: marker.map(Marker::parse),
            folder: Some("/src/My App/Web UI".into()),
            checkout: Some(CheckoutInfo { root: "/src/My App".into(), remote_path: Some("Acme/API.git".into()) }),
            profile: Some("Work".into()),
            ..Sources::default()
        }
    }

    fn name(sources: Sources) -> String {
        sources.resolve().to_string()
    }

    #[test]
    fn without_a_marker_each_profile_has_its_own_project() {
        assert_eq!(name(Sources::default()), "hermes/hermes-default");
        assert_eq!(name(in_checkout(None)), "hermes/hermes-work");
    }

    #[test]
    fn a_marker_gives_what_other_agents_use() {
        let team = Some("workspace = \"team\"");
        assert_eq!(name(in_checkout(team)), "team/acme-api");
        assert_eq!(name(Sources { checkout: None, ..in_checkout(team) }), "team/web-ui");
        assert_eq!(name(in_checkout(Some("project = \"site\""))), "default/site");
        assert_eq!(name(in_checkout(Some("project_strategy = \"repo-root\""))), "default/my-app");
    }

    #[test]
    fn the_operator_overrides_each_name_apart() {
        let marked = in_checkout(Some("workspace = \"team\"\nproject = \"site\""));
        assert_eq!(name(Sources { project: Some("mine".into()), ..marked.clone() }), "team/mine");
        assert_eq!(name(Sources { workspace: Some("mine".into()), ..marked }), "mine/site");
    }

    #[test]
    fn defaults_that_an_installer_stored_hide_nothing() {
        let stored = |marker| {
            name(Sources {
                workspace: Some("hermes".into()),
                project: Some("hermes-default".into()),
                ..in_checkout(marker)
            })
        };
        assert_eq!(stored(Some("workspace = \"team\"\nproject = \"site\"")), "team/site");
        assert_eq!(stored(None), "hermes/hermes-work");
    }
}
