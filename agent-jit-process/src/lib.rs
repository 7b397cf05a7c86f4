//! Child processes that end with their parent, the `bash` tool, and what the commands need of their own
//! process. It needs a tokio runtime.
//!
//! ```
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! let mut command = tokio::process::Command::new("sort");
//! let output = agent_jit_process::Supervised::spawn(&mut command)?.communicate(b"b\na\n").await?;
//! assert_eq!((output.exit_code, output.stdout.as_slice()), (0, &b"a\nb\n"[..]));
//! # Ok(()) }
//! ```

mod bash;
mod command;
mod supervised;

pub use bash::bash_tool;
pub use command::{
    cancel_on_interrupt, deliver_line, parse_seconds, print_aside, print_line, state_directory,
};
pub use supervised::{MAX_OUTPUT_BYTES, Output, Supervised};
