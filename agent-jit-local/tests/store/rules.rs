//! The rules of `JournalStore`, each tested on both stores.

use agent_jit_core::journal::MemoryStore;
use agent_jit_local::FileStore;

use super::*;

macro_rules! on_both_stores {
    ($($rule:ident),* $(,)?) => {$(
        mod $rule {
            #[test]
            fn in_memory() {
                super::$rule(&super::MemoryStore::default());
            }

            #[test]
            fn on_disk() {
                let state = tempfile::tempdir().unwrap();
                super::$rule(&super::FileStore::new(state.path()));
            }
        }
    )*};
}

on_both_stores![
    a_run_reads_back_as_it_was_written,
    only_a_summary_makes_a_run,
    a_batch_at_the_wrong_position_changes_nothing,
    a_write_is_made_even_if_its_future_is_dropped,
    callers_are_kept_apart,
    a_run_has_one_owner,
    a_running_run_that_nobody_owns_was_killed,
    runs_are_listed_oldest_first,
    the_second_run_to_mark_a_call_learns_of_the_first,
    marks_are_found_by_time_and_state,
    a_batch_can_change_the_marks_of_other_runs,
    a_value_needs_no_run_and_can_be_replaced,
];

fn marks(store: &dyn JournalStore, since: u64, finished_since: Option<u64>) -> Vec<Mark> {
    let mut marks = block_on(store.marks(CALLER, since, finished_since)).unwrap();
    marks.sort_by_key(|mark| (mark.place.run.clone(), mark.place.record));
    marks
}

fn with_marks(state: RunState, marks: Vec<Mark>) -> Batch {
    Batch { marks, ..first(1, state, vec![attempt()]) }
}

fn a_run_reads_back_as_it_was_written(store: &dyn JournalStore) {
    let awkward = json!(["\0'\"\n😀", u64::MAX, i64::MIN, 0.1, 1e300, {"b": 1, "a": null}]);
    let all = [attempt(), read_of(10_000), intent(awkward), Record::Failed { intent: 2 }];
    write(store, "r", first(5, RunState::Running, all[..3].to_vec()));
    let summary = Summary { started: 5, title: "send()".into(), error: Some("no".into()) };
    let state = Some(RunState::Failed);
    write(
        store,
        "r",
        Batch { state, summary: Some(summary.clone()), ..append(3, all[3..].to_vec()) },
    );
    write(store, "r", Batch::default());

    let snapshot = block_on(store.read(CALLER, "r")).unwrap();
    assert_eq!(snapshot.records, all);
    assert_eq!((snapshot.entry.state, &snapshot.entry.summary), (RunState::Failed, &summary));
    assert_eq!(block_on(store.runs(CALLER)).unwrap(), [snapshot.entry]);
}

fn only_a_summary_makes_a_run(store: &dyn JournalStore) {
    let _owner = block_on(store.own(CALLER, "r")).unwrap();
    let written = block_on(store.write(CALLER, "r", append(0, vec![attempt()])));
    assert_eq!(written, Err(StoreError::NotFound));
    assert_eq!(records(store, "r"), Err(StoreError::NotFound));
    assert!(run_ids(store).is_empty());
}

fn a_batch_at_the_wrong_position_changes_nothing(store: &dyn JournalStore) {
    write(store, "r", first(1, RunState::Failed, vec![attempt()]));
    for position in [0, 2] {
        let batch = Batch {
            state: Some(RunState::Waiting),
            marks: vec![mark("r", position, "d", 1)],
            ..append(position, vec![intent(1)])
        };
        assert!(matches!(block_on(store.write(CALLER, "r", batch)), Err(StoreError::Failed(_))));
    }
    assert_eq!(records(store, "r"), Ok(vec![attempt()]));
    assert_eq!((state_of(store, "r"), marks(store, 0, Some(0))), (RunState::Failed, Vec::new()));

    let late_start = Batch { position: 1, ..first(1, RunState::Failed, vec![attempt()]) };
    assert!(block_on(store.write(CALLER, "new", late_start)).is_err());
    assert_eq!(run_ids(store), ["r"]);

    write(store, "r", Batch { state: Some(RunState::Waiting), ..append(7, Vec::new()) });
    assert_eq!(state_of(store, "r"), RunState::Waiting);
}

fn a_write_is_made_even_if_its_future_is_dropped(store: &dyn JournalStore) {
    drop(store.write(CALLER, "r", first(1, RunState::Failed, Vec::new())));
    for position in 0..20 {
        drop(store.write(CALLER, "r", append(position, vec![intent(position)])));
    }
    assert_eq!(records(store, "r"), Ok((0..20).map(intent).collect()));
}

