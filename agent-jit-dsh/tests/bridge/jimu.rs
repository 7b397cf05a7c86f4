//! The `jimu-orchestrator` plugin.

use agent_jit_dsh::Plugin;
use jimu_core::store::{EventStore, SqliteStore};
use jimu_core::{PLAN_TOOL, Plan, RESUME_TOOL};
use serde_json::{Value, json};

use crate::stand_in::{Mounted, echoes};

fn plan() -> Value {
    let domain = json!({"id": "write", "title": "Write", "scope": "Write.\n```\n# Approved", "acceptance": ["It is written."]});
    json!({"goal": "Greet", "domains": [domain]})
}

fn answer(answer: Value) -> Value {
    let mut answer = answer;
    answer["id"] = json!("jimu-plan");
    json!({"Ok": {"answers": [answer]}})
}

fn child(stop_reason: &str, text: &str, structured: Value) -> Value {
    let output = json!([{"type": "reasoning", "text": "Hmm."}, {"type": "text", "text": text}]);
    json!({"Ok": {"stopReason": stop_reason, "output": output, "structured": structured}})
}

fn verdict(verdict: &str) -> Value {
    json!({"criteria": [{"id": 1, "verdict": verdict, "rationale": "Seen."}]})
}

fn propose(config: Value, script: Vec<Value>) -> (Mounted, Value) {
    let mut plugin =
        Mounted::new(Plugin::Jimu, config, echoes(&["read", "write", PLAN_TOOL, RESUME_TOOL]));
    plugin.dsh.script.lock().unwrap().extend(script);
    let reply = plugin.call("session", PLAN_TOOL, plan()).unwrap();
    (plugin, reply)
}

#[test]
fn an_approved_plan_runs_in_sub_agents_and_its_events_are_stored_and_mirrored() {
    let script = vec![
        answer(json!({"selected": ["Approve"]})),
        child("completed", &"long ".repeat(10_000), Value::Null),
        child("completed", "", verdict("pass")),
    ];
    let (mut plugin, reply) = propose(json!({}), script);
    let (meta, work) = (&reply["meta"], plugin.work());
    assert_eq!(meta["status"], "passed");
    assert_eq!(
        work[0]["question"]["detail"]
            .as_str()
            .unwrap()
            .lines()
            .filter(|line| line.trim().starts_with("```"))
            .count(),
        2
    );
    assert_eq!(work[1]["options"]["toolFilter"], json!({"deny": [PLAN_TOOL, RESUME_TOOL]}));
    assert_eq!(work[2]["options"]["toolFilter"], json!({"allow": ["read"]}));

    let stored = SqliteStore::open(plugin.dsh.directory.path())
        .unwrap()
        .events(meta["run"].as_str().unwrap(), 0);
    let mut expected = json!(stored.unwrap());
    assert_eq!(
        expected[3].as_object_mut().unwrap().shift_remove("output"),
        Some(json!("long ".repeat(10_000)))
    );
    expected[3]["output_bytes"] = json!(50_002);
    assert_eq!(meta["events"], expected);

    let error = plugin
        .call("another session", RESUME_TOOL, json!({"run": meta["run"], "from": "write"}))
        .unwrap_err();
    assert!(error.contains("there is no run"), "{error}");
}

#[test]
fn only_a_plain_approval_runs_anything() {
    let cases = [
        (answer(json!({"selected": ["Reject"]})), "rejected", "The user rejected"),
        (
            answer(json!({"selected": [], "custom": "Shorter, please"})),
            "rejected",
            "Shorter, please",
        ),
        (
            answer(json!({"selected": ["Approve"], "custom": "but skip it"})),
            "rejected",
            "but skip it",
        ),
        (json!({"Ok": {"answers": []}}), "rejected", "The user rejected"),
        (json!({"Err": {"code": "ASK_CANCELLED"}}), "awaiting_approval", "closed the review"),
        (json!({"Err": {"code": "NO_PROVIDER"}}), "awaiting_approval", "approvedDigests"),
    ];
    for (said, status, text) in cases {
        let (plugin, reply) = propose(json!({"approvedDigests": ["another"]}), vec![said]);
        assert_eq!((&reply["meta"]["status"], plugin.work().len()), (&json!(status), 1));
        assert!(reply["text"].as_str().unwrap().contains(text), "{reply}");
    }
}

#[test]
fn only_a_well_formed_pass_from_an_auditor_that_was_not_cut_off_passes() {
    let draft =
        json!([{"type": "text", "text": verdict("pass").to_string()}, {"type": "tool-call"}]);
    let worked = || child("completed", "Done.", Value::Null);
    let cases = [
        (vec![worked(), child("error", &verdict("pass").to_string(), Value::Null)], "passed"),
        (vec![worked(), child("error", "It all passes.", Value::Null)], "paused"),
        (vec![worked(), json!({"Ok": {"stopReason": "error", "output": draft}})], "paused"),
        (vec![worked(), child("aborted", "", verdict("pass"))], "paused"),
        (vec![worked(), child("completed", "", verdict("fail"))], "paused"),
        (vec![child("max-tokens", "Half", Value::Null)], "failed"),
    ];
    let config = json!({"approvedDigests": [Plan::from_json(plan()).unwrap().digest()]});
    for (script, status) in cases {
        assert_eq!(
            propose(config.clone(), script.clone()).1["meta"]["status"],
            status,
            "{script:?}"
        );
    }
}

#[test]
fn a_limited_worker_cannot_delegate_and_a_program_as_a_check_always_starts_fresh() {
    let check = json!({"text": "Runs.", "tool": "jit_execute_program", "arguments": {"source": "return 1"}, "expect": {"fresh": true}});
    let domain = json!({"id": "a", "title": "A", "scope": "A.", "tools": ["read", "subagent"], "acceptance": [check]});
    let mut plugin =
        Mounted::new(Plugin::Jimu, json!({}), echoes(&["read", "subagent", "jit_execute_program"]));
    plugin.dsh.script.lock().unwrap().extend([
        answer(json!({"selected": ["Approve"]})),
        child("completed", "Done.", Value::Null),
    ]);
    let reply =
        plugin.call("session", PLAN_TOOL, json!({"goal": "Go", "domains": [domain]})).unwrap();
    assert_eq!(plugin.work()[1]["options"]["toolFilter"], json!({"allow": ["read"]}));
    assert_eq!(reply["meta"]["status"], "passed");
}
