//! The SQLite store, over any binding, so that a host which brings its own SQLite shares the same files.
//!
//! Owning a run is holding the lock that is named after it.

use std::sync::{Mutex, PoisonError};

use agent_jit_sql::{
    Connection, Format, OpenError, SqlError, Sqlite, is_locked, lock, number, write_transaction,
};
use serde::Deserialize;

use super::{EventStore, Ownership, RunEntry, StoreError};
use crate::plan::sha256_hex;
use crate::{EVENT_VERSION, Recorded};

const FORMAT: Format = Format {
    file: "jimu.sqlite",
    // "Jimu" in ASCII.
    application_id: 0x4a69_6d75,
    version: 1,
    settings: &[],
    tables: &[
        "CREATE TABLE runs (id TEXT NOT NULL UNIQUE, caller TEXT NOT NULL)",
        "CREATE INDEX runs_by_caller ON runs (caller)",
        // With rowids, so that a search reads only the keys and not every long body on its way.
        "CREATE TABLE events (run TEXT NOT NULL, sequence INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (run, sequence))",
    ],
};

/// An [`EventStore`] in a directory, which several processes may share. Every append is synced to disk.
pub struct SqlStore<Binding> {
    binding: Binding,
    connection: Mutex<Box<dyn Connection>>,
}

/// The durable store that most hosts want.
#[cfg(feature = "sqlite")]
pub type SqliteStore = SqlStore<agent_jit_sql::Bundled>;

#[cfg(feature = "sqlite")]
impl SqliteStore {
    /// Opens the store in `directory`. What it makes there is readable only by its owner.
    ///
    /// # Errors
    /// It cannot be opened, is damaged or is from a later release.
    pub fn open(directory: &std::path::Path) -> Result<Self, StoreError> {
        Self::on(agent_jit_sql::Bundled(directory.to_owned()))
    }
}

impl From<SqlError> for StoreError {
    fn from(error: SqlError) -> Self {
        if error.is_damaged() { Self::Damaged(error.message) } else { Self::Failed(error.message) }
    }
}

impl<Binding: Sqlite> SqlStore<Binding> {
    /// Opens the store in the binding's directory, making it if there is none.
    ///
    /// # Errors
    /// It cannot be opened, is damaged or is from a later release.
    pub fn on(binding: Binding) -> Result<Self, StoreError> {
        let connection = FORMAT.open(&binding).map_err(|error| match error {
            OpenError::Newer(version) => StoreError::NewerFormat(version),
            OpenError::Foreign => {
                StoreError::Damaged(format!("{} is not a Jimu database", FORMAT.file))
            }
            OpenError::Sql(error) => error.into(),
        })?;
        Ok(Self { binding, connection: Mutex::new(connection) })
    }

    fn query(&self, sql: &str, parameters: &[&str]) -> Result<Vec<Vec<String>>, StoreError> {
        Ok(self.connection.lock().unwrap_or_else(PoisonError::into_inner).query(sql, parameters)?)
    }
}

fn lock_name(run: &str) -> String {
    sha256_hex(run).chars().take(32).collect()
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
        write_transaction(&mut **connection, |connection| {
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
        let held = lock(&self.binding, &lock_name(run), 50)?;
        Ok(Box::new(held.ok_or_else(|| StoreError::Conflict(run.to_owned()))?))
    }

    fn is_owned(&self, run: &str) -> Result<bool, StoreError> {
        Ok(is_locked(&self.binding, &lock_name(run))?)
    }
}

impl<Binding> std::fmt::Debug for SqlStore<Binding> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("SqlStore").finish_non_exhaustive()
    }
}
