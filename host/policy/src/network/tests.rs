use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;
use url::Url;

use super::*;
use crate::address::Reach;
use crate::config::{Config, Inputs};
use crate::manifest::Manifest;

fn manifest(lines: &str) -> Result<Manifest, String> {
    let text = format!("format = 1\nname = \"test\"\nversion = \"1.0.0\"\ndescription = \"A test.\"\n{lines}");
    let manifest = toml::from_str(&text).map_err(|error| error.to_string())?;
    validate(&manifest).map(|()| manifest)
}

fn allowlist(lines: &str, inputs: serde_json::Value) -> Allowlist {
    let manifest = manifest(lines).unwrap();
    let inputs: Inputs = serde_json::from_value(inputs).unwrap();
    Allowlist::new(&manifest, &Config::resolve(&manifest, &inputs))
}

fn rule(url: &str, route: &str) -> String {
    format!("[[network]]\nurl = \"{url}\"\nallow = [\"{route}\"]\n")
}

fn literal(url: &str, route: &str) -> Allowlist {
    allowlist(&rule(url, route), json!({}))
}

fn get<'a>(allowlist: &'a Allowlist, url: &str) -> Result<Permit<'a>, Denial> {
    allowlist.check("GET", &Url::parse(url).unwrap())
}

#[track_caller]
fn assert_decides(allowlist: &Allowlist, allowed: &[&str], denied: &[&str]) {
    for url in allowed {
        assert_eq!(get(allowlist, url).err(), None, "{url}");
    }
    for url in denied {
        assert!(get(allowlist, url).is_err(), "{url}");
    }
}

const FROM_SETTING: &str = "[settings.server]\ntype = \"urls\"\ndefault = \"https://default.test\"\n\
    [[network]]\nurl = { setting = \"server\" }\nallow = [\"GET /*\"]\n";

#[test]
fn rule_1_an_absent_or_empty_allowlist_denies_everything() {
    for lines in ["", "network = []", "[[network]]\nurl = \"https://good.test\"\nallow = []"] {
        assert_decides(&allowlist(lines, json!({})), &[], &["https://good.test/"]);
    }
    assert_decides(&literal("https://good.test", "GET /"), &["https://good.test"], &[]);
}

#[test]
fn rule_3_scheme_host_and_port_match_and_wildcards_respect_labels() {
    assert_decides(
        &literal("https://*.good.test", "GET /*"),
        &["https://a.good.test/", "https://A.b.GOOD.test:443/x"],
        &[
            "https://good.test/",
            "https://.good.test/",
            "https://notgood.test/",
            "https://a.good.test.other.test/",
            "https://a.good.test:8443/",
            "http://a.good.test/",
            "http://a.good.test:443/",
        ],
    );
}

#[test]
fn rule_4_userinfo_is_refused_and_paths_are_normalised() {
    for allowlist in [literal("https://good.test", "GET /v1/*"), literal("https://good.test/v1/", "GET /*")] {
        for path in ["/v1/x", "/v1/a/../b", "/v1/@scope%2fname", "/v1/%40scope%2Fname", "/v1/a..b?next=../x"] {
            assert_decides(&allowlist, &[&format!("https://good.test{path}")], &[]);
        }
        let escapes =
            "/v10 /v1/../x /v1/%2e%2e/x /v1/..%2fx /v1/%2E.%5cx /v1/%252e%252e/x /v1/..;/x /v1\\..\\x /v1%2fx";
        for path in escapes.split(' ') {
            assert_decides(&allowlist, &[], &[&format!("https://good.test{path}")]);
        }
        assert_decides(&allowlist, &[], &["https://user@good.test/v1/x", "https://good.test@other.test/v1/x"]);
    }
}

#[test]
fn methods_match_exactly() {
    let (allowlist, url) = (literal("https://good.test", "POST /x"), Url::parse("https://good.test/x").unwrap());
    assert!(allowlist.check("POST", &url).is_ok());
    assert!(["GET", "post", "CONNECT"].iter().all(|method| allowlist.check(method, &url).is_err()));
}

