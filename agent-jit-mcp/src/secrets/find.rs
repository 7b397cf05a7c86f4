//! Which values of a config are secret, and the forms in which a server may show them.

use percent_encoding::percent_decode_str;
use serde_json::Value as Json;
use url::Url;

use super::guess::{
    is_commonplace, is_credential, looks_random, names_a_credential, names_a_thing,
};
use super::{MARK, SHORTEST, Secret};
use crate::config::{Settings, expand, scalar};

/// Shorter lines of a value, and those with spaces, are such as `-----BEGIN KEY-----`.
const SHORTEST_LINE: usize = 20;

/// A name and its value.
type Named = (String, String);

/// The entry need not be usable or enabled, since a file tool can read its keys all the same.
pub(super) fn secrets_of(server: &str, entry: &Json, settings: &Settings) -> Vec<Secret> {
    let mut secrets = Vec::new();
    for (name, value) in named_values(entry) {
        let whole = (String::new(), value.clone(), is_credential(&name, &value));
        let parts = credentials_in(&name, &value).into_iter().filter(|(_, part)| *part != value);
        let name = format!("{server}.{name}").replace(MARK, "");
        let stated = settings.is_secret(&name);
        for (part, value, is_guessed) in
            [whole].into_iter().chain(parts.map(|(part, value)| (format!(" {part}"), value, true)))
        {
            let is_credential = stated.unwrap_or(is_guessed && !is_commonplace(&value));
            for (form, value) in
                forms(value).into_iter().filter(|(_, value)| value.len() >= SHORTEST)
            {
                if stated != Some(false) {
                    add(
                        &mut secrets,
                        Secret { label: format!("{name}{part}{form}"), value, is_credential },
                    );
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

fn named_values(entry: &Json) -> Vec<Named> {
    let expanded = |value: &Json| scalar(value).map(|text| expand(&text).unwrap_or(text));
    let pairs =
        ["env", "headers"].into_iter().filter_map(|key| entry.get(key)?.as_object()).flatten();
    let mut named: Vec<_> =
        pairs.filter_map(|(name, value)| Some((name.clone(), expanded(value)?))).collect();
    let args = entry.get("args").and_then(Json::as_array).into_iter().flatten().filter_map(scalar);
    named.extend(credentials_among(&args.collect::<Vec<_>>()));
    if let Some(url) = entry.get("url").and_then(expanded).and_then(|url| Url::parse(&url).ok()) {
        named.extend(url_query(&url).chain(url_credentials("url", &url)));
    }
    named
}

/// Arguments are mostly paths and package names, so only those with a sign of a credential count.
fn credentials_among(args: &[String]) -> Vec<Named> {
    let mut found = Vec::new();
    for (before, argument) in [""].into_iter().chain(args.iter().map(String::as_str)).zip(args) {
        let flag = before.starts_with("--").then_some((before, argument.as_str()));
        let flag = flag.filter(|(flag, value)| !flag.contains('=') && !value.starts_with('-'));
        let assignment =
            argument.split_once('=').filter(|(name, _)| !name.contains([' ', '/', ':']));
        found.extend(flag.into_iter().chain(assignment).filter_map(named_credential));
        let (name, value) =
            assignment.filter(|_| !argument.contains(';')).unwrap_or((before, argument));
        found.extend(credentials_in(name, value));
    }
    found
}

fn named_credential((name, value): (&str, &str)) -> Option<Named> {
    (names_a_credential(name) && is_credential(name, value))
        .then(|| (name.trim_start_matches('-').to_owned(), value.to_owned()))
}

/// As written, which is how an error quotes them.
fn url_query(url: &Url) -> impl Iterator<Item = Named> {
    let pairs = url.query().unwrap_or_default().split('&').filter_map(|pair| pair.split_once('='));
    pairs.map(|(name, value)| (name.to_owned(), value.to_owned()))
}

/// Hosted servers and webhooks often have their key as a part of the path.
fn url_credentials(name: &str, url: &Url) -> Vec<Named> {
    let path = url.path_segments().filter(|_| !names_a_thing(name)).into_iter().flatten();
    let keys = path.chain([url.username()]).filter(|part| looks_random(part));
    let password = url.password().map(|password| ("password".to_owned(), password.to_owned()));
    password.into_iter().chain(keys.map(|key| ("key".to_owned(), key.to_owned()))).collect()
}

/// Those inside a longer value: a URL, a connection string, a header, or JSON.
fn credentials_in(name: &str, value: &str) -> Vec<Named> {
    if let Some(url) = Url::parse(value).ok().filter(|url| url.has_host() && !value.contains(';')) {
        let query = url_query(&url).filter(|(name, value)| is_credential(name, value));
        return url_credentials(name, &url).into_iter().chain(query).collect();
    }
    // Databases' URLs, with several hosts or two schemes, are none by the standard.
    let authority = value.split_once("://").and_then(|(_, rest)| rest.split(['/', ' ']).next());
    let password = authority.and_then(|authority| authority.rsplit_once('@')?.0.split_once(':'));
    let password = password.map(|(_, password)| ("password".to_owned(), password.to_owned()));
    let inner =
        fields(value).filter_map(|field| token(field.1).or_else(|| named_credential(field)));
    password.into_iter().chain(token(value)).chain(inner).collect()
}

/// What follows the scheme in `Bearer token`.
fn token(value: &str) -> Option<Named> {
    let (scheme, token) = value.split_once(' ').filter(|(_, token)| !token.trim().contains(' '))?;
    let is_scheme = ["bearer", "basic", "token"].contains(&&*scheme.to_lowercase());
    is_scheme.then(|| ("token".to_owned(), token.trim().to_owned()))
}

/// Each `name=value` and `name: value` in `text`, with or without quotes.
fn fields(text: &str) -> impl Iterator<Item = (&str, &str)> {
    const QUOTES: [char; 2] = ['"', '\''];
    let has_semicolons = text.contains(';');
    text.match_indices(['=', ':']).filter_map(move |(at, sign)| {
        let (before, after) = (text.get(..at)?.trim_end(), text.get(at + 1..)?.trim_start());
        let is_outside_names = |c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c);
        let name = before.trim_end_matches(QUOTES).rsplit(is_outside_names).next()?;
        let value = match after.strip_prefix(QUOTES) {
            Some(quoted) => quoted.split(after.chars().next()?).next(),
            None if has_semicolons => after.split([';', '\n']).next(),
            None if sign == ":" => after.split([',', '"', '\'', '\n']).next(),
            None => after.split([' ', '&', '\n']).next(),
        };
        Some((name, value?.trim()))
    })
}

fn forms(value: String) -> Vec<(&'static str, String)> {
    let quoted = Json::from(value.as_str()).to_string();
    let escaped =
        quoted.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or_default();
    let decoded = percent_decode_str(&value).decode_utf8_lossy().into_owned();
    let others = [(" as JSON", escaped.to_owned()), (" decoded", decoded)];
    // A private key comes back line by line from a search, and from a server's standard error.
    let lines = value
        .lines()
        .map(str::trim)
        .filter(|line| line.len() >= SHORTEST_LINE && !line.contains(' '));
    let lines = lines.filter(|_| value.contains('\n')).map(|line| (" line", line.to_owned()));
    let others = others.into_iter().chain(lines).filter(|(_, form)| *form != value);
    [("", value.clone())].into_iter().chain(others).collect()
}
