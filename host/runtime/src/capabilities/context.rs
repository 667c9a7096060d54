//! `context`: where a call comes from, for a guest that may see it.

use hermes_wasm_policy::data::DataClass::{self, Chat, Sender, Session, TimeZone, ToolSchemas, WorkingFolder};
use serde_json::Value;

use crate::bindings::imports::context::{ChatInfo, CheckoutInfo, Host};
use crate::bridge::Question;
use crate::call::Call;
use crate::instance::HostState;

impl Call {
    fn seen(&self, class: DataClass, key: &str) -> Option<String> {
        self.sees(class).then(|| self.context_text(key))?
    }

    async fn asked(&self, class: DataClass, question: Question) -> Option<Value> {
        if self.sees(class) { self.ask(question).await.ok() } else { None }
    }

    async fn about_tool(&self, key: &str) -> Option<Value> {
        let mut tool = self.asked(ToolSchemas, Question::Tool { name: self.context_text("tool_name")? }).await?;
        Some(tool.get_mut(key)?.take()).filter(|value| !value.is_null())
    }
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(Into::into)
}

impl Host for HostState {
    async fn session_id(&mut self) -> Option<String> {
        self.call().seen(Session, "session_id")
    }

    async fn turn_id(&mut self) -> Option<String> {
        self.call().seen(Session, "turn_id")
    }

    async fn call_id(&mut self) -> Option<String> {
        self.call().seen(Session, "tool_call_id")
    }

    async fn platform(&mut self) -> Option<String> {
        self.call().seen(Session, "platform")
    }

    async fn profile(&mut self) -> Option<String> {
        match self.call().seen(Session, "profile") {
            Some(profile) => Some(profile),
            None => text(&self.call().asked(Session, Question::Profile).await?),
        }
    }

    async fn agent_context(&mut self) -> Option<String> {
        self.call().seen(Session, "agent_context")
    }

    async fn chat(&mut self) -> Option<ChatInfo> {
        let call = self.call();
        let chat = call.context("chat").filter(|_| call.sees(Chat))?;
        let id = text(&chat["id"])?;
        call.plugin.issue_chat(&id).ok()?;
        Some(ChatInfo { id, platform: text(&chat["platform"])?, direct: chat["direct"] == true })
    }

    async fn injection_key(&mut self) -> Option<String> {
        self.call().seen(Chat, "injection_key")
    }

    async fn sender(&mut self) -> Option<String> {
        self.call().seen(Sender, "sender_id")
    }

    async fn time_zone(&mut self) -> Option<String> {
        text(&self.call().asked(TimeZone, Question::TimeZone).await?)
    }

    async fn working_folder(&mut self) -> Option<String> {
        self.call().seen(WorkingFolder, "working_folder")
    }

    async fn checkout(&mut self) -> Option<CheckoutInfo> {
        let working_folder = self.call().context_text("working_folder")?;
        let checkout = self.call().asked(WorkingFolder, Question::Checkout { working_folder }).await?;
        Some(CheckoutInfo { root: text(&checkout["root"])?, remote_path: text(&checkout["remote_path"]) })
    }

    async fn tool_schema(&mut self) -> Option<String> {
        Some(self.call().about_tool("schema").await?.to_string())
    }

    async fn tool_server(&mut self) -> Option<String> {
        text(&self.call().about_tool("server").await?)
    }
}
