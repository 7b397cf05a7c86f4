//! Methods that cut, pad and classify a string.

use super::{Args, Builtin, Parameter, Types, function, number, text};
use crate::error::{Fallible, bail};
use crate::meter::Meter;
use crate::types::Type;
use crate::value::{List, TextBuilder, Value};

const TEXT: Parameter = text(&["text"]);
const CUT: &[Parameter] = &[TEXT, text(&["sep"])];
const PAD: &[Parameter] = &[TEXT, number(&["width"]), text(&["fill"]).optional()];

pub(super) const ALL: &[Builtin] = &[
    function(
        &[".partition"],
        CUT,
        "What comes before the first `sep`, `sep` itself, and what comes after.",
        three_strings,
        |meter, args| {
            partition(meter, args, |text, sep| {
                text.split_once(sep).map_or([text, "", ""], |(a, b)| [a, sep, b])
            })
        },
    ),
    function(
        &[".rpartition"],
        CUT,
        "`partition` at the last `sep`.",
        three_strings,
        |meter, args| {
            partition(meter, args, |text, sep| {
                text.rsplit_once(sep).map_or(["", "", text], |(a, b)| [a, sep, b])
            })
        },
    ),
    function(
        &[".rfind"],
        CUT,
        "The last position of `sep`, or -1.",
        |_| Type::Int,
        |meter, args| {
            let halves = args.scanned_text(meter, 0)?.rsplit_once(&**args.text(1)?);
            Ok(halves.map_or(Value::Int(-1), |(before, _)| Value::count(before.chars().count())))
        },
    ),
    function(
        &[".ljust"],
        PAD,
        "Padded at the end to `width`.",
        |_| Type::Str,
        |meter, args| pad(meter, args, fill(args)?, |text| (text, "")),
    ),
    function(
        &[".rjust"],
        PAD,
        "Padded at the start to `width`.",
        |_| Type::Str,
        |meter, args| pad(meter, args, fill(args)?, |text| ("", text)),
    ),
    function(
        &[".zfill"],
        &[TEXT, number(&["width"])],
        "Padded with zeros, after any sign.",
        |_| Type::Str,
        |meter, args| {
            pad(meter, args, "0", |text| text.split_at(usize::from(text.starts_with(['+', '-']))))
        },
    ),
    function(
        &[".isdigit"],
        &[TEXT],
        "Whether it is one or more of 0 to 9.",
        |_| Type::Bool,
        |meter, args| consists_of(meter, args, |c| c.is_ascii_digit()),
    ),
    function(
        &[".isalpha"],
        &[TEXT],
        "Whether it is one or more letters.",
        |_| Type::Bool,
        |meter, args| consists_of(meter, args, char::is_alphabetic),
    ),
    function(
        &[".isalnum"],
        &[TEXT],
        "Whether it is one or more letters and digits.",
        |_| Type::Bool,
        |meter, args| consists_of(meter, args, char::is_alphanumeric),
    ),
    function(
        &[".isspace"],
        &[TEXT],
        "Whether it is white space and not empty.",
        |_| Type::Bool,
        |meter, args| consists_of(meter, args, char::is_whitespace),
    ),
    function(
        &[".isupper"],
        &[TEXT],
        "Whether it has upper case and no lower case.",
        |_| Type::Bool,
        |meter, args| {
            args.scanned_text(meter, 0).map(|text| {
                (text.contains(char::is_uppercase) && !text.contains(char::is_lowercase)).into()
            })
        },
    ),
    function(
        &[".islower"],
        &[TEXT],
        "Whether it has lower case and no upper case.",
        |_| Type::Bool,
        |meter, args| {
            args.scanned_text(meter, 0).map(|text| {
                (text.contains(char::is_lowercase) && !text.contains(char::is_uppercase)).into()
            })
        },
    ),
];

fn three_strings(_: Types<'_>) -> Type {
    Type::tuple(vec![Type::Str; 3])
}

fn partition(
    meter: &mut Meter,
    args: Args<'_>,
    cut: for<'t> fn(&'t str, &'t str) -> [&'t str; 3],
) -> Fallible<Value> {
    let (text, separator) = (args.scanned_text(meter, 0)?, args.text(1)?);
    if separator.is_empty() {
        bail!("the separator is empty");
    }
    List::try_collect(meter, cut(text, separator), Value::text).map(Value::List)
}

fn fill(args: Args<'_>) -> Fallible<&str> {
    let fill = args.optional(2, Args::text)?.map_or(" ", |fill| fill);
    if fill.chars().take(2).count() == 1 {
        Ok(fill)
    } else {
        Err(args.get(2).mismatch("one character to pad with"))
    }
}

/// `around` gives the text before and after the padding.
fn pad(
    meter: &mut Meter,
    args: Args<'_>,
    fill: &str,
    around: fn(&str) -> (&str, &str),
) -> Fallible<Value> {
    let text = args.scanned_text(meter, 0)?;
    let width = usize::try_from(args.integer(1)?.max(0)).unwrap_or(usize::MAX);
    let ((before, after), mut padded) = (around(text), TextBuilder::new(meter)?);
    padded.push(before)?;
    padded.repeat(fill, width.saturating_sub(text.chars().count()))?;
    padded.push(after)?;
    padded.finish(meter).map(Value::Text)
}

fn consists_of(meter: &mut Meter, args: Args<'_>, test: fn(char) -> bool) -> Fallible<Value> {
    args.scanned_text(meter, 0).map(|text| (!text.is_empty() && text.chars().all(test)).into())
}
