//! Opening format 1. Version 0.1.0 wrote the files in `format-1`, for three runs in the directory `/`.

use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;
use std::time::{Duration, UNIX_EPOCH};

use agent_jit_core::journal::Snapshot;
use agent_jit_local::FileStore;
use tempfile::TempDir;

use super::processes::{kill, start, told};
use super::*;

pub(crate) const OLD_CALLER: &str = r#""/""#;
const HASH: &str = "df7e940f72aa93cbcb6d70cc35124b07";
/// It only read, so it has a value and no journal.
const READER: &str = "red224aafd2ac";
const FINISHED: &str = "r0c02436b7f01";
/// It sent to user 1, and failed to send to user 2.
pub(crate) const FAILED: &str = "ra9db89b7f692";
/// When the files were written.
pub(crate) const TIME: u64 = 1_800_000_000_000;

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/store/format-1")
}

fn original(run: &str, extension: &str) -> Vec<u8> {
    fs::read(fixtures().join(format!("{HASH}-{run}.{extension}"))).unwrap()
}

fn path(state: &TempDir, run: &str, extension: &str) -> PathBuf {
    state.path().join(format!("runs/{HASH}-{run}.{extension}"))
}

fn put_old_files(state: &TempDir) {
    fs::create_dir_all(state.path().join("runs")).unwrap();
    for name in file_names(&fixtures()) {
        let mut file = File::create(state.path().join("runs").join(&name)).unwrap();
        file.write_all(&fs::read(fixtures().join(&name)).unwrap()).unwrap();
        file.set_modified(UNIX_EPOCH + Duration::from_millis(TIME)).unwrap();
    }
}

pub(crate) fn old_state() -> (TempDir, FileStore) {
    let state = TempDir::new().unwrap();
    put_old_files(&state);
    let store = FileStore::new(state.path());
    (state, store)
}

fn read(store: &FileStore, run: &str) -> Result<Snapshot, StoreError> {
    block_on(store.read(OLD_CALLER, run))
}

fn marked_runs(store: &FileStore) -> Vec<String> {
    let marks = block_on(store.marks(OLD_CALLER, 0, Some(0))).unwrap();
    marks.into_iter().map(|mark| mark.place.run).collect()
}

fn failed_journal() -> Vec<Record> {
    let result = Arc::new(json!([{"id": 1}, {"id": 2}]));
    vec![
        attempt(),
        Record::Read { tool: "users".into(), arguments: json!({}), result },
        intent(1),
        Record::Done { intent: 2, result: Arc::new(json!("m1")) },
        intent(2),
        Record::Failed { intent: 4 },
    ]
}

