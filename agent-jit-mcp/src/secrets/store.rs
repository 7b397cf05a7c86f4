//! Keeping credentials out of journals and saved values.
//!
//! Stored text has, between two marks, a credential's label, a separator and a digest of its value.
//! Format 1 has the label alone, and has it for settings too.

use std::borrow::Cow;
use std::convert::Infallible;
use std::sync::Arc;

use agent_jit_adapter::async_trait;
use agent_jit_core::journal::{
    Batch, Content, JournalStore, Mark, Ownership, Record, RunEntry, Snapshot, StoreError,
};
use data_encoding::HEXLOWER;
use futures::future::BoxFuture;
use serde_json::Value as Json;
use sha2::{Digest, Sha256};

use super::{MARK, Rewrite, Secret, Secrets, SecretsHidden, replace, rewritten};

const SEPARATOR: char = '\u{e001}';

impl Secret {
    /// The run's id salts it, so that no table of common passwords serves for every run.
    fn digest(&self, run: &str) -> String {
        let digest = Sha256::new().chain_update(run).chain_update([0]).chain_update(&self.value);
        HEXLOWER.encode(&digest.finalize())
    }
}

impl Secrets {
    fn hide<'t>(&self, run: &str, text: &'t str) -> Cow<'t, str> {
        let doubled = if text.contains(MARK) {
            text.replace(MARK, &format!("{MARK}{MARK}")).into()
        } else {
            Cow::Borrowed(text)
        };
        replace(doubled, self.credentials(), |secret| {
            format!("{MARK}{}{SEPARATOR}{}{MARK}", secret.label, secret.digest(run))
        })
    }

    /// Undoes `hide`. `unknown` is given each label of format 1 that the config lacks.
    fn restore<'t, Error>(
        &self,
        run: &str,
        text: &'t str,
        unknown: impl Fn(&str) -> Result<String, Error>,
    ) -> Result<Cow<'t, str>, Error> {
        if !text.contains(MARK) {
            return Ok(Cow::Borrowed(text));
        }
        let mut restored = String::new();
        for (index, piece) in text.split(MARK).enumerate() {
            if index % 2 == 0 {
                restored.push_str(piece);
            } else if piece.is_empty() {
                restored.push(MARK);
            } else if let Some((label, digest)) = piece.rsplit_once(SEPARATOR) {
                match self.0.iter().find(|secret| secret.digest(run) == digest) {
                    Some(secret) => restored.push_str(&secret.value),
                    None => restored.push_str(&format!("[{label}]")),
                }
            } else {
                match self.0.iter().find(|secret| secret.label == piece) {
                    Some(secret) => restored.push_str(&secret.value),
                    None => restored.push_str(&unknown(piece)?),
                }
            }
        }
        Ok(Cow::Owned(restored))
    }

    /// The history is only shown, and its texts may be cut inside a credential, so they are masked for good.
    fn redact_history(&self, record: &mut Record) {
        if !matches!(record, Record::Call(_) | Record::Ended { .. }) {
            return;
        }
        for content in record.contents() {
            match content {
                Content::Text(text) => *text = self.redact(text),
                Content::Json(json) => self.redact_json(json),
                Content::Shared(json) => self.redact_json(Arc::make_mut(json)),
            }
        }
    }
}

fn rewrite_shared<Error>(
    json: &Arc<Json>,
    rewrite: Rewrite<'_, Error>,
) -> Result<Arc<Json>, Error> {
    Ok(rewritten(json, rewrite)?.map_or_else(|| json.clone(), Arc::new))
}

fn rewrite_record<Error>(record: &mut Record, rewrite: Rewrite<'_, Error>) -> Result<(), Error> {
    for content in record.contents() {
        match content {
            Content::Text(text) => *text = rewrite(text)?.into_owned(),
            Content::Json(json) => {
                if let Some(changed) = rewritten(json, rewrite)? {
                    *json = changed;
                }
            }
            Content::Shared(json) => *json = rewrite_shared(json, rewrite)?,
        }
    }
    Ok(())
}

#[async_trait]
impl<Store: JournalStore> JournalStore for SecretsHidden<Store> {
    async fn own(&self, caller: &str, run: &str) -> Result<Ownership, StoreError> {
        self.inner.own(caller, run).await
    }

    fn write(
        &self,
        caller: &str,
        run: &str,
        mut batch: Batch,
    ) -> BoxFuture<'static, Result<Vec<Mark>, StoreError>> {
        for record in &mut batch.records {
            self.secrets.redact_history(record);
            let Ok(()) =
                rewrite_record::<Infallible>(record, &|text| Ok(self.secrets.hide(run, text)));
        }
        if let Some(summary) = &mut batch.summary {
            summary.title = self.secrets.redact(&summary.title);
            summary.error = summary.error.as_deref().map(|error| self.secrets.redact(error));
        }
        self.inner.write(caller, run, batch)
    }

    async fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        let mut snapshot = self.inner.read(caller, run).await?;
        // The guard reads other runs, so a config that lacks one's secrets must not fail here.
        let as_label = |label: &str| Ok(format!("[{label}]"));
        for record in &mut snapshot.records {
            rewrite_record(record, &|text| self.secrets.restore(run, text, as_label))?;
        }
        Ok(snapshot)
    }

    async fn runs(&self, caller: &str) -> Result<Vec<RunEntry>, StoreError> {
        self.inner.runs(caller).await
    }

    async fn marks(
        &self,
        caller: &str,
        since: u64,
        finished_since: Option<u64>,
    ) -> Result<Vec<Mark>, StoreError> {
        self.inner.marks(caller, since, finished_since).await
    }

    async fn save_value(
        &self,
        caller: &str,
        run: &str,
        value: &Arc<Json>,
        bytes: usize,
    ) -> Result<(), StoreError> {
        let hidden = rewrite_shared(value, &|text| Ok(self.secrets.hide(run, text)))?;
        self.inner.save_value(caller, run, &hidden, bytes).await
    }

    async fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        let missing = |label: &str| {
            Err(StoreError::Failed(format!(
                "it holds the secret {label:?}, so it needs the MCP config that has it"
            )))
        };
        let stored = self.inner.value(caller, run).await?;
        rewrite_shared(&stored, &|text| self.secrets.restore(run, text, missing))
    }

    fn keeps_history(&self) -> bool {
        self.inner.keeps_history()
    }
}
