//! Stands in for Hermes: learns sessions and chats from the recorded calls, and answers the runtime's questions.

use std::collections::{HashMap, HashSet};
use std::env;
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};

use futures::future::BoxFuture;
use hermes_wasm_policy::config::{Config, Inputs};
use hermes_wasm_policy::manifest::Manifest;
use hermes_wasm_runtime::bridge::{Answer, Bridge, Caller, Level, Question};
use hermes_wasm_runtime::capabilities::files;
use hermes_wasm_runtime::home::Home;
use hermes_wasm_runtime::request::{Fields, Kind, Request};
use serde_json::{Value, json};

use crate::terminal;

pub(super) struct StandIn {
    pub(super) config: Config,
    home: Home,
    manifest: Manifest,
    inputs: Inputs,
    learned: Mutex<Learned>,
    pub(super) witness: Option<Arc<Witness>>,
}

/// Takes the user's place in a test: it keeps what would be printed, and answers approvals.
#[derive(Default)]
pub struct Witness {
    pub lines: Mutex<Vec<String>>,
    pub approves: AtomicBool,
}

#[derive(Default)]
struct Learned {
    /// Each session's context.
    sessions: HashMap<String, Fields>,
    latest_session: String,
    busy_chats: HashSet<String>,
    /// The key and text that were last injected into each chat.
    injected: HashMap<String, (String, String)>,
    tool_schemas: HashMap<String, Value>,
}

impl StandIn {
    pub(super) fn new(home: Home, manifest: Manifest, inputs: Inputs, witness: Option<Arc<Witness>>) -> Self {
        let config = Config::resolve(&manifest, &inputs);
        Self { config, home, manifest, inputs, learned: Mutex::default(), witness }
    }

    fn print(&self, line: String) {
        match &self.witness {
            Some(witness) => witness.lines.lock().expect("a panic aborts").push(line),
            None => eprintln!("{line}"),
        }
    }

    fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().expect("a panic aborts")
    }

    /// Learns from a call, and gives it its context. One without a session belongs to the latest.
    pub(super) fn receive(&self, kind: Kind, name: String, fields: Fields) -> Request {
        let text = |key: &str| fields.get(key).and_then(Value::as_str).filter(|text| !text.is_empty());
        let learned = &mut *self.learned();
        if let (Some(tool), Some(schema)) = (text("tool_name"), fields.get("tool_schema")) {
            learned.tool_schemas.insert(tool.into(), schema.clone());
        }
        match text("session_id") {
            Some(session) => learned.latest_session = session.into(),
            None if learned.latest_session.is_empty() => learned.latest_session = "run".into(),
            None => {}
        }
        let session = &learned.latest_session;
        if !learned.sessions.contains_key(session) {
            let previous = text("previous_session_id").and_then(|previous| learned.sessions.get(previous).cloned());
            learned.sessions.insert(session.clone(), previous.unwrap_or_default());
        }
        let context = learned.sessions.get_mut(session).expect("just added");
        context.insert("session_id".into(), session.as_str().into());
        for (key, field) in [
            ("platform", "platform"),
            ("agent_context", "agent_context"),
            ("profile", "agent_identity"),
            ("working_folder", "cwd"),
        ] {
            context.extend(text(field).map(|value| (key.into(), value.into())));
        }
        if kind == Kind::Memory {
            context.entry("agent_context").or_insert("primary".into());
        }
        context.entry("working_folder").or_insert_with(|| json!(env::current_dir().ok()));

        if kind == Kind::Hook && name == "pre_llm_call" {
            let chat = chat(text("platform").unwrap_or("cli"), session, text("session_key"));
            let id = chat["id"].as_str().unwrap_or_default();
            let starter = learned
                .injected
                .get(id)
                .filter(|(_, sent)| text("user_message").is_some_and(|message| message.contains(sent)));
            context.insert("injection_key".into(), json!(starter.map(|(key, _)| key)));
            learned.busy_chats.insert(id.into());
            context.insert("chat".into(), chat);
        } else if kind == Kind::Hook && name == "on_session_end" {
            learned.busy_chats.remove(context.get("chat").and_then(|chat| chat["id"].as_str()).unwrap_or_default());
        }
        Request { kind, name, context: context.clone(), fields }
    }

    fn answer(&self, question: Question) -> Answer {
        Ok(match question {
            Question::Inputs => json!(self.inputs),
            Question::Profile => "default".into(),
            Question::TimeZone => json!(env::var("HERMES_TIMEZONE").ok()),
            Question::Tool { name } => {
                let server = name.strip_prefix("mcp__").and_then(|rest| Some(rest.split_once("__")?.0));
                json!({"schema": self.learned().tool_schemas.get(&name), "server": server})
            }
            Question::Fetch { grant, working_folder } => {
                files::fetch(&self.home, &self.manifest, &self.config, &grant, working_folder.as_deref().map(Path::new))
                    .map_err(|error| format!("{error:#}"))?
            }
            Question::Checkout { working_folder } => json!(files::checkout(Path::new(&working_folder))),
            Question::Reachable { .. } => true.into(),
            Question::Inject { chat, may_send, .. } if !may_send || self.learned().busy_chats.contains(&chat) => {
                json!({"outcome": "busy"})
            }
            Question::Inject { chat, text, key, .. } => {
                let message = terminal::json_line(&json!({"chat": chat, "key": key, "text": text}));
                self.print(format!("injected {}", message.map_err(|error| error.to_string())?));
                self.learned().injected.insert(chat, (key, text));
                json!({"outcome": "started", "sent": true})
            }
            Question::Mcp { .. } | Question::Probe { .. } => return Err("only Hermes runs MCP servers".into()),
            Question::Approve { message, .. } if let Some(witness) = &self.witness => {
                self.print(format!("asked {message}"));
                witness.approves.load(Ordering::Relaxed).into()
            }
            Question::Approve { message, .. } => {
                self.log(Level::Warning, &format!("nobody is here to approve, so the answer is no: {message}"));
                false.into()
            }
        })
    }
}

/// The chat as the bridge would name it.
fn chat(platform: &str, session: &str, session_key: Option<&str>) -> Value {
    let id = match (platform, session_key) {
        ("cron" | "subagent", _) => return Value::Null,
        (_, Some(key)) => key.to_owned(),
        ("cli" | "tui" | "desktop" | "api_server", None) => format!("{platform}:{session}"),
        (_, None) => format!("agent:main:{platform}:dm:{session}"),
    };
    json!({"direct": !id.starts_with("agent:") || id.contains(":dm:"), "id": id, "platform": platform})
}

impl Bridge for StandIn {
    fn ask(&self, question: Question) -> BoxFuture<'_, Answer> {
        Box::pin(async move { self.answer(question) })
    }

    fn log(&self, level: Level, line: &str) {
        self.print(format!("{} {}: {line}", format!("{level:?}").to_lowercase(), self.manifest.name));
    }
}

impl Caller for StandIn {
    fn ask(&self, question: Question) -> Answer {
        self.answer(question)
    }
}
