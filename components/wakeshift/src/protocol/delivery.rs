//! One message from an app, and how the model is shown it.

use hermes_plugin::text::clip;
use serde::{Deserialize, Serialize};

use super::json::{self, Object, quote};

/// The most that the elements of one turn add up to.
pub const TURN_BYTES: usize = 56 << 10;

/// How many characters of a body, or of data, are shown.
const SHOWN: usize = 4000;
const APP_NAME_LENGTH: usize = 100;

/// A message, ready to be shown.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Delivery {
    /// What it is acknowledged by. A redelivery has the same.
    pub id: String,
    /// What an app published. Two subscriptions can each deliver it.
    pub publication: Option<String>,
    /// Its `<wakeshift_message>` element.
    pub element: String,
}

impl Delivery {
    /// Reads an `event` frame.
    pub fn parse(frame: &Object) -> Option<Self> {
        let (id, event) = (frame.text("delivery_id")?, frame.get::<Object>("event")?);
        let source = event.text("source").filter(|source| source.starts_with("app:"));
        let published = event.object("attrs").text("$emit").or_else(|| event.text("id"));
        let publication = source.zip(published).map(|(source, id)| format!("{source}|{id}"));
        // The protocol cuts the body and the data alone. Other fields are cut only where a turn could not hold them.
        let mut elements = [usize::MAX, SHOWN, SHOWN / 10].into_iter().map(|most| element(frame, &event, most));
        Some(Self { id, publication, element: elements.find(|element| element.len() <= TURN_BYTES)? })
    }
}

fn element(frame: &Object, event: &Object, most: usize) -> String {
    let app = frame.text("app").or_else(|| event.object("attrs").text("app"));
    let attributes = [
        ("from", sender(event)),
        ("via", Some("Wakeshift".into())),
        ("app", app.map(|name| app_name(&name))),
        ("trust", event.text("trust").or(Some("external".into()))),
    ];
    let attribute = |(name, value): (&str, Option<String>)| {
        let value = escape(&clip(&value?, most)).replace('"', "&quot;").replace(char::is_control, " ");
        Some(format!(" {name}=\"{value}\""))
    };
    let attributes: String = attributes.into_iter().filter_map(attribute).collect();
    format!("<wakeshift_message{attributes}>{}</wakeshift_message>", escape(&content(event, most)))
}

fn sender(event: &Object) -> Option<String> {
    let from = event.object("from");
    let handle = event.text("from_handle").or_else(|| from.text("id"));
    match from.text("kind") {
        Some(kind) if kind == "hub" => Some("Wakeshift".into()),
        Some(kind) => Some(format!("{kind}/{}", handle.unwrap_or_default())),
        None => handle,
    }
}

fn app_name(name: &str) -> String {
    let name = name.replace(['<', '>', '"', '`'], "");
    let words = name.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    let name = words.collect::<Vec<_>>().join(" ");
    match name.match_indices(|c| c != ' ').take(APP_NAME_LENGTH).last() {
        Some((start, last)) => name[..start + last.len()].into(),
        None => "the app".into(),
    }
}

