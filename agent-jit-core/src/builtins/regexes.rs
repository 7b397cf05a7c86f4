//! Python's `re` functions, on an engine that does not backtrack.

use std::sync::Arc;
use std::time::Duration;

use regex::{Captures, Match, Regex};
use regex_syntax::hir::{Class, Hir, HirKind};

use super::{Args, Builtin, Objection, Parameter, Types, function, number, text};
use crate::diagnostic::Code;
use crate::error::{Fallible, RunError, bail};
use crate::meter::Meter;
use crate::types::Type;
use crate::value::{List, ListBuilder, TextBuilder, Value};

const PATTERN: Parameter = text(&["pattern"]);
const SUBJECT: Parameter = text(&["text", "string"]);
const FLAGS: Parameter = number(&["flags"]).optional();
const SEARCH: &[Parameter] = &[PATTERN, SUBJECT, FLAGS];

/// Python's value for each flag, its letter in a pattern, and its names.
const FLAG_TABLE: [(i64, char, [&str; 2]); 4] = [
    (2, 'i', ["I", "IGNORECASE"]),
    (8, 'm', ["M", "MULTILINE"]),
    (16, 's', ["S", "DOTALL"]),
    (VERBOSE, 'x', ["X", "VERBOSE"]),
];
const VERBOSE: i64 = 64;
/// Flags of our own, above Python's.
const AT_START: i64 = 1 << 32;
const AT_END: i64 = 1 << 33;

pub(super) const ALL: &[Builtin] = &[
    function(
        &["re.findall"],
        SEARCH,
        "Every match: its text, its one group, or the list of its groups.",
        |types| {
            Type::list(
                if types
                    .literal(0)
                    .and_then(Value::as_text)
                    .is_some_and(|pattern| !pattern.contains('('))
                {
                    Type::Str
                } else {
                    Type::Any
                },
            )
        },
        find_all,
    )
    .objecting(check_pattern),
    function(
        &["re.search"],
        SEARCH,
        "The text of the first match, or null.",
        text_or_null,
        |meter, args| search(meter, args, 0),
    )
    .objecting(check_pattern),
    function(
        &["re.match"],
        SEARCH,
        "The text of a match at the start, or null.",
        text_or_null,
        |meter, args| search(meter, args, AT_START),
    )
    .objecting(check_pattern),
    function(
        &["re.fullmatch"],
        SEARCH,
        "The text if all of it matches, or null.",
        text_or_null,
        |meter, args| search(meter, args, AT_START | AT_END),
    )
    .objecting(check_pattern),
    function(
        &["re.sub"],
        &[PATTERN, text(&["repl"]), SUBJECT, number(&["count"]).optional(), FLAGS],
        "The text with matches replaced. `\\1` and `\\g<name>` in `repl` are groups.",
        |_| Type::Str,
        substitute,
    )
    .objecting(check_pattern),
    function(
        &["re.split"],
        &[PATTERN, SUBJECT, number(&["maxsplit"]).optional(), FLAGS],
        "The text between matches, with the text of any groups.",
        |_| Type::list(Type::Str),
        split,
    )
    .objecting(check_pattern),
    function(
        &["re.escape"],
        &[text(&["text"])],
        "A pattern that matches exactly this text.",
        |_| Type::Str,
        |meter, args| {
            let pattern = regex::escape(args.scanned_text(meter, 0)?);
            Value::text(meter, &pattern)
        },
    ),
];

/// The value of `re.NAME`.
pub(crate) fn regex_flag(name: &str) -> Option<i64> {
    FLAG_TABLE.iter().find(|(_, _, names)| names.contains(&name)).map(|(value, ..)| *value)
}

fn text_or_null(_: Types<'_>) -> Type {
    Type::Match.or_null()
}

