//! A program's text with the accidents of saving and pasting removed, and places in it.

use std::sync::OnceLock;

/// A range of bytes in a [`Source`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub(crate) start: u32,
    pub(crate) end: u32,
}

impl Span {
    pub(crate) fn new(start: usize, end: usize) -> Self {
        let narrow = |offset| u32::try_from(offset).unwrap_or(u32::MAX);
        Self { start: narrow(start), end: narrow(end) }
    }

    pub(crate) fn to(self, last: Self) -> Self {
        Self { start: self.start, end: last.end }
    }
}

/// Where a span starts in the text as it was given.
pub(crate) struct Place {
    pub(crate) line: usize,
    pub(crate) column: usize,
    pub(crate) width: usize,
}

#[derive(Debug, Default)]
pub(crate) struct Source {
    text: String,
    /// How much indentation was taken off every line.
    margin: usize,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Drops a byte order mark, carriage returns, a Markdown fence and common indentation.
    /// Every line keeps its number.
    pub(crate) fn new(given: &str) -> Self {
        let given = given.trim_start_matches('\u{feff}');
        if given.starts_with(|first: char| first.is_alphabetic() || first == '_')
            && memchr::memchr(b'\r', given.as_bytes()).is_none()
        {
            return Self { text: given.to_owned(), ..Self::default() };
        }
        let mut lines: Vec<_> = given.lines().collect();
        let mut filled = lines.iter_mut().filter(|line| !line.trim().is_empty());
        if let (Some(first), Some(last)) = (filled.next(), filled.next_back())
            && is_fence(first)
            && is_fence(last)
        {
            (*first, *last) = ("", "");
        }
        let indentation =
            |line: &&str| line.bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
        let margin =
            lines.iter().filter(|line| !line.trim().is_empty()).map(indentation).min().unwrap_or(0);
        let lines: Vec<_> = lines
            .iter()
            .map(|line| line.get(margin.min(indentation(line))..).unwrap_or(line))
            .collect();
        // A stored program is read again, and must then give the very same text.
        let last_break = if given.ends_with('\n') { "\n" } else { "" };
        Self { text: lines.join("\n") + last_break, margin, ..Self::default() }
    }

    pub(crate) fn text(&self) -> &str {
        &self.text
    }

    pub(crate) fn snippet(&self, span: Span) -> &str {
        self.between(span.start as usize, span.end as usize)
    }

    /// Tolerates offsets inside a character, which spans in a quoted expression with escapes can have.
    fn between(&self, start: usize, end: usize) -> &str {
        self.text
            .get(self.text.floor_char_boundary(start)..self.text.floor_char_boundary(end))
            .unwrap_or_default()
    }

    fn line_starts(&self) -> &[usize] {
        self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(self.text.match_indices('\n').map(|(offset, _)| offset + 1))
                .collect()
        })
    }

    /// The line on which `span` starts, from 1.
    pub(crate) fn line(&self, span: Span) -> usize {
        self.line_starts().partition_point(|start| *start <= span.start as usize)
    }

    pub(crate) fn locate(&self, span: Span) -> Place {
        let line = self.line(span);
        let line_start = self.line_starts().get(line - 1).copied().unwrap_or(0);
        Place {
            line,
            column: self.margin + self.between(line_start, span.start as usize).chars().count() + 1,
            width: self.snippet(span).chars().take_while(|c| *c != '\n').count(),
        }
    }
}

fn is_fence(line: &str) -> bool {
    let line = line.trim();
    line.starts_with("```")
        && line.trim_start_matches('`').chars().all(|c| c.is_alphanumeric() || "-_ ".contains(c))
}
