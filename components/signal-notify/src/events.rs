//! Follows each session's turn, and texts when it ends or waits.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::{Duration, SystemTime};

use hermes_plugin::events::Event;
use hermes_plugin::state::{MEMORY, Store};
use hermes_plugin::{Result, context, log, settings, text_of};
use serde::{Deserialize, Serialize};

use crate::delivery;
use crate::notice::{Notice, Occasion, Preferences};
use crate::preview::preview;

const TURNS: Store = MEMORY.expiring(Duration::from_secs(24 * 3600));
const PAST_TURNS: Store = MEMORY.expiring(Duration::from_secs(3600));
const RECENT_TEXTS: Store = MEMORY.expiring(Duration::from_secs(60));

/// A session's current turn.
#[derive(Default, Deserialize, Serialize)]
struct Turn {
    started: Option<SystemTime>,
    reply_preview: String,
}

pub fn handle(event: Event) -> Result<()> {
    let preferences = Preferences {
        notify_on: settings::get("notify_on")?,
        skip_platforms: settings::get("skip_platforms")?,
        reply_chars: usize::try_from(settings::get::<i64>("reply_chars")?.max(0)).unwrap_or(usize::MAX),
        min_turn_seconds: settings::get("min_turn_seconds")?,
    };
    let (platform, session) = (context::platform().unwrap_or_default(), context::session_id().unwrap_or_default());
    let key = format!("turn/{session}");
    let turn: Turn = TURNS.get(&key)?.unwrap_or_default();
    let length = turn.started.and_then(|started| started.elapsed().ok());

    let notice = match event {
        Event::TurnStarted(_) => return TURNS.set(&key, &Turn { started: Some(SystemTime::now()), ..Turn::default() }),
        Event::Replied(reply) if preferences.wants(Occasion::Paused, &platform, None) => {
            let reply_preview = preview(&text_of(&reply.reply), preferences.reply_chars);
            return TURNS.set(&key, &Turn { reply_preview, ..turn });
        }
        Event::TurnEnded(end) => {
            TURNS.delete(&key)?;
            // The CLI's exit reports the last turn's end again, with its id or with none.
            let Some(ended) = turn_key("ended") else { return Ok(()) };
            PAST_TURNS.insert(&ended, &true)?.then(|| Notice::of_turn_end(&end, &turn.reply_preview))
        }
        Event::RequestFailed(failure) => Notice::of_failure(&failure, preferences.reply_chars),
        Event::InputRequested(input) => Some(Notice::of_question(&input, preferences.reply_chars)),
        _ => None,
    };
    let Some(notice) = notice.filter(|notice| preferences.wants(notice.occasion, &platform, length)) else {
        return Ok(());
    };
    let text = notice.render(&platform, &session);
    match turn_key("failed").filter(|_| notice.occasion == Occasion::Failed) {
        // One turn can fail on several providers, and then report its end as well.
        Some(failed) => once(PAST_TURNS, &failed, || send_unless_repeated(&text)).map(drop),
        None => send_unless_repeated(&text),
    }
}

fn turn_key(fact: &str) -> Option<String> {
    let id = context::turn_id().filter(|id| !id.is_empty())?;
    Some(format!("{fact}/{:x}", digest((context::session_id(), id))))
}

fn send_unless_repeated(text: &str) -> Result<()> {
    let sent = once(RECENT_TEXTS, &format!("sent/{:x}", digest(text)), || delivery::send(text))?;
    let heading = text.lines().next().unwrap_or_default();
    log::info(format_args!("{}: {heading}", if sent { "sent" } else { "duplicate suppressed" }));
    Ok(())
}

/// Acts unless `store` remembers `key`, and says whether it did. A failure is not remembered.
fn once(store: Store, key: &str, act: impl FnOnce() -> Result<()>) -> Result<bool> {
    if !store.insert(key, &true)? {
        return Ok(false);
    }
    act().map(|()| true).or_else(|error| store.delete(key).and(Err(error)))
}

fn digest(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
