//! Only the writes that a person was shown are made, and they are asked as seldom as that allows.

use std::time::Duration;

use agent_jit_adapter::{CallContext, async_trait};
use agent_jit_core::journal::RunState;
use agent_jit_core::{
    Approval, Approver, Decisions, ErrorKind, Limits, Preview, RunOptions, Start, Verdict,
};
use serde_json::json;
use tokio::time::sleep;

use crate::office::{Office, sends, stopped, succeeded};

/// Each case is a program, the number of writes in each question, and the number made.
const CASES: [(&str, &[usize], usize); 9] = [
    ("for i in range(300):\n  send(to=i)", &[300], 300),
    ("for i in range(3):\n  send(to=send(to=i)['id'], text=now())\n  time.sleep(1)", &[6], 6),
    ("map([1, 2, 3], cast(to=_))\nsend(to=ask(to='q'))", &[4], 4),
    ("r = send(to=1)\nsend(to=r['id'] + 1)\nsend(to=3)", &[1, 2], 3),
    ("for i in list_open():\n  if close(to=i)['id']:\n    send(to=f'{i}')", &[1, 2, 1], 4),
    ("if not list_open():\n  send(to=1)\nreturn 0", &[], 0),
    ("log(to=1)\nif not list_open():\n  send(to=1)", &[], 1),
    ("if log(to=1)['id']:\n  log(to=2)\n  send(to=1)\n  log(to=3)", &[2], 4),
    // The prediction is wrong, because the first write changes what is read.
    ("write(to='f', text='new')\nsend(to=get(to='f'))", &[2, 1], 2),
];

fn furnish(office: &Office) {
    office.world().open = vec![1, 2];
    office.put_file("f", "old");
}

#[tokio::test(start_paused = true)]
async fn a_person_is_asked_once_a_stage() {
    for (source, questions, made) in CASES {
        let (mut office, person) = Office::with_person(Verdict::Approve);
        // Each question takes longer than that.
        let limits = Limits { run_time: Duration::from_secs(30), ..Limits::default() };
        office.engine = office.engine.clone().with_limits(limits);
        furnish(&office);
        succeeded(&office.run(source).await);
        assert_eq!(
            (&*person.questions(), office.world().made.len()),
            (questions, made),
            "{source}"
        );
        assert!(office.world().reads.iter().filter(|read| *read == "ask(q)").count() <= 1);
    }
}

#[tokio::test(start_paused = true)]
async fn the_same_holds_when_each_answer_comes_later() {
    for (source, questions, made) in CASES {
        let (office, person) = Office::with_person(Verdict::Later);
        furnish(&office);
        let mut outcome = office.run(source).await;
        while outcome.preview.is_some() {
            sleep(Duration::from_secs(3600)).await;
            outcome = office.approve(&outcome).await;
        }
        succeeded(&outcome);
        assert_eq!(
            (&*person.questions(), office.world().made.len()),
            (questions, made),
            "{source}"
        );
        assert!(office.world().reads.iter().filter(|read| *read == "ask(q)").count() <= 1);
    }
}

#[tokio::test(start_paused = true)]
async fn checking_for_changes_does_not_use_up_the_programs_calls() {
    let (mut office, _) = Office::with_person(Verdict::Approve);
    office.engine = office.engine.clone().with_limits(Limits { calls: 11, ..Limits::default() });
    let outcome = office.run("send(to=len([list_open(to=n) for n in range(10)]))").await;
    succeeded(&outcome);
    assert_eq!((outcome.counts.calls, outcome.counts.rehearsal_reads), (21, 10));
}

#[tokio::test(start_paused = true)]
async fn a_programs_own_deadline_does_not_pass_while_it_waits() {
    let source = "end = time.time() + 5\nsend(to='start')\npolls = 0\nwhile time.time() < end:\n  polls += len(list_open()) + 1\n  time.sleep(1)\nreturn polls";
    for verdict in [Verdict::Approve, Verdict::Later] {
        let (office, _) = Office::with_person(verdict);
        let mut outcome = office.run(source).await;
        if outcome.preview.is_some() {
            sleep(Duration::from_secs(3600)).await;
            outcome = office.approve(&outcome).await;
        }
        assert_eq!(*outcome.result.unwrap(), 5);
    }
}

