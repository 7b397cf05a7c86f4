//! Each engine, ready to run a workload from source text to a JSON value.
//!
//! Whatever an engine can do beforehand is done here, untimed. QuickJS and Lua even keep their
//! virtual machine between runs; their programs set no globals.

pub mod lua;
pub mod monty;
pub mod quickjs;

use std::sync::Arc;

use agent_jit_benches::timing::Fallible;
use agent_jit_benches::{Runner, Workload};
use serde_json::Value;

pub const ENGINES: [&str; 5] = ["agent-jit", "native", "monty", "rquickjs", "mlua"];

pub type Prepared<'w> = Box<dyn Fn() -> Fallible<Arc<Value>> + 'w>;

pub fn program(file: &str) -> std::io::Result<String> {
    std::fs::read_to_string(format!("{}/programs/{file}", env!("CARGO_MANIFEST_DIR")))
}

pub fn prepare<'w>(engine: &str, workload: &'w Workload) -> Fallible<Prepared<'w>> {
    let program = |extension: &str| program(&format!("{}.{extension}", workload.name));
    Ok(match engine {
        "agent-jit" => {
            let runner = Runner::new(workload)?;
            Box::new(move || runner.run(workload.source))
        }
        "native" => Box::new(|| Ok(Arc::new(workload.run_natively()))),
        "monty" => monty::prepare(workload, program("py")?),
        "rquickjs" => quickjs::prepare(workload, program("js")?)?,
        "mlua" => lua::prepare(workload, program("lua")?)?,
        _ => return Err(format!("there is no engine {engine:?}").into()),
    })
}
