//! What a binding must do, and transactions on top of that.

use serde::Deserialize;

const SQLITE_BUSY: i32 = 5;
const SQLITE_CORRUPT: i32 = 11;
const SQLITE_NOTADB: i32 = 26;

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

    /// Asks, just before closing, that a short write-ahead log be left for the next connection. Moving it
    /// into the database takes syncs, which cost more than all else that a brief process does.
    fn leave_short_log(&mut self) {}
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
    /// An error for a database that holds what it cannot have been given.
    pub fn damaged(message: String) -> Self {
        Self { code: SQLITE_CORRUPT, message }
    }

    /// Whether the file is damaged, or is no database.
    pub fn is_damaged(&self) -> bool {
        matches!(self.code & 0xff, SQLITE_CORRUPT | SQLITE_NOTADB)
    }

    pub(crate) fn is_busy(&self) -> bool {
        self.code & 0xff == SQLITE_BUSY
    }
}

impl std::fmt::Display for SqlError {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for SqlError {}

/// Runs a query whose answer is one number.
///
/// # Errors
/// SQLite's, or the answer is no number.
pub fn number(
    connection: &mut dyn Connection,
    sql: &str,
    parameters: &[&str],
) -> Result<u64, SqlError> {
    let rows = connection.query(sql, parameters)?;
    rows.first()
        .and_then(|row| row.first()?.parse().ok())
        .ok_or_else(|| SqlError::damaged(format!("no number came of: {sql}")))
}

/// Does `work` on one unchanging view of the database.
///
/// # Errors
/// SQLite's, or that of `work`.
pub fn read_transaction<T, Error: From<SqlError>>(
    connection: &mut dyn Connection,
    work: impl FnOnce(&mut dyn Connection) -> Result<T, Error>,
) -> Result<T, Error> {
    transaction(connection, "BEGIN", work)
}

/// Does all of `work` or none of it, while no other connection can write.
///
/// # Errors
/// SQLite's, or that of `work`.
pub fn write_transaction<T, Error: From<SqlError>>(
    connection: &mut dyn Connection,
    work: impl FnOnce(&mut dyn Connection) -> Result<T, Error>,
) -> Result<T, Error> {
    transaction(connection, "BEGIN IMMEDIATE", work)
}

fn transaction<T, Error: From<SqlError>>(
    connection: &mut dyn Connection,
    begin: &str,
    work: impl FnOnce(&mut dyn Connection) -> Result<T, Error>,
) -> Result<T, Error> {
    connection.query(begin, &[])?;
    let result = work(connection).and_then(|done| {
        connection.query("COMMIT", &[])?;
        Ok(done)
    });
    if result.is_err() {
        // After some errors SQLite has rolled back by itself.
        let _ = connection.query("ROLLBACK", &[]);
    }
    result
}
