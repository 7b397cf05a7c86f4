//! Runs and their records.

use agent_jit_core::journal::{
    Batch, FORMAT_VERSION, Mark, Record, RunEntry, RunState, Snapshot, StoreError, Summary,
};
use agent_jit_sql::SqlError;
use serde_json::Value as Json;

use crate::database::{Durability, Error, Transaction};
use crate::schema::{OF_RUN, integer};
use crate::{Database, RunKey};

/// What writing to a run needs to know of its row.
pub(crate) struct RunRow {
    pub(crate) id: String,
    pub(crate) length: usize,
    pub(crate) format: u32,
}

impl Database {
    pub(crate) fn write(&mut self, key: &RunKey, batch: &Batch) -> Result<Vec<Mark>, StoreError> {
        // An outcome that is lost to a power cut only makes its effect unknown; a lost intent would hide it.
        let must_last =
            |record: &Record| matches!(record, Record::Intent { .. } | Record::Question(_));
        let durability = if batch.records.iter().any(must_last) {
            Durability::PowerCut
        } else {
            Durability::Crash
        };
        let mut is_count_due = false;
        let mut is_too_large = false;
        let marks = self.transaction(durability, |tx| {
            let row = match (tx.find(key)?, &batch.summary) {
                (Some(row), _) => row,
                (None, Some(_)) => {
                    let row = tx.create(key)?;
                    is_count_due = tx.bounds.is_count_due(integer(&row.id)?);
                    row
                }
                (None, None) => return Err(StoreError::NotFound.into()),
            };
            tx.apply(key, &row, batch, FORMAT_VERSION)?;
            is_too_large = tx.is_too_large()?;
            Ok(tx.marks_like(key, &batch.marks)?)
        })?;
        if is_count_due {
            self.prune_by_count(batch.time);
        }
        if is_too_large {
            self.prune_by_size();
        }
        Ok(marks)
    }

    pub(crate) fn read(&mut self, key: &RunKey) -> Result<Snapshot, StoreError> {
        let (entry, bodies) = self.transaction(Durability::Crash, |tx| tx.read(key))?;
        // Other processes need not wait for the parsing.
        let mut records = Vec::with_capacity(bodies.len());
        for (position, [body]) in bodies.into_iter().enumerate() {
            let record = serde_json::from_str(&body).map_err(|error| {
                let cause = format!("record {position} of run `{}`: {error}", key.run);
                self.explain(&SqlError::damaged(cause))
            })?;
            records.push(record);
        }
        Ok(Snapshot { entry, records })
    }

    pub(crate) fn runs(&mut self, caller_hash: &str) -> Result<Vec<RunEntry>, StoreError> {
        self.transaction(Durability::Crash, |tx| {
            let sql = "SELECT run, state, summary FROM runs WHERE caller = ?1 ORDER BY id";
            let mut entries = Vec::new();
            for [run, state, summary] in tx.rows(sql, &[caller_hash])? {
                let key = RunKey { caller_hash: caller_hash.to_owned(), run };
                entries.push(tx.entry(&key, state, &summary)?);
            }
            // A run of format 1 may have come in after younger ones.
            entries.sort_by_key(|entry| entry.summary.started);
            Ok(entries)
        })
    }
}

