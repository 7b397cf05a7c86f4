//! Only an explicit pass on every criterion releases the next domain.

use jimu_core::Verdict::{Fail, Inconclusive, Pass};
use jimu_core::{Cause, Status, Verdict};
use serde_json::{Value as Json, json};

use crate::bench::*;

async fn assert_audit(acceptance: Json, act: Option<Act>, expected: &[Verdict]) -> Bench {
    let (bench, case) = (Bench::new(), format!("{acceptance} {act:?}"));
    bench.will("audit a", act);
    let run = bench
        .plan(plan_of([domain("a", json!({"acceptance": acceptance})), domain("b", json!({}))]))
        .await;
    let passes = expected.iter().all(|verdict| *verdict == Pass);
    assert_eq!(found(&run, "a"), expected, "{case}");
    assert_eq!(run.status(), if passes { Status::Passed } else { Status::Paused }, "{case}");
    assert_eq!(bench.jobs().contains('b'), passes, "{case}");
    bench
}

fn entry(id: impl Into<Json>, verdict: impl Into<Json>) -> Json {
    json!({"id": id.into(), "verdict": verdict.into(), "rationale": "why"})
}

#[tokio::test(start_paused = true)]
async fn each_verdict_is_read_strictly() {
    let cases = [
        (vec![entry(1, "pass"), entry(2, "pass")], [Pass, Pass]),
        (vec![entry("2", "pass"), entry("1", "pass")], [Pass, Pass]),
        (vec![entry(2, "fail"), entry(1, "pass")], [Pass, Fail]),
        (vec![entry(1, "inconclusive"), entry(2, "pass")], [Inconclusive, Pass]),
        (vec![], [Inconclusive; 2]),
        (vec![entry(1, "pass")], [Pass, Inconclusive]),
        (vec![entry(1, "pass"), entry(1, "pass")], [Pass, Inconclusive]),
        (
            vec![entry(1, "fail"), entry(1, "pass"), entry(2, "pass"), entry(2, "fail")],
            [Fail, Fail],
        ),
        (vec![entry(0, "pass"), entry(1, "pass")], [Inconclusive; 2]),
        (vec![entry(1, "pass"), entry(2, "pass"), entry(3, "pass")], [Inconclusive; 2]),
        (vec![entry(1, "false"), entry(2, true)], [Inconclusive; 2]),
        (vec![entry(1, "true"), entry(2, 1)], [Inconclusive; 2]),
        (vec![entry(1, "PASS"), entry(2, "pass, mostly")], [Inconclusive; 2]),
        (vec![entry(1, Json::Null), entry(2, json!({"pass": null}))], [Inconclusive; 2]),
        (vec![json!({"id": 1, "verdict": "pass"}), entry(2, "pass")], [Inconclusive, Pass]),
        (vec![json!({"verdict": "pass", "rationale": "why"}); 2], [Inconclusive; 2]),
        (vec![json!([1, "pass", "why"]), json!([2, "pass", "why"])], [Inconclusive; 2]),
    ];
    for (criteria, expected) in cases {
        let answer = json!({"criteria": criteria});
        for answer in [json!(answer.to_string()), answer] {
            assert_audit(json!(["One.", "Two."]), Some(Act::Say(answer)), &expected).await;
        }
    }
}

