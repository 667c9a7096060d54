//! Stored connections: one for each chat, issuer and app.

use std::fmt;
use std::time::Duration;

use hermes_plugin::Result;
use hermes_plugin::state::{DURABLE, Store};
use serde::{Deserialize, Serialize};

use crate::protocol::digest;
use crate::protocol::issuer::Issuer;

/// What nothing has written for as long as a server keeps a message is forgotten.
pub const KEPT: Store = DURABLE.expiring(Duration::from_secs(30 * 24 * 3600));

const PREFIX: &str = "link/";

/// Names a link in the store. Those of one chat start alike.
#[derive(Clone)]
pub struct LinkId(pub String);

#[derive(Clone, Deserialize, Serialize)]
pub struct Link {
    pub chat: String,
    /// The session id that the server knows the chat by. It stays when Hermes gives the chat a new session.
    pub thread: String,
    pub issuer: Issuer,
    pub app: String,
    /// Holds the token.
    pub url: String,
    pub session_key: Option<String>,
    /// An ended link is kept: the server may still count it as live, and then lets only its holder connect anew.
    pub ended: bool,
}

impl LinkId {
    pub fn new(chat: &str, issuer: &Issuer, app: &str) -> Self {
        Self(format!("{}/{}", digest(chat), digest(&format!("{issuer}\n{app}"))))
    }

    pub fn load(&self) -> Result<Option<Link>> {
        KEPT.get(&self.key())
    }

    fn key(&self) -> String {
        format!("{PREFIX}{self}")
    }
}

impl fmt::Display for LinkId {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}

impl Link {
    pub fn id(&self) -> LinkId {
        LinkId::new(&self.chat, &self.issuer, &self.app)
    }

    pub fn save(&self) -> Result<()> {
        KEPT.set(&self.id().key(), self)
    }

    /// Changes it here and in the store, unless a newer link has taken its place there.
    pub fn change(&mut self, change: impl FnOnce(&mut Self)) -> Result<()> {
        let url = self.url.clone();
        change(self);
        KEPT.update(&self.id().key(), |stored: &mut Option<Self>| {
            if stored.as_ref().is_none_or(|stored| stored.url == url) {
                *stored = Some(self.clone());
            }
            Ok(())
        })
    }
}

pub fn all() -> Result<Vec<Link>> {
    under(PREFIX)
}

pub fn of_chat(chat: &str) -> Result<Vec<Link>> {
    under(&format!("{PREFIX}{}/", digest(chat)))
}

fn under(prefix: &str) -> Result<Vec<Link>> {
    KEPT.keys(prefix)?.iter().filter_map(|key| KEPT.get(key).transpose()).collect()
}
