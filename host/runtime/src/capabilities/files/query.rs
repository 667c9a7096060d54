//! Runs a manifest's query on somebody else's SQLite database, which it can neither change nor leave.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use parking_lot::Mutex;
use rusqlite::hooks::{AuthAction, AuthContext, Authorization};
use rusqlite::limits::Limit;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use serde_json::{Map, Value};

use super::fetch::MAX_BYTES;
use super::found::{Fault, Found};

const MAX_ROWS: usize = 10_000;
/// The longest wait for a writer's lock, and the longest that the query itself may run.
const PATIENCE: Duration = Duration::from_secs(5);

/// The tables and columns that a statement reads.
type Columns = Arc<Mutex<BTreeSet<(String, String)>>>;

/// The query's rows. With `is_operators`, also the text that is really stored in the columns which it reads.
pub(super) fn run(database: &Path, sql: &str, is_operators: bool) -> Result<Found, Fault> {
    if !database.is_file() {
        return Err(Fault::unreadable(database, "it is not a regular file"));
    }
    let columns = Columns::default();
    let connection = open(database, columns.clone()).map_err(|error| explain(database, error))?;
    let rows = rows(&connection, sql).map_err(|error| explain(database, error))?;
    let columns = std::mem::take(&mut *columns.lock());
    let operator_text = if is_operators { stored_text(&connection, columns) } else { Vec::new() };
    Ok(Found { rows, operator_text, ..Found::default() })
}

fn open(database: &Path, columns: Columns) -> Result<Connection, Stop> {
    let mut connection =
        Connection::open_with_flags(database, OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_NOFOLLOW)?;
    connection.busy_timeout(PATIENCE)?;
    connection.set_limit(Limit::SQLITE_LIMIT_ATTACHED, 0)?;
    connection.set_limit(Limit::SQLITE_LIMIT_COLUMN, 256)?;
    connection.set_limit(Limit::SQLITE_LIMIT_LENGTH, 1 << 20)?;
    let mut started = None;
    connection.progress_handler(100, Some(move || started.get_or_insert_with(Instant::now).elapsed() > PATIENCE))?;
    connection.authorizer(Some(move |context: AuthContext<'_>| match context.action {
        AuthAction::Attach { .. } | AuthAction::Pragma { .. } => Authorization::Deny,
        AuthAction::Read { table_name, column_name } => {
            columns.lock().insert((table_name.into(), column_name.into()));
            Authorization::Allow
        }
        _ => Authorization::Allow,
    }))?;
    Ok(connection)
}

fn rows(connection: &Connection, sql: &str) -> Result<Vec<Value>, Stop> {
    let mut statement = connection.prepare(sql)?;
    if !statement.readonly() || statement.column_count() == 0 {
        return Err(Stop::NoQuery);
    }
    let names: Vec<String> = statement.column_names().map(String::from).collect();
    let (mut cursor, mut rows, mut bytes) = (statement.query([])?, Vec::new(), 0);
    while let Some(row) = cursor.next()? {
        let mut object = Map::new();
        for (index, name) in names.iter().enumerate() {
            let value = as_json(row.get_ref(index)?);
            bytes += size_of::<Value>() + name.len() + value.as_str().map_or(0, str::len);
            if bytes > MAX_BYTES || rows.len() == MAX_ROWS {
                return Err(Stop::TooLarge);
            }
            object.insert(name.clone(), value);
        }
        rows.push(object.into());
    }
    Ok(rows)
}

/// A query's own result proves nothing about who wrote it: `SELECT 'any text'` is the author's.
fn stored_text(connection: &Connection, columns: BTreeSet<(String, String)>) -> Vec<String> {
    let quoted = |name: &str| format!("`{}`", name.replace('`', "``"));
    let select = |(table, column): (String, String)| {
        rows(connection, &format!("SELECT {} AS text FROM main.{} LIMIT {MAX_ROWS}", quoted(&column), quoted(&table)))
    };
    let texts = columns.into_iter().flat_map(select).flatten().filter_map(|row| row["text"].as_str().map(String::from));
    let mut bytes = 0;
    let fits = |text: &String| {
        bytes += text.len();
        bytes <= MAX_BYTES
    };
    texts.take_while(fits).collect()
}

fn as_json(value: ValueRef<'_>) -> Value {
    match value {
        ValueRef::Null => Value::Null,
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Blob(bytes) => STANDARD.encode(bytes).into(),
    }
}

/// Why a query ended early.
#[derive(Debug, thiserror::Error)]
enum Stop {
    #[error("does more than read that database")]
    NoQuery,
    #[error("gives more than {MAX_ROWS} rows or {} MiB", MAX_BYTES >> 20)]
    TooLarge,
    #[error(transparent)]
    Sqlite(#[from] rusqlite::Error),
}

fn explain(database: &Path, stop: Stop) -> Fault {
    let about = |what: &dyn std::fmt::Display| format!("the query on {} {what}", database.display());
    match &stop {
        Stop::NoQuery => Fault::Denied(about(&stop)),
        Stop::TooLarge => Fault::Limit(about(&stop)),
        Stop::Sqlite(error) => match error.sqlite_error_code() {
            Some(ErrorCode::AuthorizationForStatementDenied) => Fault::Denied(about(&Stop::NoQuery)),
            Some(ErrorCode::OperationInterrupted) => Fault::Limit(about(&format_args!("runs over {PATIENCE:?}"))),
            Some(ErrorCode::TooBig) => Fault::Limit(about(&"meets a value of more than 1 MiB")),
            _ => Fault::unreadable(database, error),
        },
    }
}
