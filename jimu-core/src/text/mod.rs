//! What Jimu writes for agents and for people. Text from a model is always set off from Jimu's own.

mod brief;
mod proposal;
mod report;

use agent_jit_adapter::is_unprintable;
pub use brief::{Brief, Role};
pub use proposal::Proposal;
use serde_json::Value as Json;

use crate::plan::sha256_hex;

/// The start and end of `text` in about `max_bytes`, with a count of what is left out between.
pub fn excerpt(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let (head, rest) = text.split_at(text.floor_char_boundary(max_bytes / 2));
    let (omitted, tail) = rest.split_at(rest.ceil_char_boundary(rest.len() - max_bytes / 2));
    format!("{head}…[{} bytes left out]…{tail}", omitted.len())
}

/// `content`, whole, between tags that it cannot close, because they hold its own hash.
pub(crate) fn data_block(label: &str, content: &str) -> String {
    let tag: String = "data-".chars().chain(sha256_hex(content).chars().take(16)).collect();
    format!("<{tag} of=\"{label}\">\n{content}\n</{tag}>")
}

fn output_text(output: &Json) -> String {
    output.as_str().map_or_else(|| output.to_string(), str::to_owned)
}

/// Whether a screen would act on `c`, or show nothing where a model reads something.
pub(crate) fn is_hidden(c: char) -> bool {
    let is_filler = matches!(c, '\u{115f}' | '\u{1160}' | '\u{3164}' | '\u{ffa0}');
    let is_blank = matches!(c, '\u{ad}' | '\u{180e}' | '\u{2060}'..='\u{206f}' | '\u{feff}' | '\u{e0000}'..='\u{e0fff}');
    is_filler || is_blank || is_unprintable(c)
}

/// `text` with its [hidden](is_hidden) characters as JSON escapes.
pub(crate) fn visible(text: &str) -> String {
    text.chars().fold(String::with_capacity(text.len()), |mut shown, c| {
        if is_hidden(c) {
            shown.extend(c.encode_utf16(&mut [0; 2]).iter().map(|unit| format!("\\u{unit:04x}")));
        } else {
            shown.push(c);
        }
        shown
    })
}

/// `text` for a screen, after `label`. Every row of it starts with a bar, however it is broken or
/// padded, so none can pose as one of Jimu's own on a screen 80 columns wide.
fn quoted(label: &str, text: &str) -> String {
    const COLUMNS: usize = 78;
    let width =
        |text: &str| text.chars().map(|c| if c < '\u{1100}' { 1 } else { 2 }).sum::<usize>();
    let room = COLUMNS.saturating_sub(label.len() + 2).max(20);
    let mut rows = Vec::new();
    for line in visible(&text.replace("\r\n", "\n")).replace('\t', "    ").trim_end().split('\n') {
        let mut row = String::new();
        let pieces = line.split_inclusive(' ').flat_map(|word| {
            let is_too_long = width(word) > room;
            word.split_inclusive(move |_| is_too_long)
        });
        for piece in pieces {
            if width(&row) + width(piece) > room {
                rows.push(std::mem::take(&mut row));
            }
            row += piece;
        }
        rows.push(row);
    }
    rows.dedup_by(|a, b| a.trim().is_empty() && b.trim().is_empty());
    let margins =
        std::iter::once(label.to_owned()).chain(std::iter::repeat(" ".repeat(label.len())));
    margins
        .zip(rows)
        .map(|(margin, row)| format!("{margin}| {row}").trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

/// A unit variant's name as it is in JSON, with spaces.
fn word(value: &impl serde::Serialize) -> String {
    serde_json::to_value(value)
        .ok()
        .as_ref()
        .and_then(Json::as_str)
        .unwrap_or_default()
        .replace('_', " ")
}
