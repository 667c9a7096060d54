use serde_json::json;

use super::*;
use crate::testing::{config, manifest};

const SERVER: &str = "[settings.server]\ntype = \"url\"\ndefault = \"https://default.test\"\nvariable = \"SERVER\"\nfile_key = \"url\"\n";

#[test]
fn the_first_source_with_a_value_wins() {
    let server = |variable: &str, stored: &str, file: &str| {
        let file = format!("\u{feff}{}", json!({"url": file}));
        let config = config(
            &manifest(SERVER),
            json!({"variables": {"SERVER": variable}, "stored": {"server": stored}, "file": file}),
        );
        (config.strings("server").concat(), config.origin("server").unwrap())
    };
    assert_eq!(server("http://a/", "http://b", "http://c"), ("http://a".into(), Origin::Variable));
    assert_eq!(server(" ", "http://b", "http://c"), ("http://b".into(), Origin::Stored));
    assert_eq!(server("", "", "http://c"), ("http://c".into(), Origin::File));
    assert_eq!(server("", "", ""), ("https://default.test".into(), Origin::Default));
}

#[test]
fn a_wrong_value_gives_way_to_the_default_unless_it_is_a_place() {
    let manifest = manifest(&format!("{SERVER}[settings.days]\ntype = \"integer\"\ndefault = 7"));
    let config = config(&manifest, json!({"stored": {"server": "https://me:hunter2@mine.test", "days": "soon"}}));
    assert_eq!((config.setting("server"), config.setting("days")), (None, Some(&json!(7))));
    assert_eq!(config.problems().len(), 2);
    assert!(!config.problems().concat().contains("hunter2"));
}

#[test]
fn values_are_read_as_people_type_them() {
    let parse = |declaration: &str, text: &str| {
        parse_setting(&manifest(&format!("[settings.a]\ntype = {declaration}")), "a", text)
    };
    assert_eq!(parse("'integer'", " 300 "), Ok(json!(300)));
    assert_eq!(parse("'number'", "0.5"), Ok(json!(0.5)));
    assert_eq!(parse("'boolean'", "Yes"), Ok(json!(true)));
    assert_eq!(parse("'string'\nchoices = ['ask', 'off']", "ASK"), Ok(json!("ask")));
    assert_eq!(parse("'string'\nchoices = ['ask', 'off']", "False"), Ok(json!("off")));
    for list in ["a, b", "a b", r#"["a", "b"]"#, "['a', 'b']"] {
        assert_eq!(parse("'list'", list), Ok(json!(["a", "b"])));
    }
    assert_eq!(parse("'urls'", "https://a.test/,HTTPS://B.test"), Ok(json!(["https://a.test", "https://b.test"])));
    for (kind, text) in [
        ("'number'", "NaN"),
        ("'number'", "1,5"),
        ("'url'", "localhost:80"),
        ("'url'", "https://*.a.test"),
        ("'boolean'", ""),
    ] {
        assert!(parse(kind, text).is_err(), "{text}");
    }
    assert!(parse_setting(&manifest(SERVER), "sever", "").unwrap_err().ends_with("it has server"));
}

#[test]
fn only_declared_secrets_are_kept_and_none_is_ever_quoted() {
    let manifest = manifest("[secrets.TOKEN]\nfile_key = \"token\"");
    let from_file = config(&manifest, json!({"variables": {"OTHER": "x"}, "file": r#"{"token": "hunter2"}"#}));
    assert_eq!((from_file.secret("TOKEN"), from_file.secret("OTHER")), (Some("hunter2"), None));
    let broken = config(&manifest, json!({"file": "\"hunter2\""}));
    assert_eq!(broken.problems().len(), 1);
    assert!(!format!("{from_file:?}{:?}", broken.problems()).contains("hunter2"));
}
