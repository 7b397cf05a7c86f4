//! Both stores keep the contract, and bad storage is a clear error that changes nothing.

use std::fs;
use std::path::Path;

use jimu_core::store::*;
use jimu_core::{Error, Status};
use serde_json::{Value as Json, json};
use tempfile::{TempDir, tempdir};

use crate::bench::*;

const DATABASE: &str = "jimu.sqlite";

fn open(directory: &TempDir) -> SqliteStore {
    SqliteStore::open(directory.path()).unwrap()
}

fn execute(directory: &Path, sql: &str) {
    Bundled(directory.to_owned()).open(DATABASE).unwrap().query(sql, &[]).unwrap();
}

async fn with_failed_run() -> TempDir {
    let directory = tempdir().unwrap();
    let bench = Bench::on(open(&directory));
    bench.will("work b", [Act::Fail]);
    bench.plan(chain("ab")).await;
    directory
}

/// Tries to resume, which must fail, start no agent and leave the file as it was.
async fn refusal(directory: &TempDir) -> StoreError {
    let before = fs::read(directory.path().join(DATABASE)).unwrap();
    let error = match SqliteStore::open(directory.path()).map(Bench::on) {
        Err(error) => error,
        Ok(bench) => match (bench.resume().await, bench.jobs().as_str()) {
            (Err(Error::Store(error)), "") => error,
            other => panic!("{other:?}"),
        },
    };
    assert!(fs::read(directory.path().join(DATABASE)).unwrap() == before, "it changed: {error}");
    error
}

#[test]
fn both_stores_conform() {
    let (memory, directory) = (MemoryStore::default(), tempdir().unwrap());
    assert_eq!(conformance::check(&memory, &memory.clone()), Ok(()));
    assert_eq!(conformance::check(&open(&directory), &open(&directory)), Ok(()));
}

#[test]
fn many_can_make_the_store_at_once() {
    let directory = tempdir().unwrap();
    std::thread::scope(|scope| (0..8).for_each(|_| drop(scope.spawn(|| open(&directory)))));
}

#[tokio::test(start_paused = true)]
async fn a_full_disk_loses_no_event_and_the_run_goes_on_once_there_is_room() {
    struct Small(Bundled);
    impl Sqlite for Small {
        fn open(&self, file: &str) -> Result<Box<dyn Connection>, SqlError> {
            let mut connection = self.0.open(file)?;
            connection.query("PRAGMA max_page_count = 20", &[])?;
            Ok(connection)
        }
    }
    let directory = tempdir().unwrap();
    let full = Bench::on(SqlStore::on(Small(Bundled(directory.path().to_owned()))).unwrap());
    let long =
        json!({"criteria": [{"id": 1, "verdict": "pass", "rationale": "x".repeat(1 << 20)}]});
    full.will("audit a", [Act::Say(long)]);
    let error = full.try_plan(chain("ab")).await.unwrap_err();
    assert_eq!(error.to_string(), "the store failed: database or disk is full");
    assert_eq!(
        (full.jobs().as_str(), full.last_event().as_str()),
        ("a a?", "a attempt 1: auditing")
    );

    let roomy = Bench::on(open(&directory));
    assert_eq!((roomy.resume().await, roomy.jobs().as_str()), (Ok(Status::Passed), "a? b b?"));
}

#[tokio::test(start_paused = true)]
async fn a_corrupt_file_is_reported_and_left_alone() {
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| bytes.fill(b'x'), |bytes| bytes[4096..].fill(0xff), |bytes| bytes.truncate(5000)];
    for damage in damages {
        let directory = with_failed_run().await;
        let path = directory.path().join(DATABASE);
        let mut bytes = fs::read(&path).unwrap();
        damage(&mut bytes);
        fs::write(path, bytes).unwrap();
        assert_has(&refusal(&directory).await.to_string(), &["the store is damaged"]);
    }
}

#[tokio::test(start_paused = true)]
async fn newer_or_altered_contents_are_reported_and_left_alone() {
    let set =
        |change| format!("UPDATE events SET body = json_set(body, {change}) WHERE sequence = 1");
    let cases = [
        ("PRAGMA user_version = 2".to_owned(), "format version 2"),
        (set("'$.version', 3"), "format version 3"),
        (set("'$.version', 3, '$.type', 'domain/new'"), "format version 3"),
        (set("'$.type', 'domain/new'"), "damaged: event 1"),
        (set("'$.plan.goal', 'Not what was approved'"), "damaged: event 1"),
        ("UPDATE events SET body = '{' WHERE sequence = 2".to_owned(), "damaged: event 2"),
        ("DELETE FROM events WHERE sequence = 3".to_owned(), "damaged: event 3"),
    ];
    for (sql, message) in cases {
        let directory = with_failed_run().await;
        execute(directory.path(), &sql);
        assert_has(&refusal(&directory).await.to_string(), &[message]);
    }
}

#[tokio::test(start_paused = true)]
async fn another_programs_database_is_reported_and_left_alone() {
    for sql in ["PRAGMA user_version = 0", "PRAGMA user_version = 7", "PRAGMA application_id = -1"]
    {
        let directory = tempdir().unwrap();
        execute(directory.path(), "CREATE TABLE theirs (x)");
        execute(directory.path(), sql);
        assert_has(&refusal(&directory).await.to_string(), &["not a Jimu database"]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_newer_event_is_refused_from_any_store() {
    let (bench, store) = (Bench::new(), MemoryStore::default());
    bench.plan(chain("a")).await;
    let mut log = bench.log();
    log[2].version = 2;
    store.append(RUN, "", &log).unwrap();
    assert_eq!(Bench::on(store).resume().await, Err(StoreError::NewerFormat(2).into()));
}

#[tokio::test(start_paused = true)]
async fn an_oversized_output_is_stored_whole_and_handed_on_whole() {
    let deep = (0..200).fold(Json::Null, |inner, _| json!([inner]));
    let long: String = (0..200_000).map(|n| format!("{n} é\0\n")).collect();
    for (output, text) in [(json!(long), long), (deep.clone(), deep.to_string())] {
        let directory = tempdir().unwrap();
        let first = Bench::on(open(&directory));
        first.will("work a", [Act::Say(output)]);
        crash_amid(2, first.plan(chain("ab"))).await;
        let second = Bench::on(open(&directory));
        assert_eq!(second.resume().await, Ok(Status::Passed));
        assert!(
            second.brief("audit a").text.contains(&text)
                && second.brief("work b").text.contains(&text)
        );
    }
}
