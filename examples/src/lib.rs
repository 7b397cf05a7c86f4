//! An example harness: an agent loop on an OpenAI-compatible client, and a small shop for it to work in.
//! [`reminders`] adds Jimu.
//!
//! ```
//! use agent_jit_adapter::{CallContext, Registry};
//! use agent_jit_examples::shop::Shop;
//!
//! let host = Registry::with_tools(Shop::new(5).tools())?;
//! let (engine, context) = (agent_jit_core::Engine::new(), CallContext::default());
//! let outcome = futures::executor::block_on(engine.execute(&host, &context, "return len(list_orders())"))?;
//! assert_eq!(outcome.reply(), Ok("5".to_owned()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod agent;
pub mod reminders;
pub mod shop;

#[cfg(doctest)]
#[doc = include_str!("../../README.md")]
#[doc = include_str!("../../docs/embedding.md")]
#[doc = include_str!("../../docs/writes.md")]
#[doc = include_str!("../../docs/jimu.md")]
mod docs {}
