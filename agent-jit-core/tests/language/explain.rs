//! The graph of a program's calls.

use agent_jit_adapter::CallContext;
use agent_jit_core::{Engine, Explanation};

use crate::harness::tools;

fn explain(source: &str) -> Explanation {
    Engine::new().compile(&tools(), &CallContext::default(), source).unwrap().explain()
}

fn needs(explanation: &Explanation) -> Vec<&[usize]> {
    explanation.calls.iter().map(|call| call.needs.as_slice()).collect()
}

#[test]
fn results_are_followed_through_functions_and_mutation() {
    let explanation = explain(
        "def fetch(n):
    return issues.get(id=n)
out = []
alias = out
for n in pages()['items']:
    alias.append(fetch(n))
if out:
    issues.close(id=1)
return out",
    );
    assert_eq!(
        explanation.to_string(),
        "line 5 [read] pages()\n\
         line 2 [read, repeated] issues.get(id=n)\n\
         line 8 [effect, conditional] issues.close(id=1)"
    );
    assert_eq!(needs(&explanation), [&[][..], &[0], &[1]]);
    assert_eq!(explanation.returned, [1]);
}

#[test]
fn a_round_of_a_loop_needs_what_the_one_before_left() {
    let explanation = explain(
        "n = 1\nfor x in [1, 2]:\n    issues.close(id=n)\n    n = issues.get(id=3)['id']\nreturn 1",
    );
    assert_eq!(needs(&explanation), [&[1][..], &[]]);
}

#[test]
fn a_call_in_a_recursive_function_or_in_paginate_is_listed_once() {
    let recursive = "def walk(c):\n    page = pages(cursor=c)\n    \
                     return page['more'] and walk(page['next'])\nreturn walk('b')";
    assert_eq!(explain(recursive).to_string(), "line 2 [read, repeated] pages(cursor=c)");
    assert_eq!(
        explain("return paginate(pages(cursor=_.next))").to_string(),
        "line 1 [read, repeated] pages(cursor=_.next)"
    );
}

#[test]
fn a_function_that_is_not_followed_still_has_its_calls_listed() {
    assert_eq!(
        explain("def close():\n    issues.close(id=1)\nreturn 1").to_string(),
        "line 2 [effect, repeated, conditional] issues.close(id=1)"
    );
}
