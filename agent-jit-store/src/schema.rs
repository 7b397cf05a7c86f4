//! The tables, which `docs/store.md` explains, and reading their rows.

use std::str::FromStr;

use agent_jit_sql::{Format, SqlError};
use data_encoding::HEXLOWER;
use sha2::{Digest, Sha256};

/// The version of the database. Version 1 was a directory of files.
pub(crate) const VERSION: u64 = 2;

/// The page size that [`FORMAT`] sets.
pub(crate) const PAGE_BYTES: u64 = 4096;

/// Long texts come last in a row, so that SQLite reaches the other columns without reading them.
pub(crate) const FORMAT: Format = Format {
    file: "runs.sqlite",
    // "AJIT" in ASCII.
    application_id: 0x414a_4954,
    version: VERSION,
    settings: &["PRAGMA page_size = 4096", "PRAGMA auto_vacuum = INCREMENTAL"],
    tables: &[
        "CREATE TABLE runs (id INTEGER PRIMARY KEY, caller TEXT NOT NULL, run TEXT NOT NULL, \
         state TEXT NOT NULL, written INTEGER NOT NULL, format INTEGER NOT NULL, \
         summary TEXT NOT NULL, damage TEXT NOT NULL, UNIQUE (caller, run))",
        "CREATE INDEX finished_runs ON runs (written) WHERE state = 'finished'",
        "CREATE TABLE records (id INTEGER PRIMARY KEY, is_read INTEGER NOT NULL, body TEXT NOT NULL)",
        "CREATE INDEX read_records ON records (id) WHERE is_read",
        "CREATE TABLE marks (run INTEGER NOT NULL, record INTEGER NOT NULL, tool TEXT NOT NULL, \
         digest TEXT NOT NULL, time INTEGER NOT NULL, PRIMARY KEY (run, record)) WITHOUT ROWID",
        "CREATE INDEX marks_by_digest ON marks (digest)",
        "CREATE TABLE final_values (id INTEGER PRIMARY KEY, caller TEXT NOT NULL, run TEXT NOT NULL, \
         written INTEGER NOT NULL, damage TEXT NOT NULL, body TEXT NOT NULL, UNIQUE (caller, run))",
        "CREATE TABLE owners (caller TEXT NOT NULL, run TEXT NOT NULL, slot INTEGER NOT NULL, \
         PRIMARY KEY (caller, run)) WITHOUT ROWID",
    ],
};

/// The condition for the records of the run whose row id is `?1`. A record's id is that id in the upper 32
/// bits and its position in the lower, so that adding one writes a single page and no index.
pub(crate) const OF_RUN: &str = "id >= ?1 << 32 AND id < (?1 + 1) << 32";

/// Names a run in the database.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct RunKey {
    /// The first 16 bytes of the SHA-256 of the caller's name, in lower-case hex.
    pub caller_hash: String,
    /// The run's id.
    pub run: String,
}

impl RunKey {
    pub(crate) fn new(caller: &str, run: &str) -> Self {
        Self { caller_hash: caller_hash(caller), run: run.to_owned() }
    }

    /// The parameters for `caller = ?1 AND run = ?2`.
    pub(crate) fn parameters(&self) -> [&str; 2] {
        [&self.caller_hash, &self.run]
    }
}

/// Format 1 knew a caller only by this, so all runs are kept under it.
pub(crate) fn caller_hash(caller: &str) -> String {
    let mut hash = HEXLOWER.encode(&Sha256::digest(caller));
    hash.truncate(32);
    hash
}

pub(crate) fn columns<const N: usize>(row: Vec<String>) -> Result<[String; N], SqlError> {
    row.try_into().map_err(|_| SqlError::damaged(format!("a row does not have {N} columns")))
}

pub(crate) fn integer<T: FromStr>(text: &str) -> Result<T, SqlError> {
    text.parse().map_err(|_| SqlError::damaged(format!("{text:?} stands where a number should")))
}