fn callers_are_kept_apart(store: &dyn JournalStore) {
    let _owner = block_on(store.own(CALLER, "r")).unwrap();
    write(store, "r", with_marks(RunState::Running, vec![mark("r", 0, "d", 1)]));
    save(store, "r", 1);

    assert_eq!(block_on(store.read("bob", "r")), Err(StoreError::NotFound));
    assert_eq!(block_on(store.value("bob", "r")), Err(StoreError::NotFound));
    assert_eq!(block_on(store.runs("bob")), Ok(Vec::new()));
    assert_eq!(block_on(store.marks("bob", 0, Some(0))), Ok(Vec::new()));
    assert!(block_on(store.own("bob", "r")).is_ok());
    let batch = Batch {
        unmark: vec![Place { run: "r".into(), record: 0 }],
        ..with_marks(RunState::Failed, vec![mark("b", 0, "d", 1)])
    };
    assert_eq!(block_on(store.write("bob", "b", batch)), Ok(Vec::new()));
    assert_eq!(marks(store, 0, None), [mark("r", 0, "d", 1)]);
}

fn a_run_has_one_owner(store: &dyn JournalStore) {
    let owner = block_on(store.own(CALLER, "r")).unwrap();
    for _ in 0..2 {
        assert_eq!(block_on(store.own(CALLER, "r")).err(), Some(StoreError::Busy));
    }
    assert!(block_on(store.own(CALLER, "other")).is_ok());
    drop(owner);
    assert!(block_on(store.own(CALLER, "r")).is_ok());
}

fn a_running_run_that_nobody_owns_was_killed(store: &dyn JournalStore) {
    let states = || (state_of(store, "r"), block_on(store.runs(CALLER)).unwrap()[0].state);
    let owner = block_on(store.own(CALLER, "r")).unwrap();
    write(store, "r", first(1, RunState::Running, vec![attempt()]));
    assert_eq!(states(), (RunState::Running, RunState::Running));
    drop(owner);
    assert_eq!(states(), (RunState::Killed, RunState::Killed));
}

fn runs_are_listed_oldest_first(store: &dyn JournalStore) {
    for (run, time) in [("z", 1), ("a", 2), ("m", 2)] {
        write(store, run, first(time, RunState::Failed, Vec::new()));
    }
    write(store, "z", Batch { time: 9, ..append(0, vec![attempt()]) });
    assert_eq!(run_ids(store), ["z", "a", "m"]);
}

fn the_second_run_to_mark_a_call_learns_of_the_first(store: &dyn JournalStore) {
    let marked = |run: &str, state| {
        write(store, run, with_marks(state, vec![mark(run, 0, "same", 1), mark(run, 1, run, 1)]))
    };
    assert_eq!(marked("finished", RunState::Finished), []);
    assert_eq!(marked("one", RunState::Undelivered), []);
    assert_eq!(marked("two", RunState::Running), [mark("one", 0, "same", 1)]);

    let twice = vec![mark("two", 2, "same", 1), mark("two", 3, "same", 1)];
    let found = write(store, "two", Batch { marks: twice, ..Batch::default() });
    assert_eq!(found, [mark("one", 0, "same", 1)]);
}

fn marks_are_found_by_time_and_state(store: &dyn JournalStore) {
    for (run, state) in [("failed", RunState::Failed), ("finished", RunState::Finished)] {
        write(store, run, with_marks(state, vec![mark(run, 0, "a", 9), mark(run, 1, "b", 10)]));
    }
    let places = |since, finished_since| {
        let marks = marks(store, since, finished_since).into_iter();
        marks.map(|mark| format!("{} {}", mark.place.run, mark.place.record)).collect::<Vec<_>>()
    };
    assert_eq!(places(0, None), ["failed 0", "failed 1"]);
    assert_eq!(places(10, None), ["failed 1"]);
    assert_eq!(places(11, Some(10)), ["finished 1"]);
    assert_eq!(places(10, Some(9)), ["failed 1", "finished 0", "finished 1"]);

    write(store, "finished", Batch { state: Some(RunState::Undelivered), ..Batch::default() });
    assert_eq!(places(10, None), ["failed 1", "finished 1"]);
}

fn a_batch_can_change_the_marks_of_other_runs(store: &dyn JournalStore) {
    let old = (0..3).map(|record| mark("old", record, "a", 1)).collect();
    write(store, "old", with_marks(RunState::Failed, old));
    let place = |run: &str, record| Place { run: run.into(), record };
    let changed = vec![mark("old", 1, "b", 5), mark("old", 2, "c", 5), mark("old", 3, "d", 5)];
    let batch = Batch {
        unmark: vec![place("old", 0), place("old", 1), place("pruned", 0)],
        ..with_marks(RunState::Running, [&changed[..], &[mark("pruned", 0, "e", 5)]].concat())
    };
    write(store, "new", batch);
    assert_eq!(marks(store, 0, None), changed);
    assert_eq!(marks(store, 5, None), changed);
}

fn a_value_needs_no_run_and_can_be_replaced(store: &dyn JournalStore) {
    assert_eq!(value(store, "r"), Err(StoreError::NotFound));
    for saved in [json!({"b": [1.5], "a": "\0"}), json!(null)] {
        save(store, "r", saved.clone());
        assert_eq!(value(store, "r"), Ok(saved));
    }
    assert!(run_ids(store).is_empty());
}
