//! How `serve` asks the client's user, in both generations of the protocol.
#![cfg(unix)]

use serde_json::json;

use crate::User;
use crate::client::{Client, Kind};
use crate::office::{THREE, TWO_STAGES, assert_has, text};

const ASKING: [Kind; 2] = [Kind::Asking, Kind::Modern];

#[test]
fn one_question_has_the_actual_writes_and_then_the_source() {
    for kind in ASKING {
        let user = User::in_office(json!({}));
        let mut client = Client::new(&user, kind);
        user.write("boss", "ann");
        client.send("return fx.send(to=fx.load(path='boss')) # \x1b[2J", "accept");
        assert_has(&client.questions[0], &["\"ann\"", "  1 | return fx.send("]);
        assert!(
            !client.questions[0].contains('\x1b')
                && !client.questions[0].contains("agent-jit show")
        );

        let reply =
            client.send("for n in range(300):\n    fx.send(to=f'p{n}')\nreturn 0", "accept");
        assert_eq!((client.questions.len(), user.read("log").lines().count()), (2, 301), "{reply}");
        assert_has(
            &client.questions[1],
            &["300", &format!("agent-jit show {}", text(&reply, "run"))],
        );
    }
}

#[test]
fn each_stage_asks_once_and_a_program_with_no_write_not_at_all() {
    for kind in ASKING {
        let user = User::in_office(json!({}));
        let mut client = Client::new(&user, kind);
        user.write("stale", "no");
        client.send("if fx.load(path='stale') == 'yes':\n    fx.send(to='x')\nreturn 1", "decline");
        assert_eq!(client.send(TWO_STAGES, "accept")["value"], "sent");
        assert_eq!((client.questions.len(), user.log().as_str()), (2, "a n8"));
        assert_has(&client.questions[1], &["\"n8\""]);
    }
}

#[test]
fn only_tools_whose_confirm_calls_for_it_are_asked_about() {
    for kind in ASKING {
        let user = User::in_office(
            json!({"confirm": "never", "tools": {"fx.create": {"confirm": "always"}}}),
        );
        let mut client = Client::new(&user, kind);
        client.send(THREE, "decline");
        assert_eq!((client.questions.len(), user.log().as_str()), (0, "a b c"));
        client.send(TWO_STAGES, "accept");
        assert_eq!((client.questions.len(), user.log().as_str()), (1, "a b c a n8"));
    }
}

#[test]
fn a_decline_ends_the_wait() {
    for kind in ASKING {
        let user = User::in_office(json!({}));
        let reply = Client::new(&user, kind).send(THREE, "decline");
        let run = text(&reply, "run");
        assert_eq!(
            (text(&reply, "status"), user.state_of(run).as_str()),
            ("runtime_error", "failed")
        );
        assert_eq!(
            (text(&user.ask(&["approve", run]), "status"), user.log().as_str()),
            ("preview", "")
        );
    }
}

#[test]
fn where_nobody_can_be_asked_a_person_approves_from_any_shell() {
    for kind in [Kind::Plain, Kind::Asking, Kind::Modern] {
        let user = User::in_office(json!({"confirm": "always"}));
        let mut client = Client::new(&user, kind);
        let reply = client.send(THREE, "cancel");
        let (run, error) = (text(&reply, "run"), text(&reply, "error"));
        assert_eq!((text(&reply, "status"), user.log().as_str()), ("waiting", ""));
        assert_has(&error.to_lowercase(), &["nobody could be asked", "resume: "]);
        assert_eq!(client.resume(run, "cancel")["status"], "waiting");

        let approved = User::new().follow(error, "  ", "agent-jit approve");
        assert_eq!((approved.stdout.as_str(), user.log().as_str()), ("\"sent\"\n", "a b c"));
        // The model has not heard that the writes were made.
        assert_eq!(client.send(THREE, "accept")["status"], "runtime_error");
        assert_eq!(
            (text(&client.resume(run, "cancel"), "value"), user.log().as_str()),
            ("sent", "a b c")
        );
    }
}

