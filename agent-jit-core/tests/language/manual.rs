//! `docs/language.md` says what the code does.

use agent_jit_adapter::{CallContext, Catalog, Registry};
use agent_jit_core::{sample_tools, signature};

use crate::harness::{Verdict, run};

const PAGE: &str = include_str!("../../../docs/language.md");

fn tools() -> Registry {
    Registry::with_tools(sample_tools()).unwrap()
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap())
}

#[test]
fn every_module_on_the_page_can_be_used() {
    let table = PAGE.split_once("| For | Modules |").unwrap().1.split("\n\n").next().unwrap();
    let names: Vec<_> = table.split('`').skip(1).step_by(2).collect();
    assert!(names.len() > 25, "{names:?}");
    for name in names {
        let Verdict::Rejected(rejection) = run(&tools(), &format!("return {name}.no_such_member"))
        else {
            continue;
        };
        assert!(!rejection.to_string().contains("the modules are"), "{name}: {rejection}");
    }
    let absent = run(&tools(), "import turtle\nreturn turtle.no_such_member");
    assert!(format!("{absent:?}").contains("the modules are"), "{absent:?}");
}

/// A `python` block is a program, and the block after it is its value, error or rejection.
#[test]
fn every_example_gives_what_the_page_shows() {
    let tools = tools();
    let mut blocks = blocks(PAGE);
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

#[test]
fn the_runtime_pages_examples_run() {
    let page = include_str!("../../../docs/runtime.md");
    let programs: Vec<_> = blocks(page).filter(|(language, _)| *language == "python").collect();
    assert_eq!(programs.len(), 2);
    for (_, source) in programs {
        assert!(matches!(run(&tools(), source), Verdict::Value(_)), "{source}");
    }
}
