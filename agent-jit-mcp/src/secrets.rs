//! Keeping the values of `env` and `headers` out of errors and journals.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use agent_jit_core::journal::{Journal, JournalStore, Record, Snapshot, StoreError};
use serde_json::Value as Json;

use crate::config::Launch;

/// Shorter values are settings such as `1` or `true`, and would match all over.
const SHORTEST: usize = 6;
/// A character for private use. Stored text has it around a secret's label, and doubled for itself.
const MARK: char = '\u{e000}';

/// The values in a [`Config`](crate::Config) that may be secret: everything of six or more bytes in
/// `env`, `headers`, and a URL's password or query. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Arc<[Secret]>);

struct Secret {
    label: String,
    value: String,
}

impl Secrets {
    pub(crate) fn new<'c>(servers: impl Iterator<Item = (&'c str, &'c Launch)>) -> Self {
        let mut secrets = Vec::new();
        for (server, launch) in servers {
            let named: Vec<(String, String)> = match launch {
                Launch::Stdio { env, .. } => env.clone().into_iter().collect(),
                Launch::Http { url, headers } => {
                    let query = url.query_pairs().map(|(name, value)| (name.into(), value.into()));
                    headers
                        .clone()
                        .into_iter()
                        .chain(query)
                        .chain(url.password().map(|password| ("password".into(), password.into())))
                        .collect()
                }
            };
            for (name, value) in named {
                // A server may show the token of `Bearer token`, the password of a URL, or a value inside JSON.
                let token = value
                    .split_once(' ')
                    .filter(|(scheme, _)| ["bearer", "basic", "token"].contains(&&*scheme.to_lowercase()))
                    .map(|(_, token)| token.to_owned());
                let password =
                    value.parse::<url::Url>().ok().and_then(|url| url.password().map(str::to_owned));
                let escaped = Json::from(value.as_str())
                    .to_string()
                    .strip_prefix('"')
                    .and_then(|quoted| quoted.strip_suffix('"'))
                    .map(str::to_owned);
                let forms =
                    [("", Some(value)), (" token", token), (" password", password), (" as JSON", escaped)];
                let secret = |(form, value): (&str, Option<String>)| {
                    Some(Secret { label: format!("{server}.{name}{form}").replace(MARK, ""), value: value? })
                };
                secrets.extend(
                    forms.into_iter().filter_map(secret).filter(|secret| secret.value.len() >= SHORTEST),
                );
            }
        }
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
        Self(secrets.into())
    }

    /// `text` with each secret replaced by its name, even one that was cut short with `…`.
    pub fn redact(&self, text: &str) -> String {
        self.0.iter().fold(text.to_owned(), |text, Secret { label, value }| {
            let label = format!("[{label}]");
            let text = text.replace(value, &label);
            let cuts = (SHORTEST..value.len())
                .rev()
                .filter_map(|length| value.get(..length))
                .take(if text.contains('…') { usize::MAX } else { 0 });
            cuts.fold(text, |text, start| text.replace(&format!("{start}…"), &label))
        })
    }

    fn hide<'t>(&self, text: &'t str) -> Cow<'t, str> {
        let present: Vec<_> = self.0.iter().filter(|secret| text.contains(&secret.value)).collect();
        if present.is_empty() && !text.contains(MARK) {
            return Cow::Borrowed(text);
        }
        let (mut hidden, mut rest) = (String::new(), text.chars());
        loop {
            if let Some((secret, after)) =
                present.iter().find_map(|secret| Some((secret, rest.as_str().strip_prefix(&secret.value)?)))
            {
                hidden.extend([MARK].into_iter().chain(secret.label.chars()).chain([MARK]));
                rest = after.chars();
            } else if let Some(c) = rest.next() {
                hidden.extend(std::iter::repeat_n(c, if c == MARK { 2 } else { 1 }));
            } else {
                return Cow::Owned(hidden);
            }
        }
    }

    fn restore(&self, text: &str) -> Result<String, StoreError> {
        let piece = |(index, piece): (usize, &str)| match piece {
            _ if index % 2 == 0 => Ok(piece.to_owned()),
            "" => Ok(MARK.to_string()),
            label => (self.0.iter().find(|secret| secret.label == label).map(|secret| secret.value.clone()))
                .ok_or_else(|| {
                    StoreError::Failed(format!(
                        "it holds the secret {label:?}, so it needs the MCP config that has it"
                    ))
                }),
        };
        text.split(MARK).enumerate().map(piece).collect()
    }
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|secret| &secret.label)).finish()
    }
}

/// A store that is never given a secret. Each is stored as its name, and put back when read, so a
/// resumed run sees the results that the first one saw.
#[derive(Debug, Clone)]
pub struct SecretsHidden<Store> {
    store: Store,
    secrets: Secrets,
}

