//! Reading the config file.

use agent_jit_mcp::{Config, Confirm};

#[test]
fn a_file_from_a_windows_editor_is_read() {
    let text = "\u{feff}{\r\n  \"theme\": 1,\r\n\r\n  \"mcpServers\": {\"a\": {\"command\": \"x\", \"env\": {\"K\": \"hunter2\"}}},\r\n  \"agentJit\": {\"confirm\": \"always\"}\r\n}\r\n";
    let config: Config = text.parse().unwrap();
    assert_eq!(
        (format!("{config:?}"), config.confirm("a.put")),
        ("Config { servers: [\"a\"], .. }".to_owned(), Confirm::Always)
    );
}

#[test]
fn a_setting_that_could_leave_tools_open_is_an_error() {
    for (settings, cause) in [
        (r#"{"denied": []}"#, "unknown field `denied`"),
        (r#"{"deny": "a.put"}"#, "expected a sequence"),
        (r#"{"deny": ["put"]}"#, "\"put\" is not server.name"),
        (r#"{"deny": ["put*"]}"#, "\"put*\" is not server.name"),
        (r#"{"secrets": {"KEY": true}}"#, "\"KEY\" is not server.name"),
        (r#"{"tools": {"a.put": {"readonly": false}}}"#, "unknown field `readonly`"),
        (r#"{"tools": {"bash": {"readOnly": true}}}"#, "\"bash\" is not server.name"),
        (r#"{"confirm": "sometimes"}"#, "whereSupported"),
        (r#"{"startupSeconds": 0}"#, "above 0"),
    ] {
        let error =
            format!(r#"{{"mcpServers": {{"a": {{"command": "x"}}}}, "agentJit": {settings}}}"#)
                .parse::<Config>()
                .unwrap_err();
        assert!(error.to_string().contains(cause), "{error}");
    }
    for (text, cause) in [
        ("{", "not JSON: EOF"),
        (r#"{"mcpServers": {}, "agent-jit": {}}"#, "must be spelled"),
        (r#"{"mcpServers": {"agentJit": {}}}"#, "belongs beside"),
        ("[]", "no \"mcpServers\""),
        (r#"{"servers": {}}"#, "no \"mcpServers\""),
    ] {
        assert!(text.parse::<Config>().unwrap_err().to_string().contains(cause));
    }
}

#[test]
fn the_last_confirm_that_fits_a_tool_holds() {
    let tools =
        r#"{"*": {"confirm": "never"}, "bash": {"confirm": "always"}, "a.*": {"volatile": true}}"#;
    let text = format!(
        r#"{{"mcpServers": {{"a": {{"command": "x"}}}}, "agentJit": {{"tools": {tools}}}}}"#
    );
    let config: Config = text.parse().unwrap();
    assert_eq!(
        ["a.put", "bash"].map(|tool| config.confirm(tool)),
        [Confirm::Never, Confirm::Always]
    );
    assert!(
        config.check_own_tools(&["bash"]).is_ok() && config.check_own_tools(&["read"]).is_err()
    );
}