/// Rewrites the places where Python reads a pattern differently from the `regex` crate.
fn translate(pattern: &str, flags: i64) -> String {
    let letters: String = FLAG_TABLE
        .iter()
        .filter(|(value, ..)| flags & value != 0)
        .map(|(_, letter, _)| *letter)
        .collect();
    let mut out = if letters.is_empty() { String::new() } else { format!("(?{letters})") };
    // How many characters of the current `[...]` have been read, not counting a leading `^`.
    let mut class: Option<usize> = None;
    let mut rest = pattern.chars();
    while let Some(c) = rest.next() {
        let read_in_class = class;
        class = class.map(|read| read + usize::from(c != '^' || !out.ends_with('[')));
        match (c, read_in_class) {
            ('\\', _) => match rest.next() {
                Some('Z') => out.push_str(r"\z"),
                Some('0') => {
                    let digits = rest.clone().take(2).map_while(|digit| digit.to_digit(8));
                    let code = digits.fold(0, |code, digit| {
                        rest.next();
                        code * 8 + digit
                    });
                    out.push_str(&format!(r"\x{code:02x}"));
                }
                Some(plain) if matches!(plain, '<' | '>') || !plain.is_ascii() => out.push(plain),
                other => out.extend(['\\'].into_iter().chain(other)),
            },
            // `"\b"` without the `r` is a backspace, which is never what was meant.
            ('\u{8}', None) => out.push_str(r"\b"),
            ('[', None) | (']', Some(1..)) => {
                class = (c == '[').then_some(0);
                out.push(c);
            }
            // The last two would be skipped in a verbose pattern.
            ('[' | '&' | '~' | ' ' | '#', Some(_)) => out.extend(['\\', c]),
            ('-', Some(1..))
                if [r"\w", r"\d", r"\s", "-"].iter().any(|class| out.ends_with(class)) =>
            {
                out.push_str(r"\-")
            }
            ('{', None) => {
                match rest.as_str().split_once(|c: char| !c.is_ascii_digit() && c != ',') {
                    Some((counts, _))
                        if !counts.is_empty()
                            && rest.as_str().as_bytes().get(counts.len()) == Some(&b'}') =>
                    {
                        out.push_str(if counts.starts_with(',') { "{0" } else { "{" });
                    }
                    _ => out.push_str(if out.ends_with(r"\p") { "{" } else { r"\{" }),
                }
            }
            _ => out.push(c),
        }
    }
    out
}

/// About how many states a pattern compiles to. `\w{50}` is short to write and has tens of thousands.
fn compiled_size(pattern: &Hir) -> usize {
    match pattern.kind() {
        HirKind::Literal(literal) => literal.0.len(),
        HirKind::Class(Class::Unicode(class)) => class.ranges().len(),
        HirKind::Repetition(repeated) => compiled_size(&repeated.sub)
            .saturating_mul(repeated.max.unwrap_or(repeated.min).max(1) as usize),
        other => other.subs().iter().map(compiled_size).fold(1, usize::saturating_add),
    }
}

fn syntax_fault(error: regex_syntax::Error) -> String {
    let reason = match error {
        regex_syntax::Error::Parse(error) => error.kind().to_string(),
        regex_syntax::Error::Translate(error) => error.kind().to_string(),
        other => other.to_string(),
    };
    let advice = if reason.contains("look-around") {
        "; capture a group instead, as in re.findall(r\"id=(\\d+)\", text)"
    } else {
        ""
    };
    format!("bad pattern: {reason}{advice}")
}

fn check_pattern(types: Types<'_>) -> Option<Objection> {
    let pattern = types.literal(0)?.as_text()?;
    // With flags that are not known yet, a comment in a verbose pattern could read as anything.
    let error =
        regex_syntax::parse(&translate(pattern, 0)).err().filter(|_| !pattern.contains('#'))?;
    Some((0, Code::InvalidArgument, syntax_fault(error)))
}

/// Runs `work` with the pattern in argument 0, compiled once for each run, and the text in argument `subject`.
fn with_regex<T>(
    meter: &mut Meter,
    args: Args<'_>,
    (subject, flags, anchors): (usize, usize, i64),
    work: impl FnOnce(&mut Meter, &Regex, &str) -> Fallible<T>,
) -> Fallible<T> {
    const MAX_PATTERN_BYTES: usize = 1 << 20;
    const STEPS_PER_STATE: usize = 10;
    /// The engine gives up on a pattern at about this size.
    const MAX_STATES: usize = 200_000;
    let (pattern, flags) =
        (args.text(0)?, args.optional(flags, Args::integer)?.unwrap_or(0) | anchors);
    let subject = args.scanned_text(meter, subject)?;
    meter.step(8).and_then(|()| meter.scan(pattern.len()))?;
    if let Some(regex) =
        meter.caches.regexes.find(|key| key.0 == *pattern && key.1 == flags).cloned()
    {
        return work(meter, &regex, subject);
    }
    if pattern.len() > MAX_PATTERN_BYTES {
        bail!("bad pattern: it is longer than {MAX_PATTERN_BYTES} bytes");
    }
    meter.step(2_000 + 50 * pattern.len()).and_then(|()| meter.checkpoint())?;
    let plain = translate(pattern, flags);
    let parsed =
        regex_syntax::parse(&plain).map_err(|error| RunError::data(syntax_fault(error)))?;
    meter.step(STEPS_PER_STATE * compiled_size(&parsed).min(MAX_STATES))?;
    let anchor = |flag, text| if flags & flag != 0 { text } else { "" };
    // The line break ends any comment in a verbose pattern, and is itself skipped.
    let ending = if flags & VERBOSE != 0 || plain.starts_with("(?x") { "\n" } else { "" };
    let anchored =
        format!("{}(?:{plain}{ending}){}", anchor(AT_START, r"\A"), anchor(AT_END, r"\z"));
    let regex = Regex::new(if anchors == 0 { &plain } else { &anchored })
        .map_err(|error| RunError::data(format!("bad pattern: {error}")))?;
    let regex = Arc::new(regex);
    meter.caches.regexes.insert((pattern.clone(), flags), regex.clone());
    work(meter, &regex, subject)
}

