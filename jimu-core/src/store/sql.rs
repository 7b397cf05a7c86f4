//! The SQLite store, over any binding, so that a host which brings its own SQLite shares the same files.
//!
//! Owning a run is holding SQLite's exclusive lock on an empty database named after it. The system
//! releases that when the process dies, so there is no lease to wait out.

use std::sync::{Mutex, PoisonError};

use serde::Deserialize;

use super::{EventStore, Ownership, RunEntry, StoreError};
use crate::plan::sha256_hex;
use crate::{EVENT_VERSION, Recorded};

const DATABASE: &str = "jimu.sqlite";
const SCHEMA_VERSION: u64 = 1;
/// "Jimu" in ASCII.
const APPLICATION_ID: u64 = 0x4a69_6d75;

/// A binding to SQLite, rooted in one directory.
pub trait Sqlite: Send + Sync {
    /// Opens the database file with this name, making it and the directory if need be.
    ///
    /// # Errors
    /// It cannot be opened.
    fn open(&self, file: &str) -> Result<Box<dyn Connection>, SqlError>;
}

/// An open database. Dropping it closes it.
pub trait Connection: Send {
    /// Runs one statement, and gives its rows with each value as text.
    ///
    /// # Errors
    /// SQLite's.
    fn query(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Vec<String>>, SqlError>;
}

/// An error from SQLite.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
pub struct SqlError {
    /// Its result code, or 0 if it did not come from SQLite.
    pub code: i32,
    /// Its message.
    pub message: String,
}

impl SqlError {
    fn is_busy(&self) -> bool {
        self.code & 0xff == 5
    }
}

impl From<SqlError> for StoreError {
    fn from(SqlError { code, message }: SqlError) -> Self {
        // SQLITE_CORRUPT and SQLITE_NOTADB.
        if matches!(code & 0xff, 11 | 26) { Self::Damaged(message) } else { Self::Failed(message) }
    }
}

/// An [`EventStore`] in a directory, which several processes may share. Every append is synced to disk.
pub struct SqlStore<Binding> {
    binding: Binding,
    connection: Mutex<Box<dyn Connection>>,
}

fn number(
    connection: &mut dyn Connection,
    sql: &str,
    parameters: &[&str],
) -> Result<u64, StoreError> {
    let rows = connection.query(sql, parameters)?;
    rows.first()
        .and_then(|row| row.first()?.parse().ok())
        .ok_or_else(|| StoreError::Damaged(format!("no number came of: {sql}")))
}

fn transaction<T>(
    connection: &mut dyn Connection,
    begin: &str,
    work: impl FnOnce(&mut dyn Connection) -> Result<T, StoreError>,
) -> Result<T, StoreError> {
    connection.query(begin, &[])?;
    let result =
        work(connection).and_then(|done| Ok(connection.query("COMMIT", &[]).map(|_| done)?));
    if result.is_err() {
        // After some errors SQLite has rolled back by itself.
        let _ = connection.query("ROLLBACK", &[]);
    }
    result
}

/// Whether the database is still empty. One that is not ours, or is newer, is refused before anything is written.
fn is_new(connection: &mut dyn Connection) -> Result<bool, StoreError> {
    // Both are signed, so another program's may be negative.
    let mut header = |field| {
        number(connection, &format!("SELECT {field} & 0xffffffff FROM pragma_{field}"), &[])
    };
    match (header("application_id")?, header("user_version")?) {
        (APPLICATION_ID, newer) if newer > SCHEMA_VERSION => Err(StoreError::NewerFormat(newer)),
        (APPLICATION_ID, SCHEMA_VERSION) => Ok(false),
        (0, 0) if number(connection, "SELECT count(*) FROM sqlite_schema", &[])? == 0 => Ok(true),
        _ => Err(StoreError::Damaged(format!("{DATABASE} is not a Jimu database"))),
    }
}

fn create_tables(connection: &mut dyn Connection) -> Result<(), StoreError> {
    // Two processes that both ask for this can each be told "busy" at once, whatever the timeout.
    let mut switches =
        std::iter::repeat_with(|| connection.query("PRAGMA journal_mode = WAL", &[])).take(10_000);
    switches.find(|result| !result.as_ref().is_err_and(SqlError::is_busy)).transpose()?;
    transaction(connection, "BEGIN IMMEDIATE", |connection| {
        let statements = [
            "CREATE TABLE runs (id TEXT NOT NULL UNIQUE, caller TEXT NOT NULL)",
            "CREATE INDEX runs_by_caller ON runs (caller)",
            // With rowids, so that a search reads only the keys and not every long body on its way.
            "CREATE TABLE events (run TEXT NOT NULL, sequence INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, sequence))",
            &format!("PRAGMA application_id = {APPLICATION_ID}"),
            &format!("PRAGMA user_version = {SCHEMA_VERSION}"),
        ];
        if is_new(connection)? {
            statements.iter().try_for_each(|sql| Ok(connection.query(sql, &[]).map(drop)?))
        } else {
            Ok(())
        }
    })
}

impl<Binding: Sqlite> SqlStore<Binding> {
    /// Opens the store in the binding's directory, making it if there is none.
    ///
    /// # Errors
    /// It cannot be opened, is damaged or is from a later release.
    pub fn on(binding: Binding) -> Result<Self, StoreError> {
        let mut connection = binding.open(DATABASE)?;
        connection.query("PRAGMA busy_timeout = 10000", &[])?;
        connection.query("PRAGMA synchronous = FULL", &[])?;
        // On macOS a plain sync stops at the drive's cache.
        connection.query("PRAGMA fullfsync = ON", &[])?;
        if transaction(&mut *connection, "BEGIN", is_new)? {
            create_tables(&mut *connection)?;
        }
        Ok(Self { binding, connection: Mutex::new(connection) })
    }

