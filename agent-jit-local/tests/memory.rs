//! How much memory the file tools take. It is a program of its own, so that no other test adds to the peak.
#![cfg(test)]
#![cfg(target_os = "linux")]

use std::fs;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Executor, Registry};
use agent_jit_local::file_tools;
use serde_json::json;

fn peak_mebibytes() -> u64 {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let line = status.lines().find(|line| line.starts_with("VmHWM:")).unwrap();
    line.split_whitespace().nth(1).unwrap().parse::<u64>().unwrap() / 1024
}

#[tokio::test]
async fn many_large_calls_at_once_wait_for_each_other() {
    let project = tempfile::tempdir().unwrap();
    let line = format!("{}\n", "x".repeat(999_999));
    fs::write(project.path().join("large.txt"), line.repeat(60)).unwrap();
    let host = Arc::new(Registry::with_tools(file_tools(project.path()).unwrap()).unwrap());

    // Together the results take 2.9 GB.
    let mut calls = tokio::task::JoinSet::new();
    for number in 0..48 {
        let host = host.clone();
        calls.spawn(async move {
            let context = CallContext::default();
            if number % 4 == 0 {
                let found = host.call(&context, "grep", json!({"pattern": "x"})).await.unwrap();
                assert_eq!(found["matches"].as_array().unwrap().len(), 60);
            } else {
                let arguments = json!({"file_path": "large.txt"});
                let read = host.call(&context, "read", arguments).await.unwrap();
                assert_eq!(read["content"].as_str().unwrap().len(), 60_000_000);
            }
        });
    }
    calls.join_all().await;
    assert!(peak_mebibytes() < 800, "{} MiB", peak_mebibytes());
}
