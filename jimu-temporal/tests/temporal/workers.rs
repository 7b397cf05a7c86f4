//! Workers that die, hang, stop and refuse; and a server that goes away.

use rustix::process::Signal;

use crate::cluster::{Cluster, ready};
use crate::stubborn::{start_stubborn, wait_for_the_group_to_end};
use crate::user::{RUN, wait_until};

#[test]
fn a_killed_workers_agent_dies_and_its_run_is_paused_even_with_retries_on() {
    let cluster = Cluster::new();
    let worker = cluster.worker("");
    let running = start_stubborn(&cluster, "worker-b", "--lost-after 6 --retries 3");
    let _survivor = cluster.worker("");
    worker.kill();
    wait_for_the_group_to_end(&cluster);
    running.end().exits(1).says("b: paused (crashed)").says("Its worker died");
    assert_eq!(cluster.ledger(), "worker-a-1 auditor-a-1 worker-b-1");
    cluster.jimu("resume r").exits(0);
    assert_eq!(cluster.ledger(), "worker-a-1 auditor-a-1 worker-b-1 worker-b-2 auditor-b-2");
}

#[test]
fn a_paused_run_is_not_resumed_while_its_agent_may_be_at_work() {
    let cluster = Cluster::new();
    let worker = cluster.worker("");
    start_stubborn(&cluster, "worker-a", "--detach --lost-after 600").end().exits(0);
    worker.kill();
    let _other = cluster.worker("");
    cluster.jimu("pause r --patience 12").exits(4).says("has not stopped yet");
    assert_eq!(cluster.status()["status"], "paused");
    cluster.jimu("resume r").exits(4);
}

#[test]
fn a_frozen_workers_late_result_is_refused() {
    let cluster = Cluster::new();
    let frozen = cluster.worker("");
    cluster.write("hold", "");
    cluster.write("worker-a", "[ $JIMU_ATTEMPT = 1 ] && { hold; echo Late.; exit; }");
    cluster.run("--detach --lost-after 6").exits(0);
    cluster.wait_for("holding");
    let _other = cluster.worker("");
    frozen.signal(Signal::STOP);
    cluster.jimu("wait r --patience 100").exits(1).says("a: paused (crashed)");
    cluster.remove("hold");
    frozen.signal(Signal::CONT);
    wait_until("the late end", || frozen.stderr().matches("a attempt 1: work").count() == 2);
    cluster.jimu("resume r").exits(0);
    assert!(!cluster.jimu("log r --json").exits(0).stdout.contains("Late."));
}

#[test]
fn a_worker_that_is_told_to_stop_lets_its_agent_finish() {
    let cluster = Cluster::new();
    let worker = cluster.worker("--grace 600");
    cluster.hold("worker-a");
    cluster.run("--detach").exits(0);
    cluster.wait_for("holding");
    worker.signal(Signal::TERM);
    wait_until("its notice", || worker.stderr().contains("Stopping."));
    cluster.remove("hold");
    worker.end().exits(0);
    assert_eq!(cluster.ledger(), "worker-a-1");
    let _next = cluster.worker("");
    cluster.jimu("wait r").exits(0);
    assert_eq!(cluster.ledger(), "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1");
}

#[test]
fn after_its_grace_or_a_second_signal_it_stops_the_agent_and_pauses_the_run() {
    for (grace, signals) in [(0, 1), (600, 2)] {
        let cluster = Cluster::new();
        let worker = cluster.worker(&format!("--grace {grace}"));
        start_stubborn(&cluster, "worker-a", "--detach --retries 3").end().exits(0);
        for _ in 0..signals {
            worker.signal(Signal::INT);
            wait_until("its notice", || worker.stderr().contains("Stopping."));
        }
        worker.end().exits(0);
        wait_for_the_group_to_end(&cluster);
        let _next = cluster.worker("");
        cluster.jimu("wait r").exits(1).says("a: paused (interrupted)").says("was shut down");
        assert_eq!(cluster.ledger(), "worker-a-1");
    }
}

