//! Agent JIT on the local machine: tools over one directory, and runs on disk.
//! The tools need a tokio runtime.
//!
//! ```
//! use agent_jit_adapter::{CallContext, Registry};
//! use agent_jit_core::Engine;
//! use agent_jit_local::{FileStore, file_tools};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let (project, state) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! std::fs::write(project.path().join("notes.txt"), "one\ntwo\n")?;
//!
//! let host = Registry::with_tools(file_tools(project.path())?)?;
//! let engine = Engine::new().with_store(FileStore::new(state.path()));
//! let source = r#"return [read(path).total_lines for path in glob("*.txt").paths]"#;
//! let outcome = engine.execute(&host, &CallContext::default(), source).await?;
//! assert_eq!(outcome.reply(), Ok("[2]".to_owned()));
//! # Ok(()) }
//! ```

mod directory;
mod files;
mod store;
mod text;
mod threads;

pub use files::file_tools;
pub use store::FileStore;
pub use text::utf8;
