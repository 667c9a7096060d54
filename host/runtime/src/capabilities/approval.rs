//! `approval`: a tool asks the user through Hermes's own prompt.

use crate::bindings::Error;
use crate::bindings::imports::approval::Host;
use crate::bridge::Question;
use crate::call::Purpose;
use crate::exports::guard::{signed, signed_key};
use crate::instance::HostState;

impl Host for HostState {
    async fn ask(&mut self, question: String, key: String) -> Result<bool, Error> {
        let call = self.call();
        let manifest = &call.plugin.manifest;
        let Purpose::Tool(tool) = &call.purpose else {
            return Err(call.deny("asking for approval outside a tool call", None));
        };
        if !manifest.tools[tool].approval {
            return Err(call.deny("asking for approval", Some(format!("[tools.{tool}]\napproval = true"))));
        }
        let Some(left) = call.approvals_left.lock().checked_sub(1) else {
            let limit = crate::limits::APPROVALS;
            return Err(Error::Limit(format!("a call may ask {limit} times, and not again after a no")));
        };
        let (message, key) = (signed(manifest, &question), signed_key(manifest, &key));
        let answer = call.while_paused(|| call.ask_caller(Question::Approve { tool: tool.clone(), message, key }));
        let approved = answer.is_ok_and(|approved| approved == true);
        *call.approvals_left.lock() = if approved { left } else { 0 };
        Ok(approved)
    }
}
