//! Input is `[schema, value]`. Any schema gets a signature, and the checker never rejects an argument
//! that the schema accepts.
#![no_main]

use std::sync::Arc;

use agent_jit_adapter::{CallContext, Registry, Tool, ToolContract};
use agent_jit_core::{Code, DescribeRequest, Engine};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let Ok((mut schema, value)) = serde_json::from_str::<(Value, Value)>(text) else { return };
    let definitions =
        schema.as_object_mut().and_then(|keywords| keywords.remove("$defs")).unwrap_or(json!({}));
    let input = json!({"type": "object", "properties": {"x": schema}, "required": ["x"], "$defs": definitions});
    let contract =
        ToolContract { output_schema: Some(input.clone()), ..ToolContract::new("t", "", input) };
    let host = Registry::with_tools([Tool::new(contract, |_, arguments| async {
        Ok(Arc::new(arguments))
    })])
    .unwrap();
    let (engine, context) = (Engine::new(), CallContext::default());
    engine.describe(&host, &context, &DescribeRequest::default());
    let _ = engine.compile(
        &host,
        &context,
        "r = t(json.loads('1'))\nreturn [t(r.x), r.x.a.a, r.x[0], sorted(r.x), {**r.x}]",
    );

    // Through `json.loads` the argument has no type, so only the validator judges it.
    let hidden = format!("return t(json.loads({}))", Value::from(value.to_string()));
    let outcome = futures::executor::block_on(engine.execute(&host, &context, &hidden));
    if outcome.is_ok_and(|outcome| outcome.result.is_ok())
        && let Err(rejection) = engine.compile(&host, &context, &format!("return t({value})"))
    {
        assert!(
            rejection.diagnostics().iter().all(|diagnostic| diagnostic.code == Code::Limit),
            "{rejection}"
        );
    }
});
