//! One channel carries one call at a time, on a thread of its own: a call wakes that thread and no other.

use std::io::{self, Write};
use std::sync::Arc;

use hermes_wasm_policy::wire::WireError;
use parking_lot::Mutex;
use serde_json::{Value, json};

use super::frame::{self, Frames};
use super::socket::Socket;
use crate::bridge::{Answer, Caller, Question};
use crate::plugin::Plugin;

struct Channel(Mutex<Frames<Socket>>);

/// Answers calls until the bridge closes the channel.
pub(super) fn serve(plugin: &Arc<Plugin>, socket: Socket) -> io::Result<()> {
    let channel = Arc::new(Channel(Mutex::new(Frames::new(socket))));
    loop {
        let Some(received) = channel.0.lock().next()? else { return Ok(()) };
        let request = received.and_then(|tuple| frame::request(tuple).ok_or(WireError::Malformed));
        let answer = request.map(|request| plugin.executor.block_on(plugin.answer(request, Some(channel.clone()))));
        let mut frames = channel.0.lock();
        let socket = frames.source();
        match answer {
            // The usual answer, no opinion, is an empty frame.
            Ok(Ok(Value::Null)) => socket.write_all(&[0; 4]),
            Ok(Ok(result)) => frame::write(socket, &Value::from_iter([("result", result)])),
            Ok(Err(cause)) => frame::write(socket, &json!({"error": cause})),
            Err(unreadable) => frame::write(socket, &json!({"error": unreadable.to_string()})),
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
