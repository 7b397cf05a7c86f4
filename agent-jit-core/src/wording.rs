//! Keeping messages short, because the model pays for every word.

use std::borrow::Cow;

use serde_json::Value as Json;

/// At most `max_bytes` of `text`, with a mark if any was left out.
pub(crate) fn clip(text: &str, max_bytes: usize) -> Cow<'_, str> {
    match text.split_at(text.floor_char_boundary(max_bytes)) {
        (whole, "") => Cow::Borrowed(whole),
        (head, _) => Cow::Owned(format!("{head}…")),
    }
}

/// A value as JSON of about `max_bytes` at most.
pub(crate) fn preview(value: &Json, max_bytes: usize) -> String {
    crate::budget::fit(value, max_bytes).text
}

/// The start of a value's JSON. In so few bytes, cutting by structure could leave nothing but marks.
pub(crate) fn start_of(value: &Json, max_bytes: usize) -> String {
    clip(&preview(value, 4 * max_bytes), max_bytes).into_owned()
}

/// A call with the start of its arguments.
pub(crate) fn call_text(tool: &str, arguments: &Json) -> String {
    format!("{tool}({})", start_of(arguments, 200))
}

/// Where two values first differ, with a little of each from there.
pub(crate) fn difference(old: &Json, new: &Json) -> String {
    let mut path = String::new();
    let (mut old, mut new) = (old, new);
    while let Some((step, old_part, new_part)) = first_part_that_differs(old, new) {
        path += &step;
        (old, new) = (old_part, new_part);
    }
    let place = if path.is_empty() { "it" } else { path.trim_start_matches('.') };
    let (Json::String(old), Json::String(new)) = (old, new) else {
        return format!("{place} was {}, now {}", preview(old, 200), preview(new, 200));
    };
    let shared = old.bytes().zip(new.bytes()).take_while(|(a, b)| a == b).count();
    let start = old.floor_char_boundary(shared.saturating_sub(40));
    let excerpt = |text: &str| {
        let mark = if start > 0 { "…" } else { "" };
        Json::from(format!("{mark}{}", clip(text.get(start..).unwrap_or_default(), 160)))
    };
    format!("{place} was {}, now {}", excerpt(old), excerpt(new))
}

fn first_part_that_differs<'j>(
    old: &'j Json,
    new: &'j Json,
) -> Option<(String, &'j Json, &'j Json)> {
    match (old, new) {
        (Json::Object(old), Json::Object(new)) => {
            let key = old.keys().chain(new.keys()).find(|key| old.get(*key) != new.get(*key))?;
            let step = format!(".{}", quoted_unless_identifier(&clip(key, 60)));
            Some((step, old.get(key).unwrap_or(&Json::Null), new.get(key).unwrap_or(&Json::Null)))
        }
        (Json::Array(old), Json::Array(new)) if old.len() == new.len() => {
            let (index, (old, new)) = old.iter().zip(new).enumerate().find(|(_, (a, b))| a != b)?;
            Some((format!("[{index}]"), old, new))
        }
        _ => None,
    }
}

/// The first few of these lines, each after a line break, with a count for the rest.
pub(crate) fn first_lines(lines: impl IntoIterator<Item = String>) -> String {
    const SHOWN: usize = 5;
    let mut lines = lines.into_iter();
    let mut text = String::new();
    for line in lines.by_ref().take(SHOWN) {
        text += &format!("\n  {line}");
    }
    match lines.count() {
        0 => text,
        more => format!("{text}\n  and {more} more"),
    }
}

/// Names joined by commas, with a count for those past the first dozen.
pub(crate) fn listing<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 12;
    let mut names = names.into_iter();
    let shown: Vec<_> =
        names.by_ref().take(SHOWN).map(|name| clip(name.as_ref(), 60).into_owned()).collect();
    match (shown.is_empty(), names.count()) {
        (true, _) => "none".to_owned(),
        (false, 0) => shown.join(", "),
        (false, more) => format!("{} and {more} more", shown.join(", ")),
    }
}

