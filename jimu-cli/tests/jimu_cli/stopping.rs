//! Pausing, cancelling, timeouts and ownership, with the agent's whole process group.

use rustix::process::Signal;

use crate::stubborn::{STUBBORN, start_stubborn, wait_for_the_group_to_end};
use crate::user::{RUN, User};

#[test]
fn ctrl_c_pauses_and_ends_the_agents_whole_group() {
    for signal in [Signal::INT, Signal::TERM] {
        let user = User::new();
        let running = start_stubborn(&user, "worker-b", "");
        running.signal(signal);
        running.end().exits(1).says("b: paused (requested)");
        wait_for_the_group_to_end(&user);
        user.jimu("resume r").exits(0);
        assert_eq!(user.ledger(), "worker-a-1 auditor-a-1 worker-b-1 worker-b-2 auditor-b-2");
    }
}

#[test]
fn ctrl_c_ends_a_check_too() {
    let user = User::new();
    user.edit_plan(|plan| {
        plan["domains"][0]["acceptance"][0]["arguments"]["command"] = STUBBORN.into()
    });
    let running = user.start_run("");
    user.wait_for("pids");
    running.signal(Signal::INT);
    running.end().exits(1).says("a: paused (requested)");
    wait_for_the_group_to_end(&user);
}

#[test]
fn pause_from_another_process_keeps_finished_work_and_frees_the_run_at_once() {
    let user = User::new();
    let running = start_stubborn(&user, "auditor-a", "");
    assert_eq!(user.jimu("pause r --json").exits(0).json()["status"], "paused");
    user.jimu("resume r").exits(0);
    running.end().exits(1);
    wait_for_the_group_to_end(&user);
    assert_eq!(user.ledger(), "worker-a-1 auditor-a-1 auditor-a-2 worker-b-1 auditor-b-1");
}

#[test]
fn cancel_is_final() {
    let user = User::new();
    let running = start_stubborn(&user, "worker-a", "");
    user.jimu("cancel r").exits(0).says("Run r: cancelled");
    running.end().exits(1).says("Run r: cancelled");
    wait_for_the_group_to_end(&user);
    user.jimu("resume r").exits(1).says("cancelled");
    user.run("").exits(1).says("cancelled");
    assert_eq!(user.ledger(), "worker-a-1");
}

#[test]
fn a_timeout_fails_the_domain_and_ends_the_group() {
    let user = User::new();
    user.write("worker-a", STUBBORN);
    user.run("--timeout 0.5").exits(1).says("a: failed (timed out)");
    wait_for_the_group_to_end(&user);
    user.jimu("resume r").exits(1).says("Attempt 2: failed (timed out)");
}

#[test]
fn what_a_finished_agent_left_running_is_ended() {
    let user = User::new();
    user.write("worker-a", "sleep 600 & echo $! > pids");
    user.run("").exits(0);
    wait_for_the_group_to_end(&user);
}

#[test]
fn a_live_owner_gives_a_conflict_even_when_it_is_stopped() {
    let user = User::new();
    user.hold("worker-a");
    let running = user.start_run("");
    user.wait_for("holding");
    user.jimu("resume r").exits(4).says("conflict");
    running.signal(Signal::STOP);
    assert!(user.jimu("resume r --json").exits(4).json()["error"].is_string());
    user.jimu(RUN).exits(4);
    assert_eq!(user.status()["status"], "running");
    running.signal(Signal::CONT);
    user.remove("hold");
    running.end().exits(0);
    assert_eq!(user.ledger(), "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1");
}

#[test]
fn a_dead_owners_agent_dies_too_and_its_run_can_be_resumed_at_once() {
    let user = User::new();
    start_stubborn(&user, "worker-b", "").kill();
    user.jimu("status r").exits(0).says("b: paused (crashed)");
    user.jimu("list").exits(0).says("paused");
    user.jimu("resume r").exits(0);
    wait_for_the_group_to_end(&user);
    assert_eq!(user.ledger(), "worker-a-1 auditor-a-1 worker-b-1 worker-b-2 auditor-b-2");
}

#[test]
fn running_the_same_plan_again_does_not_redo_a_crashed_domain() {
    let user = User::new();
    start_stubborn(&user, "worker-a", "").kill();
    user.run("").exits(1).says("a: paused (crashed)").says("resume r");
    assert_eq!(user.ledger(), "worker-a-1");
}
