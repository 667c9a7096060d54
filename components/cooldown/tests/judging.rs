//! Version choice, advisories and text. Tests against real installers and services' mocks are in `tests/plugins/`.

use cooldown::advisory::Record;
use cooldown::catalog::{Catalog, npm, python};
use cooldown::read;
use cooldown::resolve::Request;
use cooldown::text::{age, clean, shown};
use jiff::{SignedDuration, Timestamp};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::{Value, json};

fn python_catalog(versions: &str) -> Catalog {
    let links: String = versions.split(' ').map(|version| format!("<a href=x>a-{version}.tar.gz</a>")).collect();
    python::Page::from_html(&links).into_catalog("a")
}

fn npm_catalog(document: Value) -> Catalog {
    serde_json::from_value::<npm::Document>(document).unwrap().into()
}

/// The version that `command` gets, followed by the older ones that could stand in.
fn choices(command: &str, catalog: &Catalog) -> String {
    let package = read::shell(command).packages.remove(0);
    let request = Request::new(&package, Timestamp::UNIX_EPOCH).expect(command);
    let picked =
        request.pick(catalog).into_iter().flat_map(|picked| [vec![picked], request.older(catalog, picked)].concat());
    picked.map(|release| &*release.version).collect::<Vec<_>>().join(" ")
}

#[test]
fn poetry_and_uvx_constraints_are_understood() {
    let catalog = python_catalog("0.0.3 0.0.4 0.2.3 0.3.0 1.2.0 1.2.9 1.3.0 2.0.0 3.0.0rc1");
    for (command, expected) in [
        ("poetry add a@^1.2", "1.3.0 1.2.9 1.2.0"),
        ("poetry add a@^0.2.3", "0.2.3"),
        ("poetry add a@^0.0.3", "0.0.3"),
        ("poetry add a@^0.0", "0.0.4 0.0.3"),
        ("poetry add a@~1.2", "1.2.9 1.2.0"),
        ("poetry add a@~1", "1.3.0 1.2.9 1.2.0"),
        ("poetry add 'a@1.2.*'", "1.2.9 1.2.0"),
        ("poetry add 'a@>= 1.3 < 2'", "1.3.0"),
        ("poetry add 'a@^0.3 || ^2'", "2.0.0 0.3.0"),
        ("poetry add --allow-prereleases 'a>=2'", "3.0.0rc1 2.0.0"),
        ("uvx a@1.2", "1.2.0"),
    ] {
        assert_eq!(choices(command, &catalog), expected, "{command}");
    }
    assert!(choices("uvx a@latest", &catalog).starts_with("2.0.0 1.3.0"));
}

#[test]
fn older_releases_keep_to_the_channel() {
    let catalog = npm_catalog(json!({
        "dist-tags": {"latest": "1.1.0", "next": "2.0.0-beta.2"},
        "versions": {"1.0.0": {}, "1.0.5": {"deprecated": "x"}, "1.1.0-rc.1": {}, "1.1.0": {}, "1.2.0": {},
            "2.0.0-alpha.9": {}, "2.0.0-beta.1": {}, "2.0.0-beta.2": {}},
    }));
    assert_eq!(choices("npm i a", &catalog), "1.1.0 1.0.0");
    assert_eq!(choices("npm i a@next", &catalog), "2.0.0-beta.2 2.0.0-beta.1");
    assert_eq!(choices("npm i a --tag next", &catalog), "2.0.0-beta.2 2.0.0-beta.1");
    assert_eq!(choices("npm i a@^1.1", &catalog), "1.1.0");
    assert_eq!(choices("npm i a@1.1.0", &catalog), "1.1.0");
    assert_eq!(choices("npm i a@missing", &catalog), "");
}

#[test]
fn odd_values_in_old_npm_releases_do_not_spoil_the_document() {
    let catalog = npm_catalog(json!({
        "dist-tags": {"latest": "2.0.0", "odd": null},
        "time": {"1.0.0": "yesterday", "2.0.0": "2020-01-01T00:00:00.000Z"},
        "versions": {"0.1": {"scripts": []}, "1.0.0": {"deprecated": false, "scripts": "make"},
            "2.0.0": {"deprecated": "", "scripts": {"test": "x", "postinstall": "y"}}},
    }));
    assert_eq!(choices("npm i a", &catalog), "2.0.0 1.0.0");
    assert_eq!(catalog.releases[2].scripts, ["postinstall"]);
}

#[test]
fn python_files_are_grouped_by_the_version_in_their_name() {
    let page = json!({"versions": ["1.0", "2.0", "3.0", "2004d"], "files": [
        {"filename": "A.b-c-1.0.zip", "yanked": "broken"},
        {"filename": "a_b_c-1.0.0-py3-none-any.whl", "yanked": false},
        {"filename": "a_b_c-2.0.tar.gz", "yanked": true},
        {"filename": "a_b_c-2004d.tar.gz"},
        {"filename": "a_b_c-4.0-py2.7.egg"},
    ]});
    let catalog = serde_json::from_value::<python::Page>(page).unwrap().into_catalog("a-b-c");
    let releases: Vec<_> = catalog.releases.iter().map(|release| (&*release.version, release.withdrawn)).collect();
    assert_eq!(releases, [("1.0", false), ("2.0", true)]);
    assert_eq!(catalog.removed, ["3.0"]);
}