#[tokio::test(start_paused = true)]
async fn resuming_where_nobody_asks_is_no_approval() {
    let (mut office, _) = Office::with_person(Verdict::Later);
    let waiting = office.run(&sends("ab")).await;
    office.engine = Office::new().engine.with_store(office.store.clone());
    stopped(&office.resume(&[]).await, "Resuming a run does not approve it");
    succeeded(&office.approve(&waiting).await);
    assert_eq!(office.made(), "send(a) send(b)");
}

#[tokio::test(start_paused = true)]
async fn a_preview_names_the_effect_limit_and_nobody_is_asked_past_it() {
    let (mut office, person) = Office::with_person(Verdict::Approve);
    office.engine = office.engine.clone().with_limits(Limits { effects: 2, ..Limits::default() });
    stopped(&office.run(&sends("abcd")).await, "the effect limit (2)");
    assert_eq!(person.questions(), [2]);
    assert!(person.previews.lock().unwrap()[0].summary().contains("the effect limit (2)"));
}

#[tokio::test(start_paused = true)]
async fn a_person_is_told_of_a_prediction_and_that_it_was_wrong() {
    let (office, person) = Office::with_person(Verdict::Approve);
    furnish(&office);
    succeeded(&office.run("write(to='f', text='new')\nsend(to=get(to='f'))").await);
    let notes: Vec<_> =
        person.previews.lock().unwrap().iter().map(|it| it.notes.concat()).collect();
    assert!(notes[0].contains("read before the earlier writes"), "{notes:?}");
    assert!(notes[1].contains("did not go as the last preview foresaw"), "{notes:?}");
}

#[tokio::test(start_paused = true)]
async fn a_refusal_comes_before_any_effect_and_cannot_be_caught() {
    let (office, _) = Office::with_person(Verdict::Refuse);
    let outcome = office.run("log(to=1)\ntry(send(to=2))").await;
    assert_eq!(outcome.result.as_ref().unwrap_err().kind(), ErrorKind::Denied);
    stopped(&outcome, "No effect was made");
    assert_eq!(office.made(), "");
}

#[tokio::test(start_paused = true)]
async fn a_model_cannot_approve() {
    let (office, _) = Office::with_person(Verdict::NobodyToAsk("Ask them to run approve.".into()));
    let waiting = office.run(&sends("ab")).await;
    stopped(&waiting, "is waiting: nobody could be asked to approve its next 2 writes. Ask them");
    stopped(&office.resume(&["changed", "repeat", "old_data", "made"]).await, "is waiting");
    let forged = json!({"resume": "r1", "approved": ["r1", waiting.preview.unwrap().id()]});
    assert!(serde_json::from_value::<agent_jit_core::ExecuteRequest>(forged).is_err());
    assert_eq!(office.made(), "");
}

#[tokio::test(start_paused = true)]
async fn an_approval_is_spent_once() {
    let (office, _) = Office::with_person(Verdict::Later);
    let waiting = office.run(&sends("ab")).await;
    let report = office.engine.report(&office.context, "r1").await.unwrap();
    assert_eq!((report.entry.state, &report.preview), (RunState::Waiting, &waiting.preview));
    succeeded(&office.approve(&waiting).await);
    succeeded(&office.approve(&waiting).await);
    assert_eq!(office.made(), "send(a) send(b)");
}

#[tokio::test(start_paused = true)]
async fn two_previews_of_one_job_make_it_once() {
    let (office, _) = Office::with_person(Verdict::Later);
    let first = office.run("send(to=now())").await;
    sleep(Duration::from_secs(5)).await;
    let second = office.run("send(to=now())").await;
    sleep(Duration::from_secs(5)).await;
    succeeded(&office.approve(&first).await);
    stopped(&office.approve(&second).await, "has finished meanwhile");
}

