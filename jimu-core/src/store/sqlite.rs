//! SQLite, compiled in.

use std::fs::DirBuilder;
use std::path::{Path, PathBuf};

use rusqlite::types::ValueRef;

use super::{Connection, SqlError, SqlStore, Sqlite, StoreError};

/// The durable store that most hosts want.
pub type SqliteStore = SqlStore<Bundled>;

/// The SQLite that is compiled in, in one directory.
#[derive(Debug, Clone)]
pub struct Bundled(pub PathBuf);

impl SqliteStore {
    /// Opens the store in `directory`. What it makes there is readable only by its owner.
    ///
    /// # Errors
    /// It cannot be opened, is damaged or is from a later release.
    pub fn open(directory: &Path) -> Result<Self, StoreError> {
        Self::on(Bundled(directory.to_owned()))
    }
}

fn sql_error(error: rusqlite::Error) -> SqlError {
    SqlError {
        code: error.sqlite_error().map_or(0, |error| error.extended_code.get()),
        message: error.to_string(),
    }
}

impl Sqlite for Bundled {
    fn open(&self, file: &str) -> Result<Box<dyn Connection>, SqlError> {
        let path = self.0.join(file);
        let failed = |error: std::io::Error| SqlError {
            code: 0,
            message: format!("{}: {error}", path.display()),
        };
        let mut directories = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut directories, 0o700);
        directories.recursive(true).create(path.parent().unwrap_or(&self.0)).map_err(failed)?;
        let is_new = !path.exists();
        let connection = rusqlite::Connection::open(std::path::absolute(&path).map_err(failed)?)
            .map_err(sql_error)?;
        // By path, because closing a second handle to the file would release this process's locks on it.
        #[cfg(unix)]
        if is_new {
            std::fs::set_permissions(&path, std::os::unix::fs::PermissionsExt::from_mode(0o600))
                .map_err(failed)?;
        }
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
}
