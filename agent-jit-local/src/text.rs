//! Text as editors save it.

use std::io::{self, Read};

use encoding_rs_io::DecodeReaderBytesBuilder;

/// `bytes` without a byte order mark, and as UTF-8 if the mark said UTF-16, which Windows PowerShell writes.
pub fn utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}

/// Reads about `size` bytes of text into one buffer, with LF in place of CRLF.
pub(crate) fn read_text(source: impl Read, size: u64) -> io::Result<String> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(usize::try_from(size).unwrap_or_default())?;
    utf8(source).read_to_end(&mut bytes)?;

    // Each stretch between two CRs that are dropped moves back over the gap so far.
    let mut kept = 0;
    let mut start = 0;
    let crlf = memchr::memmem::Finder::new(b"\r\n");
    while let Some(length) = bytes.get(start..).and_then(|rest| crlf.find(rest)) {
        bytes.copy_within(start..start + length, kept);
        kept += length;
        start += length + 1;
    }
    bytes.drain(kept..start);
    String::from_utf8(bytes).map_err(|_| io::Error::other("it is not UTF-8 text"))
}

/// Cuts `text` down to at most `limit` lines after the first `skipped`, and frees the rest.
pub(crate) fn keep_lines(text: &mut String, skipped: usize, limit: Option<usize>) {
    let length_of = |text: &str, lines| text.split_inclusive('\n').take(lines).map(str::len).sum();
    text.drain(..length_of(text, skipped));
    if let Some(limit) = limit {
        text.truncate(length_of(text, limit));
    }
    text.shrink_to_fit();
}
