//! The limits on what a guest can use. `docs/limits.md` lists them for users.

use std::time::Duration;

/// Each deadline stays under Hermes's own for that kind of call.
pub const HOOK_DEADLINE: Duration = Duration::from_secs(25);
/// For a memory provider's recall.
pub const RECALL_DEADLINE: Duration = Duration::from_secs(7);
/// For tools, slash commands and CLI commands.
pub const TOOL_DEADLINE: Duration = Duration::from_secs(60);
/// For a computer-use call.
pub const COMPUTER_DEADLINE: Duration = Duration::from_secs(120);
/// How long queued work may delay the exit.
pub const FLUSH_DEADLINE: Duration = Duration::from_secs(10);

/// The memory of one instance.
pub const MEMORY_BYTES: usize = 256 << 20;
/// An instance that has grown past this is not used again, so that its memory goes back to the system.
pub const REUSED_MEMORY_BYTES: usize = 64 << 20;
/// The table elements of one instance.
pub const TABLE_ELEMENTS: usize = 1 << 20;
/// The open handles of one instance: files, streams and requests.
pub const HANDLES: usize = 4096;
/// What a guest can hand the host at once.
pub const MESSAGE_BYTES: usize = 64 << 20;
/// Text for a chat or a prompt: a command's reply, a rewritten reply, added context or a recollection.
pub const TEXT_BYTES: usize = 1 << 20;
/// A guard's message, a question, or an error's text. The rest is cut.
pub const NOTICE_BYTES: usize = 16 << 10;

/// Calls that run at once. More wait, within their deadline.
pub const INSTANCES: usize = 64;
/// Queued calls that run at once, so that they cannot starve a guard.
pub const QUEUE_LANES: usize = 32;
/// Queued calls that wait.
pub const QUEUE_CALLS: usize = 10_000;
/// Their size in all.
pub const QUEUE_BYTES: usize = 128 << 20;

/// Task runs at once.
pub const TASKS: usize = 2048;
/// The memory of all task runs together.
pub const TASK_MEMORY_BYTES: usize = 4 << 30;
/// A task's payload.
pub const PAYLOAD_BYTES: usize = 64 << 10;
/// The time that all of a plugin's tasks may spend computing, in each minute.
pub const TASK_CPU: Duration = Duration::from_secs(20);
/// How old the settings that a task reads may be.
pub const TASK_SETTINGS_AGE: Duration = Duration::from_millis(250);

/// Questions that Hermes has to answer in a second. More wait.
pub const QUESTIONS_A_SECOND: u32 = 1000;
/// Approval prompts in one call.
pub const APPROVALS: u32 = 10;

/// The durable store.
pub const DURABLE_BYTES: usize = 256 << 20;
/// The in-memory store.
pub const TRANSIENT_BYTES: usize = 32 << 20;
/// One key of either.
pub const KEY_BYTES: usize = 1 << 10;
/// One value of either.
pub const VALUE_BYTES: usize = 8 << 20;

/// One log line. The rest is cut.
pub const LOG_LINE_BYTES: usize = 8 << 10;
/// Log lines in a minute.
pub const LOG_LINES: u32 = 1000;

/// Denials that are recorded in a minute.
pub const DENIALS_A_MINUTE: u32 = 100;
/// What the record keeps of one event.
pub const RECORD_BYTES: usize = 1 << 10;

/// One injected message.
pub const INJECTION_BYTES: usize = 1 << 20;
/// Messages injected into one chat in a minute.
pub const INJECTIONS_A_MINUTE: u32 = 30;
/// Messages injected into one chat in an hour.
pub const INJECTIONS_AN_HOUR: u32 = 300;

/// `text`, cut to `most` bytes.
pub(crate) fn clip(text: &str, most: usize) -> String {
    if text.len() <= most { text.into() } else { format!("{}… (cut)", &text[..text.floor_char_boundary(most)]) }
}

/// A name that the guest chose, as it can be shown in the record.
pub(crate) fn name(text: &str) -> String {
    clip(text, 64)
}

/// `text`, unless it passes [`TEXT_BYTES`].
pub(crate) fn bounded(text: String) -> Result<String, String> {
    if text.len() <= TEXT_BYTES {
        Ok(text)
    } else {
        Err(format!("its text passes the limit of {} MiB", TEXT_BYTES >> 20))
    }
}
