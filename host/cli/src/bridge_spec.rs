//! `bridge.json`: all that the bridge needs to register a plugin and trim its calls, worked out from the manifest.

use std::collections::BTreeSet;

use hermes_wasm_policy::data::{DataClass, Export, MEMORY_METHODS, Route};
use hermes_wasm_policy::manifest::{FileGrant, Hook, Manifest, TaskStart, ToolFilter};
use hermes_wasm_policy::package::Package;
use hermes_wasm_runtime::{failed_guard_answer, limits};
use serde_json::{Map, Value, json};

const REQUEST_MIDDLEWARE: &str = "tool_request";
const HUMAN_INPUT_SUBSTITUTES: [(&str, [&str; 2]); 2] = [
    ("on_human_input_request", ["pre_approval_request", "pre_tool_call"]),
    ("on_human_input_resolved", ["post_approval_response", "post_tool_call"]),
];

/// What the bridge registers on a Hermes that has every hook.
pub struct Registrations {
    pub hooks: Vec<String>,
    pub middleware: Vec<String>,
}

pub fn registrations(manifest: &Manifest) -> Registrations {
    let declared = manifest.hooks.keys().map(String::as_str).filter(|name| *name != REQUEST_MIDDLEWARE);
    let hooks: BTreeSet<_> = declared.chain(turn_hooks(manifest).iter().copied()).collect();
    let middleware = manifest.hooks.contains_key(REQUEST_MIDDLEWARE).then_some(REQUEST_MIDDLEWARE).into_iter();
    Registrations {
        hooks: hooks.into_iter().map(Into::into).collect(),
        middleware: middleware.map(Into::into).collect(),
    }
}

pub fn render(package: &Package) -> String {
    let manifest = &package.manifest;
    let hooks = manifest.hooks.iter().filter_map(|(name, hook)| Some((name.clone(), hook_spec(manifest, name, hook)?)));
    let methods = MEMORY_METHODS
        .iter()
        .filter_map(|method| Some((method.name.into(), route_spec(&manifest.memory_route(method.name)?))));
    let skills: Map<_, _> =
        manifest.skills.iter().map(|(name, skill)| (name.clone(), json!(skill.description))).collect();
    let spec = json!({
        "name": manifest.name,
        "sha256": package.sha256,
        "sees": manifest.sees,
        "hooks": hooks.collect::<Map<_, _>>(),
        "turn_hooks": turn_hooks(manifest),
        "failed_guard": is_guard(manifest).then(|| failed_guard_answer(manifest, "{cause}")),
        "tools": manifest.tools,
        "commands": manifest.commands,
        "cli": manifest.cli,
        "skills": skills,
        "memory": manifest.memory.as_ref().map(|_| methods.collect::<Map<_, _>>()),
        "computer_use": manifest.computer_use,
        "mcp": manifest.mcp,
        "settings": manifest.settings,
        "secrets": manifest.secrets,
        "variables": manifest.variable_names(),
        "reads_settings_file": manifest.reads_settings_file(),
        "has_folders": manifest.files.values().any(|grant| matches!(grant, FileGrant::Folder { .. })),
        "has_markers": manifest.files.values().any(|grant| matches!(grant, FileGrant::Marker { .. })),
        "has_network": !manifest.network.is_empty(),
        "injects": manifest.inject.is_some(),
        "task_starts": manifest.tasks.values().filter_map(|task| task.start).collect::<Vec<_>>(),
        "deadlines": {
            "hook": limits::HOOK_DEADLINE.as_secs(),
            "memory": limits::HOOK_DEADLINE.as_secs(),
            "tool": limits::TOOL_DEADLINE.as_secs(),
            "command": limits::TOOL_DEADLINE.as_secs(),
            "cli": limits::TOOL_DEADLINE.as_secs(),
            "computer": limits::COMPUTER_DEADLINE.as_secs(),
            "finish": limits::FLUSH_DEADLINE.as_secs(),
        },
    });
    format!("{spec:#}\n")
}

fn route_spec(route: &Route) -> Value {
    let context: Vec<_> = route.sees.iter().filter(|class| class.is_context()).collect();
    json!({"fields": route.fields, "sees": context, "queued": route.queued})
}

fn hook_spec(manifest: &Manifest, name: &str, hook: &Hook) -> Option<Value> {
    let mut spec = route_spec(&manifest.hook_route(name)?);
    spec["arguments"] = json!(hook.arguments);
    spec["substitutes"] = json!(HUMAN_INPUT_SUBSTITUTES.iter().find(|(hook, _)| *hook == name).map(|(_, hooks)| hooks));
    match &hook.tools {
        Some(ToolFilter::Globs(globs)) => spec["tools"] = json!(globs),
        Some(ToolFilter::Setting { setting }) => spec["tools_setting"] = json!(setting),
        None => {}
    }
    Some(spec)
}

pub fn is_guard(manifest: &Manifest) -> bool {
    manifest.hook_route("pre_tool_call").is_some_and(|route| route.export == Export::Guard)
}

/// The hooks from which the bridge itself learns of turns. None of their data leaves Hermes.
fn turn_hooks(manifest: &Manifest) -> &'static [&'static str] {
    let providers = manifest.memory.iter().chain(&manifest.computer_use).map(|provider| &provider.sees);
    let mut seen = manifest.hooks.values().map(|hook| &hook.sees).chain(providers).chain([&manifest.sees]).flatten();
    let starts_in_sessions = manifest.tasks.values().any(|task| task.start == Some(TaskStart::Session));
    if manifest.inject.is_some() {
        &[
            "pre_llm_call",
            "post_api_request",
            "api_request_error",
            "on_session_end",
            "on_session_reset",
            "agent_loop_stopped",
        ]
    } else if starts_in_sessions || seen.any(|class| matches!(class, DataClass::Session | DataClass::Chat)) {
        &["pre_llm_call"]
    } else {
        &[]
    }
}