impl Transaction<'_> {
    pub(crate) fn find(&mut self, key: &RunKey) -> Result<Option<RunRow>, SqlError> {
        let sql = "SELECT id, format FROM runs WHERE caller = ?1 AND run = ?2";
        let Some([id, format]) = self.row(sql, &key.parameters())? else { return Ok(None) };
        Ok(Some(RunRow { length: self.length(&id)?, format: integer(&format)?, id }))
    }

    fn length(&mut self, id: &str) -> Result<usize, SqlError> {
        let sql = format!(
            "SELECT (id & 0xffffffff) + 1 FROM records WHERE {OF_RUN} ORDER BY id DESC LIMIT 1"
        );
        self.row(&sql, &[id])?.map_or(Ok(0), |[length]| integer(&length))
    }

    pub(crate) fn create(&mut self, key: &RunKey) -> Result<RunRow, SqlError> {
        self.execute(
            "INSERT INTO runs VALUES (NULL, ?1, ?2, 'running', 0, ?3, '{}', '')",
            &[&key.caller_hash, &key.run, &FORMAT_VERSION.to_string()],
        )?;
        let id = self.number("SELECT last_insert_rowid()", &[])?.to_string();
        Ok(RunRow { id, length: 0, format: FORMAT_VERSION })
    }

    pub(crate) fn delete(&mut self, id: &str) -> Result<(), SqlError> {
        self.execute(&format!("DELETE FROM records WHERE {OF_RUN}"), &[id])?;
        self.execute("DELETE FROM marks WHERE run = ?1", &[id])?;
        self.execute("DELETE FROM runs WHERE id = ?1", &[id])
    }

    /// Makes a batch's changes. `format` is the version of its records.
    pub(crate) fn apply(
        &mut self,
        key: &RunKey,
        row: &RunRow,
        batch: &Batch,
        format: u32,
    ) -> Result<(), Error> {
        if !batch.records.is_empty() && batch.position != row.length {
            return Err(StoreError::Failed(format!(
                "the journal of run `{}` has {} records, and {} were expected",
                key.run, row.length, batch.position
            ))
            .into());
        }
        for (record, position) in batch.records.iter().zip(row.length..) {
            let is_read = if matches!(record, Record::Read { .. }) { "1" } else { "0" };
            self.execute(
                "INSERT INTO records VALUES ((?1 << 32) + ?2, ?3, ?4)",
                &[&row.id, &position.to_string(), is_read, &serde_json::to_string(record)?],
            )?;
        }

        let format = if batch.records.is_empty() { row.format } else { format };
        self.execute(
            "UPDATE runs SET written = max(written, CAST(?2 AS INTEGER)), format = ?3 \
             WHERE id = ?1 AND (written < ?2 OR format != ?3)",
            &[&row.id, &batch.time.to_string(), &format.to_string()],
        )?;
        if let Some(state) = batch.state {
            self.execute("UPDATE runs SET state = ?2 WHERE id = ?1", &[&row.id, state.as_str()])?;
        }
        if let Some(summary) = &batch.summary {
            let summary = serde_json::to_string(summary)?;
            self.execute("UPDATE runs SET summary = ?2 WHERE id = ?1", &[&row.id, &summary])?;
        }
        Ok(self.change_marks(&key.caller_hash, batch)?)
    }

    /// A run, and the JSON of each of its records.
    fn read(&mut self, key: &RunKey) -> Result<(RunEntry, Vec<[String; 1]>), Error> {
        let sql = "SELECT id, state, summary, format, damage FROM runs \
                   WHERE caller = ?1 AND run = ?2";
        let [id, state, summary, format, damage] =
            self.row(sql, &key.parameters())?.ok_or(StoreError::NotFound)?;
        if !damage.is_empty() {
            return Err(StoreError::Failed(damage).into());
        }
        if integer::<u32>(&format)? > FORMAT_VERSION {
            return Err(StoreError::Failed(format!(
                "its journal has format version {format}, and this release reads up to {FORMAT_VERSION}"
            ))
            .into());
        }
        let sql = format!("SELECT body FROM records WHERE {OF_RUN} ORDER BY id");
        let bodies = self.rows(&sql, &[&id])?;
        let length = self.length(&id)?;
        if bodies.len() != length {
            let cause = format!("run `{}` has {} of its {length} records", key.run, bodies.len());
            return Err(SqlError::damaged(cause).into());
        }
        Ok((self.entry(key, state, &summary)?, bodies))
    }

    fn entry(&mut self, key: &RunKey, state: String, summary: &str) -> Result<RunEntry, SqlError> {
        let damaged = |error| SqlError::damaged(format!("run `{}`: {error}", key.run));
        let summary: Summary = serde_json::from_str(summary).map_err(damaged)?;
        let mut state: RunState = serde_json::from_value(Json::String(state)).map_err(damaged)?;
        if self.owners.old.contains(key) {
            state = RunState::Running;
        } else if state == RunState::Running && !self.is_owned(key)? {
            state = RunState::Killed;
        }
        Ok(RunEntry { run: key.run.clone(), state, summary })
    }
}