/// Up to three candidates that `wrong` could be a slip for, nearest first.
pub(crate) fn nearest<S: AsRef<str>>(
    wrong: &str,
    candidates: impl IntoIterator<Item = S>,
) -> Vec<S> {
    let plain = |name: &str| {
        name.chars().take(80).filter(|c| c.is_alphanumeric()).collect::<String>().to_lowercase()
    };
    let wrong = plain(wrong);
    let tolerance = (wrong.len() / 3).clamp(1, 3);
    let distance = |candidate: &str| {
        let candidate = plain(candidate);
        let edits = (candidate.len().abs_diff(wrong.len()) <= tolerance)
            .then(|| strsim::osa_distance(&wrong, &candidate))
            .filter(|edits| *edits <= tolerance && *edits < wrong.len());
        // A missing or extra prefix, as in `name` for `full_name`, ranks after every typo.
        let (short, long) =
            if wrong.len() < candidate.len() { (&wrong, &candidate) } else { (&candidate, &wrong) };
        let partial = short.len() >= 4 && (long.ends_with(short) || long.starts_with(short));
        edits.or(partial.then_some(tolerance + long.len() - short.len()))
    };
    let mut close: Vec<_> =
        candidates.into_iter().filter_map(|c| Some((distance(c.as_ref())?, c))).collect();
    close.sort_by_key(|(distance, _)| *distance);
    // Beside a name that is one slip away, the others are noise.
    let furthest =
        close.first().map(|(best, _)| *best).filter(|best| *best <= 1).unwrap_or(usize::MAX);
    close
        .into_iter()
        .take_while(|(distance, _)| *distance <= furthest)
        .take(3)
        .map(|(_, candidate)| candidate)
        .collect()
}

/// `; did you mean …?` for the names nearest to `wrong`, or nothing.
pub(crate) fn did_you_mean<S: AsRef<str>>(
    wrong: &str,
    candidates: impl IntoIterator<Item = S>,
) -> String {
    let near: Vec<_> =
        nearest(wrong, candidates).iter().map(|name| format!("`{}`", name.as_ref())).collect();
    if near.is_empty() { String::new() } else { format!("; did you mean {}?", near.join(" or ")) }
}

/// The nearest names if there are any, and then all of them under `label`.
pub(crate) fn alternatives<S: AsRef<str>>(wrong: &str, label: &str, names: &[S]) -> String {
    match did_you_mean(wrong, names) {
        guess if guess.is_empty() => format!("; {label}: {}", listing(names)),
        guess => format!("{guess} ({label}: {})", listing(names)),
    }
}

/// `1 call`, `2 calls`.
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A description on one line: as many whole sentences as fit in `max_bytes`, or else its start.
pub(crate) fn summary(description: &str, max_bytes: usize) -> String {
    let words = description
        .split(|c: char| c.is_whitespace() || c.is_control())
        .filter(|word| !word.is_empty());
    let line = words.take(max_bytes).collect::<Vec<_>>().join(" ");
    let clipped = clip(&line, max_bytes);
    match clipped
        .rsplit_once(". ")
        .filter(|(sentences, _)| line.len() > max_bytes && sentences.len() > max_bytes / 3)
    {
        Some((sentences, _)) => format!("{sentences}."),
        None => clipped.into_owned(),
    }
}

/// Whether a program can write `name` after a dot or before `=`.
pub(crate) fn is_identifier(name: &str) -> bool {
    name.starts_with(|c: char| c.is_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_alphanumeric() || c == '_')
}

/// `name` as it is if it is an identifier, and otherwise as a string literal.
pub(crate) fn quoted_unless_identifier(name: &str) -> Cow<'_, str> {
    if is_identifier(name) { Cow::Borrowed(name) } else { Cow::Owned(Json::from(name).to_string()) }
}

/// The checker says this of typed rows, and the runtime of untyped ones.
pub(crate) fn variable_and_field(name: &str) -> String {
    format!(
        "`{name}` is both a variable and a field of the item; write _.{name} for the field, and rename the variable"
    )
}

/// For a test of what `try` gives, which the program calls `tested`.
pub(crate) fn attempt_is_true(tested: &str) -> String {
    format!("what `try` gives is true even after a failure; test {tested}.ok")
}
