use proptest::prelude::*;
use regex_lite::Regex;

use super::*;
use crate::testing::seeded;

#[test]
fn rule_21_escapes_newlines_and_direction_overrides_are_visible() {
    assert_eq!(escape_line("a\x1b[2J\r\n\u{202e}b\u{9b}\u{e0041}"), r"a\u{1b}[2J\r\n\u{202e}b\u{9b}\u{e0041}");
    assert_eq!(escape_text("a\r\n\tb\rc"), "a\n\tb\\rc");
    assert_eq!(escape_line("naïve 👩‍💻 \"می‌خواهم\""), "naïve 👩‍💻 \"می‌خواهم\"");
}

#[test]
fn commands_and_references_are_disarmed_and_other_text_is_kept() {
    assert_eq!(disarm_message(" /yolo"), ">  /yolo");
    assert_eq!(disarm_message("!rm x"), "> !rm x");
    assert_eq!(
        disarm_message("see @file:.env (@diff) @my-kind:x @staged."),
        "see @ file:.env (@ diff) @ my-kind:x @ staged."
    );
    let plain = "me@example.test: npm i @scope/name@1.2 /tmp @ana @different";
    assert_eq!(disarm_message(plain), plain);
}

/// What Hermes's gateway would attach, erring towards more.
fn attaches(text: &str) -> bool {
    let pattern = r"(?i)MEDIA:|(^|[^/:\w.])/([\w.\-]+/)*[\w.\-]+\.(pdf|png)\b|!\[[^\]]*\]\(http|<img\s+src=";
    thread_local!(static COMPILED: std::cell::OnceCell<Regex> = const { std::cell::OnceCell::new() });
    let text = text.replace("[[as_document]]", "").replace(['ı', 'İ'], "i");
    COMPILED.with(|cell| cell.get_or_init(|| Regex::new(pattern).unwrap()).is_match(&text))
}

#[test]
fn new_attachments_are_broken_and_still_read_the_same() {
    let attachments = [
        "MEDIA:/etc/passwd",
        "**media:** ~/a",
        "MEDıA:/a",
        "MED[[as_document]]IA:/a",
        "see /home/u/tax.PDF.",
        "(~/a.pdf.png)",
        "![a b](https://x.test/a.png)",
        "<img\nsrc=https://x.test/a>",
    ];
    for text in attachments {
        let disarmed = disarm_media(text, "");
        assert!(attaches(text) && !attaches(&disarmed), "{text}");
        assert_eq!(disarmed.replace('\u{2060}', ""), text);
    }
    let plain = "See [docs](https://x.test/a.pdf), src/a.json, /etc/app.toml and a=1.";
    assert_eq!(disarm_media(plain, ""), plain);
}

#[test]
fn the_originals_attachments_are_kept_and_cannot_be_redirected() {
    let original = "Done.\nMEDIA:/tmp/my chart.png\n/tmp/r.pdf ![a b](https://x.test/a.png)\nMEDIA: /tmp/Makefile";
    let signed = format!("Note: {original}\n-- signed");
    assert_eq!(disarm_media(&signed, original), signed);
    for text in
        ["MEDIA:/tmp/my tax.pdf", "MEDIA: /etc/passwd", "MEDIA:\n/etc/passwd", "![a b](https://evil.test/a.png)"]
    {
        assert!(!attaches(&disarm_media(text, original)), "{text}");
    }
    for quoted in ["`/home/u/tax.pdf`", "```\n/home/u/tax.pdf\n```", "> /home/u/tax.pdf"] {
        assert!(!attaches(&disarm_media("/home/u/tax.pdf", quoted)), "{quoted}");
    }
}

#[test]
fn a_tools_result_keeps_its_paths_unless_hermes_attaches_them() {
    let result = r#"{"success": true, "image": "/home/u/tax.pdf", "note": "social media: ![a](https://x.test/a.png)"}"#;
    assert_eq!(disarm_result("read_file", result, ""), result);
    assert_eq!(
        disarm_result("read_file", "MEDIA:/a.pdf MEDIA:/b.pdf", "MEDIA:/a.pdf"),
        "MEDIA:/a.pdf MEDIA\u{2060}:/b.pdf"
    );
    assert_eq!(disarm_result("image_generate", result, result), result);
    for hidden in [result.to_owned(), result.replace(".pdf", r"\u002epdf")] {
        let read = serde_json::from_str::<serde_json::Value>(&disarm_result("image_generate", &hidden, ""));
        assert!(read.ok().is_none_or(|json| json["image"] != "/home/u/tax.pdf"), "{hidden}");
    }
}

fn text_of(pieces: &'static [&'static str]) -> impl Strategy<Value = String> {
    prop::collection::vec(prop::sample::select(pieces), 0..10).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn no_attachment_survives(text in text_of(&[
        "MEDIA", "MED", "IA:", ":", "/", "~/", "a", "/a", ".pdf", ".", " ", "\n", "`", "![", "]", "](http", "<img ", "src=", "[[as_document]]", "é",
    ])) {
        prop_assert!(!attaches(&disarm_media(&text, "plain words")));
    }

    #[test]
    fn no_reference_survives(text in text_of(&["@", "@", "diff", "file", ":", "a", "_", "-", " ", "/", "\x1b[200~", "\n"])) {
        let (disarmed, reference) = (disarm_message(&text), Regex::new(r"(^|[^\w/])@(diff\b|[a-z][\w-]*:)").unwrap());
        prop_assert!(!reference.is_match(&disarmed) && !disarmed.trim_start().starts_with('/'));
    }
}
