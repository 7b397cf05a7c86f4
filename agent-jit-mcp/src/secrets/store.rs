//! Keeping secrets out of journals and saved values.

use std::borrow::Cow;
use std::sync::Arc;

use agent_jit_core::journal::{Journal, JournalStore, Record, Snapshot, StoreError};
use serde_json::Value as Json;

use super::{MARK, Secrets, SecretsHidden, replace, rewritten};

type Rewrite<'r> = super::Rewrite<'r, StoreError>;

impl Secrets {
    fn hide<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let doubled = if text.contains(MARK) {
            text.replace(MARK, &format!("{MARK}{MARK}")).into()
        } else {
            Cow::Borrowed(text)
        };
        replace(doubled, self.0.iter(), [MARK, MARK])
    }

    fn restore(&self, text: &str) -> Result<String, StoreError> {
        let piece = |(index, piece): (usize, &str)| match piece {
            _ if index % 2 == 0 => Ok(piece.to_owned()),
            "" => Ok(MARK.to_string()),
            label => (self
                .0
                .iter()
                .find(|secret| secret.label == label)
                .map(|secret| secret.value.clone()))
            .ok_or_else(|| {
                StoreError::Failed(format!(
                    "it holds the secret {label:?}, so it needs the MCP config that has it"
                ))
            }),
        };
        text.split(MARK).enumerate().map(piece).collect()
    }
}

fn rewrite_shared(json: &Arc<Json>, rewrite: Rewrite<'_>) -> Result<Arc<Json>, StoreError> {
    Ok(rewritten(json, rewrite)?.map_or_else(|| json.clone(), Arc::new))
}

fn rewrite_records(
    mut records: Vec<Record>,
    rewrite: Rewrite<'_>,
) -> Result<Vec<Record>, StoreError> {
    for record in &mut records {
        if let Record::Read { arguments, .. }
        | Record::Intent { arguments, .. }
        | Record::Caught { arguments, .. } = record
            && let Some(changed) = rewritten(arguments, rewrite)?
        {
            *arguments = changed;
        }
        if let Record::Read { result, .. } | Record::Done { result, .. } = record {
            *result = rewrite_shared(result, rewrite)?;
        }
        if let Record::Caught { message, .. } = record {
            *message = rewrite(message)?.into_owned();
        }
    }
    Ok(records)
}

impl<Store> SecretsHidden<Store> {
    fn restored<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, StoreError> {
        if text.contains(MARK) {
            self.secrets.restore(text).map(Cow::Owned)
        } else {
            Ok(Cow::Borrowed(text))
        }
    }

    fn around(&self, journal: Box<dyn Journal>) -> Box<dyn Journal> {
        Box::new(SecretsHidden::new(journal, self.secrets.clone()))
    }
}

impl Journal for SecretsHidden<Box<dyn Journal>> {
    fn append(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        self.inner.append(rewrite_records(records, &|text| Ok(self.secrets.hide(text)))?)
    }
}

impl<Store: JournalStore> JournalStore for SecretsHidden<Store> {
    fn create(&self, caller: &str, run: &str) -> Result<Box<dyn Journal>, StoreError> {
        self.inner.create(caller, run).map(|journal| self.around(journal))
    }

    fn reopen(
        &self,
        caller: &str,
        run: &str,
    ) -> Result<(Vec<Record>, Box<dyn Journal>), StoreError> {
        let (records, journal) = self.inner.reopen(caller, run)?;
        Ok((rewrite_records(records, &|text| self.restored(text))?, self.around(journal)))
    }

    fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        let snapshot = self.inner.read(caller, run)?;
        // Only effects' arguments are compared, and a secret that is unknown here cannot be in this run's.
        let records = rewrite_records(snapshot.records, &|text| {
            self.restored(text).or(Ok(Cow::Borrowed(text)))
        })?;
        Ok(Snapshot { records, ..snapshot })
    }

    fn unsettled(&self, caller: &str) -> Result<Vec<String>, StoreError> {
        self.inner.unsettled(caller)
    }

    fn set_unsettled(&self, caller: &str, run: &str, is_unsettled: bool) -> Result<(), StoreError> {
        self.inner.set_unsettled(caller, run, is_unsettled)
    }

    fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError> {
        self.inner.save_value(
            caller,
            run,
            &rewrite_shared(value, &|text| Ok(self.secrets.hide(text)))?,
            bytes,
        )
    }

    fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        rewrite_shared(&self.inner.value(caller, run)?, &|text| self.restored(text))
    }
}
