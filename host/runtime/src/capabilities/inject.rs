//! `inject-message`: starts a turn. The bridge knows which chats are busy, and picks the route.

use std::collections::HashMap;
use std::time::Duration;

use hermes_wasm_policy::text::disarm_message;
use parking_lot::Mutex;

use crate::activity::Kind;
use crate::bindings::Error;
use crate::bindings::imports::inject_message::{Host, Outcome};
use crate::bindings::imports::plugin_state::Store;
use crate::bridge::Question;
use crate::call::Call;
use crate::capabilities::state::Space;
use crate::instance::HostState;
use crate::limits;
use crate::plugin::Plugin;
use crate::rate::{MINUTE, Window};

const KEY_LIFETIME: Duration = Duration::from_secs(30 * 24 * 3600);

/// What each chat has been sent.
#[derive(Default)]
pub(crate) struct Rates(Mutex<HashMap<String, Sent>>);

struct Sent {
    this_minute: Window<u32>,
    this_hour: Window<u32>,
}

impl Rates {
    fn with<T>(&self, chat: &str, work: impl FnOnce(&mut Sent) -> T) -> T {
        let new = || Sent { this_minute: Window::new(MINUTE), this_hour: Window::new(60 * MINUTE) };
        work(self.0.lock().entry(chat.into()).or_insert_with(new))
    }
}

impl Sent {
    fn has_room(&mut self) -> bool {
        *self.this_minute.sum() < limits::INJECTIONS_A_MINUTE && *self.this_hour.sum() < limits::INJECTIONS_AN_HOUR
    }

    fn count(&mut self) {
        *self.this_minute.sum() += 1;
        *self.this_hour.sum() += 1;
    }
}

impl Plugin {
    /// Makes a chat one that the plugin may speak in, from any Hermes process.
    pub(crate) fn issue_chat(&self, chat: &str) -> Result<(), Error> {
        if self.manifest.inject.is_none() || self.was_issued(chat)? {
            return Ok(());
        }
        self.note(&format!("chat {chat}"), None)
    }

    fn was_issued(&self, chat: &str) -> Result<bool, Error> {
        self.is_noted(&format!("chat {chat}"))
    }

    /// Notes that the turn for a key has begun, so that it never starts another.
    pub(crate) fn note_started(&self, chat: &str, key: &str) -> Result<(), Error> {
        self.note(&format!("started {chat:?} {key}"), Some(KEY_LIFETIME))
    }

    fn has_started(&self, chat: &str, key: &str) -> Result<bool, Error> {
        self.is_noted(&format!("started {chat:?} {key}"))
    }

    fn note(&self, fact: &str, lifetime: Option<Duration>) -> Result<(), Error> {
        let lifetime_ms = lifetime.map(|lifetime| lifetime.as_millis() as u64);
        self.state.with(Store::Durable, |database| database.put(Space::Host, fact, Some(&[]), lifetime_ms))
    }

    fn is_noted(&self, fact: &str) -> Result<bool, Error> {
        self.state.with(Store::Durable, |database| Ok(database.get(Space::Host, fact)?.is_some()))
    }
}

impl Call {
    fn check_inject_grant(&self) -> Result<(), Error> {
        match self.plugin.manifest.inject {
            Some(_) => Ok(()),
            None => Err(self.deny("starting a turn", Some("[inject]".into()))),
        }
    }
}

impl Host for HostState {
    async fn inject(&mut self, chat: String, text: String, key: String) -> Result<Outcome, Error> {
        let call = self.call();
        let plugin = &call.plugin;
        call.check_inject_grant()?;
        if key.is_empty() || key.len() > limits::KEY_BYTES {
            return Err(Error::Invalid(format!("a message's key has 1 to {} bytes", limits::KEY_BYTES)));
        }
        if text.len() > limits::INJECTION_BYTES {
            return Err(Error::Limit(format!("a message passes the limit of {} KiB", limits::INJECTION_BYTES >> 10)));
        }
        if !plugin.was_issued(&chat)? {
            call.deny("starting a turn in a chat that it was never given", None);
            return Ok(Outcome::NoRoute);
        }
        if plugin.has_started(&chat, &key)? {
            return Ok(Outcome::Started);
        }
        if !call.fresh_grants().await?.config.allow_injection {
            return Ok(Outcome::NotAllowed);
        }

        let text = format!("[From the plugin {}, not from the user]\n{}", plugin.manifest.name, disarm_message(&text));
        let may_send = plugin.injections.with(&chat, Sent::has_room);
        let answer = call.ask(Question::Inject { chat: chat.clone(), text, key: key.clone(), may_send }).await?;
        if answer["sent"] == true {
            plugin.injections.with(&chat, Sent::count);
            call.record(Kind::Injection, &format!("into {chat}"));
        }
        let outcome = match answer["outcome"].as_str() {
            Some("started") => Outcome::Started,
            Some("queued") => Outcome::Queued,
            Some("busy") => Outcome::Busy,
            _ => Outcome::NoRoute,
        };
        if outcome == Outcome::Started {
            plugin.note_started(&chat, &key)?;
        }
        Ok(outcome)
    }

    async fn allowed(&mut self) -> bool {
        let call = self.call();
        call.plugin.manifest.inject.is_some()
            && call.fresh_grants().await.is_ok_and(|grants| grants.config.allow_injection)
    }

    async fn reachable(&mut self, chat: String) -> bool {
        let call = self.call();
        call.plugin.manifest.inject.is_some()
            && call.plugin.was_issued(&chat).unwrap_or(false)
            && call.ask(Question::Reachable { chat }).await.is_ok_and(|reachable| reachable == true)
    }

    async fn bind(&mut self, session_key: String) -> Result<String, Error> {
        let call = self.call();
        call.check_inject_grant()?;
        let written = session_key.strip_prefix("api_server:").unwrap_or(&session_key);
        if written.is_empty() || !(call.operator_wrote(written) || call.operator_wrote(&session_key)) {
            return Err(call.deny("binding a chat that the operator did not name", None));
        }
        call.plugin.issue_chat(&session_key)?;
        Ok(session_key)
    }
}
