//! The control socket: pipes and answers come in, questions and log lines go out.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::Duration;

use futures::future::BoxFuture;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::oneshot;
use tokio::time::{Instant, sleep, timeout_at};

use super::channel;
use super::frame::{self, Frames};
use super::intake::Intake;
use super::socket::{Inbox, Socket};
use crate::bridge::{Answer, Bridge, Level, Question};
use crate::plugin::Plugin;

/// For the bridge to take the answer of a call that has just ended.
const ANSWER_TIME: Duration = Duration::from_millis(250);

pub(super) struct Control {
    socket: Mutex<Socket>,
    /// Who waits for which answer. `None` once Hermes is gone.
    waiting: Mutex<Option<HashMap<u64, oneshot::Sender<Answer>>>>,
    next_id: AtomicU64,
}

impl Control {
    pub(super) fn new(socket: Socket) -> Self {
        Self { socket: Mutex::new(socket), waiting: Mutex::new(Some(HashMap::new())), next_id: AtomicU64::new(0) }
    }

    /// A failure means that Hermes is gone, which the listener sees too.
    pub(super) fn send(&self, message: &Value) {
        let _ = frame::write(&mut *self.socket.lock(), message);
    }

    /// Acts on what the bridge sends, until Hermes is gone.
    pub(super) fn listen(&self, plugin: &Arc<Plugin>, frames: &mut Frames<Inbox>) {
        let mut intake = None;
        while let Ok(Some(received)) = frames.next() {
            let outcome = received.map(|message| self.act(plugin, message, frames.source(), &mut intake));
            if outcome != Ok(Some(())) {
                let why = outcome.err().map_or("it is malformed".into(), |error| error.to_string());
                plugin.log(Level::Warning, &format!("a message from Hermes was dropped: {why}"));
            }
        }
        self.waiting.lock().take();
        intake.into_iter().for_each(Intake::finish);
    }

    fn act(&self, plugin: &Arc<Plugin>, message: Value, inbox: &mut Inbox, intake: &mut Option<Intake>) -> Option<()> {
        let [verb, subject, body] = frame::items(message)?;
        match verb.as_str()? {
            "queue" => *intake = Some(Intake::start(plugin.clone(), inbox.take_pipe()?).ok()?),
            "hurry" => intake.as_ref()?.hurry(),
            "answer" => {
                let waiter = self.waiting.lock().as_mut()?.remove(&subject.as_u64()?)?;
                // The call may have passed its deadline.
                let _ = waiter.send(frame::answer(body));
            }
            "channel" => {
                let (plugin, ends) = (plugin.clone(), [inbox.take_pipe()?, inbox.take_pipe()?, inbox.take_pipe()?]);
                thread::Builder::new().spawn(move || plugin.executor.block_on(channel::serve(&plugin, ends))).ok()?;
            }
            "tasks" => plugin.start_tasks(serde_json::from_value(subject).ok()?),
            "started" => plugin.note_started(subject.as_str()?, body.as_str()?).ok()?,
            "finish" => {
                intake.take().into_iter().for_each(Intake::finish);
                let (finishing, patience) = (plugin.clone(), Duration::try_from_secs_f64(subject.as_f64()?).ok()?);
                // Queued work may still ask questions, so this thread goes on listening.
                plugin.executor.spawn(async move {
                    let deadline = Instant::now() + patience;
                    finishing.finish(patience).await;
                    // Hermes goes on, and may be waiting for a guard's answer.
                    if body == true && timeout_at(deadline, finishing.quiesce()).await.is_ok() {
                        sleep(ANSWER_TIME).await;
                    }
                    finishing.activity.flush();
                    std::process::exit(0);
                });
            }
            _ => return None,
        }
        Some(())
    }
}

impl Bridge for Control {
    fn ask(&self, question: Question) -> BoxFuture<'_, Answer> {
        Box::pin(async move {
            let id = self.next_id.fetch_add(1, Relaxed);
            let (sender, receiver) = oneshot::channel();
            // If Hermes is gone, this drops the sender.
            self.waiting.lock().as_mut().and_then(move |waiting| waiting.insert(id, sender));
            let mut message = json!(question);
            message["id"] = id.into();
            self.send(&message);
            receiver.await.unwrap_or_else(|_| match question {
                // Queued work finishes on the values that were last read.
                Question::Inputs => Ok(Value::Null),
                _ => Err("Hermes is gone".into()),
            })
        })
    }

    fn log(&self, level: Level, line: &str) {
        self.send(&json!({"log": line, "level": level}));
    }
}
