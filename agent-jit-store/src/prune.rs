//! Keeping the database within its bounds. It is housekeeping, so a failure is left for the next time.

use agent_jit_core::journal::{GUARD_TIME, Record};
use agent_jit_sql::SqlError;

use crate::database::{Durability, Error, Transaction};
use crate::schema::{OF_RUN, PAGE_BYTES, integer};
use crate::{Database, RunKey};

/// How often the runs are counted while the database fills from empty.
const COUNTINGS: u64 = 20;

/// How much a store keeps. What the guard needs is kept beyond these.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Bounds {
    /// About how many runs, and as many final values. The default is 1,000.
    pub runs: usize,
    /// The size of the database. The default is 256 MiB.
    pub bytes: u64,
}

impl Default for Bounds {
    fn default() -> Self {
        Self { runs: 1_000, bytes: 256 << 20 }
    }
}

impl Bounds {
    /// Whether to count the runs now that one has got this row id. Ids count across processes, so even
    /// a process that makes only one run seldom has to.
    pub(crate) fn is_count_due(self, id: u64) -> bool {
        id.is_multiple_of((self.runs as u64).div_ceil(COUNTINGS).max(1))
    }
}

/// A run that could be removed.
struct Candidate {
    id: String,
    written: u64,
}

impl Database {
    pub(crate) fn prune_by_count(&mut self, now: u64) {
        let _ = self.transaction(Durability::Crash, |tx| Ok(tx.prune_by_count(now)?));
    }

    pub(crate) fn prune_by_size(&mut self) {
        if self.transaction(Durability::Crash, |tx| tx.prune_by_size()) == Ok(true) {
            self.checkpoint();
        }
    }
}

