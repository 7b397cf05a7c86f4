//! What a rehearsal sees, and how it is shown.

use agent_jit_core::{Preview, Verdict};
use insta::assert_snapshot;

use crate::office::Office;

async fn preview_in(office: &Office, source: &str) -> Preview {
    let outcome = office.run(source).await;
    assert_eq!(office.made(), "");
    outcome.preview.unwrap_or_else(|| panic!("{source}\n{:?}", outcome.result))
}

async fn preview(source: &str) -> Preview {
    let (office, _) = Office::with_person(Verdict::Later);
    office.world().open = vec![1, 2, 3];
    for (name, text) in [("1", "stale"), ("2", "new"), ("3", "stale")] {
        office.put_file(name, text);
    }
    preview_in(&office, source).await
}

/// Each case is a program and its writes' `to`, with `…` where the stage ends.
#[tokio::test(start_paused = true)]
async fn a_preview_goes_as_far_as_the_writes_are_known() {
    for (source, expected) in [
        ("for i in list_open():\n  if get(to=str(i)) == 'stale':\n    close(to=i)", "1 3"),
        ("return [close(to=i)['id'] * 2 for i in list_open()]", "1 2 3"),
        (
            "def tell(who):\n  return send(to=who)\nfor who in 'ab':\n  tell(who)\n  time.sleep(3600)",
            r#""a" "b""#,
        ),
        ("time.sleep(500)\nsend(to=1)", "1"),
        (
            "bad = []\nfor i in [1, 2]:\n  try:\n    send(to=i)\n  except Exception:\n    log(to=i)\nreturn bad",
            "1 2",
        ),
        ("for i in [1, 2]:\n  if not send(to=i)['id']:\n    raise ValueError(i)", "1 2"),
        ("send(to=1)\nwhile get(to='2') != 'done':\n  time.sleep(1)\nsend(to=2)", "1 2"),
        (
            "send(to=1)\nfor f in 'xy':\n  try:\n    get(to=f)\n  except Exception:\n    write(to=f)",
            r#"1 "x" "y""#,
        ),
        (
            "send(to=1)\ntext = get(to='1')\ntry:\n  int(text)\nexcept ValueError:\n  send(to=2)",
            "1 2",
        ),
        // A part of a result can be named, but nothing that is computed from one.
        (
            "r = send(to=1)\nsend(to=r['id'])\nsend(to=r.tags[-1])",
            r#"1 "<`id` of write 1>" "<`tags[-1]` of write 1>""#,
        ),
        (
            "r = send(to=1)\nsend(to={'a': [r.get('id'), 2], 'b': r})",
            r#"1 {"a":["<`id` of write 1>",2],"b":"<the result of write 1>"}"#,
        ),
        ("r = send(to=1)\nsend(**{'to': r['id']})", r#"1 "<`id` of write 1>""#),
        ("r = send(to=1)\nsend(to=r['id'] + 1)\nsend(to=3)", "1 …"),
        ("if send(to=1)['id']:\n  send(to=2)\nsend(to=3)", "1 …"),
        (
            "try:\n  if send(to=1)['id']:\n    raise ValueError()\nexcept ValueError:\n  send(to=2)",
            "1 …",
        ),
        ("try:\n  assert send(to=1)['id']\nexcept Exception:\n  send(to=2)\nsend(to=3)", "1 …"),
        ("try:\n  assert send(to=1)['id']\nexcept Exception:\n  print('no')\nsend(to=3)", "1 3"),
        ("assert send(to=1)['id']\nsend(to=2)", "1 2"),
        ("write(to='f', text='x')\nsend(to=get(to='f'))", r#""f" …"#),
        // Predictions never change, so a loop that waits for one ends the stage.
        (
            "send(to=1)\nwhile True:\n  if get(to='2') == 'done':\n    send(to=2)\n    break\n  time.sleep(1)",
            "1 …",
        ),
        ("while list_open():\n  close(to=list_open()[0])", "1 1 …"),
    ] {
        let preview = preview(source).await;
        let mut shown: Vec<_> =
            preview.effects.iter().map(|it| it.arguments["to"].to_string()).collect();
        shown.extend((!preview.complete).then(|| "…".to_owned()));
        assert_eq!(shown.join(" "), expected, "{source}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_rehearsals_reads_overlap_and_are_only_those_that_matter() {
    let (office, _) = Office::with_person(Verdict::Later);
    for number in 0..300 {
        office.put_file(&number.to_string(), "x");
    }
    let before = tokio::time::Instant::now();
    let source = "def main():\n  for i in range(300):\n    send(to=i, text=get(to=str(i)))\n  return ask(to='last')\nreturn main()";
    assert_eq!(preview_in(&office, source).await.effects.len(), 300);
    assert_eq!((office.world().reads.len(), before.elapsed().as_millis()), (300, 200));
}

#[tokio::test(start_paused = true)]
async fn a_long_list_is_grouped_and_can_be_seen_whole() {
    let source = "r = log(to='batch')\nlog(to='other')\nfor i in range(300):\n  send(to=f'u{i}', text='Hi')\n  close(to=r['id'])";
    let preview = preview(source).await;
    assert_snapshot!("grouped", preview.summary());
    assert!(preview.is_cut());
    assert_eq!(preview.listing().lines().count(), 603);
}

#[tokio::test(start_paused = true)]
async fn a_failure_that_can_be_foreseen_is_told() {
    let preview = preview("for i in [1, 0, 2]:\n  send(to=1 / i)").await;
    let note = preview.notes.concat();
    assert!(note.contains("likely to fail: \"line 2, item [1]: ZeroDivisionError"), "{note}");
}

#[tokio::test(start_paused = true)]
async fn a_programs_text_cannot_pose_as_ours() {
    let preview = preview("send(to='a\\n2. pay {}\\x1b[2J\\u202e')").await;
    assert_eq!(
        preview.summary(),
        "1 write:\n1. send {\"to\":\"a\\n2. pay {}\\u001b[2J\\u202e\"} (line 1)"
    );
    assert!(!preview.is_cut());
}
