//! One line for each power that the manifest grants.

use std::collections::BTreeSet;

use super::{Fact, Subject, Topic, join};
use crate::data::{DataClass, Effect};
use crate::manifest::{Hook, HostCommand, Installer, Setting, TaskStart, ToolFilter};

pub(super) fn list(subject: &Subject, proxies: &[String]) -> Vec<Fact> {
    let topics = [
        (Topic::Sees, sees(subject)),
        (Topic::May, may(subject)),
        (Topic::Network, subject.network_facts(proxies)),
        (Topic::Secrets, subject.secret_facts()),
        (Topic::Files, subject.file_facts()),
        (Topic::Mcp, mcp(subject)),
        (Topic::Adds, adds(subject)),
        (Topic::Runs, runs(subject)),
        (
            Topic::Keeps,
            subject.manifest.state.iter().map(|_| "its own data, apart from other plugins'".into()).collect(),
        ),
        (Topic::Settings, settings(subject)),
    ];
    topics.into_iter().flat_map(|(topic, texts)| texts.into_iter().map(move |text| Fact { topic, text })).collect()
}

/// Some data that the plugin is sent, and the calls that bring it.
pub(super) struct Sight {
    /// None where it learns only that something happened.
    pub class: Option<DataClass>,
    pub phrase: String,
    pub places: Vec<String>,
}

impl Subject<'_> {
    /// Everything that hooks and providers are sent, the most private first.
    pub(super) fn sights(&self) -> Vec<Sight> {
        let mut sights: Vec<Sight> = Vec::new();
        let mut add = |class, phrase: String, place: &str| match sights.iter_mut().find(|sight| sight.phrase == phrase)
        {
            Some(sight) => sight.places.push(place.to_owned()),
            None => sights.push(Sight { class, phrase, places: vec![place.to_owned()] }),
        };
        let manifest = self.manifest;
        for (name, hook) in &manifest.hooks {
            let calls = self.calls(name, hook);
            for &class in hook.sees.difference(&manifest.sees) {
                add(Some(class), hook_phrase(class, name, hook, calls.as_deref()), name);
            }
            let names_calls = [DataClass::ToolArgs, DataClass::ToolResults, DataClass::ToolNames];
            match calls {
                Some(calls) if !names_calls.iter().any(|class| hook.sees.contains(class)) => {
                    add(None, format!("that {calls} happen"), name);
                }
                None if hook.sees.is_subset(&manifest.sees) => add(None, "only that the hook fired".into(), name),
                _ => {}
            }
        }
        for (place, provider) in
            [("memory provider", &manifest.memory), ("computer-use provider", &manifest.computer_use)]
        {
            for &class in provider.iter().flat_map(|provider| provider.sees.difference(&manifest.sees)) {
                let is_input = class == DataClass::ToolArgs;
                add(
                    Some(class),
                    if is_input { "what the agent clicks and types" } else { class.meaning() }.into(),
                    place,
                );
            }
        }
        for &class in &manifest.sees {
            add(Some(class), class.meaning().into(), EVERY_CALL);
        }
        sights.sort_by_key(|sight| (sight.class.is_none(), sight.class));
        sights
    }

    /// The tool calls that a hook gets, such as `terminal calls`.
    pub(super) fn calls(&self, name: &str, hook: &Hook) -> Option<String> {
        let Some(filter) = &hook.tools else {
            return (name == "transform_terminal_output").then(|| "terminal commands".to_owned());
        };
        let globs = self.manifest.tool_globs(hook, self.config);
        let calls = match globs.as_slice() {
            [] => "no tool calls".to_owned(),
            globs if globs.iter().any(|glob| glob == "*") => "all tool calls".to_owned(),
            globs => format!("{} calls", join(globs, "and")),
        };
        Some(match filter {
            ToolFilter::Globs(_) => calls,
            ToolFilter::Setting { setting } => format!("{calls} (setting {setting})"),
        })
    }
}

const EVERY_CALL: &str = "every call";

fn hook_phrase(class: DataClass, name: &str, hook: &Hook, calls: Option<&str>) -> String {
    match (class, calls) {
        (DataClass::ToolArgs, Some(calls)) if name == "transform_terminal_output" => calls.to_owned(),
        (DataClass::ToolArgs, Some(calls)) => format!("{} of {calls}", arguments(hook.arguments.as_ref())),
        (DataClass::ToolResults, Some(calls)) => format!("the results of {calls}"),
        (DataClass::ToolNames, Some(calls)) => format!("the tool's name in {calls}"),
        _ => class.meaning().to_owned(),
    }
}

fn arguments(keys: Option<&BTreeSet<String>>) -> String {
    match keys {
        None => "the arguments".to_owned(),
        Some(keys) => format!("the {} argument{}", join(keys, "and"), if keys.len() == 1 { "" } else { "s" }),
    }
}

fn sees(subject: &Subject) -> Vec<String> {
    let (everywhere, sights): (Vec<_>, Vec<_>) =
        subject.sights().into_iter().partition(|sight| sight.places == [EVERY_CALL]);
    let mut lines: Vec<_> =
        sights.iter().map(|sight| format!("{} [{}]", sight.phrase, sight.places.join(", "))).collect();
    if !everywhere.is_empty() {
        lines.push(format!("{} [{EVERY_CALL}]", join(everywhere.iter().map(|sight| &sight.phrase), "and")));
    }
    lines
}

