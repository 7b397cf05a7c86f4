//! Lets a model write one small program in place of many tool calls.
//!
//! An [`Engine`] checks the program against the live tools' JSON Schemas before anything runs, then
//! runs it. Reads overlap, effects keep their order and are never silently repeated, and only the
//! returned value reaches the model. It needs no particular async runtime.
//!
//! ```
//! use agent_jit_adapter::{CallContext, Registry};
//! use agent_jit_core::{Engine, sample_tools};
//!
//! let engine = Engine::new();
//! let host = Registry::with_tools(sample_tools())?;
//! let source = r#"
//!     repos = github.search_repositories(query="dsl", limit=5)
//!     details = map(repos, github.get_repository(full_name=_.full_name))
//!     return len(filter(details, archived=false))
//! "#;
//! let outcome = futures::executor::block_on(engine.execute(&host, &CallContext::default(), source))?;
//! assert_eq!(outcome.counts.calls, 6);
//! assert_eq!(outcome.reply(), Ok("4".to_owned()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`Engine::install`] offers all this to a host's model as two tools.

mod approval;
mod budget;
mod check;
mod compile;
mod decisions;
mod diagnostic;
mod digest;
mod engine;
mod error;
mod explain;
mod ir;
pub mod journal;
mod json;
mod library;
mod limits;
mod lower;
mod machine;
mod meta;
mod observer;
mod operator;
mod ops;
mod outcome;
mod program;
mod run;
mod samples;
mod schemas;
mod source;
mod syntax;
mod types;
mod value;
mod wording;

pub use approval::{Approver, Link, PlannedEffect, Preview, Verdict};
pub use decisions::{Approval, Decisions, Start};
pub use diagnostic::{Code, Diagnostic, Rejection};
pub use engine::{Engine, NotRun, RunOptions};
pub use error::{ErrorKind, RunError};
pub use explain::{Explanation, PossibleCall};
pub use limits::{Limits, MAX_NESTING, MAX_VALUE_DEPTH};
pub use lower::{DESCRIBE_TOOL, EXECUTE_TOOL};
pub use meta::{
    DescribeRequest, Description, ExecuteRequest, MANUAL, MetaToolOptions, describe_contract,
    execute_contract, signature,
};
pub use observer::{CallEvent, CallPhase, CallState, Observer};
pub use outcome::{Counts, Effect, Outcome};
pub use program::Program;
pub use samples::sample_tools;
