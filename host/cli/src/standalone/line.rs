//! One recorded call.

use hermes_wasm_runtime::request::{Fields, Kind};
use serde_json::Value;

const KINDS: [(&str, Kind); 5] = [
    ("hook", Kind::Hook),
    ("command", Kind::Command),
    ("tool", Kind::Tool),
    ("cli", Kind::Cli),
    ("memory", Kind::Memory),
];

/// What it calls, and with which fields. A tool's or command's line may give its context under `kwargs`.
pub fn parse(line: Value) -> Result<(Kind, String, Fields), String> {
    let expected = || r#"expected an object with one of "hook", "command", "tool", "cli" and "memory""#.to_owned();
    let Value::Object(mut line) = line else { return Err(expected()) };
    let (key, kind, name) =
        KINDS.iter().find_map(|(key, kind)| Some((key, *kind, line.remove(*key)?))).ok_or_else(expected)?;
    let Value::String(name) = name else { return Err(format!("{key:?} must be a name")) };
    let mut fields = match line.remove("kwargs") {
        Some(Value::Object(fields)) => fields,
        None => Fields::new(),
        Some(_) => return Err(r#""kwargs" must be an object"#.into()),
    };
    if !matches!(kind, Kind::Hook | Kind::Memory)
        && let Some(arguments) = line.remove("args")
    {
        let (fits, shape) = match kind {
            Kind::Tool => (arguments.is_object(), "an object"),
            Kind::Cli => (arguments.is_array(), "a list"),
            _ => (arguments.is_string(), "a string"),
        };
        if !fits {
            return Err(format!(r#"a {key}'s "args" must be {shape}"#));
        }
        fields.insert("args".into(), arguments);
    }
    match line.keys().next() {
        Some(unknown) => Err(format!("a {key} line has no key {unknown:?}")),
        None => Ok((kind, name, fields)),
    }
}
