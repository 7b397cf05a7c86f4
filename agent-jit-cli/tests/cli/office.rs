//! A user whose MCP config has the server of `office.sh`, as `fx`.
#![cfg(unix)]

use serde_json::{Value, json};

use crate::User;

/// Sends to a, b and c.
pub(crate) const THREE: &str = "for to in 'abc':\n    fx.send(to=to)\nreturn 'sent'";

/// Its second write cannot be known before the first is made.
pub(crate) const TWO_STAGES: &str =
    "made = fx.create(to='a')\nfx.send(to=f'n{made.id + 1}')\nreturn 'sent'";

impl User {
    pub(crate) fn in_office(settings: Value) -> Self {
        let user = Self::new();
        user.write("office.sh", include_str!("office.sh"));
        user.configure(json!({}), settings);
        user
    }

    pub(crate) fn configure(&self, env: Value, settings: Value) {
        let server = json!({"command": "bash", "args": ["office.sh"], "env": env});
        self.write(
            "mcp.json",
            json!({"mcpServers": {"fx": server}, "agentJit": settings}).to_string(),
        );
    }

    /// The report of `run` with the config.
    pub(crate) fn send(&self, flags: &[&str], source: &str) -> Value {
        self.run(&[&["run", "--json", "--mcp-config", "mcp.json"], flags].concat(), source).json()
    }

    /// The JSON of a command that is given no config.
    pub(crate) fn ask(&self, arguments: &[&str]) -> Value {
        self.run(&[arguments, &["--json"]].concat(), "").json()
    }

    /// The writes so far, with a space between them.
    pub(crate) fn log(&self) -> String {
        self.read("log").lines().collect::<Vec<_>>().join(" ")
    }

    pub(crate) fn remove(&self, name: &str) {
        std::fs::remove_file(self.path(name)).unwrap();
    }

    pub(crate) fn state_of(&self, run: &str) -> String {
        text(&self.ask(&["show", run]), "state").to_owned()
    }

    /// Runs the line of `text` that has `words`, from its start or `after`, in a shell.
    pub(crate) fn follow(&self, text: &str, after: &str, words: &str) -> crate::Ended {
        let line =
            text.lines().find(|line| line.contains(words)).unwrap_or_else(|| panic!("{text}"));
        let command = line.split_once(after).unwrap().1;
        crate::feed(self.command("bash").args(["-c", command]), "")
            .wait_with_output()
            .unwrap()
            .into()
    }
}

#[track_caller]
pub(crate) fn text<'a>(report: &'a Value, field: &str) -> &'a str {
    report[field].as_str().unwrap_or_else(|| panic!("no {field} in {report}"))
}

#[track_caller]
pub(crate) fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "no {part:?} in:\n{text}");
    }
}

/// The run that an error advises resuming.
#[track_caller]
pub(crate) fn advised_run(error: &str) -> &str {
    let rest = error.split_once("resume: \"").unwrap_or_else(|| panic!("{error}")).1;
    rest.split('"').next().unwrap()
}
