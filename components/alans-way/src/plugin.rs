//! The edge to the host: exports, storage and the timer.

use std::time::Duration;

use hermes_plugin::events::Event;
use hermes_plugin::inject::{self, Outcome};
use hermes_plugin::state::DURABLE;
use hermes_plugin::{Context, Json, Output, Part, Result, context, files, json, log};
use jiff::Timestamp;

use crate::schedule::Claim;
use crate::state::is_telegram_dm;
use crate::{Activity, Situation, State, cli, command, import, prompt, status, tool};

hermes_plugin::export!(events: on_event, observer: on_message, tools: on_tool, commands: on_command, cli: on_cli, worker: keep_time);

const STATE_KEY: &str = "idle";
/// The longest sleep, and so how soon the timer notices a change of settings.
const TICK: Duration = Duration::from_secs(60);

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

fn keep_time(_name: &str, _payload: &str) -> Result<()> {
    loop {
        let (claim, next) = update(|state, situation| (state.claim(situation), state.next_check_in(situation)))?;
        if let Some(claim) = claim {
            check_in(&claim)?;
        }
        let until_next =
            next.map(|next| Timestamp::now().duration_until(next.timestamp()).try_into().unwrap_or_default());
        std::thread::sleep(until_next.unwrap_or(TICK).min(TICK));
    }
}

/// A refusal backs off like an unanswered check-in. A busy chat only postpones it.
fn check_in(claim: &Claim) -> Result<()> {
    let key = format!("check-in-{}", claim.at.timestamp().as_second());
    let outcome = inject::send(&claim.before.chat, &prompt::check_in(claim), &key);
    let result = match &outcome {
        Ok(Outcome::Started | Outcome::Queued) => "accepted".into(),
        Ok(Outcome::Busy) => "postponed: the chat is busy".into(),
        Ok(Outcome::NotAllowed) => "refused: allow_gateway_injection is off".into(),
        Ok(Outcome::NoRoute) => "refused: the gateway cannot reach the chat".into(),
        Err(error) => format!("failed: {error}"),
    };
    update(|state, _| {
        if matches!(outcome, Ok(Outcome::Busy)) {
            state.release(claim);
        }
        state.last_result = Some(result.clone());
    })?;
    log::info(format!("check-in {result}"));
    Ok(())
}

fn telegram_chat() -> Option<String> {
    context::chat().filter(|chat| chat.direct && chat.platform == "telegram").map(|chat| chat.id)
}

/// Changes the state atomically, also against `hermes proactivity` in another process.
fn update<R>(mut change: impl FnMut(&mut State, &Situation) -> R) -> Result<R> {
    let situation = Situation {
        now: Timestamp::now(),
        hermes_zone: context::time_zone(),
        telegram_chat: telegram_chat(),
        injection_allowed: inject::allowed(),
    };
    DURABLE.update(STATE_KEY, |stored: &mut Option<Json>| {
        let (mut state, failed_import) = match stored {
            Some(stored) => (State::from_stored(stored)?, None),
            None => match imported(&situation) {
                Ok(state) => (state, None),
                Err(error) => {
                    let mut fresh = State::default();
                    fresh.last_error = Some(format!("The earlier state was not imported: {error:#}."));
                    (fresh.clone(), Some(fresh))
                }
            },
        };
        let answer = change(&mut state, &situation);
        // A failed import, as of a locked database, is tried again until there is something else to keep.
        if failed_import.as_ref() != Some(&state) {
            *stored = Some(serde_json::to_value(state)?);
        }
        Ok(answer)
    })
}

fn imported(situation: &Situation) -> Result<State> {
    let mut state = if let Some(idle) = stored_by_0_7()? {
        import::from_0_7(&idle, situation)
    } else if let Some(policy) = stored_by_0_6()? {
        import::from_0_6(&policy, situation)
    } else {
        State::default()
    };
    if let Some(binding) = &mut state.binding {
        binding.chat = inject::bind(&binding.chat)?;
    }
    Ok(state)
}

fn stored_by_0_7() -> Result<Option<Json>> {
    let file = files::read("python-plugin")?.into_iter().find(|file| file.path == "state.json");
    let stored = file.map(|file| serde_json::from_slice::<Json>(&file.contents)).transpose().context("state.json")?;
    Ok(stored.and_then(|stored| stored.get(STATE_KEY).cloned()))
}

fn stored_by_0_6() -> Result<Option<Json>> {
    let rows: Vec<Json> = files::query("version-0-6")?;
    let policy = rows.first().and_then(|row| row["settings"].as_str());
    policy.map(serde_json::from_str).transpose().context("the policy of version 0.6")
}
