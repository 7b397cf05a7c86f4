//! JSON, CSV and shell text.

use super::{Args, Builtin, Parameter, Role, any, flag, function, list, number, text};
use crate::error::{Fallible, RunError, bail};
use crate::meter::Meter;
use crate::types::{Kinds, Type};
use crate::value::{ListBuilder, Notation, Object, ObjectBuilder, TextBuilder, Value, parse_json};

pub(super) const ALL: &[Builtin] = &[
    function(
        &["json.loads"],
        &[text(&["text"])],
        "The value that JSON text spells.",
        |_| Type::Any,
        |meter, args| parse_json(meter, args.text(0)?),
    ),
    function(
        &["json.dumps"],
        &[
            any(&["value"]),
            number(&["indent"]).keyword(),
            flag(&["sort_keys"]),
            flag(&["ensure_ascii"]),
            list(&["separators"]).keyword(),
            any(&["default"]).keyword().role(Role::Ignored),
        ],
        "A value as JSON text, laid out as Python does.",
        |_| Type::Str,
        dumps,
    ),
    function(
        &["parse_csv"],
        &[text(&["text"]), text(&["delimiter"]).optional()],
        "An object of strings for each row, keyed by the header. Blank lines are skipped; a row of another length is an error.",
        |_| Type::list(Type::map(Type::Str, Type::Str)),
        parse_csv,
    ),
    function(
        &["shell_quote"],
        &[Parameter::new(&["text"], Kinds::TEXT.or(Kinds::NUMBER))],
        "The text as one word of a POSIX shell command, whatever it holds.",
        |_| Type::Str,
        shell_quote,
    ),
];

fn dumps(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let indent = args.optional(1, Args::count)?;
    let separators: Option<Vec<_>> =
        args.optional(4, Args::list)?.map(|pair| pair.iter().take(2).collect());
    let (item_separator, key_separator) = match separators.as_deref().map(Args) {
        Some(pair) => (&**pair.text(0)?, &**pair.text(1)?),
        None => (if indent.is_some() { "," } else { ", " }, ": "),
    };
    let (sort_keys, ascii_only) =
        (args.get(2).is_truthy(), args.get(3).is_null() || args.get(3).is_truthy());
    Notation { is_json: true, ascii_only, sort_keys, indent, item_separator, key_separator }
        .text(meter, args.get(0))
        .map(Value::Text)
}

fn parse_csv(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let text = args.scanned_text(meter, 0)?;
    let &[delimiter] = args.optional(1, Args::text)?.map_or(",", |text| text).as_bytes() else {
        bail!("the delimiter must be one ASCII character");
    };
    // A reader builds its state table before it reads anything.
    meter.step(500)?;
    let mut reader = csv::ReaderBuilder::new()
        .delimiter(delimiter)
        .has_headers(false)
        .flexible(true)
        .from_reader(text.as_bytes());
    let (mut record, mut header, mut rows) =
        (csv::StringRecord::new(), None, ListBuilder::new(meter)?);
    while reader.read_record(&mut record).map_err(|error| RunError::data(error.to_string()))? {
        if record.len() == 1
            && record.as_slice().trim().is_empty()
            && header.as_ref().is_none_or(|(_, width)| *width > 1)
        {
            continue;
        }
        let Some((keys, width)) = &header else {
            let mut names = ObjectBuilder::new(meter)?;
            record.iter().try_for_each(|name| {
                Value::text(meter, name).and_then(|name| names.insert(meter, name, Value::Null))
            })?;
            let keys = names.into_keys();
            if let Some((name, _)) = record
                .iter()
                .zip(keys.names().map(Some).chain([None]))
                .find(|(name, key)| Some(*name) != *key)
            {
                bail!("the header has the column {name:?} twice");
            }
            header = Some((keys, record.len()));
            continue;
        };
        if record.len() != *width {
            let line = record.position().map_or(0, csv::Position::line);
            let advice = if *width == 1 {
                "; pass another delimiter, as in parse_csv(text, \";\"), or drop any title line"
            } else {
                ""
            };
            bail!("line {line} has {} fields, but the header has {width}{advice}", record.len());
        }
        let cells =
            record.iter().map(|cell| Value::text(meter, cell)).collect::<Fallible<Vec<_>>>()?;
        rows.push(Object::new(meter, keys, cells)?.into())?;
    }
    rows.finish(meter).map(Value::List)
}

fn shell_quote(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    let word = match args.get(0) {
        value @ (Value::List(_) | Value::Object(_)) => return Err(value.mismatch("a string")),
        value => value.display(meter)?,
    };
    meter.scan(word.len())?;
    if !word.is_empty()
        && word.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"@%+=:,./-_".contains(&byte))
    {
        return Ok(word.into());
    }
    let mut quoted = TextBuilder::new(meter)?;
    for (index, piece) in word.split('\'').enumerate() {
        quoted.push(if index == 0 { "'" } else { "'\"'\"'" })?;
        quoted.push(piece)?;
    }
    quoted.push("'")?;
    quoted.finish(meter).map(Value::Text)
}
