//! Real crashes and real races. What ran is counted from the agents' own ledger.

use std::collections::HashSet;
use std::time::Duration;

use serde_json::Value;

use crate::user::{RUN, User, plan, wait_until};

/// The log has no gap, and every agent that started was announced in it first, and only once. No work
/// starts once a domain's output is stored, and nothing at all once it has passed.
fn assert_accounted_for(user: &User, events: &[Value]) {
    let (mut announced, mut worked, mut passed) = (HashSet::new(), HashSet::new(), HashSet::new());
    for (event, sequence) in events.iter().zip(0..) {
        assert_eq!(event["sequence"], sequence);
        let Some(domain) = event["domain"].as_str() else { continue };
        assert!(!passed.contains(domain), "{event}");
        if event["state"] == "running" {
            let role = if event.get("output").is_some() { "auditor" } else { "worker" };
            assert!(role == "auditor" || !worked.contains(domain), "{event}");
            worked.extend((role == "auditor").then_some(domain));
            announced.insert(format!("{role}-{domain}-{}", event["attempt"]));
        }
        passed.extend((event["state"] == "passed").then_some(domain));
    }
    for started in user.read("ledger").lines() {
        assert!(
            announced.remove(started),
            "{started} ran unannounced, or twice: {}",
            user.ledger()
        );
    }
}

#[test]
fn a_hundred_kills_lose_no_event_and_repeat_no_finished_work() {
    let (mut kills, mut moment) = (0, 0_usize);
    let mut interrupted = HashSet::new();
    while kills < 100 {
        let user = User::new();
        user.write("plan.json", plan(&["a", "b", "c"]).to_string());
        let first = format!("{RUN} --approve {}", user.digest());
        let mut events: Vec<Value> = Vec::new();
        loop {
            // The moment varies in two ways: the lines of progress seen, and a delay after the last.
            moment += 1;
            let mut running = user.start(if events.len() < 3 { &first } else { "resume r" });
            wait_until("progress", || {
                running.stderr().lines().count() >= moment % 5 || running.has_ended()
            });
            std::thread::sleep(Duration::from_micros((moment * 1237 % 9000) as u64));
            let ended = running.kill();
            kills += usize::from(ended.status.is_none());
            assert!(matches!(ended.status, None | Some(0)), "{ended:#?}");

            let log = user.jimu("log r --json");
            assert!(log.status == Some(0) || log.stderr.contains("there is no run"), "{log:#?}");
            let lines = log.stdout.lines().filter(|_| log.status == Some(0));
            let now: Vec<Value> = lines.map(|line| serde_json::from_str(line).unwrap()).collect();
            assert!(now.starts_with(&events), "an event was lost or changed");
            let shown = ended.stderr.lines().filter(|line| line.starts_with("[r]")).count();
            assert!(
                now.len() >= events.len() + shown,
                "an event was shown but not stored: {ended:#?}"
            );
            events = now;
            assert_accounted_for(&user, &events);
            match events.last() {
                Some(last) if last["domain"] == "c" && last["state"] == "passed" => break,
                Some(last) if last["state"] == "running" => {
                    interrupted.insert(last.get("output").is_some());
                }
                _ => {}
            }
        }
        assert_eq!(user.status()["status"], "passed");
        assert!(["a", "b", "c"].iter().all(|id| user.ledger().contains(&format!("auditor-{id}"))));
    }
    assert_eq!(interrupted.len(), 2, "both workers and audits must have been cut off");
}

#[test]
fn of_racing_resumes_one_wins_a_hundred_times() {
    let user = User::new();
    user.write("worker-b", "hold; exit 1");
    user.run("").exits(1);
    let mut expected = user.ledger();
    for race in 0..100 {
        user.write("hold", "");
        user.remove("holding");
        let mut racers: Vec<_> = (0..2 + race % 2).map(|_| user.start("resume r")).collect();
        // The winner cannot end while its agent is held.
        while racers.len() > 1 {
            let mut loser = None;
            wait_until("a loser", || {
                loser = racers.iter_mut().position(|racer| racer.has_ended());
                loser.is_some()
            });
            racers.remove(loser.unwrap()).end().exits(4);
        }
        let mut winner = racers.remove(0);
        wait_until("the winner's agent", || user.path("holding").exists() || winner.has_ended());
        assert!(!winner.has_ended(), "nobody won: {:#?}", winner.end());
        // Half of the races are thus for a dead owner's run.
        if race % 4 < 2 {
            winner.kill();
        } else {
            user.remove("hold");
            winner.end().exits(1);
        }
        expected += &format!(" worker-b-{}", race + 2);
        assert_eq!(user.ledger(), expected);
    }
    user.remove("worker-b");
    user.jimu("resume r").exits(0);
    let events = user.events();
    assert_accounted_for(&user, &events);
    assert_eq!(events.iter().filter(|event| event["cause"] == "crashed").count(), 50);
    assert_eq!(events.iter().filter(|event| event["cause"] == "agent_failed").count(), 51);
}

#[test]
fn runs_that_start_at_once_share_a_new_store() {
    let user = User::new();
    let line = format!("run plan.json --agent 'sh agent.sh' --approve {}", user.digest());
    for running in [(); 6].map(|()| user.start(&line)) {
        running.end().exits(0);
    }
    assert_eq!(user.jimu("list --json").json()["runs"].as_array().unwrap().len(), 6);
}
