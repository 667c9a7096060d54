//! The stored state, which starts as what the Python plugin left.

use hermes_plugin::state::{DURABLE, Store};
use hermes_plugin::{Context, Json, Result, context, files, inject};
use jiff::Timestamp;

use super::telegram_chat;
use crate::{Situation, State, import};

const STORE: Store = DURABLE.versioned(1);
const STATE_KEY: &str = "idle";

/// Changes the state atomically, also against `hermes proactivity` in another process.
pub fn update<R>(mut change: impl FnMut(&mut State, &Situation) -> R) -> Result<R> {
    let situation = Situation {
        now: Timestamp::now(),
        hermes_zone: context::time_zone(),
        telegram_chat: telegram_chat(),
        injection_allowed: inject::allowed(),
    };
    STORE.update(STATE_KEY, |stored: &mut Option<State>| {
        let (mut state, failed_import) = match stored {
            Some(stored) => (stored.clone(), None),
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
            *stored = Some(state);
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
    let stored = file.map(|file| files::json::<Json>(&file.contents)).transpose().context("state.json")?;
    Ok(stored.and_then(|stored| stored.get(STATE_KEY).cloned()))
}

fn stored_by_0_6() -> Result<Option<Json>> {
    let rows: Vec<Json> = files::query("version-0-6")?;
    let policy = rows.first().and_then(|row| row["settings"].as_str());
    policy.map(serde_json::from_str).transpose().context("the policy of version 0.6")
}
