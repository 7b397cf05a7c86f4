//! Keeping a config's credentials out of results, errors and journals.

mod find;
mod guess;
mod host;
mod store;

use std::borrow::Cow;
use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use serde_json::{Map, Value as Json};

use crate::config::Settings;

/// Shorter values are settings such as `1` or `true`, and would match all over.
const SHORTEST: usize = 6;
/// A character for private use. Stored text has it around what stands for a credential, and doubled for itself.
const MARK: char = '\u{e000}';

/// The values in a [`Config`](crate::Config) that may be secret. Results, errors and journals have
/// none that is a credential. Clones share them.
#[derive(Clone, Default)]
pub struct Secrets(Arc<[Secret]>);

struct Secret {
    label: String,
    value: String,
    /// Any other value is a setting, such as a path or a region, and so is data.
    is_credential: bool,
}

/// A store that is never given a credential, or a host whose tools never give one.
///
/// A store gets a credential's name and a digest of it. The value is put back when read if the config still
/// has that very value, and otherwise reads as its name in brackets. A host treats results and arguments
/// as [`McpHost`](crate::McpHost) does its own.
#[derive(Debug, Clone)]
pub struct SecretsHidden<Inner> {
    inner: Inner,
    secrets: Secrets,
}

impl<Inner> SecretsHidden<Inner> {
    /// Wraps a store or a host.
    pub fn new(inner: Inner, secrets: Secrets) -> Self {
        Self { inner, secrets }
    }
}

impl Secrets {
    pub(crate) fn of(entries: &Map<String, Json>, settings: &Settings) -> Self {
        let mut secrets: Vec<_> = entries
            .iter()
            .flat_map(|(name, entry)| find::secrets_of(name, entry, settings))
            .collect();
        secrets.sort_by_key(|secret| std::cmp::Reverse(secret.value.len()));
        Self(secrets.into())
    }

    fn credentials(&self) -> impl Iterator<Item = &Secret> + Clone {
        self.0.iter().filter(|secret| secret.is_credential)
    }

    /// `text` with each credential as its name in brackets, even one that was cut short with `…`.
    pub fn redact(&self, text: &str) -> String {
        redact(text, self.credentials()).into_owned()
    }

    /// Does as [`redact`](Self::redact) to every string and key in `json`.
    pub fn redact_json(&self, json: &mut Json) {
        let Ok(redacted) =
            rewritten::<Infallible>(json, &|text| Ok(redact(text, self.credentials())));
        if let Some(redacted) = redacted {
            *json = redacted;
        }
    }

    /// Does as [`redact`](Self::redact) to the config's other values too.
    pub(crate) fn redact_with_settings(&self, text: &str) -> String {
        redact(text, self.0.iter()).into_owned()
    }
}

fn redact<'t, 's>(
    text: &'t str,
    secrets: impl Iterator<Item = &'s Secret> + Clone,
) -> Cow<'t, str> {
    let mut text = replace(text.into(), secrets.clone(), Secret::mask);
    if !text.contains('…') {
        return text;
    }
    for secret in secrets {
        let starts = (SHORTEST..secret.value.len()).rev().filter_map(|end| secret.value.get(..end));
        for cut in starts.map(|start| format!("{start}…")) {
            if text.contains(&cut) {
                text = text.replace(&cut, &secret.mask()).into();
            }
        }
    }
    text
}

impl fmt::Debug for Secrets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.0.iter().map(|secret| &secret.label)).finish()
    }
}

impl Secret {
    fn mask(&self) -> String {
        format!("[{}]", self.label)
    }

    fn is_number(&self) -> bool {
        self.value.bytes().all(|byte| byte.is_ascii_digit())
    }

    /// What follows it, if `rest` starts with it. Digits inside a longer number are not the secret.
    fn strip<'t>(&self, before: &str, rest: &'t str) -> Option<&'t str> {
        let is_digit = |c: char| c.is_ascii_digit();
        let is_inside = |after: &str| before.ends_with(is_digit) || after.starts_with(is_digit);
        rest.strip_prefix(&self.value).filter(|after| !(self.is_number() && is_inside(after)))
    }
}

/// `text` with each of `secrets` replaced. A mask that is there already is not searched.
fn replace<'t, 's>(
    text: Cow<'t, str>,
    secrets: impl Iterator<Item = &'s Secret> + Clone,
    replacement: impl Fn(&Secret) -> String,
) -> Cow<'t, str> {
    let present: Vec<_> = secrets.clone().filter(|secret| text.contains(&secret.value)).collect();
    if present.is_empty() {
        return text;
    }
    let (mut replaced, mut rest) = (String::new(), text.chars());
    loop {
        let here = rest.as_str();
        let masked = here.strip_prefix('[').and_then(|inside| {
            let mut secrets = secrets.clone();
            secrets.find_map(|secret| {
                let after = inside.strip_prefix(&secret.label)?.strip_prefix(']')?;
                Some((secret.mask(), after))
            })
        });
        let found = || {
            present.iter().find_map(|secret| {
                let after = secret.strip(&replaced, here)?;
                Some((replacement(secret), after))
            })
        };
        if let Some((piece, after)) = masked.or_else(found) {
            replaced.push_str(&piece);
            rest = after.chars();
        } else if let Some(c) = rest.next() {
            replaced.push(c);
        } else {
            return Cow::Owned(replaced);
        }
    }
}

type Rewrite<'r, Error> = &'r dyn Fn(&str) -> Result<Cow<'_, str>, Error>;

/// `json` with its strings and keys rewritten, or nothing if none changes.
fn rewritten<Error>(json: &Json, rewrite: Rewrite<'_, Error>) -> Result<Option<Json>, Error> {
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
    fn copy<Error>(json: &Json, rewrite: Rewrite<'_, Error>) -> Result<Json, Error> {
        match json {
            Json::String(text) => rewrite(text).map(Json::from),
            Json::Array(items) => items.iter().map(|item| copy(item, rewrite)).collect(),
            Json::Object(fields) => fields
                .iter()
                .map(|(key, value)| Ok((rewrite(key)?, copy(value, rewrite)?)))
                .collect(),
            other => Ok(other.clone()),
        }
    }
    changes(json, &|text| !matches!(rewrite(text), Ok(Cow::Borrowed(_))))
        .then(|| copy(json, rewrite))
        .transpose()
}
