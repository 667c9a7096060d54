//! What a plugin sees and changes. The bridge's filters and the audit are both made from the table in this module.

mod table;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatchPattern;

pub use self::table::{HOOKS, HookSpec, MEMORY_METHODS, MemoryMethod};
use crate::manifest::{Hook, Manifest};

/// Defines an enum whose cases have a name in manifests and a meaning for people.
macro_rules! vocabulary {
    ($(#[$doc:meta])* $kind:ident { $($case:ident = $name:literal: $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
        pub enum $kind {
            $(#[doc = $meaning] #[serde(rename = $name)] $case,)*
        }

        impl $kind {
            /// Every case, in order.
            pub const ALL: &[Self] = &[$(Self::$case),*];

            /// Its name in a manifest.
            pub fn name(self) -> &'static str {
                match self { $(Self::$case => $name,)* }
            }

            /// What it means, as a phrase for the user.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$case => $meaning,)* }
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
                out.write_str(self.name())
            }
        }
    };
}

vocabulary! {
    /// A kind of data that a plugin may be sent, roughly from the most private to the least.
    DataClass {
        ModelRequests = "model-requests": "everything sent to the model",
        History = "history": "the whole conversation with its tool calls",
        Screen = "screen": "your screen",
        ModelResponses = "model-responses": "the model's raw output with its tool calls",
        UserMessage = "user-message": "your messages",
        Reply = "reply": "the agent's replies",
        ToolArgs = "tool-args": "tool arguments",
        ToolResults = "tool-results": "tool results",
        Prompts = "prompts": "questions put to you and the commands in them",
        MemoryWrites = "memory-writes": "what the agent saves to memory",
        Subagents = "subagents": "subagents' tasks and answers",
        ChatEvents = "chat-events": "names, edits and reactions in chats",
        Kanban = "kanban": "kanban tasks and their summaries",
        Errors = "errors": "the model provider's error texts",
        FileNames = "file-names": "names of files in use",
        ToolNames = "tool-names": "names of the tools and skills in use",
        Status = "status": "outcomes, timings and model names",
        Session = "session": "session ids, platform and profile",
        Chat = "chat": "which chat it is",
        Sender = "sender": "who is writing",
        TimeZone = "time-zone": "your time zone",
        WorkingFolder = "working-folder": "the working folder's path and Git remote",
        ToolSchemas = "tool-schemas": "tool descriptions",
    }
}

vocabulary! {
    /// An answer that changes what Hermes does.
    Effect {
        Block = "block": "block a tool call",
        Ask = "ask": "make Hermes ask you before a tool call",
        RewriteArgs = "rewrite-args": "rewrite a tool's arguments",
        RewriteResults = "rewrite-results": "rewrite what a tool returned",
        AddContext = "add-context": "add text to what the model reads",
        RewriteReply = "rewrite-reply": "rewrite the agent's reply",
    }
}

impl DataClass {
    /// Whether it comes through `context`, and so is valid in any `sees`.
    pub fn is_context(self) -> bool {
        use DataClass::{Chat, Sender, Session, TimeZone, ToolSchemas, WorkingFolder};
        matches!(self, Session | Chat | Sender | TimeZone | WorkingFolder | ToolSchemas)
    }
}

/// An interface of `hermes:plugin` that a component may export.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[expect(missing_docs, reason = "each is documented in the WIT")]
pub enum Export {
    Guard,
    ArgumentRewriter,
    ResultRewriter,
    TerminalRewriter,
    ReplyRewriter,
    ContextAdder,
    Events,
    Observer,
    Tools,
    Commands,
    Cli,
    Worker,
    MemoryProvider,
    ComputerProvider,
}

impl Export {
    /// Its name within `hermes:plugin`.
    pub fn interface(self) -> &'static str {
        match self {
            Self::Guard => "guard",
            Self::ArgumentRewriter => "argument-rewriter",
            Self::ResultRewriter => "result-rewriter",
            Self::TerminalRewriter => "terminal-rewriter",
            Self::ReplyRewriter => "reply-rewriter",
            Self::ContextAdder => "context-adder",
            Self::Events => "events",
            Self::Observer => "observer",
            Self::Tools => "tools",
            Self::Commands => "commands",
            Self::Cli => "cli",
            Self::Worker => "worker",
            Self::MemoryProvider => "memory-provider",
            Self::ComputerProvider => "computer-provider",
        }
    }
}