#[test]
fn rule_7_only_the_operator_or_a_named_address_reaches_a_private_network() {
    let reach = |allowlist: &Allowlist, url| get(allowlist, url).unwrap().dial.reach;
    assert_eq!(reach(&literal("https://good.test", "GET /"), "https://good.test"), Reach::Public);
    assert_eq!(reach(&literal("http://localhost", "GET /"), "http://localhost"), Reach::Loopback);
    assert_eq!(reach(&allowlist(FROM_SETTING, json!({})), "https://default.test"), Reach::Public);
    let chosen = allowlist(FROM_SETTING, json!({"stored": {"server": ["https://a.test", "https://b.test"]}}));
    assert_eq!(reach(&chosen, "https://b.test"), Reach::Private);
    assert_decides(&chosen, &["https://a.test"], &["https://default.test", "https://10.0.0.1"]);
    assert_decides(&literal("http://10.0.0.1", "GET /"), &["http://10.0.0.1", "http://0xa.1"], &["http://10.0.0.2"]);
}

#[test]
fn hermes_own_api_server_is_never_reached() {
    for host in ["127.0.0.1", "localhost", "a.localhost.", "[::1]", "0.0.0.0", "192.168.1.2", "[::ffff:127.0.0.1]"] {
        for (moved_to, port, allowed) in [(None, 8642, false), (None, 9000, true), (Some(9000), 9000, false)] {
            let url = format!("http://{host}:{port}");
            let allowlist = allowlist(FROM_SETTING, json!({"stored": {"server": url}, "api_server_port": moved_to}));
            assert_eq!((get(&allowlist, &url).is_ok(), allowlist.problems().is_empty()), (allowed, allowed), "{url}");
        }
    }
    let named = allowlist(FROM_SETTING, json!({"stored": {"server": "http://box.test:8642"}}));
    assert_eq!(get(&named, "http://box.test:8642").unwrap().dial, Dial { reach: Reach::Public, may_use_proxy: false });
}

#[test]
fn only_the_origin_of_a_secret_url_is_ever_shown() {
    let lines = "[secrets.HOOK]\nread = true\n[[network]]\nurl = { secret = \"HOOK\" }\nallow = [\"GET /\"]";
    let allowlist = allowlist(lines, json!({"variables": {"HOOK": "https://good.test/t0ken?key=k3y"}}));
    assert_eq!(allowlist.destinations()[0].url, "https://good.test");
    assert_eq!(get(&allowlist, "https://good.test/t0ken?key=k3y").unwrap().summary, "GET https://good.test/…");
    for denied in ["https://good.test/t0ken/more", "http://good.test/t0ken"] {
        let denial = get(&allowlist, denied).err().unwrap();
        assert!(denial.remedy.is_some() && !format!("{denial:?}").contains("t0ken"), "{denial:?}");
    }
}

#[test]
fn rule_13_the_first_secret_that_is_set_goes_to_its_own_rule_alone() {
    let lines = |optional| {
        format!(
            "[secrets.A]\noptional = {optional}\n[secrets.B]\noptional = true\n{}\
            credential = {{ secrets = [\"A\", \"B\"], place = {{ kind = \"basic\", user = \"me\" }} }}\n{}",
            rule("https://bound.test", "GET /"),
            rule("https://other.test", "GET /")
        )
    };
    let set = allowlist(&lines(false), json!({"variables": {"A": " ", "B": "second"}}));
    let (bound, other) = (get(&set, "https://bound.test").unwrap(), get(&set, "https://other.test").unwrap());
    assert_eq!(bound.credential.unwrap().value, "Basic bWU6c2Vjb25k");
    assert!(other.credential.is_none() && other.entrusted.is_empty() && bound.entrusted.finds(b"second"));
    assert!(bound.scan(b"a second").is_ok() && other.scan(b"a second").is_err() && other.scan(b"a third").is_ok());

    let missing = get(&allowlist(&lines(false), json!({})), "https://bound.test").err().unwrap();
    assert!(missing.detail.ends_with("the secret A or B is not set"));
    assert!(get(&allowlist(&lines(true), json!({})), "https://bound.test").unwrap().credential.is_none());
}

