//! Splitting a URL into a named tuple of its parts.

use crate::library::modules::support::flag_or;
use crate::value::{Arguments, Fallible, Fault, Heap, Id, Value, raise};

const PARSE_RESULT: &str = "ParseResult";
const SPLIT_RESULT: &str = "SplitResult";

/// The schemes whose URLs have a host, and can be relative.
const HIERARCHICAL: &[&str] = &[
    "", "file", "ftp", "gopher", "http", "https", "imap", "mms", "nntp", "prospero", "rtsp",
    "rtspu", "sftp", "shttp", "svn", "svn+ssh", "wais", "ws", "wss",
];

/// The schemes in which a `;` starts the last segment's parameters.
const WITH_PARAMETERS: &[&str] = &[
    "", "ftp", "hdl", "http", "https", "imap", "mms", "prospero", "rtsp", "rtspu", "sftp", "shttp",
    "sip", "sips", "tel",
];

pub(super) fn is_hierarchical(heap: &mut Heap, arguments: Arguments<'_>) -> Fallible<Value> {
    Ok(HIERARCHICAL.contains(&heap.str(arguments.get(0))?).into())
}

fn is_scheme(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_alphabetic())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte))
}

fn cut(text: &str, separator: char) -> (&str, &str) {
    text.split_once(separator).unwrap_or((text, ""))
}

pub(super) fn parse(
    heap: &mut Heap,
    arguments: Arguments<'_>,
    has_parameters: bool,
) -> Fallible<Value> {
    if arguments.get(0).is_none() {
        return Err(Fault::unsupported("the URL is None; write url or \"\""));
    }
    let url = heap.str(arguments.get(0))?;
    heap.scan(url.len())?;
    let url = url.trim_start_matches(|first| first <= ' ').replace(['\t', '\r', '\n'], "");
    let default_scheme = arguments.optional(1).map_or(Ok(""), |scheme| heap.str(scheme))?;
    let (scheme, rest) = match url.split_once(':') {
        Some((scheme, rest)) if is_scheme(scheme) => (scheme.to_ascii_lowercase(), rest),
        _ => (default_scheme.to_owned(), url.as_str()),
    };
    let (netloc, rest) = match rest.strip_prefix("//") {
        Some(rest) => rest.split_at(rest.find(['/', '?', '#']).unwrap_or(rest.len())),
        None => ("", rest),
    };
    if netloc.contains('[') != netloc.contains(']') {
        raise!(VALUE_ERROR, "Invalid IPv6 URL");
    }
    let has_fragment = flag_or(heap, arguments.given(2), true)?;
    let (rest, fragment) = if has_fragment { cut(rest, '#') } else { (rest, "") };
    let (path, query) = cut(rest, '?');

    let mut parts = vec![("scheme", scheme.as_str()), ("netloc", netloc)];
    if has_parameters {
        let (path, parameters) = split_parameters(&scheme, path);
        parts.extend([("path", path), ("params", parameters)]);
    } else {
        parts.push(("path", path));
    }
    parts.extend([("query", query), ("fragment", fragment)]);
    let mut fields = Vec::with_capacity(parts.len());
    for (name, text) in parts {
        fields.push((name, heap.new_str(text)?));
    }
    heap.new_named_tuple(if has_parameters { PARSE_RESULT } else { SPLIT_RESULT }, &fields)
}

fn split_parameters<'p>(scheme: &str, path: &'p str) -> (&'p str, &'p str) {
    let last = path.rsplit('/').next().unwrap_or_default();
    match last.split_once(';') {
        Some((_, parameters)) if WITH_PARAMETERS.contains(&scheme) => {
            (path.split_at(path.len() - parameters.len() - 1).0, parameters)
        }
        _ => (path, ""),
    }
}

/// An attribute that a split URL has besides its fields, if this tuple is one.
pub(crate) fn attribute(heap: &mut Heap, tuple: Id, name: &str) -> Fallible<Option<Value>> {
    let Value::Tuple(names) = heap.list_extra(tuple) else { return Ok(None) };
    let class = heap.list(names)?.first().copied().unwrap_or_default();
    if !matches!(heap.str(class)?, PARSE_RESULT | SPLIT_RESULT) {
        return Ok(None);
    }
    let netloc = heap.list(tuple)?.get(1).copied().unwrap_or_default();
    let netloc = heap.text(netloc)?;
    heap.scan(netloc.len())?;
    let (user, address) = match netloc.rsplit_once('@') {
        Some((user, address)) => (Some(user), address),
        None => (None, &*netloc),
    };
    let (host, port) = match address.split_once('[') {
        Some((_, bracketed)) => (cut(bracketed, ']').0, cut(cut(bracketed, ']').1, ':').1),
        None => cut(address, ':'),
    };
    let text = match name {
        "username" => user.map(|user| cut(user, ':').0.to_owned()),
        "password" => user.and_then(|user| Some(user.split_once(':')?.1.to_owned())),
        "hostname" if host.is_empty() => None,
        "hostname" => {
            // The zone of an IPv6 address keeps its case.
            let (host, zone) = host.split_at(host.find('%').unwrap_or(host.len()));
            Some(host.to_lowercase() + zone)
        }
        "port" if port.is_empty() => None,
        "port" => match port.parse::<u16>() {
            Ok(number) if !port.starts_with('+') => return Ok(Some(Value::Int(number.into()))),
            _ => raise!(VALUE_ERROR, "the port is not a number from 0 to 65535"),
        },
        _ => return Ok(None),
    };
    text.map_or(Ok(Value::None), |text| heap.new_string(text)).map(Some)
}
