//! Pausing, cancelling, and two people at once.

use rustix::process::Signal;

use crate::cluster::Cluster;
use crate::stubborn::{STUBBORN, start_stubborn, wait_for_the_group_to_end};
use crate::user::{RUN, Running};

#[test]
fn pause_stops_the_agents_whole_group_and_keeps_finished_work() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    start_stubborn(&cluster, "auditor-a", "--detach").end().exits(0).says("Run r: running");
    cluster.jimu("resume r").exits(4).says("conflict");
    cluster.jimu(RUN).exits(4);
    cluster.jimu("pause r").exits(0).says("a: paused (requested)");
    cluster.jimu("resume r --detach").exits(0);
    wait_for_the_group_to_end(&cluster);
    cluster.jimu("wait r").exits(0).says("Run r: passed");
    assert_eq!(cluster.ledger(), "worker-a-1 auditor-a-1 auditor-a-2 worker-b-1 auditor-b-1");
}

#[test]
fn ctrl_c_pauses_the_run_and_ends_a_check() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    cluster.edit_plan(|plan| {
        plan["domains"][0]["acceptance"][0]["arguments"]["command"] = STUBBORN.into()
    });
    let running = cluster.start_run("");
    cluster.wait_for("pids");
    running.signal(Signal::INT);
    running.end().exits(1).says("a: paused (requested)");
    wait_for_the_group_to_end(&cluster);
}

#[test]
fn a_run_outlives_its_client_and_heartbeats_carry_a_long_agent() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    // Longer than the heartbeat timeout, and than the SDK's own allowance on top of it.
    cluster.write("worker-a", "touch began; sleep 13");
    let running = cluster.start_run("--lost-after 6");
    cluster.wait_for("began");
    running.kill();
    cluster.jimu("wait r").exits(0);
    assert_eq!(cluster.ledger(), "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1");
}

#[test]
fn cancel_stops_the_agent_and_closes_a_workflow_that_can_still_be_read() {
    let cluster = Cluster::new();
    let worker = cluster.worker("");
    let running = start_stubborn(&cluster, "worker-b", "");
    cluster.jimu("cancel r").exits(0).says("Run r: cancelled");
    running.end().exits(1).says("Run r: cancelled");
    wait_for_the_group_to_end(&cluster);
    let result =
        cluster.temporal("workflow result --workflow-id jimu/r --output json").exits(0).json();
    assert_eq!(result["result"]["status"], "cancelled");

    // A worker that never saw the run must get it all from the history.
    let events = cluster.events();
    drop(worker);
    let _worker = cluster.worker("");
    assert_eq!(
        (cluster.events(), &cluster.status()["domains"][0]["output"]),
        (events, &"Made a.\n".into())
    );
    cluster.jimu("list").exits(0).says("cancelled");
    cluster.run("").exits(1).says("cancelled");
    assert_eq!(cluster.ledger(), "worker-a-1 auditor-a-1 worker-b-1");
}

#[test]
fn of_starts_or_resumes_at_once_exactly_one_wins() {
    let cluster = Cluster::new();
    let _workers = [cluster.worker(""), cluster.worker("")];
    cluster.write("worker-a", "hold; exit 1");
    let start = format!("{RUN} --approve {} --detach", cluster.digest());
    for (line, attempt) in [&*start].into_iter().chain(["resume r --detach"; 7]).zip(1..) {
        cluster.write("hold", "");
        let racers = [(); 4].map(|()| cluster.start(line)).map(Running::end);
        let winners = racers.iter().filter(|ended| ended.status == Some(0)).count();
        // A second `run` may find that the first has answered the question.
        let is_loss = |status| status == Some(4) || (attempt == 1 && status == Some(3));
        let losers = racers.iter().filter(|ended| is_loss(ended.status)).count();
        assert_eq!((winners, losers), (1, 3), "{racers:#?}");
        cluster.remove("hold");
        cluster.jimu("wait r").exits(1);
        assert_eq!(cluster.ledger().split(' ').count(), attempt);
    }
}
