//! A manifest as a list of single permissions.

use std::collections::BTreeSet;

use crate::data::{DataClass, Effect};
use crate::manifest::{FileGrant, Hook, Manifest, Mcp, Source, TaskStart, ToolFilter};
use crate::package::sha256;

/// One thing that a plugin may do.
pub(super) struct Permission {
    /// Everything about it that must be equal for another to cover it.
    pub scope: String,
    /// The rest, in which `*` stands for any text.
    pub pattern: String,
    /// How to say it. One that merely follows from others covers like them, and is never reported.
    pub text: Option<String>,
}

struct List<'a> {
    manifest: &'a Manifest,
    permissions: Vec<Permission>,
}

pub(super) fn permissions(manifest: &Manifest) -> Vec<Permission> {
    // Taken apart in full, so that a new field does not compile until it has been thought about here.
    let Manifest {
        format: _,
        version: _,
        description: _,
        author: _,
        requires_hermes: _,
        name,
        sees,
        hooks,
        tools,
        commands,
        cli,
        skills,
        settings,
        secrets,
        network: _,
        files,
        tasks,
        state,
        inject,
        memory,
        computer_use,
        mcp,
    } = manifest;
    let mut list = List { manifest, permissions: Vec::new() };
    list.add(format!("have the settings and data of the plugin {name}"));
    sees.iter().for_each(|class| list.add(format!("see {} in every call", class.meaning())));
    hooks.iter().for_each(|(name, hook)| list.hook(name, hook));
    for (role, provider) in [("memory", memory), ("computer-use", computer_use)] {
        let Some(provider) = provider else { continue };
        list.add(format!("be the {role} provider"));
        let sight = |class: &DataClass| format!("see {} as the {role} provider", class.meaning());
        provider.sees.iter().for_each(|class| list.add(sight(class)));
        sees.iter().for_each(|class| list.imply(sight(class)));
        provider.may.iter().for_each(|effect| list.add(format!("{} as the {role} provider", effect.meaning())));
    }
    list.network();
    for (name, secret) in secrets.iter().filter(|(_, secret)| secret.read) {
        list.add(format!("read the secret {name}"));
        secret.file_key.iter().for_each(|key| list.add(format!("read {key} from {}.json", manifest.name)));
    }
    for setting in settings.values() {
        setting.variable.iter().for_each(|variable| list.add(format!("read the variable {variable}")));
        setting.file_key.iter().for_each(|key| list.add(format!("read {key} from {name}.json")));
        setting
            .default_from
            .iter()
            .for_each(|installer| list.add(format!("learn the URL of your {installer:?} index")));
    }
    for grant in files.values() {
        let target = grant.phrase(|source| list.source(source));
        if matches!(grant, FileGrant::Folder { writable: true, .. }) {
            list.add(format!("write in {target}"));
        }
        list.add(format!("read {target}"));
    }
    mcp.iter().for_each(|mcp| list.mcp(mcp));
    for (name, tool) in tools {
        list.add(format!("offer the model the tool {name}"));
        if tool.approval {
            list.add(format!("ask for your approval during {name}"));
        }
    }
    commands.keys().for_each(|name| list.add(format!("answer /{name}")));
    for (name, command) in cli {
        // Dropping an alias widens too: what the user types after it, perhaps a secret, then goes to the plugin.
        let aliases: Vec<_> =
            command.aliases.iter().map(|(alias, host)| format!("{alias} = {}", host.name())).collect();
        let except =
            if aliases.is_empty() { String::new() } else { format!(", with the aliases {}", aliases.join(", ")) };
        list.add(format!("answer hermes {name}{except}"));
    }
    for (name, skill) in skills {
        let digest = sha256(format!("{:?}", (&skill.description, &skill.text)).as_bytes());
        let text = format!("instruct the agent with the skill {name} (text {})", &digest[..8]);
        list.push(format!("skill {name}"), digest, Some(text));
    }
    for (name, task) in tasks {
        list.add(format!("run the background task {name}"));
        if task.start.is_some() {
            list.add(format!("start {name} by itself in the gateway"));
        }
        if task.start == Some(TaskStart::Session) {
            list.add(format!("start {name} by itself in interactive sessions"));
        }
    }
    state.iter().for_each(|_| list.add("keep its own data".into()));
    inject.iter().for_each(|_| list.add("start turns in your chats".into()));
    list.permissions
}

