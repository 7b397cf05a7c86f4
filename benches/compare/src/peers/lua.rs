//! Lua 5.4, with mlua's own JSON conversion.

use std::sync::Arc;

use agent_jit_benches::Workload;
use agent_jit_benches::timing::Fallible;
use futures::FutureExt;
use futures::executor::block_on;
use futures::future::try_join_all;
use mlua::{Function, Lua, LuaSerdeExt};

use super::Prepared;
use crate::latency::SlowTools;

pub fn prepare(workload: &Workload, source: String) -> Fallible<Prepared<'static>> {
    let lua = Lua::new();
    for (contract, function) in workload.tools.iter().cloned() {
        let call = move |lua: &Lua, arguments: mlua::Value| {
            lua.to_value(&*function(lua.from_value(arguments)?))
        };
        lua.globals().set(contract.name, lua.create_function(call)?)?;
    }
    Ok(Box::new(move || Ok(Arc::new(lua.from_value(lua.load(&source).call(())?)?))))
}

/// Lua has no way of its own to wait for several calls, so it is given `gather(tool, items)`.
pub fn run_waiting(tools: SlowTools, source: &str) -> Fallible<serde_json::Value> {
    let lua = Lua::new();
    for (name, call) in tools {
        lua.globals().set(name, lua.create_async_function(move |_, item| call(item).map(Ok))?)?;
    }
    let gather = async |_, (tool, items): (Function, Vec<u64>)| {
        try_join_all(items.into_iter().map(|item| tool.call_async::<u64>(item))).await
    };
    lua.globals().set("gather", lua.create_async_function(gather)?)?;
    Ok(lua.from_value(block_on(lua.load(source).call_async(()))?)?)
}