    fn query(&self, sql: &str, parameters: &[&str]) -> Result<Vec<Vec<String>>, StoreError> {
        Ok(self.connection.lock().unwrap_or_else(PoisonError::into_inner).query(sql, parameters)?)
    }

    /// Runs `sql` on the run's lock file. Nothing, if an owner is in the way.
    fn on_lock_file(
        &self,
        run: &str,
        patience_ms: u32,
        statements: &[&str],
    ) -> Result<Option<Box<dyn Connection>>, StoreError> {
        let name: String = sha256_hex(run).chars().take(32).collect();
        let mut lock = self.binding.open(&format!("locks/{name}"))?;
        lock.query(&format!("PRAGMA busy_timeout = {patience_ms}"), &[])?;
        match statements.iter().try_for_each(|sql| lock.query(sql, &[]).map(drop)) {
            Err(error) if error.is_busy() => Ok(None),
            result => Ok(result.map(|()| Some(lock))?),
        }
    }
}

fn decode(run: &str, sequence: u64, body: &str) -> Result<Recorded, StoreError> {
    #[derive(Deserialize)]
    struct Versioned {
        version: u64,
    }
    let damaged = |why: &dyn std::fmt::Display| {
        StoreError::Damaged(format!("event {sequence} of run `{run}`: {why}"))
    };
    match serde_json::from_str::<Recorded>(body) {
        Ok(recorded) if recorded.version == EVENT_VERSION && recorded.sequence == sequence => {
            Ok(recorded)
        }
        _ if let Ok(Versioned { version }) = serde_json::from_str(body)
            && version > u64::from(EVENT_VERSION) =>
        {
            Err(StoreError::NewerFormat(version))
        }
        Ok(_) => Err(damaged(&"it is missing")),
        Err(error) => Err(damaged(&error)),
    }
}

impl<Binding: Sqlite> EventStore for SqlStore<Binding> {
    fn append(&self, run: &str, caller: &str, events: &[Recorded]) -> Result<(), StoreError> {
        let Some(first) = events.first() else { return Ok(()) };
        let mut connection = self.connection.lock().unwrap_or_else(PoisonError::into_inner);
        transaction(&mut **connection, "BEGIN IMMEDIATE", |connection| {
            if number(
                connection,
                "SELECT coalesce(max(sequence) + 1, 0) FROM events WHERE run = ?1",
                &[run],
            )? != first.sequence
            {
                return Err(StoreError::Conflict(run.to_owned()));
            }
            if first.sequence == 0 {
                connection.query("INSERT INTO runs VALUES (?1, ?2)", &[run, caller])?;
            }
            events.iter().try_for_each(|event| {
                let body = serde_json::to_string(event)
                    .map_err(|error| StoreError::Failed(error.to_string()))?;
                Ok(connection
                    .query(
                        "INSERT INTO events VALUES (?1, ?2, ?3)",
                        &[run, &event.sequence.to_string(), &body],
                    )
                    .map(drop)?)
            })
        })
    }

    fn events(&self, run: &str, from: u64) -> Result<Vec<Recorded>, StoreError> {
        let rows = self.query(
            "SELECT body FROM events WHERE run = ?1 AND sequence >= ?2 ORDER BY sequence",
            &[run, &from.to_string()],
        )?;
        rows.iter()
            .flatten()
            .zip(from..)
            .map(|(body, sequence)| decode(run, sequence, body))
            .collect()
    }

    fn caller(&self, run: &str) -> Result<Option<String>, StoreError> {
        Ok(self
            .query("SELECT caller FROM runs WHERE id = ?1", &[run])?
            .into_iter()
            .flatten()
            .next())
    }

    fn runs(&self, caller: Option<&str>) -> Result<Vec<RunEntry>, StoreError> {
        let rows = match caller {
            Some(caller) => self
                .query("SELECT id, caller FROM runs WHERE caller = ?1 ORDER BY rowid", &[caller])?,
            None => self.query("SELECT id, caller FROM runs ORDER BY rowid", &[])?,
        };
        Ok(rows
            .into_iter()
            .filter_map(|row| <[String; 2]>::try_from(row).ok())
            .map(|[id, caller]| RunEntry { id, caller })
            .collect())
    }

    fn own(&self, run: &str) -> Result<Ownership, StoreError> {
        // A little patience gets past someone who is only looking.
        let lock =
            self.on_lock_file(run, 50, &["PRAGMA journal_mode = MEMORY", "BEGIN EXCLUSIVE"])?;
        Ok(Box::new(Mutex::new(lock.ok_or_else(|| StoreError::Conflict(run.to_owned()))?)))
    }

    fn is_owned(&self, run: &str) -> Result<bool, StoreError> {
        Ok(self.on_lock_file(run, 0, &["SELECT count(*) FROM sqlite_schema"])?.is_none())
    }
}

impl<Binding> std::fmt::Debug for SqlStore<Binding> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SqlStore").finish_non_exhaustive()
    }
}
