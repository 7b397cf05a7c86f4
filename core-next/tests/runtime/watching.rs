//! What a host can see of a run.

use std::sync::{Arc, Mutex};

use agent_jit_core::{CallState, Observer, RunOptions, Start};
use serde_json::Value as Json;
use tracing::span::{Attributes, Id, Record};
use tracing::{Event, Metadata, Subscriber};

use crate::bench::Bench;

#[derive(Clone, Default)]
struct Log(Arc<Mutex<Vec<String>>>);

impl Log {
    fn push(&self, line: String) {
        self.0.lock().unwrap().push(line);
    }

    fn take(&self) -> Vec<String> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

impl Observer for Log {
    fn call_started(&self, id: usize, tool: &str, arguments: &Json, is_effect: bool) {
        self.push(format!("{id} {tool} {} {is_effect}", arguments["id"]));
    }

    fn call_ended(&self, id: usize, state: CallState) {
        self.push(format!("{id} {}", state.as_str()));
    }
}

impl Subscriber for Log {
    fn enabled(&self, metadata: &Metadata<'_>) -> bool {
        metadata.target().starts_with("agent_jit")
    }

    fn new_span(&self, span: &Attributes<'_>) -> Id {
        let mut line = span.metadata().name().to_owned();
        span.record(&mut |field: &tracing::field::Field, value: &dyn std::fmt::Debug| {
            line += &format!(" {field}={value:?}")
        });
        self.push(line);
        Id::from_u64(1)
    }

    fn record(&self, _: &Id, _: &Record<'_>) {}
    fn record_follows_from(&self, _: &Id, _: &Id) {}
    fn event(&self, _: &Event<'_>) {}
    fn enter(&self, _: &Id) {}
    fn exit(&self, _: &Id) {}
}

#[tokio::test(start_paused = true)]
async fn the_observer_hears_each_call_start_and_end() {
    const SOURCE: &str = "put(id=1)\nreturn [read(id=2), read(id=3, ms=50)]";
    let (bench, log) = (Bench::new(), Log::default());
    bench.break_only(&["2"]);
    bench.run_with(RunOptions { start: Start::New, observer: Some(&log) }, SOURCE).await;
    assert_eq!(
        log.take(),
        ["0 put 1 true", "0 done", "1 read 2 false", "2 read 3 false", "1 failed", "2 unknown"]
    );
    bench
        .run_with(
            RunOptions { start: Start::Resume("r1"), observer: Some(&log) },
            "return put(id=1)",
        )
        .await;
    assert_eq!(log.take(), ["0 put 1 true", "0 replayed"]);
}

#[tokio::test(start_paused = true)]
async fn spans_name_the_run_and_its_calls_but_no_arguments() {
    let log = Log::default();
    // With only one subscriber, tracing asks whichever thread meets a span first, and caches a "no" from
    // another test's thread.
    let _second = tracing::Dispatch::new(Log::default());
    let _guard = tracing::subscriber::set_default(log.clone());
    Bench::new().run("return put(id=read(id='secret'))").await;
    assert_eq!(
        log.take(),
        [
            "compile bytes=32",
            r#"run id="r1""#,
            r#"call tool="read" id=0 effect=false"#,
            r#"call tool="put" id=1 effect=true"#
        ]
    );
}

#[tokio::test(start_paused = true)]
async fn counts_add_up() {
    let counts = Bench::new()
        .run("put(id='abcdefgh')\nreturn take(map(range(9), read(id=_)), 2)")
        .await
        .counts;
    assert_eq!((counts.calls, counts.effects, counts.replayed, counts.skipped), (3, 1, 0, 7));
    assert_eq!((counts.result_bytes, counts.bytes_kept_out), (12, 7));
}