fn may(subject: &Subject) -> Vec<String> {
    let manifest = subject.manifest;
    let mut lines = Vec::new();
    for (name, hook) in manifest.hooks.iter().filter(|(_, hook)| !hook.may.is_empty()) {
        let calls = subject.calls(name, hook).unwrap_or_default();
        let verbs = hook.may.iter().map(|effect| match effect {
            Effect::Block => "block".to_owned(),
            Effect::Ask => "ask you about".to_owned(),
            Effect::RewriteArgs => format!("rewrite {} of", arguments(hook.rewrites.as_ref())),
            Effect::RewriteResults => "rewrite the results of".to_owned(),
            Effect::AddContext | Effect::RewriteReply => effect.meaning().to_owned(),
        });
        lines.push(format!("{} {calls}", verbs.collect::<Vec<_>>().join(" or ")).trim_end().to_owned());
    }
    if let Some(memory) = &manifest.memory {
        let effects: String = memory.may.iter().map(|effect| format!(", and {}", effect.meaning())).collect();
        lines.push(format!("be the memory provider if you choose it{effects}"));
    }
    if manifest.computer_use.is_some() {
        lines.push("be the computer-use provider if you choose it".into());
    }
    let asking: Vec<_> = manifest.tools.iter().filter(|(_, tool)| tool.approval).map(|(name, _)| name).collect();
    if !asking.is_empty() {
        lines.push(format!("ask for your approval during {}", join(asking, "or")));
    }
    if manifest.inject.is_some() {
        let switch = if subject.config.allow_injection { "on" } else { "off" };
        lines.push(format!("start turns in your chats, if allow_gateway_injection is on (it is {switch})"));
    }
    lines
}

fn mcp(subject: &Subject) -> Vec<String> {
    let Some(mcp) = &subject.manifest.mcp else { return Vec::new() };
    let env: Vec<_> = mcp.env.iter().map(|(name, value)| format!("{name}={value:?}")).collect();
    let with_env = if env.is_empty() { String::new() } else { format!(", with {}", env.join(" ")) };
    let mut lines = vec![format!("starts your server {} for each session{with_env}", mcp.server)];
    for (when, tools) in [("without asking", &mcp.read_tools), ("once for each approved input", &mcp.action_tools)] {
        if !tools.is_empty() {
            lines.push(format!("calls {when}: {}", join(tools, "or")));
        }
    }
    lines.extend(mcp.probe.iter().map(|probe| format!("in doctor, runs the server's command with {probe:?}")));
    lines
}

fn adds(subject: &Subject) -> Vec<String> {
    let manifest = subject.manifest;
    let tools = named("tool", manifest.tools.keys()).into_iter();
    let commands = manifest.commands.keys().map(|name| format!("/{name}"));
    let cli = manifest.cli.keys().map(|name| format!("hermes {name}"));
    let skills = named("skill", manifest.skills.keys());
    let names: Vec<_> = tools.chain(commands).chain(cli).chain(skills).collect();
    let aliases = manifest.cli.iter().filter(|(_, command)| !command.aliases.is_empty()).map(|(name, command)| {
        let pairs: Vec<_> = command.aliases.iter().map(|(alias, host)| format!("{alias} = {}", host.name())).collect();
        format!("under hermes {name}, these run hermes-wasm's own commands: {}", pairs.join(", "))
    });
    (!names.is_empty()).then(|| names.join("; ")).into_iter().chain(aliases).collect()
}

fn runs(subject: &Subject) -> Vec<String> {
    let starts = [
        (Some(TaskStart::Session), "by itself in the gateway and in interactive sessions"),
        (Some(TaskStart::Gateway), "by itself while the gateway runs"),
        (None, "when the plugin asks"),
    ];
    let line = |(start, when)| {
        let names = subject.manifest.tasks.iter().filter(|(_, task)| task.start == start).map(|(name, _)| name);
        Some(format!("in the background, {when}: {}", named("task", names)?))
    };
    starts.into_iter().filter_map(line).collect()
}

/// `tool a` or `tools a, b`, if there are any.
fn named<'a>(noun: &str, names: impl Iterator<Item = &'a String>) -> Option<String> {
    let names: Vec<_> = names.map(String::as_str).collect();
    (!names.is_empty()).then(|| format!("{noun}{} {}", if names.len() == 1 { "" } else { "s" }, names.join(", ")))
}

fn settings(subject: &Subject) -> Vec<String> {
    let entry = |(name, setting): (&String, &Setting)| {
        let installer = setting.default_from.map(|installer| match installer {
            Installer::Npm => "npm's registry".to_owned(),
            Installer::Python => "pip's or uv's index".to_owned(),
        });
        let sources = [setting.variable.as_ref().map(|variable| format!("${variable}")), installer];
        let sources: Vec<_> = sources.into_iter().flatten().collect();
        if sources.is_empty() { name.clone() } else { format!("{name} (or {})", sources.join(", or ")) }
    };
    let entries: Vec<_> = subject.manifest.settings.iter().map(entry).collect();
    (!entries.is_empty()).then(|| entries.join(", ")).into_iter().collect()
}

impl HostCommand {
    /// The `hermes-wasm` subcommand.
    pub fn name(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::Enable => "enable",
            Self::Update => "update",
        }
    }
}
