//! Hermes's fields go in as WIT values, and the guest's answer comes out as what Hermes is given.

pub(crate) mod computer;
pub(crate) mod guard;

mod events;
mod memory;
mod offered;
mod rewriters;
mod values;

use hermes_wasm_policy::data::Export;
use serde_json::Value;

use crate::call::Call;
use crate::instance::Instance;
use crate::request::{Failure, Routed};

type Outcome = Result<Value, Failure>;

pub(crate) async fn answer(instance: &mut Instance, call: &Call, request: Routed) -> Outcome {
    match request.export {
        Export::Guard => guard::check(instance, &call.plugin.manifest, request.fields).await,
        // Boxed, so that a guard's call stays small.
        _ => Box::pin(answer_other(instance, call, request)).await,
    }
}

async fn answer_other(instance: &mut Instance, call: &Call, Routed { export, name, fields }: Routed) -> Outcome {
    match export {
        Export::ArgumentRewriter => rewriters::arguments(instance, call, fields).await,
        Export::ResultRewriter => rewriters::result(instance, fields).await,
        Export::TerminalRewriter => rewriters::terminal(instance, fields).await,
        Export::ReplyRewriter => rewriters::reply(instance, fields).await,
        Export::ContextAdder => rewriters::context(instance, fields).await,
        Export::Events => events::notify(instance, &name, fields).await,
        Export::Observer => events::observe(instance, &name, fields).await,
        Export::Tools => offered::tool(instance, &name, fields).await,
        Export::Commands => offered::command(instance, &name, fields).await,
        Export::Cli => offered::cli(instance, call, &name, fields).await,
        Export::MemoryProvider => memory::answer(instance, &name, fields).await,
        Export::ComputerProvider => computer::answer(instance, call, &name, fields).await,
        Export::Guard | Export::Worker => unreachable!("{export:?} is not routed here"),
    }
}
