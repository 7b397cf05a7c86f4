//! Locks between processes. Each is SQLite's exclusive lock on an empty database in `locks/`. The system
//! releases it when its process dies, so there is no lease to wait out.

use std::sync::Mutex;

use crate::{Connection, SqlError, Sqlite};

/// Holds a lock until it is dropped.
pub struct Lock {
    /// The mutex only makes it `Sync`.
    _connection: Mutex<Box<dyn Connection>>,
}

/// Takes the lock with this name. It gives nothing if another still has it after `patience_ms`.
///
/// # Errors
/// Its file cannot be opened.
pub fn lock(binding: &dyn Sqlite, name: &str, patience_ms: u32) -> Result<Option<Lock>, SqlError> {
    let statements = ["PRAGMA journal_mode = MEMORY", "BEGIN EXCLUSIVE"];
    let connection = run_unless_locked(binding, name, patience_ms, &statements)?;
    Ok(connection.map(|connection| Lock { _connection: Mutex::new(connection) }))
}

/// Whether anyone holds the lock with this name. Looking keeps others from taking it for an instant.
///
/// # Errors
/// Its file cannot be opened.
pub fn is_locked(binding: &dyn Sqlite, name: &str) -> Result<bool, SqlError> {
    Ok(run_unless_locked(binding, name, 0, &["SELECT count(*) FROM sqlite_schema"])?.is_none())
}

fn run_unless_locked(
    binding: &dyn Sqlite,
    name: &str,
    patience_ms: u32,
    statements: &[&str],
) -> Result<Option<Box<dyn Connection>>, SqlError> {
    let mut connection = binding.open(&format!("locks/{name}"))?;
    connection.query(&format!("PRAGMA busy_timeout = {patience_ms}"), &[])?;
    for sql in statements {
        match connection.query(sql, &[]) {
            Ok(_) => {}
            Err(error) if error.is_busy() => return Ok(None),
            Err(error) => return Err(error),
        }
    }
    Ok(Some(connection))
}

impl std::fmt::Debug for Lock {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Lock").finish_non_exhaustive()
    }
}