/// How one hook or provider method reaches a plugin.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Route {
    /// The export that takes it.
    pub export: Export,
    /// Whether Hermes goes on without waiting.
    pub queued: bool,
    /// The only fields that are sent.
    pub fields: Vec<&'static str>,
    /// The classes that the call may see, with the top-level ones.
    pub sees: BTreeSet<DataClass>,
}

/// Fields under their class.
type Fields = &'static [(DataClass, &'static [&'static str])];

fn visible(fields: Fields, sees: &BTreeSet<DataClass>) -> impl Iterator<Item = &'static str> {
    fields.iter().filter(|(class, _)| sees.contains(class)).flat_map(|(_, names)| names.iter().copied())
}

impl HookSpec {
    /// The table's entry for a hook.
    pub fn named(name: &str) -> Option<&'static Self> {
        HOOKS.iter().find(|spec| spec.name == name)
    }

    /// The classes of its fields, other than context.
    pub fn classes(&self) -> BTreeSet<DataClass> {
        self.fields.iter().map(|(class, _)| *class).filter(|class| !class.is_context()).collect()
    }

    /// The effects that it can have.
    pub fn effects(&self) -> &'static [Effect] {
        self.answer.map_or(&[], |(_, effects)| effects)
    }

    fn export(&self, hook: &Hook) -> Export {
        match self.answer {
            Some((export, _)) if !hook.may.is_empty() => export,
            _ if self.is_event && !hook.raw => Export::Events,
            _ => Export::Observer,
        }
    }
}

impl Manifest {
    /// How a hook is delivered, if the manifest declares it. `tool_request` counts as a hook.
    pub fn hook_route(&self, name: &str) -> Option<Route> {
        let (hook, spec) = (self.hooks.get(name)?, HookSpec::named(name)?);
        let mut sees = &self.sees | &hook.sees;
        if spec.is_per_tool && (sees.contains(&DataClass::ToolArgs) || sees.contains(&DataClass::ToolResults)) {
            sees.insert(DataClass::ToolNames);
        }
        let fields = visible(spec.fields, &sees).collect();
        Some(Route { export: spec.export(hook), queued: hook.may.is_empty(), fields, sees })
    }

    /// How a method of Hermes's `MemoryProvider` is delivered, if the manifest allows it.
    pub fn memory_route(&self, method: &str) -> Option<Route> {
        let memory = self.memory.as_ref()?;
        let spec = MEMORY_METHODS.iter().find(|spec| spec.name == method)?;
        let sees = &self.sees | &memory.sees;
        let allowed = spec.needs_effect.is_none_or(|effect| memory.may.contains(&effect))
            && spec.needs_class.is_none_or(|class| sees.contains(&class));
        let fields = visible(spec.fields, &sees).chain(spec.always.iter().copied()).collect();
        allowed.then_some(Route { export: Export::MemoryProvider, queued: spec.queued, fields, sees })
    }

    /// The exports that the host will call, each with a manifest key that needs it.
    pub fn needed_exports(&self) -> Vec<(Export, String)> {
        let hooks = self.hooks.keys().filter_map(|name| Some((self.hook_route(name)?.export, format!("hooks.{name}"))));
        let others = [
            (Export::Tools, "tools", !self.tools.is_empty()),
            (Export::Commands, "commands", !self.commands.is_empty()),
            (Export::Cli, "cli", !self.cli.is_empty()),
            (Export::Worker, "tasks", !self.tasks.is_empty()),
            (Export::MemoryProvider, "memory", self.memory.is_some()),
            (Export::ComputerProvider, "computer_use", self.computer_use.is_some()),
        ];
        hooks.chain(others.into_iter().filter(|entry| entry.2).map(|(export, key, _)| (export, key.into()))).collect()
    }
}

/// Whether any of the patterns, in which `*` stands for any text, matches the whole of a tool's name.
pub fn tool_matches(globs: &[String], tool: &str) -> bool {
    // The library needs a one-character wildcard too, so it gets a character that no pattern holds.
    globs.iter().any(|glob| glob == tool || WildMatchPattern::<'*', '\0'>::new(glob).matches(tool))
}
