//! The parts of a syntax tree's nodes.

use smol_str::SmolStr;

use crate::syntax::ast::{
    Bounds, Element, Entry, Expr, ExprKind, Output, Piece, Statement, StatementKind, SuffixKind,
    Target, TargetKind,
};

pub(super) fn as_name(expr: &Expr) -> Option<&str> {
    match &expr.kind {
        ExprKind::Name(name) => Some(name),
        _ => None,
    }
}

/// The blocks of a statement that belong to the same function as it does.
pub(super) fn blocks(statement: &Statement, visit: &mut dyn FnMut(&[Statement])) {
    match &statement.kind {
        StatementKind::If { arms, otherwise } => {
            for (_, body) in arms {
                visit(body);
            }
            visit(otherwise);
        }
        StatementKind::While { body, otherwise, .. } => {
            visit(body);
            visit(otherwise);
        }
        StatementKind::For(each) => {
            visit(&each.body);
            visit(&each.otherwise);
        }
        StatementKind::Try(attempt) => {
            visit(&attempt.body);
            for handler in &attempt.handlers {
                visit(&handler.body);
            }
            visit(&attempt.otherwise);
            visit(&attempt.finally);
        }
        StatementKind::With { body, .. } => visit(body),
        StatementKind::Match { cases, .. } => {
            for case in cases {
                visit(&case.body);
            }
        }
        _ => {}
    }
}

/// The expressions of a statement that are outside its blocks.
pub(super) fn own_expressions(statement: &Statement, visit: &mut dyn FnMut(&Expr)) {
    match &statement.kind {
        StatementKind::Expr(value)
        | StatementKind::Return(Some(value))
        | StatementKind::Raise { exception: Some(value), .. }
        | StatementKind::While { test: value, .. } => visit(value),
        StatementKind::Assign { targets, value } => {
            visit(value);
            for target in targets {
                target_expressions(target, visit);
            }
        }
        StatementKind::Update { target, value, .. } => {
            target_expressions(target, visit);
            visit(value);
        }
        StatementKind::If { arms, .. } => arms.iter().for_each(|(test, _)| visit(test)),
        StatementKind::For(each) => visit(&each.source),
        StatementKind::Assert { test, message } => {
            visit(test);
            message.as_deref().into_iter().for_each(visit);
        }
        StatementKind::With { items, .. } => items.iter().for_each(|item| visit(&item.manager)),
        StatementKind::Match { subject, cases } => {
            visit(subject);
            cases.iter().filter_map(|case| case.guard.as_ref()).for_each(visit);
        }
        StatementKind::Def(def) => {
            let defaults = def.parameters.iter().filter_map(|p| p.default.as_ref());
            def.decorators.iter().chain(defaults).for_each(visit);
        }
        _ => {}
    }
}

fn target_expressions(target: &Target, visit: &mut dyn FnMut(&Expr)) {
    match &target.kind {
        TargetKind::Name(_) => {}
        TargetKind::Field { base, .. } => visit(base),
        TargetKind::Item { base, index } => {
            visit(base);
            visit(index);
        }
        TargetKind::Slice { base, bounds } => {
            visit(base);
            bound_expressions(bounds, visit);
        }
        TargetKind::Unpack { parts, .. } => {
            for part in parts {
                target_expressions(part, visit);
            }
        }
    }
}

pub(super) fn target_names(target: &Target, visit: &mut dyn FnMut(&SmolStr)) {
    match &target.kind {
        TargetKind::Name(name) => visit(name),
        TargetKind::Unpack { parts, .. } => {
            for part in parts {
                target_names(part, visit);
            }
        }
        _ => {}
    }
}

fn bound_expressions(bounds: &Bounds, visit: &mut dyn FnMut(&Expr)) {
    [&bounds.start, &bounds.stop, &bounds.step].into_iter().flatten().for_each(visit);
}

fn piece_expressions(pieces: &[Piece], visit: &mut dyn FnMut(&Expr)) {
    for piece in pieces {
        if let Piece::Field { value, spec, .. } = piece {
            visit(value);
            piece_expressions(spec, visit);
        }
    }
}

pub(super) fn suffix_expressions(suffix: &SuffixKind, visit: &mut dyn FnMut(&Expr)) {
    match suffix {
        SuffixKind::Field(_) => {}
        SuffixKind::Index(index) => visit(index),
        SuffixKind::Slice(bounds) => bound_expressions(bounds, visit),
        SuffixKind::Call(arguments) => arguments.iter().for_each(|given| visit(&given.value)),
    }
}

pub(super) fn children(expr: &Expr, visit: &mut dyn FnMut(&Expr)) {
    match &expr.kind {
        ExprKind::Template(pieces) => piece_expressions(pieces, visit),
        ExprKind::List(elements) | ExprKind::Tuple(elements) | ExprKind::Set(elements) => {
            for Element::One(item) | Element::Spread(item) in elements {
                visit(item);
            }
        }
        ExprKind::Dict(entries) => {
            for entry in entries {
                match entry {
                    Entry::Pair(key, value) => [key, value].into_iter().for_each(&mut *visit),
                    Entry::Spread(fields) => visit(fields),
                }
            }
        }
        ExprKind::Comprehension(comprehension) => {
            for clause in &comprehension.clauses {
                visit(&clause.source);
                clause.conditions.iter().for_each(&mut *visit);
            }
            match &comprehension.output {
                Output::List(item) | Output::Generator(item) | Output::Set(item) => visit(item),
                Output::Dict { key, value } => [key, value].into_iter().for_each(visit),
            }
        }
        ExprKind::Postfix(base, suffixes) => {
            visit(base);
            for suffix in suffixes {
                suffix_expressions(&suffix.kind, visit);
            }
        }
        ExprKind::Binary(first, rest) => {
            visit(first);
            rest.iter().for_each(|(_, operand)| visit(operand));
        }
        ExprKind::Compare(first, rest) => {
            visit(first);
            rest.iter().for_each(|(_, operand)| visit(operand));
        }
        ExprKind::And(operands) | ExprKind::Or(operands) => operands.iter().for_each(visit),
        ExprKind::Conditional { test, then, otherwise } => {
            [test, then, otherwise].into_iter().for_each(|part| visit(part));
        }
        ExprKind::Lambda(lambda) => {
            lambda.parameters.iter().filter_map(|p| p.default.as_ref()).for_each(&mut *visit);
            visit(&lambda.body);
        }
        ExprKind::Unary(_, inner)
        | ExprKind::Assign(_, inner)
        | ExprKind::Await(inner)
        | ExprKind::Yield(Some(inner))
        | ExprKind::YieldFrom(inner) => visit(inner),
        _ => {}
    }
}

/// Whether `test` holds for some child of `expr`.
pub(super) fn any_child(expr: &Expr, test: &mut dyn FnMut(&Expr) -> bool) -> bool {
    let mut found = false;
    children(expr, &mut |child| found = found || test(child));
    found
}

/// Whether `expr` is a lambda or a comprehension that binds `name`.
pub(super) fn binds(expr: &Expr, name: &str) -> bool {
    match &expr.kind {
        ExprKind::Lambda(lambda) => lambda.parameters.iter().any(|p| p.name.text == name),
        ExprKind::Comprehension(comprehension) => {
            let mut found = false;
            for clause in &comprehension.clauses {
                target_names(&clause.target, &mut |bound| found |= bound == name);
            }
            found
        }
        _ => false,
    }
}
