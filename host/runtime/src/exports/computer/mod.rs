//! The computer-use provider, under the names of Hermes's own methods.

mod arguments;

use hermes_wasm_policy::mcp::Phase;
use hermes_wasm_policy::text::{disarm_result, escape_text};
use serde_json::{Value, json};

use super::Outcome;
use super::values::Take;
use crate::bindings::guest::computer_provider::{self as api, Rectangle, Screen, Screenshot};
use crate::call::Call;
use crate::capabilities::mcp;
use crate::instance::Instance;
use crate::limits;
use crate::request::Fields;

pub(crate) const METHODS: &[&str] = &[
    "doctor",
    "list_apps",
    "list_windows",
    "capture",
    "click",
    "drag",
    "scroll",
    "type_text",
    "key",
    "set_value",
    "focus_app",
];

/// Hermes calls each method that gives input only after its approval gate.
pub(crate) fn phase(method: &str) -> Phase {
    match method {
        "list_apps" | "list_windows" | "capture" => Phase::Looking,
        "click" | "drag" | "scroll" | "type_text" | "key" | "set_value" | "focus_app" => Phase::Approved,
        _ => Phase::Closed,
    }
}

/// Gives `notes`, and one of `answer`, the guest's `error`, and why the arguments are `invalid`.
pub(super) async fn answer(instance: &mut Instance, call: &Call, method: &str, mut fields: Fields) -> Outcome {
    let (provider, store) = (instance.exports.computer_provider(), &mut instance.store);
    let notes = fields.text("notes");
    let invalid = |why: String| Ok(json!({"notes": notes, "invalid": why}));
    let (answer, notes) = match method {
        "doctor" => {
            let probe = mcp::probe(call);
            let diagnosis = provider.call_diagnose(store, probe.as_ref().map_err(String::as_str)).await??;
            (Ok(json!({"text": escape_text(&diagnosis.text), "healthy": diagnosis.healthy})), String::new())
        }
        "list_apps" => {
            let (apps, notes) = provider.call_list_apps(store, &notes).await?;
            (apps.and_then(listing), notes)
        }
        "list_windows" => {
            let (windows, notes) = provider.call_list_windows(store, &notes).await?;
            (windows.and_then(listing), notes)
        }
        "capture" => match arguments::capture(&mut fields) {
            Ok(request) => {
                let (screen, notes) = provider.call_capture(store, &notes, &request).await?;
                (screen.and_then(capture), notes)
            }
            Err(why) => return invalid(why),
        },
        _ => match arguments::input(method, &mut fields) {
            Ok(input) => {
                let (outcome, notes) = provider.call_perform(store, &notes, &input).await?;
                (outcome.and_then(action), notes)
            }
            Err(why) => return invalid(why),
        },
    };
    if notes.len() > limits::VALUE_BYTES {
        return Err(format!("its notes passed the limit of {} MiB", limits::VALUE_BYTES >> 20).into());
    }
    Ok(Value::from_iter([
        ("notes", notes.into()),
        match answer {
            Ok(answer) => ("answer", answer),
            Err(error) => ("error", disarmed(call.plugin.redact(&error, limits::NOTICE_BYTES).into())),
        },
    ]))
}

fn listing(items: Vec<String>) -> Result<Value, String> {
    items.iter().map(|item| object(item).map(disarmed)).collect()
}

fn capture(screen: Screen) -> Result<Value, String> {
    let elements = screen.elements.iter().map(|element| {
        let Rectangle { x, y, width, height } = element.bounds;
        json!([element.role, element.label, [x, y, width, height]])
    });
    let mut answer = disarmed(json!({
        "width": screen.width,
        "height": screen.height,
        "elements": Value::from_iter(elements),
        "app": screen.app,
        "window_title": screen.window_title,
        "note": screen.note,
    }));
    answer["screenshot"] = match screen.screenshot {
        None => Value::Null,
        Some(Screenshot::Held(id)) => id.into(),
        Some(Screenshot::Inline(image)) => vec![image.media_type, image.base64].into(),
    };
    Ok(answer)
}

fn action(outcome: api::Outcome) -> Result<Value, String> {
    Ok(disarmed(json!({
        "code": outcome.code,
        "message": outcome.message,
        "uncertain": outcome.uncertain,
        "target": outcome.target,
        "details": outcome.details.as_deref().map(object).transpose()?,
    })))
}

fn object(json: &str) -> Result<Value, String> {
    serde_json::from_str(json).map(Value::Object).map_err(|error| format!("it gave no JSON object: {error}"))
}

/// All of this becomes a tool's result, in which Hermes looks for attachments.
fn disarmed(value: Value) -> Value {
    match value {
        Value::String(text) => disarm_result("computer_use", &text, "").into(),
        Value::Array(items) => items.into_iter().map(disarmed).collect(),
        Value::Object(members) => {
            members.into_iter().map(|(key, value)| (disarm_result("computer_use", &key, ""), disarmed(value))).collect()
        }
        other => other,
    }
}
