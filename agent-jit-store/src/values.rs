//! The final values of runs.

use std::sync::Arc;

use agent_jit_core::journal::StoreError;
use agent_jit_sql::SqlError;
use serde_json::Value as Json;

use crate::database::Durability;
use crate::{Database, RunKey};

impl Database {
    pub(crate) fn save_value(&mut self, key: &RunKey, value: &Json) -> Result<(), StoreError> {
        let is_too_large = self.transaction(Durability::Crash, |tx| {
            // The store has no clock, so a value is as old as the last run that finished before it.
            tx.execute(
                "INSERT OR REPLACE INTO final_values VALUES (NULL, ?1, ?2, \
                 (SELECT coalesce(max(written), 0) FROM runs WHERE state = 'finished'), '', ?3)",
                &[&key.caller_hash, &key.run, &serde_json::to_string(value)?],
            )?;
            tx.execute(
                "DELETE FROM final_values WHERE id <= last_insert_rowid() - ?1",
                &[&tx.bounds.runs.max(1).to_string()],
            )?;
            Ok(tx.is_too_large()?)
        })?;
        if is_too_large {
            self.prune_by_size();
        }
        Ok(())
    }

    pub(crate) fn value(&mut self, key: &RunKey) -> Result<Arc<Json>, StoreError> {
        let sql = "SELECT damage, body FROM final_values WHERE caller = ?1 AND run = ?2";
        let row = self.transaction(Durability::Crash, |tx| Ok(tx.row(sql, &key.parameters())?))?;
        let [damage, body] = row.ok_or(StoreError::NotFound)?;
        if !damage.is_empty() {
            return Err(StoreError::Failed(damage));
        }
        serde_json::from_str(&body).map_err(|error| {
            self.explain(&SqlError::damaged(format!("the value of run `{}`: {error}", key.run)))
        })
    }
}
