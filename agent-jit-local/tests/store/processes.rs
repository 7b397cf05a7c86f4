//! Several processes on one store, and processes that die.

use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};

use agent_jit_local::FileStore;
use tempfile::TempDir;

use super::*;

const WRITES: usize = 25;

/// Starts this test program again, as [`child`].
pub(crate) fn start(state: &Path, role: &str, run: &str) -> Child {
    Command::new(std::env::current_exe().unwrap())
        .args(["--exact", "processes::child", "--ignored", "--nocapture"])
        .env("CHILD_STATE", state)
        .envs([("CHILD_ROLE", role), ("CHILD_RUN", run)])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap()
}

/// Waits for a line that the child begins with `label`, and gives the rest of it.
pub(crate) fn told(child: &mut Child, label: &str) -> String {
    let mut lines = BufReader::new(child.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    lines.find_map(|line| Some(line.split_once(label)?.1.to_owned())).unwrap()
}

pub(crate) fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

#[test]
#[ignore = "the other tests start it as a process"]
fn child() {
    let variable = |name| std::env::var(name).ok();
    let Some(state) = variable("CHILD_STATE") else { return };
    let run = &variable("CHILD_RUN").unwrap();
    let store = &FileStore::new(Path::new(&state));
    match &*variable("CHILD_ROLE").unwrap() {
        "write for ever" => {
            let _owner = block_on(store.own(CALLER, run)).unwrap();
            write(store, run, first(1, RunState::Running, Vec::new()));
            for number in 0.. {
                let done = Record::Done { intent: 2 * number, result: Arc::new(json!(number)) };
                write(store, run, append(2 * number, vec![intent(number), done]));
                if number == WRITES {
                    println!("written");
                }
            }
        }
        "mark" => {
            let _owner = block_on(store.own(CALLER, run)).unwrap();
            let marks = vec![mark(run, 0, "same", 1)];
            let others =
                write(store, run, Batch { marks, ..first(1, RunState::Failed, Vec::new()) });
            for number in 0..WRITES {
                // Nothing waits for these but the store's own end.
                drop(store.write(CALLER, run, append(number, vec![intent(number)])));
            }
            println!("others: {}", others.len());
        }
        "list" => {
            println!("runs: {}", block_on(store.runs(run)).unwrap().len());
            std::io::stdin().read_to_end(&mut Vec::new()).unwrap();
        }
        other => panic!("{other} is not a role"),
    }
}

#[test]
fn a_killed_process_loses_its_run_and_none_of_its_writes() {
    let state = TempDir::new().unwrap();
    let store = FileStore::new(state.path());
    for run in ["a", "b", "c"] {
        let mut child = start(state.path(), "write for ever", run);
        told(&mut child, "written");
        assert_eq!(block_on(store.own(CALLER, run)).err(), Some(StoreError::Busy));
        // The child has the lock file that the one before it had.
        for entry in block_on(store.runs(CALLER)).unwrap() {
            let expected = if entry.run == run { RunState::Running } else { RunState::Killed };
            assert_eq!(entry.state, expected, "{} beside {run}", entry.run);
        }
        kill(child);

        assert_eq!(state_of(&store, run), RunState::Killed);
        let length = records(&store, run).unwrap().len();
        assert!(length > 2 * WRITES && length.is_multiple_of(2), "{length} records");
    }
    let _owner = block_on(store.own(CALLER, "c")).unwrap();
    write(&store, "c", append(records(&store, "c").unwrap().len(), vec![attempt()]));
    assert_eq!(file_names(&state.path().join("locks")), ["owner-0", "owner-1"]);
}

#[test]
fn processes_that_start_together_on_no_database_take_turns() {
    let state = TempDir::new().unwrap();
    let directory = state.path().join("not/made/yet");
    let runs = ["a", "b", "c", "d", "e", "f"];
    let mut others = runs.map(|run| start(&directory, "mark", run)).map(|mut child| {
        let others = told(&mut child, "others: ");
        assert!(child.wait().unwrap().success());
        others
    });
    others.sort();
    assert_eq!(others, ["0", "1", "2", "3", "4", "5"]);

    let store = FileStore::new(&directory);
    for run in runs {
        assert_eq!(records(&store, run), Ok((0..WRITES).map(intent).collect()));
    }
}

#[test]
fn two_stores_in_one_process_respect_each_other() {
    let state = TempDir::new().unwrap();
    let [one, other] = [(); 2].map(|()| FileStore::new(state.path()));
    let owner = block_on(one.own(CALLER, "r")).unwrap();
    drop(one.write(CALLER, "r", first(1, RunState::Running, vec![intent(1)])));
    drop(one);
    assert_eq!(block_on(other.own(CALLER, "r")).err(), Some(StoreError::Busy));
    drop(owner);
    assert!(block_on(other.own(CALLER, "r")).is_ok());
    assert_eq!(records(&other, "r"), Ok(vec![intent(1)]));
}

#[test]
fn flushing_waits_for_the_writes_that_are_queued() {
    let state = TempDir::new().unwrap();
    let store = FileStore::new(state.path());
    drop(store.write(CALLER, "r", first(1, RunState::Failed, vec![read_of(1 << 20), intent(1)])));
    block_on(store.flush());
    assert_eq!(run_ids(&FileStore::new(state.path())), ["r"]);
}
