//! Taking in what format 1 kept in files. Finding and reading the files is the host's job.

use std::collections::HashSet;

use agent_jit_core::journal::{Batch, Mark, Place, Record, RunState, StoreError, Summary};
use serde_json::Value as Json;

use crate::database::{Durability, Error, Transaction};
use crate::{Database, RunKey};

const OLD_FORMAT: u32 = 1;

/// A file of format 1.
#[derive(Debug)]
pub struct OldFile {
    /// The run that it belongs to.
    pub key: RunKey,
    /// When it was last written, in milliseconds since 1970.
    pub time: u64,
    /// What it holds.
    pub contents: OldContents,
}

/// What a file of format 1 holds. In place of what could not be read stands the error to give for it.
#[derive(Debug)]
pub enum OldContents {
    /// A journal.
    Journal {
        /// Its records.
        records: Result<Vec<Record>, String>,
        /// Whether the run was marked as unfinished.
        is_unsettled: bool,
    },
    /// A final value.
    Value(Result<Json, String>),
}

impl Database {
    /// Takes in all of the files or none. They may be deleted once it returns, and taking one in again
    /// undoes nothing that has happened to its run since.
    ///
    /// # Errors
    /// The database failed.
    pub fn import(&mut self, files: impl Iterator<Item = OldFile>) -> Result<(), StoreError> {
        self.transaction(Durability::PowerCut, |tx| {
            for OldFile { key, time, contents } in files {
                match contents {
                    OldContents::Journal { records, is_unsettled } => {
                        tx.import_journal(&key, time, records, is_unsettled)?;
                    }
                    OldContents::Value(value) => tx.import_value(&key, time, value)?,
                }
            }
            Ok(())
        })
    }

    /// Names the runs that processes of the old release are still writing. They count as owned and running.
    pub fn set_old_owners(&mut self, runs: HashSet<RunKey>) {
        self.owners.old = runs;
    }
}

impl Transaction<'_> {
    fn import_journal(
        &mut self,
        key: &RunKey,
        time: u64,
        records: Result<Vec<Record>, String>,
        is_unsettled: bool,
    ) -> Result<(), Error> {
        let (records, damage) = match records {
            Ok(records) => (records, None),
            Err(damage) => (Vec::new(), Some(damage)),
        };
        let state = if is_unsettled { RunState::Failed } else { RunState::Finished };
        if let Some(row) = self.find(key)? {
            // A copy stays once this release has added to it, or if the old one has not.
            let sql = "SELECT count(*) FROM runs WHERE id = ?1 AND state = ?2";
            let is_same =
                row.length == records.len() && self.number(sql, &[&row.id, state.as_str()])? == 1;
            if row.format != OLD_FORMAT || is_same {
                return Ok(());
            }
            self.delete(&row.id)?;
        }

        let mut marks = Vec::new();
        if is_unsettled {
            let place = Place { run: key.run.clone(), record: 0 };
            marks.push(Mark { place, tool: String::new(), digest: String::new(), time });
        }
        let summary = Summary { started: time, title: String::new(), error: damage.clone() };
        let batch = Batch {
            time,
            records,
            state: Some(state),
            summary: Some(summary),
            marks,
            ..Batch::default()
        };
        let mut row = self.create(key)?;
        row.format = OLD_FORMAT;
        self.apply(key, &row, &batch, OLD_FORMAT)?;
        if let Some(damage) = damage {
            self.execute("UPDATE runs SET damage = ?2 WHERE id = ?1", &[&row.id, &damage])?;
        }
        Ok(())
    }

    fn import_value(
        &mut self,
        key: &RunKey,
        time: u64,
        value: Result<Json, String>,
    ) -> Result<(), Error> {
        let (body, damage) = match value {
            Ok(value) => (serde_json::to_string(&value)?, String::new()),
            Err(damage) => (String::new(), damage),
        };
        // A file that could not be read the last time gets another chance.
        self.execute(
            "DELETE FROM final_values WHERE caller = ?1 AND run = ?2 AND damage != ''",
            &key.parameters(),
        )?;
        Ok(self.execute(
            "INSERT OR IGNORE INTO final_values VALUES (NULL, ?1, ?2, ?3, ?4, ?5)",
            &[&key.caller_hash, &key.run, &time.to_string(), &damage, &body],
        )?)
    }
}
