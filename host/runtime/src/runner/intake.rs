//! Reads the calls that return nothing.

use std::fs::File;
use std::io;
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::Duration;

use hermes_wasm_policy::wire::WireError;

use super::frame::{self, Frames};
use crate::bridge::Level;
use crate::plugin::Plugin;

/// Hooks come in bursts, and waking a reader costs the agent more than the write does. So after each read the reader
/// stays away this long, once, and whatever is written meanwhile wakes nobody.
const PAUSE: Duration = Duration::from_millis(20);

pub(super) struct Intake(JoinHandle<()>);

impl Intake {
    pub(super) fn start(plugin: Arc<Plugin>, pipe: File) -> io::Result<Self> {
        thread::Builder::new().spawn(move || read(&plugin, Frames::new(pipe))).map(Self)
    }

    /// Ends the pause: the pipe is full.
    pub(super) fn hurry(&self) {
        self.0.thread().unpark();
    }

    /// Waits until the pipe, which the bridge has closed, is read to its end.
    pub(super) fn finish(self) {
        self.hurry();
        let _ = self.0.join();
    }
}

fn read(plugin: &Arc<Plugin>, mut frames: Frames<File>) {
    while let Ok(Some(received)) = frames.next() {
        let call = received.and_then(|tuple| {
            let [session, request] = frame::items(tuple).ok_or(WireError::Malformed)?;
            session.as_str().map(String::from).zip(frame::request(request)).ok_or(WireError::Malformed)
        });
        match call {
            Ok((session, request)) => plugin.enqueue(session, request, frames.length),
            Err(error) => plugin.log(Level::Warning, &format!("it missed a queued call: {error}")),
        }
        if frames.is_drained() {
            thread::park_timeout(PAUSE);
        }
    }
}
