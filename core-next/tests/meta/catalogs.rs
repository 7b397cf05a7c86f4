//! Real tool lists, from the folder that `AGENT_JIT_CATALOGS` names.

use agent_jit_adapter::{CallContext, Registry};
use agent_jit_core::{DescribeRequest, Engine};
use futures::executor::block_on;
use serde_json::{Value, json};

use crate::tool;

fn without_references(schema: &Value, root: &Value) -> Value {
    match schema {
        Value::Object(_) if let Some(target) = schema["$ref"].as_str() => {
            without_references(root.pointer(target.trim_start_matches('#')).unwrap(), root)
        }
        Value::Object(fields) => {
            fields.iter().map(|(key, part)| (key.clone(), without_references(part, root))).collect()
        }
        Value::Array(parts) => parts.iter().map(|part| without_references(part, root)).collect(),
        plain => plain.clone(),
    }
}

/// A value that the schema accepts, with every property filled in.
fn example(schema: &Value) -> Value {
    let choice = ["anyOf", "oneOf"].iter().find_map(|keyword| schema[keyword].get(0));
    if let Some(known) =
        schema.get("const").or(schema["enum"].get(0)).cloned().or(choice.map(example))
    {
        return known;
    }
    match schema["type"].as_str().or(schema["type"][0].as_str()) {
        Some("object") => Value::Object(
            schema["properties"]
                .as_object()
                .into_iter()
                .flatten()
                .map(|(name, part)| (name.clone(), example(part)))
                .collect(),
        ),
        Some("array") => json!([example(&schema["items"])]),
        Some("integer" | "number") => schema.get("minimum").cloned().unwrap_or(json!(1)),
        Some("boolean") => json!(true),
        Some("null") => json!(null),
        _ => json!("text"),
    }
}

/// Every property name and enum member anywhere in a schema.
fn words(schema: &Value) -> Vec<String> {
    let properties = schema["properties"].as_object().into_iter().flatten();
    let alternatives =
        ["anyOf", "oneOf"].into_iter().flat_map(|keyword| schema[keyword].as_array()).flatten();
    let inner =
        properties.clone().map(|(_, part)| part).chain(alternatives).chain(schema.get("items"));
    let members = schema["enum"]
        .as_array()
        .into_iter()
        .flatten()
        .chain(schema.get("const"))
        .map(Value::to_string);
    properties.map(|(name, _)| name.clone()).chain(members).chain(inner.flat_map(words)).collect()
}

#[test]
#[ignore = "needs AGENT_JIT_CATALOGS"]
fn every_real_tool_has_a_faithful_signature_and_can_be_called() {
    let mut count = 0;
    for file in std::fs::read_dir(std::env::var("AGENT_JIT_CATALOGS").unwrap()).unwrap() {
        let catalog: Value =
            serde_json::from_slice(&std::fs::read(file.unwrap().path()).unwrap()).unwrap();
        let lists = catalog.get("tools").into_iter().chain(
            catalog["profiles"].as_object().into_iter().flat_map(|profiles| profiles.values()),
        );
        for listed in lists.flat_map(|list| list.as_array().unwrap()) {
            let (name, input, output) =
                (listed["name"].as_str().unwrap(), &listed["inputSchema"], &listed["outputSchema"]);
            let contract = tool(name, "", input.clone(), listed.get("outputSchema").cloned())
                .contract()
                .as_ref()
                .clone();
            let (input, output) =
                (&without_references(input, input), &without_references(output, output));
            let result = std::sync::Arc::new(example(output));
            let answer = result.clone();
            let host =
                Registry::with_tools([agent_jit_adapter::Tool::new(contract, move |_, _| {
                    std::future::ready(Ok(answer.clone()))
                })])
                .unwrap();
            let (engine, context) = (Engine::new(), CallContext::default());

            let described = engine.describe(&host, &context, &DescribeRequest::default()).text;
            let signature = described.lines().next().unwrap();
            words(input)
                .iter()
                .chain(&words(output))
                .for_each(|word| assert!(signature.contains(word), "{word} in {signature}"));
            let source =
                format!("return {}(**{})", signature.split('(').next().unwrap(), example(input));
            let outcome = block_on(engine.execute(&host, &context, &source))
                .unwrap_or_else(|rejection| panic!("{source}\n{rejection}"));
            assert_eq!(
                (outcome.result, &outcome.effects[0].arguments),
                (Ok(result), &example(input))
            );
            count += 1;
        }
    }
    println!("{count} tools");
    assert!(count > 0);
}
