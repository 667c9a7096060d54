//! One channel carries one call at a time, on a thread of its own: a call wakes that thread and no other.

use std::fs::File;
use std::io::{self, Write};
use std::sync::Arc;

use hermes_wasm_policy::wire::WireError;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::frame::{self, Frames};
use crate::bridge::{Answer, Caller, Question};
use crate::plugin::Plugin;

struct Channel {
    calls: Mutex<Frames<File>>,
    answers: File,
}

/// Answers calls until the bridge closes the channel.
pub(super) fn serve(plugin: &Arc<Plugin>, calls: File, answers: File) -> io::Result<()> {
    let channel = Arc::new(Channel { calls: Mutex::new(Frames::new(calls)), answers });
    loop {
        let Some(received) = channel.calls.lock().next()? else { return Ok(()) };
        let request = received.and_then(|tuple| frame::request(tuple).ok_or(WireError::Malformed));
        let answer = request.map(|request| plugin.executor.block_on(plugin.answer(request, Some(channel.clone()))));
        let mut answers = &channel.answers;
        match answer {
            // The usual answer, no opinion, is an empty frame.
            Ok(Ok(Value::Null)) => answers.write_all(&[0; 4]),
            Ok(Ok(result)) => frame::write(answers, &Value::from_iter([("result", result)])),
            Ok(Err(cause)) => frame::write(answers, &json!({"error": cause})),
            Err(unreadable) => frame::write(answers, &json!({"error": unreadable.to_string()})),
        }?;
    }
}

impl Caller for Channel {
    fn ask(&self, question: Question) -> Answer {
        match frame::write(&self.answers, &json!(question)).and_then(|()| self.calls.lock().next()) {
            Ok(Some(Ok(tuple))) => frame::answer(tuple),
            Ok(Some(Err(error))) => Err(error.to_string()),
            _ => Err("Hermes is gone".into()),
        }
    }
}