#[test]
fn a_summary_is_suspect_only_if_it_calls_the_package_malware() {
    let suspect = |summary: &str| {
        let record: Record = serde_json::from_value(json!({"id": "GHSA-1", "summary": summary})).unwrap();
        record.malware().inspect(|advisory| assert!(!advisory.confirmed)).is_some()
    };
    for summary in
        ["Malware in allow-list", "Embedded malware in a", "Malicious Package in a", "a 1.2 contains malicious code"]
    {
        assert!(suspect(summary), "{summary}");
    }
    for summary in [
        "Requests vulnerable to .netrc credentials leak via malicious URLs",
        "Path traversal via a malicious package",
        "a allows malicious code in templates",
        "Crash in the malware scanner",
    ] {
        assert!(!suspect(summary), "{summary}");
    }
}

#[test]
fn secrets_are_hidden_and_the_rest_is_kept() {
    for (text, expected) in [
        ("pip install -i https://me:p@ss@x.test/simple a", "pip install -i https://***@x.test/simple a"),
        ("GH_PAT=ghp_xxxxxxxxxxxxxxxxxxxx pip install a", "GH_PAT=*** pip install a"),
        ("echo npm_xxxxxxxxxxxxxxxxxxxx > t; npm i a", "echo *** > t; npm i a"),
        ("npm i git+https://ghp_1@x.test/a", "npm i git+https://***@x.test/a"),
        (
            "NPM_TOKEN=abc API_KEY='a b' PGPASSWORD=\"c d\" CI=1 npm i a",
            "NPM_TOKEN=*** API_KEY=*** PGPASSWORD=*** CI=1 npm i a",
        ),
        ("npm i --otp 123 --//x.test/:_authToken=abc a", "npm i --otp *** --//x.test/:_authToken=*** a"),
        ("npm config set //x.test/:_authToken abc", "npm config set //x.test/:_authToken ***"),
        ("curl -u me:abc -H 'Authorization: Bearer abc' x", "curl -u *** -H 'Authorization: Bearer ***' x"),
        ("pip install 'https://x.test/a.whl?token=abc&v=1'", "pip install 'https://x.test/a.whl?token=***&v=1'"),
        (
            "os.environ[\"HF_TOKEN\"] = \"abc\"; f({'secret': 'abc'})",
            "os.environ[\"HF_TOKEN\"] = ***; f({'secret': ***",
        ),
    ] {
        assert_eq!(shown(text, 300), expected);
    }
    let harmless = "sudo -u me pip install tiktoken==1 google-auth a && npm i next-auth@5 git+ssh://git@x.test/a";
    assert_eq!(shown(harmless, 300), harmless);
    assert_eq!(shown("https://me:secret@x.test", 14), "https://***@x.…");
}

#[test]
fn control_and_invisible_characters_are_spelled_out() {
    assert_eq!(clean("a\n\u{1b}[2J\u{202e}\u{200b}é\"", 50), "a\\n\\u{1b}[2J\\u{202e}\\u{200b}é\"");
}

#[test]
fn ages_are_in_minutes_then_hours_then_days() {
    let after = |minutes| age(Timestamp::UNIX_EPOCH, Timestamp::UNIX_EPOCH + SignedDuration::from_mins(minutes));
    assert_eq!(
        [-5, 1, 59, 60, 2879, 2880].map(after),
        ["0 minutes", "1 minute", "59 minutes", "1 hour", "47 hours", "2 days"]
    );
}

proptest! {
    #![proptest_config(Config { cases: 3000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_constraint_or_date_panics(
        scraps in prop::collection::vec(prop::sample::select(&[
            "^", "~", "=", "==", "<", ">", "!", "*", "x", "v", ".", ",", "-", " - ", "+", " ", "|", "||", "0", "1", "1.2",
            "rc1", "é", "P", "D", "days", "9999-12-31", "9007199254740991", "18446744073709551615",
        ][..]), 0..7),
    ) {
        let text = scraps.concat();
        let catalogs = [python_catalog("1.2 2rc1"), npm_catalog(json!({"versions": {"1.2.0": {}, "2.0.0-0": {}}}))];
        let command = format!("npm i 'a@{text}'; poetry add 'a@{text}'; pip install 'a{text}'; uv add a --exclude-newer '{text}'");
        for package in read::shell(&command).packages {
            if let Ok(request) = Request::new(&package, Timestamp::UNIX_EPOCH) {
                catalogs.iter().for_each(|catalog| _ = request.pick(catalog));
            }
        }
    }

    #[test]
    fn shown_text_is_one_bounded_line(
        scraps in prop::collection::vec(prop::sample::select(&[
            "token", "=", ":", "://", "@", "'", "\"", "\\", " ", "\n", "-u", "--key", "Bearer ", "é", "\u{1b}", "a",
        ][..]), 0..30),
    ) {
        let line = shown(&scraps.concat(), 20);
        prop_assert!(!line.contains(char::is_control) && line.chars().count() <= 20 * 6 + 1);
    }
}
