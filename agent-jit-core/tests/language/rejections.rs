//! Rejections exactly as the model reads them.

use std::collections::BTreeSet;

use crate::harness::{Verdict, run, tools};

/// Each program of a file, where blank lines part them, followed by its rejection.
fn transcript(file: &str) -> String {
    let tools = tools();
    let entry = |source: &str| match run(&tools, source) {
        Verdict::Rejected(rejection) => {
            format!("> {}\n{rejection}\n", source.replace('\n', "\n> "))
        }
        other => panic!("{source} was not rejected: {other:?}"),
    };
    file.trim_end().split("\n\n").map(entry).collect::<Vec<_>>().join("\n")
}

#[test]
fn every_code() {
    let deep = format!("return {}1{}\n\n", "[".repeat(70), "]".repeat(70));
    let transcript = transcript(&(deep + include_str!("data/rejected_codes.txt")));
    let codes: BTreeSet<_> =
        (transcript.lines().filter(|line| line.starts_with(|first: char| first.is_ascii_digit())))
            .filter_map(|line| line.split(' ').nth(1)?.strip_suffix(':'))
            .collect();
    let documented = include_str!("../../../docs/language.md")
        .lines()
        .skip_while(|line| !line.ends_with("# Diagnostic codes"))
        .skip(1)
        .take_while(|line| !line.starts_with('#'))
        .filter_map(|row| row.strip_prefix("| `")?.split('`').next());
    insta::assert_snapshot!(transcript);
    assert_eq!(codes, documented.collect());
}

#[test]
fn habits_get_their_rewrite() {
    insta::assert_snapshot!(transcript(include_str!("data/rejected_habits.txt")));
}

#[test]
fn independent_errors_come_together_and_cause_no_others() {
    insta::assert_snapshot!(transcript(include_str!("data/rejected_together.txt")));
}

#[test]
fn a_rejection_stops_at_fifty_errors() {
    let Verdict::Rejected(rejection) = run(&tools(), &"x = nope\n".repeat(80)) else {
        panic!("not rejected")
    };
    assert_eq!(rejection.diagnostics().len(), 50);
    assert!(rejection.to_string().ends_with("\nChecking stopped here."));
}
