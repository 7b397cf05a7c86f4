//! `docs/language.md` says what the code does.

use agent_jit_adapter::{CallContext, Catalog, Registry};
use agent_jit_core::{builtin_reference, sample_tools, signature};

use crate::harness::{Verdict, run};

const PAGE: &str = include_str!("../../../docs/language.md");

/// The text from a heading to the next.
pub(crate) fn section(heading: &str) -> &'static str {
    PAGE.split_once(heading).unwrap().1.split("\n#").next().unwrap()
}

#[test]
fn the_page_has_the_builtin_reference() {
    assert!(
        PAGE.contains(&builtin_reference()),
        "docs/language.md should contain:\n{}",
        builtin_reference()
    );
}

/// A `python` block is a program, and the block after it is its value, error or rejection.
#[test]
fn every_example_gives_what_the_page_shows() {
    let tools = Registry::with_tools(sample_tools()).unwrap();
    let mut blocks =
        PAGE.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let mut count = 0;
    while let Some((language, text)) = blocks.next() {
        count += 1;
        if language != "python" {
            let signatures: Vec<_> =
                tools.tools(&CallContext::default()).iter().map(|tool| signature(tool)).collect();
            assert!(
                text.lines().all(|line| signatures.iter().any(|real| real == line)),
                "{text} is not among {signatures:#?}"
            );
            continue;
        }
        let shown = blocks.next().unwrap().1.trim_end();
        match run(&tools, text) {
            Verdict::Rejected(rejection) => assert_eq!(rejection.to_string(), shown),
            Verdict::Failed(error) => assert_eq!(error.to_string(), shown),
            value => assert!(value.is(shown), "{text} gives {value:?}"),
        }
    }
    assert!(count >= 7, "only {count} examples were found");
}