impl List<'_> {
    fn push(&mut self, scope: String, pattern: String, text: Option<String>) {
        self.permissions.push(Permission { scope, pattern, text });
    }

    /// A permission that its text describes in full.
    fn add(&mut self, text: String) {
        self.push(text.clone(), String::new(), Some(text));
    }

    fn imply(&mut self, text: String) {
        self.push(text, String::new(), None);
    }

    /// Names a setting with all that the author decides about its value, since a change in any of it moves the rule.
    fn setting(&self, name: &str) -> String {
        let Some(setting) = self.manifest.settings.get(name) else { return format!("setting {name}") };
        let parts = [
            Some(format!("{:?}", setting.kind).to_lowercase()),
            setting.default.as_ref().map(|default| format!("default {default}")),
            setting.default_from.map(|installer| format!("default from {installer:?}")),
            setting.choices.as_ref().map(|choices| format!("choices {choices:?}")),
            setting.variable.as_ref().map(|variable| format!("or ${variable}")),
            setting.file_key.as_ref().map(|key| format!("or file key {key}")),
        ];
        format!("setting {name} ({})", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))
    }

    fn secret(&self, name: &str) -> String {
        let file_key = self.manifest.secrets.get(name).and_then(|secret| secret.file_key.as_ref());
        format!("secret {name}{}", file_key.map(|key| format!(" (or file key {key})")).unwrap_or_default())
    }

    fn source(&self, source: &Source) -> String {
        match source {
            Source::Literal(text) => format!("{text:?}"),
            Source::Setting { setting } => self.setting(setting),
            Source::Secret { secret } => self.secret(secret),
        }
    }

    fn hook(&mut self, name: &str, hook: &Hook) {
        let Hook { tools, arguments, sees, may, rewrites, raw: _, why: _ } = hook;
        // Each is a pattern and its wording.
        let targets = match tools {
            None => vec![(String::new(), String::new())],
            Some(ToolFilter::Globs(globs)) => {
                let words = |glob: &str| if glob == "*" { " for all tools".to_owned() } else { format!(" for {glob}") };
                globs.iter().map(|glob| (glob.clone(), words(glob))).collect()
            }
            Some(ToolFilter::Setting { setting }) => {
                let setting = self.setting(setting);
                vec![(opaque(&setting), format!(" for the tools in {setting}"))]
            }
        };
        let implied = self.manifest.hook_route(name).map(|route| &route.sees - sees).unwrap_or_default();
        let keys = |keys: &Option<BTreeSet<String>>| match keys {
            None => vec![("*".to_owned(), String::new())],
            Some(keys) => keys.iter().map(|key| (key.clone(), format!(" ({key})"))).collect(),
        };
        let (seen_keys, rewritten_keys, no_keys) = (keys(arguments), keys(rewrites), keys(&None));
        for (tools, wording) in &targets {
            let mut grant = |action: String, keys: &[(String, String)], is_reported: bool| {
                for (key, only) in keys {
                    let text = is_reported.then(|| format!("{action}{only} in {name}{wording}"));
                    // No tool's name holds the separator, so neither half can match into the other.
                    self.push(format!("{name}: {action}"), format!("{tools}\n{key}"), text);
                }
            };
            grant("be called".into(), &no_keys, true);
            for class in sees.union(&implied) {
                let keys = if *class == DataClass::ToolArgs { &seen_keys } else { &no_keys };
                grant(format!("see {}", class.meaning()), keys, sees.contains(class));
            }
            for effect in may {
                grant(
                    effect.meaning().into(),
                    if *effect == Effect::RewriteArgs { &rewritten_keys } else { &no_keys },
                    true,
                );
            }
        }
    }

    fn network(&mut self) {
        for rule in &self.manifest.network {
            let mut targets = vec![format!("to {}", self.source(&rule.url))];
            if let Some(credential) = &rule.credential {
                let (url, place) = (targets[0].clone(), credential.place.phrase());
                targets
                    .extend(credential.secrets.iter().map(|name| format!("{url} with {} {place}", self.secret(name))));
            }
            for route in &rule.allow {
                for target in &targets {
                    self.push(target.clone(), route.clone(), Some(format!("send {route} {target}")));
                }
            }
        }
    }

    fn mcp(&mut self, mcp: &Mcp) {
        let Mcp { server, read_tools, action_tools, env, probe, why: _ } = mcp;
        // One permission for all variables, since dropping one can switch a safeguard off.
        self.add(format!("start your MCP server {server} with the variables {env:?}"));
        let on_input = |tool: &String| format!("call {tool} on {server} for an approved input");
        for tool in read_tools {
            self.add(format!("call {tool} on {server} without asking"));
            self.imply(on_input(tool));
        }
        action_tools.iter().for_each(|tool| self.add(on_input(tool)));
        probe.iter().for_each(|probe| self.add(format!("run the command of {server} with {probe:?}")));
    }
}

/// A pattern that stands for unknown tool names. It shares no character with any, so only `*` or itself covers it.
fn opaque(text: &str) -> String {
    text.bytes().map(|byte| char::from_u32(0x2800 + u32::from(byte)).unwrap_or_default()).collect()
}