/// Watches a series of searches in one text. Each is linear, but a pattern can make every one of them
/// read to the end. The engine does not say how much it read, so only the clock shows this.
struct Pace {
    allowed: Duration,
    time_left_at_start: Option<Duration>,
}

impl Pace {
    /// Far more than one pass over `subject` takes.
    fn over(subject: &str) -> Self {
        Self {
            allowed: Duration::from_secs(5 + subject.len() as u64 / 1_000_000),
            time_left_at_start: None,
        }
    }

    fn check(&mut self, meter: &Meter, match_index: usize) -> Fallible<()> {
        if match_index % 256 != 255 {
            return Ok(());
        }
        meter.checkpoint()?;
        let time_left = meter.time_left();
        if self.time_left_at_start.get_or_insert(time_left).saturating_sub(time_left) > self.allowed
        {
            return Err(RunError::limit(
                "pattern matching time",
                format_args!("{:?}", self.allowed),
            ));
        }
        Ok(())
    }
}

/// Python's `$` also matches before a final line break, which is what a command's output ends with.
/// The break is left out unless the pattern itself takes it, as `\s+$` does.
fn up_to_final_break<'t>(meter: &mut Meter, regex: &Regex, subject: &'t str) -> Fallible<&'t str> {
    let pattern = regex.as_str().trim_end_matches(')');
    let ends_with_anchor = pattern.ends_with('$') && !pattern.ends_with(r"\$");
    let Some(shorter) = subject.strip_suffix('\n').filter(|_| ends_with_anchor) else {
        return Ok(subject);
    };
    let mut flag_groups = pattern.split("(?").skip(1);
    if flag_groups
        .any(|group| group.chars().take_while(char::is_ascii_lowercase).any(|flag| flag == 'm'))
    {
        return Ok(subject);
    }
    let mut pace = Pace::over(subject);
    for (index, found) in regex.find_iter(subject).enumerate() {
        if found.end() == subject.len() && !found.is_empty() {
            return Ok(subject);
        }
        pace.check(meter, index)?;
    }
    Ok(shorter)
}

/// Visits up to `cap` matches.
fn for_each_match<'t>(
    meter: &mut Meter,
    regex: &Regex,
    subject: &'t str,
    cap: usize,
    mut visit: impl FnMut(&mut Meter, Match<'t>, Option<&Captures<'t>>) -> Fallible<()>,
) -> Fallible<()> {
    let subject = up_to_final_break(meter, regex, subject)?;
    let mut pace = Pace::over(subject);
    let mut step = |(index, (whole, groups)): (usize, (Match<'t>, Option<Captures<'t>>))| {
        meter.step(4 * regex.captures_len())?;
        pace.check(meter, index)?;
        visit(meter, whole, groups.as_ref())
    };
    if regex.captures_len() == 1 {
        regex
            .find_iter(subject)
            .map(|whole| (whole, None))
            .take(cap)
            .enumerate()
            .try_for_each(&mut step)
    } else {
        regex
            .captures_iter(subject)
            .map(|groups| (groups.get_match(), Some(groups)))
            .take(cap)
            .enumerate()
            .try_for_each(&mut step)
    }
}

