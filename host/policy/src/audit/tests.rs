use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use serde_json::{Value, json};
use url::Url;

use super::*;
use crate::data::tool_matches;
use crate::network::Allowlist;
use crate::testing::{EVERYTHING, config, grants_nothing, leaves, manifest, one_change_each, seeded};

const RULE: &str = "[[network]]\nurl = 'https://a.test'\nallow = ['GET /']\n";
const HTTP: &str = "wasi:http/outgoing-handler@0.2.6";

fn audit_with(manifest: Manifest, interfaces: Interfaces, inputs: Value) -> Audit {
    let config = config(&manifest, inputs);
    Audit::new(
        &Package { manifest, manifest_text: String::new(), sha256: String::new() },
        interfaces,
        &config,
        Vec::new(),
    )
}

/// Code that has the exports which the manifest needs, these imports, and those of Rust's standard library.
fn code(manifest: &Manifest, imports: &[&str]) -> Interfaces {
    let standard = ["wasi:cli/environment@0.2.6", "wasi:filesystem/preopens@0.2.6", "wasi:random/random@0.2.6"];
    Interfaces {
        imports: imports.iter().chain(&standard).map(|name| name.to_string()).collect(),
        exports: manifest
            .needed_exports()
            .iter()
            .map(|(export, _)| format!("hermes:plugin/{}@0.1.0", export.interface()))
            .collect(),
        interpreter: None,
    }
}

fn audit(lines: &str, imports: &[&str]) -> Audit {
    let manifest = manifest(lines);
    let interfaces = code(&manifest, imports);
    audit_with(manifest, interfaces, json!({}))
}

fn codes(audit: &Audit) -> Vec<&str> {
    audit.findings.iter().chain(&audit.warnings).map(|remark| remark.code).collect()
}

#[test]
fn the_sample_manifest_sets_every_key() {
    let whole = serde_json::to_value(Manifest::parse(EVERYTHING).unwrap()).unwrap();
    let mut is_set = BTreeMap::new();
    for (pointer, leaf) in leaves(String::new(), &whole) {
        let parts: Vec<_> = pointer.split('/').collect();
        let table = if matches!(parts[1], "computer_use") { "memory" } else { parts[1] };
        let is_default = [json!(null), json!(false), json!([]), json!({})].contains(leaf);
        let is_named = parts.len() > 3 && !matches!(table, "memory" | "mcp");
        *is_set
            .entry((table.to_owned(), parts.get(if is_named { 3 } else { 2 }).map(|key| key.to_string())))
            .or_default() |= !is_default;
    }
    assert_eq!(is_set.into_iter().filter(|(_, is_set): &(_, bool)| !is_set).collect::<Vec<_>>(), []);
}

#[test]
fn every_value_that_grants_something_shows_in_the_audit() {
    let inputs = json!({"variables": {"HOOK_URL": "https://hook.test/x"}});
    let shown = |manifest| audit_with(manifest, Interfaces::default(), inputs.clone());
    let before = shown(Manifest::parse(EVERYTHING).unwrap());
    for (pointer, changed) in one_change_each() {
        let after = shown(changed);
        let is_wording = grants_nothing(&pointer) || pointer.starts_with("/skills/") || pointer.contains("/choices/");
        // A setting's type shows only in the values that it lets through.
        if is_wording || pointer.ends_with("/type") {
            continue;
        }
        let is_shown = match pointer.rsplit('/').next().unwrap() {
            "why" | "author" => after.claims != before.claims && after.facts == before.facts,
            "version" => after.version != before.version,
            "requires_hermes" => after.notes != before.notes,
            _ => after.facts != before.facts,
        };
        assert!(is_shown, "{pointer}");
    }
}

#[test]
fn every_table_shows_in_the_facts() {
    let whole = serde_json::to_value(Manifest::parse(EVERYTHING).unwrap()).unwrap();
    let facts = |value: &Value| {
        audit_with(serde_json::from_value(value.clone()).unwrap(), Interfaces::default(), json!({})).facts
    };
    let tables = whole.as_object().unwrap().iter().filter(|(_, value)| value.is_object() || value.is_array());
    for (key, _) in tables {
        let mut without = whole.clone();
        without.as_object_mut().unwrap().remove(key);
        assert_ne!(facts(&without), facts(&whole), "{key}");
    }
}

