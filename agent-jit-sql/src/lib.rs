//! SQLite over any binding: what the stores of Agent JIT and Jimu have in common. A host that brings its
//! own SQLite, as Node does, implements [`Sqlite`] and then shares the same files.
//!
//! ```
//! use agent_jit_sql::{Bundled, Format, is_locked, lock, number};
//!
//! const NOTES: Format = Format {
//!     file: "notes.sqlite",
//!     application_id: 7,
//!     version: 1,
//!     settings: &[],
//!     tables: &["CREATE TABLE notes (body TEXT)"],
//! };
//! let directory = tempfile::tempdir()?;
//! let binding = Bundled(directory.path().to_owned());
//! let mut notes = NOTES.open(&binding).unwrap();
//! notes.query("INSERT INTO notes VALUES (?1)", &["hello"])?;
//! assert_eq!(number(&mut *notes, "SELECT count(*) FROM notes", &[])?, 1);
//!
//! let held = lock(&binding, "editor", 0)?;
//! assert!(is_locked(&binding, "editor")?);
//! drop(held);
//! assert!(!is_locked(&binding, "editor")?);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod binding;
#[cfg(feature = "bundled")]
mod bundled;
mod format;
mod lock;

pub use binding::{Connection, SqlError, Sqlite, number, read_transaction, write_transaction};
#[cfg(feature = "bundled")]
pub use bundled::Bundled;
pub use format::{Format, OpenError};
pub use lock::{Lock, is_locked, lock};
