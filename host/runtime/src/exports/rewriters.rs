//! The hooks whose answer changes arguments or text.

use hermes_wasm_policy::text::{disarm_media, disarm_result, escape_text};
use serde_json::{Value, json};

use super::Outcome;
use super::values::{Take, text_of};
use crate::bindings::guest::terminal_rewriter::TerminalRun;
use crate::bindings::types::{self, Argument};
use crate::call::Call;
use crate::instance::Instance;
use crate::limits::{self, bounded};
use crate::request::Fields;

/// Gives only the arguments that change: the others may never have left Hermes.
pub(super) async fn arguments(instance: &mut Instance, call: &Call, mut fields: Fields) -> Outcome {
    let changes = instance.exports.argument_rewriter().call_rewrite(&mut instance.store, &fields.tool_call()).await??;
    let manifest = &call.plugin.manifest;
    let mut arguments = Fields::new();
    for Argument { name, value } in changes {
        if manifest.hooks["tool_request"].rewrites.as_ref().is_some_and(|keys| !keys.contains(&name)) {
            let name = limits::name(&name);
            let remedy = format!("[hooks.tool_request]\nrewrites = [{name:?}]");
            return Err(call.deny(format!("rewriting the argument {name}"), Some(remedy)).into_text().into());
        }
        let value = match value {
            types::Value::Text(text) => text.into(),
            types::Value::Json(json) => {
                serde_json::from_str(&json).map_err(|error| format!("its new {name} is not JSON: {error}"))?
            }
        };
        arguments.insert(name, value);
    }
    if arguments.is_empty() {
        return Ok(Value::Null);
    }
    Ok(json!({"args": arguments, "source": manifest.name, "reason": "rewritten by a sandboxed plugin"}))
}

pub(super) async fn result(instance: &mut Instance, mut fields: Fields) -> Outcome {
    let (call, outcome) = (fields.tool_call(), fields.parts("result"));
    let rewritten = instance.exports.result_rewriter().call_rewrite(&mut instance.store, &call, &outcome).await??;
    Ok(rewritten.map(|parts| disarm_result(&call.tool, &text_of(&parts), &text_of(&outcome))).into())
}

pub(super) async fn terminal(instance: &mut Instance, mut fields: Fields) -> Outcome {
    let run = TerminalRun {
        command: fields.text("command"),
        output: fields.text("output"),
        exit_code: fields.number("returncode"),
    };
    let rewritten = instance.exports.terminal_rewriter().call_rewrite(&mut instance.store, &run).await??;
    Ok(rewritten.map(|output| disarm_result("terminal", &output, &run.output)).into())
}

pub(super) async fn reply(instance: &mut Instance, mut fields: Fields) -> Outcome {
    let original = fields.text("response_text");
    let rewritten = instance.exports.reply_rewriter().call_rewrite(&mut instance.store, &original).await??;
    Ok(rewritten.map(bounded).transpose()?.map(|reply| disarm_media(&escape_text(&reply), &original)).into())
}

pub(super) async fn context(instance: &mut Instance, mut fields: Fields) -> Outcome {
    let added = instance.exports.context_adder().call_add(&mut instance.store, &fields.turn()).await??;
    Ok(added.map(bounded).transpose()?.filter(|text| !text.is_empty()).map(|text| json!({"context": text})).into())
}