impl Transaction<'_> {
    pub(crate) fn is_too_large(&mut self) -> Result<bool, SqlError> {
        let pages = self.number("PRAGMA page_count", &[])?;
        Ok(pages * PAGE_BYTES > self.bounds.bytes)
    }

    fn used_bytes(&mut self) -> Result<u64, SqlError> {
        let pages = self.number("PRAGMA page_count", &[])?;
        Ok(pages.saturating_sub(self.number("PRAGMA freelist_count", &[])?) * PAGE_BYTES)
    }

    fn prune_by_count(&mut self, now: u64) -> Result<(), SqlError> {
        let most = self.bounds.runs.max(1) as u64;
        let mut excess = self.number("SELECT count(*) FROM runs", &[])?.saturating_sub(most);
        if excess == 0 {
            return Ok(());
        }
        // The newest finished runs are spared, or old failures would in time leave no room for any.
        let mut finished = self.rows(
            "SELECT id, caller, run FROM runs WHERE state = 'finished' \
             ORDER BY written DESC, id DESC LIMIT -1 OFFSET ?1",
            &[&most.div_ceil(2).to_string()],
        )?;
        finished.reverse();
        for [id, caller_hash, run] in finished.into_iter().chain(self.no_longer_guarded(now)?) {
            if excess > 0 && !self.is_owned(&RunKey { caller_hash, run })? {
                self.delete(&id)?;
                excess -= 1;
            }
        }
        Ok(())
    }

    /// The id, caller and run of each unfinished run whose guard has lapsed, the oldest first.
    fn no_longer_guarded(&mut self, now: u64) -> Result<Vec<[String; 3]>, SqlError> {
        self.rows(
            "SELECT id, caller, run FROM runs WHERE state != 'finished' AND written < ?1 \
             ORDER BY written, id",
            &[&now.saturating_sub(GUARD_TIME).to_string()],
        )
    }

    /// Otherwise old failures with large effects would in time leave no room for anything else.
    fn remove_no_longer_guarded(&mut self, target: u64) -> Result<(), SqlError> {
        // No effect goes to make room for a read, even that of a run which is going on.
        if self
            .row::<1>("SELECT id FROM records INDEXED BY read_records WHERE is_read LIMIT 1", &[])?
            .is_some()
        {
            return Ok(());
        }
        // A store has no clock, so the time is that of the latest write.
        let now = self.number("SELECT coalesce(max(written), 0) FROM runs", &[])?;
        for [id, caller_hash, run] in self.no_longer_guarded(now)? {
            if self.used_bytes()? > target && !self.is_owned(&RunKey { caller_hash, run })? {
                self.delete(&id)?;
            }
        }
        Ok(())
    }

    /// Tells whether the database has become smaller.
    fn prune_by_size(&mut self) -> Result<bool, Error> {
        // Going well under the bound spares the next runs this work.
        let target = self.bounds.bytes - self.bounds.bytes / 8;
        while self.used_bytes()? > target {
            if !self.remove_oldest_finished()? {
                self.forget_reads(target)?;
                self.remove_no_longer_guarded(target)?;
                break;
            }
        }
        if self.number("PRAGMA freelist_count", &[])? == 0 {
            return Ok(false);
        }
        self.execute("PRAGMA incremental_vacuum", &[])?;
        Ok(true)
    }

    /// Removes the oldest of the finished runs and values, and tells whether there was one.
    fn remove_oldest_finished(&mut self) -> Result<bool, SqlError> {
        let run = self.oldest_finished_run()?;
        let value = self.row(
            "SELECT id, written FROM final_values \
             WHERE id < (SELECT max(id) FROM final_values) ORDER BY id LIMIT 1",
            &[],
        )?;
        match (run, value) {
            (Some(run), Some([_, written])) if run.written <= integer(&written)? => {
                self.delete(&run.id)?;
            }
            (_, Some([id, _])) => self.execute("DELETE FROM final_values WHERE id = ?1", &[&id])?,
            (Some(run), None) => self.delete(&run.id)?,
            (None, None) => return Ok(false),
        }
        Ok(true)
    }

    fn oldest_finished_run(&mut self) -> Result<Option<Candidate>, SqlError> {
        let sql = "SELECT id, written, caller, run FROM runs WHERE state = 'finished' \
                   ORDER BY written, id LIMIT 1 OFFSET ?1";
        let mut owned = 0_u64;
        while let Some([id, written, caller_hash, run]) = self.row(sql, &[&owned.to_string()])? {
            if !self.is_owned(&RunKey { caller_hash, run })? {
                return Ok(Some(Candidate { id, written: integer(&written)? }));
            }
            owned += 1;
        }
        Ok(None)
    }

    /// Forgets the results of reads, the oldest run's first, until `target` bytes are in use.
    fn forget_reads(&mut self, target: u64) -> Result<(), Error> {
        let next_run = "SELECT id, caller, run FROM runs \
                        WHERE id = (SELECT id >> 32 FROM records INDEXED BY read_records \
                        WHERE is_read AND id >= (?1 + 1) << 32 ORDER BY id LIMIT 1)";
        let reads = format!(
            "SELECT id & 0xffffffff FROM records INDEXED BY read_records \
             WHERE is_read AND {OF_RUN} ORDER BY id"
        );
        let mut last_id = "0".to_owned();
        while let Some([id, caller_hash, run]) = self.row(next_run, &[&last_id])? {
            if !self.is_owned(&RunKey { caller_hash, run })? {
                for [position] in self.rows(&reads, &[&id])? {
                    if self.used_bytes()? <= target {
                        return Ok(());
                    }
                    self.forget_read(&id, &position)?;
                }
            }
            last_id = id;
        }
        Ok(())
    }

    fn forget_read(&mut self, id: &str, position: &str) -> Result<(), Error> {
        let sql = "SELECT body FROM records WHERE id = (?1 << 32) + ?2";
        let Some([mut body]) = self.row(sql, &[id, position])? else { return Ok(()) };
        // A damaged record stays as it is, for `read` to report.
        if let Ok(mut record) = serde_json::from_str::<Record>(&body) {
            record.forget_result();
            body = serde_json::to_string(&record)?;
        }
        Ok(self.execute(
            "UPDATE records SET is_read = 0, body = ?3 WHERE id = (?1 << 32) + ?2",
            &[id, position, &body],
        )?)
    }
}
