//! The names that a function awaits. A tool call that is stored under one waits for that `await`.

use foldhash::HashSet;
use smol_str::SmolStr;

use super::calls::NamedCall;
use super::visit;
use crate::syntax::ast::{
    Expr, ExprKind, Label, Statement, StatementKind, Suffix, SuffixKind, Target, TargetKind,
};

#[derive(Default)]
pub(super) struct Awaited {
    /// As in `await task`.
    values: HashSet<SmolStr>,
    /// As in `gather(*tasks)`.
    collections: HashSet<SmolStr>,
}

impl Awaited {
    pub(super) fn in_body(body: &[Statement]) -> Self {
        let mut awaited = Self::default();
        awaited.add_block(body);
        awaited
    }

    pub(super) fn has_value(&self, name: &str) -> bool {
        self.values.contains(name)
    }

    pub(super) fn has_items_of(&self, name: &str) -> bool {
        self.collections.contains(name)
    }

    /// It goes backwards, so that a use is known before the loop or the `append` that feeds it.
    fn add_block(&mut self, block: &[Statement]) {
        for statement in block.iter().rev() {
            visit::blocks(statement, &mut |inner| self.add_block(inner));
            visit::own_expressions(statement, &mut |expr| self.add_expression(expr));
            if let StatementKind::For(each) = &statement.kind {
                self.add_loop(&each.target, &each.source);
            }
        }
    }

    fn add_expression(&mut self, expr: &Expr) {
        visit::children(expr, &mut |child| self.add_expression(child));
        match &expr.kind {
            ExprKind::Await(work) => self.add_value(work),
            ExprKind::Comprehension(comprehension) => {
                for clause in &comprehension.clauses {
                    self.add_loop(&clause.target, &clause.source);
                }
            }
            _ => NamedCall::whole(expr).into_iter().for_each(|call| self.add_call(&call)),
        }
    }

    fn add_call(&mut self, call: &NamedCall<'_>) {
        let (receiver, function) = call.name.rsplit_once('.').unwrap_or(("", &call.name));
        for argument in call.arguments {
            match (function, &argument.label) {
                ("gather", Label::Spread) => self.add_collection(&argument.value),
                ("gather", Label::Positional) => self.add_value(&argument.value),
                ("as_completed", Label::Positional) if receiver == "asyncio" => {
                    self.add_collection(&argument.value);
                }
                ("create_task" | "ensure_future" | "wait_for", Label::Positional)
                    if receiver == "asyncio" =>
                {
                    return self.add_value(&argument.value);
                }
                ("append", _) if self.has_items_of(receiver) => self.add_value(&argument.value),
                _ => {}
            }
        }
    }

    fn add_loop(&mut self, target: &Target, source: &Expr) {
        if matches!(&target.kind, TargetKind::Name(item) if self.has_value(item)) {
            self.add_collection(source);
        }
    }

    fn add_value(&mut self, work: &Expr) {
        self.values.extend(visit::as_name(work).map(SmolStr::new));
    }

    /// `tasks`, `tasks[a:b]` or `tasks.values()`.
    fn add_collection(&mut self, tasks: &Expr) {
        let root = match &tasks.kind {
            ExprKind::Postfix(base, suffixes) => match suffixes.as_slice() {
                [Suffix { kind: SuffixKind::Slice(_), .. }] => base,
                [Suffix { kind: SuffixKind::Field(method), .. }, _] if method == "values" => base,
                _ => return,
            },
            _ => tasks,
        };
        self.collections.extend(visit::as_name(root).map(SmolStr::new));
    }
}