#[test]
fn a_malformed_rule_is_named_with_its_fault() {
    let bound = |url, header| {
        let place = format!("{{ kind = \"header\", name = \"{header}\" }}");
        format!("[secrets.A]\n{}credential = {{ secrets = [\"A\"], place = {place} }}", rule(url, "GET /"))
    };
    assert!(manifest(&bound("https://good.test", "X-Key")).is_ok());
    for (lines, fault) in [
        (rule("good.test", "GET /"), "is not a URL"),
        (rule("ftp://good.test", "GET /"), "neither http nor https"),
        (rule("https://me@good.test", "GET /"), "user name"),
        (rule("https://*.test", "GET /"), "top-level domain"),
        (rule("https://*", "GET /"), "first label"),
        (rule("https://a*.good.test", "GET /"), "first label"),
        (rule("https://good.test/*", "GET /"), "belongs in `allow`"),
        (rule("https://good.test", "/x"), "a method and a path"),
        (rule("https://good.test", "TRACE /"), "unknown method"),
        (rule("https://good.test", "GET /x?y=1"), "query"),
        (rule("https://good.test", "GET /a/../b"), "sent as /b"),
        ("[[network]]\nurl = { setting = \"x\" }\nallow = []".into(), "[settings.x]"),
        ("[secrets.X]\n[[network]]\nurl = { secret = \"X\" }\nallow = []".into(), "read = true"),
        (bound("https://*.good.test", "X-Key"), "one host"),
        (bound("https://good.test", "Host"), "cannot go in the header"),
    ] {
        let error = manifest(&lines).unwrap_err();
        assert!(error.starts_with("[[network]] rule 1: ") && error.contains(fault), "{error}");
    }
}

fn paths() -> impl Strategy<Value = String> {
    let pieces = vec!["/", "/", "v1", "x", ".", "..", "%2e", "%2f", "%5C", "\\", "%25", "2e", ";", "@", "?", "é", "\""];
    prop::collection::vec(prop::sample::select(pieces), 0..10).prop_map(|pieces| pieces.concat())
}

/// Where a server ends up that decodes a path `times` times, and then resolves it.
fn as_a_server_reads(path: &str, times: usize) -> String {
    let decode = |path: String, _| percent_encoding::percent_decode_str(&path).decode_utf8_lossy().into_owned();
    Url::parse(&format!("http://host{}", (0..times).fold(path.into(), decode))).unwrap().path().into()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(4),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn rule_4_no_allowed_path_leaves_its_prefix_however_it_is_decoded(path in paths()) {
        let url = Url::parse(&format!("https://good.test/v1/{path}")).unwrap();
        if literal("https://good.test", "GET /v1/*").check("GET", &url).is_ok() {
            for times in 0..3 {
                prop_assert!(as_a_server_reads(url.path(), times).starts_with("/v1/"));
            }
        }
    }

    #[test]
    fn a_remedy_allows_the_request_that_was_denied(path in paths(), host in "(default|other)\\.test(:81)?") {
        let url = Url::parse(&format!("https://{host}/{path}")).unwrap();
        let lines = FROM_SETTING.replace("GET", "PUT");
        let denial = allowlist(&lines, json!({})).check("GET", &url).err().unwrap();
        match denial.remedy {
            Some(remedy) => prop_assert_eq!(allowlist(&(lines + &remedy), json!({})).check("GET", &url).err(), None),
            None => prop_assert!(denial.detail.contains("disguised")),
        }
    }

    #[test]
    fn a_request_is_allowed_only_if_a_destination_lists_it(
        base in "https?://(a\\.)?good\\.test(:81)?(/v1)?",
        route in "(GET|PUT) /(v1/)?(x|\\*)",
        url in "https?://(a\\.)?good\\.test(:81)?(/v1){0,2}/?[x0]",
    ) {
        let allowlist = literal(&base, &route);
        let lists = |destination: &Destination| {
            destination.allow.iter().filter_map(|route| route.strip_prefix("GET ")).any(|path| {
                let listed = format!("{}{path}", destination.url);
                listed.strip_suffix('*').map_or(url == listed, |prefix| url.starts_with(prefix))
            })
        };
        if let Ok(parsed) = Url::parse(&url) {
            prop_assert_eq!(allowlist.check("GET", &parsed).is_ok(), allowlist.destinations().iter().any(lists));
        }
    }
}
