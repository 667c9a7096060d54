//! Asking another program a question.

use std::io::Read;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use std::{env, thread};

const PATIENCE: Duration = Duration::from_secs(20);
const MAX_OUTPUT: u64 = 1 << 20;

/// What the command prints, if it succeeds in time.
///
/// It runs in the user's home folder, so that the files of whatever project they are in have no say.
pub fn output(command: &mut Command) -> Option<String> {
    if let Some(folder) = env::home_dir().filter(|folder| folder.is_dir()) {
        command.current_dir(folder);
    }
    let mut child = command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()?;
    let stdout = child.stdout.take()?;
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut bytes = Vec::new();
        let _ = stdout.take(MAX_OUTPUT).read_to_end(&mut bytes);
        sender.send(bytes)
    });
    let bytes = receiver.recv_timeout(PATIENCE).inspect_err(|_| drop(child.kill()));
    child.wait().ok().filter(|status| status.success())?;
    Some(String::from_utf8_lossy(&bytes.ok()?).into_owned())
}