fn search(meter: &mut Meter, args: Args<'_>, anchors: i64) -> Fallible<Value> {
    with_regex(meter, args, (1, 2, anchors), |meter, regex, subject| {
        regex
            .find(up_to_final_break(meter, regex, subject)?)
            .map_or(Ok(Value::Null), |found| Value::text(meter, found.as_str()))
    })
}

fn find_all(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    with_regex(meter, args, (1, 2, 0), |meter, regex, subject| {
        let group_text = |meter: &mut Meter, group: Option<Match<'_>>| {
            Value::text(meter, group.map_or("", |group| group.as_str()))
        };
        let mut found = ListBuilder::new(meter)?;
        for_each_match(meter, regex, subject, usize::MAX, |meter, whole, groups| {
            found.push(match groups {
                None => Value::text(meter, whole.as_str())?,
                Some(groups) if groups.len() == 2 => group_text(meter, groups.get(1))?,
                Some(groups) => List::try_collect(meter, groups.iter().skip(1), group_text)?.into(),
            })
        })?;
        found.finish(meter).map(Value::List)
    })
}

/// In `re`, a cap of 0 means none.
fn cap(args: Args<'_>, index: usize) -> Fallible<usize> {
    args.cap(index).map(|cap| if cap == 0 { usize::MAX } else { cap })
}

fn split(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    with_regex(meter, args, (1, 3, 0), |meter, regex, subject| {
        let (mut parts, mut end) = (ListBuilder::new(meter)?, 0);
        for_each_match(meter, regex, subject, cap(args, 2)?, |meter, whole, groups| {
            parts.push(Value::text(meter, subject.get(end..whole.start()).unwrap_or_default())?)?;
            end = whole.end();
            let mut groups = groups.into_iter().flat_map(|groups| groups.iter().skip(1));
            groups.try_for_each(|group| {
                parts.push(
                    group.map_or(Ok(Value::Null), |group| Value::text(meter, group.as_str()))?,
                )
            })
        })?;
        parts.push(Value::text(meter, subject.get(end..).unwrap_or_default())?)?;
        parts.finish(meter).map(Value::List)
    })
}

/// A replacement as literal text, each piece followed by a group to insert.
fn replacement_pieces<'r>(
    regex: &Regex,
    mut rest: &'r str,
) -> Fallible<Vec<(&'r str, Option<usize>)>> {
    let mut pieces = Vec::new();
    while let Some((plain, escape)) = rest.split_once('\\') {
        let digits = escape.bytes().take(2).take_while(u8::is_ascii_digit).count();
        let reference = if digits > 0 {
            escape.split_at_checked(digits)
        } else {
            escape.strip_prefix("g<").and_then(|named| named.split_once('>'))
        };
        if let Some((name, after)) = reference {
            let group = name
                .parse()
                .ok()
                .or_else(|| regex.capture_names().position(|known| known == Some(name)));
            let Some(group) = group.filter(|group| *group < regex.captures_len()) else {
                bail!("the pattern has no group {name}")
            };
            pieces.push((plain, Some(group)));
            rest = after;
            continue;
        }
        let known = [('n', "\n"), ('t', "\t"), ('r', "\r"), ('\\', "\\")]
            .into_iter()
            .find_map(|(name, meant)| Some((meant, escape.strip_prefix(name)?)));
        let (meant, after) = known.unwrap_or(("\\", escape));
        pieces.extend([(plain, None), (meant, None)]);
        rest = after;
    }
    pieces.push((rest, None));
    Ok(pieces)
}

fn substitute(meter: &mut Meter, args: Args<'_>) -> Fallible<Value> {
    with_regex(meter, args, (2, 4, 0), |meter, regex, subject| {
        let pieces = replacement_pieces(regex, args.scanned_text(meter, 1)?)?;
        let (mut text, mut end) = (TextBuilder::new(meter)?, 0);
        for_each_match(meter, regex, subject, cap(args, 3)?, |meter, whole, groups| {
            meter.step(pieces.len())?;
            text.push(subject.get(end..whole.start()).unwrap_or_default())?;
            end = whole.end();
            pieces.iter().try_for_each(|(plain, group)| {
                let inserted =
                    group.and_then(|group| groups.map_or(Some(whole), |groups| groups.get(group)));
                text.push(plain)
                    .and_then(|()| text.push(inserted.map_or("", |group| group.as_str())))
            })
        })?;
        text.push(subject.get(end..).unwrap_or_default())?;
        text.finish(meter).map(Value::Text)
    })
}
