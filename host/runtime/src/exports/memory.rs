//! The memory provider, under the names of Hermes's own methods.

use serde_json::{Value, json};

use super::Outcome;
use super::values::Take;
use crate::bindings::guest::memory_provider::{Delegation, Exchange, MemoryEvent, MemoryWrite};
use crate::instance::Instance;
use crate::limits::bounded;
use crate::request::Fields;

pub(super) async fn answer(instance: &mut Instance, method: &str, mut fields: Fields) -> Outcome {
    let (provider, store) = (instance.exports.memory_provider(), &mut instance.store);
    let event = match method {
        "initialize" => return Ok(provider.call_initialize(store).await??.into()),
        "system_prompt_block" => return Ok(bounded(provider.call_system_prompt(store).await??)?.into()),
        "prefetch" => {
            let found = provider.call_recall(store, &fields.parts("query")).await??;
            return Ok(json!({"text": bounded(found.text)?, "count": found.count}));
        }
        "on_turn_start" => MemoryEvent::TurnStarted(fields.parts("message")),
        "sync_turn" => MemoryEvent::TurnCompleted(Exchange {
            message: fields.parts("user_content"),
            reply: fields.parts("assistant_content"),
            history: fields.json("messages"),
        }),
        "queue_prefetch" => MemoryEvent::PrepareRecall(fields.parts("query")),
        "on_memory_write" => MemoryEvent::MemoryWritten(MemoryWrite {
            action: fields.text("action"),
            target: fields.text("target"),
            content: fields.text("content"),
            previous: fields.optional_text("previous"),
            fragment: fields.optional_text("fragment"),
        }),
        "on_delegation" => {
            MemoryEvent::Delegated(Delegation { task: fields.text("task"), outcome: fields.text("result") })
        }
        "on_pre_compress" => MemoryEvent::Compressing(fields.json("messages")),
        "on_session_switch" => {
            MemoryEvent::SessionSwitched((fields.optional_text("previous_session_id"), fields.flag("reset")))
        }
        "on_session_end" => MemoryEvent::SessionEnded(fields.json("messages")),
        _ => return Err(format!("a memory provider has no method {method}").into()),
    };
    provider.call_notify(store, &event).await??;
    Ok(Value::Null)
}
