//! A run as Temporal's own tools see and change it.

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::stubborn::{start_stubborn, wait_for_the_group_to_end};
use crate::user::{Ended, RUN};

fn tell(cluster: &Cluster, told: Value) -> Ended {
    cluster.temporal(&format!(
        "workflow update execute --workflow-id jimu/r --name tell --input '{told}'"
    ))
}

#[test]
fn the_workflow_itself_refuses_what_the_rules_do_not_allow_and_keeps_no_trace_of_it() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    cluster.jimu(RUN).exits(3);
    let (history, proposal) = (cluster.history(), &cluster.events()[0]);
    let passed =
        json!({"attempt": {"domain": "a", "number": 1}, "ending": {"output": ""}, "retries": 0});
    for (told, complaint) in [
        (json!({"command": {"resume": {}}}), "has not been approved"),
        (json!({"command": {"approve": cluster.digest()}}), "not the plan awaiting approval"),
        (json!({"command": {"approve": cluster.approval_digest()}, "after": 0}), "has changed"),
        (
            json!({"command": {"propose": [{"goal": "None.", "domains": []}, proposal["setup"]]}}),
            "from 1 to 100",
        ),
        (json!({"command": {"propose": [proposal["plan"], {}]}}), "setup is not valid"),
        (json!({"command": {"resume": {"audit-only": true}}}), "unknown field"),
        (json!({"command": {"finished": passed}}), "unknown variant"),
    ] {
        tell(&cluster, told).exits(1).says(complaint);
    }
    assert_eq!((cluster.history(), cluster.ledger()), (history, String::new()));
}

#[test]
fn cancelling_the_workflow_cancels_a_run_that_is_going_and_closes_one_that_has_passed() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    let running = start_stubborn(&cluster, "worker-a", "");
    cluster.temporal("workflow cancel --workflow-id jimu/r").exits(0);
    running.end().exits(1).says("Run r: cancelled");
    wait_for_the_group_to_end(&cluster);

    cluster.remove("worker-a");
    let done =
        format!("run plan.json --id done --agent 'sh agent.sh' --approve {}", cluster.digest());
    cluster.jimu(&done).exits(0);
    cluster.temporal("workflow cancel --workflow-id jimu/done").exits(0);
    cluster.temporal("workflow result --workflow-id jimu/done").exits(0).says("passed");
    cluster.jimu("status done").exits(0).says("Run done: passed");
    for line in [&done, "resume done --from a"] {
        cluster.jimu(line).exits(2).says("can only be read");
    }
}

#[test]
fn a_terminated_workflow_stops_its_agent_and_does_not_show_as_running() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    let running = start_stubborn(&cluster, "worker-b", "");
    cluster.temporal("workflow terminate --workflow-id jimu/r").exits(0);
    running.end().exits(2).says("has been closed");
    wait_for_the_group_to_end(&cluster);
    cluster.jimu("status r").exits(0).says("b: paused (crashed)").says("a: passed");
    cluster.jimu("list").exits(0).says("paused");
    for line in ["resume r", "pause r", RUN] {
        cluster.jimu(line).exits(2).says("can only be read");
    }
}
