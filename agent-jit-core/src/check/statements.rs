//! Statements, and which names are bound on every path.

use indexmap::IndexSet;

use super::scope::{Changes, State, Variable};
use super::{Checker, MAX_NODE_DEPTH, Typed, habits};
use crate::diagnostic::Code;
use crate::ir::{Form, Node};
use crate::syntax::Span;
use crate::syntax::ast::{Expr, Statement, StatementKind, Target};
use crate::types::{Kinds, Type};
use crate::value::Value;

/// Whether control reaches the end of some statements. The order is by how sure it is to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Flow {
    Leaves,
    /// A statement did not parse, so there is no telling.
    Unknown,
    GoesOn,
}

/// One way through an `if`.
struct Path {
    nodes: Vec<Node>,
    flow: Flow,
    changes: Changes,
}

fn block(nodes: Vec<Node>, span: Span) -> Node {
    Node::new(Form::Block, nodes, span)
}

impl Checker<'_> {
    pub(super) fn program(&mut self, statements: &[Statement]) -> Node {
        let mut nodes = Vec::with_capacity(statements.len());
        let last = statements.last();
        let span = last.map(|last| last.span).unwrap_or_default();
        if self.statements(&mut nodes, statements) == Flow::GoesOn && !self.has_given_up() {
            self.problems
                .retain(|problem| problem.code != Code::UnusedValue || problem.span != span);
            let message = match last.map(|last| &last.kind) {
                None => "the program is empty".to_owned(),
                Some(StatementKind::Assign(Target::Name(name), _)) => format!("the program must end with a return, such as `return {}`", name.text),
                Some(StatementKind::Expr(_)) => "the program must end with a return; write `return` before this, or after it on a new line".to_owned(),
                Some(_) => "every path must end with a return; add one at the end".to_owned(),
            };
            self.report(Code::MissingReturn, span, message);
        }
        block(nodes, Span::default())
    }

    fn statements(&mut self, nodes: &mut Vec<Node>, statements: &[Statement]) -> Flow {
        let (mut flow, mut has_complained) = (Flow::GoesOn, false);
        for statement in statements {
            if self.has_given_up() {
                return Flow::Unknown;
            }
            if flow == Flow::Leaves && !std::mem::replace(&mut has_complained, true) {
                self.report(
                    Code::Unreachable,
                    statement.span,
                    "this can never run; move it above the return",
                );
            }
            self.position.statement += 1;
            flow = flow.min(self.statement(nodes, statement));
        }
        flow
    }

    fn statement(&mut self, nodes: &mut Vec<Node>, Statement { span, kind }: &Statement) -> Flow {
        let span = *span;
        match kind {
            StatementKind::Assign(target, value) => {
                let value = self.expression(value);
                self.refuse_mutation(target);
                self.bind(nodes, target, value);
            }
            StatementKind::Expr(expr) => {
                let (problems_before, value) = (self.problems.len(), self.expression(expr));
                let may_hide_a_call = self.problems.len() > problems_before
                    || (problems_before > 0 && matches!(value.ty, Type::Any));
                if !value.node.facts.calls() && expr.as_text().is_none() && !may_hide_a_call {
                    self.report(
                        Code::UnusedValue,
                        span,
                        "this value is thrown away, and nothing is changed in place; write name = ...",
                    );
                }
                nodes.push(value.node);
            }
            StatementKind::Return(value) => {
                nodes.push(Node::new(Form::Return, vec![self.expression(value).node], span));
                return Flow::Leaves;
            }
            StatementKind::Break | StatementKind::Continue if self.scope.level() == 0 => {
                drop(self.report(Code::Syntax, span, "this is outside any `for`"))
            }
            StatementKind::Break | StatementKind::Continue => {
                nodes.push(Node::leaf(
                    if matches!(kind, StatementKind::Break) { Form::Break } else { Form::Continue },
                    span,
                ));
                return Flow::Leaves;
            }
            StatementKind::If { arms, otherwise } => {
                return self.branches(nodes, arms, otherwise, span);
            }
            StatementKind::For { target, source, body } => {
                self.for_loop(nodes, target, source, body, span)
            }
            StatementKind::Nothing => {}
            StatementKind::Broken { binds, returns } => {
                binds.iter().for_each(|name| self.scope.bind(name.clone(), State::Broken));
                return if *returns { Flow::Unknown } else { Flow::GoesOn };
            }
        }
        Flow::GoesOn
    }

    fn refuse_mutation(&mut self, target: &Target) {
        let name = match target {
            Target::Name(name) => name,
            Target::Tuple(_, parts) => {
                return parts.iter().for_each(|part| self.refuse_mutation(part));
            }
        };
        let (root, field) = name
            .text
            .split_once('.')
            .map_or((name.text.as_str(), None), |(root, field)| (root, Some(field)));
        let Some(Variable { level, state: State::Bound(value) }) = self.scope.get(root) else {
            return;
        };
        let message = match field {
            // Such a name would hide the field, while the object itself stayed as it was.
            Some(field) if value.ty.may_be(Kinds::OBJECT) => {
                format!("values cannot be changed; write {root} = {{**{root}, \"{field}\": value}}")
            }
            None if *level < self.scope.level() => {
                format!("a loop cannot bind the outer `{root}` again; {}", habits::ACCUMULATE)
            }
            _ => return,
        };
        self.report(Code::Unsupported, name.span, message);
    }

    fn path(&mut self, statements: &[Statement]) -> Path {
        let (mark, mut nodes) = (self.scope.mark(), Vec::new());
        let flow = self.statements(&mut nodes, statements);
        Path { nodes, flow, changes: self.scope.take_changes_since(mark) }
    }

    fn branches(
        &mut self,
        nodes: &mut Vec<Node>,
        arms: &[(Expr, Vec<Statement>)],
        otherwise: &[Statement],
        span: Span,
    ) -> Flow {
        if arms.len() > usize::from(MAX_NODE_DEPTH) {
            self.report(
                Code::Limit,
                span,
                "this `if` has too many branches; look the value up in an object",
            );
            for (_, body) in arms {
                self.path(body)
                    .changes
                    .into_keys()
                    .for_each(|name| self.scope.bind(name, State::Broken));
            }
            return Flow::Unknown;
        }
        let (tests, mut paths): (Vec<_>, Vec<_>) =
            arms.iter().map(|(test, body)| (self.condition(test).node, self.path(body))).unzip();
        paths.push(self.path(otherwise));
        let flow = paths.iter().map(|path| path.flow).max().unwrap_or(Flow::GoesOn);
        self.merge_bindings(&mut paths, span);

        let mut blocks = paths.into_iter().rev().map(|path| block(path.nodes, span));
        let last = blocks.next().unwrap_or_else(|| Node::constant(Value::Null, span));
        let chain = tests.into_iter().rev().zip(blocks).fold(last, |otherwise, (test, then)| {
            Node::new(Form::If, vec![test, then, otherwise], span)
        });
        nodes.push(if chain.facts.depth > MAX_NODE_DEPTH {
            self.too_deep(span).node
        } else {
            chain
        });
        flow
    }

    /// Gives each name that a path binds one cell, which every path that goes on fills.
    fn merge_bindings(&mut self, paths: &mut [Path], span: Span) {
        let names: IndexSet<_> = paths
            .iter()
            .filter(|path| path.flow != Flow::Leaves)
            .flat_map(|path| path.changes.keys().cloned())
            .collect();
        for name in names {
            let slot = self.scope.new_slot();
            let mut merged = State::Bound(Typed {
                null_is_declared: true,
                is_set: true,
                ..Typed::new(Node::leaf(Form::Var(slot), span), Type::Never)
            });
            for path in paths.iter_mut().filter(|path| path.flow != Flow::Leaves) {
                let state = path
                    .changes
                    .get(&name)
                    .or(self.scope.get(&name))
                    .map(|variable| &variable.state);
                match (&mut merged, state) {
                    (State::Bound(all), Some(State::Bound(own))) => {
                        all.ty = all.ty.join(&own.ty);
                        all.null_is_declared &= own.null_is_declared;
                        all.is_set &= own.is_set;
                        path.nodes.push(Node::set(slot, own.node.clone()));
                    }
                    (State::Broken, _) | (_, Some(State::Broken)) => merged = State::Broken,
                    _ if path.flow == Flow::Unknown => {}
                    _ => {
                        merged = State::Partial(
                            "is not bound on every path; give it a value before the `if`, or in an `else`",
                        )
                    }
                }
            }
            self.scope.bind(name, merged);
        }
    }

    fn for_loop(
        &mut self,
        nodes: &mut Vec<Node>,
        target: &Target,
        source: &Expr,
        body: &[Statement],
        span: Span,
    ) {
        let source = self.expression(source);
        let source = self.iterable(source, "`for`");
        let (mark, problems_before) = (self.scope.mark(), self.problems.len());
        let each = self.each(source, span, |this| {
            let (item, mut nodes) = (this.item(span), Vec::new());
            this.bind(&mut nodes, target, item);
            this.statements(&mut nodes, body);
            Typed::new(block(nodes, span), Type::Null)
        });
        let is_faulty = self.problems.len() > problems_before;
        for (name, inner) in self.scope.take_changes_since(mark) {
            let was_refused = matches!(inner.state, State::Broken)
                || (is_faulty && self.scope.get(&name).is_some());
            let why =
                "is bound only inside the `for`; to keep results write name = [... for x in xs]";
            self.scope.bind(name, if was_refused { State::Broken } else { State::Partial(why) });
        }
        let each = each.with_loop(|each| each.is_statement = true).node;
        nodes.push(if each.facts.depth > MAX_NODE_DEPTH { self.too_deep(span).node } else { each });
    }
}
