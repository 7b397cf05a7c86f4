//! When each call starts.

use agent_jit_core::Limits;

use crate::bench::{Bench, brief, check};

#[tokio::test(start_paused = true)]
async fn a_read_starts_once_its_arguments_and_branch_are_known() {
    check(
        Limits::default(),
        &[
            (
                "a = read(id=1, ms=50)\nb = read(id=2)\nreturn [a, read(id=b + 1)]",
                "[1,3]",
                "1@0 2@0 3@10 end@50",
            ),
            (
                "a = read(id=1) if read(id=0) else read(id=2)\nreturn [a, read(id=3)]",
                "[2,3]",
                "0@0 3@0 2@10 end@20",
            ),
            ("if read(id=1):\n    return 0\nreturn read(id=2)", "0", "1@0 end@10"),
            // No call is shared, or skipped for being unused.
            ("a = read(id=1, ms=30)\nreturn read(id=1)", "1", "1@0 1@0 end@30"),
            (
                "return map([1, 2], sql(id='select'))",
                r#"["select","select"]"#,
                "select@0 select@0 end@10",
            ),
        ],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn items_stream_and_keep_their_order() {
    check(Limits::default(), &[
        ("a = map([30, 10], read(id=_, ms=_))\nreturn map(a, read(id=_ + 1))", "[31,11]", "30@0 10@0 11@10 31@30 end@40"),
        ("a = filter([30, 20, 10], read(id=_, ms=_) != 20)\nreturn [read(id=x + 1) for x in a]", "[31,11]", "30@0 20@0 10@0 11@10 31@30 end@40"),
        ("a = map([30, 10], read(id=_, ms=_))\nreturn [map(a, read(id=_ + 1)), map(a, read(id=_ + 2))]", "[[31,11],[32,12]]", "30@0 10@0 11@10 12@10 31@30 32@30 end@40"),
        // An item that is surely not needed is not started, although its data comes first.
("a = map([20, 30, 1], read(id=_, ms=_))\nreturn [take(map(a, read(id=_ + 1, ms=_)), 2), len(a)]", "[[21,31],3]", "20@0 30@0 1@0 21@20 31@30 end@60"),
// The producer is behind a branch that is undecided when its consumer starts.
        ("a = map([30, 10], read(id=_, ms=_)) if read(id=1) else []\nreturn map(a, read(id=_ + 1))", "[31,11]", "1@0 30@10 10@10 11@20 31@40 end@50"),
        ("if read(id=1):\n    a = map([30, 10], read(id=_, ms=_))\nelse:\n    a = []\nreturn map(a, read(id=_ + 1))", "[31,11]", "1@0 30@10 10@10 11@20 31@40 end@50"),
    ]).await;
}

#[tokio::test(start_paused = true)]
async fn an_effect_waits_for_all_before_it_and_holds_all_after_it() {
    check(
        Limits::default(),
        &[
            ("a = read(id=1, ms=30)\nput(id=2)\nreturn count(id=3)", "1", "1@0 2@30 3@40 end@50"),
            ("a = read(id=1, ms=30, end='fail')\nput(id=2)\nreturn 0", "Tool", "1@0 end@30"),
            ("return [send(id=1), send(id=2)]", "[1,2]", "1@0 2@10 end@20"),
            ("return map([1, 2], sql(id=_))", "[1,2]", "1@0 2@10 end@20"),
        ],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn effects_overlap_only_among_the_items_of_one_map() {
    check(
        Limits::default(),
        &[
            ("return map([1, 2], send(id=_))", "[1,2]", "1@0 2@0 end@10"),
            ("return map([1, 2], put(id=_))", "[1,2]", "1@0 2@10 end@20"),
            ("return map([1, 2, 3], put(id=_), concurrency=2)", "[1,2,3]", "1@0 2@0 3@10 end@20"),
            ("return map([1, 2], lock(id=_), concurrency=2)", "[1,2]", "1@0 2@10 end@20"),
            ("for x in [1, 2]:\n    send(id=x)\nreturn 0", "0", "1@0 2@10 end@20"),
            ("return [map([1], send(id=_)), map([2], send(id=_))]", "[[1],[2]]", "1@0 2@10 end@20"),
            (
                "return map([1, 2], [send(id=_), count(id=0)])",
                "[[1,1],[2,2]]",
                "1@0 0@10 2@20 0@30 end@40",
            ),
            ("return [read(id=1), solo(id=2), read(id=3)]", "[1,2,3]", "1@0 2@10 3@20 end@30"),
        ],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn caps_bound_the_calls_in_flight() {
    let in_flight_per_tool = [("count".to_owned(), 1), ("send".to_owned(), 1)].into();
    check(
        Limits { in_flight: 2, in_flight_per_tool, ..Limits::default() },
        &[
            ("return map([1, 2, 3], read(id=_), concurrency=9)", "[1,2,3]", "1@0 2@0 3@10 end@20"),
            ("return map([1, 2], read(id=_), concurrency=1)", "[1,2]", "1@0 2@10 end@20"),
            ("return [count(id=1), count(id=2), read(id=3)]", "[0,0,3]", "1@0 3@0 2@10 end@20"),
            ("return map([1, 2], send(id=_))", "[1,2]", "1@0 2@10 end@20"),
        ],
    )
    .await;
    let bench = Bench::new();
    bench.run("return map(range(17), read(id=_))").await;
    assert!(bench.timeline().ends_with("15@0 16@10 end@20"), "{}", bench.timeline());
}

#[tokio::test(start_paused = true)]
async fn a_read_only_stream_with_one_user_stops_early() {
    check(
        Limits { in_flight: 2, ..Limits::default() },
        &[
            ("a = map(range(9), read(id=_))\nreturn take(a, 1)", "[0]", "0@0 end@10"),
            ("return map(range(9), read(id=_))[:3]", "[0,1,2]", "0@0 1@0 2@10 end@20"),
            ("return any(read(id=x, ms=x) > 0 for x in [10, 90, 90])", "true", "10@0 90@0 end@10"),
            ("return all(read(id=x, ms=x) < 0 for x in [10, 90, 90])", "false", "10@0 90@0 end@10"),
            // The first in order, not the first to answer.
            (
                "return take(filter([30, 10, 20], read(id=_, ms=_) > 0), 1)",
                "[30]",
                "30@0 10@0 end@30",
            ),
            (
                "return any(read(id=x, ms=x, end='fail' if x == 10 else '') > 0 for x in [30, 10])",
                "true",
                "30@0 10@0 end@30",
            ),
            (
                "return any(read(id=x, ms=x, end='fail' if x == 30 else '') > 0 for x in [30, 10])",
                "Tool",
                "30@0 10@0 end@30",
            ),
            // Another user, a later effect and effects of its own each keep it going.
            (
                "a = map([1, 2], read(id=_))\nreturn [take(a, 1), len(a)]",
                "[[1],2]",
                "1@0 2@0 end@10",
            ),
            (
                "a = take(map([1, 2], read(id=_)), 1)\nput(id=3)\nreturn a",
                "[1]",
                "1@0 2@0 3@10 end@20",
            ),
            ("return take(map([1, 2], put(id=_)), 1)", "[1]", "1@0 2@10 end@20"),
        ],
    )
    .await;
}

#[tokio::test(start_paused = true)]
async fn a_list_that_a_moved_stage_reads_is_not_cut_short() {
    let source = "a = map([1, 2, 3], read(id=_ * 2))\nfirst = a[:1]\n\
                  b = map([10, 20], read(id=_ + a[2]))\nreturn [b[:1], first]";
    assert_eq!(brief(&Bench::new().run(source).await), "[[16],[2]]");
}

/// An item that finished its last stage used to pass one that was just then between two stages.
#[tokio::test(start_paused = true)]
async fn fused_stages_keep_their_order_when_items_land_together() {
    let source = "a = map([2, 1], read(id=_, ms=_ * 10))\nb = map(a, read(id=_) if _ == 1 else _)\nreturn take(b, 2)";
    assert_eq!(brief(&Bench::new().run(source).await), "[2,1]");
    let source = "a = map([1, 2, 3], read(id=_, ms=20 if _ < 3 else 10))\nb = map(a, read(id=_) if _ == 3 else _)\nreturn take(b, 3)";
    assert_eq!(brief(&Bench::new().run(source).await), "[1,2,3]");
}

#[tokio::test(start_paused = true)]
async fn items_that_wait_for_one_answer_take_no_memory() {
    let source = "a = read(id=[1, 2], ms=50)\nreturn map(['fail', ''], try([read(id=0, end=_), len(a)], default=0))";
    assert_eq!(brief(&Bench::new().run(source).await), "[0,[0,2]]");
    let source = "a = read(id=[1], ms=9000)\nreturn sum(map(range(500), try([read(id=_, end='fail'), len(a)][1], default=1)))";
    let bench = Bench::with(Limits { memory_bytes: 3 << 20, ..Limits::default() });
    assert_eq!(brief(&bench.run(source).await), "500");
}

#[tokio::test(start_paused = true)]
async fn runs_are_send_and_share_nothing() {
    let bench =
        std::sync::Arc::new(Bench::with(Limits { in_flight: 1, calls: 2, ..Limits::default() }));
    let runs = [2, 3].map(|id| {
        let bench = bench.clone();
        tokio::spawn(
            async move { bench.run(&format!("return [read(id=1), put(id={id})][0]")).await },
        )
    });
    for run in runs {
        assert_eq!(brief(&run.await.unwrap()), "1");
    }
    assert_eq!(bench.timeline(), "1@0 1@0 2@10 3@10 end@20");
}
