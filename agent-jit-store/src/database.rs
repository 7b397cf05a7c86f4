//! The connection, and the transactions in which all work is done.

use agent_jit_core::journal::StoreError;
use agent_jit_sql::{Connection, OpenError, SqlError, Sqlite, number, write_transaction};

use crate::Bounds;
use crate::owners::Owners;
use crate::schema::{FORMAT, VERSION, columns};

/// The database of runs. Its work blocks, so a [`Worker`](crate::Worker) decides where that is done.
pub struct Database {
    binding: Box<dyn Sqlite>,
    path: String,
    open: Option<Open>,
    pub(crate) bounds: Bounds,
    pub(crate) owners: Owners,
}

struct Open {
    connection: Box<dyn Connection>,
    durability: Durability,
}

/// What a commit must outlast.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Durability {
    Crash,
    /// This takes a sync to disk, which also covers every earlier commit.
    PowerCut,
}

/// A transaction, during which no other process can write.
pub(crate) struct Transaction<'t> {
    connection: &'t mut dyn Connection,
    pub(crate) binding: &'t dyn Sqlite,
    pub(crate) owners: &'t Owners,
    pub(crate) bounds: Bounds,
}

/// Why a transaction was given up.
#[derive(Debug)]
pub(crate) enum Error {
    Sql(SqlError),
    Store(StoreError),
}

impl From<SqlError> for Error {
    fn from(error: SqlError) -> Self {
        Self::Sql(error)
    }
}

impl From<StoreError> for Error {
    fn from(error: StoreError) -> Self {
        Self::Store(error)
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Store(StoreError::Failed(error.to_string()))
    }
}

impl Database {
    /// The file `runs.sqlite` of `binding`, which errors place in `directory`. It is opened, and made if
    /// need be, at the first use; if that fails, the next use tries again.
    pub fn new(binding: impl Sqlite + 'static, directory: &str, bounds: Bounds) -> Self {
        Self {
            binding: Box::new(binding),
            path: std::path::Path::new(directory).join(FORMAT.file).display().to_string(),
            open: None,
            bounds,
            owners: Owners::default(),
        }
    }

    pub(crate) fn transaction<T>(
        &mut self,
        durability: Durability,
        work: impl FnOnce(&mut Transaction<'_>) -> Result<T, Error>,
    ) -> Result<T, StoreError> {
        let open = match self.open.take() {
            Some(open) => open,
            None => self.connect()?,
        };
        let open = self.open.insert(open);
        let result = open.set_durability(durability).map_err(Error::Sql).and_then(|()| {
            write_transaction(&mut *open.connection, |connection| {
                let binding = &*self.binding;
                work(&mut Transaction {
                    connection,
                    binding,
                    owners: &self.owners,
                    bounds: self.bounds,
                })
            })
        });
        result.map_err(|error| match error {
            Error::Sql(error) => self.explain(&error),
            Error::Store(error) => error,
        })
    }

    /// Moves the write-ahead log into the database and empties it, so that both files shrink now.
    pub(crate) fn checkpoint(&mut self) {
        if let Some(open) = &mut self.open {
            // If this fails, a later checkpoint does the work.
            let _ = open.connection.query("PRAGMA wal_checkpoint(TRUNCATE)", &[]);
        }
    }

    fn connect(&self) -> Result<Open, StoreError> {
        let path = &self.path;
        let mut connection = FORMAT.open(&*self.binding).map_err(|error| match error {
            OpenError::Newer(version) => StoreError::Failed(format!(
                "{path} is from a later release: it has format version {version}, and this \
                 release reads up to {VERSION}"
            )),
            OpenError::Foreign => {
                StoreError::Failed(format!("{path} is not a database of Agent JIT's runs"))
            }
            OpenError::Sql(error) => self.explain(&error),
        })?;
        // Otherwise the log stays as large as the largest transaction made it.
        connection
            .query("PRAGMA journal_size_limit = 8388608", &[])
            .map_err(|error| self.explain(&error))?;
        Ok(Open { connection, durability: Durability::PowerCut })
    }

    pub(crate) fn explain(&self, error: &SqlError) -> StoreError {
        let path = &self.path;
        StoreError::Failed(if error.is_damaged() {
            format!("{path} is damaged: {error}")
        } else if error.code == 0 {
            // The binding's own errors say where they arose.
            error.to_string()
        } else {
            format!("{path}: {error}")
        })
    }
}

impl Open {
    fn set_durability(&mut self, durability: Durability) -> Result<(), SqlError> {
        if durability != self.durability {
            let pragma = match durability {
                Durability::Crash => "PRAGMA synchronous = NORMAL",
                Durability::PowerCut => "PRAGMA synchronous = FULL",
            };
            self.connection.query(pragma, &[])?;
            self.durability = durability;
        }
        Ok(())
    }
}

impl Drop for Open {
    fn drop(&mut self) {
        self.connection.leave_short_log();
    }
}

impl Transaction<'_> {
    pub(crate) fn execute(&mut self, sql: &str, parameters: &[&str]) -> Result<(), SqlError> {
        self.connection.query(sql, parameters).map(drop)
    }

    pub(crate) fn number(&mut self, sql: &str, parameters: &[&str]) -> Result<u64, SqlError> {
        number(self.connection, sql, parameters)
    }

    pub(crate) fn rows<const N: usize>(
        &mut self,
        sql: &str,
        parameters: &[&str],
    ) -> Result<Vec<[String; N]>, SqlError> {
        self.connection.query(sql, parameters)?.into_iter().map(columns).collect()
    }

    /// The answer to a query that has one row at most.
    pub(crate) fn row<const N: usize>(
        &mut self,
        sql: &str,
        parameters: &[&str],
    ) -> Result<Option<[String; N]>, SqlError> {
        Ok(self.rows(sql, parameters)?.pop())
    }
}

impl std::fmt::Debug for Database {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Database").field("path", &self.path).finish_non_exhaustive()
    }
}
