//! Lets `take`, `[:n]`, `any`, `all` and `next` stop the loops that feed them.
//!
//! A chain of read-only loops with no other user, and with no effect after it, is fused into one
//! loop, which takes an item through every stage before it needs the next. Only the program's own
//! body is rewritten, and only where nothing but the number of reads can tell the difference.

mod chain;
mod facts;
pub(super) mod walk;

use smallvec::SmallVec;

use crate::ir::{Expr, ExprKind, Module, Statement, StatementKind, Variable, VariableId};
use facts::{Context, Facts};
use walk::Part;

/// Each attempt reads the statements around it again, so their number is bounded.
const MAX_ATTEMPTS: usize = 64;

pub(super) fn rewrite(module: &mut Module) {
    if module.tools.is_empty() {
        return;
    }
    let context = Context::new(module);
    let Some((program, functions)) = module.functions.split_first_mut() else { return };
    let mut elsewhere = Facts::default();
    for function in functions {
        elsewhere.add(&context, Part::Block(&mut function.body));
    }
    if elsewhere.makes_state {
        return;
    }
    let facts = Facts::of_each(&context, &mut program.body);
    for (statement, facts) in program.body.chunks_mut(1).zip(&facts) {
        if facts.makes_state && keeps_state(&context, Part::Block(statement)) {
            return;
        }
    }
    let mut pass = Pass {
        context: &context,
        variables: &mut module.variables,
        functions_have_effects: elsewhere.has_effect,
        attempts_left: MAX_ATTEMPTS,
        read_later: SmallVec::new(),
    };
    let block = Block { statements: &mut program.body, facts: &facts };
    pass.block(block, Place { effect_follows: false, is_straight: true });
}

/// Whether `part` makes an iterator that could be seen again after a loop has stopped early on it.
fn keeps_state(context: &Context, part: Part<'_>) -> bool {
    let mut found = false;
    match part {
        Part::Expr(expr) => {
            if matches!(expr.kind, ExprKind::Builtin(_) | ExprKind::Class(_) | ExprKind::Method(_))
            {
                return Facts::of(context, Part::Expr(expr)).makes_state;
            }
            let used_up = chain::iterator_used_up(expr);
            Part::Expr(expr).children(&mut |child| {
                found = found
                    || match child {
                        Part::Expr(child) if Some(child.span) == used_up => {
                            keeps_state_inside(context, child)
                        }
                        child => keeps_state(context, child),
                    };
            });
        }
        other => other.children(&mut |child| found = found || keeps_state(context, child)),
    }
    found
}

/// [`keeps_state`] for a value that only one loop or call sees.
fn keeps_state_inside(context: &Context, expr: &mut Expr) -> bool {
    let ExprKind::Call { callee, .. } = &expr.kind else {
        return keeps_state(context, Part::Expr(expr));
    };
    if !matches!(super::globals::path_of(callee), "iter" | "zip" | "enumerate" | "reversed") {
        return keeps_state(context, Part::Expr(expr));
    }
    let mut found = false;
    Part::Expr(expr).children(&mut |child| {
        let is_callee = matches!(
            &child,
            Part::Expr(Expr { kind: ExprKind::Builtin(_) | ExprKind::Class(_), .. })
        );
        found = found || (!is_callee && keeps_state(context, child));
    });
    found
}

struct Pass<'a> {
    context: &'a Context,
    variables: &'a mut Vec<Variable>,
    functions_have_effects: bool,
    attempts_left: usize,
    /// For each variable: whether a statement that has been passed, going backwards, reads it.
    read_later: SmallVec<[bool; 32]>,
}

#[derive(Clone, Copy)]
struct Place {
    effect_follows: bool,
    /// It is in no loop, so work can move from one statement to a later one.
    is_straight: bool,
}

/// Statements, each with its facts as they were before any rewriting. So a stage that has moved
/// to a later statement still counts as reading its variables.
#[derive(Default)]
struct Block<'a> {
    statements: &'a mut [Statement],
    facts: &'a [Facts],
}

impl<'a> Block<'a> {
    fn pop(&mut self) -> Option<(&'a mut Statement, &'a Facts)> {
        Some((self.statements.split_off_last_mut()?, self.facts.split_off_last()?))
    }

    fn reborrow(&mut self) -> Block<'_> {
        Block { statements: self.statements, facts: self.facts }
    }
}

