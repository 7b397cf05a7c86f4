//! A store that cannot be used is a clear error, and stays as it is.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::user::{RUN, Running, User};

/// With `r` failed at `b`, and the database then changed by `sql`.
fn user_after(sql: &str) -> User {
    let user = User::new();
    user.write("worker-b", "[ $JIMU_ATTEMPT = 1 ] && exit 1");
    user.run("").exits(1);
    user.remove("ledger");
    rusqlite::Connection::open(user.database()).unwrap().execute_batch(sql).unwrap();
    user
}

#[track_caller]
fn assert_refused(user: &User, complaint: &str) {
    let before = fs::read(user.database()).unwrap();
    for line in [RUN, "resume r", "pause r", "cancel r", "approve r", "status r", "log r", "list"] {
        user.jimu(line).exits(2).says(complaint);
    }
    assert!(fs::read(user.database()).unwrap() == before && user.ledger().is_empty());
}

#[test]
fn a_corrupt_database_is_refused() {
    let user = user_after("");
    let whole = fs::read(user.database()).unwrap();
    for corrupt in [&b"This is no database. ".repeat(500), &whole[..5000]] {
        fs::write(user.database(), corrupt).unwrap();
        assert_refused(&user, "damaged");
    }
}

#[test]
fn a_newer_or_damaged_log_is_refused() {
    for (sql, complaint) in [
        ("PRAGMA user_version = 2", "format version 2"),
        (
            "UPDATE events SET body = json_set(body, '$.version', 3) WHERE sequence = 4",
            "format version 3",
        ),
        ("DELETE FROM events WHERE sequence = 4", "damaged"),
        ("UPDATE events SET body = replace(body, 'test -e made-b', 'touch unapproved')", "damaged"),
    ] {
        assert_refused(&user_after(sql), complaint);
    }
}

#[test]
fn one_damaged_run_does_not_hide_the_others() {
    let user = user_after("UPDATE events SET body = '{' WHERE sequence = 2");
    user.jimu("run plan.json --agent true --id sound").exits(3);
    user.jimu("list").exits(2).says("unreadable").says("sound");
    assert_eq!(user.jimu("list --json").exits(2).json()["runs"][0]["status"], "unreadable");
}

#[test]
fn an_output_that_cannot_be_stored_is_an_error_and_the_run_can_go_on_later() {
    let user = user_after("");
    user.write("worker-b", "[ $JIMU_ATTEMPT = 2 ] && head -c 2000000 /dev/zero | tr '\\0' x");
    let limited = user.shell("trap '' XFSZ; ulimit -f 500; jimu resume r");
    Running::start(limited).end().exits(2).says("the store failed");
    user.jimu("resume r").exits(0);
    assert_eq!(user.ledger(), "worker-b-2 worker-b-3 auditor-b-3");
}

#[test]
fn only_its_owner_can_read_the_store() {
    let user = user_after("");
    for path in [user.database().as_path(), user.database().parent().unwrap()] {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
}