#[test]
fn every_old_run_and_value_opens_whole() {
    let (state, store) = old_state();
    let place = Place { run: FAILED.into(), record: 0 };
    let guard = Mark { place, tool: String::new(), digest: String::new(), time: TIME };
    assert_eq!(block_on(store.marks(OLD_CALLER, TIME, Some(0))), Ok(vec![guard]));
    assert!(!state.path().join("runs").exists());

    let failed = read(&store, FAILED).unwrap();
    assert_eq!((failed.entry.state, failed.entry.summary.started), (RunState::Failed, TIME));
    assert_eq!(failed.records, failed_journal());
    let finished = read(&store, FINISHED).unwrap();
    assert_eq!((finished.entry.state, &finished.records[1]), (RunState::Finished, &intent("é")));
    let value = |run| block_on(store.value(OLD_CALLER, run)).unwrap().to_string();
    assert_eq!(value(FINISHED), r#""m0""#);
    assert_eq!(value(READER), r#"{"users":[{"id":1},{"id":2}],"half":0.5}"#);
    assert_eq!(records(&store, FAILED), Err(StoreError::NotFound), "it is another caller's");
}

#[test]
fn a_journal_cut_at_any_byte_opens_with_its_whole_records() {
    let (state, store) = old_state();
    let bytes = original(FAILED, "journal");
    for length in 0..=bytes.len() {
        fs::write(path(&state, &format!("cut-{length}"), "journal"), &bytes[..length]).unwrap();
    }
    for length in 0..=bytes.len() {
        let whole = bytes[..length].iter().filter(|byte| **byte == b'\n').count().saturating_sub(1);
        let records = read(&store, &format!("cut-{length}")).unwrap().records;
        assert_eq!(records, failed_journal()[..whole]);
    }
}

#[test]
fn a_damaged_file_is_named_and_kept_and_the_others_still_open() {
    let (state, store) = old_state();
    let damaged = [
        ("torn", "journal", &b"{\"agent_jit_journal\":1}\n{\"typ\n{}"[..], "line 2 is damaged"),
        ("binary", "journal", b"\xff\0\n", "line 1 is damaged"),
        ("newer", "journal", b"{\"agent_jit_journal\":7}\n", "format version 7"),
        ("half", "value", b"{\"version\":1,\"val", "it is damaged"),
    ];
    for (run, extension, contents, _) in damaged {
        fs::write(path(&state, run, extension), contents).unwrap();
    }
    fs::write(state.path().join("runs/notes.journal"), "not ours").unwrap();

    assert_eq!(read(&store, FAILED).unwrap().records, failed_journal());
    for (run, extension, contents, cause) in damaged {
        let error = match extension {
            "journal" => read(&store, run).unwrap_err().to_string(),
            _ => block_on(store.value(OLD_CALLER, run)).unwrap_err().to_string(),
        };
        let kept = path(&state, run, &format!("{extension}.damaged"));
        assert!(error.contains(cause) && error.contains(kept.to_str().unwrap()), "{error}");
        assert_eq!(fs::read(kept).unwrap(), contents);
    }
    assert!(state.path().join("runs/notes.journal").exists());
}

#[test]
fn a_file_that_cannot_be_read_now_is_left_for_later() {
    let (state, store) = old_state();
    let files = [(FAILED, "journal"), (READER, "value")];
    for (run, extension) in files {
        fs::remove_file(path(&state, run, extension)).unwrap();
        fs::create_dir(path(&state, run, extension)).unwrap();
    }
    assert!(read(&store, FAILED).unwrap_err().to_string().contains(".journal: "));
    assert!(matches!(block_on(store.value(OLD_CALLER, READER)), Err(StoreError::Failed(_))));

    for (run, extension) in files {
        fs::remove_dir(path(&state, run, extension)).unwrap();
        fs::write(path(&state, run, extension), original(run, extension)).unwrap();
    }
    assert_eq!(read(&store, FAILED).unwrap().records, failed_journal());
    assert_eq!(marked_runs(&store), [FAILED]);
    assert!(block_on(store.value(OLD_CALLER, READER)).is_ok());
}

#[test]
fn a_journal_that_an_old_process_holds_guards_and_is_moved_once_it_is_free() {
    let (state, store) = old_state();
    let mut held = File::options().append(true).open(path(&state, FAILED, "journal")).unwrap();
    held.lock().unwrap();

    assert_eq!(marked_runs(&store), [FAILED]);
    assert_eq!(read(&store, FAILED).unwrap().entry.state, RunState::Running);
    assert_eq!(block_on(store.own(OLD_CALLER, FAILED)).err(), Some(StoreError::Busy));
    assert_eq!(file_names(&state.path().join("runs")).len(), 2);

    // The old process goes on, succeeds, and ends.
    held.write_all(b"{\"type\":\"attempt\"}\n").unwrap();
    fs::remove_file(path(&state, FAILED, "unsettled")).unwrap();
    held.unlock().unwrap();
    let moved = read(&store, FAILED).unwrap();
    assert_eq!((moved.entry.state, moved.records.len()), (RunState::Finished, 7));
    assert!(marked_runs(&store).is_empty() && !state.path().join("runs").exists());
}

#[cfg(unix)]
#[test]
fn an_old_process_that_opened_a_journal_too_late_finds_it_unreadable() {
    let (state, store) = old_state();
    let opened = File::open(path(&state, FAILED, "journal")).unwrap();
    read(&store, FAILED).unwrap();
    let text = std::io::read_to_string(opened).unwrap();
    assert!(serde_json::from_str::<Value>(text.lines().last().unwrap()).is_err());
}

#[test]
fn files_that_a_crash_left_after_their_copy_undo_nothing() {
    let (state, store) = old_state();
    drop(block_on(store.own(OLD_CALLER, FAILED)).unwrap());
    let resumed = Batch {
        state: Some(RunState::Finished),
        unmark: vec![Place { run: FAILED.into(), record: 0 }],
        ..append(6, vec![attempt()])
    };
    block_on(store.write(OLD_CALLER, FAILED, resumed)).unwrap();

    put_old_files(&state);
    let snapshot = read(&store, FAILED).unwrap();
    assert_eq!((snapshot.entry.state, snapshot.records.len()), (RunState::Finished, 7));
    assert_eq!(block_on(store.runs(OLD_CALLER)).unwrap().len(), 2);
    assert!(marked_runs(&store).is_empty() && !state.path().join("runs").exists());
}

#[test]
fn processes_that_migrate_together_or_are_killed_at_it_lose_nothing() {
    let (state, store) = old_state();
    let copies: Vec<_> = (0..400).map(|number| format!("copy-{number}")).collect();
    for run in &copies {
        fs::write(path(&state, run, "journal"), original(FAILED, "journal")).unwrap();
        fs::write(path(&state, run, "unsettled"), "").unwrap();
    }
    let files_left = || fs::read_dir(state.path().join("runs")).map_or(0, Iterator::count);
    for fewer_than in [790, 600, 450] {
        let mut child = start(state.path(), "list", OLD_CALLER);
        while files_left() >= fewer_than {
            assert!(child.try_wait().unwrap().is_none());
        }
        kill(child);
    }
    for mut child in [(); 3].map(|()| start(state.path(), "list", OLD_CALLER)) {
        assert_eq!(told(&mut child, "runs: "), "402");
        kill(child);
    }

    assert_eq!(marked_runs(&store).len(), 401);
    for run in &copies {
        assert_eq!(read(&store, run).unwrap().records, failed_journal());
    }
}
