//! What the host calls.

mod store;
mod timer;

use hermes_plugin::events::Event;
use hermes_plugin::{Json, Output, Part, Result, context, inject, json};

use self::store::update;
use crate::state::is_telegram_dm;
use crate::{Activity, Situation, cli, command, status, tool};

hermes_plugin::export!(
    events: on_event,
    observer: on_message,
    tools: on_tool,
    commands: on_command,
    cli: on_cli,
    worker: timer::keep_time,
);

fn on_event(event: Event) -> Result<()> {
    let activity = match event {
        Event::TurnStarted(_) if context::injection_key().is_none() => Activity::OtherTurn,
        _ => Activity::Agent,
    };
    note(activity, telegram_chat())
}

fn on_message(_hook: &str, fields: Json) -> Result<()> {
    // This comes before the turn, and so has no chat in its context. A Telegram chat's id is its session key.
    note(Activity::Message, fields["session_key"].as_str().filter(|key| is_telegram_dm(key)).map(String::from))
}

fn note(activity: Activity, telegram_chat: Option<String>) -> Result<()> {
    if telegram_chat.is_none() {
        return Ok(());
    }
    update(|state, situation| {
        state.note(activity, &Situation { telegram_chat: telegram_chat.clone(), ..situation.clone() })
    })
}

fn on_tool(_name: &str, arguments: Json) -> Result<Vec<Part>> {
    update(|state, situation| tool::call(state, &arguments, situation)).map(Part::only)
}

fn on_command(_name: &str, line: &str) -> Result<String> {
    update(|state, situation| command::run(state, line, situation))
}

fn on_cli(_name: &str, arguments: Vec<String>) -> Result<Output> {
    let refusal = |error| Output::line(json!({"ok": false, "error": format!("{error:#}")}), 1);
    Ok(operate(arguments).unwrap_or_else(refusal))
}

fn operate(arguments: Vec<String>) -> Result<Output> {
    let mut request = cli::Request::parse(arguments)?;
    if request.help {
        return Ok(Output::line(cli::HELP, 0));
    }
    request.bind = request.bind.as_deref().map(inject::bind).transpose()?;
    let report =
        update(|state, situation| request.apply(state, situation).map(|()| status::report(state, situation)))??;
    Ok(Output::line(format!("{report:#}"), 0))
}

fn telegram_chat() -> Option<String> {
    context::chat().filter(|chat| chat.direct && chat.platform == "telegram").map(|chat| chat.id)
}
