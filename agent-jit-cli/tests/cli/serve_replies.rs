//! What `serve` replies, and what becomes of a run whose reply does not arrive.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::client::{Client, Kind};
use crate::office::{THREE, advised_run, assert_has, text};
use crate::{User, wait_until};

fn plain() -> (User, Client) {
    let user = User::in_office(json!({}));
    let client = Client::new(&user, Kind::Plain);
    (user, client)
}

fn only_run(user: &User) -> Value {
    user.ask(&["runs"])["runs"][0].clone()
}

#[test]
fn structured_content_says_all_that_the_text_does() {
    let (_user, mut client) = plain();
    for (source, text, structured) in [
        ("return [1]", "[1]", json!({"value": [1]})),
        ("return {'value': 1}", r#"{"value":1}"#, json!({"value": {"value": 1}})),
        (
            "print('hi')\nreturn 1",
            r#"{"output":"hi\n","value":1}"#,
            json!({"output": "hi\n", "value": 1}),
        ),
    ] {
        let mut result = client.execute(json!({"source": source}), "");
        let fields = result["structuredContent"].as_object_mut().unwrap();
        assert!(
            fields.remove("run").unwrap().is_string() && fields.remove("status").unwrap() == "ok"
        );
        assert_eq!(
            (&result["content"][0]["text"], &result["structuredContent"]),
            (&json!(text), &structured)
        );
    }
    let cut = client.send("return list(range(100000))", "");
    assert!(text(&cut, "note").contains("was cut") && cut.to_string().len() < 25 << 10);

    for (source, status) in
        [("return int(fx.send(to='a'))", "runtime_error"), ("return nothing()", "compile_error")]
    {
        let result = client.execute(json!({"source": source}), "");
        assert_eq!(result["structuredContent"]["status"], status);
        assert_eq!(result["structuredContent"]["error"], result["content"][0]["text"]);
    }
    let result = client.execute(json!({"source": "return fx.send(to='b')"}), "");
    assert_eq!(
        result["_meta"]["agent-jit/outcome"]["effects"],
        json!([{"tool": "fx.send", "line": 1, "state": "done"}])
    );
}

#[test]
fn a_program_whose_reply_arrived_can_be_sent_again_at_once() {
    let (user, mut client) = plain();
    for _ in 0..10 {
        assert_eq!(client.send("return fx.send(to='a')", "")["status"], "ok");
    }
    assert_eq!(user.read("log").lines().count(), 10);
}

#[test]
fn a_program_sent_again_while_it_runs_is_stopped() {
    let (user, mut client) = plain();
    user.write("hold-b", "");
    client.start(THREE);
    wait_until(|| user.log() == "a b");
    assert_eq!(client.send(THREE, "")["status"], "runtime_error");
    user.remove("hold-b");
    assert_eq!(client.read()["result"]["structuredContent"]["value"], "sent");
    assert_eq!(user.log(), "a b c");
}

#[test]
fn a_cancelled_run_stays_guarded() {
    let (user, mut client) = plain();
    user.write("hold-b", "");
    let request = client.start(THREE);
    wait_until(|| user.log() == "a b");
    client.cancel(request);
    wait_until(|| only_run(&user)["state"] == "failed");
    user.remove("hold-b");
    let stopped = client.send(THREE, "");
    client.execute(json!({"resume": advised_run(text(&stopped, "error")), "decide": ["made"]}), "");
    assert_eq!(user.log(), "a b c");
}

#[test]
fn a_cancellation_that_crosses_the_reply_guards_the_run_again() {
    let (user, mut client) = plain();
    let request = client.start(THREE);
    client.read();
    client.cancel(request);
    let stopped = client.send(THREE, "");
    assert_eq!(client.resume(advised_run(text(&stopped, "error")), "")["value"], "sent");
    assert_eq!(user.log(), "a b c");
}

#[test]
fn a_reply_that_cannot_be_written_leaves_the_run_guarded() {
    let (user, mut client) = plain();
    client.output = None;
    client.start(THREE);
    wait_until(|| only_run(&user)["state"] == "undelivered");
    client.close();
    assert_eq!(Client::new(&user, Kind::Plain).send(THREE, "")["status"], "runtime_error");
    assert_eq!(user.log(), "a b c");
}

#[test]
fn closing_the_input_or_a_signal_stops_runs_and_records_them() {
    for is_signalled in [false, true] {
        let (user, mut client) = plain();
        user.write("hold-b", "");
        client.start(THREE);
        wait_until(|| user.log() == "a b");
        if is_signalled {
            user.command("bash")
                .args(["-c", &format!("kill {}", client.server.id())])
                .status()
                .unwrap();
            assert!(client.server.wait().unwrap().success());
        } else {
            client.close();
        }
        let run = only_run(&user);
        assert_eq!((text(&run, "state"), user.log().as_str()), ("failed", "a b"));
        assert_has(
            &user.run(&["show", text(&run, "run")], "").stdout,
            &["done", "unknown", "cancelled"],
        );
    }
}

#[test]
fn no_write_starts_after_the_input_has_closed() {
    let (user, mut client) = plain();
    client.start("fx.send(to='a')\ntime.sleep(1)\nreturn fx.send(to='b')");
    wait_until(|| user.log() == "a");
    client.close();
    assert_eq!(user.log(), "a");
    assert_eq!(
        Client::new(&user, Kind::Plain).resume(text(&only_run(&user), "run"), "")["value"],
        "sent"
    );
    assert_eq!(user.log(), "a b");
}

#[test]
fn a_server_that_never_starts_does_not_keep_a_closed_session_open() {
    let user = User::new();
    let servers = json!({"fx": {"command": "sleep", "args": ["600"]}});
    user.write(
        "mcp.json",
        json!({"mcpServers": servers, "agentJit": {"startupSeconds": 600}}).to_string(),
    );
    let mut client = Client::new(&user, Kind::Plain);
    client.start(THREE);
    client.close();
    assert_has(text(&client.read()["result"]["structuredContent"], "error"), &["still starting"]);
}
