use proptest::prelude::*;
use serde_json::{Value, json};
use url::Url;

use super::*;
use crate::data::{DataClass, tool_matches};
use crate::network::Allowlist;
use crate::testing::{EVERYTHING, config, grants_nothing, manifest, one_change_each, seeded};

fn between(old: &str, new: &str) -> Diff {
    Diff::between(&manifest(old), &manifest(new))
}

#[track_caller]
fn assert_narrows(wide: &str, from: &str, to: &str) {
    let narrow = wide.replace(from, to);
    assert_eq!(between(wide, &narrow).added, [""; 0]);
    assert!(between(&narrow, wide).widens());
}

#[test]
fn narrowing_is_no_widening_and_its_reverse_is() {
    let guard = "[hooks.tool_request]\ntools = ['mcp__*']\nsees = ['tool-args']\nmay = ['rewrite-args']\n#";
    assert_narrows(guard, "mcp__*", "mcp__mail__*");
    assert_narrows(guard, "#", "arguments = ['to']");
    assert_narrows(guard, "#", "rewrites = ['to']");
    assert_narrows(guard, "tool-args", "tool-names");
    assert_narrows("[[network]]\nurl = 'https://a.test'\nallow = ['GET /*']", "/*", "/v1/*");
    assert_narrows("[tasks.a]\nstart = 'session'", "session", "gateway");
    assert_narrows(
        "sees = ['chat']\n[hooks.pre_llm_call]",
        "sees = ['chat']\n[hooks.pre_llm_call]",
        "[hooks.pre_llm_call]\nsees = ['chat']",
    );
    assert_narrows(
        "[computer_use]\nsees = ['screen', 'tool-args']\n[mcp]\nserver = 's'\nread_tools = ['a']",
        "read_",
        "action_",
    );
}

#[test]
fn dropping_an_alias_or_an_mcp_variable_widens() {
    let cli = "[cli.a]\ndescription = 'x'\n";
    assert!(between(&format!("{cli}aliases = {{ set = 'config' }}"), cli).widens());
    let mcp = "[computer_use]\nsees = ['screen', 'tool-args']\n[mcp]\nserver = 's'\n";
    assert!(between(&format!("{mcp}env = {{ HERMES_SAFE = '1' }}"), mcp).widens());
}

#[test]
fn every_value_that_grants_something_shows_in_the_diff_and_no_other_does() {
    let whole = Manifest::parse(EVERYTHING).unwrap();
    for (pointer, changed) in one_change_each() {
        let is_claim =
            ["why", "version", "author", "requires_hermes", "optional"].contains(&pointer.rsplit('/').next().unwrap());
        let is_harmless = is_claim || grants_nothing(&pointer);
        assert_eq!(Diff::between(&whole, &changed).is_empty(), is_harmless, "{pointer}");
    }
}

/// The lines of a manifest, each with its alternatives.
const LINES: &[&[&str]] = &[
    &["", "sees = ['session']"],
    &["[hooks.tool_request]", "[hooks.pre_tool_call]"],
    &[
        "tools = ['terminal']",
        "tools = ['*']",
        "tools = ['t*']",
        "tools = ['*l', 'patch']",
        "tools = { setting = 'tools' }",
    ],
    &["", "sees = ['tool-names', 'session']", "sees = ['tool-args']", "sees = ['tool-args']\narguments = ['command']"],
    &["[settings.tools]\ntype = 'list'"],
    &["", "default = ['terminal']", "default = ['*']", "default = ['patch']\nchoices = ['patch']"],
    &["[settings.server]"],
    &["type = 'url'", "type = 'urls'"],
    &["", "default = 'https://a.test'", "default = 'https://b.test'"],
    &["", "variable = 'SERVER'"],
    &["[secrets.KEY]\n[[network]]"],
    &["url = 'https://a.test'", "url = 'https://a.test/v1'", "url = 'http://a.test'", "url = { setting = 'server' }"],
    &[
        "allow = []",
        "allow = ['GET /*']",
        "allow = ['GET /v1/*']",
        "allow = ['GET /*/x', 'POST /v1/x']",
        "allow = ['GET /v1/x']",
    ],
    &["", "credential = { secrets = ['KEY'], place = { kind = 'basic', user = 'me' } }"],
    &[
        "",
        "[[network]]\nurl = 'https://*.a.test'\nallow = ['GET /*']",
        "[[network]]\nurl = 'https://x.a.test'\nallow = ['GET /v1/x']",
    ],
];

/// What the host would really let a manifest do, found by asking the code that enforces it.
fn behaviour(manifest: &Manifest, inputs: &Value) -> BTreeSet<String> {
    let config = config(manifest, inputs.clone());
    let mut seen = BTreeSet::new();
    for (name, hook) in &manifest.hooks {
        let route = manifest.hook_route(name).unwrap();
        for tool in ["terminal", "todo", "patch", "mail"]
            .into_iter()
            .filter(|tool| tool_matches(&manifest.tool_globs(hook, &config), tool))
        {
            let is_sent = |key: &&str| {
                route.sees.contains(&DataClass::ToolArgs)
                    && hook.arguments.as_ref().is_none_or(|keys| keys.contains(*key))
            };
            let sent =
                ["command", "path"].into_iter().filter(is_sent).chain(route.fields.iter().copied()).chain(["the call"]);
            seen.extend(sent.map(|field| format!("{name} {tool} {field}")));
        }
    }
    let allowlist = Allowlist::new(manifest, &config);
    for origin in ["https://a.test", "http://a.test", "https://b.test", "https://x.a.test", "https://y.a.test"] {
        for (method, path) in
            [("GET", "/"), ("GET", "/v1/x"), ("GET", "/v1/y"), ("GET", "/v2/x"), ("POST", "/v1/x"), ("GET", "/v1/v1/x")]
        {
            if let Ok(permit) = allowlist.check(method, &Url::parse(&format!("{origin}{path}")).unwrap()) {
                seen.insert(format!("{method} {origin}{path}"));
                seen.extend(permit.credential.map(|_| format!("{method} {origin}{path} with the key")));
            }
        }
    }
    seen
}

proptest! {
    #![proptest_config(seeded(600))]

    #[test]
    fn a_widening_is_never_called_harmless(
        picks in prop::collection::vec(0..60usize, LINES.len()),
        changes in prop::collection::vec((0..LINES.len(), 0..60usize), 1..3),
        stored in prop::sample::select(vec![json!({}), json!({"tools": ["mail"], "server": ["https://b.test"]})]),
    ) {
        let build = |picks: &[usize]| manifest(&LINES.iter().zip(picks).map(|(line, pick)| line[pick % line.len()]).collect::<Vec<_>>().join("\n"));
        let mut changed = picks.clone();
        changes.iter().for_each(|&(line, pick)| changed[line] = pick);
        let (old, new) = (build(&picks), build(&changed));
        if !Diff::between(&old, &new).widens() {
            let inputs = json!({"stored": stored, "variables": {"KEY": "invented-key", "SERVER": "https://y.a.test"}});
            prop_assert_eq!(&behaviour(&new, &inputs) - &behaviour(&old, &inputs), BTreeSet::new());
        }
    }
}
