//! Who approves the writes of `run` and `approve`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Write};

use agent_jit_adapter::{CallContext, async_trait};
use agent_jit_core::{Approver, Preview, Verdict};
use agent_jit_mcp::{Config, Confirm};
use agent_jit_process::print_aside;

use crate::spinner::Spinner;
use crate::workspace::Workspace;

/// Leaves every write for a later `approve`.
pub(crate) struct Postpone;

#[async_trait]
impl Approver for Postpone {
    async fn decide(&self, _: &CallContext, _: &Preview, _: &str) -> Verdict {
        Verdict::Later
    }
}

/// Asks on the terminal about the tools whose `confirm` is `always`.
pub(crate) struct Terminal {
    pub(crate) config: Config,
    pub(crate) workspace: Workspace,
    pub(crate) spinner: Spinner,
}

#[async_trait]
impl Approver for Terminal {
    fn asks_about(&self, _: &CallContext, tool: &str) -> bool {
        self.config.confirm(tool) == Confirm::Always
    }

    async fn decide(&self, _: &CallContext, preview: &Preview, _: &str) -> Verdict {
        let secrets = self.config.secrets();
        let question = Question {
            summary: format!(
                "Run {} needs approval.\n\n{}\n",
                preview.run,
                secrets.redact(&preview.summary())
            ),
            listing: secrets.redact(&preview.listing()),
        };
        self.spinner.hide();
        let answer = tokio::task::spawn_blocking(move || question.ask()).await;
        self.spinner.show_soon();
        match answer {
            Ok(Ok(verdict)) => verdict,
            _ => Verdict::NobodyToAsk(format!(
                "There is no terminal to ask on. A person can approve the writes with: {}",
                self.workspace.command("approve", &preview.run)
            )),
        }
    }
}

struct Question {
    summary: String,
    listing: String,
}

impl Question {
    fn ask(&self) -> io::Result<Verdict> {
        let keyboard = keyboard()?;
        print_aside(&self.summary);
        discard_typed_keys(&keyboard)?;
        let mut keyboard = BufReader::new(keyboard);
        loop {
            write!(
                io::stderr(),
                "Make these writes? Type yes, no, later, or list to see each one whole: "
            )?;
            let mut answer = String::new();
            if keyboard.read_line(&mut answer)? == 0 {
                print_aside("");
                return Ok(Verdict::Later);
            }
            match answer.trim().to_lowercase().as_str() {
                "y" | "yes" => return Ok(Verdict::Approve),
                "n" | "no" => return Ok(Verdict::Refuse),
                "later" => return Ok(Verdict::Later),
                "l" | "list" => print_aside(&format!("\n{}\n", self.listing)),
                _ => {}
            }
        }
    }
}

/// A `yes` from a pipe is not a person who has seen the writes. If the program came down the pipe, the
/// process may have a terminal all the same.
fn keyboard() -> io::Result<File> {
    if !io::stderr().is_terminal() {
        return Err(io::Error::other("the question would not be seen"));
    }
    #[cfg(unix)]
    if io::stdin().is_terminal() {
        return Ok(std::os::fd::AsFd::as_fd(&io::stdin()).try_clone_to_owned()?.into());
    }
    File::open(if cfg!(windows) { "CONIN$" } else { "/dev/tty" })
}

/// Keys pressed before the writes were on the screen are no answer to them.
#[cfg(unix)]
fn discard_typed_keys(keyboard: &File) -> io::Result<()> {
    rustix::termios::tcdrain(io::stderr())?;
    Ok(rustix::termios::tcflush(keyboard, rustix::termios::QueueSelector::IFlush)?)
}

#[cfg(not(unix))]
fn discard_typed_keys(_: &File) -> io::Result<()> {
    Ok(())
}
