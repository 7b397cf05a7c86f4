//! Programs, configs and data as people really save and arrange them.

use serde_json::json;

use crate::User;

#[test]
fn files_from_windows_give_the_same_result() {
    let encodings: [fn(&str) -> Vec<u8>; 3] = [
        |text| text.into(),
        |text| text.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    for encode in encodings {
        let user = User::new();
        for (name, text) in [
            (
                "a.jit",
                "found = grep('^é$', include='*.txt').matches.line\n\nreturn [one(), read('a.txt').content, found]\n",
            ),
            ("a.txt", "é\nb\n"),
            ("mcp.json", "{\n\"mcpServers\": {}}\n"),
            (
                "tools.json",
                r#"{"tools": [{"name": "one", "inputSchema": {}, "responses": [{"result": "ü"}]}]}"#,
            ),
        ] {
            user.write(name, encode(&format!("\u{feff}{}", text.replace('\n', "\r\n"))));
        }
        let words = "run a.jit --json --builtin-tools --tools tools.json --mcp-config mcp.json";
        let report = user.run(&words.split(' ').collect::<Vec<_>>(), "").json();
        assert_eq!(report["value"], json!(["ü", "é\nb\n", [1]]), "{report}");
    }
}

#[test]
fn the_built_in_tools_do_not_give_away_the_config() {
    let user = User::new();
    user.write(
        "mcp.json",
        r#"{"mcpServers": {"s": {"command": "true", "env": {"TOKEN": "hunter2"}}}}"#,
    );
    let shown = user
        .run(&["run", "--builtin-tools", "--mcp-config", "mcp.json"], "return read('mcp.json')")
        .stdout;
    assert!(shown.contains("[s.TOKEN]") && !shown.contains("hunter2"), "{shown}");
}

#[cfg(unix)]
#[test]
fn a_config_that_serves_itself_does_not_start_processes_without_end() {
    let user = User::new();
    // The count also bounds the chain if the guard is ever lost.
    let script = r#"echo >> starts; [ $(wc -l < starts) -lt 4 ] && exec "$0" serve --mcp-config mcp.json 2> log"#;
    let entry = json!({"command": "sh", "args": ["-c", script, env!("CARGO_BIN_EXE_agent-jit")]});
    user.write("mcp.json", json!({"mcpServers": {"jit": entry}}).to_string());
    let ended = user.run(&["run", "--mcp-config", "mcp.json"], "return jit.jit_describe_tools()");
    assert!(
        ended.stdout.contains("the entry that started this process"),
        "{}{}",
        ended.stdout,
        ended.stderr
    );
    assert_eq!(user.read("starts"), "\n");
}
