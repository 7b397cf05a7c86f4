//! Each limit stops the run with an error that names it.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use agent_jit_adapter::Clock;
use agent_jit_core::{Engine, ErrorKind, Limits};
use futures::future::BoxFuture;

use crate::bench::{Bench, assert_fails, brief};

#[tokio::test(start_paused = true)]
async fn each_limit_names_itself_and_is_not_caught() {
    let limits =
        Limits { calls: 5, effects: 2, steps: 100_000, memory_bytes: 100_000, ..Limits::default() };
    for (expression, words, calls) in [
        ("map(range(6), read(id=_))", "call limit (5)", 5),
        ("map(range(3), put(id=_))", "effect limit (2)", 2),
        (
            "[x for x in range(500) for y in range(500) if x + y < 0]",
            "evaluation step limit (100000)",
            0,
        ),
        ("'x' * 200000", "memory limit (100000 bytes)", 0),
    ] {
        let outcome =
            Bench::with(limits.clone()).run(&format!("return try({expression}, default=0)")).await;
        assert_fails(&outcome, ErrorKind::Limit, words);
        assert_eq!(outcome.counts.calls, calls, "{expression}");
    }
    let exact = Bench::with(limits)
        .run("return len(concat(map(range(3), read(id=_)), map(range(2), put(id=_))))")
        .await;
    assert_eq!(brief(&exact), "5");
}

#[tokio::test(start_paused = true)]
async fn no_handler_or_finally_runs_for_a_limit_a_denial_or_an_unknown_effect() {
    const DEEP: &str = "x = []\n  for _ in range(200):\n    x = [x]\n  return";
    for (body, kind, words) in [
        ("def f(n):\n    return f(n + 1)\n  f(0)", ErrorKind::Limit, "call depth limit (1000)"),
        ("x = [1]\n  x.append(x)\n  str(x)", ErrorKind::Limit, "contains itself"),
        ("x = {}\n  x['x'] = x\n  read(id=x)", ErrorKind::Limit, "contains itself"),
        (&format!("{DEEP} json.dumps(x)"), ErrorKind::Limit, "value nesting limit (100)"),
        ("x = 10 ** 10 ** 10", ErrorKind::Limit, "integer size limit"),
        ("re.match(r'(a+)+\\1b(?=c)', 'a' * 60)", ErrorKind::Limit, "limit"),
        ("time.sleep(601)", ErrorKind::Limit, "run time limit"),
        ("send(id=1, end='deny')", ErrorKind::Denied, "not allowed"),
        ("send(id=1, end='lose')", ErrorKind::Interrupted, "connection dropped"),
    ] {
        let source = format!(
            "try:\n  {body}\nexcept BaseException:\n  put(id='except')\nfinally:\n  put(id='finally')\nreturn 0"
        );
        let bench = Bench::new();
        assert_fails(&bench.run(&source).await, kind, words);
        assert_eq!(bench.made(), "", "{body}");
    }
    let source = "def f(n):\n  return n and 1 + f(n - 1)\nreturn f(999)";
    assert_eq!(brief(&Bench::new().run(source).await), "999");
}

#[tokio::test(start_paused = true)]
async fn the_source_and_nesting_limits_reject_the_program() {
    let bench = Bench::with(Limits { source_bytes: 300, ..Limits::default() });
    for (source, words) in [
        (format!("return '{}'", "x".repeat(300)), "source limit (300 bytes)"),
        (format!("return {}1{}", "[".repeat(70), "]".repeat(70)), "nesting limit (64)"),
    ] {
        let rejection =
            bench.engine.compile(&bench.host, &bench.context, &source).unwrap_err().to_string();
        assert!(rejection.contains(words), "{rejection}");
    }
}

/// Each of these would take tens of millions of steps if every lookup started over.
#[tokio::test(start_paused = true)]
async fn repeated_lookups_in_one_value_are_linear() {
    let limits = Limits { steps: 2_000_000, ..Limits::default() };
    let values = "xs = [i // 2 for i in range(10000)]\ntext = 'é line,' * 10000";
    for test in [
        "(i in xs) == (i < 5000)",
        "xs.count(i / 2) == (0 if i % 2 else 2)",
        "xs.find(i) == (i * 2 if i < 5000 else -1)",
        "xs.index(i // 2, i) == i",
        "text.find(',', i * 7) == i * 7 + 6",
    ] {
        let source = format!("{values}\nreturn all({test} for i in range(10000))");
        assert_eq!(brief(&Bench::with(limits.clone()).run(&source).await), "true", "{test}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pattern_costs_steps_by_its_compiled_size() {
    let bench = Bench::with(Limits { steps: 100_000, ..Limits::default() });
    assert_eq!(brief(&bench.run("return re.search('[a-z]{50}', 'a')").await), "null");
    let outcome = bench.run(r"return re.search(r'\w{50}', 'a')").await;
    assert_fails(&outcome, ErrorKind::Limit, "evaluation step limit");
}

/// Each reading is a tenth of a second after the last, so that all work looks slow.
#[derive(Default)]
struct RacingClock(AtomicU64);

impl Clock for RacingClock {
    fn unix_time(&self) -> Duration {
        Duration::ZERO
    }

    fn elapsed(&self) -> Duration {
        Duration::from_millis(self.0.fetch_add(100, Ordering::Relaxed))
    }

    fn sleep(&self, _: Duration) -> BoxFuture<'static, ()> {
        Box::pin(std::future::pending())
    }
}

#[tokio::test(start_paused = true)]
async fn slow_matching_is_stopped_long_before_the_run_time_is_up() {
    let mut bench = Bench::new();
    bench.engine = Engine::on_clock(Arc::new(RacingClock::default()));
    assert_eq!(brief(&bench.run("return len(re.findall('a', 'a' * 1000))").await), "1000");
    let outcome = bench.run("return len(re.findall('a', 'a' * 100000))").await;
    assert_fails(&outcome, ErrorKind::Limit, "pattern matching time limit (5s)");
}

#[tokio::test(start_paused = true)]
async fn a_tiny_csv_still_costs_its_reader() {
    let bench = Bench::with(Limits { steps: 100_000, ..Limits::default() });
    let outcome = bench.run("return sum(len(parse_csv(str(i))) for i in range(500))").await;
    assert_fails(&outcome, ErrorKind::Limit, "evaluation step limit");
}
