//! The case files; `cases/README.md` has their format.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::{User, repository};

fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() || b.is_f64() => {
            let (a, b) = (a.as_f64().unwrap(), b.as_f64().unwrap());
            (a - b).abs() <= 1e-12 * a.abs().max(b.abs())
        }
        _ => a == b,
    }
}

fn fault(case: &Value, folder: &Path) -> Option<String> {
    let catalog = case["catalog"]
        .as_str()
        .map_or(case["catalog"].to_string(), |file| fs::read_to_string(folder.join(file)).unwrap());
    let user = User::new();
    user.write("tools.json", &catalog);
    let ended = user
        .run(&["run", "-", "--tools", "tools.json", "--json"], case["source"].as_str().unwrap());
    let (got, expect) = (ended.json(), &case["expect"]);

    let catalog: Value = serde_json::from_str(&catalog).unwrap();
    let is_effect = |call: &&Value| {
        catalog["tools"]
            .as_array()
            .unwrap()
            .iter()
            .any(|tool| tool["name"] == call["tool"] && tool["readOnly"] != true)
    };
    let calls = got["calls"].as_array().unwrap();
    let effects: Value = calls
        .iter()
        .filter(is_effect)
        .map(|call| json!({"tool": call["tool"], "arguments": call["arguments"]}))
        .collect();
    // Such a case forbids a wrong answer, and does not ask for a feature.
    if expect["or_error"] == true && [1, 3].contains(&ended.status) {
        let allowed = expect["effects"].as_array().unwrap().iter();
        let allowed = allowed.take(effects.as_array().unwrap().len()).cloned().collect();
        return (!same(&effects, &allowed)).then(|| format!("{}: made {effects}", case["id"]));
    }
    let is_right = match expect.get("value") {
        Some(value) => {
            (ended.status, &got["status"]) == (0, &json!("ok")) && same(&got["value"], value)
        }
        None if expect["runtime_error"] == true => {
            (ended.status, &got["status"]) == (1, &json!("runtime_error"))
        }
        None => {
            let is_on_line = |diagnostic: &Value| {
                expect.get("line").is_none_or(|line| diagnostic["line"] == *line)
            };
            (ended.status, &got["status"]) == (3, &json!("compile_error"))
                && calls.is_empty()
                && got["diagnostics"].as_array().unwrap().iter().any(is_on_line)
        }
    };
    (!is_right || !same(&effects, expect.get("effects").unwrap_or(&effects)))
        .then(|| format!("{}: {:.400}", case["id"], got.to_string()))
}

#[test]
fn every_case_has_its_outcome() {
    let files: Vec<PathBuf> = match std::env::var_os("AGENT_JIT_CASES") {
        Some(paths) => std::env::split_paths(&paths).map(|path| repository().join(path)).collect(),
        None => {
            (fs::read_dir(repository().join("cases")).unwrap().map(|entry| entry.unwrap().path()))
                .filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
                .collect()
        }
    };
    assert!(!files.is_empty());
    for file in files {
        let cases: Vec<Value> = fs::read_to_string(&file)
            .unwrap()
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect();
        let faults: Vec<_> =
            cases.iter().filter_map(|case| fault(case, file.parent().unwrap())).collect();
        assert!(
            !cases.is_empty() && faults.is_empty(),
            "{}:\n{}",
            file.display(),
            faults.join("\n")
        );
    }
}
