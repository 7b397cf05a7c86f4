//! On fully typed tools, what passes the checker meets no unknown field, argument or tool when it runs.

use std::cell::Cell;

use agent_jit_adapter::Registry;
use agent_jit_core::sample_tools;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};

use crate::harness::{Verdict, run};

const SOURCES: &[&str] = &[
    "github.search_repositories(query='dsl', limit=3)",
    "[github.get_repository('sample/query-dsl')]",
    "[{'full_name': 'sample/query-dsl', 'extra': 1}, {'full_name': 'sample/rules-dsl', 'stars': 2}]",
];

/// `$a` and `$b` are lists of rows, and `$f` is a field that they may or may not have.
const STEPS: &[&str] = &[
    "filter($a, $f)",
    "filter($a, $f=None)",
    "select($a, '$f != None')",
    "sort($a, key='$f')",
    "unique($a, key=_.$f)",
    "take(reversed($a), 2)",
    "compute($a, extra=$f)",
    "concat($a, $b)",
    "$a + $b",
    "($a if len($a) > 1 else $b)",
    "merge_by_key($a, $b, key='full_name')",
    "map($a, github.get_repository(full_name=_.full_name))",
    "map($a, github.get_repo(full_name=_.full_name))",
    "[{**r, 'extra': r.$f} for r in $a]",
    "[{'full_name': r.$f} for r in $a]",
    "[{**x, **y} for x, y in zip($a, $b)]",
    "flatten(group_by($a, '$f').items)",
    "count_by($a, _.$f)",
    "list({i: r for i, r in enumerate($a)}.values())",
    "try($a, default=$b)",
    "[r | {'extra': r.$f} for r in $a]",
    "(lambda rows: sorted(rows, key=lambda r: str(r.$f)))($a)",
    "list(itertools.chain($a, $b))",
];

const FIELDS: &[&str] =
    &["full_name", "full_name", "stars", "stars", "language", "forks", "pushed_at", "extra", "key"];

fn program() -> impl Strategy<Value = String> {
    let rows = select(SOURCES).prop_map(str::to_owned).prop_recursive(4, 8, 2, |rows| {
        (select(STEPS), rows.clone(), rows, select(FIELDS)).prop_map(|(step, a, b, field)| {
            step.replace("$f", field)
                .replace("$a", &format!("({a})"))
                .replace("$b", &format!("({b})"))
        })
    });
    (rows, select(FIELDS))
        .prop_map(|(rows, field)| format!("rows = {rows}\nreturn [r.{field} for r in rows]"))
}

#[test]
fn a_checked_program_meets_no_unknown_name() {
    const CASES: u32 = 600;
    let tools = Registry::with_tools(sample_tools()).unwrap();
    let (finished, rejected) = (Cell::new(0), Cell::new(0));
    let config = Config { cases: CASES, failure_persistence: None, ..Config::default() };
    TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha))
        .run(&program(), |source| {
            match run(&tools, &source) {
                Verdict::Value(_) => finished.set(finished.get() + 1),
                Verdict::Rejected(_) => rejected.set(rejected.get() + 1),
                // Only the data can hold a name that is no repository's, a null, or keys of two kinds.
                Verdict::Failed(error) => {
                    let excuses =
                        ["there is no sample repository", "null is not of type", "cannot order"];
                    prop_assert!(
                        excuses.iter().any(|excuse| error.message().contains(excuse)),
                        "{error}"
                    );
                }
            }
            Ok(())
        })
        .unwrap();
    assert!(
        finished.get() > CASES / 4 && rejected.get() > CASES / 4,
        "{finished:?} finished, {rejected:?} were rejected"
    );
}
