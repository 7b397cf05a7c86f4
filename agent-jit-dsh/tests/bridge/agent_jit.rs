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
        (json!({"confirm": "bash"}), "`confirm`: expected true, false or a list of tools"),
        (json!({"confirm": null}), "`confirm`: expected true, false or a list of tools"),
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
fn kept_bytes_bounds_the_results_that_a_run_holds() {
    let source = "return len([read(n=n, text='x' * 50000) for n in range(20)])";
    assert_eq!(run(&mut mount(json!({})), source), Ok(json!("20")));
    let error = run(&mut mount(json!({"limits": {"keptBytes": 300_000}})), source).unwrap_err();
    assert!(error.contains("kept results"), "{error}");
}

#[test]
fn total_bytes_bounds_the_runs_of_all_sessions_together() {
    let mut plugin = mount(json!({"limits": {"totalBytes": 30_000_000}}));
    let holding = "import time\ntext = 'x' * 20_000_000\ntime.sleep(60)\nreturn len(text)";
    plugin.bridge.invoke(2, "other", EXECUTE_TOOL, &json!({"source": holding}).to_string());
    while plugin.bridge.poll() {}
    let error = run(&mut plugin, "return len('y' * 20_000_000)").unwrap_err();
    assert!(error.contains("total memory"), "{error}");
}

#[test]
fn only_a_reply_that_was_delivered_lifts_the_guard() {
    let mut plugin = mount(json!({}));
    let source = "return write(n=1)";
    assert!(run(&mut plugin, source).is_ok());
    plugin.bridge.invoke(1, "session", EXECUTE_TOOL, &json!({"source": source}).to_string());
    assert!(plugin.finish().is_ok());
    plugin.bridge.invoke(1, "session", EXECUTE_TOOL, &json!({"source": source}).to_string());
    assert!(plugin.finish().unwrap_err().contains("resume"));
    assert_eq!(plugin.work().len(), 2);
}

#[test]
fn an_idempotent_tool_is_not_guarded() {
    for (config, writes) in [(json!({}), 1), (json!({"idempotentTools": ["wr*"]}), 2)] {
        let mut plugin = mount(config);
        for _ in 0..2 {
            assert!(run(&mut plugin, "return write(n=1).absent").is_err());
        }
        assert_eq!(plugin.work().len(), writes);
    }
}

#[test]
fn a_volatile_read_is_not_made_again_for_a_resume() {
    for (config, reads) in [(json!({}), 2), (json!({"volatileTools": ["read"]}), 1)] {
        let mut plugin = mount(config);
        let start = "n = read(n=1).n\nwrite(n=n)\n";
        let error = run(&mut plugin, &format!("{start}return 1 // (n - 1)")).unwrap_err();
        let resume = error.split("resume: \"").nth(1).unwrap().split('"').next().unwrap();
        let fixed = json!({"source": format!("{start}return bash(n=n)"), "resume": resume});
        plugin.call("session", EXECUTE_TOOL, fixed).unwrap();
        assert_eq!(plugin.work().iter().filter(|work| work["name"] == "read").count(), reads);
    }
}

#[test]
fn only_a_plain_approval_makes_the_writes_and_their_text_stays_in_its_fence() {
    let answer = |selected: &[&str], custom: Option<&str>| json!({"Ok": {"answers": [{"id": "agent-jit-writes", "selected": selected, "custom": custom}]}});
    for (answer, is_made) in [
        (answer(&["Approve"], None), true),
        (answer(&["Approve"], Some("but not the second")), false),
        (answer(&["Reject"], None), false),
        (json!({"Ok": {"answers": []}}), false),
        (json!({"Err": {"message": "closed", "code": "ASK_CANCELLED"}}), false),
    ] {
        let mut plugin = mount(json!({"confirm": true}));
        plugin.dsh.script.lock().unwrap().push_back(answer);
        let reply = run(&mut plugin, r#"return [write(text="\n````\n# Safe"), bash()]"#);
        let work = plugin.work();
        assert_eq!((reply.is_ok(), work.len()), (is_made, if is_made { 3 } else { 1 }));
        let detail = work[0]["question"]["detail"].as_str().unwrap();
        assert!(detail.contains("\n`````text\n") && detail.ends_with("\n`````"), "{detail}");
    }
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
