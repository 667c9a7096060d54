//! One channel carries one call at a time, on a thread of its own: a call wakes that thread and no other.

use std::fs::File;
use std::io::{self, ErrorKind::WouldBlock, Read, Write};
use std::sync::Arc;

use hermes_wasm_policy::wire::WireError;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::baton::Baton;
use super::frame::{self, Frames};
use crate::bridge::{Answer, Caller, Question};
use crate::plugin::Plugin;

struct Channel(Mutex<Frames<Pipes>>);

/// With a baton, they pass that where they would block.
struct Pipes {
    calls: File,
    answers: File,
    baton: Option<Baton>,
    /// Shown with each pass. A change of it stands for an empty frame, so a pass that is seen twice answers once.
    flag: bool,
}

/// Answers calls until the bridge closes the channel.
pub(super) async fn serve(plugin: &Arc<Plugin>, [calls, answers, offer]: [File; 3]) -> io::Result<()> {
    let baton = Baton::offer(offer, [&calls, &answers])?;
    let channel = Arc::new(Channel(Mutex::new(Frames::new(Pipes { calls, answers, baton, flag: false }))));
    loop {
        let Some(received) = channel.0.lock().next()? else { return Ok(()) };
        let answer = match received.and_then(|tuple| frame::request(tuple).ok_or(WireError::Malformed)) {
            Ok(request) => plugin.answer(request, Some(channel.clone())).await,
            Err(unreadable) => Err(unreadable.to_string()),
        };
        let mut frames = channel.0.lock();
        match answer {
            Ok(Value::Null) => frames.source().write_empty_frame(),
            Ok(result) => frame::write(frames.source(), &Value::from_iter([("result", result)])),
            Err(cause) => frame::write(frames.source(), &json!({"error": cause})),
        }?;
    }
}

impl Caller for Channel {
    fn ask(&self, question: Question) -> Answer {
        let mut frames = self.0.lock();
        match frame::write(frames.source(), &json!(question)).and_then(|()| frames.next()) {
            Ok(Some(Ok(tuple))) => frame::answer(tuple),
            Ok(Some(Err(error))) => Err(error.to_string()),
            _ => Err("Hermes is gone".into()),
        }
    }
}

impl Pipes {
    /// The usual answer: no opinion.
    fn write_empty_frame(&mut self) -> io::Result<()> {
        self.flag = !self.flag;
        if self.baton.is_some() { Ok(()) } else { self.write_all(&[0; 4]) }
    }

    fn pass_baton(&self) -> io::Result<()> {
        self.baton.map_or(Ok(()), |baton| baton.pass(self.flag))
    }
}

impl Read for Pipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            // There is nothing new until the bridge has had its turn.
            self.pass_baton()?;
            match self.calls.read(buffer) {
                Err(error) if error.kind() == WouldBlock => {}
                outcome => return outcome,
            }
        }
    }
}

impl Write for Pipes {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        loop {
            match self.answers.write(bytes) {
                Err(error) if error.kind() == WouldBlock => self.pass_baton()?,
                outcome => return outcome,
            }
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
