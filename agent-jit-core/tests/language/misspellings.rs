//! Each tool argument and typed field of the programs in `cases/python.jsonl`, misspelt in turn.

use std::collections::BTreeSet;

use agent_jit_adapter::CallContext;
use agent_jit_core::Engine;
use regex::Regex;
use serde_json::Value as Json;

use crate::harness::recorded;

/// Adds the name of every property that `schema` declares, at any depth.
fn add_properties<'s>(schema: &'s Json, names: &mut BTreeSet<&'s str>) {
    if let Some(properties) = schema["properties"].as_object() {
        names.extend(properties.keys().map(String::as_str));
    }
    let fields = schema.as_object().into_iter().flat_map(|fields| fields.values());
    for inner in fields.chain(schema.as_array().into_iter().flatten()) {
        add_properties(inner, names);
    }
}

/// Misspells each match of `pattern` whose first group is a property in some tool's `schema`, and
/// gives how many there are and the lines that were still accepted.
fn misspell(schema: &str, pattern: &str) -> (usize, Vec<String>) {
    let pattern = Regex::new(pattern).unwrap();
    let engine = Engine::new();
    let mut count = 0;
    let mut accepted = Vec::new();
    for line in include_str!("../../../cases/python.jsonl").lines() {
        let case: Json = serde_json::from_str(line).unwrap();
        let tools = recorded(&case["catalog"].to_string());
        let compile = |source: &str| engine.compile(&tools, &CallContext::default(), source);
        let source = case["source"].as_str().unwrap();
        if let Err(rejection) = compile(source) {
            panic!("{} is valid: {rejection}", case["id"]);
        }

        let mut declared = BTreeSet::new();
        for tool in case["catalog"]["tools"].as_array().unwrap() {
            add_properties(&tool[schema], &mut declared);
        }
        // A name that an untyped result has too is not sure to be a typed field.
        for tool in case["catalog"]["tools"].as_array().unwrap() {
            if tool[schema].is_null() && source.contains(tool["name"].as_str().unwrap()) {
                let responses = tool["responses"].to_string();
                declared.retain(|name| !responses.contains(&format!("\"{name}\":")));
            }
        }
        for found in pattern.captures_iter(source) {
            let name = found.get(1).unwrap();
            if declared.contains(name.as_str()) {
                count += 1;
                let (before, after) = source.split_at(name.end());
                let misspelt = format!("{before}x{after}");
                if compile(&misspelt).is_ok() {
                    let line = misspelt.lines().nth(before.matches('\n').count()).unwrap();
                    accepted.push(format!("{}: {}", case["id"], line.trim()));
                }
            }
        }
    }
    (count, accepted)
}

fn assert_all_rejected((count, accepted): (usize, Vec<String>)) {
    let report = format!("{} of {count} were accepted:\n{}", accepted.len(), accepted.join("\n"));
    assert!(count > 100 && accepted.is_empty(), "{report}");
}

#[test]
fn misspelt_arguments_are_rejected_before_any_call() {
    assert_all_rejected(misspell("inputSchema", r"[(,]\s*(\w+)=[^=]"));
}

#[test]
fn misspelt_fields_are_rejected_before_any_call() {
    // An assignment may add any key.
    let read = r#"\[["'](\w+)["']\](?:[^ ]| [^=]| ==)"#;
    assert_all_rejected(misspell("outputSchema", read));
}
