//! Who owns which run.
//!
//! A process that owns runs holds one numbered lock, its *slot*, and the table `owners` gives the slot of
//! each owned run. A row whose slot is not locked was left by a process that died. Slots are used again,
//! so there are only as many lock files as there have been owners at one time.

use std::collections::{HashMap, HashSet};

use agent_jit_core::journal::StoreError;
use agent_jit_sql::{Lock, SqlError, is_locked, lock};

use crate::database::{Durability, Transaction};
use crate::schema::integer;
use crate::{Database, RunKey};

/// A file system on which no lock can be had must not be filled with lock files.
const MAX_SLOTS: u64 = 4096;

#[derive(Debug, Default)]
pub(crate) struct Owners {
    slot: Option<Slot>,
    /// The runs that this process owns, each with the number of the claim that took it.
    claims: HashMap<RunKey, u64>,
    /// Runs that are owned by processes of the release that kept format 1.
    pub(crate) old: HashSet<RunKey>,
}

#[derive(Debug)]
struct Slot {
    number: u64,
    _lock: Lock,
}

impl Owners {
    fn slot_number(&self) -> Option<u64> {
        self.slot.as_ref().map(|slot| slot.number)
    }
}

fn lock_name(slot: u64) -> String {
    format!("owner-{slot}")
}

impl Database {
    pub(crate) fn own(&mut self, key: RunKey, claim: u64) -> Result<(), StoreError> {
        let slot = match self.owners.slot_number() {
            Some(number) => number,
            None => {
                let slot = self.transaction(Durability::Crash, |tx| Ok(tx.take_slot()?))?;
                self.owners.slot.insert(slot).number
            }
        };
        self.transaction(Durability::Crash, |tx| {
            if tx.is_owned(&key)? {
                return Err(StoreError::Busy.into());
            }
            let row = [&*key.caller_hash, &key.run, &slot.to_string()];
            Ok(tx.execute("INSERT OR REPLACE INTO owners VALUES (?1, ?2, ?3)", &row)?)
        })?;
        self.owners.claims.insert(key, claim);
        Ok(())
    }

    /// Gives up the run, if it was this claim that took it.
    pub(crate) fn release(&mut self, key: &RunKey, claim: u64) {
        let Some(slot) = self.owners.slot_number() else { return };
        if self.owners.claims.get(key) != Some(&claim) {
            return;
        }
        self.owners.claims.remove(key);
        // If this fails, other processes see the run as owned until the next release or this one's end.
        let is_too_large = self.transaction(Durability::Crash, |tx| {
            let sql = "SELECT caller, run FROM owners WHERE slot = ?1";
            for [caller_hash, run] in tx.rows(sql, &[&slot.to_string()])? {
                let key = RunKey { caller_hash, run };
                if !tx.owners.claims.contains_key(&key) {
                    tx.execute(
                        "DELETE FROM owners WHERE caller = ?1 AND run = ?2",
                        &key.parameters(),
                    )?;
                }
            }
            Ok(tx.is_too_large()?)
        });
        if is_too_large == Ok(true) {
            self.prune_by_size();
        }
    }
}

impl Transaction<'_> {
    /// Locks the first free slot, and forgets what its last holder owned.
    fn take_slot(&mut self) -> Result<Slot, SqlError> {
        for number in 0..MAX_SLOTS {
            if let Some(lock) = lock(self.binding, &lock_name(number), 0)? {
                self.execute("DELETE FROM owners WHERE slot = ?1", &[&number.to_string()])?;
                return Ok(Slot { number, _lock: lock });
            }
        }
        Err(SqlError { code: 0, message: format!("none of the store's {MAX_SLOTS} locks is free") })
    }

    /// Whether a live process owns the run. Owners come and go only in transactions, or by dying.
    pub(crate) fn is_owned(&mut self, key: &RunKey) -> Result<bool, SqlError> {
        if self.owners.claims.contains_key(key) || self.owners.old.contains(key) {
            return Ok(true);
        }
        let sql = "SELECT slot FROM owners WHERE caller = ?1 AND run = ?2";
        let Some([slot]) = self.row(sql, &key.parameters())? else { return Ok(false) };
        let slot = integer(&slot)?;
        if self.owners.slot_number() == Some(slot) {
            return Ok(false);
        }
        is_locked(self.binding, &lock_name(slot))
    }
}
