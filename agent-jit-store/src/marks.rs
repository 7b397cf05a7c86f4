//! The guard's index of effects.

use std::collections::BTreeSet;

use agent_jit_core::journal::{Batch, Mark, Place, StoreError};
use agent_jit_sql::SqlError;

use crate::database::{Durability, Transaction};
use crate::schema::integer;
use crate::{Database, RunKey};

const SELECT_MARKS: &str = "SELECT runs.run, marks.record, marks.tool, marks.digest, marks.time";

impl Database {
    pub(crate) fn marks(
        &mut self,
        caller_hash: &str,
        since: u64,
        finished_since: Option<u64>,
    ) -> Result<Vec<Mark>, StoreError> {
        // No mark is younger than its run's `written`, so most runs are passed over without their marks.
        let start =
            "CASE runs.state WHEN 'finished' THEN CAST(?3 AS INTEGER) ELSE CAST(?2 AS INTEGER) END";
        let sql = format!(
            "{SELECT_MARKS} FROM runs CROSS JOIN marks ON marks.run = runs.id \
             WHERE runs.caller = ?1 AND runs.written >= {start} AND marks.time >= {start} \
             ORDER BY runs.id, marks.record"
        );
        let finished_since = finished_since.unwrap_or(u64::MAX);
        let parameters = [caller_hash, &since.to_string(), &finished_since.to_string()];
        self.transaction(Durability::Crash, |tx| Ok(tx.select_marks(&sql, &parameters)?))
    }
}

impl Transaction<'_> {
    /// A mark of a run that has been pruned is passed over.
    pub(crate) fn change_marks(
        &mut self,
        caller_hash: &str,
        batch: &Batch,
    ) -> Result<(), SqlError> {
        for Place { run, record } in &batch.unmark {
            self.execute(
                "DELETE FROM marks \
                 WHERE run = (SELECT id FROM runs WHERE caller = ?1 AND run = ?2) AND record = ?3",
                &[caller_hash, run, &record.to_string()],
            )?;
        }
        for Mark { place, tool, digest, time } in &batch.marks {
            let time = time.to_string();
            self.execute(
                "INSERT OR REPLACE INTO marks \
                 SELECT id, ?3, ?4, ?5, ?6 FROM runs WHERE caller = ?1 AND run = ?2",
                &[caller_hash, &place.run, &place.record.to_string(), tool, digest, &time],
            )?;
            self.execute(
                "UPDATE runs SET written = ?3 WHERE caller = ?1 AND run = ?2 AND written < ?3",
                &[caller_hash, &place.run, &time],
            )?;
        }
        Ok(())
    }

    /// The marks of the caller's other unfinished runs that have the digest of one of `marks`.
    pub(crate) fn marks_like(
        &mut self,
        key: &RunKey,
        marks: &[Mark],
    ) -> Result<Vec<Mark>, SqlError> {
        let sql = format!(
            "{SELECT_MARKS} FROM marks CROSS JOIN runs ON marks.run = runs.id \
             WHERE marks.digest = ?3 AND runs.caller = ?1 AND runs.run != ?2 \
             AND runs.state != 'finished' ORDER BY marks.run, marks.record"
        );
        let digests: BTreeSet<_> = marks.iter().map(|mark| mark.digest.as_str()).collect();
        let mut found = Vec::new();
        for digest in digests {
            found.extend(self.select_marks(&sql, &[&key.caller_hash, &key.run, digest])?);
        }
        Ok(found)
    }

    fn select_marks(&mut self, sql: &str, parameters: &[&str]) -> Result<Vec<Mark>, SqlError> {
        let mut marks = Vec::new();
        for [run, record, tool, digest, time] in self.rows(sql, parameters)? {
            let place = Place { run, record: integer(&record)? };
            marks.push(Mark { place, tool, digest, time: integer(&time)? });
        }
        Ok(marks)
    }
}
