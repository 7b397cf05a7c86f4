//! A two-stage fan-out over tools that wait for uneven times.

use std::sync::Arc;
use std::time::Duration;

use agent_jit_adapter::{CallContext, Clock, Registry, SystemClock, Tool, ToolContract};
use agent_jit_core::Engine;
use futures::executor::block_on;
use futures::{FutureExt, StreamExt, stream};
use serde_json::json;

use crate::Fallible;
use crate::measure::{Row, interleave, seconds};

/// As many as may be in flight, so that the critical path can be reached.
const ITEMS: u64 = 16;

/// From 5 to 100 ms, unrelated between the stages.
fn delay(stage: u64, item: u64) -> Duration {
    Duration::from_millis(5 + ((item + 100 * stage).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32) % 96)
}

pub fn two_stages() -> Fallible<Row> {
    let wait = |stage, item| SystemClock::default().sleep(delay(stage, item)).map(move |()| item);
    let tool = |name, stage| {
        Tool::new(ToolContract::new(name, "", json!({"type": "object"})), move |_, arguments| {
            wait(stage, arguments["item"].as_u64().unwrap_or(0)).map(|item| Ok(Arc::new(item.into())))
        })
        .read_only()
    };
    let (engine, host) = (Engine::new(), Registry::with_tools([tool("first", 1), tool("second", 2)])?);
    let source =
        format!("found = [first(item=n) for n in range({ITEMS})]\nreturn [second(item=n) for n in found]");
    let program = || Ok(block_on(engine.execute(&host, &CallContext::default(), &source))?.result?);
    // What `Promise.all` or `asyncio.gather` for each stage would take in a peer that cost nothing.
    let gather = |stage, items: Vec<u64>| {
        block_on(
            stream::iter(items).map(|item| wait(stage, item)).buffered(ITEMS as usize).collect::<Vec<_>>(),
        )
    };
    let gathered = || Ok(gather(2, gather(1, (0..ITEMS).collect())));
    assert_eq!(*program()?, json!(gathered()?));

    let mut row = interleave(
        5,
        vec![("agent-jit", Box::new(|| seconds(program))), ("gather", Box::new(|| seconds(gathered)))],
    )?;
    let critical_path = (0..ITEMS).map(|item| delay(1, item) + delay(2, item)).max().unwrap_or_default();
    row.push(("critical path", critical_path.as_secs_f64()));
    Ok(row)
}
