//! Any program ends, and gives the same answer whether its tools answer at once or after a wait.
#![no_main]

use std::sync::LazyLock;
use std::task::Poll;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Registry, Tool, ToolContract, ToolError};
use agent_jit_core::{Engine, ErrorKind, Limits, RunOptions, Start, sample_tools};
use serde_json::json;

fn tools() -> Vec<Tool> {
    let echo = |name| {
        Tool::new(ToolContract::new(name, "", json!({})), |_, arguments| async move {
            if arguments["fail"] == true {
                Err(ToolError::failed("as asked"))
            } else {
                Ok(arguments.into())
            }
        })
    };
    sample_tools().into_iter().chain([echo("echo").read_only(), echo("send")]).collect()
}

/// The same tool, waiting for a number of polls that depends on its arguments.
fn slow(tool: Tool) -> Tool {
    Tool::new(ToolContract::clone(tool.contract()), move |context, arguments| {
        let mut waits = arguments.to_string().bytes().fold(0_u8, u8::wrapping_add) % 5;
        let wait = std::future::poll_fn(move |context| match waits.checked_sub(1) {
            Some(fewer) => {
                waits = fewer;
                context.waker().wake_by_ref();
                Poll::Pending
            }
            None => Poll::Ready(()),
        });
        let reply = tool.call(context, arguments);
        async {
            wait.await;
            reply.await
        }
    })
}

static HOSTS: LazyLock<[Registry; 2]> = LazyLock::new(|| {
    [tools(), tools().into_iter().map(slow).collect()]
        .map(|tools| Registry::with_tools(tools).unwrap())
});
static ENGINE: LazyLock<Engine> = LazyLock::new(|| {
    Engine::new().with_limits(Limits {
        steps: 300_000,
        memory_bytes: 4 << 20,
        calls: 300,
        result_bytes: 500,
        run_time: Duration::from_millis(500),
        ..Limits::default()
    })
});

libfuzzer_sys::fuzz_target!(|source: &str| {
    let context = CallContext::default();
    let Ok(program) = ENGINE.compile(&HOSTS[0], &context, source) else { return };
    program.explain().mermaid();
    let options = RunOptions { start: Start::Fresh, observer: None };
    let [quick, slow] = HOSTS
        .each_ref()
        .map(|host| futures::executor::block_on(ENGINE.run(host, &context, &program, options)));
    if let Ok(reply) = quick.reply() {
        serde_json::from_str::<serde_json::Value>(&reply).unwrap();
    }
    // Limits, the clock and overlapping effects are where timing may show.
    let met_a_limit = [&quick, &slow].iter().any(|outcome| {
        outcome.result.as_ref().is_err_and(|error| error.kind() == ErrorKind::Limit)
    });
    let may_vary = ["now", "today", "time", "concurrency"].iter().any(|word| source.contains(word));
    if met_a_limit || may_vary {
        return;
    }
    // Only an error or an early stop may leave a read that was started ahead unneeded.
    let may_cut_short = ["any", "all", "next", "take", ":]", "[:", "0:", "try", "paginate"];
    if quick.result.is_ok() && !may_cut_short.iter().any(|word| source.contains(word)) {
        assert_eq!(quick.counts.calls, slow.counts.calls);
    }
    assert!(!format!("{:?}", quick.result).contains("internal error"), "{:?}", quick.result);
    assert_eq!(
        (quick.result, quick.output, quick.effects),
        (slow.result, slow.output, slow.effects)
    );
});
