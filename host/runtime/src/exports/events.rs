//! The hooks that return nothing.

use serde_json::Value;

use super::Outcome;
use super::values::Take;
use crate::bindings::guest::events::{Event, HumanInput, Reply, RequestFailure, TurnEnd};
use crate::instance::Instance;
use crate::request::Fields;

pub(super) async fn observe(instance: &mut Instance, hook: &str, fields: Fields) -> Outcome {
    instance.exports.observer().call_observe(&mut instance.store, hook, &Value::Object(fields).to_string()).await??;
    Ok(Value::Null)
}

pub(super) async fn notify(instance: &mut Instance, hook: &str, mut fields: Fields) -> Outcome {
    let event = match hook {
        "on_session_start" => Event::SessionStarted,
        "pre_llm_call" => Event::TurnStarted(fields.turn()),
        "post_llm_call" => Event::Replied(Reply {
            message: fields.parts("user_message"),
            reply: fields.parts("assistant_response"),
            history: fields.json("conversation_history"),
        }),
        "on_session_end" => Event::TurnEnded(TurnEnd {
            completed: fields.flag("completed"),
            interrupted: fields.flag("interrupted"),
            failed: fields.flag("failed"),
            exit_reason: fields.optional_text("turn_exit_reason"),
            reason: fields.optional_text("reason"),
        }),
        "api_request_error" => Event::RequestFailed(request_failure(fields)),
        "on_human_input_request" => Event::InputRequested(human_input(fields)),
        "on_human_input_resolved" => Event::InputResolved(human_input(fields)),
        "on_session_reset" => Event::SessionReset,
        "on_session_finalize" => Event::SessionFinalized,
        _ => return Err(format!("`events` has no case for {hook}").into()),
    };
    instance.exports.events().call_notify(&mut instance.store, &event).await??;
    Ok(Value::Null)
}

fn request_failure(mut fields: Fields) -> RequestFailure {
    let error = fields.take("error");
    let retries = fields.number::<u32>("retry_count").zip(fields.number::<u32>("max_retries"));
    RequestFailure {
        status_code: fields.number("status_code"),
        retryable: fields.take("retryable").as_bool(),
        last_attempt: retries.is_some_and(|(count, most)| count.saturating_add(1) >= most),
        reason: fields.optional_text("reason"),
        message: error["message"].as_str().or(error.as_str()).map(Into::into),
    }
}

fn human_input(mut fields: Fields) -> HumanInput {
    HumanInput { kind: fields.text("kind"), prompt: fields.text("prompt"), outcome: fields.optional_text("outcome") }
}
