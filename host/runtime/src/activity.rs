//! The record of what a plugin did: JSON lines in two files of bounded size, written off the hot path.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio::runtime::Handle;

/// The format of an [`Entry`].
pub const FORMAT: u32 = 1;
/// The file that is being written.
pub const CURRENT_FILE: &str = "current.jsonl";
/// The one before it.
pub const PREVIOUS_FILE: &str = "previous.jsonl";

const FILE_BYTES: u64 = 2 << 20;
const BATCH_DELAY: Duration = Duration::from_millis(100);
const BATCH_ENTRIES: usize = 1000;

/// One thing that a plugin did, or was refused. It holds no secret, and no text of a conversation.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Entry {
    /// The format version, [`FORMAT`].
    pub format: u32,
    /// When, in milliseconds since 1970.
    pub time_ms: i64,
    /// What sort of thing.
    pub kind: Kind,
    /// Which one.
    pub detail: String,
    /// For a denial, the manifest lines that would allow it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remedy: Option<String>,
}

/// What sort of thing an [`Entry`] tells of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[allow(missing_docs)]
pub enum Kind {
    Request,
    Secret,
    File,
    Injection,
    Mcp,
    Denied,
}

impl Entry {
    pub(crate) fn new(kind: Kind, detail: String, remedy: Option<String>) -> Self {
        Self { format: FORMAT, time_ms: now_ms(), kind, detail, remedy }
    }
}

pub(crate) fn now_ms() -> i64 {
    SystemTime::UNIX_EPOCH.elapsed().map_or(0, |elapsed| elapsed.as_millis() as i64)
}

#[derive(Clone)]
pub(crate) struct Activity {
    folder: Option<Arc<Path>>,
    batch: Arc<Mutex<Vec<Entry>>>,
    /// Held while a batch is written, so that the flush at exit waits for one that is under way.
    writing: Arc<Mutex<()>>,
    executor: Handle,
}

impl Activity {
    pub(crate) fn new(folder: Option<PathBuf>, executor: Handle) -> Self {
        Self { folder: folder.map(Into::into), batch: Arc::default(), writing: Arc::default(), executor }
    }

    pub(crate) fn record(&self, entry: Entry) {
        let mut batch = self.batch.lock();
        batch.push(entry);
        match batch.len() {
            1 => {
                let activity = self.clone();
                self.executor.spawn(async move {
                    tokio::time::sleep(BATCH_DELAY).await;
                    activity.flush();
                });
            }
            // A plugin that is this busy waits for its own record, so that none is dropped.
            BATCH_ENTRIES => {
                drop(batch);
                self.flush();
            }
            _ => {}
        }
    }

    pub(crate) fn flush(&self) {
        let _writing = self.writing.lock();
        let batch = std::mem::take(&mut *self.batch.lock());
        if let Some(folder) = self.folder.as_deref().filter(|_| !batch.is_empty()) {
            // A full disk must not stop a guard.
            let _ = append(folder, &batch);
        }
    }
}

fn append(folder: &Path, batch: &[Entry]) -> io::Result<()> {
    let mut lines = Vec::new();
    for entry in batch {
        serde_json::to_writer(&mut lines, entry)?;
        lines.push(b'\n');
    }
    let current = folder.join(CURRENT_FILE);
    if fs::metadata(&current).is_ok_and(|file| file.len() > FILE_BYTES) {
        fs::rename(&current, folder.join(PREVIOUS_FILE))?;
    }
    File::options().create(true).append(true).open(current)?.write_all(&lines)
}
