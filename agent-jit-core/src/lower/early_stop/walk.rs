//! The parts of the core form's nodes. The order is not that of evaluation.

use crate::ir::{
    Argument, Bounds, Clause, Element, Entry, Expr, ExprKind, Output, Piece, Statement,
    StatementKind, Target, TargetKind, ToolArgument,
};

pub(in crate::lower) enum Part<'a> {
    Expr(&'a mut Expr),
    Target(&'a mut Target),
    Block(&'a mut [Statement]),
}

impl Part<'_> {
    /// The parts directly inside this one. A block's are those of its statements.
    pub(in crate::lower) fn children(self, visit: &mut impl FnMut(Part<'_>)) {
        match self {
            Self::Expr(expr) => of_expr(expr, visit),
            Self::Target(target) => of_target(target, visit),
            Self::Block(block) => block.iter_mut().for_each(|inner| of_statement(inner, visit)),
        }
    }
}

pub(super) fn of_statement(statement: &mut Statement, visit: &mut impl FnMut(Part<'_>)) {
    match &mut statement.kind {
        StatementKind::Expr(value)
        | StatementKind::Return(value)
        | StatementKind::Raise(Some(value)) => {
            visit(Part::Expr(value));
        }
        StatementKind::Assign { targets, value } => {
            visit(Part::Expr(value));
            targets.iter_mut().for_each(|target| visit(Part::Target(target)));
        }
        StatementKind::Update { target, value, .. } => {
            visit(Part::Target(target));
            visit(Part::Expr(value));
        }
        StatementKind::Delete(target) => visit(Part::Target(target)),
        StatementKind::If { arms, otherwise } => {
            for (test, body) in arms {
                visit(Part::Expr(test));
                visit(Part::Block(body));
            }
            visit(Part::Block(otherwise));
        }
        StatementKind::While { test, body, otherwise } => {
            visit(Part::Expr(test));
            visit(Part::Block(body));
            visit(Part::Block(otherwise));
        }
        StatementKind::For { target, source, body, otherwise } => {
            visit(Part::Expr(source));
            visit(Part::Target(target));
            visit(Part::Block(body));
            visit(Part::Block(otherwise));
        }
        StatementKind::Try(attempt) => {
            visit(Part::Block(&mut attempt.body));
            for handler in &mut attempt.handlers {
                handler.classes.iter_mut().for_each(|classes| visit(Part::Expr(classes)));
                visit(Part::Block(&mut handler.body));
            }
            visit(Part::Block(&mut attempt.otherwise));
            visit(Part::Block(&mut attempt.finally));
        }
        StatementKind::Break | StatementKind::Continue | StatementKind::Raise(None) => {}
    }
}

fn of_target(target: &mut Target, visit: &mut impl FnMut(Part<'_>)) {
    match &mut target.kind {
        TargetKind::Variable(_) => {}
        TargetKind::Item { base, index } => each([&mut **base, index], visit),
        TargetKind::Slice { base, bounds } => of_slice(base, bounds, visit),
        TargetKind::Unpack { parts, .. } => {
            parts.iter_mut().for_each(|part| visit(Part::Target(part)))
        }
    }
}

fn each<'a>(exprs: impl IntoIterator<Item = &'a mut Expr>, visit: &mut impl FnMut(Part<'_>)) {
    exprs.into_iter().for_each(|expr| visit(Part::Expr(expr)));
}

fn of_slice(
    base: &mut Expr,
    Bounds { start, stop, step }: &mut Bounds,
    visit: &mut impl FnMut(Part<'_>),
) {
    visit(Part::Expr(base));
    each([start, stop, step].into_iter().flatten(), visit);
}

fn of_arguments(arguments: &mut [Argument], visit: &mut impl FnMut(Part<'_>)) {
    for Argument::Positional(value)
    | Argument::Spread(value)
    | Argument::Keyword(_, value)
    | Argument::SpreadKeywords(value) in arguments
    {
        visit(Part::Expr(value));
    }
}

pub(super) fn of_clause(clause: &mut Clause, visit: &mut impl FnMut(Part<'_>)) {
    match clause {
        Clause::For { target, source: value } | Clause::Let { target, value } => {
            visit(Part::Expr(value));
            visit(Part::Target(target));
        }
        Clause::Row { target, rows } => {
            visit(Part::Expr(&mut rows.source));
            visit(Part::Target(target));
        }
        Clause::If(test) => visit(Part::Expr(test)),
    }
}

pub(super) fn of_output(output: &mut Output, visit: &mut impl FnMut(Part<'_>)) {
    match output {
        Output::List(item) | Output::Set(item) => visit(Part::Expr(item)),
        Output::Dict { key, value } => each([key, value], visit),
    }
}

fn of_expr(expr: &mut Expr, visit: &mut impl FnMut(Part<'_>)) {
    match &mut expr.kind {
        ExprKind::Constant(_)
        | ExprKind::Variable(_)
        | ExprKind::Builtin(_)
        | ExprKind::Class(_)
        | ExprKind::SpelledNone => {}
        ExprKind::Function { defaults: parts, .. }
        | ExprKind::And(parts)
        | ExprKind::Or(parts)
        | ExprKind::Invalid(parts) => each(parts, visit),
        ExprKind::List(elements) | ExprKind::Tuple(elements) | ExprKind::Set(elements) => {
            for Element::One(item) | Element::Spread(item) in elements {
                visit(Part::Expr(item));
            }
        }
        ExprKind::Dict(entries) => {
            for entry in entries {
                match entry {
                    Entry::Pair(key, value) => each([key, value], visit),
                    Entry::Spread(fields) => visit(Part::Expr(fields)),
                }
            }
        }
        ExprKind::Template(pieces) => {
            for piece in pieces {
                if let Piece::Field { value, spec, .. } = piece {
                    each([value].into_iter().chain(spec.as_deref_mut()), visit);
                }
            }
        }
        ExprKind::Binary { first, rest, .. } => {
            visit(Part::Expr(first));
            each(rest.iter_mut().map(|(_, operand)| operand), visit);
        }
        ExprKind::Compare { first, rest, .. } => {
            visit(Part::Expr(first));
            each(rest.iter_mut().map(|(_, operand)| operand), visit);
        }
        ExprKind::Unary { operand: inner, .. }
        | ExprKind::Assign { value: inner, .. }
        | ExprKind::Attribute { base: inner, .. }
        | ExprKind::RowField { row: inner, .. }
        | ExprKind::Yield(inner) => visit(Part::Expr(inner)),
        ExprKind::Conditional { test, then, otherwise } => {
            each([&mut **test, then, otherwise], visit)
        }
        ExprKind::Index { base, index } => each([&mut **base, index], visit),
        ExprKind::Slice { base, bounds } => of_slice(base, bounds, visit),
        ExprKind::Rows(rows) => visit(Part::Expr(&mut rows.source)),
        ExprKind::FieldOrVariable(choice) => visit(Part::Expr(&mut choice.row)),
        ExprKind::Call { callee, arguments } => {
            visit(Part::Expr(callee));
            of_arguments(arguments, visit);
        }
        ExprKind::Method(call) => {
            visit(Part::Expr(&mut call.receiver));
            of_arguments(&mut call.arguments, visit);
        }
        ExprKind::Tool(call) => {
            for ToolArgument::Named(_, value) | ToolArgument::Spread(value) in &mut call.arguments {
                visit(Part::Expr(value));
            }
        }
        ExprKind::Collect(collect) => {
            collect.clauses.iter_mut().for_each(|clause| of_clause(clause, visit));
            of_output(&mut collect.output, visit);
            each(&mut collect.enough, visit);
        }
        ExprKind::Block { statements, value } => {
            visit(Part::Block(statements));
            visit(Part::Expr(value));
        }
        ExprKind::Attempt { body, default } => {
            each([&mut **body].into_iter().chain(default.as_deref_mut()), visit);
        }
    }
}
