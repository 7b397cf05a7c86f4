//! The workloads that speed is measured on: tools, a program, and the same job written in Rust.
//!
//! ```
//! use agent_jit_benches::{Runner, Workload};
//!
//! let workload = Workload::small();
//! assert_eq!(*Runner::new(&workload)?.run(workload.source)?, workload.run_natively());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

pub mod jimu;
pub mod timing;
mod workloads;

use std::error::Error;
use std::sync::Arc;

use agent_jit_adapter::{CallContext, Registry, Tool};
use agent_jit_core::{Engine, Program, Rejection};
use serde_json::Value;
pub use workloads::{Function, Workload};

/// An engine with default settings, and a host that has a workload's tools.
#[derive(Debug)]
pub struct Runner {
    /// The engine.
    pub engine: Engine,
    /// The host.
    pub host: Registry,
}

impl Runner {
    /// Registers the workload's tools.
    ///
    /// # Errors
    /// Two have the same name.
    pub fn new(workload: &Workload) -> Result<Self, Box<dyn Error>> {
        let tools = workload.tools.iter().cloned().map(|(contract, function)| {
            Tool::new(contract, move |_, arguments| std::future::ready(Ok(function(arguments))))
        });
        Ok(Self { engine: Engine::new(), host: Registry::with_tools(tools)? })
    }

    /// Parses and checks.
    ///
    /// # Errors
    /// The program is rejected.
    pub fn compile(&self, source: &str) -> Result<Program, Rejection> {
        self.engine.compile(&self.host, &CallContext::default(), source)
    }

    /// From source text to the value.
    ///
    /// # Errors
    /// The program is rejected, or fails.
    pub fn run(&self, source: &str) -> Result<Arc<Value>, Box<dyn Error>> {
        Ok(futures::executor::block_on(self.engine.execute(
            &self.host,
            &CallContext::default(),
            source,
        ))?
        .result?)
    }
}
