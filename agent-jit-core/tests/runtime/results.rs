//! The result budget.

use std::sync::Arc;

use agent_jit_core::Limits;
use proptest::prelude::*;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::Value as Json;

use crate::bench::{Bench, brief};

fn values() -> impl Strategy<Value = Json> {
    let text = |most: usize| {
        ("[a\"\n\u{1}é😀]{1,4}", 0..most)
            .prop_map(|(part, times): (String, usize)| part.repeat(times))
    };
    let leaf = prop_oneof![
        any::<i64>().prop_map(Json::from),
        text(5).prop_map(Json::from),
        text(300).prop_map(Json::from)
    ];
    leaf.prop_recursive(5, 150, 12, move |inner| {
        prop_oneof![
            prop::collection::vec(inner.clone(), 0..14).prop_map(Json::from),
            prop::collection::vec((text(12), inner), 0..14).prop_map(Json::from_iter),
        ]
    })
}

fn mark(count: usize, noun: &str) -> String {
    format!("…[{count} more {noun}]")
}

/// Whatever differs must be the front of the whole, then a mark with the exact count of the rest.
fn assert_accounts_for(shown: &Json, whole: &Json) {
    match (shown, whole) {
        _ if shown == whole => {}
        (Json::String(shown), Json::String(whole)) => {
            let (head, _) = shown.split_once('…').unwrap();
            let rest = whole.strip_prefix(head).unwrap();
            assert_eq!(*shown, head.to_owned() + &mark(rest.chars().count(), "characters"));
        }
        (Json::Array(shown), Json::Array(whole)) => {
            let is_marked =
                shown.last().and_then(Json::as_str).is_some_and(|last| last.ends_with("items]"));
            let kept = shown.len() - usize::from(is_marked);
            assert_eq!(
                shown.get(kept),
                (kept != whole.len()).then(|| mark(whole.len() - kept, "items").into()).as_ref()
            );
            shown[..kept]
                .iter()
                .zip(whole)
                .for_each(|(shown, whole)| assert_accounts_for(shown, whole));
        }
        (Json::Object(shown), Json::Object(whole)) => {
            let (kept, marks): (Vec<_>, Vec<_>) =
                shown.keys().cloned().partition(|key| whole.contains_key(key));
            assert_eq!(
                marks,
                Vec::from_iter(
                    (kept.len() < whole.len()).then(|| mark(whole.len() - kept.len(), "fields"))
                )
            );
            kept.iter().for_each(|key| assert_accounts_for(&shown[key], &whole[key]));
        }
        _ => panic!("{shown} stands for {whole}"),
    }
}

#[tokio::test(start_paused = true)]
async fn a_cut_value_is_json_within_the_budget_with_every_omission_counted() {
    let (mut runner, cases, mut cut) =
        (TestRunner::deterministic(), (values(), 200..4000_usize), 0);
    let mut bench = Bench::new();
    for _ in 0..300 {
        let (whole, budget) = cases.new_tree(&mut runner).unwrap().current();
        bench.engine =
            bench.engine.with_limits(Limits { result_bytes: budget, ..Limits::default() });
        let mut outcome = bench.run("return 0").await;
        outcome.result = Ok(Arc::new(whole.clone()));
        let reply = outcome.reply().unwrap();
        assert!(reply.len() <= budget, "{} bytes for a budget of {budget}: {reply}", reply.len());
        let shown: Json = serde_json::from_str(&reply).unwrap();
        if whole.to_string().len() <= budget {
            assert_eq!(shown, whole);
        } else {
            assert_accounts_for(&shown["value"], &whole);
            cut += 1;
        }
    }
    assert!(cut >= 100, "only {cut} values were cut");
}

#[tokio::test(start_paused = true)]
async fn the_whole_value_is_kept_for_result() {
    let bench = Bench::new();
    let reply =
        bench.run("return {'rows': read(id=range(20000)), 'total': 7}").await.reply().unwrap();
    assert!(
        reply.len() <= 24 << 10
            && reply.contains(r#"result(\"r1\")"#)
            && reply.ends_with(r#" more items]"],"total":7}}"#),
        "{reply}"
    );
    assert_eq!(brief(&bench.run("return result('r1').rows[-1]").await), "19999");
}

/// The note used to be given a fixed allowance, which a host's long run ids overran.
#[tokio::test(start_paused = true)]
async fn the_note_counts_against_the_budget() {
    let mut bench = Bench::with(Limits { result_bytes: 1000, ..Limits::default() });
    bench.engine = bench.engine.with_run_ids(|| "r".repeat(150));
    let length = bench.run("return range(1000)").await.reply().unwrap().len();
    assert!((900..=1000).contains(&length), "{length}");
}

#[tokio::test(start_paused = true)]
async fn a_value_is_recalled_exactly_whatever_its_size() {
    for count in [1, 1000] {
        let (bench, row) =
            (Bench::new(), "{'z': 0.1 + 0.2, 'a': 2 ** 63, 'f': 1.0, 'n': -0.0, 't': 'é\\n'}");
        let first = bench.run(&format!("return [{row}] * {count}")).await;
        assert_eq!(brief(&bench.run("return result('r1')").await), brief(&first));
        assert!(
            brief(&first)
                .starts_with(r#"[{"z":0.30000000000000004,"a":9223372036854775808,"f":1.0"#)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn what_is_printed_comes_back_beside_the_value_within_the_budget() {
    let reply = async |source| Bench::new().run(source).await.reply();
    assert_eq!(reply("print('a', 1)\n2").await.unwrap(), r#"{"output":"a 1\n","value":2}"#);
    // A look-ahead passes each `print` too, and must leave no trace.
    let source = "for x in [1, 2]:\n  print('next')\n  print(read(id=x))";
    assert_eq!(reply(source).await.unwrap(), r#"{"output":"next\n1\nnext\n2\n","value":null}"#);
    let report = reply("print('so\\nfar')\nreturn 1 / read(id=0)").await.unwrap_err();
    assert!(report.contains("\nprinted: \"so\\nfar\\n\"\n"), "{report}");
    for source in ["print('x' * 99999)\n[1]", "print('x' * 99999)\nlist(range(99999))"] {
        let text = reply(source).await.unwrap();
        let json: serde_json::Value = serde_json::from_str(&text).unwrap();
        assert!((20_000..=24 << 10).contains(&text.len()), "{}", text.len());
        assert!(json["output"].as_str().unwrap().contains("more") && json["value"][0].is_number());
    }
}
