//! The contract between an agent harness and what runs inside it.
//!
//! A host shows its tools through [`Catalog`], runs them through [`Executor`] and accepts new ones
//! through [`Registrar`]. [`Registry`] implements all three in memory, and [`conformance`] checks
//! any other implementation.
//!
//! ```
//! use agent_jit_adapter::{CallContext, Catalog, Executor, Registrar, Registry, Tool};
//! use serde_json::json;
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Add { a: i64, b: i64 }
//!
//! let registry = Registry::new();
//! let add = Tool::typed("add", "Add two integers.", |_, args: Add| async move { Ok(args.a + args.b) });
//! let guard = registry.register(add.read_only())?;
//!
//! let context = CallContext::default();
//! let sum = futures::executor::block_on(registry.call(&context, "add", json!({"a": 2, "b": 3})))?;
//! assert_eq!(*sum, json!(5));
//!
//! drop(guard);
//! assert!(registry.tool(&context, "add").is_none());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod canonical;
mod clock;
mod combined;
pub mod conformance;
mod context;
mod contract;
mod error;
mod filter;
mod host;
mod printable;
mod recorded;
mod registry;
mod tool;

pub use async_trait::async_trait;
pub use canonical::{canonical_json, canonical_name};
pub use clock::Clock;
#[cfg(not(target_family = "wasm"))]
pub use clock::SystemClock;
#[cfg(feature = "virtual-clock")]
pub use clock::VirtualClock;
pub use combined::Combined;
pub use context::{CallContext, CallOrigin, Cancellation};
pub use contract::{Behavior, Overlap, ToolContract};
pub use error::{RegisterError, ToolError, ToolErrorKind, ToolResult};
pub use filter::{Filtered, ToolFilter, name_fits};
pub use host::{Catalog, Executor, Outage, Registrar, Registration};
pub use printable::{is_unprintable, printable};
pub use recorded::{RecordedToolsError, recorded_tools};
pub use registry::Registry;
pub use tool::Tool;
