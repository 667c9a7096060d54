//! Hermes's memory provider calls.

use hermes_plugin::memory::{MemoryEvent, Provider, Recollection};
use hermes_plugin::{Part, Result, text_of};

use super::outbox::{EDITS, EVENTS};
use super::session::{self, Session};
use super::{delivery, recall, status};
use crate::logic::capture::{Event, Happening};
use crate::logic::mirror::Edit;

const INTRODUCTION: &str =
    "The ai-memory wiki is your long-term memory: search it with ai_memory_search, and add to it with ai_memory_write.";

pub struct AiMemory;

impl Provider for AiMemory {
    fn initialize() -> Result<()> {
        let session = Session::begin()?;
        if session::is_primary() {
            status::note_scope(&session.scope)?;
            delivery::resume()?;
        }
        Ok(())
    }

    fn system_prompt() -> Result<String> {
        Ok(match Session::current()?.handoff()?.as_str() {
            "" => INTRODUCTION.into(),
            handoff => format!("{INTRODUCTION}\n\nPrevious session handoff:\n{handoff}"),
        })
    }

    fn recall(message: Vec<Part>) -> Result<Recollection> {
        recall::recall(&Session::current()?, &text_of(&message))
    }

    fn notify(event: MemoryEvent) -> Result<()> {
        match event {
            MemoryEvent::PrepareRecall(message) => recall::prepare(Session::current()?, &text_of(&message)),
            MemoryEvent::SessionSwitched((previous, reset)) => Session::switch(previous, reset),
            _ if !session::is_primary() => Ok(()),
            MemoryEvent::TurnCompleted(exchange) => match text_of(&exchange.message) {
                prompt if prompt.trim().is_empty() => Ok(()),
                prompt => capture(Happening::Prompt(&prompt)),
            },
            MemoryEvent::Compressing(_) => capture(Happening::Compaction),
            MemoryEvent::SessionEnded(_) => capture(Happening::End),
            MemoryEvent::MemoryWritten(write) => {
                let Some(edit) = Edit::new(Session::current()?.scope, &write) else { return Ok(()) };
                EDITS.push(|_| edit)?;
                delivery::start(false)
            }
            MemoryEvent::TurnStarted(_) | MemoryEvent::Delegated(_) => Ok(()),
        }
    }
}

fn capture(what: Happening) -> Result<()> {
    let session = Session::current()?;
    EVENTS.push(|id| Event::new(what, &session.id, &session.scope, session.folder.as_deref(), id))?;
    delivery::start(matches!(what, Happening::End))
}