#[test]
fn a_client_that_cannot_ask_runs_by_default_and_one_that_fails_to_does_not() {
    let user = User::in_office(json!({}));
    assert_eq!(Client::new(&user, Kind::Plain).send(THREE, "")["status"], "ok");
    let mut client = Client::new(&user, Kind::Asking);
    client.start("return fx.send(to='x')");
    let question = client.read();
    client.write(json!({"id": question["id"], "error": {"code": -32603, "message": "no screen"}}));
    assert_eq!(client.read()["result"]["structuredContent"]["status"], "waiting");
    assert_eq!(user.log(), "a b c");
}

#[test]
fn no_argument_and_no_made_up_state_approves() {
    let user = User::in_office(json!({}));
    let mut client = Client::new(&user, Kind::Modern);
    let (arguments, other) =
        (json!({"source": THREE}), json!({"source": "return fx.send(to='x')"}));
    client.start(THREE);
    let state = client.read()["result"]["requestState"].take();
    let altered = json!(format!("{}A", state.as_str().unwrap()));
    for (arguments, state) in
        [(&arguments, &altered), (&arguments, &json!("yes")), (&other, &state)]
    {
        assert_eq!(client.come_back(arguments, state, "accept")["resultType"], "input_required");
    }
    for extra in [json!({"approved": ["r", "p"]}), json!({"decide": ["approve"]})] {
        let mut arguments = extra;
        arguments["source"] = THREE.into();
        assert_eq!(client.execute(arguments, "accept")["isError"], true);
    }
    assert_eq!(user.log(), "");
}

#[test]
fn an_answer_survives_a_restart_and_counts_once() {
    let user = User::in_office(json!({}));
    let source = "for _ in range(2):\n    if fx.create(to='a').id < 0:\n        break\nreturn 0";
    let mut client = Client::new(&user, Kind::Modern);
    client.start(source);
    let state = client.read()["result"]["requestState"].take();
    drop(client);

    let mut client = Client::new(&user, Kind::Modern);
    for _ in 0..2 {
        let reply = client.come_back(&json!({"source": source}), &state, "accept");
        assert_eq!((text(&reply, "resultType"), user.log().as_str()), ("input_required", "a"));
    }
}

#[test]
fn progress_flows_while_a_question_is_open_and_a_cancellation_withdraws_it() {
    let user = User::in_office(json!({}));
    let mut client = Client::new(&user, Kind::Asking);
    let request =
        client.call(json!({"arguments": {"source": THREE}, "_meta": {"progressToken": "p"}}));
    let next = |client: &mut Client, method: &str| loop {
        let message = client.read();
        if message["method"] == method {
            return message;
        }
    };
    let question = next(&mut client, "elicitation/create");
    next(&mut client, "notifications/progress");
    client.cancel(request);
    assert_eq!(next(&mut client, "notifications/cancelled")["params"]["requestId"], question["id"]);
    client.write(json!({"id": question["id"], "result": {"action": "accept"}}));
    client.close();
    assert_eq!(user.log(), "");
}

#[test]
fn a_decline_of_a_later_stage_tells_of_the_earlier_writes() {
    let user = User::in_office(json!({}));
    let mut client = Client::new(&user, Kind::Modern);
    let arguments = json!({"source": TWO_STAGES});
    client.start(TWO_STAGES);
    let first = client.read()["result"]["requestState"].take();
    let second = client.come_back(&arguments, &first, "accept")["requestState"].take();
    let declined = client.come_back(&arguments, &second, "decline");
    assert_has(
        text(&declined["structuredContent"], "error"),
        &["did not approve", "done earlier: fx.create x1"],
    );
    assert_eq!(client.come_back(&arguments, &second, "accept")["resultType"], "input_required");
    assert_eq!(user.log(), "a");
}
