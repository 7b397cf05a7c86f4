//! Odd plan files and wrong command lines.

use crate::user::{RUN, User, plan};

#[test]
fn a_byte_order_mark_utf16_crlf_and_indentation_leave_the_digest_alone() {
    let user = User::new();
    user.edit_plan(|plan| plan["goal"] = "Café 積木 🧱".into());
    let (digest, clean) =
        (user.digest(), user.read("plan.json").parse::<serde_json::Value>().unwrap());
    let text = format!("\u{feff}{clean:#}\n").replace('\n', "\r\n");
    let utf16 = |order: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(order).collect::<Vec<_>>();
    for saved in [text.clone().into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
        user.write("plan.json", saved);
        user.jimu(&format!("{RUN} --approve {digest}")).exits(0);
    }
}

#[test]
fn an_invalid_plan_exits_with_3_and_stores_nothing() {
    let valid = plan(&["a", "b"]).to_string();
    for (contents, complaint) in [
        (Vec::new(), "not JSON"),
        (b"{\"goal\": \"caf\xe9\"}".into(), "not UTF-8"),
        (b"\xef\xbb\xbf{\"goal\": \"caf\xe9\"}".into(), "not UTF-8"),
        ("[".repeat(100_000).into(), "not JSON"),
        (" ".repeat(2 << 20).into(), "past the limit"),
        (plan(&[]).to_string().into(), "from 1 to 100 domains"),
        (plan(&["a", "a"]).to_string().into(), "same id"),
        (plan(&["../a"]).to_string().into(), "its id must be"),
        (valid.replace("bash", "zsh").into(), "those are: bash"),
        (valid.replace("command", "cmd").into(), "do not fit bash"),
    ] {
        let user = User::new();
        user.write("plan.json", contents);
        user.jimu("check plan.json").exits(3).says(complaint);
        let error = &user.jimu(&format!("{RUN} --json")).exits(3).json()["error"];
        assert!(error.as_str().unwrap().contains(complaint), "{error}");
        assert!(!user.database().exists());
    }
}

#[test]
fn a_mistake_of_usage_or_set_up_exits_with_2_and_makes_no_run() {
    let user = User::new();
    for (line, complaint) in [
        ("", "Usage"),
        ("run plan.json", "--agent"),
        ("check missing.json", "missing.json"),
        ("check .", "cannot read the plan"),
        ("run plan.json --agent ''", "is empty"),
        ("run plan.json --agent \"sh 'x\"", "unclosed quote"),
        ("run plan.json --agent no-such-agent", "no-such-agent"),
        ("run plan.json --agent true --auditor no-such-auditor", "no-such-auditor"),
        ("run plan.json --agent true --timeout 0", "above zero"),
        ("run plan.json --agent true --id ../r", "cannot be a run's id"),
        ("list --state plan.json", "plan.json"),
    ] {
        assert_eq!(user.jimu(line).exits(2).says(complaint).stdout, "", "{line}");
    }
    user.jimu("list").exits(0).says("There are no runs.");
}

#[test]
fn with_json_every_error_is_json_too() {
    let user = User::new();
    for verb in ["resume", "approve", "pause", "cancel", "status", "log"] {
        assert_eq!(
            user.jimu(&format!("{verb} r --json")).exits(2).json()["error"],
            "there is no run \"r\""
        );
    }
}
