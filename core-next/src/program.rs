//! A program that has passed every check.

use agent_jit_adapter::ToolContract;

use crate::check::{Checked, Environment, check};
use crate::diagnostic::{Code, Problem};
use crate::outcome::Effect;
use crate::syntax::{Source, Span, parse_program};
use crate::wording::counted;
use crate::{Rejection, RunError};

/// A checked program, which only [`Engine::compile`](crate::Engine::compile) can make. It can be run many times.
#[derive(Debug)]
pub struct Program {
    pub(crate) source: Source,
    pub(crate) checked: Checked,
}

impl Program {
    /// Parses and checks. The result has not been planned.
    pub(crate) fn check(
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
        let (statements, problems) = parse_program(&source);
        match check(environment, &source, &statements, problems) {
            Ok(checked) => Ok(Self { source, checked }),
            Err(problems) => Err(Rejection::new(&source, problems)),
        }
    }

    /// The tools that it can call, as they were when it was checked.
    pub fn tools(&self) -> impl Iterator<Item = &ToolContract> {
        self.checked.tools.iter().map(|tool| &*tool.contract)
    }

    /// Whether it can call a tool that is not always read-only.
    pub fn has_effects(&self) -> bool {
        self.checked.root.facts.effects
    }

    /// The order of the last call in the last statement that has an effect. A loop there brings its
    /// reads round before its effects again.
    pub(crate) fn last_order_before_an_effect(&self) -> Option<u32> {
        let last = self.checked.root.children.iter().rfind(|statement| statement.facts.effects)?;
        last.calls().iter().map(|(site, _)| site.position.order).max()
    }

    /// In words, the effects that `error` kept from starting.
    pub(crate) fn effects_not_started(&self, error: &RunError, made: &[Effect]) -> Vec<String> {
        let line = |span| self.source.line(span);
        let items = error.items_left().iter().map(|(span, count)| {
            format!("{} of the loop on line {}", counted(*count, "more item"), line(*span))
        });
        let made: foldhash::HashSet<_> = made.iter().map(|effect| effect.span.end).collect();
        let failed_at = error.span().map_or(0, |span| span.start);
        let calls = self.checked.root.calls().into_iter();
        let calls = calls.filter(|(site, span)| {
            !site.tool.contract.behavior.read_only
                && span.end > failed_at
                && !made.contains(&span.end)
        });
        let mut left: Vec<_> = items
            .chain(calls.map(|(site, span)| format!("line {} {}", line(span), site.tool.name())))
            .collect();
        left.dedup();
        left
    }
}
