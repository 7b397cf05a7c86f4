//! 50 plans over two workers, while one is killed and the server is killed and restarted.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::cluster::{Cluster, ready};
use crate::user::{Running, plan, wait_until};

const RUNS: usize = 50;
const DOMAINS: [&str; 3] = ["a", "b", "c"];

/// It notes each start. While a file such as `hold-one` exists, that worker's agents for `b` wait.
/// While `hold-last` exists, all those for `c` do.
const AGENT: &str = r#"
echo "$JIMU_RUN $JIMU_DOMAIN $JIMU_ATTEMPT $JIMU_ROLE $WORKER" >> ledger
cat > /dev/null
[ $JIMU_ROLE = auditor ] && { echo '{"criteria": [{"id": 2, "verdict": "pass", "rationale": "Seen."}]}'; exit; }
[ $JIMU_DOMAIN = b ] && while [ -e hold-$WORKER ]; do echo > held-by-$WORKER-$JIMU_RUN; sleep 0.2; done
[ $JIMU_DOMAIN = c ] && while [ -e hold-last ]; do sleep 0.2; done
sleep 0.2
touch made-$JIMU_DOMAIN
echo "Made $JIMU_DOMAIN for $JIMU_RUN."
"#;

fn worker(cluster: &Cluster, name: &str) -> Running {
    let mut command = cluster.command("worker --agent 'sh agent.sh' --jobs 4 --patience 100");
    command.env("WORKER", name);
    ready(Running::start(command))
}

fn runs() -> impl Iterator<Item = String> {
    (0..RUNS).map(|number| format!("r{number}"))
}

/// Does it for every run, a few at a time.
fn for_each_run<T: Send>(each: impl Fn(&str) -> T + Sync) -> Vec<T> {
    let runs: Vec<_> = runs().collect();
    std::thread::scope(|scope| {
        let share = |runs: &[String]| runs.iter().map(|run| each(run)).collect::<Vec<_>>();
        let threads: Vec<_> =
            runs.chunks(10).map(|runs| scope.spawn(move || share(runs))).collect();
        threads.into_iter().flat_map(|thread| thread.join().unwrap()).collect()
    })
}

fn logs(cluster: &Cluster) -> Vec<Vec<Value>> {
    for_each_run(|run| {
        let log = cluster.jimu(&format!("log {run} --json --patience 100")).exits(0).stdout;
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    })
}

fn held_by(cluster: &Cluster, worker: &str) -> BTreeSet<String> {
    runs().filter(|run| cluster.path(&format!("held-by-{worker}-{run}")).exists()).collect()
}

#[test]
fn fifty_runs_survive_a_killed_worker_and_a_restarted_server() {
    let mut cluster = Cluster::on_disk();
    cluster.write("agent.sh", AGENT);
    cluster.write("plan.json", plan(&DOMAINS).to_string());
    ["hold-one", "hold-two", "hold-last"].iter().for_each(|file| cluster.write(file, ""));
    let (one, _two) = (worker(&cluster, "one"), worker(&cluster, "two"));
    let options =
        format!("--agent 'sh agent.sh' --approve {} --detach --lost-after 25", cluster.digest());
    for_each_run(|run| cluster.jimu(&format!("run plan.json --id {run} {options}")).exits(0));

    // Both workers are full of agents in mid-domain, and the other runs are queued behind them.
    wait_until("held agents", || {
        held_by(&cluster, "one").len() == 4 && held_by(&cluster, "two").len() == 4
    });
    let (before_the_kill, cut_off) = (logs(&cluster), held_by(&cluster, "one"));
    one.kill();
    let _replacement = worker(&cluster, "three");
    cluster.remove("hold-two");

    // The server dies while runs are moving.
    let starts = |cluster: &Cluster| cluster.read("ledger").lines().count();
    let before_the_restart = logs(&cluster);
    let so_far = starts(&cluster);
    cluster.remove("hold-last");
    wait_until("progress", || starts(&cluster) >= so_far + 20);
    cluster.kill_server();
    let starts_at_the_restart = starts(&cluster);
    cluster.start_server();

    let endings =
        for_each_run(|run| cluster.jimu(&format!("wait {run} --json --patience 100")).json());
    assert!(starts(&cluster) > starts_at_the_restart, "the restart came too late to matter");
    let paused: BTreeSet<_> = runs()
        .zip(&endings)
        .filter(|(_, ending)| ending["status"] != "passed")
        .map(|(run, _)| run)
        .collect();
    assert!(paused.is_superset(&cut_off), "{paused:?} lacks some of {cut_off:?}");
    for ending in endings.iter().filter(|ending| ending["status"] != "passed") {
        let is_crashed =
            |domain: &Value| domain["state"] == "paused" && domain["cause"] == "crashed";
        assert!(
            ending["domains"].as_array().is_some_and(|domains| domains.iter().any(is_crashed)),
            "{ending}"
        );
    }
    // Nobody has asked for a second attempt yet.
    assert!(cluster.read("ledger").lines().all(|line| line.split(' ').nth(2) == Some("1")));
    for_each_run(|run| cluster.jimu(&format!("resume {run}")).exits(0));

    let ledger = cluster.read("ledger");
    for (index, (run, log)) in runs().zip(logs(&cluster)).enumerate() {
        for earlier in [&before_the_kill[index], &before_the_restart[index]] {
            assert!(log.len() >= earlier.len(), "{run}");
            earlier.iter().zip(&log).for_each(|(then, now)| assert_eq!(then, now, "{run}"));
        }
        assert!(
            log.iter().zip(0..).all(|(event, sequence)| event["sequence"] == sequence),
            "{run}"
        );
        check_against_the_agents(&run, &log, &ledger);
    }
    let workers: BTreeSet<_> = ledger.lines().filter_map(|line| line.split(' ').nth(4)).collect();
    assert_eq!(workers.len(), 3);
    println!(
        "{RUNS} runs passed. {} were paused and resumed, {} of them cut off by the kill. \
         {starts_at_the_restart} of {} agents had started at the restart.",
        paused.len(),
        cut_off.len(),
        starts(&cluster)
    );
}

/// Each agent that started, by its own account, has its own `running` event, which is before its domain passed.
fn check_against_the_agents(run: &str, log: &[Value], ledger: &str) {
    let mut expected = Vec::new();
    for domain in DOMAINS {
        let states: Vec<_> = log
            .iter()
            .filter(|event| event["domain"] == domain && event["state"].is_string())
            .collect();
        let (last, earlier) = states.split_last().unwrap();
        assert!(
            last["state"] == "passed" && earlier.iter().all(|event| event["state"] != "passed"),
            "{run}"
        );
        for event in earlier.iter().filter(|event| event["state"] == "running") {
            let role = if event["output"].is_null() { "worker" } else { "auditor" };
            assert!(
                event["output"].is_null()
                    || event["output"] == format!("Made {domain} for {run}.\n")
            );
            expected.push(format!("{run} {domain} {} {role}", event["attempt"]));
        }
    }
    // A job that was lost on its way to a worker has an event and no start, so the events may be more.
    let mut expected = expected.iter();
    let started: Vec<_> =
        ledger.lines().filter(|line| line.starts_with(&format!("{run} "))).collect();
    for line in &started {
        assert!(
            expected.any(|job| line.starts_with(job)),
            "{line} was not asked for, or not then: {started:?}"
        );
    }
    assert!(started.len() >= 2 * DOMAINS.len(), "{started:?}");
}
