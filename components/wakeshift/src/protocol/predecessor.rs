//! What the Python plugin keeps under `wakeshift/` in the Hermes home.

use std::collections::BTreeMap;

use hermes_plugin::files::json;
use serde::{Deserialize, Serialize};

use super::digest;
use super::issuer::Issuer;
use super::pins::Pins;

/// Its files, by relative path.
pub struct Files<'a>(BTreeMap<&'a str, &'a [u8]>);

/// One chat's connection to one app.
#[derive(Debug, Deserialize, Serialize)]
pub struct OldLink {
    /// Hermes's session id.
    pub session: String,
    /// Where that session runs.
    pub platform: String,
    /// The server.
    pub issuer: Issuer,
    /// The app's id.
    pub app: String,
    /// The link's URL.
    pub link: String,
    /// The chat's key for the app.
    pub session_key: Option<String>,
    /// What has started turns in the session.
    #[serde(default)]
    pub history: History,
}

/// What has started turns.
#[derive(Debug, Default, Deserialize, Serialize)]
#[serde(default)]
pub struct History {
    /// When, by delivery id.
    pub started: BTreeMap<String, f64>,
    /// When, by publication.
    pub published: BTreeMap<String, f64>,
}

impl<'a> Files<'a> {
    /// Takes paths below the Hermes home, or below the plugin's folder in it.
    pub fn new(files: impl IntoIterator<Item = (&'a str, &'a [u8])>) -> Self {
        Self(files.into_iter().map(|(path, bytes)| (path.trim_start_matches("wakeshift/"), bytes)).collect())
    }

    /// Its pins. Damaged ones are an error: read as none, they would let any server claim any app.
    pub fn pins(&self) -> serde_json::Result<Pins> {
        self.0.get("servers.json").map_or_else(|| Ok(Pins::default()), |bytes| json(bytes))
    }

    /// The links that it would use itself: those in a file named for what it holds, and on their issuer's server.
    pub fn links(&self) -> impl Iterator<Item = OldLink> {
        self.0.iter().filter_map(|(path, bytes)| {
            let name = path.strip_prefix("links/")?.strip_suffix(".json")?;
            let mut link: OldLink = json(bytes).ok()?;
            let history = self.0.get(format!("started/{}.json", digest(&link.session)).as_str());
            link.history = history.and_then(|bytes| json(bytes).ok()).unwrap_or_default();
            let named_for_it = name == digest(&format!("{}\n{}\n{}", link.session, link.issuer, link.app));
            (named_for_it && link.issuer.token_in(&link.link).is_some()).then_some(link)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn missing_pins_are_none_and_damaged_ones_are_an_error() {
        let pins = |text: &str| Files::new([("servers.json", text.as_bytes())]).pins();
        assert_eq!(Files::new([]).pins().unwrap().app_of("ci"), None);
        assert_eq!(pins("\u{feff}{\"servers\": {\"ci\": \"builds\"}}\r\n").unwrap().app_of("ci"), Some("builds"));
        assert!(pins("{}").is_err() && pins("{\"servers\":").is_err());
    }

    #[test]
    fn a_link_counts_only_under_its_own_name_and_on_its_own_server() {
        let own_name = format!("links/{}.json", digest("s\nhttps://hub.test\na"));
        let found = |path: &str, host: &str| {
            let link = serde_json::json!({"session": "s", "platform": "cli", "issuer": "https://hub.test", "app": "a",
                "link": format!("wss://{host}/v1/stream?link=t")});
            Files::new([(path, link.to_string().as_bytes())]).links().count()
        };
        assert_eq!(found(&own_name, "hub.test"), 1);
        assert_eq!(found(&own_name, "other.test"), 0);
        assert_eq!(found("links/copy.json", "hub.test"), 0);
    }
}
