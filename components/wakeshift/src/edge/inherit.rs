//! Takes over what the Python plugin stored. Its files stay as they are, and each thing in them is taken once.

use std::time::Duration;

use hermes_plugin::state::{DURABLE, MEMORY};
use hermes_plugin::{Context, Result, files, inject, log};

use super::inbox::{self, REMEMBERED};
use super::links::{Link, LinkId};
use super::{PINS, now};
use crate::protocol::pins::Pins;
use crate::protocol::predecessor::{Files, OldLink};
use crate::protocol::{arguments, digest};

const PINS_READ: &str = "read/pins";
const LINKS_READ: &str = "read/links";

pub fn pins() -> Result<()> {
    if MEMORY.get::<()>(PINS_READ)?.is_some() {
        return Ok(());
    }
    let old = read(|files| files.pins())?.context("mend or delete wakeshift/servers.json in the Hermes home")?;
    once(&serde_json::to_string(&old)?, || {
        DURABLE.update(PINS, |pins: &mut Option<Pins>| {
            pins.get_or_insert_default().absorb(&old);
            Ok(())
        })
    })?;
    MEMORY.set(PINS_READ, &())
}

/// Gives a chat the links of its session. Old links name only the session, so most must wait for its next turn.
pub fn links(session: &str, chat: &str) -> Result<()> {
    if MEMORY.get::<()>(LINKS_READ)?.is_none() {
        for old in read(|files| files.links().collect::<Vec<_>>())? {
            MEMORY.set(&format!("old/{}/{}", digest(&old.session), digest(&old.link)), &old)?;
        }
        MEMORY.set(LINKS_READ, &())?;
    }
    for key in MEMORY.keys(&format!("old/{}/", digest(session)))? {
        if let Some(old) = MEMORY.get(&key)? {
            adopt(&old, chat)?;
        }
        MEMORY.delete(&key)?;
    }
    Ok(())
}

/// A session of the API server may never have another turn unless an app starts it.
pub fn api_server_links() -> Result<()> {
    for old in read(|files| files.links().filter(|old| old.platform == "api_server").collect::<Vec<_>>())? {
        adopt(&old, &inject::bind(&format!("api_server:{}", old.session))?)?;
    }
    Ok(())
}

/// Old links that cannot be read must not stop the plugin's own.
pub fn warn(error: impl std::fmt::Display) {
    log::warning(format_args!("cannot take over the Python plugin's connections: {error:#}"));
}

fn adopt(old: &OldLink, chat: &str) -> Result<()> {
    once(&old.link, || {
        let id = LinkId::new(chat, &old.issuer, &old.app);
        for (mark, time) in old.history.started.iter().chain(&old.history.published) {
            let age = Duration::from_secs(now().saturating_sub(*time as i64).max(0).unsigned_abs());
            if age < REMEMBERED {
                inbox::remember(&id, mark, REMEMBERED - age)?;
            }
        }
        // The Python plugin ran last, or this link would be known: it is newer than any that is stored.
        let link = Link {
            chat: chat.into(),
            thread: old.session.clone(),
            issuer: old.issuer.clone(),
            app: old.app.clone(),
            url: old.link.clone(),
            session_key: old.session_key.clone().filter(|key| arguments::is_key(key)),
            ended: false,
        };
        link.save()
    })
}

fn once(thing: &str, take: impl FnOnce() -> Result<()>) -> Result<()> {
    let key = format!("inherited/{}", digest(thing));
    if DURABLE.get::<()>(&key)?.is_none() {
        take()?;
        DURABLE.set(&key, &())?;
    }
    Ok(())
}

fn read<T>(pick: impl FnOnce(&Files) -> T) -> Result<T> {
    let files = files::read("original")?;
    Ok(pick(&Files::new(files.iter().map(|file| (file.path.as_str(), file.contents.as_slice())))))
}
