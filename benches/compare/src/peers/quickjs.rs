//! QuickJS. Values are converted directly, without going through JSON text.

use std::sync::Arc;

use agent_jit_benches::Workload;
use agent_jit_benches::timing::Fallible;
use futures::executor::block_on;
use rquickjs::function::Async;
use rquickjs::{
    Array, AsyncContext, AsyncRuntime, Context, Ctx, FromJs, Function, IntoJs, Object, Promise,
    Result, Runtime, Type,
};
use serde_json::Value;

use super::Prepared;
use crate::latency::SlowTools;

pub fn prepare(workload: &Workload, source: String) -> Fallible<Prepared<'static>> {
    let context = Context::full(&Runtime::new()?)?;
    context.with(|js| {
        workload.tools.iter().cloned().try_for_each(|(contract, function)| {
            let call = move |Owned(arguments)| Shared(function(arguments));
            js.globals().set(contract.name, Function::new(js.clone(), call)?)
        })
    })?;
    Ok(Box::new(move || Ok(Arc::new(context.with(|js| js.eval::<Owned, _>(source.as_str()))?.0))))
}

pub fn run_waiting(tools: SlowTools, source: &str) -> Fallible<Value> {
    block_on(async {
        let runtime = AsyncRuntime::new()?;
        let run = async |js: Ctx<'_>| {
            for (name, call) in tools {
                js.globals().set(name, Function::new(js.clone(), Async(call))?)?;
            }
            js.eval::<Promise, _>(source)?.into_future::<Owned>().await.map(|owned| owned.0)
        };
        Ok(AsyncContext::full(&runtime).await?.async_with(run).await??)
    })
}

struct Shared(Arc<Value>);

impl<'js> IntoJs<'js> for Shared {
    fn into_js(self, js: &Ctx<'js>) -> Result<rquickjs::Value<'js>> {
        from_json(js, &self.0)
    }
}

fn from_json<'js>(js: &Ctx<'js>, json: &Value) -> Result<rquickjs::Value<'js>> {
    match json {
        Value::Null => Ok(rquickjs::Value::new_null(js.clone())),
        Value::Bool(flag) => flag.into_js(js),
        Value::Number(number) => {
            Ok(rquickjs::Value::new_number(js.clone(), number.as_f64().unwrap_or(f64::NAN)))
        }
        Value::String(text) => text.as_str().into_js(js),
        Value::Array(items) => {
            let array = Array::new(js.clone())?;
            items
                .iter()
                .enumerate()
                .try_for_each(|(index, item)| array.set(index, from_json(js, item)?))?;
            Ok(array.into_value())
        }
        Value::Object(fields) => {
            let object = Object::new(js.clone())?;
            fields
                .iter()
                .try_for_each(|(name, value)| object.set(name.as_str(), from_json(js, value)?))?;
            Ok(object.into_value())
        }
    }
}

struct Owned(Value);

impl<'js> FromJs<'js> for Owned {
    fn from_js(js: &Ctx<'js>, value: rquickjs::Value<'js>) -> Result<Self> {
        Ok(Self(match value.type_of() {
            Type::Bool => bool::from_js(js, value)?.into(),
            Type::Int => i32::from_js(js, value)?.into(),
            Type::Float => f64::from_js(js, value)?.into(),
            Type::String => String::from_js(js, value)?.into(),
            Type::Array => Array::from_js(js, value)?
                .iter::<Self>()
                .map(|item| Ok(item?.0))
                .collect::<Result<_>>()?,
            Type::Object => {
                let fields = Object::from_js(js, value)?.props::<String, Self>();
                fields
                    .map(|field| field.map(|(name, value)| (name, value.0)))
                    .collect::<Result<_>>()?
            }
            _ => Value::Null,
        }))
    }
}
