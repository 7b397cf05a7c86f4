//! Lua 5.4, with mlua's own JSON conversion.

use agent_jit_benches::Workload;
use mlua::{Lua, LuaSerdeExt};

use super::Prepared;
use crate::Fallible;

pub fn prepare(workload: &Workload, source: String) -> Fallible<Prepared<'static>> {
    let lua = Lua::new();
    for (contract, function) in workload.tools.iter().cloned() {
        let call =
            move |lua: &Lua, arguments: mlua::Value| lua.to_value(&*function(lua.from_value(arguments)?));
        lua.globals().set(contract.name, lua.create_function(call)?)?;
    }
    Ok(Box::new(move || Ok(lua.from_value(lua.load(&source).call(())?)?)))
}
