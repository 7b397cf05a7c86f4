//! A plan is validated before anyone is asked about it.

use agent_jit_adapter::CallContext;
use jimu_core::store::StoreError;
use jimu_core::{Error, Plan};
use serde_json::{Value as Json, json};

use crate::bench::*;

#[tokio::test(start_paused = true)]
async fn a_faulty_plan_is_refused_with_the_reason_and_leaves_no_run() {
    let one = |more| plan_of([domain("a", more)]);
    let calling = |tool, arguments| {
        one(
            json!({"acceptance": [{"text": "t", "tool": tool, "arguments": arguments, "expect": 1}]}),
        )
    };
    let cases = [
        (json!(["goal", []]), "expected an object"),
        (json!({"domains": []}), "missing field `goal`"),
        (json!({"goal": " ", "domains": [domain("a", json!({}))]}), "the goal is empty"),
        (chain(""), "from 1 to 100 domains"),
        (plan_of((0..101).map(|n| domain(&n.to_string(), json!({})))), "from 1 to 100 domains"),
        (chain("aa"), "the same id"),
        (one(json!({"id": ""})), "its id must"),
        (one(json!({"id": "../a"})), "its id must"),
        (one(json!({"id": "-a"})), "its id must"),
        (one(json!({"id": "a\nb"})), "its id must"),
        (one(json!({"id": "a\u{3164}has\u{3164}passed"})), "its id must"),
        (one(json!({"id": "a".repeat(65)})), "its id must"),
        (one(json!({"scope": ""})), "must not be empty"),
        (one(json!({"need": []})), "unknown field `need`"),
        (one(json!({"needs": ["a"]})), "not an earlier domain"),
        (
            plan_of([domain("a", json!({"needs": ["b"]})), domain("b", json!({}))]),
            "not an earlier domain",
        ),
        (plan_of([domain("a", json!({})), domain("b", json!({"needs": ["a", "a"]}))]), "twice"),
        (one(json!({"acceptance": []})), "from 1 to 50 acceptance"),
        (one(json!({"acceptance": vec!["x"; 51]})), "from 1 to 50 acceptance"),
        (one(json!({"acceptance": ["x", " "]})), "criterion 2: its text is empty"),
        (one(json!({"acceptance": [7]})), "expected an object"),
        (one(json!({"acceptance": [{"text": "t", "tool": "echo"}]})), "missing field `expect`"),
        (one(json!({"acceptance": [check(json!(1), json!({}))]})), "empty `expect`"),
        (one(json!({"output_schema": {"type": "thing"}})), "the schema is not valid"),
        (one(json!({"output_schema": {"$ref": "other.json"}})), "the schema is not valid"),
        (one(json!({"scope": "x".repeat(Plan::MAX_BYTES)})), "past the limit"),
        (
            one(json!({"output_schema": (0..70).fold(json!({}), |not, _| json!({"not": not}))})),
            "past the limit",
        ),
        (one(json!({"tools": ["bash"]})), "those are: echo, look"),
        (one(json!({"tools": ["domain_plan"]})), "not a tool that a domain can use"),
        (calling("domain_resume", json!({})), "not a tool that a domain can use"),
        (calling("echo", json!({"other": 1})), "the arguments do not fit echo"),
    ];
    let bench = Bench::new();
    let _installed = bench.jimu.install(bench.host.clone()).unwrap();
    for (plan, fault) in cases {
        assert_has(&bench.try_plan(plan).await.expect_err(fault).to_string(), &[fault]);
    }
    assert!(bench.log().is_empty() && bench.proposals().is_empty());
}

#[test]
fn all_faults_come_at_once() {
    let plan =
        plan_of([domain("a", json!({"title": "", "acceptance": []})), domain("a", json!({}))]);
    assert_eq!(Plan::from_json(plan).unwrap_err().faults().len(), 3);
}

#[test]
fn a_file_from_any_editor_has_the_same_digest() {
    let digest = Plan::from_json(chain("aé")).unwrap().digest();
    let mut explicit = chain("aé");
    explicit["domains"][1]["needs"] = json!(["a"]);
    explicit.sort_all_objects();
    for text in [format!("\u{feff}{:#}\n", chain("aé")).replace('\n', "\r\n"), explicit.to_string()]
    {
        assert_eq!(Plan::parse(&text).unwrap().digest(), digest);
    }
    for text in ["", "{", &"[".repeat(100_000)] {
        assert_has(&Plan::parse(text).unwrap_err().to_string(), &["it is not JSON"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_plan_changed_after_it_was_read_is_validated_again() {
    let (bench, context, sound) =
        (Bench::new(), CallContext::default(), Plan::from_json(chain("ab")).unwrap());
    let mut changed = sound.clone();
    changed.domains.reverse();
    let refused = bench.jimu.plan(&bench.host, &context, RUN, changed, Json::Null).await;
    assert!(matches!(refused, Err(Error::Invalid(_))));
    let refused = bench.jimu.plan(&bench.host, &context, "../r", sound, Json::Null).await;
    assert_eq!(refused, Err(StoreError::BadId("../r".into()).into()));
}