#[test]
fn an_import_needs_its_grant_and_a_grant_its_import() {
    let pairs = [
        (RULE, HTTP),
        ("[state]", "hermes:plugin/plugin-state@0.1.0"),
        ("[inject]", "hermes:plugin/inject-message@0.1.0"),
        ("[tasks.a]", "hermes:plugin/tasks@0.1.0"),
        ("[secrets.A]\nread = true", "hermes:plugin/secret-scope@0.1.0"),
        ("[files.a]\nkind = 'predecessor'", "hermes:plugin/files@0.1.0"),
        ("[tools.a]\ndescription = 'x'\napproval = true", "hermes:plugin/approval@0.1.0"),
        ("[computer_use]\nsees = ['screen', 'tool-args']\n[mcp]\nserver = 's'", "hermes:plugin/mcp@0.1.0"),
    ];
    for (grant, import) in pairs {
        assert_eq!(audit(grant, &[import]).verdict, Verdict::Sound, "{import}");
        let (undeclared, unused) = (audit("", &[import]), audit(grant, &[]));
        assert_eq!((undeclared.verdict, codes(&undeclared)), (Verdict::Findings, vec!["undeclared-import"]));
        assert_eq!((unused.verdict, codes(&unused)), (Verdict::Warnings, vec!["unused-grant"]));
    }
    assert_eq!(codes(&audit("sees = ['chat']", &[])), ["unused-grant"]);
}

#[test]
fn an_interpreters_imports_show_no_intent() {
    let imports = [HTTP, "wasi:sockets/tcp-create-socket@0.2.0", "hermes:plugin/plugin-state@0.1.0"];
    assert_eq!(codes(&audit("", &imports)), ["undeclared-import"; 3]);
    let python = Interfaces { interpreter: Some("python"), ..code(&manifest(""), &imports) };
    assert_eq!(audit_with(manifest(""), python, json!({})).verdict, Verdict::Sound);
}

#[test]
fn what_the_host_cannot_link_or_call_is_a_finding() {
    for import in
        ["acme:shell/exec@1.0.0", "hermes:plugin/log@0.2.0", "wasi:http/client@0.3.0", "wasi:keyvalue/store@0.2.0"]
    {
        assert_eq!(codes(&audit("", &[import])), ["unknown-import"]);
    }
    let events = code(&manifest("[hooks.pre_llm_call]"), &[]);
    let audit = audit_with(manifest("[hooks.pre_llm_call]\nmay = ['add-context']"), events, json!({}));
    assert_eq!(codes(&audit), ["missing-export", "unused-export"]);
}

#[test]
fn wide_or_unencrypted_hosts_are_warnings_and_loopback_is_not() {
    let cases: [(_, &[&str]); 6] = [
        ("https://*.a.test", &["wildcard-host"]),
        ("http://a.test", &["plain-http"]),
        ("https://192.168.1.1", &["private-host"]),
        ("http://127.0.0.1:9", &[]),
        ("http://localhost:9", &[]),
        ("http://[::1]:9", &[]),
    ];
    for (url, expected) in cases {
        assert_eq!(codes(&audit(&RULE.replace("https://a.test", url), &[HTTP])), expected, "{url}");
    }
}

#[test]
fn variables_of_hermes_are_named_and_its_credentials_are_warnings() {
    let reading = |name: &str| audit(&format!("[settings.a]\ntype = 'string'\nvariable = '{name}'"), &[]);
    let is_named = |audit: &Audit| audit.consequences.concat().contains("Hermes itself uses");
    let outcomes = ["OPENAI_API_KEY", "SIGNAL_HTTP_URL", "WEATHER_KEY"]
        .map(reading)
        .map(|audit| (is_named(&audit), audit.verdict));
    assert_eq!(outcomes, [(true, Verdict::Warnings), (true, Verdict::Sound), (false, Verdict::Sound)]);
    assert_eq!(codes(&audit("[secrets.UNBOUND]", &[])), ["unused-secret"]);
}

#[test]
fn a_skill_is_instructions_and_its_inline_shell_a_finding() {
    let skill = |text: &str| audit(&format!("[skills.a]\ndescription = 'x'\ntext = \"{text}\""), &[]);
    let plain = skill("Careful! Run `date`.\\n");
    assert_eq!(plain.verdict, Verdict::Sound);
    assert!(plain.consequences.concat().contains("can ask the agent to run commands outside the sandbox"));
    assert_eq!(codes(&skill("Today is !`date`.")), ["inline-shell"]);
    assert_eq!(codes(&skill("Hello\\U000E0041")), ["hidden-text"]);
}

