//! Pins bind each MCP server to one app, so that no server can pass on another's beacons.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::names::sanitize;

/// Apps by MCP server, one to one.
#[derive(Debug, Default, Deserialize, Serialize)]
pub struct Pins {
    servers: BTreeMap<String, String>,
}

/// The pin that stands in the way of another.
#[derive(Debug, PartialEq, Eq)]
pub struct Conflict {
    /// Its server.
    pub server: String,
    /// Its app.
    pub app: String,
}

impl Pins {
    /// Binds the two, unless either is bound otherwise.
    pub fn bind(&mut self, server: &str, app: &str) -> Result<(), Conflict> {
        let server = sanitize(server);
        if let Some((server, app)) = self.servers.iter().find(|(s, a)| (**s == server) != (*a == app)) {
            return Err(Conflict { server: server.clone(), app: app.clone() });
        }
        self.servers.insert(server, app.into());
        Ok(())
    }

    /// The app that `server` is bound to.
    pub fn app_of(&self, server: &str) -> Option<&str> {
        self.servers.get(&sanitize(server)).map(String::as_str)
    }

    /// Frees a server, and gives the app that it was bound to.
    pub fn release(&mut self, server: &str) -> Option<String> {
        self.servers.remove(&sanitize(server))
    }

    /// Takes over those of `others` that contradict none of its own.
    pub fn absorb(&mut self, others: &Self) {
        for (server, app) in &others.servers {
            let _ = self.bind(server, app);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_conflict_either_way_refuses_until_the_pin_is_released() {
        let mut pins = Pins::default();
        assert_eq!(pins.bind("my-ci", "builds").and(pins.bind("my_ci", "builds")), Ok(()));
        let conflict = Err(Conflict { server: "my_ci".into(), app: "builds".into() });
        assert_eq!(pins.bind("my-ci", "mail"), conflict);
        assert_eq!(pins.bind("other", "builds"), conflict);
        assert_eq!(pins.release("my-ci").as_deref(), Some("builds"));
        assert_eq!(pins.bind("other", "builds"), Ok(()));
    }
}
