//! A call as it arrives, and how the manifest routes and trims it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::Duration;

use hermes_wasm_policy::data::{DataClass, Export, MEMORY_METHODS, Route, tool_matches};
use hermes_wasm_policy::manifest::{Manifest, ToolFilter};
use serde::Deserialize;
use serde_json::{Map, Value};
use wasmtime::component::ResourceTableError;

use crate::limits;

/// Values by name.
pub type Fields = Map<String, Value>;

/// The fields of a call that are its context too.
pub const CONTEXT_FIELDS: [&str; 6] = ["session_id", "turn_id", "tool_call_id", "platform", "sender_id", "tool_name"];

/// What is being called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs)]
pub enum Kind {
    Hook,
    Tool,
    Command,
    Cli,
    Memory,
    Computer,
}

/// One call of a plugin.
#[derive(Debug)]
pub struct Request {
    /// What is being called.
    pub kind: Kind,
    /// The hook, tool, command or provider method.
    pub name: String,
    /// A hook's or method's arguments under Hermes's names, or `args` for a tool or command.
    pub fields: Fields,
    /// Where it comes from: `profile`, `agent_context`, `chat`, `injection_key`, `working_folder`, and those of
    /// [`CONTEXT_FIELDS`] that `fields` lacks. The getters check what the guest may see.
    pub context: Fields,
}

/// A request that the manifest declares, with only the fields that it may see.
pub(crate) struct Routed {
    pub(crate) export: Export,
    pub(crate) name: String,
    pub(crate) fields: Fields,
}

/// Why a call gave no answer.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The guest's own error, or an answer that the host refused. The instance is sound.
    #[error("{0}")]
    Declined(String),
    /// A trap, or a limit that the guest passed.
    #[error("{0}")]
    Crashed(String),
    #[error("it did not answer within its deadline of {0:?}")]
    Late(Duration),
}

impl From<String> for Failure {
    fn from(message: String) -> Self {
        Self::Declined(message)
    }
}

impl From<wasmtime::Error> for Failure {
    fn from(error: wasmtime::Error) -> Self {
        let cause = match error.root_cause().to_string() {
            _ if matches!(error.downcast_ref(), Some(ResourceTableError::Full)) => {
                format!("it passed its limit of {} open handles", limits::HANDLES)
            }
            // wasmtime has no type for this one.
            cause if cause.contains("fuel") => {
                format!("it passed its limit of {} MiB for one message", limits::MESSAGE_BYTES >> 20)
            }
            cause => cause,
        };
        let trace = error.downcast_ref::<wasmtime::WasmBacktrace>().map(ToString::to_string).unwrap_or_default();
        // A Rust function is named as `path::to::function::hHASH`.
        let functions = trace.lines().filter_map(|frame| Some(frame.split_once('!')?.1.rsplit_once("::h")?.0));
        let libraries = ["<", "std::", "core::", "alloc::", "dlmalloc::", "hermes_plugin::"];
        let own_functions = functions.filter(|name| !libraries.iter().any(|library| name.starts_with(library)));
        Self::Crashed(own_functions.take(3).fold(cause, |text, name| text + "\n  in " + name))
    }
}

/// Every call that the manifest declares.
pub(crate) struct Routes(BTreeMap<Kind, BTreeMap<String, Entry>>);

/// How one call is delivered.
pub(crate) struct Entry {
    pub(crate) export: Export,
    pub(crate) sees: Arc<BTreeSet<DataClass>>,
    pub(crate) deadline: Duration,
    /// The only fields that are sent, for hooks and a memory provider.
    fields: Option<Vec<&'static str>>,
    argument_keys: Option<BTreeSet<String>>,
    /// The tools that the manifest itself names.
    tools: Option<Vec<String>>,
}

impl Routes {
    pub(crate) fn new(manifest: &Manifest) -> Self {
        let whole = |export, sees, deadline| Entry {
            export,
            sees: Arc::new(sees),
            deadline,
            fields: None,
            argument_keys: None,
            tools: None,
        };
        let trimmed =
            |route: Route, deadline| Entry { fields: Some(route.fields), ..whole(route.export, route.sees, deadline) };
        let hooks = manifest.hooks.iter().filter_map(|(name, hook)| {
            let tools = if let Some(ToolFilter::Globs(globs)) = &hook.tools { Some(globs.clone()) } else { None };
            let entry = trimmed(manifest.hook_route(name)?, limits::HOOK_DEADLINE);
            Some((name.clone(), Entry { argument_keys: hook.arguments.clone(), tools, ..entry }))
        });
        let memory = MEMORY_METHODS.iter().filter_map(|method| {
            let deadline = if method.name == "prefetch" { limits::RECALL_DEADLINE } else { limits::HOOK_DEADLINE };
            Some((method.name.into(), trimmed(manifest.memory_route(method.name)?, deadline)))
        });
        let computer = manifest.computer_use.iter().flat_map(|provider| {
            let entry = || whole(Export::ComputerProvider, &manifest.sees | &provider.sees, limits::COMPUTER_DEADLINE);
            crate::exports::computer::METHODS.iter().map(move |method| (method.to_string(), entry()))
        });
        let own = |export, names: Vec<&String>| {
            let entry = || whole(export, manifest.sees.clone(), limits::TOOL_DEADLINE);
            names.into_iter().map(|name| (name.clone(), entry())).collect()
        };
        Self(BTreeMap::from([
            (Kind::Hook, hooks.collect()),
            (Kind::Tool, own(Export::Tools, manifest.tools.keys().collect())),
            (Kind::Command, own(Export::Commands, manifest.commands.keys().collect())),
            (Kind::Cli, own(Export::Cli, manifest.cli.keys().collect())),
            (Kind::Memory, memory.collect()),
            (Kind::Computer, computer.collect()),
        ]))
    }

    pub(crate) fn find(&self, kind: Kind, name: &str) -> Option<&Entry> {
        self.0[&kind].get(name)
    }
}

impl Entry {
    /// The bridge filters by tool too, but just after an update it may still do so by the old manifest.
    pub(crate) fn takes(&self, request: &Request) -> bool {
        let tool = request.fields.get("tool_name").and_then(Value::as_str);
        self.tools.as_ref().zip(tool).is_none_or(|(globs, tool)| tool_matches(globs, tool))
    }

    /// Splits a request into what the guest is sent and its context. The bridge trims too, to save the sending.
    pub(crate) fn trim(&self, request: Request) -> (Routed, Fields) {
        let Request { name, mut fields, mut context, .. } = request;
        if self.sees.iter().any(|class| class.is_context()) {
            for (field, value) in CONTEXT_FIELDS.iter().filter_map(|field| fields.get_key_value(*field)) {
                context.entry(field).or_insert_with(|| value.clone());
            }
        }
        if let Some(declared) = &self.fields {
            fields.retain(|field, _| declared.contains(&field.as_str()));
        }
        // Hermes puts the start of an exception's text into some reasons, as `local_processing_error(TEXT)`.
        if let Some(Value::String(reason)) = fields.get_mut("turn_exit_reason")
            && let Some(bracket) = reason.find('(').filter(|bracket| reason[..*bracket].contains("error"))
        {
            reason.truncate(bracket);
        }
        if let (Some(keys), Some(arguments)) = (&self.argument_keys, fields.get_mut("args")) {
            match arguments {
                Value::Object(arguments) => arguments.retain(|key, _| keys.contains(key)),
                other => *other = Value::Null,
            }
        }
        (Routed { export: self.export, name, fields }, context)
    }
}
