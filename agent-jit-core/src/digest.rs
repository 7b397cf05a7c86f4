//! Short names for calls, programs and results that are the same in every process and release.

use agent_jit_adapter::canonical_json;
use serde_json::Value as Json;
use sha2::{Digest as _, Sha256};

/// 128 bits of SHA-256, in hexadecimal.
pub(crate) type Digest = String;

pub(crate) fn digest<'t>(parts: impl IntoIterator<Item = &'t str>) -> Digest {
    let mut hasher = Sha256::new();
    for part in parts {
        hasher.update((part.len() as u64).to_le_bytes());
        hasher.update(part);
    }
    data_encoding::HEXLOWER.encode(hasher.finalize().get(..16).unwrap_or_default())
}

/// Models fix a program by rewriting it, so only the tool and the arguments identify a call.
pub(crate) fn call_digest(tool: &str, arguments: &Json) -> Digest {
    digest(["call", tool, &canonical_json(arguments)])
}

/// Blank lines, comments and spacing within a line do not make another program. Nor do the like inside a
/// string, which errs on the safe side.
pub(crate) fn source_digest(source: &str) -> Digest {
    let mut code = String::new();
    for line in source.lines().map(without_comment).filter(|line| !line.trim().is_empty()) {
        code.extend(line.chars().take_while(|c| c.is_whitespace()));
        code.extend(line.split_whitespace());
        code.push('\n');
    }
    digest(["source", &code])
}

fn without_comment(line: &str) -> &str {
    let mut quote = None;
    for (index, c) in line.char_indices() {
        match (c, quote) {
            ('#', None) => return line.get(..index).unwrap_or(line),
            ('"' | '\'', None) => quote = Some(c),
            (_, Some(open)) if c == open => quote = None,
            _ => {}
        }
    }
    line
}
