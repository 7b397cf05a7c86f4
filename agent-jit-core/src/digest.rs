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

/// Blank lines, comment lines and space at the ends of lines do not make another program.
pub(crate) fn source_digest(source: &str) -> Digest {
    let lines = source.lines().map(str::trim_end);
    let code = lines.filter(|line| !line.is_empty() && !line.trim_start().starts_with('#'));
    digest(["source"].into_iter().chain(code))
}
