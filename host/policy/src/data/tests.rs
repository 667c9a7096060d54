use std::collections::BTreeMap;

use super::*;
use crate::testing::manifest;

const MANUAL: &str = include_str!("../../../../docs/manifest.md");

fn code(words: impl IntoIterator<Item = impl fmt::Display>) -> String {
    words.into_iter().map(|word| format!("`{word}`")).collect::<Vec<_>>().join(", ")
}

fn hook_row(spec: &HookSpec) -> String {
    let mut classes: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (class, fields) in spec.fields.iter().filter(|(class, _)| *class != DataClass::Session) {
        classes.entry(class).or_default().extend(*fields);
    }
    let classes: Vec<_> = classes.iter().map(|(class, fields)| format!("**{class}**: {}", code(fields))).collect();
    let mark = [(spec.is_per_tool, " †"), (spec.needs_newer_hermes, " ‡")]
        .iter()
        .find(|mark| mark.0)
        .map_or("", |mark| mark.1);
    let answered = spec.answer.map(|(export, effects)| format!("; `{}` with {}", export.interface(), code(effects)));
    let queued = spec.export(&Hook::default()).interface();
    format!("| `{}`{mark} | `{queued}`{} | {} |\n", spec.name, answered.unwrap_or_default(), classes.join("; "))
}

#[test]
fn the_manual_has_the_tables_of_the_code() {
    let context = |class: &DataClass| if class.is_context() { " (context)" } else { "" };
    let classes = DataClass::ALL.iter().map(|class| format!("| `{class}`{} | {} |\n", context(class), class.meaning()));
    let effects = Effect::ALL.iter().map(|effect| format!("| `{effect}` | {} |\n", effect.meaning()));
    let tables = [
        format!("| Class | The audit calls it |\n|---|---|\n{}\n", classes.collect::<String>()),
        format!("| Effect | Lets a plugin |\n|---|---|\n{}\n", effects.collect::<String>()),
        format!("| Hook | Export | Fields |\n|---|---|---|\n{}\n", HOOKS.iter().map(hook_row).collect::<String>()),
    ];
    let stale: String = tables.into_iter().filter(|table| !MANUAL.contains(table)).collect();
    assert!(stale.is_empty(), "docs/manifest.md should have:\n\n{stale}");
}

#[test]
fn no_field_is_under_two_classes() {
    for spec in HOOKS {
        let fields: Vec<_> = spec.fields.iter().flat_map(|(_, fields)| *fields).collect();
        assert_eq!(fields.iter().collect::<BTreeSet<_>>().len(), fields.len(), "{}", spec.name);
    }
}

#[test]
fn a_route_has_the_declared_fields_and_no_others() {
    let route = |lines: &str| {
        manifest(&format!("[hooks.post_tool_call]\ntools = [\"*\"]\n{lines}")).hook_route("post_tool_call").unwrap()
    };
    assert_eq!(route("").fields, [""; 0]);
    assert_eq!(route("sees = [\"status\"]").fields, ["status", "error_type", "duration_ms"]);
    assert_eq!(route("sees = [\"tool-results\"]").fields, ["tool_name", "result", "error_message"]);
    assert_eq!(manifest("sees = [\"session\"]").hook_route("post_tool_call"), None);
}

#[test]
fn only_a_hook_with_an_effect_is_awaited() {
    let route = |lines: &str| manifest(&format!("[hooks.pre_llm_call]\n{lines}")).hook_route("pre_llm_call").unwrap();
    let routes = ["", "raw = true", "may = [\"add-context\"]"].map(route).map(|route| (route.export, route.queued));
    assert_eq!(routes, [(Export::Events, true), (Export::Observer, true), (Export::ContextAdder, false)]);
}

#[test]
fn memory_methods_need_their_class_or_effect() {
    let (bare, full) = (
        manifest("[memory]"),
        manifest("[memory]\nsees = [\"user-message\", \"memory-writes\", \"subagents\"]\nmay = [\"add-context\"]"),
    );
    for method in ["system_prompt_block", "prefetch", "on_memory_write", "on_delegation"] {
        assert!(bare.memory_route(method).is_none() && full.memory_route(method).is_some(), "{method}");
    }
    assert_eq!(full.memory_route("sync_turn").unwrap().fields, ["user_content"]);
    assert_eq!(bare.memory_route("on_session_switch").unwrap().fields, ["reset"]);
}

#[test]
fn tool_patterns_match_whole_names_with_stars_alone() {
    let matches = |glob: &str, tool| tool_matches(&[glob.to_owned()], tool);
    assert!(matches("mcp__*__send", "mcp__mail__send") && matches("*", "terminal"));
    assert!(!matches("term", "terminal") && !matches("termina?", "terminal") && !tool_matches(&[], "terminal"));
}
