//! What goes, and what stays, when the store is full.

use agent_jit_core::journal::GUARD_TIME;
use agent_jit_local::FileStore;
use tempfile::TempDir;

use super::*;

const MEGABYTE: usize = 1_000_000;

fn bounded(runs: usize, bytes: usize) -> (TempDir, FileStore) {
    let state = TempDir::new().unwrap();
    let store = FileStore::new(state.path()).with_bounds(runs, bytes as u64);
    (state, store)
}

fn size(state: &TempDir, file: &str) -> usize {
    state.path().join(file).metadata().unwrap().len() as usize
}

fn without_result() -> Record {
    Record::ReadWithoutResult { tool: "fetch".into(), arguments: json!({}) }
}

#[test]
fn past_the_count_the_oldest_finished_runs_and_values_go() {
    let (_state, store) = bounded(6, 100 * MEGABYTE);
    write(&store, "failed", first(1, RunState::Failed, vec![intent(1)]));
    let _owner = block_on(store.own(CALLER, "owned")).unwrap();
    write(&store, "owned", first(2, RunState::Finished, Vec::new()));
    for number in 10..30 {
        let run = format!("r{number}");
        write(&store, &run, first(number, RunState::Finished, vec![attempt()]));
        save(&store, &run, number);
    }
    assert_eq!(run_ids(&store), ["failed", "owned", "r26", "r27", "r28", "r29"]);
    assert_eq!(
        (value(&store, "r23"), value(&store, "r24")),
        (Err(StoreError::NotFound), Ok(json!(24)))
    );
}

#[test]
fn an_unfinished_run_goes_by_count_only_once_it_is_no_longer_guarded() {
    let (_state, store) = bounded(4, 100 * MEGABYTE);
    let _owner = block_on(store.own(CALLER, "f1")).unwrap();
    for number in 1..=6 {
        write(&store, &format!("f{number}"), first(number, RunState::Failed, vec![intent(1)]));
    }
    write(&store, "a", first(GUARD_TIME, RunState::Finished, Vec::new()));
    assert_eq!(run_ids(&store).len(), 7);

    write(&store, "b", first(GUARD_TIME + 5, RunState::Finished, Vec::new()));
    assert_eq!(run_ids(&store), ["f1", "f5", "f6", "a", "b"]);
}

#[test]
fn large_effects_go_by_size_only_once_they_are_no_longer_guarded() {
    let (_state, store) = bounded(1000, 3 * MEGABYTE);
    let large = || vec![intent("x".repeat(MEGABYTE))];
    for number in 1..=4 {
        write(&store, &format!("f{number}"), first(number, RunState::Failed, large()));
    }
    assert_eq!(run_ids(&store).len(), 4);
    write(&store, "new", first(GUARD_TIME + 10, RunState::Failed, large()));
    assert_eq!(run_ids(&store), ["f4", "new"]);
}

#[test]
fn past_the_size_finished_runs_and_values_go_before_any_read_is_forgotten() {
    let (state, store) = bounded(1000, 5 * MEGABYTE);
    let journal = vec![read_of(MEGABYTE), intent(1)];
    write(&store, "failed", first(1, RunState::Failed, journal.clone()));
    for number in 10..30 {
        let run = format!("r{number}");
        write(&store, &run, first(number, RunState::Finished, vec![read_of(MEGABYTE / 2)]));
        save(&store, &run, "x".repeat(MEGABYTE / 2));
        assert!(size(&state, "runs.sqlite") <= 5 * MEGABYTE);
        assert!(size(&state, "runs.sqlite-wal") <= 9 * MEGABYTE);
    }
    assert_eq!(records(&store, "failed"), Ok(journal));
    for (run, is_kept) in [("r25", false), ("r27", true), ("r29", true)] {
        assert_eq!((records(&store, run).is_ok(), value(&store, run).is_ok()), (is_kept, is_kept));
    }
}

/// A run that read 300 MB once evicted the journal of one that had failed, and with it the guard.
#[test]
fn large_reads_lose_their_results_and_no_effect_is_dropped() {
    let (state, store) = bounded(1000, 2 * MEGABYTE);
    let done = Record::Done { intent: 1, result: Arc::new("y".repeat(MEGABYTE / 2).into()) };
    let journal = vec![read_of(10), intent(1), done.clone()];
    let marks = vec![mark("old", 1, "d", 1)];
    write(&store, "old", Batch { marks: marks.clone(), ..first(1, RunState::Failed, journal) });

    let owner = block_on(store.own(CALLER, "large")).unwrap();
    let mut journal = vec![read_of(MEGABYTE); 8];
    write(&store, "large", first(2 * GUARD_TIME, RunState::Running, journal.clone()));
    assert_eq!(records(&store, "large").as_ref(), Ok(&journal), "an owned run is left whole");
    assert_eq!(records(&store, "old"), Ok(vec![without_result(), intent(1), done]));

    drop(owner);
    journal[..7].fill(without_result());
    assert_eq!(records(&store, "large"), Ok(journal));
    assert_eq!(block_on(store.marks(CALLER, 0, None)), Ok(marks));
    assert!(size(&state, "runs.sqlite") + size(&state, "runs.sqlite-wal") <= 2 * MEGABYTE);
}

#[test]
fn the_newest_value_stays_however_large_it_is() {
    let (state, store) = bounded(1000, MEGABYTE);
    save(&store, "large", "x".repeat(3 * MEGABYTE));
    write(&store, "later", first(1, RunState::Failed, vec![intent(1)]));
    assert!(value(&store, "large").is_ok());

    save(&store, "small", 1);
    assert_eq!(
        (value(&store, "large"), value(&store, "small")),
        (Err(StoreError::NotFound), Ok(json!(1)))
    );
    assert!(size(&state, "runs.sqlite") <= MEGABYTE);
}