fn content(event: &Object, most: usize) -> String {
    let string = |text: String| quote(&clip(&text, most));
    let shown = most.min(SHOWN);
    let subject = event.text("subject");
    let body = event.text("body").filter(|body| Some(body) != subject.as_ref());
    let at = event.text("occurred_at").and_then(|time| time.parse::<jiff::Timestamp>().ok());
    let data = event
        .raw("data")
        .filter(|data| *data != "null")
        .map(|data| json::canonical(data).replace('<', "\\u003c").replace('>', "\\u003e").replace('&', "\\u0026"));
    let (data, data_cut) = match data {
        Some(data) if data.chars().count() > shown => (None, Some(quote(&clip(&data, shown)))),
        whole => (whole, None),
    };
    let mentions = event.get::<Vec<serde_json::Value>>("mentions").unwrap_or_default();
    let mentions: Vec<_> = mentions.iter().filter_map(|m| Some(string(m.as_str()?.into()))).take(most / 100).collect();
    let members = [
        ("at", at.map(|time| format!("\"{time:.0}\""))),
        ("body", body.map(|body| quote(&clip(&body, shown)))),
        ("data", data),
        ("data_cut", data_cut),
        ("id", event.text("id").map(string)),
        ("mentions", (!mentions.is_empty()).then(|| format!("[{}]", mentions.join(",")))),
        ("parent_id", event.text("parent_id").map(string)),
        ("text", subject.map(string)),
        ("topic", event.object("attrs").text("topic").map(string)),
    ];
    json::object(members.into_iter().filter_map(|(key, value)| Some((key, value?))))
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::{Value, json};

    use super::*;

    fn deliver(app: &str, event: Value) -> Delivery {
        let frame = json!({"delivery_id": "d", "app": app, "event": event});
        Delivery::parse(&Object::parse(&frame.to_string()).unwrap()).unwrap()
    }

    /// An event with `text` in every field that is shown.
    fn filled_with(text: &str) -> Value {
        json!({"id": text, "subject": text, "body": format!("{text}."), "data": {text: text}, "parent_id": text,
            "mentions": vec![text; 20], "attrs": {"topic": text}, "from": {"kind": text, "id": text}, "trust": text})
    }

    #[test]
    fn an_event_is_shown_as_one_element() {
        let event = json!({"id": "e", "subject": "A & B", "body": "A & B", "data": {"b": "<", "a": 1},
            "mentions": ["x", 7], "from": {"kind": "user", "id": "u1"}, "from_handle": "kim",
            "occurred_at": "2027-01-02T04:04:05.9+01:00"});
        let expected = r#"<wakeshift_message from="user/kim" via="Wakeshift" app="My CI" trust="external">{"at":"2027-01-02T03:04:05Z","data":{"a":1,"b":"\u003c"},"id":"e","mentions":["x"],"text":"A &amp; B"}</wakeshift_message>"#;
        assert_eq!(deliver(" `My`\n\tCI ", event).element, expected);
    }

    #[test]
    fn the_body_is_cut_and_the_subject_is_not() {
        let element = deliver("", json!({"subject": "s".repeat(5000), "body": "ü".repeat(4001)})).element;
        assert!(element.contains(&format!("\"{}…\"", "ü".repeat(4000))) && element.contains(&"s".repeat(5000)));
    }

    #[test]
    fn an_event_too_large_for_a_turn_is_still_delivered() {
        assert!(deliver("", filled_with(&"\"\u{1}&".repeat(5000))).element.len() <= TURN_BYTES);
    }

    #[test]
    fn only_what_an_app_published_has_a_publication() {
        let publication = |event| deliver("", event).publication;
        assert_eq!(publication(json!({"source": "app:a", "id": "e", "attrs": {"$emit": "m"}})).unwrap(), "app:a|m");
        assert_eq!(publication(json!({"source": "app:a", "id": "e"})).unwrap(), "app:a|e");
        assert_eq!(publication(json!({"source": "webhook", "id": "e"})), None);
    }

    proptest! {
        #![proptest_config(crate::protocol::seeded())]

        #[test]
        fn no_text_leaves_its_element(text in "(.|</wakeshift_message>|\"|\n|&){1,30}") {
            let element = deliver(&text, filled_with(&text)).element;
            prop_assert_eq!(["<", ">", "\n"].map(|mark| element.matches(mark).count()), [2, 2, 0]);
            let (tag, rest) = element.split_once('>').unwrap();
            prop_assert_eq!(tag.matches('"').count(), 8);
            let content = rest.split_once('<').unwrap().0.replace("&lt;", "<").replace("&gt;", ">");
            let content: Value = serde_json::from_str(&content.replace("&amp;", "&")).unwrap();
            prop_assert_eq!(&content["text"], &text);
        }
    }
}