#[test]
fn work_that_ends_while_the_server_is_down_is_kept() {
    let mut cluster = Cluster::on_disk();
    let _worker = cluster.worker("");
    cluster.hold("worker-a");
    let running = cluster.start_run("--patience 100 --lost-after 100");
    cluster.wait_for("holding");
    cluster.kill_server();
    cluster.remove("hold");
    cluster.wait_for("made-a");
    // Longer than the SDK would try to deliver the result.
    std::thread::sleep(std::time::Duration::from_secs(13));
    cluster.start_server();
    running.end().exits(0);
    assert_eq!(cluster.ledger(), "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1");
}

#[test]
fn a_worker_that_is_cut_off_stops_its_agent_by_itself() {
    let mut cluster = Cluster::on_disk();
    let _worker = cluster.worker("");
    let running = start_stubborn(&cluster, "worker-a", "--lost-after 6 --patience 5");
    cluster.kill_server();
    wait_for_the_group_to_end(&cluster);
    running.end().exits(2).says("did not answer");
    cluster.start_server();
    cluster.jimu("wait r").exits(1).says("a: paused (crashed)");
    cluster.jimu("resume r").exits(0);
}

#[test]
fn a_worker_runs_only_the_commands_and_directories_that_it_was_given() {
    let cluster = Cluster::new();
    cluster.jimu("worker").exits(2).says("--any-command");
    let _worker = cluster.worker("--auditor 'touch audited' --agent no-such-agent");
    for (options, complaint) in [
        ("--agent 'touch audited' --auditor 'sh agent.sh'", "not started with --agent"),
        ("--agent 'sh agent.sh' --auditor 'touch swapped'", "not started with --auditor"),
        ("--agent 'sh agent.sh' --directory ..", "is outside its"),
        ("--agent 'sh agent.sh' --directory nowhere", "does not exist"),
        ("--agent no-such-agent", "cannot find the program"),
    ] {
        let line =
            format!("run plan.json --approve {} --retries 2 --json {options}", cluster.digest());
        cluster.jimu(&line).exits(1).says("paused (interrupted)").says(complaint);
    }
    assert!(cluster.ledger().is_empty() && !cluster.path("audited").exists());
    cluster.run("--auditor \"sh   'agent.sh'\"").exits(0);

    let _open = ready(cluster.start("worker --any-command --task-queue open"));
    cluster.run("--task-queue open --auditor 'touch swapped'").exits(1).says("audit failed");
    assert!(cluster.path("swapped").exists());
}

#[test]
fn agents_and_checks_do_not_inherit_temporals_settings() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    cluster.write("worker-a", "env > seen-by-agent");
    cluster.edit_plan(|plan| {
        plan["domains"][0]["acceptance"][0]["arguments"]["command"] = "env > seen-by-check".into()
    });
    cluster.run("").exits(0);
    for seen in ["seen-by-agent", "seen-by-check"].map(|file| cluster.read(file)) {
        assert!(seen.contains("HOME=") && !seen.contains("TEMPORAL_"));
    }
}

#[test]
fn with_no_worker_each_verb_says_so_and_the_plan_waits_across_a_restart() {
    let mut cluster = Cluster::on_disk();
    let first = format!("{RUN} --approve {}", cluster.digest());
    for line in [&first, "status r", "resume r", "pause r", "list"] {
        cluster
            .jimu(&format!("{line} --patience 2"))
            .exits(2)
            .says("no worker on the task queue `jimu`");
    }
    cluster.kill_server();
    cluster.start_server();
    let _worker = cluster.worker("");
    cluster.jimu(&format!("approve r {}", cluster.approval_digest())).exits(0);
    assert_eq!(cluster.ledger(), "");
    cluster.jimu("resume r").exits(0);
}
