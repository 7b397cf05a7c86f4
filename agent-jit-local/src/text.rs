//! Text as editors save it.

use std::io::Read;

use encoding_rs_io::DecodeReaderBytesBuilder;

/// `bytes` without a byte order mark, and as UTF-8 if the mark said UTF-16, which Windows PowerShell writes.
pub fn utf8(bytes: impl Read) -> impl Read {
    DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes)
}
