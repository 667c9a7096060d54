use proptest::prelude::*;

use super::*;
use crate::testing::{EVERYTHING, HEAD, manifest, seeded};

const MANUAL: &str = include_str!("../../../../docs/manifest.md");

/// `good` is valid, and with `from` replaced by `to` it is refused with a message that holds `expected`.
#[track_caller]
fn assert_refused(good: &str, from: &str, to: &str, expected: &str) {
    let good = format!("{HEAD}{good}");
    Manifest::parse(&good).unwrap();
    assert!(good.contains(from), "{from}");
    let error = Manifest::parse(&good.replace(from, to)).unwrap_err().to_string();
    assert!(error.contains(expected), "{error}");
}

const GUARD: &str = "[hooks.pre_tool_call]\ntools = [\"terminal\"]\nsees = [\"tool-args\"]\nmay = [\"block\"]\n";

#[test]
fn every_example_in_the_manual_is_valid() {
    let examples: Vec<_> = MANUAL.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(examples.len() > 5);
    Manifest::parse(examples[0]).unwrap();
    for example in &examples[1..] {
        manifest(example);
    }
}

#[test]
fn rule_23_an_unknown_key_is_named_with_its_line() {
    assert_refused(GUARD, "sees", "seas", "line 7: hooks.pre_tool_call.seas: unknown key `seas`");
    assert_refused("[state]", "state", "sockets", "line 5: sockets: unknown key");
    let rules =
        "[[network]]\nurl = \"https://a.test\"\nallow = []\n[[network]]\nurl = \"https://b.test\"\nallow = []\n#";
    assert_refused(rules, "#", "deny = []", "line 11: network[1].deny: unknown key");
    assert_refused(
        "[files.a]\nkind = \"file\"\npath = \"/a\"\n#",
        "#",
        "writable = true",
        "files.a: unknown key `writable`",
    );
}

#[test]
fn wrong_values_and_missing_keys_are_located() {
    assert_refused(GUARD, "\"tool-args\"", "\n\"all\"", "line 8: hooks.pre_tool_call.sees: unknown value `all`");
    assert_refused(GUARD, "[\"terminal\"]", "\"terminal\"", "line 6: hooks.pre_tool_call.tools: a list of tool names");
    assert_refused(
        "[tools.a]\ndescription = \"x\"",
        "description = \"x\"",
        "",
        "line 5: tools.a: missing key `description`",
    );
    assert_refused("", "name = \"test\"\n", "", "missing key `name`");
    assert_refused("", "\"test\"", "“test”", "straight quotes");
    assert_refused("", "name = ", "name =\u{a0}", "no-break space");
    let rule = "[state]\n[[network]]\nurl = \"https://a.test\"\nallow = [\"GET /\"]";
    assert_refused(rule, "GET", "TRACE", "line 6: network[0]: \"TRACE /\" has an unknown method");
    assert_refused("[files.a]\nkind = \"file\"\npath = \"/a\"", "/a", "a", "line 5: files.a: path");
}

#[test]
fn a_newer_format_is_refused_before_its_keys_are() {
    assert_refused("", "format = 1", "format = 2\nfuture = true", "line 1: format: format 2 is newer");
    assert_refused("", "format = 1", "", "starts with the line `format = 1`");
}

#[test]
fn a_byte_order_mark_and_crlf_change_nothing() {
    let text = format!("{HEAD}[skills.a]\ndescription = \"x\"\ntext = '''\none\ntwo\n'''\n");
    assert_eq!(
        Manifest::parse(&format!("\u{feff}{}", text.replace('\n', "\r\n"))).unwrap(),
        Manifest::parse(&text).unwrap()
    );
}

#[test]
fn names_are_safe_as_folders_tools_and_commands() {
    for name in ["", "..", "../x", "a/b", ".a", "-a", "A", "a b", "a.b", "é", &"a".repeat(65)] {
        assert_refused("", "\"test\"", &format!("{name:?}"), "line 2: name:");
        assert_refused("[skills.\"s\"]\ndescription = \"x\"\ntext = \"x\"", "\"s\"", &format!("{name:?}"), "skills.");
    }
    assert_refused("[commands.a-b]\ndescription = \"x\"", "a-b", "a_b", "commands.a_b:");
    assert_refused("[tools.look]\ndescription = \"x\"", "look", "mcp__github__look", "belong to MCP servers");
    assert_refused("", "1.0.0", "1\\nkind: exclusive", "version:");
    assert_refused("requires_hermes = \"0.22\"", "0.22", ">=0.22", "requires_hermes:");
}

#[test]
fn a_hook_asks_only_for_what_it_has() {
    assert_refused(GUARD, "pre_tool_call", "pre_gateway_dispatch", "no such hook");
    assert_refused(GUARD, "tool-args", "history", "line 7: hooks.pre_tool_call.sees: it has no history");
    assert_refused(GUARD, "block", "rewrite-args", "that is for tool_request");
    assert_refused(
        GUARD,
        "tools = [\"terminal\"]",
        "",
        "line 5: hooks.pre_tool_call.tools: a tool hook names its tools",
    );
    assert_refused("sees = [\"chat\"]", "chat", "history", "belongs under a hook");
    assert_refused("[memory]\nsees = [\"reply\"]", "reply", "screen", "memory.sees");
    assert_refused("[memory]\nmay = [\"add-context\"]", "add-context", "block", "memory.may");
    assert_refused("[computer_use]\nsees = [\"screen\", \"tool-args\"]", "\"screen\", ", "", "always sees both");
}

