//! Temporal's limits on payloads, messages, history and updates.

use serde_json::{Value, json};

use crate::cluster::Cluster;
use crate::user::{RUN, plan};

/// Quotes, because each doubles whenever it is written as JSON.
fn say_quotes(count: usize) -> String {
    format!("head -c {count} /dev/zero | tr '\\0' '\"'")
}

#[test]
fn a_plan_a_brief_and_a_log_larger_than_any_message_arrive_whole() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    let mut large = plan(&["a", "b", "c", "d"]);
    large["goal"] = "é".repeat(125_000).into();
    large["domains"][3]["needs"] = json!(["a", "b", "c"]);
    cluster.write("plan.json", large.to_string());
    for agent in ["worker-a", "worker-b", "worker-c"] {
        cluster.write(agent, say_quotes(890_000));
    }
    cluster.run("").exits(0);
    let (brief, quotes) = (cluster.read("brief-worker-d"), "\"".repeat(890_000));
    assert!(["a", "b", "c"].iter().all(|id| brief.contains(&format!("{quotes}Made {id}."))));
    let events = cluster.events();
    assert!(
        json!(events).to_string().len() > 5_000_000 && events[1]["plan"]["goal"] == large["goal"]
    );
    assert!(cluster.status()["domains"][2]["output"] == quotes + "Made c.\n");
}

#[test]
fn an_answer_past_the_payload_limit_fails_its_domain_and_says_why() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    cluster.write("worker-a", format!("[ $JIMU_ATTEMPT = 1 ] && {}", say_quotes(3_000_000)));
    cluster.write(
        "auditor-a",
        "[ $JIMU_ATTEMPT = 2 ] && say pass $(head -c 2500000 /dev/zero | tr '\\0' x)",
    );
    cluster
        .run("--json")
        .exits(1)
        .says("failed (agent failed)")
        .says("past the limit of 1800000")
        .says("Made a.");
    cluster
        .jimu("resume r --json")
        .exits(1)
        .says("paused (audit failed)")
        .says("The auditor's answer is 25");
    assert!(cluster.read("brief-worker-a").contains("Write long results to a file"));
    cluster.jimu("resume r").exits(0);
}

/// Starts the run `r` as the command would, but with less room.
fn open_with_room(cluster: &Cluster, change: (&str, u32)) {
    cluster.jimu("run plan.json --id model --agent 'sh agent.sh'").exits(3);
    let Value::Object(proposal) = cluster.jimu("log model --json").json() else { panic!() };
    let mut room = json!({"bytes": 1 << 20, "history_events": 1000, "updates": 100});
    room[change.0] = change.1.into();
    let opening = json!({"version": 1, "run": "r", "plan": proposal["plan"], "setup": proposal["setup"], "lost_after": 60, "room": room});
    cluster
        .temporal(&format!(
            "workflow start --type jimu --task-queue jimu --workflow-id jimu/r --input '{opening}'"
        ))
        .exits(0);
}

/// The server's limits are lowered with the run's, and the plan would pass each.
#[test]
fn a_run_that_is_full_stops_before_temporal_would_end_it() {
    for (server_limit, room, complaint) in [
        ("limit.historySize.error=400000", ("bytes", 200_000), "200000 bytes"),
        ("limit.historyCount.error=90", ("history_events", 50), "50 events"),
        ("history.maxTotalUpdates=6", ("updates", 5), "5 commands"),
    ] {
        let cluster = Cluster::with_options(&format!("--dynamic-config-value {server_limit}"));
        let _worker = cluster.worker("");
        cluster.write("worker-b", say_quotes(if room.0 == "bytes" { 40_000 } else { 1 }));
        cluster.write("auditor-b", "say fail No.");
        open_with_room(&cluster, room);
        cluster.run("").exits(1);
        let refused =
            (0..20).map(|_| cluster.jimu("resume r")).find(|ended| ended.status != Some(1));
        refused.unwrap().exits(2).says(complaint).says("as a new run");
        cluster.jimu(&format!("{RUN} --retries 1")).exits(2).says(complaint);
        assert_eq!(cluster.status()["domains"][0]["state"], "passed");
        cluster.jimu("cancel r").exits(0).says("Run r: cancelled");
    }
}

#[test]
#[ignore = "it takes minutes; run it after changing the default room"]
fn the_default_room_for_bytes_and_commands_fits_the_default_server() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    cluster.write("worker-a", "head -c 1790000 /dev/zero | tr '\\0' x");
    cluster.write("auditor-a", "say fail No.");
    cluster.run("--retries 40").exits(1).says("32000000 bytes");
    cluster.jimu("cancel r").exits(0);

    cluster.jimu("run plan.json --id often --agent true").exits(3);
    let proposal = cluster.jimu("log often --json").json();
    let again = json!({"command": {"propose": [proposal["plan"], proposal["setup"]]}});
    let update =
        format!("workflow update execute --workflow-id jimu/often --name tell --input '{again}'");
    let refused =
        (0..2000).map(|_| cluster.temporal(&update)).find(|ended| ended.status != Some(0));
    refused.unwrap().says("1900 commands");
    cluster.jimu("cancel often").exits(0).says("The run was cancelled.");
}
