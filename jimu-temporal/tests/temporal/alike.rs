//! The two commands take the same lines, and answer them alike.

use std::path::Path;

use serde_json::json;

use crate::cluster::Cluster;
use crate::terminal::Asked;
use crate::user::{RUN, Running, User, plan};

/// A line that starts with `$` is for the shell. `DIGEST` and `APPROVAL` stand for the run's two digests.
const SESSION: &str = r#"
list
status r
log ../r
check plan.json
check missing.json --json
RUN --approve 0000
RUN
resume r --json
pause r
approve r DIGEST
approve r 0000
approve r APPROVAL
approve r
$ echo '[ $JIMU_ATTEMPT = 1 ] && say fail "It wobbles."' > auditor-b
resume r
status r
RUN --approve DIGEST
resume r --note '- Use glue.'
$ cat brief-worker-b brief-auditor-b
resume r
pause r
cancel r --json
resume r --from nowhere
$ echo 'echo Claimed.; rm made-a; exit' > worker-a
resume r --from a
$ touch made-a; echo 'echo Out of credit. >&2; exit 7' > worker-b
resume r --audit-only --json
$ cp revised.json plan.json
RUN --retries 1
RUN --retries 1 --approve DIGEST
$ echo 'sleep 600' > worker-b
RUN --timeout 3 --approve DIGEST
list --json
cancel r
resume r
RUN --approve DIGEST
status r --json
log r
log r --json
list
$ cat ledger
"#;

/// Without what differs by nature: the command's name, the directory, a digest of it, and the time.
fn transcript(user: &User) -> Vec<String> {
    let mut revised = plan(&["a", "b"]);
    revised["domains"][1]["scope"] = json!("Make b twice as large.");
    user.write("revised.json", revised.to_string());
    let step = |line: &str| {
        let ended = if let Some(script) = line.strip_prefix("$ ") {
            Running::start(user.shell(script)).end().exits(0)
        } else {
            let approval =
                if line.contains("APPROVAL") { user.approval_digest() } else { String::new() };
            let line = line
                .replace("RUN", RUN)
                .replace("DIGEST", &user.digest())
                .replace("APPROVAL", &approval);
            user.jimu(&line)
        };
        let text = format!("{line}\nexit {:?}\n{}{}", ended.status, ended.stderr, ended.stdout);
        let text = text.replace("jimu-temporal", "jimu").replace(
            user.path("").parent().unwrap().file_name().unwrap().to_str().unwrap(),
            "HOME",
        );
        let is_unsteady =
            |word: &str| word.len() >= 13 && word.chars().all(|c| c.is_ascii_hexdigit());
        let words = text.split_inclusive(|c: char| !c.is_alphanumeric());
        words
            .filter(|word| !is_unsteady(word.trim_end_matches(|c: char| !c.is_alphanumeric())))
            .collect()
    };
    SESSION.trim().lines().map(step).collect()
}

#[test]
fn a_long_session_gives_the_same_output_exit_statuses_briefs_and_events() {
    let mut local = User::new();
    local.executable = Path::new(crate::EXECUTABLE).with_file_name("examples/jimu");
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    for (here, there) in transcript(&local).iter().zip(transcript(&cluster)) {
        assert!(*here == there, "jimu:\n{here}\njimu-temporal:\n{there}");
    }
    assert_eq!(
        cluster.ledger(),
        "worker-a-1 auditor-a-1 worker-b-1 auditor-b-1 worker-b-2 auditor-b-2 \
         worker-a-2 auditor-a-3 worker-b-3 worker-b-4 worker-b-5 worker-b-6"
    );
}

#[test]
fn a_yes_on_the_terminal_counts_only_for_what_was_shown() {
    let cluster = Cluster::new();
    let _worker = cluster.worker("");
    for line in [RUN, "approve r", "resume r"] {
        cluster.jimu(RUN).exits(3);
        let (stale, asked) =
            (cluster.approval_digest(), Asked::by(cluster.command(&format!("{line} --json"))));
        cluster.jimu(&format!("{RUN} --retries 5")).exits(3);
        asked.answer("yes\n").exits(3).says("were edited");
        cluster.jimu(&format!("approve r {stale}")).exits(3);
    }
    assert_eq!(cluster.ledger(), "");
    let asked = Asked::by(cluster.command("resume r"));
    assert!(asked.screen.contains("retries     | 5"));
    asked.answer("yes\n").exits(0);
}

#[test]
fn suggested_commands_reach_the_same_task_queue_and_each_queue_has_its_own_runs() {
    let cluster = Cluster::new();
    let _workers = [cluster.worker(""), cluster.worker("--task-queue \"it's ours\"")];
    let waiting = cluster.jimu(&format!("{RUN} --task-queue \"it's ours\"")).exits(3).stderr;
    Running::start(cluster.shell(waiting.split_once("run it:\n").unwrap().1)).end().exits(0);
    cluster.jimu("status r").exits(2).says("there is no run");
    cluster.jimu("list").exits(0).says("There are no runs.");
}