#[test]
fn rule_23_a_line_that_would_not_be_enforced_is_refused() {
    assert_refused("[hooks.post_llm_call]\n#", "#", "tools = [\"a\"]", "not filtered by tool");
    assert_refused(
        "[hooks.transform_terminal_output]\nsees = [\"tool-args\"]\n#",
        "#",
        "arguments = [\"a\"]",
        ".arguments:",
    );
    assert_refused(GUARD, "sees = [\"tool-args\"]", "arguments = [\"command\"]", ".arguments:");
    assert_refused(GUARD, "may", "rewrites = [\"command\"]\nmay", ".rewrites:");
    assert_refused(GUARD, "may", "raw = true\nmay", ".raw:");
    assert_refused(GUARD, "terminal", "term?nal", ".tools:");
    assert_refused(GUARD, "[\"terminal\"]", "[]", "it is empty");
    assert_refused(GUARD, "[\"terminal\"]", "{ setting = \"gone\" }", "needs [settings.gone]");
    assert_refused("[settings.a]\ntype = \"string\"\nchoices = [\"1\"]", "string", "integer", ".choices:");
    assert_refused("[settings.a]\ntype = \"url\"\ndefault_from = \"npm\"", "url", "string", ".default_from:");
    assert_refused("[settings.a]\ntype = \"integer\"\ndefault = 1", "default = 1", "default = 1.5", "a whole number");
}

#[test]
fn the_api_servers_key_is_granted_by_no_route() {
    for key in ["API_SERVER_KEY", "GATEWAY_PROXY_KEY"] {
        assert_refused("[secrets.MINE]\nread = true", "MINE", key, "never granted");
        assert_refused("[settings.a]\ntype = \"string\"\nvariable = \"MINE\"", "MINE", key, "never granted");
    }
    assert_refused("[secrets.MINE]", "MINE", "api_server_key", "capital letters");
    let expanded = "${API_SERVER_KEY}";
    assert_refused("[settings.a]\ntype = \"string\"\ndefault = \"MINE\"", "MINE", expanded, "must be literal");
    assert_refused(
        "[settings.a]\ntype = \"urls\"\ndefault = [\"https://a.test/MINE\"]",
        "MINE",
        expanded,
        "must be literal",
    );
    assert_refused("[settings.a]\ntype = \"list\"\nchoices = [\"MINE\"]", "MINE", expanded, "must be literal");
}

#[test]
fn a_setting_cannot_read_out_a_secret_or_a_file_of_hermes() {
    let both = "[secrets.TOKEN]\nfile_key = \"token\"\n[settings.a]\ntype = \"string\"\nvariable = \"OTHER\"\nfile_key = \"other\"";
    assert_refused(both, "OTHER", "TOKEN", "declared as a secret");
    assert_refused(both, "other", "token", "has \"token\" too");
    for name in ["auth", "gateway", "slack_tokens", "google_chat_user_token", "honcho"] {
        assert_refused(both, "\"test\"", &format!("{name:?}"), "one of Hermes's own files");
    }
    assert_refused("[files.old]\nkind = \"predecessor\"", "\"test\"", "\"sessions\"", "Hermes's own");
}

#[test]
fn mcp_is_for_computer_use_with_literal_hermes_variables() {
    let provider = "[computer_use]\nsees = [\"screen\", \"tool-args\"]\n";
    let good = format!(
        "{provider}[mcp]\nserver = \"s\"\nread_tools = [\"look\"]\naction_tools = [\"click\"]\nenv = {{ HERMES_A = \"on\" }}"
    );
    assert_refused(&good, provider, "", "only a provider under [computer_use]");
    assert_refused(&good, "HERMES_A", "NODE_OPTIONS", "mcp.env.NODE_OPTIONS");
    assert_refused(&good, "\"on\"", "\"${API_SERVER_KEY}\"", "must be literal");
    assert_refused(&good, "click", "look", "in read_tools too");
}

#[test]
fn a_manifest_stays_valid_without_its_network_rules() {
    let mut table: toml::Table = toml::from_str(EVERYTHING).unwrap();
    table.remove("network").unwrap();
    assert_eq!(Manifest::parse(&table.to_string()).unwrap().network, []);
}

#[test]
fn sizes_counts_and_nesting_are_limited() {
    assert_refused("#", "#", &"#".repeat(MAX_BYTES), "limit of 1 MiB");
    assert_refused("", "A test.", &"x".repeat(2049), "limit of 2048");
    assert_refused("[state]\nwhy = \"because\"", "because", &"x".repeat(2049), "state.why");
    let tasks: String = (0..64).map(|number| format!("[tasks.t{number}]\n")).collect();
    assert_refused(&format!("{tasks}#"), "#", "[tasks.more]", "limit of 64");
    assert_refused("#", "#", &format!("a = {}", "[".repeat(100_000)), "line 5");
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn a_damaged_manifest_gives_one_plain_line_and_no_panic(start in 0..EVERYTHING.len(), cut in 0..12usize, new in "\\PC{0,4}|[\\x00-\\x1f\"\\[\\]=.{}]") {
        let text = format!("{}{new}{}", &EVERYTHING[..start], &EVERYTHING[EVERYTHING.len().min(start + cut)..]);
        if let Err(error) = Manifest::parse(&text) {
            prop_assert!(!error.to_string().contains(char::is_control));
            prop_assert!(error.line.is_none_or(|line| line <= text.lines().count() + 1));
        }
    }
}