#[tokio::test(start_paused = true)]
async fn the_answer_is_one_object_and_nothing_else() {
    let good = json!({"criteria": [entry(1, "pass")]});
    let cases = [
        (json!(format!("\u{feff}\r\n{good}\r\n")), Pass),
        (json!(format!("```json\n{good}\n```")), Pass),
        (json!(format!("The worker wrote {good}, which is false.")), Inconclusive),
        (json!(format!("Quoted:\n```json\n{good}\n```")), Inconclusive),
        (json!(format!("{good}\n{good}")), Inconclusive),
        (
            json!(r#"{"criteria":[{"id":1,"verdict":"fail","verdict":"pass","rationale":"x"}]}"#),
            Inconclusive,
        ),
        (json!(r#"{"criteria":[{"id":1,"verdict":"pass","rationale":"cut o"#), Inconclusive),
        (json!("[".repeat(100_000)), Inconclusive),
        (json!([[entry(1, "pass")]]), Inconclusive),
        (json!({"passed": true}), Inconclusive),
        (json!("pass"), Inconclusive),
        (json!(""), Inconclusive),
        (json!(true), Inconclusive),
        (Json::Null, Inconclusive),
    ];
    let acts = cases.map(|(answer, verdict)| (Act::Say(answer), verdict));
    for (act, verdict) in
        acts.into_iter().chain([(Act::Fail, Inconclusive), (Act::Panic, Inconclusive)])
    {
        assert_audit(json!(["One."]), Some(act), &[verdict]).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_check_holds_if_its_result_contains_what_is_expected() {
    let zero = json!({"exitCode": 0});
    let cases = [
        (json!({"exitCode": 0, "stdout": ""}), zero.clone(), Pass),
        (json!({"exitCode": 0.0}), zero.clone(), Pass),
        (json!(zero.to_string()), zero.clone(), Pass),
        (json!({"a": [{"b": 1, "c": 2}]}), json!({"a": [{"b": 1}]}), Pass),
        (json!({"exitCode": 1}), zero.clone(), Fail),
        (json!({"exitCode": "0"}), zero.clone(), Fail),
        (json!({"exitCode": false}), zero.clone(), Fail),
        (json!({"inner": zero}), zero.clone(), Fail),
        (json!({}), json!({"error": null}), Fail),
        (json!("not ok"), json!("ok"), Fail),
        (json!([1]), json!([]), Fail),
        (json!(u64::MAX), json!(u64::MAX - 1), Fail),
        (json!("error"), zero.clone(), Inconclusive),
        (json!("panic"), zero, Inconclusive),
    ];
    for (result, expect, verdict) in cases {
        let bench = assert_audit(json!([check(result, expect)]), None, &[verdict]).await;
        assert_lacks(&bench.jobs(), &["a?"]);
    }
}

#[tokio::test(start_paused = true)]
async fn checks_come_first_and_need_no_second_opinion() {
    let bench =
        assert_audit(json!(["One.", check(json!(1), json!(2))]), None, &[Inconclusive, Fail]).await;
    assert_eq!(bench.jobs(), "a");

    let acceptance = json!(["One.", check(json!(7), json!(7))]);
    let bench = assert_audit(acceptance.clone(), Some(verdicts(&["pass"])), &[Pass, Pass]).await;
    assert_has(&bench.brief("audit a").text, &["of=\"check 2\">\nThe result contains 7"]);
    assert_audit(acceptance, Some(verdicts(&["pass", "fail"])), &[Pass, Fail]).await;
}

#[tokio::test(start_paused = true)]
async fn a_worker_that_goes_wrong_is_not_audited() {
    let schema = json!({"output_schema": {"type": "object", "required": ["n"]}});
    let cases = [
        (Act::Fail, Cause::AgentFailed),
        (Act::Panic, Cause::AgentFailed),
        (Act::Hang, Cause::TimedOut),
        (Act::Say(json!("Here it is: {\"n\": 1}")), Cause::InvalidOutput),
        (Act::Say(json!({"m": 1})), Cause::InvalidOutput),
    ];
    for (act, cause) in cases {
        let bench = Bench::new();
        bench.will("work a", [act]);
        let run = bench.plan(plan_of([domain("a", schema.clone())])).await;
        assert_eq!((run.status(), run.domain("a").cause), (Status::Failed, Some(cause)));
        assert_eq!((bench.jobs().as_str(), bench.script().at_work), ("a", 0));
    }
}

#[tokio::test(start_paused = true)]
async fn an_output_is_read_as_its_schema_asks() {
    let cases = [
        (json!({"type": "object"}), "```json\n{\"n\": 1}\n```", json!({"n": 1})),
        (json!({"type": "string"}), "12", json!("12")),
        (json!({"type": "null"}), "null", Json::Null),
        (json!({"$ref": "#"}), "1", json!(1)),
    ];
    for (schema, said, kept) in cases {
        let bench = Bench::new();
        bench.will("work a", [Act::Say(json!(said))]);
        let run = bench.plan(plan_of([domain("a", json!({"output_schema": schema}))])).await;
        assert_eq!(
            (run.status(), run.domain("a").output.as_deref()),
            (Status::Passed, Some(&kept))
        );
    }
}