/// The statement that uses a chain, and those before it that may hold stages of the chain.
struct Site<'a> {
    earlier: Block<'a>,
    /// Of the whole statement.
    facts: &'a Facts,
    /// Whether the statement gives a variable a new value once it has read it.
    replaces: Option<VariableId>,
}

impl Pass<'_> {
    fn may_have_effect(&self, facts: &Facts) -> bool {
        facts.has_effect || (facts.is_opaque && self.functions_have_effects)
    }

    fn is_read_later(&self, variable: VariableId) -> bool {
        self.read_later.get(variable.0 as usize) == Some(&true)
            || self.variables.get(variable.0 as usize).is_none_or(|known| known.is_captured)
    }

    fn mark_read(&mut self, variables: &[VariableId]) {
        self.read_later.resize(self.variables.len(), false);
        for variable in variables {
            if let Some(is_read) = self.read_later.get_mut(variable.0 as usize) {
                *is_read = true;
            }
        }
    }

    fn block(&mut self, mut block: Block<'_>, mut place: Place) {
        while let Some((statement, facts)) = block.pop() {
            if matches!(statement.kind, StatementKind::Return(_)) && place.is_straight {
                place.effect_follows = false;
            }
            let has_effect = self.may_have_effect(facts);
            // A handler would see the failure of an item that an early stop never comes to.
            if facts.may_stop_early && !matches!(statement.kind, StatementKind::Try(_)) {
                if !(place.effect_follows || has_effect) {
                    let earlier =
                        if place.is_straight { block.reborrow() } else { Block::default() };
                    self.statement(statement, earlier, facts);
                }
                let is_branch = matches!(statement.kind, StatementKind::If { .. });
                let inside = Place {
                    effect_follows: place.effect_follows || (has_effect && !is_branch),
                    is_straight: place.is_straight && is_branch,
                };
                self.inner_blocks(statement, inside);
            }
            self.mark_read(&facts.reads);
            place.effect_follows |= has_effect;
        }
    }

    fn inner_blocks(&mut self, statement: &mut Statement, place: Place) {
        walk::of_statement(statement, &mut |part| {
            if let Part::Block(statements) = part {
                let facts = Facts::of_each(self.context, statements);
                self.block(Block { statements, facts: &facts }, place);
            }
        });
    }

    /// Rewrites the expressions that are outside the statement's blocks.
    fn statement(&mut self, statement: &mut Statement, earlier: Block<'_>, facts: &Facts) {
        let replaces = chain::assigned_variable(statement);
        let runs_once = !matches!(statement.kind, StatementKind::While { .. });
        let mut earlier = if runs_once { earlier } else { Block::default() };
        walk::of_statement(statement, &mut |part| {
            // Only a statement's first expression is sure to run, and before anything else.
            let earlier = std::mem::take(&mut earlier);
            if let Part::Expr(expr) = part {
                let own = Facts::of(self.context, Part::Expr(expr));
                let earlier = if own.is_inert() && own.writes.is_empty() {
                    earlier
                } else {
                    Block::default()
                };
                self.expression(expr, &mut Site { earlier, facts, replaces });
            }
        });
    }

    fn expression(&mut self, expr: &mut Expr, site: &mut Site<'_>) {
        if matches!(expr.kind, ExprKind::Slice { .. } | ExprKind::Call { .. }) {
            self.stop_early(expr, site);
        }
        let runs_each_part_once = !matches!(
            expr.kind,
            ExprKind::Collect(_)
                | ExprKind::Attempt { .. }
                | ExprKind::Block { .. }
                | ExprKind::Conditional { .. }
                | ExprKind::And(_)
                | ExprKind::Or(_)
        );
        let mut apart = Site { earlier: Block::default(), facts: site.facts, replaces: None };
        let mut is_first = !matches!(expr.kind, ExprKind::Attempt { .. } | ExprKind::Block { .. });
        Part::Expr(expr).children(&mut |part| {
            let runs_once = std::mem::take(&mut is_first) || runs_each_part_once;
            match part {
                Part::Expr(Expr {
                    kind: ExprKind::Constant(_) | ExprKind::Variable(_), ..
                }) => {}
                Part::Expr(child) if runs_once => self.expression(child, site),
                Part::Expr(child) => self.expression(child, &mut apart),
                Part::Block(_) | Part::Target(_) => {}
            }
        });
    }
}
