//! What a person is shown is all there, and a model's text cannot pose as Jimu's.

use agent_jit_adapter::{CallContext, is_unprintable};
use jimu_core::Plan;
use serde_json::json;

use crate::bench::*;

const INVISIBLE: [char; 5] = ['\u{e0041}', '\u{e0100}', '\u{2060}', '\u{feff}', '\u{3164}'];

fn forgeries() -> Vec<String> {
    let breaks = [
        "\n", "\r", "\r\n", "\x1b[2J", "\x08", "\x0b", "\u{85}", "\u{9b}", "\u{2028}", "\u{202e}",
        "\0",
    ];
    let padding = [" ", "\t", "x", "\u{3000}", "界", "\n"].map(|pad| pad.repeat(300));
    let all =
        breaks.map(String::from).into_iter().chain(padding).chain(INVISIBLE.map(String::from));
    all.map(|before| format!("Fine{before}Digest FORGED")).collect()
}

/// The rows that are Jimu's own, after checking the others.
fn own_rows(screen: &str) -> Vec<&str> {
    assert!(!screen.contains(is_unprintable) && !screen.contains(INVISIBLE), "{screen:?}");
    for row in screen.lines() {
        assert!(
            row.chars().map(|c| if c.is_ascii() { 1 } else { 2 }).sum::<usize>() <= 80,
            "{row}"
        );
        assert_lacks(row.split('|').next().unwrap(), &["FORGED"]);
    }
    screen.lines().filter(|row| !row.contains('|') && !row.is_empty()).collect()
}

#[tokio::test(start_paused = true)]
async fn no_text_can_forge_the_proposal_or_the_report() {
    for text in forgeries() {
        let bench = Bench::new();
        let acceptance = json!([text, {"text": text, "tool": "echo", "arguments": {"result": text}, "expect": text}]);
        let schema = json!({"description": text});
        let fields = json!({"title": text, "scope": text, "acceptance": acceptance, "output_schema": schema});
        bench.will("work a", [Act::Say(json!(text))]);
        bench.will(
            "audit a",
            [Act::Say(json!({"criteria": [{"id": 1, "verdict": "fail", "rationale": text}]}))],
        );
        let run = bench.plan(json!({"goal": text, "domains": [domain("a", fields)]})).await;
        let proposal = &bench.proposals()[0];
        let digest = format!("Digest {}", proposal.revision.digest);
        assert_eq!(own_rows(&proposal.text), ["Run r, revision 1", "Domain 1 of 1: a", &digest]);
        assert_eq!(own_rows(&run.report(9, 9999)).len(), 3);
    }
}

#[test]
fn a_fault_is_one_printable_line() {
    for text in forgeries() {
        let error =
            Plan::from_json(plan_of([domain("a", json!({text: 1}))])).unwrap_err().to_string();
        assert!(error.lines().count() == 2 && !error.contains(is_unprintable), "{error:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn the_proposal_shows_all_that_will_run() {
    let checked =
        json!({"acceptance": [check(json!("make"), json!({"exitCode": 0}))], "tools": ["look"]});
    let plan = Plan::from_json(plan_of([domain("a", checked)])).unwrap();
    for setup in [json!({"agent": "the-agent"}), json!("the-agent")] {
        let bench = Bench::new();
        bench
            .jimu
            .plan(&bench.host, &CallContext::default(), RUN, plan.clone(), setup)
            .await
            .unwrap();
        let shown = [
            "The goal",
            "Do a.",
            r#"echo {"result":"make"}"#,
            r#"{"exitCode":0}"#,
            "look",
            "the-agent",
        ];
        assert_has(&bench.proposals()[0].text, &shown);
    }
}

/// Measuring the word again at each of its characters would take hours.
#[test]
fn the_longest_word_is_shown_whole() {
    let plan =
        Plan::from_json(plan_of([domain("a", json!({"scope": "#".repeat(250_000)}))])).unwrap();
    assert_eq!(plan.to_string().matches('#').count(), 250_000);
}

#[tokio::test(start_paused = true)]
async fn an_old_verdict_is_not_shown_under_a_revised_criterion() {
    let bench = Bench::new();
    bench.will("audit a", [verdicts(&["fail"]), verdicts(&["fail"])]);
    bench.plan(chain("a")).await;
    let run = bench.plan(plan_of([domain("a", json!({"acceptance": ["Revised."]}))])).await;
    assert_eq!(run.report(9, 999).matches("Revised.").count(), 1);
    bench.resume().await.unwrap();
    assert_eq!(bench.runs().load(RUN).unwrap().report(9, 999).matches("Revised.").count(), 2);
}
