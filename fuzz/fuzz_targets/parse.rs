//! Any text is accepted or rejected, with places inside it, and the same with CRLF and a byte order mark.
#![no_main]

use std::sync::LazyLock;

use agent_jit_adapter::{CallContext, Registry};
use agent_jit_core::Engine;

static ENGINE: LazyLock<Engine> = LazyLock::new(Engine::new);

libfuzzer_sys::fuzz_target!(|source: &str| {
    let compile = |source: &str| {
        ENGINE
            .compile(&Registry::new(), &CallContext::default(), source)
            .map(|program| program.explain())
    };
    let clean = compile(source);
    for diagnostic in clean.as_ref().err().into_iter().flat_map(|rejection| rejection.diagnostics())
    {
        assert!(
            (1..=source.split('\n').count()).contains(&diagnostic.line) && diagnostic.column >= 1,
            "{diagnostic}"
        );
    }
    if !source.contains('\r') {
        assert_eq!(
            compile(&format!("\u{feff}{}", source.replace('\n', "\r\n"))).is_ok(),
            clean.is_ok()
        );
    }
});
