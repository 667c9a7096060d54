//! `mcp`: named tools of one MCP server, during a computer-use call. The bridge runs the server.

use std::time::{Duration, Instant};

use hermes_wasm_policy::mcp::{Access, Phase, Refusal};
use serde::Deserialize;
use serde_json::Value;

use crate::activity::Kind;
use crate::bindings::guest::computer_provider::Probe;
use crate::bindings::imports::mcp::{CallError, HeldImage, Host, ToolReply};
use crate::bridge::Question;
use crate::call::{Call, Purpose};
use crate::instance::HostState;
use crate::request::Fields;

/// Kept back from the deadline, so that a hung child is stopped in time for the guest to say so.
const TIME_TO_STOP: Duration = Duration::from_secs(4);

/// The bridge's answer to [`Question::Mcp`].
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Reply {
    Answered { texts: Vec<String>, images: Vec<(u32, String)>, is_error: bool, extra: String },
    NotSent(String),
    Lost(String),
    Rejected(String),
}

impl Host for HostState {
    async fn call(&mut self, server: String, tool: String, arguments: String) -> Result<ToolReply, CallError> {
        let call = HostState::call(self);
        let grant = call.plugin.manifest.mcp.as_ref();
        let admitted = match &call.purpose {
            Purpose::Computer(phase) => phase.lock().admit(grant, &server, &tool),
            _ => Phase::Closed.admit(grant, &server, &tool),
        };
        let access = admitted.map_err(|refusal| deny(call, &server, &tool, refusal))?;
        let arguments: Fields = serde_json::from_str(&arguments)
            .map_err(|error| CallError::NotSent(format!("a tool's arguments are a JSON object: {error}")))?;

        call.record(Kind::Mcp, &format!("{tool} of {server}"));
        let env = grant.map(|grant| grant.env.clone()).unwrap_or_default();
        let is_action = access == Access::Action;
        let question = Question::Mcp { server, env, tool, arguments, is_action, seconds: time_left(call) };
        let answer = call.ask_caller(question).map_err(|error| CallError::Lost(error.into_text()))?;
        match serde_json::from_value(answer).map_err(|error| CallError::Lost(error.to_string()))? {
            Reply::Answered { texts, images, is_error, extra } => {
                let images = images.into_iter().map(|(id, media_type)| HeldImage { id, media_type }).collect();
                Ok(ToolReply { texts, images, is_error, extra })
            }
            Reply::NotSent(cause) => Err(CallError::NotSent(cause)),
            Reply::Lost(cause) => Err(CallError::Lost(cause)),
            Reply::Rejected(cause) => Err(CallError::Rejected(cause)),
        }
    }
}

/// Has the bridge run the server's command with the manifest's probe arguments.
pub(crate) fn probe(call: &Call) -> Result<Probe, String> {
    let declared = call.plugin.manifest.mcp.as_ref().and_then(|grant| Some((grant, grant.probe.clone()?)));
    let (grant, arguments) = declared.ok_or("the manifest declares no probe")?;
    call.record(Kind::Mcp, &format!("the probe of {}", grant.server));
    let (server, env) = (grant.server.clone(), grant.env.clone());
    let answer = call.ask_caller(Question::Probe { server, env, arguments, seconds: time_left(call) });
    match answer.map_err(|error| error.into_text())? {
        Value::String(why_not) => Err(why_not),
        ran => {
            let (exit_code, stdout, stderr) = serde_json::from_value(ran).map_err(|error| error.to_string())?;
            Ok(Probe { exit_code, stdout, stderr })
        }
    }
}

fn deny(call: &Call, server: &str, tool: &str, refusal: Refusal) -> CallError {
    let remedy = matches!(refusal, Refusal::OtherServer | Refusal::Unlisted)
        .then(|| format!("[mcp]\nserver = {server:?}\nread_tools = [{tool:?}]  # or action_tools, if it gives input"));
    CallError::Denied(call.deny(format!("calling {tool} of the MCP server {server}: {refusal}"), remedy).into_text())
}

fn time_left(call: &Call) -> f64 {
    let left = call.deadline().saturating_duration_since(Instant::now());
    (left - TIME_TO_STOP.min(left / 2)).as_secs_f64()
}
