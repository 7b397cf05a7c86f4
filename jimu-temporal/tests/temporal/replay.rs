//! Recorded histories replay, so that a change cannot strand the runs that are open.

use std::fs;

use crate::cluster::Cluster;
use crate::stubborn::start_stubborn;
use crate::user::{RUN, repository};

fn replay(history: &[u8]) -> Result<(), String> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(jimu_temporal::replay(history)).map_err(|error| error.to_string())
}

fn recorded() -> Vec<Vec<u8>> {
    let files = fs::read_dir(repository().join("jimu-temporal/tests/histories")).unwrap();
    files.map(|file| fs::read(file.unwrap().path()).unwrap()).collect()
}

#[test]
fn every_recorded_history_replays() {
    let histories = recorded();
    assert!(!histories.is_empty());
    for history in histories {
        assert_eq!(replay(&history), Ok(()));
    }
}

#[test]
fn a_history_that_this_release_would_not_make_is_refused() {
    // Another activity; and an approval that no longer fits.
    for (old, new) in [("\n\x05audit", "\n\x05other"), (r#""retries":1"#, r#""retries":2"#)] {
        let mut history = recorded().remove(0);
        let place = history.windows(old.len()).position(|bytes| bytes == old.as_bytes()).unwrap();
        history[place..place + old.len()].copy_from_slice(new.as_bytes());
        let error = replay(&history).expect_err(new);
        assert!(error.to_lowercase().contains("nondetermin"), "{new}: {error}");
    }
}

/// With `RECORD_HISTORY=FILE` it also writes the history there. Add new ones, and keep the old.
#[test]
fn a_run_that_takes_every_path_replays() {
    let cluster = Cluster::new();
    let worker = cluster.worker("");
    cluster.jimu(&format!("{RUN} --lost-after 6")).exits(3);
    cluster.write("auditor-b", "[ $JIMU_ATTEMPT -lt 3 ] && say fail 'It wobbles.'");
    start_stubborn(&cluster, "worker-a", "--detach --retries 1").end().exits(0);
    cluster.jimu("pause r").exits(0);
    cluster.jimu("resume r").exits(1).says("b: paused (audit failed)");
    cluster.jimu("resume r --audit-only").exits(0);

    cluster.hold("worker-b");
    cluster.jimu("resume r --from b --note Again. --detach").exits(0);
    cluster.wait_for("holding");
    let events = cluster.events();
    worker.kill();
    let _worker = cluster.worker("");
    cluster.jimu("wait r").exits(1).says("b: paused (crashed)");
    cluster.remove("holding");
    cluster.jimu("resume r --detach").exits(0);
    cluster.wait_for("holding");
    cluster.jimu("cancel r").exits(0);
    assert!(cluster.events().starts_with(&events));

    cluster.jimu("replay r --save history").exits(0).says("replays");
    assert_eq!(replay(&fs::read(cluster.path("history")).unwrap()), Ok(()));
    cluster.jimu("replay other").exits(2).says("there is no run");
    if let Some(file) = std::env::var_os("RECORD_HISTORY") {
        fs::copy(cluster.path("history"), file).unwrap();
    }
}
