//! Which values of a config are secret, and the forms in which a server may show them.

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;
use url::Url;

use super::{MARK, SHORTEST, Secret};
use crate::config::{Launch, Settings};

/// How a word in a credential's name ends.
const CREDENTIAL_WORDS: [&str; 11] = [
    "AUTH",
    "AUTHORIZATION",
    "COOKIE",
    "CREDENTIAL",
    "CREDENTIALS",
    "KEY",
    "PASSWD",
    "PASSWORD",
    "PWD",
    "SECRET",
    "TOKEN",
];
/// The same for words that other words also end in.
const WHOLE_CREDENTIAL_WORDS: [&str; 5] = ["PASS", "PASSPHRASE", "PAT", "SIG", "WEBHOOK"];
/// The last word of a setting's name, as in `KEY_FILE` or `DATABASE_ID`.
const SETTING_WORDS: [&str; 10] =
    ["DIR", "FILE", "HOST", "ID", "METHOD", "MODE", "MODEL", "NAME", "PATH", "TYPE"];
/// A password such as `postgres` is also a word of honest data, which hiding it would garble.
const LONGEST_PLAIN_WORD: usize = 8;
const SHORTEST_RANDOM_KEY: usize = 20;

pub(super) fn secrets_of(server: &str, launch: &Launch, settings: &Settings) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for (name, value) in named_values(launch) {
        let (is_guessed, name) = (is_credential(&name, &value), format!("{server}.{name}").replace(MARK, ""));
        let stated = settings.is_secret(&name);
        let parts = credentials_in(&value).into_iter().map(|(part, value)| (format!(" {part}"), value, true));
        for (part, value, is_guessed) in [(String::new(), value.clone(), is_guessed)].into_iter().chain(parts)
        {
            let is_credential = stated.unwrap_or(is_guessed && !is_plain_word(&value));
            for (form, value) in forms(value).into_iter().filter(|(_, value)| value.len() >= SHORTEST) {
                if stated != Some(false) {
                    add(&mut secrets, Secret { label: format!("{name}{part}{form}"), value, is_credential });
                }
            }
        }
    }
    secrets
}

/// A stored label must stand for one value.
fn add(secrets: &mut Vec<Secret>, mut secret: Secret) {
    while secrets.iter().any(|other| other.label == secret.label) {
        secret.label.push('+');
    }
    secrets.push(secret);
}

fn named_values(launch: &Launch) -> Vec<(String, String)> {
    match launch {
        Launch::Stdio { env, args, .. } => env.clone().into_iter().chain(credentials_among(args)).collect(),
        Launch::Http { url, headers } => {
            headers.clone().into_iter().chain(url_query(url)).chain(url_credentials(url)).collect()
        }
    }
}

/// Arguments are mostly paths and package names, so only those with a sign of a credential count.
fn credentials_among(args: &[String]) -> Vec<(String, String)> {
    let mut found = Vec::new();
    for (before, argument) in [""].into_iter().chain(args.iter().map(String::as_str)).zip(args) {
        let flag = before.starts_with("--").then_some((before, argument.as_str()));
        let assignment = argument.split_once('=').filter(|(name, _)| !name.contains([' ', '/']));
        let named = flag.filter(|(flag, value)| !flag.contains('=') && !value.starts_with('-'));
        let named = named
            .into_iter()
            .chain(assignment)
            .filter(|(name, value)| names_a_credential(name) && is_credential(name, value));
        found.extend(named.map(|(name, value)| (name.trim_start_matches('-').to_owned(), value.to_owned())));
        found.extend(credentials_in(assignment.map_or(argument, |(_, value)| value)));
    }
    found
}

/// As written, which is how an error quotes them.
fn url_query(url: &Url) -> impl Iterator<Item = (String, String)> {
    let pairs = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned()))
}

/// Hosted servers and webhooks often have their key as a part of the path.
fn url_credentials(url: &Url) -> impl Iterator<Item = (String, String)> {
    let keys =
        url.path_segments().into_iter().flatten().chain([url.username()]).filter(|part| looks_random(part));
    let password = url.password().map(|password| ("password".to_owned(), password.to_owned()));
    password.into_iter().chain(keys.map(|key| ("key".to_owned(), key.to_owned())))
}

/// Those inside a longer value: a URL, `Bearer token`, or headers as JSON.
fn credentials_in(value: &str) -> Vec<(String, String)> {
    if let Some(url) = Url::parse(value).ok().filter(Url::has_host) {
        let query = url_query(&url).filter(|(name, value)| is_credential(name, value));
        return url_credentials(&url).chain(query).collect();
    }
    let words: Vec<_> = value.split([' ', '"', ':']).collect();
    let is_scheme = |word: &str| ["bearer", "basic", "token"].contains(&&*word.to_lowercase());
    let tokens = words.iter().zip(words.iter().skip(1)).filter(|(scheme, _)| is_scheme(scheme));
    tokens.map(|(_, token)| ("token".to_owned(), (*token).to_owned())).collect()
}

fn forms(value: String) -> Vec<(&'static str, String)> {
    let quoted = Json::from(value.as_str()).to_string();
    let escaped = quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default();
    let decoded = percent_decode_str(&value).decode_utf8_lossy().into_owned();
    let others = [(" as JSON", escaped.to_owned()), (" decoded", decoded)];
    [("", value.clone())].into_iter().chain(others.into_iter().filter(|(_, form)| *form != value)).collect()
}

fn words_of(name: &str) -> impl DoubleEndedIterator<Item = String> {
    name.split(|c: char| !c.is_ascii_alphabetic()).filter(|word| !word.is_empty()).map(str::to_uppercase)
}

fn names_a_credential(name: &str) -> bool {
    words_of(name).any(|word| {
        WHOLE_CREDENTIAL_WORDS.contains(&&*word) || CREDENTIAL_WORDS.iter().any(|end| word.ends_with(end))
    })
}

fn is_credential(name: &str, value: &str) -> bool {
    let last_word = words_of(name).next_back().unwrap_or_default();
    let is_setting = SETTING_WORDS.contains(&&*last_word)
        || (["URL", "URI"].contains(&&*last_word) && !words_of(name).any(|word| word == "WEBHOOK"));
    !is_setting && (names_a_credential(name) || looks_random(value))
}

fn is_plain_word(value: &str) -> bool {
    value.len() <= LONGEST_PLAIN_WORD && value.bytes().all(|byte| byte.is_ascii_alphabetic())
}

/// Names such as `acme-production-2024` are long too, but seldom change between letters and digits.
fn looks_random(value: &str) -> bool {
    let pairs = value.bytes().zip(value.bytes().skip(1));
    let changes = pairs.filter(|(one, next)| one.is_ascii_alphabetic() && next.is_ascii_digit()).count();
    value.len() >= SHORTEST_RANDOM_KEY
        && changes >= 3
        && value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_+=".contains(&byte))
}
