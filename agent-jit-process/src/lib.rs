//! Child processes that end with their parent, and the `bash` tool. It needs a tokio runtime.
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
mod signals;
mod supervised;

pub use bash::bash_tool;
pub use signals::interruption;
pub use supervised::{MAX_OUTPUT_BYTES, Output, Supervised};
