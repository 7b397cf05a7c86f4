//! The database as a file: its format, its permissions, and files that are not it.

use std::fs;

use agent_jit_local::FileStore;
use tempfile::TempDir;

use super::*;

fn execute(state: &TempDir, sql: &str) {
    let database = rusqlite::Connection::open(state.path().join("runs.sqlite")).unwrap();
    database.execute_batch(sql).unwrap();
}

fn with_one_run() -> TempDir {
    let state = TempDir::new().unwrap();
    let store = FileStore::new(state.path());
    write(&store, "r", first(1, RunState::Failed, vec![attempt(), intent(1)]));
    write(&store, "sound", first(2, RunState::Failed, vec![attempt()]));
    state
}

#[test]
fn a_newer_or_foreign_or_damaged_database_is_refused_and_left_alone() {
    let newer = with_one_run();
    execute(&newer, "PRAGMA user_version = 3");
    let foreign = TempDir::new().unwrap();
    execute(&foreign, "CREATE TABLE runs (distance)");
    let text = TempDir::new().unwrap();
    fs::write(text.path().join("runs.sqlite"), "Monday: 5 km\n".repeat(100)).unwrap();

    for (state, cause) in [
        (newer, "runs.sqlite is from a later release: it has format version 3"),
        (foreign, "runs.sqlite is not a database of Agent JIT's runs"),
        (text, "runs.sqlite is damaged"),
    ] {
        let file = state.path().join("runs.sqlite");
        let before = fs::read(&file).unwrap();
        let store = FileStore::new(state.path());
        let written = block_on(store.write(CALLER, "new", first(1, RunState::Failed, Vec::new())));
        for error in [written.unwrap_err(), records(&store, "r").unwrap_err()] {
            assert!(error.to_string().contains(cause), "{error}");
        }
        drop(store);
        assert!(fs::read(&file).unwrap() == before);
    }
}

#[test]
fn a_run_that_cannot_be_read_is_named_and_the_others_still_open() {
    for (change, cause) in [
        ("UPDATE records SET body = '{' WHERE id = (1 << 32) + 1", "record 1 of run `r`"),
        ("DELETE FROM records WHERE id = 1 << 32", "has 1 of its 2 records"),
        ("UPDATE runs SET format = 3 WHERE run = 'r'", "format version 3"),
    ] {
        let state = with_one_run();
        execute(&state, change);
        let store = FileStore::new(state.path());
        let error = records(&store, "r").unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
        assert_eq!(records(&store, "sound"), Ok(vec![attempt()]));
    }
}

#[test]
fn a_store_that_cannot_be_opened_says_why_and_tries_again() {
    let outer = TempDir::new().unwrap();
    let state = outer.path().join("state");
    let store = FileStore::new(&state);
    assert!(!state.exists(), "nothing is made before the first use");
    fs::write(&state, "in the way").unwrap();
    let error = block_on(store.runs(CALLER)).unwrap_err().to_string();
    assert!(error.contains(state.to_str().unwrap()), "{error}");

    fs::remove_file(&state).unwrap();
    assert!(run_ids(&store).is_empty());
}

#[cfg(unix)]
#[test]
fn only_the_owner_can_read_the_files() {
    use std::os::unix::fs::PermissionsExt;

    let outer = TempDir::new().unwrap();
    let state = outer.path().join("state");
    let store = FileStore::new(&state);
    let _owner = block_on(store.own(CALLER, "r")).unwrap();
    let names = file_names(&state);
    assert_eq!(names, ["locks", "runs.sqlite", "runs.sqlite-shm", "runs.sqlite-wal"]);
    for name in names.iter().map(String::as_str).chain([".", "locks/owner-0"]) {
        assert_eq!(state.join(name).metadata().unwrap().permissions().mode() & 0o077, 0, "{name}");
    }
}
