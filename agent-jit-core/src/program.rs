//! A program that has passed every check.

use agent_jit_adapter::ToolContract;

use crate::check::check;
use crate::compile::{Unit, compile};
use crate::diagnostic::{Code, Problem, Rejection};
use crate::error::{ErrorKind, RunError};
use crate::explain::{Explanation, explain};
use crate::ir::Module;
use crate::lower::{Environment, lower, reuse_fields};
use crate::outcome::Effect;
use crate::source::{Source, Span};
use crate::syntax::parse_program;
use crate::wording::counted;

/// A checked program, which only [`Engine::compile`](crate::Engine::compile) can make. It can be run many times.
#[derive(Debug)]
pub struct Program {
    pub(crate) source: Source,
    module: Module,
    pub(crate) unit: Unit,
}

impl Program {
    pub(crate) fn new(
        environment: Environment<'_>,
        text: &str,
        max_bytes: usize,
    ) -> Result<Self, Rejection> {
        if text.len() > max_bytes {
            let message = format!(
                "the source limit ({max_bytes} bytes) was reached; read large data through a tool"
            );
            return Err(Rejection::new(
                &Source::default(),
                vec![Problem::new(Code::Limit, Span::default(), message)],
            ));
        }
        let source = Source::new(text);
        let (statements, mut problems) = parse_program(&source);
        let mut module = lower(environment, &source, &statements, &mut problems);
        drop(statements);
        let decisions = check(&module, &source, &mut problems);
        if !problems.is_empty() {
            return Err(Rejection::new(&source, problems));
        }
        reuse_fields(&mut module);
        let unit = compile(&module, &decisions);
        Ok(Self { source, module, unit })
    }

    /// The tools that it can call, as they were when it was checked.
    pub fn tools(&self) -> impl Iterator<Item = &ToolContract> {
        self.unit.tools.iter().map(|tool| &*tool.contract)
    }

    /// Whether it can call a tool that is not always read-only.
    pub fn has_effects(&self) -> bool {
        self.unit.effects_end > 0
    }

    /// The calls that it can make.
    pub fn explain(&self) -> Explanation {
        explain(&self.module, &self.source)
    }

    /// In words, the effects that `error` kept from starting.
    pub(crate) fn effects_not_started(&self, error: &RunError, made: &[Effect]) -> Vec<String> {
        let mut left = Vec::new();
        for (span, count) in error.items_left() {
            let line = self.source.line(*span);
            left.push(format!("{} of the loop on line {line}", counted(*count, "more item")));
        }
        let made: foldhash::HashSet<_> = made.iter().map(|effect| effect.span.end).collect();
        // A conflict is found before the run comes to its line.
        let span = error.span().filter(|_| error.kind() != ErrorKind::Conflict);
        let failed_at = span.map_or(0, |span| span.start);
        let mut calls: Vec<_> = self.unit.tool_calls().filter(|call| call.may_be_effect).collect();
        calls.sort_by_key(|call| call.span.end);
        for call in calls {
            if call.span.end > failed_at
                && !made.contains(&call.span.end)
                && let Some(tool) = self.unit.tools.get(call.tool)
            {
                left.push(format!("line {} {}", self.source.line(call.span), tool.name()));
            }
        }
        left.dedup();
        left
    }
}
