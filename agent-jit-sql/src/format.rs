//! Opening a database of a known format, and refusing any other.

use crate::{Connection, SqlError, Sqlite, number, read_transaction, write_transaction};

/// A kind of database.
#[derive(Debug, Clone, Copy)]
pub struct Format {
    /// The file's name.
    pub file: &'static str,
    /// SQLite's `application_id`, which tells it from other programs' databases.
    pub application_id: u64,
    /// SQLite's `user_version`.
    pub version: u64,
    /// Pragmas that must come before the first write to a new file.
    pub settings: &'static [&'static str],
    /// The statements that make its tables and indexes.
    pub tables: &'static [&'static str],
}

/// Why a database was not opened. Nothing was written to it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum OpenError {
    /// It has this later version.
    Newer(u64),
    /// It is another program's.
    Foreign,
    /// SQLite failed.
    Sql(SqlError),
}

impl From<SqlError> for OpenError {
    fn from(error: SqlError) -> Self {
        Self::Sql(error)
    }
}

impl Format {
    /// Opens the database, making it if there is none. Several processes may share it, and every commit
    /// is synced to disk.
    ///
    /// # Errors
    /// It cannot be opened, or has another format.
    pub fn open(&self, binding: &dyn Sqlite) -> Result<Box<dyn Connection>, OpenError> {
        let mut connection = binding.open(self.file)?;
        connection.query("PRAGMA busy_timeout = 10000", &[])?;
        connection.query("PRAGMA synchronous = FULL", &[])?;
        // On macOS a plain sync stops at the drive's cache.
        connection.query("PRAGMA fullfsync = ON", &[])?;
        if read_transaction(&mut *connection, |connection| self.is_new(connection))? {
            self.create(&mut *connection)?;
        }
        Ok(connection)
    }

    /// Whether the database is still empty. It fails for one that is newer or not ours.
    fn is_new(&self, connection: &mut dyn Connection) -> Result<bool, OpenError> {
        // Both are signed, so another program's may be negative.
        let mut header = |field| {
            number(connection, &format!("SELECT {field} & 0xffffffff FROM pragma_{field}"), &[])
        };
        let application_id = header("application_id")?;
        let version = header("user_version")?;
        if application_id == self.application_id && version == self.version {
            return Ok(false);
        }
        if application_id == self.application_id && version > self.version {
            return Err(OpenError::Newer(version));
        }
        let tables = number(connection, "SELECT count(*) FROM sqlite_schema", &[])?;
        if application_id == 0 && version == 0 && tables == 0 {
            return Ok(true);
        }
        Err(OpenError::Foreign)
    }

    fn create(&self, connection: &mut dyn Connection) -> Result<(), OpenError> {
        for setting in self.settings {
            set_when_free(connection, setting)?;
        }
        set_when_free(connection, "PRAGMA journal_mode = WAL")?;
        write_transaction(connection, |connection| {
            // Another process may have been quicker.
            if !self.is_new(connection)? {
                return Ok(());
            }
            for table in self.tables {
                connection.query(table, &[])?;
            }
            connection.query(&format!("PRAGMA application_id = {}", self.application_id), &[])?;
            connection.query(&format!("PRAGMA user_version = {}", self.version), &[])?;
            Ok(())
        })
    }
}

/// Two processes that set up one file can each be told "busy" at once, whatever the timeout.
fn set_when_free(connection: &mut dyn Connection, pragma: &str) -> Result<(), SqlError> {
    for _ in 0..10_000 {
        match connection.query(pragma, &[]) {
            Err(error) if error.is_busy() => {}
            result => return result.map(drop),
        }
    }
    Ok(())
}
