//! Keys and values in SQLite, which makes them safe between processes and across a crash.

use std::fs::File;
use std::path::Path;
use std::time::{Duration, Instant};

use rusqlite::{Connection, ErrorCode, OptionalExtension, TransactionBehavior, params};

use crate::activity::now_ms;
use crate::bindings::Error;
use crate::home::create_private_dir;

const FILE: &str = "state.sqlite3";
const FORMAT: u32 = 1;
const PAGE_BYTES: usize = 4096;
const LOCK_PATIENCE: Duration = Duration::from_secs(10);
const SWEEP_INTERVAL: Duration = Duration::from_secs(600);

const SCHEMA: &str = "
    CREATE TABLE IF NOT EXISTS entries (
        space INTEGER NOT NULL, key TEXT NOT NULL, expires_ms INTEGER, value BLOB NOT NULL, PRIMARY KEY (space, key)
    );
    CREATE INDEX IF NOT EXISTS expiring ON entries (expires_ms) WHERE expires_ms IS NOT NULL;";

/// Whose keys. A guest reaches only its own.
#[derive(Clone, Copy)]
pub(crate) enum Space {
    Guest = 0,
    Host = 1,
}

pub(crate) struct Database {
    connection: Connection,
    quota: usize,
    swept: Option<Instant>,
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Self {
        Self::Unavailable(format!("cannot use the plugin's state: {error}"))
    }
}

impl Database {
    /// Opens the file in `folder`, or a database in memory.
    pub(super) fn open(folder: Option<&Path>, quota: usize) -> Result<Self, Error> {
        let connection = match folder {
            Some(folder) => open_file(folder)?,
            None => Connection::open_in_memory()?,
        };
        match connection.pragma_query_value(None, "user_version", |row| row.get(0))? {
            0 => connection
                .execute_batch(&format!("BEGIN IMMEDIATE; {SCHEMA} PRAGMA user_version = {FORMAT}; COMMIT"))?,
            FORMAT => {}
            newer => {
                let message =
                    format!("a newer hermes-wasm wrote the plugin's state (format {newer}). Upgrade hermes-wasm");
                return Err(Error::Unavailable(message));
            }
        }
        connection
            .execute_batch(&format!("PRAGMA temp_store = MEMORY; PRAGMA max_page_count = {}", quota / PAGE_BYTES))?;
        Ok(Self { connection, quota, swept: None })
    }

    pub(crate) fn get(&self, space: Space, key: &str) -> Result<Option<Vec<u8>>, Error> {
        Ok(read(&self.connection, space, key)?)
    }

    pub(crate) fn keys(&self, space: Space, prefix: &str) -> Result<Vec<String>, Error> {
        let mut statement = self.connection.prepare_cached(
            "SELECT key FROM entries
             WHERE space = ?1 AND key >= ?2 AND key < ?2 || x'ff' AND coalesce(expires_ms > ?3, 1) ORDER BY key",
        )?;
        Ok(statement.query_map(params![space as u8, prefix, now_ms()], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// Stores a value, or deletes the key.
    pub(crate) fn put(
        &mut self,
        space: Space,
        key: &str,
        value: Option<&[u8]>,
        lifetime_ms: Option<u64>,
    ) -> Result<(), Error> {
        self.change(|connection| write(connection, space, key, value, lifetime_ms))
    }

    pub(crate) fn swap(
        &mut self,
        space: Space,
        key: &str,
        expected: Option<&[u8]>,
        value: Option<&[u8]>,
        lifetime_ms: Option<u64>,
    ) -> Result<bool, Error> {
        self.change(|connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if read(&transaction, space, key)?.as_deref() != expected {
                return Ok(false);
            }
            write(&transaction, space, key, value, lifetime_ms)?;
            transaction.commit().map(|()| true)
        })
    }

    /// Expired keys are swept out now and then, and whenever their room is needed.
    fn change<T>(&mut self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Result<T, Error> {
        let is_full = |error: &rusqlite::Error| error.sqlite_error_code() == Some(ErrorCode::DiskFull);
        let result = match self.swept {
            Some(swept) if swept.elapsed() < SWEEP_INTERVAL => work(&mut self.connection),
            _ => self.sweep().and_then(|()| work(&mut self.connection)),
        };
        let result = match result {
            Err(error) if is_full(&error) => self.sweep().and_then(|()| work(&mut self.connection)),
            other => other,
        };
        result.map_err(|error| match is_full(&error) {
            true => Error::Limit(format!(
                "the store has reached its limit of {} MiB, or the disk is full",
                self.quota >> 20
            )),
            false => error.into(),
        })
    }

    fn sweep(&mut self) -> rusqlite::Result<()> {
        self.swept = Some(Instant::now());
        self.connection.execute("DELETE FROM entries WHERE expires_ms <= ?1", [now_ms()]).map(drop)
    }
}

fn open_file(folder: &Path) -> Result<Connection, Error> {
    let path = folder.join(FILE);
    // SQLite gives its journal the mode of this file.
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    create_private_dir(folder)
        .and_then(|()| options.create(true).append(true).open(&path))
        .map_err(|error| Error::Unavailable(format!("cannot open {}: {error}", path.display())))?;

    let connection = Connection::open(&path)?;
    connection.busy_timeout(LOCK_PATIENCE)?;
    // Two processes that both create the log can collide without SQLite waiting.
    let start = Instant::now();
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) || start.elapsed() > LOCK_PATIENCE {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(5));
    }
    Ok(connection)
}

fn read(connection: &Connection, space: Space, key: &str) -> rusqlite::Result<Option<Vec<u8>>> {
    connection
        .prepare_cached("SELECT value FROM entries WHERE space = ?1 AND key = ?2 AND coalesce(expires_ms > ?3, 1)")?
        .query_row(params![space as u8, key, now_ms()], |row| row.get(0))
        .optional()
}

fn write(
    connection: &Connection,
    space: Space,
    key: &str,
    value: Option<&[u8]>,
    lifetime_ms: Option<u64>,
) -> rusqlite::Result<()> {
    let expires_ms = lifetime_ms.map(|lifetime| now_ms().saturating_add_unsigned(lifetime));
    match value {
        Some(value) => connection
            .prepare_cached("REPLACE INTO entries (space, key, expires_ms, value) VALUES (?1, ?2, ?3, ?4)")?
            .execute(params![space as u8, key, expires_ms, value]),
        None => connection
            .prepare_cached("DELETE FROM entries WHERE space = ?1 AND key = ?2")?
            .execute(params![space as u8, key]),
    }
    .map(drop)
}
