//! Methods of strings, lists and objects.

use super::rows::{pair_of, pair_types};
use super::{Args, Builtin, Parameter, Types, any, function, number, text};
use crate::caches::{character_count, characters, item_count, item_position};
use crate::diagnostic::Code;
use crate::error::{Fallible, RunError, bail};
use crate::meter::Meter;
use crate::types::{Kinds, Lookup, Type};
use crate::value::{List, TextBuilder, Value};
use crate::wording::alternatives;

const TEXT: Parameter = text(&["text"]);
const SEQUENCE: Parameter = Parameter::new(&["xs"], Kinds::TEXT.or(Kinds::LIST));
/// An object, or what `group_by` or `count_by` gives.
const MAPPING: &[Parameter] = &[Parameter::new(&["object"], Kinds::CONTAINER)];
const SPLIT: &[Parameter] = &[TEXT, text(&["sep"]).optional(), number(&["maxsplit"]).optional()];
const SEARCH: &[Parameter] = &[SEQUENCE, any(&["x"]), number(&["start"]).optional()];
const STRIP: &[Parameter] = &[TEXT, text(&["chars"]).optional()];
const AFFIXES: &[Parameter] = &[TEXT, Parameter::new(&["affix"], Kinds::TEXT.or(Kinds::LIST))];

fn a_string(_: Types<'_>) -> Type {
    Type::Str
}

fn strings(_: Types<'_>) -> Type {
    Type::list(Type::Str)
}

