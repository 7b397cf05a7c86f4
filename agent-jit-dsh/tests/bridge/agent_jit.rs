//! The `agent-jit-dsl` plugin and its configuration.

use agent_jit_core::{DESCRIBE_TOOL, EXECUTE_TOOL};
use agent_jit_dsh::Plugin;
use serde_json::{Value, json};

use crate::stand_in::{Mounted, echoes};

fn mount(config: Value) -> Mounted {
    Mounted::new(
        Plugin::AgentJit,
        config,
        echoes(&["read", "write", "bash", "run_code", "domain_plan"]),
    )
}

fn run(plugin: &mut Mounted, source: &str) -> Result<Value, String> {
    plugin.call("session", EXECUTE_TOOL, json!({"source": source}))
}

fn description(plugin: &Mounted, name: &str) -> Option<String> {
    let manifest = plugin.bridge.manifest();
    let tool = manifest["tools"].as_array()?.iter().find(|tool| tool["name"] == name)?;
    tool["description"].as_str().map(str::to_owned)
}

#[test]
fn the_filters_decide_what_programs_may_call() {
    let cases: [(Value, &[&str]); 7] = [
        (json!({"excludeHostTools": ["wr*te"]}), &["read"]),
        (json!({"excludeHostTools": ["*ead", "write*write"]}), &["write"]),
        (json!({}), &["read", "write"]),
        (json!({"hostTools": []}), &[]),
        (json!({"hostTools": ["read", "run_code"]}), &["read"]),
        (json!({"hostTools": ["read", "write"], "excludeHostTools": ["read"]}), &["write"]),
        (json!({"hostTools": [], "experimentMode": true}), &["users_list_users"]),
    ];
    for (config, expected) in cases {
        let mut plugin = mount(config.clone());
        let mut callable = vec!["read", "write", "run_code", "domain_plan", "users_list_users"];
        callable.retain(|name| run(&mut plugin, &format!("return {name}()")).is_ok());
        assert_eq!(callable, expected, "{config}");
    }
}

#[test]
fn a_bad_configuration_is_named_and_lets_nothing_run() {
    let cases = [
        (json!({"hostTool": ["read"]}), "unknown field `hostTool`"),
        (json!({"hostTools": null}), "`hostTools`: invalid type: null"),
        (json!({"excludeHostTools": "bash"}), "`excludeHostTools`: invalid type"),
        (json!({"dsl": {"routingPrompt": "long"}}), "`dsl.routingPrompt`: unknown variant `long`"),
        (json!({"limits": {"runSeconds": -1}}), "`limits.runSeconds`: expected a positive number"),
        (
            json!({"providers": {"github": "real"}}),
            "`providers` is not supported: set `experimentMode",
        ),
        (json!({"dsl": {"guidance": "patterns"}}), "`dsl.guidance` is not supported"),
        (json!([true]), "a mapping of options"),
    ];
    for (config, cause) in cases {
        let mut plugin = mount(config);
        let error = run(&mut plugin, "return write()").unwrap_err();
        assert!(error.contains(cause), "{error}");
        assert_eq!(
            (plugin.bridge.manifest()["fault"].as_str(), plugin.work()),
            (Some(&*error), Vec::new())
        );
    }
}

#[test]
fn limits_are_configurable() {
    let mut plugin = mount(json!({"limits": {"effects": 1}, "readOnlyTools": ["bash"]}));
    assert_eq!(run(&mut plugin, "return [bash(), bash(), write()]"), Ok(json!("[{},{},{}]")));
    assert!(run(&mut plugin, "return [read(n=1), read(n=2)]").unwrap_err().contains("limit"));
}

#[test]
fn the_whole_manual_is_in_exactly_one_place() {
    let mut lengths = Vec::new();
    for form in ["baseline", "trigger", "tool-embedded-mini", "tool-embedded"] {
        let mut plugin = mount(json!({"dsl": {"routingPrompt": form}}));
        let described = plugin
            .call("session", DESCRIBE_TOOL, json!({"tool_names": ["bash"]}))
            .unwrap()
            .to_string();
        assert!(described.contains("check exitCode"));
        let embedded = description(&plugin, EXECUTE_TOOL).unwrap();
        assert_ne!(embedded.contains("Language:"), described.contains("Language:"), "{form}");
        lengths.push(embedded.len());
    }
    assert!(lengths.is_sorted_by(|shorter, longer| shorter < longer), "{lengths:?}");
}

#[test]
fn the_system_prompt_has_no_template_variable() {
    assert_eq!(mount(json!({})).bridge.manifest()["systemPrompt"], Value::Null);
    let section =
        mount(json!({"dsl": {"systemPrompt": true}})).bridge.manifest()["systemPrompt"].to_string();
    assert!(section.contains("Language:") && !section.contains("{{"));
}

#[test]
fn without_the_describe_tool_nothing_mentions_it() {
    let plugin = mount(json!({"dsl": {"describeTools": false, "systemPrompt": true}}));
    let all = format!(
        "{} {}",
        plugin.bridge.manifest(),
        plugin.bridge.reminder("glob", "[1, 2]").unwrap()
    );
    assert!(!all.contains(DESCRIBE_TOOL));
}

#[test]
fn sample_tools_show_their_signature_unless_told_not_to() {
    for (mode, is_shown) in [("inline", true), ("none", false)] {
        let plugin =
            mount(json!({"experimentMode": true, "dsl": {"signatureInDescription": mode}}));
        assert_eq!(
            description(&plugin, "users_list_users").unwrap().contains("DSL: users_list_users("),
            is_shown
        );
    }
}

#[test]
fn a_long_enough_list_brings_the_reminder() {
    let cases = [
        (json!({}), "glob", json!({"paths": [1, 2]}), true),
        (json!({}), "job_list", json!([1, 2]), true),
        (json!({}), "glob", json!({"paths": [1], "deep": {"list": [1, 2]}}), false),
        (json!({}), "read", json!({"lines": [1, 2]}), false),
        (json!({"routingReminder": "none"}), "glob", json!([1, 2]), false),
        (json!({"routingReminderMinListLength": 3}), "glob", json!([1, 2]), false),
        (json!({"routingReminderExclude": ["mcp_*_list"]}), "mcp_git_list", json!([1, 2]), false),
        (json!({"routingReminderExclude": ["r.ad"]}), "read", json!([1, 2]), true),
    ];
    for (dsl, tool, result, is_due) in cases {
        let reminder = mount(json!({"dsl": dsl})).bridge.reminder(tool, &result.to_string());
        assert_eq!(reminder.is_some(), is_due, "{dsl} {tool} {result}");
    }
}

#[test]
fn long_work_comes_in_slices_and_can_be_cancelled() {
    let mut plugin = mount(json!({}));
    let source = "return sum(sum(a * b for b in range(3000)) for a in range(3000))";
    plugin.bridge.invoke(1, "session", EXECUTE_TOOL, &json!({"source": source}).to_string());
    assert!((0..3).all(|_| plugin.bridge.poll()));
    plugin.bridge.cancel(1);
    assert!(plugin.finish().unwrap_err().contains("cancelled"));
}
