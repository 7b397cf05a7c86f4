//! Agent JIT and Jimu as plugins for the DeepSeek Harness (DSH).
//!
//! A [`Bridge`] is one plugin. It does no I/O: all that it needs of DSH it asks of a [`Shim`], as JSON.
//! In DSH the bridge is WebAssembly and the shim is JavaScript; in tests both are native.
//!
//! ```
//! use std::sync::{Arc, Mutex};
//!
//! use agent_jit_dsh::{Bridge, Plugin, Shim};
//!
//! #[derive(Default)]
//! struct NoTools(Mutex<Vec<String>>);
//!
//! impl Shim for NoTools {
//!     fn request(&self, json: &str) -> String {
//!         self.0.lock().unwrap().push(json.to_owned());
//!         r#"{"Ok": null}"#.to_owned()
//!     }
//!     fn unix_ms(&self) -> f64 { 0.0 }
//!     fn elapsed_ms(&self, _: u32) -> f64 { 0.0 }
//! }
//!
//! let shim = Arc::new(NoTools::default());
//! let mut bridge = Bridge::open(shim.clone(), Plugin::AgentJit, "{}");
//! bridge.invoke(1, "a session", "jit_execute_program", r#"{"source": "return 6 * 7"}"#);
//! while bridge.poll() {}
//! assert_eq!(shim.0.lock().unwrap().pop().unwrap(), r#"{"op":"reply","call":1,"result":{"Ok":"42"}}"#);
//! ```

mod bridge;
mod config;
mod host;
mod jimu;
mod jit;
mod port;
mod review;
mod sql;
#[cfg(target_family = "wasm")]
mod wasm;

pub use bridge::{Bridge, Plugin};
pub use host::DshHost;
pub use port::{Port, Shim};
