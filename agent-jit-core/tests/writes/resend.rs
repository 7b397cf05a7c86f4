//! A caller that gets no reply sends the same request again.

use std::time::Duration;

use agent_jit_core::Verdict;
use agent_jit_core::journal::MemoryStore;
use serde_json::json;
use tokio::time::{sleep, timeout};

use crate::office::{Office, sends, stopped, succeeded};
use crate::slow_store::SlowStore;

const MILLISECOND: Duration = Duration::from_millis(1);

#[tokio::test(start_paused = true)]
async fn a_run_that_is_overtaken_by_its_resend_stops() {
    let source = "if not list_open():\n  time.sleep(5)\nsend(to='a')";
    let office = Office::new();
    let again = async {
        sleep(Duration::from_secs(1)).await;
        office.world().open = vec![1];
        office.run(source).await
    };
    let (first, second) = tokio::join!(office.run(source), again);
    succeeded(&second);
    stopped(&first, "run r2, which has finished meanwhile");
    assert_eq!(office.made(), "send(a)");
}

#[tokio::test(start_paused = true)]
async fn a_resend_stops_though_the_first_run_finishes_before_it_comes_to_an_effect() {
    let source = "list_open()\nsend(to='a')";
    for office in [Office::new(), Office::with_person(Verdict::Approve).0] {
        let again = async {
            sleep(15 * MILLISECOND).await;
            office.run(source).await
        };
        let (first, second) = tokio::join!(office.run(source), again);
        succeeded(&first);
        stopped(&second, "run r1");
        assert_eq!(office.made(), "send(a)");
    }
}

#[tokio::test(start_paused = true)]
async fn a_run_that_is_killed_at_any_time_stays_guarded() {
    for lifetime in 0..50 {
        let mut office = Office::new();
        let store = SlowStore { memory: MemoryStore::default(), latency: 5 * MILLISECOND };
        office.engine = office.engine.clone().with_store(store);
        if timeout(lifetime * MILLISECOND, office.run(&sends("a"))).await.is_err() {
            sleep(Duration::from_secs(1)).await;
            office.run(&sends("a")).await;
        }
        assert!(office.world().made.len() <= 1, "killed after {lifetime} ms");
    }
}

#[tokio::test(start_paused = true)]
async fn the_program_of_a_resume_is_guarded_however_early_it_fails() {
    let office = Office::new();
    office.fail("send(to='a', text=now())\nsend(to='b')", "b", "fail").await;
    let fixed = "get(to='f')\nsend(to='a', text=now())\nsend(to='c')";
    stopped(&office.resume_with(fixed).await, "no such file");
    office.put_file("f", "");
    sleep(Duration::from_secs(5)).await;
    stopped(&office.run(fixed).await, "run r1, which did not finish, has the same program");
}

#[tokio::test(start_paused = true)]
async fn changed_does_not_cover_what_the_lost_attempt_made() {
    let office = Office::new();
    office.put_file("f", "old");
    office.fail(&sends("ab"), "b", "fail").await;
    let source = "write(to='f', text=get(to='f') + '+')";
    let request = json!({"resume": "r1", "source": source, "decide": ["changed", "new_data"]});
    succeeded(&office.send(request.clone()).await);
    succeeded(&office.send(request).await);
    assert_eq!(office.world().files["f"], "old+");
}

#[tokio::test(start_paused = true)]
async fn not_made_does_not_cover_what_the_lost_attempt_may_have_made() {
    let office = Office::new();
    office.fail(&sends("ab"), "a", "lose").await;
    office.world().made.clear();
    timeout(5 * MILLISECOND, office.resume(&["not_made"])).await.unwrap_err();
    stopped(&office.resume(&["not_made"]).await, "may or may not have happened");
    succeeded(&office.resume(&["made"]).await);
    assert_eq!(office.made(), "send(a) send(b)");
}

#[tokio::test(start_paused = true)]
async fn a_forgotten_run_is_not_said_to_have_made_no_effect() {
    let mut office = Office::new();
    office.engine = office.engine.clone().with_store(MemoryStore::new(1, 50_000));
    succeeded(&office.run(&sends("a")).await);
    succeeded(&office.run(&sends("b")).await);
    stopped(&office.resume_with(&sends("a")).await, "it may have finished and been forgotten");
}
