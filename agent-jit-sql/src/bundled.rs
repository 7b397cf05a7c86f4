//! SQLite, compiled in.

use std::fs::{self, DirBuilder, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use rusqlite::config::DbConfig;
use rusqlite::types::ValueRef;

use crate::{Connection, SqlError, Sqlite};

/// The next process reads a log that was left from end to end, so a longer one is not worth leaving.
const SHORT_LOG_BYTES: u64 = 1 << 20;
const CACHED_STATEMENTS: usize = 64;

/// The SQLite that is compiled in, in one directory. What it makes there is readable only by its owner.
#[derive(Debug, Clone)]
pub struct Bundled(pub PathBuf);

fn sql_error(error: rusqlite::Error) -> SqlError {
    SqlError {
        code: error.sqlite_error().map_or(0, |error| error.extended_code.get()),
        message: error.to_string(),
    }
}

/// Makes the file and its directory, unless they exist. SQLite gives its logs the file's permissions.
fn create_private(path: &Path) -> io::Result<()> {
    // Closing any handle to a file releases the process's locks on it, so no other thread may go on
    // to lock the file while this one has it open.
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = CREATING.lock().unwrap_or_else(PoisonError::into_inner);

    let mut directories = DirBuilder::new();
    let mut file = OpenOptions::new();
    #[cfg(unix)]
    {
        std::os::unix::fs::DirBuilderExt::mode(&mut directories, 0o700);
        std::os::unix::fs::OpenOptionsExt::mode(&mut file, 0o600);
    }
    if let Some(parent) = path.parent() {
        directories.recursive(true).create(parent)?;
    }
    match file.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}

impl Sqlite for Bundled {
    fn open(&self, file: &str) -> Result<Box<dyn Connection>, SqlError> {
        let path = self.0.join(file);
        let failed = |error: io::Error| SqlError {
            code: 0,
            message: format!("{}: {error}", path.display()),
        };
        // A relative path that starts with `file:` would be taken for a URI.
        let absolute = std::path::absolute(&path).map_err(failed)?;
        create_private(&absolute).map_err(failed)?;
        let connection = rusqlite::Connection::open(absolute).map_err(sql_error)?;
        connection.set_prepared_statement_cache_capacity(CACHED_STATEMENTS);
        Ok(Box::new(connection))
    }
}

impl Connection for rusqlite::Connection {
    fn query(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Vec<String>>, SqlError> {
        let mut statement = self.prepare_cached(sql).map_err(sql_error)?;
        let columns = statement.column_count();
        let as_text = |row: &rusqlite::Row<'_>, column| match row.get_ref(column)? {
            ValueRef::Integer(integer) => Ok(integer.to_string()),
            _ => row.get(column),
        };
        let rows = statement.query_map(rusqlite::params_from_iter(parameters), |row| {
            (0..columns).map(|column| as_text(row, column)).collect()
        });
        rows.and_then(Iterator::collect).map_err(sql_error)
    }

    fn leave_short_log(&mut self) {
        let Some(path) = self.path() else { return };
        if fs::metadata(format!("{path}-wal")).is_ok_and(|log| log.len() < SHORT_LOG_BYTES) {
            // If this fails, closing only takes longer.
            let _ = self.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true);
        }
    }
}
