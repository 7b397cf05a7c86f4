//! `domain_plan` and `domain_resume`, called as a model would call them.

use agent_jit_adapter::{CallContext, Catalog, Executor};
use jimu_core::{Decision, PLAN_TOOL, RESUME_TOOL};
use serde_json::{Value as Json, json};

use crate::bench::*;

async fn call(bench: &Bench, caller: &str, tool: &str, arguments: Json) -> Result<String, String> {
    let _installed = bench.jimu.install(bench.host.clone()).unwrap();
    let result = bench.host.call(&CallContext::new(caller), tool, arguments).await;
    result.map(|reply| reply.as_str().unwrap().to_owned()).map_err(|error| error.to_string())
}

fn run_ids(bench: &Bench) -> Vec<String> {
    bench.runs().store().runs(None).unwrap().into_iter().map(|entry| entry.id).collect()
}

#[tokio::test(start_paused = true)]
async fn a_model_plans_hears_feedback_and_resumes() {
    let bench = Bench::new();
    bench.script().decisions.push_back(Decision::Reject(Some("Add a review".into())));
    bench.will("audit b", [verdicts(&["fail"])]);
    assert_has(&call(&bench, "ann", PLAN_TOOL, chain("a")).await.unwrap(), &["Add a review"]);
    assert_has(
        &call(&bench, "ann", PLAN_TOOL, chain("ab")).await.unwrap(),
        &["paused", "saw fail", RESUME_TOOL],
    );
    let padded = json!({"run": "", "from": "", "note": "Try harder", "audit_only": null});
    assert_has(&call(&bench, "ann", RESUME_TOOL, padded).await.unwrap(), &[": passed", "<b2>"]);
    assert_has(&bench.brief("work b").text, &["Try harder"]);
    assert_eq!((bench.jobs().as_str(), run_ids(&bench).len()), ("a a? b b? b b?", 1));
    assert!(bench.host.tool(&CallContext::default(), PLAN_TOOL).is_none());
}

#[tokio::test(start_paused = true)]
async fn a_finished_run_is_revised_only_by_name() {
    let (bench, mut longer) = (Bench::new(), chain("ab"));
    call(&bench, "ann", PLAN_TOOL, chain("a")).await.unwrap();
    longer["run"] = json!(run_ids(&bench)[0]);
    call(&bench, "ann", PLAN_TOOL, longer).await.unwrap();
    call(&bench, "ann", PLAN_TOOL, chain("a")).await.unwrap();
    assert_eq!((bench.jobs().as_str(), run_ids(&bench).len()), ("a a? b b? a a?", 2));
}

#[tokio::test(start_paused = true)]
async fn a_run_is_private_to_its_caller() {
    let (bench, mut revision) = (Bench::new(), chain("x"));
    bench.will("work a", [Act::Fail]);
    call(&bench, "ann", PLAN_TOOL, chain("a")).await.unwrap();
    let id = run_ids(&bench).remove(0);
    let before = bench.runs().load(&id);
    revision["run"] = json!(id);
    for caller in ["bob", ""] {
        let attempts = [
            (RESUME_TOOL, json!({})),
            (RESUME_TOOL, json!({"run": id})),
            (PLAN_TOOL, revision.clone()),
        ];
        for (tool, arguments) in attempts {
            assert_has(&call(&bench, caller, tool, arguments).await.unwrap_err(), &["no run"]);
        }
    }
    call(&bench, "bob", PLAN_TOOL, chain("a")).await.unwrap();
    assert_eq!(bench.runs().load(&id), before);
}

#[tokio::test(start_paused = true)]
async fn bad_arguments_are_explained() {
    let cases = [
        (PLAN_TOOL, json!(null), "expected an object"),
        (PLAN_TOOL, json!({"run": 7}), "invalid `run`"),
        (RESUME_TOOL, json!({"audit_only": "false"}), "expected a boolean"),
        (RESUME_TOOL, json!({"approve": true}), "unknown field `approve`"),
    ];
    for (tool, arguments, reason) in cases {
        assert_has(&call(&Bench::new(), "ann", tool, arguments).await.unwrap_err(), &[reason]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_reply_says_where_it_cuts_a_long_output() {
    let bench = Bench::new();
    bench.will("work a", [Act::Say(json!("é ".repeat(100_000)))]);
    let reply = call(&bench, "ann", PLAN_TOOL, chain("a")).await.unwrap();
    assert!(reply.len() < 24 << 10 && reply.contains("left"));
}
