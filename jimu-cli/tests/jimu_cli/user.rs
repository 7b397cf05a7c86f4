//! A user with an empty home, a working directory, and a script for an agent.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempDir};

/// Both worker and auditor. It notes each start in `ledger` and keeps its brief. A file named after its
/// role and domain, such as `worker-a`, is then run as part of it.
const AGENT: &str = r#"
me=$JIMU_ROLE-$JIMU_DOMAIN
echo "$me-$JIMU_ATTEMPT" >> ledger
cat > brief-$me
say() { echo "{\"criteria\": [{\"id\": 2, \"verdict\": \"$1\", \"rationale\": \"$2\"}]}"; exit; }
hold() { touch holding; while [ -e hold ]; do sleep 0.01; done; }
[ -e $me ] && . ./$me
[ $JIMU_ROLE = auditor ] && say pass "Seen."
touch made-$JIMU_DOMAIN
echo "Made $JIMU_DOMAIN."
"#;

pub(crate) fn repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

/// Each domain has a check and then a sentence.
pub(crate) fn plan(ids: &[&str]) -> Value {
    let domain = |id: &&str| {
        let command = format!("test -e made-{id}");
        let check = json!({"text": "It exists.", "tool": "bash", "arguments": {"command": command}, "expect": {"exitCode": 0}});
        json!({"id": id, "title": format!("Part {id}"), "scope": format!("Make {id}."), "acceptance": [check, "It is sound."]})
    };
    json!({"goal": "Make things.", "domains": ids.iter().map(domain).collect::<Vec<_>>()})
}

pub(crate) struct User {
    home: TempDir,
    /// The command under test.
    pub(crate) executable: PathBuf,
    pub(crate) environment: Vec<(&'static str, String)>,
}

impl User {
    /// With domains `a` and `b` in `plan.json`.
    pub(crate) fn new() -> Self {
        let user = Self {
            home: TempDir::new().unwrap(),
            executable: crate::EXECUTABLE.into(),
            environment: Vec::new(),
        };
        user.write("agent.sh", AGENT);
        user.write("plan.json", plan(&["a", "b"]).to_string());
        user
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.home.path().join("work").join(name)
    }

    pub(crate) fn database(&self) -> PathBuf {
        self.home.path().join(".local/state/jimu/jimu.sqlite")
    }

    pub(crate) fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_default()
    }

    pub(crate) fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).unwrap();
    }

    pub(crate) fn edit_plan(&self, edit: impl FnOnce(&mut Value)) {
        let mut plan = serde_json::from_str(&self.read("plan.json")).unwrap();
        edit(&mut plan);
        self.write("plan.json", plan.to_string());
    }

    /// Every agent that was started, by its own account.
    pub(crate) fn ledger(&self) -> String {
        self.read("ledger").split_whitespace().collect::<Vec<_>>().join(" ")
    }

    /// Makes `agent` wait until the file `hold` is removed.
    pub(crate) fn hold(&self, agent: &str) {
        self.write("hold", "");
        self.write(agent, "hold");
    }

    pub(crate) fn wait_for(&self, name: &str) {
        wait_until(name, || self.path(name).exists());
    }

    pub(crate) fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command
            .current_dir(self.path(""))
            .env("HOME", self.home.path())
            .env_remove("XDG_STATE_HOME");
        command.stdin(Stdio::null()).envs(self.environment.clone());
        command
    }

    /// `line` is split into words as a shell would.
    pub(crate) fn command(&self, line: &str) -> Command {
        let mut command = self.program(self.executable.to_str().unwrap());
        command.args(shlex::split(line).unwrap());
        command
    }

    /// A shell that finds the command on its path.
    pub(crate) fn shell(&self, script: &str) -> Command {
        let directory = self.executable.parent().unwrap();
        let mut command = self.program("sh");
        command.args(["-ec", script]);
        command.env("PATH", format!("{}:{}", directory.display(), std::env::var("PATH").unwrap()));
        command
    }

    pub(crate) fn start(&self, line: &str) -> Running {
        Running::start(self.command(line))
    }

    pub(crate) fn jimu(&self, line: &str) -> Ended {
        self.start(line).end()
    }

    pub(crate) fn digest(&self) -> String {
        self.jimu("check plan.json --json").exits(0).json()["digest"].as_str().unwrap().to_owned()
    }

    /// Of what the run `r` has waiting.
    pub(crate) fn approval_digest(&self) -> String {
        self.status()["approval_digest"].as_str().unwrap().to_owned()
    }

    /// Starts `plan.json`, approved, as the run `r`.
    pub(crate) fn start_run(&self, options: &str) -> Running {
        self.start(&format!("{RUN} --approve {} {options}", self.digest()))
    }

    pub(crate) fn run(&self, options: &str) -> Ended {
        self.start_run(options).end()
    }

    pub(crate) fn status(&self) -> Value {
        self.jimu("status r --json").exits(0).json()
    }

    pub(crate) fn events(&self) -> Vec<Value> {
        let log = self.jimu("log r --json").exits(0).stdout;
        log.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// Proposes `plan.json` as the run `r`.
pub(crate) const RUN: &str = "run plan.json --id r --agent 'sh agent.sh'";

/// A process that is killed if its test fails. Its output goes to files, which can be read meanwhile.
pub(crate) struct Running {
    child: Child,
    output: [NamedTempFile; 2],
}

impl Running {
    pub(crate) fn start(command: Command) -> Self {
        Self::start_with_stderr(command, None)
    }

    pub(crate) fn start_with_stderr(mut command: Command, stderr: Option<File>) -> Self {
        let output = [(); 2].map(|()| NamedTempFile::new().unwrap());
        command.stdout(output[0].reopen().unwrap());
        command.stderr(stderr.unwrap_or_else(|| output[1].reopen().unwrap()));
        Self { child: command.spawn().unwrap(), output }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.child), signal).unwrap();
    }

    pub(crate) fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub(crate) fn stderr(&self) -> String {
        fs::read_to_string(&self.output[1]).unwrap()
    }

    pub(crate) fn end(mut self) -> Ended {
        wait_until("the end of the command", || self.has_ended());
        let stdout = fs::read_to_string(&self.output[0]).unwrap();
        Ended { status: self.child.wait().unwrap().code(), stdout, stderr: self.stderr() }
    }

    /// `kill -9`.
    pub(crate) fn kill(mut self) -> Ended {
        self.child.kill().unwrap();
        self.end()
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[derive(Debug)]
pub(crate) struct Ended {
    /// Nothing if a signal ended it.
    pub(crate) status: Option<i32>,
    pub(crate) stdout: String,
    pub(crate) stderr: String,
}

impl Ended {
    #[track_caller]
    pub(crate) fn exits(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "{}{}", self.stderr, self.stdout);
        self
    }

    #[track_caller]
    pub(crate) fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in {self:#?}"
        );
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("{self:#?}"))
    }
}

/// Waits for another process to get somewhere. The bound only keeps a broken test from hanging.
pub(crate) fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    for _ in 0..120_000 {
        if condition() {
            return;
        }
        std::thread::sleep(Duration::from_millis(1));
    }
    panic!("waited in vain for {what}");
}
