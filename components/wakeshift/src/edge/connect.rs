//! From a beacon to a link that is listened on.

use std::thread::sleep;
use std::time::Duration;

use hermes_plugin::state::{DURABLE, Lease};
use hermes_plugin::{Context, Deadline, Json, Result, anyhow, bail, context, ensure, http, inject, json, log};

use super::links::{Link, LinkId};
use super::{PINS, current_chat, inherit, keys, listener, now, server, trusted_issuers};
use crate::protocol::beacon::{Beacon, Call, Claims, Rejection};
use crate::protocol::issuer::Issuer;
use crate::protocol::json::Object;
use crate::protocol::note::Note;
use crate::protocol::pins::Pins;
use crate::protocol::signal::{Refusal, Signal};
use crate::protocol::{arguments, digest};

/// Past the host's own deadline, the model would see the beacon.
const TIME_TO_CONNECT: Duration = Duration::from_secs(22);

/// Connects the calling chat, and says what to tell the model. A beacon that is not genuine gets no note.
pub fn connect(beacon: &str, tool: &str, result: &str) -> Option<Note> {
    match try_connect(beacon, tool, result, Deadline::after(TIME_TO_CONNECT)) {
        Ok(note) => Some(note),
        Err(error) if error.is::<Rejection>() => {
            log::warning(format_args!("ignored a beacon from {tool}: {error}"));
            None
        }
        Err(error) => {
            log::warning(format_args!("could not connect to the app of {tool}: {error:#}"));
            Some(Note::Failed)
        }
    }
}

fn try_connect(beacon: &str, tool: &str, result: &str, deadline: Deadline) -> Result<Note> {
    let beacon = Beacon::parse(beacon, &trusted_issuers()?)?;
    let chat = match current_chat() {
        Ok(chat) => chat,
        Err(error) => return Ok(Note::Unreadable(format!("{error:#}"))),
    };
    let issuer = beacon.issuer.clone();
    let claims = verify(beacon, deadline)?;

    let server = context::tool_server().context("Hermes does not say which MCP server the tool belongs to")?;
    let (session, call_id) = (context::session_id().unwrap_or_default(), context::call_id().unwrap_or_default());
    let id = chat.as_ref().map(|chat| LinkId::new(&chat.id, &issuer, &claims.app));
    let earlier = id.as_ref().map(LinkId::load).transpose()?.flatten();
    let known_as = earlier.map_or_else(|| session.clone(), |link| link.thread);
    claims.fit(&Call { threads: &[&session, &known_as], id: &call_id, server: &server, tool })?;

    match pin(&server, &claims.app) {
        Ok(None) => {}
        Ok(Some(refusal)) => return Ok(refusal),
        Err(error) => return Ok(Note::Unreadable(format!("{error:#}"))),
    }
    match chat {
        None => Ok(Note::NoChat),
        Some(chat) if !chat.direct => Ok(Note::Group),
        Some(chat) => {
            let thread = claims.thread().unwrap_or(&known_as).into();
            Redemption { chat: chat.id, thread, call_id, issuer, claims }.run(result, deadline)
        }
    }
}

fn verify(beacon: Beacon, deadline: Deadline) -> Result<Claims> {
    let issuer = beacon.issuer.clone();
    let key = keys::find(&issuer, &beacon.key_id, deadline)?;
    let claims = beacon.verify(&key)?;
    // A beacon lasts a minute, so a clock that runs ahead would refuse them all. The issuer's clock has the last word.
    let expired = claims.expired_at(now()) && keys::time_at(&issuer, deadline).is_none_or(|now| claims.expired_at(now));
    ensure!(!expired, Rejection::Expired);
    Ok(claims)
}

fn pin(server: &str, app: &str) -> Result<Option<Note>> {
    inherit::pins()?;
    DURABLE.update(PINS, |pins: &mut Option<Pins>| {
        Ok(pins.get_or_insert_default().bind(server, app).err().map(Note::Pinned))
    })
}

struct Redemption {
    chat: String,
    thread: String,
    call_id: String,
    issuer: Issuer,
    claims: Claims,
}

impl Redemption {
    fn run(self, result: &str, deadline: Deadline) -> Result<Note> {
        let _lock = lock_chat(&self.chat, deadline)?;
        let earlier = LinkId::new(&self.chat, &self.issuer, &self.claims.app).load()?;
        let redeemed = match self.send(&self.body(earlier.as_ref()), deadline)? {
            Ok(redeemed) => redeemed,
            Err(refusal) if refusal.signal() == Signal::Outdated => return Ok(Note::Outdated(refusal.message)),
            Err(refusal) if refusal.code == "conversation_taken" => return Ok(Note::Taken),
            Err(refusal) => bail!("the server answered {} {}", refusal.status, refusal.code),
        };
        let url = redeemed.text("url").filter(|url| self.issuer.token_in(url).is_some());
        let link = Link {
            url: url.context("the server gave no link to itself")?,
            session_key: arguments::session_key(&redeemed, result).or(earlier.and_then(|link| link.session_key)),
            chat: self.chat,
            thread: self.thread,
            issuer: self.issuer,
            app: self.claims.app,
            ended: false,
        };
        link.save()?;
        listener::restart(&link)?;
        Ok(match (inject::allowed(), inject::reachable(&link.chat)) {
            (false, _) => Note::Waiting,
            (true, false) => Note::Dormant,
            (true, true) => Note::Connected,
        })
    }

    fn body(&self, earlier: Option<&Link>) -> Json {
        let mut body = json!({"ticket": self.claims.ticket, "thread": self.thread});
        if self.claims.thread().is_none() && !self.call_id.is_empty() {
            body["call"] = json!(self.call_id);
        }
        if let Some(earlier) = earlier {
            body["supersedes"] = json!(earlier.url);
        }
        body
    }

    /// Tries again only where the ticket cannot have been spent.
    fn send(&self, body: &Json, deadline: Deadline) -> Result<Result<Object, Refusal>> {
        let mut failure = anyhow!("there was no time left");
        for () in deadline.tries(server::PAUSES) {
            failure = match server::redeem(&self.claims.redeem, body, deadline).send().map(server::accepted) {
                Ok(Ok(response)) => return Ok(Ok(response.json()?)),
                Ok(Err(Refusal { status: status @ 502..=504, code, .. })) if code.is_empty() => {
                    http::Error::Status(status).into()
                }
                Ok(Err(refusal)) => return Ok(Err(refusal)),
                Err(error @ http::Error::NeverSent(_)) => error.into(),
                Err(error) => return Err(error.into()),
            };
        }
        Err(failure)
    }
}

/// Lets a chat redeem one ticket at a time, in all processes: each must name the link that the one before it got.
fn lock_chat(chat: &str, deadline: Deadline) -> Result<Lease> {
    let key = format!("redeeming/{}", digest(chat));
    loop {
        if let Some(lease) = DURABLE.lease(&key, deadline.left() + Duration::from_secs(2))? {
            return Ok(lease);
        }
        ensure!(!deadline.left().is_zero(), "another call in this chat is still connecting");
        sleep(Duration::from_millis(25));
    }
}