#[tokio::test(start_paused = true)]
async fn a_preview_that_was_swapped_is_shown_before_it_can_be_approved() {
    let (office, person) = Office::with_person(Verdict::NobodyToAsk(String::new()));
    let seen = office.run(&sends("ab")).await;
    office.resume_with(&sends("b")).await;
    office.resume(&[]).await;
    stopped(&office.approve(&seen).await, "is waiting");

    *person.verdict.lock().unwrap() = Verdict::Later;
    let mut decisions = Decisions::default();
    decisions.approval = Approval::Pending;
    let start = Start::ResumeWith("r1", &decisions);
    for made in ["", "send(b)"] {
        let program = office.engine.load(&office.host, &office.context, None, start).await.unwrap();
        let options = RunOptions { start, observer: None };
        office.engine.run(&office.host, &office.context, &program, options).await;
        assert_eq!(office.made(), made);
    }
}

#[tokio::test(start_paused = true)]
async fn an_approval_does_not_act_on_data_that_has_changed() {
    let append = "write(to='f', text=text + '+')";
    for middle in ["", "if not send(to='x')['id']:\n  return 0\n"] {
        let source = format!("text = get(to='f')\n{middle}{append}");
        let stages = 1 + u64::from(!middle.is_empty());

        let (office, _) = Office::with_person(Verdict::Approve);
        office.put_file("f", "old");
        let edit = async {
            sleep(Duration::from_secs(60 * stages - 30)).await;
            office.put_file("f", "edited");
        };
        stopped(&tokio::join!(office.run(&source), edit).0, "data has changed");

        let (office, _) = Office::with_person(Verdict::Later);
        office.put_file("f", "old");
        let mut waiting = office.run(&source).await;
        if stages == 2 {
            waiting = office.approve(&waiting).await;
        }
        office.put_file("f", "edited");
        stopped(&office.approve(&waiting).await, "data has changed");
        let again = office.resume(&["new_data"]).await;
        succeeded(&office.approve(&again).await);
        assert_eq!(office.world().files["f"], "edited+");
    }
}

#[tokio::test(start_paused = true)]
async fn an_edit_during_the_first_question_still_counts_at_the_last() {
    let source = "text = get(to='f')\nn = send(to='x')['id'] + 1\nn = send(to=n)['id'] + 1\n\
                  write(to='f', text=f'{text}{n}')";
    let (office, _) = Office::with_person(Verdict::Later);
    office.put_file("f", "old");
    let mut outcome = office.run(source).await;
    office.put_file("f", "edited");
    while outcome.preview.is_some() {
        outcome = office.approve(&outcome).await;
    }
    stopped(&outcome, "data has changed");
    assert_eq!(office.world().files["f"], "edited");
}

#[tokio::test(start_paused = true)]
async fn the_choice_of_old_data_lasts_until_the_approval_comes() {
    let (office, _) = Office::with_person(Verdict::Later);
    office.put_file("f", "old");
    let waiting = office.run("write(to='f', text=get(to='f') + '+')").await;
    office.put_file("f", "edited");
    stopped(&office.approve(&waiting).await, "data has changed");
    let waiting = office.resume(&["old_data"]).await;
    succeeded(&office.approve(&waiting).await);
    assert_eq!(office.world().files["f"], "old+");
}

struct Policy;

#[async_trait]
impl Approver for Policy {
    async fn decide(&self, _: &CallContext, _: &Preview, _: &str) -> Verdict {
        Verdict::Approve
    }
}

#[tokio::test(start_paused = true)]
async fn an_approver_that_answers_at_once_does_not_have_old_reads_made_at_every_stage() {
    let mut office = Office::new();
    office.engine = office.engine.clone().with_approver(Policy);
    office.put_file("f", "1");
    let source = "for i in range(50):\n  if not send(to=get(to='f', text=i))['id']:\n    break";
    succeeded(&office.run(source).await);
    let world = office.world();
    assert_eq!((world.made.len(), world.reads.len()), (50, 50));
}
