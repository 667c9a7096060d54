//! The call in progress: what it may see, how long it may take, and its line to Hermes.

use std::collections::BTreeSet;
use std::ops::Deref;
use std::sync::Arc;
use std::time::{Duration, Instant};

use hermes_wasm_policy::data::DataClass;
use hermes_wasm_policy::mcp::Phase;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::sync::OnceCell;

use crate::activity::{Entry, Kind};
use crate::bindings::Error;
use crate::bridge::{Caller, Level, Question};
use crate::limits;
use crate::plugin::{Grants, Plugin};
use crate::rate::Admission;
use crate::request::{Failure, Fields};

/// A handle on one call, or one run of a task.
#[derive(Clone)]
pub(crate) struct Call(Arc<CallState>);

pub(crate) struct CallState {
    pub(crate) plugin: Arc<Plugin>,
    pub(crate) purpose: Purpose,
    sees: Arc<BTreeSet<DataClass>>,
    context: Fields,
    caller: Option<Arc<dyn Caller>>,
    allowance: Duration,
    deadline: Mutex<Instant>,
    grants: OnceCell<Arc<Grants>>,
    operator_texts: Mutex<Vec<String>>,
    pub(crate) approvals_left: Mutex<u32>,
}

/// What a call is for, where a capability depends on it.
pub(crate) enum Purpose {
    Tool(String),
    Task,
    Computer(Mutex<Phase>),
    Other,
}

impl Deref for Call {
    type Target = CallState;

    fn deref(&self) -> &CallState {
        &self.0
    }
}

impl Call {
    pub(crate) fn new(
        plugin: &Arc<Plugin>,
        purpose: Purpose,
        sees: Arc<BTreeSet<DataClass>>,
        context: Fields,
        caller: Option<Arc<dyn Caller>>,
        allowance: Duration,
    ) -> Self {
        Self(Arc::new(CallState {
            plugin: plugin.clone(),
            purpose,
            sees,
            context,
            caller,
            allowance,
            deadline: Mutex::new(Instant::now() + allowance),
            grants: OnceCell::new(),
            operator_texts: Mutex::default(),
            approvals_left: Mutex::new(limits::APPROVALS),
        }))
    }

    pub(crate) fn deadline(&self) -> Instant {
        *self.deadline.lock()
    }

    pub(crate) fn check_deadline(&self) -> Result<(), Failure> {
        if Instant::now() < self.deadline() { Ok(()) } else { Err(Failure::Late(self.allowance)) }
    }

    /// Stops the clock while a human is asked.
    pub(crate) fn while_paused<T>(&self, wait: impl FnOnce() -> T) -> T {
        let start = Instant::now();
        let result = wait();
        *self.deadline.lock() += start.elapsed();
        result
    }

    pub(crate) fn sees(&self, class: DataClass) -> bool {
        self.sees.contains(&class)
    }

    /// A value of the context, whether or not the guest may see it.
    pub(crate) fn context(&self, key: &str) -> Option<&Value> {
        self.context.get(key)
    }

    /// The same, if it is a string that is not empty.
    pub(crate) fn context_text(&self, key: &str) -> Option<String> {
        self.context(key)?.as_str().filter(|text| !text.is_empty()).map(Into::into)
    }

    /// The operator's current values. A call reads them once, on first need; a task whenever they are not recent.
    pub(crate) async fn grants(&self) -> Result<Arc<Grants>, Error> {
        match self.purpose {
            Purpose::Task => match self.plugin.recent_grants() {
                Some(grants) => Ok(grants),
                None => self.read_grants().await,
            },
            _ => self.grants.get_or_try_init(|| self.read_grants()).await.cloned(),
        }
    }

    /// The values of this very moment.
    pub(crate) async fn fresh_grants(&self) -> Result<Arc<Grants>, Error> {
        self.plugin.questions.wait_for_room().await;
        self.read_grants().await
    }

    async fn read_grants(&self) -> Result<Arc<Grants>, Error> {
        match self.plugin.bridge.ask(Question::Inputs).await.map_err(Error::Unavailable)? {
            // Hermes has gone while queued work is finishing.
            Value::Null => Ok(self.plugin.last_grants()),
            inputs => match serde_json::from_value(inputs) {
                Ok(inputs) => Ok(self.plugin.grants_for(inputs)),
                Err(error) => Err(Error::Unavailable(format!("cannot read the plugin's settings: {error}"))),
            },
        }
    }

    /// Asks Hermes, at a rate that leaves it time for its own work.
    pub(crate) async fn ask(&self, question: Question) -> Result<Value, Error> {
        self.plugin.questions.wait_for_room().await;
        self.plugin.bridge.ask(question).await.map_err(Error::Unavailable)
    }

    /// Asks the Hermes thread that waits for this call. It blocks, which only holds up that call's own thread.
    pub(crate) fn ask_caller(&self, question: Question) -> Result<Value, Error> {
        let caller = self.caller.as_ref().ok_or_else(|| Error::Unavailable("nobody waits for this call".into()))?;
        caller.ask(question).map_err(Error::Unavailable)
    }

    /// Records something that the plugin did.
    pub(crate) fn record(&self, kind: Kind, detail: &str) {
        self.plugin.activity.record(Entry::new(kind, self.plugin.redact(detail, limits::RECORD_BYTES), None));
    }

    /// Records and logs a refusal, with the manifest lines that would allow it, and gives the guest's error.
    pub(crate) fn deny(&self, detail: impl AsRef<str>, remedy: Option<String>) -> Error {
        let redact = |text: &str| self.plugin.redact(text, limits::RECORD_BYTES);
        let (detail, remedy) = (redact(detail.as_ref()), remedy.as_deref().map(redact));
        let message = match &remedy {
            Some(remedy) => format!("denied {detail}. To allow it, the manifest needs:\n{remedy}"),
            None => format!("denied {detail}"),
        };
        // A flood of denials must not push everything else out of the record.
        match self.plugin.denials.count() {
            Admission::Within => {
                self.plugin.log(Level::Warning, &message);
                self.plugin.activity.record(Entry::new(Kind::Denied, detail, remedy));
            }
            Admission::FirstPast => self.record(Kind::Denied, "more, which are left out for the rest of this minute"),
            Admission::Past => {}
        }
        Error::Denied(message)
    }

    /// Notes text that only the operator can have written, from which `inject-message` may bind a chat.
    pub(crate) fn remember_operator_text(&self, text: impl Into<String>) {
        let (text, mut texts) = (text.into(), self.operator_texts.lock());
        if self.plugin.manifest.inject.is_some() && !texts.contains(&text) {
            texts.push(text);
        }
    }

    /// Whether such a text holds `word`, whole.
    pub(crate) fn operator_wrote(&self, word: &str) -> bool {
        let is_separator = |c: char| c.is_whitespace() || "\"'=,\\".contains(c);
        self.operator_texts.lock().iter().any(|text| text.split(is_separator).any(|piece| piece == word))
    }
}