pub(super) const ALL: &[Builtin] = &[
    function(
        &[".split"],
        SPLIT,
        "The parts between separators, or between runs of white space.",
        strings,
        |meter, args| split(meter, args, End::Start),
    ),
    function(
        &[".rsplit"],
        SPLIT,
        "`split`, counting `maxsplit` from the end.",
        strings,
        |meter, args| split(meter, args, End::Finish),
    ),
    function(
        &[".splitlines"],
        &[TEXT],
        "The lines, without their LF, CRLF or CR.",
        strings,
        |meter, args| {
            let lines = args.scanned_text(meter, 0)?.split_inclusive('\n').flat_map(|line| {
                let line = line
                    .strip_suffix("\r\n")
                    .or_else(|| line.strip_suffix(['\n', '\r']))
                    .unwrap_or(line);
                line.split('\r')
            });
            List::try_collect(meter, lines, Value::text).map(Value::List)
        },
    ),
    function(
        &[".strip"],
        STRIP,
        "Without white space, or any of `chars`, at either end.",
        a_string,
        |meter, args| strip(meter, args, &[End::Start, End::Finish]),
    ),
    function(&[".lstrip"], STRIP, "`strip` at the start only.", a_string, |meter, args| {
        strip(meter, args, &[End::Start])
    }),
    function(&[".rstrip"], STRIP, "`strip` at the end only.", a_string, |meter, args| {
        strip(meter, args, &[End::Finish])
    }),
    function(&[".lower"], &[TEXT], "In lower case.", a_string, |meter, args| {
        recase(meter, args, str::to_lowercase)
    }),
    function(&[".upper"], &[TEXT], "In upper case.", a_string, |meter, args| {
        recase(meter, args, str::to_uppercase)
    }),
    function(
        &[".capitalize"],
        &[TEXT],
        "With only the first character in upper case.",
        a_string,
        |meter, args| recase(meter, args, capitalize),
    ),
    function(&[".title"], &[TEXT], "With each word capitalized.", a_string, |meter, args| {
        recase(meter, args, |text| {
            text.split_inclusive(|c: char| !c.is_alphabetic()).map(capitalize).collect()
        })
    }),
    function(
        &[".startswith"],
        AFFIXES,
        "Whether it starts with the string, or with one of a list.",
        |_| Type::Bool,
        |meter, args| has_affix(meter, args, |text, affix| text.starts_with(affix)),
    ),
    function(
        &[".endswith"],
        AFFIXES,
        "Whether it ends with the string, or with one of a list.",
        |_| Type::Bool,
        |meter, args| has_affix(meter, args, |text, affix| text.ends_with(affix)),
    ),
    function(
        &[".removeprefix"],
        &[TEXT, text(&["prefix"])],
        "Without the prefix, if it has it.",
        a_string,
        |meter, args| {
            args.text(0)?
                .strip_prefix(&**args.text(1)?)
                .map_or(Ok(args.get(0).clone()), |rest| Value::text(meter, rest))
        },
    ),
    function(
        &[".removesuffix"],
        &[TEXT, text(&["suffix"])],
        "Without the suffix, if it has it.",
        a_string,
        |meter, args| {
            args.text(0)?
                .strip_suffix(&**args.text(1)?)
                .map_or(Ok(args.get(0).clone()), |rest| Value::text(meter, rest))
        },
    ),
    function(
        &[".replace"],
        &[TEXT, text(&["old"]), text(&["new"]), number(&["count"]).optional()],
        "With each `old`, or the first `count` of them, changed to `new`.",
        a_string,
        |meter, args| {
            let parts = args
                .scanned_text(meter, 0)?
                .splitn(args.cap(3)?.saturating_add(1), &**args.text(1)?);
            join(meter, args.text(2)?, parts.map(Ok))
        },
    ),
    function(
        &[".join"],
        &[TEXT, Parameter::new(&["strings"], Kinds::CONTAINER)],
        "The strings with this one between them.",
        a_string,
        |meter, args| {
            let as_text = |item: Value| {
                item.as_text()
                    .cloned()
                    .ok_or_else(|| item.mismatch("strings (convert with str(x) for x in xs)"))
            };
            let items = args.get(1).items(meter)?;
            join(meter, args.text(0)?, items.iter().map(as_text))
        },
    )
    .objecting(|types| {
        let item = types.get(1).item();
        (!item.may_be(Kinds::TEXT)).then(|| {
            (
                1,
                Code::TypeMismatch,
                format!("join needs strings, not {item}; write str(x) for x in xs"),
            )
        })
    }),
    function(
        &[".count"],
        &[SEQUENCE, any(&["x"])],
        "How often a substring or an item occurs.",
        |_| Type::Int,
        |meter, args| {
            let count = match args.get(0) {
                Value::List(items) => item_count(meter, items, args.get(1))?,
                _ => args.scanned_text(meter, 0)?.matches(&**args.text(1)?).count(),
            };
            Ok(Value::count(count))
        },
    ),
    function(
        &[".find"],
        SEARCH,
        "The first position of a substring or an item, or -1.",
        |_| Type::Int,
        |meter, args| Ok(position(meter, args)?.map_or(Value::Int(-1), Value::count)),
    ),
    function(
        &[".index"],
        SEARCH,
        "`find`, but an error if it is not there.",
        |_| Type::Int,
        |meter, args| {
            position(meter, args)?
                .map(Value::count)
                .ok_or_else(|| RunError::data(format!("{} is not there", args.get(1).shape())))
        },
    ),
    function(
        &[".get"],
        &[Parameter::new(&["object"], Kinds::OBJECT), any(&["key"]), any(&["default"]).optional()],
        "The value under a key, or `default` (null unless given) if there is no such key.",
        |types| match types
            .literal(1)
            .and_then(Value::as_text)
            .map(|name| types.get(0).own_field(name))
        {
            Some(Lookup::Declared(ty) | Lookup::Dynamic(ty)) => ty.join(types.get(2)),
            _ => types.get(0).any_part().join(types.get(2)),
        },
        |meter, args| {
            Ok(args.object(0)?.lookup(meter, args.get(1))?.unwrap_or_else(|| args.get(2).clone()))
        },
    )
    .objecting(|types| {
        let name = types.literal(1)?.as_text()?;
        let is_typo = matches!(types.get(0).own_field(name), Lookup::Missing)
            && types.get(0).as_object().from_schema;
        is_typo.then(|| {
            (
                1,
                Code::UnknownField,
                format!(
                    "no field `{}`{}",
                    &**name,
                    alternatives(name, "fields", &types.get(0).field_names())
                ),
            )
        })
    }),
    function(
        &[".keys"],
        MAPPING,
        "The keys, in order.",
        |types| Type::list(entry_types(types).0),
        |meter, args| entries(meter, args, |_, key, _| Ok(key)),
    ),
    function(
        &[".values"],
        MAPPING,
        "The values, in order.",
        |types| Type::list(entry_types(types).1),
        |meter, args| entries(meter, args, |_, _, value| Ok(value)),
    ),
    function(
        &[".items"],
        MAPPING,
        "Pairs of key and value. Also on what `group_by` or `count_by` gives.",
        |types| Type::list(Type::tuple(<[Type; 2]>::from(entry_types(types)).into())),
        |meter, args| entries(meter, args, |meter, key, value| Value::list(meter, [key, value])),
    ),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum End {
    Start,
    Finish,
}

fn split(meter: &mut Meter, args: Args<'_>, from: End) -> Fallible<Value> {
    let (text, cap) = (args.scanned_text(meter, 0)?, args.cap(2)?);
    let parts: Box<dyn Iterator<Item = &str>> =
        match (args.optional(1, Args::text)?.map(|text| &**text), from) {
            (Some(""), _) => bail!("the separator is empty; list(text) gives the characters"),
            (Some(separator), End::Start) => {
                Box::new(text.splitn(cap.saturating_add(1), separator))
            }
            (Some(separator), End::Finish) => {
                Box::new(text.rsplitn(cap.saturating_add(1), separator))
            }
            (None, _) => Box::new(words(text, cap, from)),
        };
    let parts = List::try_collect(meter, parts, Value::text)?;
    if from == End::Start { Ok(parts.into()) } else { Value::list(meter, parts.iter().rev()) }
}

/// Up to `cap` words from one end, and then the rest whole.
fn words(mut rest: &str, cap: usize, from: End) -> impl Iterator<Item = &str> {
    (0..).map_while(move |taken| {
        let text = if from == End::Start { rest.trim_start() } else { rest.trim_end() };
        let halves = match from {
            _ if taken == cap => None,
            End::Start => text.split_once(char::is_whitespace),
            End::Finish => text.rsplit_once(char::is_whitespace).map(|(rest, word)| (word, rest)),
        };
        let word;
        (word, rest) = halves.unwrap_or((text, ""));
        (!word.is_empty()).then_some(word)
    })
}

fn strip(meter: &mut Meter, args: Args<'_>, ends: &[End]) -> Fallible<Value> {
    let (text, chars) = (args.scanned_text(meter, 0)?, args.optional(1, Args::text)?);
    meter.scan(chars.map_or(0, |chars| (chars.len() / 64).saturating_mul(text.len())))?;
    let is_stripped = |c: char| chars.map_or(c.is_whitespace(), |chars| chars.contains(c));
    let trim = |rest, end: &End| {
        if *end == End::Start {
            str::trim_start_matches(rest, is_stripped)
        } else {
            str::trim_end_matches(rest, is_stripped)
        }
    };
    match ends.iter().fold(text, trim) {
        same if same.len() == text.len() => Ok(args.get(0).clone()),
        rest => Value::text(meter, rest),
    }
}

fn recase(meter: &mut Meter, args: Args<'_>, change: fn(&str) -> String) -> Fallible<Value> {
    let changed = change(args.scanned_text(meter, 0)?);
    Value::text(meter, &changed)
}

fn capitalize(text: &str) -> String {
    let mut rest = text.chars();
    rest.next().into_iter().flat_map(char::to_uppercase).collect::<String>()
        + &rest.as_str().to_lowercase()
}

fn has_affix(meter: &mut Meter, args: Args<'_>, test: fn(&str, &str) -> bool) -> Fallible<Value> {
    meter.walk(args.get(1))?;
    let text = args.text(0)?;
    let test = |affix: &Value| {
        affix.as_text().map(|affix| test(text, affix)).ok_or_else(|| affix.mismatch("a string"))
    };
    match args.get(1) {
        Value::List(affixes) => {
            affixes.iter().try_fold(false, |found, affix| Ok(found || test(&affix)?))
        }
        affix => test(affix),
    }
    .map(Value::Bool)
}

fn join<Part: std::ops::Deref<Target = str>>(
    meter: &mut Meter,
    separator: &str,
    parts: impl Iterator<Item = Fallible<Part>>,
) -> Fallible<Value> {
    let mut text = TextBuilder::new(meter)?;
    for (index, part) in parts.enumerate() {
        meter.step(1)?;
        text.push(if index > 0 { separator } else { "" })?;
        text.push(&part?)?;
    }
    text.finish(meter).map(Value::Text)
}

fn position(meter: &mut Meter, args: Args<'_>) -> Fallible<Option<usize>> {
    let start = args.optional(2, Args::integer)?.unwrap_or(0);
    let skipped = |length: usize| {
        let distance = usize::try_from(start.unsigned_abs()).unwrap_or(usize::MAX);
        if start < 0 { length.saturating_sub(distance) } else { distance }
    };
    if let Value::List(items) = args.get(0) {
        return item_position(meter, items, args.get(1), skipped(items.len()));
    }
    let (text, wanted) = (args.text(0)?, args.scanned_text(meter, 1)?);
    let length = character_count(meter, text)?;
    let skipped = skipped(length);
    if skipped > length {
        return Ok(None);
    }
    // Only what is read is paid for, so stepping through a text with `start` is linear.
    let rest = characters(meter, text, skipped..length)?;
    let before = rest.split_once(wanted).map(|(before, _)| before);
    meter.scan(before.unwrap_or(rest).len())?;
    Ok(before.map(|before| skipped + before.chars().count()))
}

fn entry_types(types: Types<'_>) -> (Type, Type) {
    match types.get(0) {
        pairs if pairs.is(Kinds::LIST) => pair_types(&pairs.item()),
        object if object.is(Kinds::OBJECT) => (object.item(), object.any_part()),
        _ => (Type::Any, Type::Any),
    }
}

fn entries(
    meter: &mut Meter,
    args: Args<'_>,
    make: fn(&mut Meter, Value, Value) -> Fallible<Value>,
) -> Fallible<Value> {
    match args.get(0) {
        Value::List(rows)
            if rows.iter().all(|row| row.as_object().is_some() && pair_of(&row).is_ok()) =>
        {
            List::try_collect(meter, rows.iter(), |meter, row| {
                pair_of(&row).and_then(|(key, value)| make(meter, key, value))
            })
        }
        _ => List::try_collect(meter, args.object(0)?.entries(), |meter, (key, value)| {
            make(meter, key, value)
        }),
    }
    .map(Value::List)
}