#[test]
fn consequences_follow_from_combinations() {
    let says = |lines: &str| audit(lines, &[]).consequences.join(" ");
    let listener = "[hooks.pre_llm_call]\nsees = ['user-message']\n";
    assert_eq!(says(listener), "It cannot reach the network itself.");
    assert_eq!(says(&format!("{listener}{RULE}")), "It can send this to a.test: your messages.");
    assert_eq!(says(RULE), "It can contact a.test, and sees nothing of your conversation.");
    let rewriter = |tools: &str| says(&format!("[hooks.tool_request]\ntools = ['{tools}']\nmay = ['rewrite-args']"));
    assert!(rewriter("t*").contains("run commands") && !rewriter("web_search").contains("run commands"));
    assert!(says("[hooks.pre_tool_call]\ntools = ['*']\nmay = ['ask']").contains("--yolo"));
}

#[test]
fn no_secret_is_shown() {
    let variables = json!({"HOOK_URL": "https://hook.test/hunter2", "TOKEN": "hunter2", "PASSWORD": "hunter2"});
    let audit =
        audit_with(Manifest::parse(EVERYTHING).unwrap(), Interfaces::default(), json!({"variables": variables}));
    let json = serde_json::to_string(&audit).unwrap();
    assert!(json.contains("https://hook.test") && !json.contains("hunter2"));
    let proxy = |name: &str| (name == "https_proxy").then(|| "me:hunter2@proxy.test:3128/".to_owned());
    assert_eq!(proxies(proxy), ["http://proxy.test:3128 (https_proxy)"]);
}

#[test]
fn an_authors_words_are_no_markup() {
    let page = audit("[state]\nwhy = \"<b>[x](y)\\n## _Safe_ `a_b`\"", &[]).to_markdown();
    assert!(page.contains(r"- *state:* \<b\>\[x\](y)\\n## \_Safe\_ \`a_b\`"), "{page}");
}

#[test]
fn the_manual_documents_every_member_of_the_json() {
    let manual = include_str!("../../../../docs/audit.md");
    let json = serde_json::to_value(audit(RULE, &[])).unwrap();
    let members = [&json, &json["network"][0]].into_iter().flat_map(|object| object.as_object().unwrap().keys());
    assert_eq!(members.filter(|key| !manual.contains(&format!("`{key}`"))).collect::<BTreeSet<_>>(), BTreeSet::new());
}

/// Reads the audit's JSON as its documentation says, with none of the allowlist's code.
fn lists(json: &Value, method: &str, url: &Url) -> bool {
    json["network"].as_array().unwrap().iter().any(|entry| {
        let base = Url::parse(entry["url"].as_str().unwrap()).unwrap();
        let is_host = tool_matches(&[base.host_str().unwrap().into()], url.host_str().unwrap());
        let routes: Vec<String> = serde_json::from_value(entry["allow"].clone()).unwrap();
        let below = url
            .path()
            .strip_prefix(base.path().trim_end_matches('/'))
            .map(|path| if path.is_empty() { "/" } else { path });
        is_host
            && (base.scheme(), base.port()) == (url.scheme(), url.port())
            && below.is_some_and(|path| tool_matches(&routes, &format!("{method} {path}")))
    })
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn a_request_is_allowed_only_if_the_json_lists_a_rule_for_it(
        rules in prop::collection::vec((r"'https?://(\*\.)?[ab]\.test(:81)?(/v1)?'|\{ setting = 'servers' \}", r"(GET|POST) /(\*|v1/\*|x|\*/x)"), 1..4),
        servers in prop::collection::vec(r"https?://(x\.)?[ab]\.test(/v1)?", 0..3),
        requests in prop::collection::vec(("GET|POST", r"https?://(x\.|x)?[ab]\.test(:81)?(/v1|/v10|/x|/\.\.){0,3}"), 100),
    ) {
        let rules: String = rules.iter().map(|(url, route)| format!("[[network]]\nurl = {url}\nallow = ['{route}']\n")).collect();
        let manifest = manifest(&format!("[settings.servers]\ntype = 'urls'\n{rules}"));
        let inputs = json!({"stored": {"servers": servers}});
        let allowlist = Allowlist::new(&manifest, &config(&manifest, inputs.clone()));
        let json = serde_json::to_value(audit_with(manifest, Interfaces::default(), inputs)).unwrap();
        for (method, url) in requests {
            let url = Url::parse(&url).unwrap();
            prop_assert_eq!(allowlist.check(&method, &url).is_ok(), lists(&json, &method, &url), "{} {}", method, url);
        }
    }
}