type Rewrite<'r> = &'r dyn Fn(&str) -> Result<Cow<'_, str>, StoreError>;

/// `json` with its strings and keys rewritten, or nothing if none changes.
fn rewritten(json: &Json, rewrite: Rewrite<'_>) -> Result<Option<Json>, StoreError> {
    fn changes(json: &Json, is_changed: &impl Fn(&str) -> bool) -> bool {
        match json {
            Json::String(text) => is_changed(text),
            Json::Array(items) => items.iter().any(|item| changes(item, is_changed)),
            Json::Object(fields) => {
                fields.iter().any(|(key, value)| is_changed(key) || changes(value, is_changed))
            }
            _ => false,
        }
    }
    fn copy(json: &Json, rewrite: Rewrite<'_>) -> Result<Json, StoreError> {
        match json {
            Json::String(text) => rewrite(text).map(Json::from),
            Json::Array(items) => items.iter().map(|item| copy(item, rewrite)).collect(),
            Json::Object(fields) => {
                fields.iter().map(|(key, value)| Ok((rewrite(key)?, copy(value, rewrite)?))).collect()
            }
            other => Ok(other.clone()),
        }
    }
    changes(json, &|text| !matches!(rewrite(text), Ok(Cow::Borrowed(_))))
        .then(|| copy(json, rewrite))
        .transpose()
}

fn rewrite_shared(json: &Arc<Json>, rewrite: Rewrite<'_>) -> Result<Arc<Json>, StoreError> {
    Ok(rewritten(json, rewrite)?.map_or_else(|| json.clone(), Arc::new))
}

fn rewrite_records(mut records: Vec<Record>, rewrite: Rewrite<'_>) -> Result<Vec<Record>, StoreError> {
    for record in &mut records {
        if let Record::Read { arguments, .. } | Record::Intent { arguments, .. } = record
            && let Some(changed) = rewritten(arguments, rewrite)?
        {
            *arguments = changed;
        }
        if let Record::Read { result, .. } | Record::Done { result, .. } = record {
            *result = rewrite_shared(result, rewrite)?;
        }
    }
    Ok(records)
}

impl<Store> SecretsHidden<Store> {
    /// Wraps `store`.
    pub fn new(store: Store, secrets: Secrets) -> Self {
        Self { store, secrets }
    }

    fn restored<'t>(&self, text: &'t str) -> Result<Cow<'t, str>, StoreError> {
        if text.contains(MARK) { self.secrets.restore(text).map(Cow::Owned) } else { Ok(Cow::Borrowed(text)) }
    }

    fn around(&self, journal: Box<dyn Journal>) -> Box<dyn Journal> {
        Box::new(SecretsHidden::new(journal, self.secrets.clone()))
    }
}

impl Journal for SecretsHidden<Box<dyn Journal>> {
    fn append(&mut self, records: Vec<Record>) -> Result<(), StoreError> {
        self.store.append(rewrite_records(records, &|text| Ok(self.secrets.hide(text)))?)
    }
}

impl<Store: JournalStore> JournalStore for SecretsHidden<Store> {
    fn create(&self, caller: &str, run: &str) -> Result<Box<dyn Journal>, StoreError> {
        self.store.create(caller, run).map(|journal| self.around(journal))
    }

    fn reopen(&self, caller: &str, run: &str) -> Result<(Vec<Record>, Box<dyn Journal>), StoreError> {
        let (records, journal) = self.store.reopen(caller, run)?;
        Ok((rewrite_records(records, &|text| self.restored(text))?, self.around(journal)))
    }

    fn read(&self, caller: &str, run: &str) -> Result<Snapshot, StoreError> {
        let snapshot = self.store.read(caller, run)?;
        // Only effects' arguments are compared, and a secret that is unknown here cannot be in this run's.
        let records =
            rewrite_records(snapshot.records, &|text| self.restored(text).or(Ok(Cow::Borrowed(text))))?;
        Ok(Snapshot { records, ..snapshot })
    }

    fn unsettled(&self, caller: &str) -> Result<Vec<String>, StoreError> {
        self.store.unsettled(caller)
    }

    fn set_unsettled(&self, caller: &str, run: &str, is_unsettled: bool) -> Result<(), StoreError> {
        self.store.set_unsettled(caller, run, is_unsettled)
    }

    fn save_value(&self, caller: &str, run: &str, value: &Arc<Json>, bytes: usize) -> Result<(), StoreError> {
        self.store.save_value(
            caller,
            run,
            &rewrite_shared(value, &|text| Ok(self.secrets.hide(text)))?,
            bytes,
        )
    }

    fn value(&self, caller: &str, run: &str) -> Result<Arc<Json>, StoreError> {
        rewrite_shared(&self.store.value(caller, run)?, &|text| self.restored(text))
    }
}
