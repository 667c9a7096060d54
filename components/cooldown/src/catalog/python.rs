//! A Python simple index's project page, as JSON (PEP 691 and 700) or HTML (PEP 503).

use std::collections::BTreeMap;

use pep440_rs::Version;
use serde::Deserialize;
use serde_json::Value;

use super::{Catalog, Release, Status, time};
use crate::package::normalise;

/// Asks for JSON, which has dates, but takes HTML.
pub const ACCEPT: &str = "application/vnd.pypi.simple.v1+json, text/html; q=0.1";

const SOURCE_ARCHIVES: [&str; 6] = [".tar.gz", ".zip", ".tar.bz2", ".tar.xz", ".tgz", ".tar"];

/// `GET /simple/NAME/`.
#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
pub struct Page {
    files: Vec<File>,
    #[serde(default)]
    versions: Vec<String>,
    #[serde(default)]
    project_status: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "kebab-case")]
struct File {
    filename: String,
    upload_time: Option<String>,
    /// True, or the reason.
    #[serde(default)]
    yanked: Value,
}

impl Page {
    /// Reads the HTML form, in which each link's text is a file's name.
    pub fn from_html(html: &str) -> Self {
        let links = html.split("</a>").filter_map(|link| link.rsplit_once("<a")?.1.rsplit_once('>'));
        let file = |(attributes, text): (&str, &str)| File {
            filename: text.trim().to_owned(),
            upload_time: attributes
                .split("data-upload-time=\"")
                .nth(1)
                .and_then(|rest| rest.split('"').next())
                .map(str::to_owned),
            yanked: attributes.contains("data-yanked").into(),
        };
        Self { files: links.map(file).collect(), versions: Vec::new(), project_status: Value::Null }
    }

    /// The releases of the project `name`.
    pub fn into_catalog(self, name: &str) -> Catalog {
        let mut listed: BTreeMap<Version, String> =
            self.versions.into_iter().filter_map(|text| Some((text.parse().ok()?, text))).collect();
        let mut releases: BTreeMap<Version, Release> = BTreeMap::new();
        for file in &self.files {
            let Some(version) = version_in(&file.filename, name) else { continue };
            let release = releases.entry(version).or_insert_with_key(|version| Release {
                version: listed.remove(version).unwrap_or_else(|| version.to_string()),
                withdrawn: true,
                ..Release::default()
            });
            release.withdrawn &= file.yanked == true || file.yanked.is_string();
            let uploaded = file.upload_time.as_deref().and_then(time);
            release.extended = release.extended.max(uploaded);
            release.published = release.published.into_iter().chain(uploaded).min();
        }
        let releases: Vec<Release> = releases.into_values().collect();
        Catalog {
            status: if self.project_status["status"] == "quarantined" {
                Status::Quarantined
            } else if self.files.is_empty() {
                Status::Removed
            } else {
                Status::Listed
            },
            created: Catalog::earliest(&releases),
            removed: listed.into_values().collect(),
            releases,
            ..Catalog::default()
        }
    }
}

/// The version of a wheel or source archive. Installers ignore other files, and versions outside PEP 440.
fn version_in(filename: &str, name: &str) -> Option<Version> {
    if filename.ends_with(".whl") {
        return filename.split('-').nth(1)?.parse().ok();
    }
    let stem = SOURCE_ARCHIVES.iter().find_map(|suffix| filename.strip_suffix(suffix))?;
    let (dash, _) = stem.match_indices('-').take(name.len()).find(|(dash, _)| normalise(&stem[..*dash]) == name)?;
    stem[dash + 1..].parse().ok()
}
