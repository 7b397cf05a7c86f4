//! Agent JIT's runs in an SQLite database, over any [binding](agent_jit_sql::Sqlite). Several processes
//! may share the database, and it survives `kill -9`.
//!
//! Most hosts want `agent_jit_local::FileStore`, which is this store with SQLite compiled in and a
//! thread of its own. This crate is for one that brings its own SQLite, as DSH does.
//!
//! ```
//! use std::sync::{Arc, Mutex};
//!
//! use agent_jit_core::journal::JournalStore;
//! use agent_jit_sql::Bundled;
//! use agent_jit_store::{Bounds, Database, SqlStore};
//! use futures::executor::block_on;
//!
//! let state = tempfile::tempdir()?;
//! let open = || {
//!     let binding = Bundled(state.path().to_owned());
//!     SqlStore::new(Mutex::new(Database::new(binding, "state", Bounds::default())))
//! };
//! block_on(open().save_value("ada", "r1", &Arc::new(42.into()), 8))?;
//! assert_eq!(*block_on(open().value("ada", "r1"))?, 42);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod database;
mod import;
mod journal;
mod marks;
mod owners;
mod prune;
mod schema;
mod store;
mod values;

pub use database::Database;
pub use import::{OldContents, OldFile};
pub use prune::Bounds;
pub use schema::RunKey;
pub use store::{Job, SqlStore, Worker};
