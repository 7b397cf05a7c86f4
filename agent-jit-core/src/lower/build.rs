//! Constructors for the pieces of core form that lowering makes up.

use smol_str::SmolStr;

use super::globals;
use crate::ir::{
    Argument, Constant, Element, Expr, ExprKind, MethodCall, Name, Statement, StatementKind,
    Target, TargetKind, VariableId,
};
use crate::library;
use crate::operator::{Binary, Comparison, Nulls, Unary};
use crate::source::Span;
use crate::syntax::ast;
use crate::value::Builtin;

pub(super) fn invalid(span: Span) -> Expr {
    Expr::new(span, ExprKind::Invalid(Vec::new()))
}

pub(super) fn constant(span: Span, constant: Constant) -> Expr {
    Expr::new(span, ExprKind::Constant(constant))
}

pub(super) fn none(span: Span) -> Expr {
    constant(span, Constant::None)
}

pub(super) fn boolean(span: Span, flag: bool) -> Expr {
    constant(span, Constant::Bool(flag))
}

pub(super) fn integer(span: Span, integer: i64) -> Expr {
    constant(span, Constant::Int(integer))
}

pub(super) fn text(span: Span, text: impl Into<SmolStr>) -> Expr {
    constant(span, Constant::Text(text.into()))
}

pub(super) fn name(name: &ast::Name) -> Name {
    Name { span: name.span, text: name.text.clone() }
}

pub(super) fn variable(span: Span, variable: VariableId) -> Expr {
    Expr::new(span, ExprKind::Variable(variable))
}

/// A second use of a constant or a variable. Nothing for any other expression.
pub(super) fn repeat(leaf: &Expr) -> Option<Expr> {
    let kind = match &leaf.kind {
        ExprKind::Constant(constant) => ExprKind::Constant(constant.clone()),
        ExprKind::Variable(variable) => ExprKind::Variable(*variable),
        ExprKind::SpelledNone => ExprKind::SpelledNone,
        _ => return None,
    };
    Some(Expr::new(leaf.span, kind))
}

pub(super) fn list(span: Span, items: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::new(span, ExprKind::List(items.into_iter().map(Element::One).collect()))
}

pub(super) fn tuple(span: Span, items: impl IntoIterator<Item = Expr>) -> Expr {
    Expr::new(span, ExprKind::Tuple(items.into_iter().map(Element::One).collect()))
}

/// One of Python's builtins or classes, whatever the program has bound to its name.
pub(super) fn standard(span: Span, name: &str) -> Expr {
    globals::find(name)
        .and_then(|member| globals::value(member, span))
        .unwrap_or_else(|| invalid(span))
}

pub(super) fn call(span: Span, callee: Expr, arguments: impl IntoIterator<Item = Expr>) -> Expr {
    let arguments = arguments.into_iter().map(Argument::Positional).collect();
    Expr::new(span, ExprKind::Call { callee: Box::new(callee), arguments })
}

pub(super) fn call_standard(
    span: Span,
    name: &str,
    arguments: impl IntoIterator<Item = Expr>,
) -> Expr {
    call(span, standard(span, name), arguments)
}

pub(super) fn call_builtin(
    span: Span,
    builtin: &'static Builtin,
    arguments: impl IntoIterator<Item = Expr>,
) -> Expr {
    call(span, Expr::new(span, ExprKind::Builtin(builtin)), arguments)
}

pub(super) fn method_call(
    span: Span,
    receiver: Expr,
    name: Name,
    arguments: Vec<Argument>,
) -> Expr {
    let methods = library::methods(&name.text);
    Expr::new(span, ExprKind::Method(Box::new(MethodCall { receiver, name, methods, arguments })))
}

/// `list.append(item)`
pub(super) fn append(list: VariableId, item: Expr) -> Expr {
    let span = item.span;
    let name = Name { span, text: SmolStr::new_static("append") };
    method_call(span, variable(span, list), name, vec![Argument::Positional(item)])
}

pub(super) fn not(operand: Expr) -> Expr {
    let span = operand.span;
    let operand = Box::new(operand);
    Expr::new(span, ExprKind::Unary { operator: Unary::Not, operand, nulls: Nulls::AsPython })
}

pub(super) fn binary(left: Expr, operator: Binary, right: Expr) -> Expr {
    let span = left.span;
    let rest = vec![(operator, right)];
    Expr::new(span, ExprKind::Binary { first: Box::new(left), rest, nulls: Nulls::AsPython })
}

pub(super) fn compare(left: Expr, comparison: Comparison, right: Expr) -> Expr {
    let span = left.span;
    let rest = vec![(comparison, right)];
    Expr::new(span, ExprKind::Compare { first: Box::new(left), rest, nulls: Nulls::AsPython })
}

/// The tests joined by `and`, or `True` if there are none.
pub(super) fn all_of(span: Span, mut tests: Vec<Expr>) -> Expr {
    if tests.len() > 1 {
        return Expr::new(span, ExprKind::And(tests));
    }
    tests.pop().unwrap_or_else(|| boolean(span, true))
}

pub(super) fn conditional(span: Span, test: Expr, then: Expr, otherwise: Expr) -> Expr {
    let kind = ExprKind::Conditional {
        test: Box::new(test),
        then: Box::new(then),
        otherwise: Box::new(otherwise),
    };
    Expr::new(span, kind)
}

/// `variable := value`
pub(super) fn walrus(variable: VariableId, value: Expr) -> Expr {
    Expr::new(value.span, ExprKind::Assign { variable, value: Box::new(value) })
}

pub(super) fn index(base: Expr, index: Expr) -> Expr {
    Expr::new(index.span, ExprKind::Index { base: Box::new(base), index: Box::new(index) })
}

/// `value`, after `statements` have run.
pub(super) fn block(statements: Vec<Statement>, value: Expr) -> Expr {
    if statements.is_empty() {
        return value;
    }
    Expr::new(value.span, ExprKind::Block { statements, value: Box::new(value) })
}

pub(super) fn target(span: Span, variable: VariableId) -> Target {
    Target { span, kind: TargetKind::Variable(variable) }
}

pub(super) fn statement(span: Span, kind: StatementKind) -> Statement {
    Statement { span, kind }
}

pub(super) fn evaluate(expr: Expr) -> Statement {
    statement(expr.span, StatementKind::Expr(expr))
}

pub(super) fn assign(variable: VariableId, value: Expr) -> Statement {
    let span = value.span;
    statement(span, StatementKind::Assign { targets: [target(span, variable)].into(), value })
}

pub(super) fn update(variable: VariableId, operator: Binary, value: Expr) -> Statement {
    let span = value.span;
    let target = Box::new(target(span, variable));
    statement(span, StatementKind::Update { target, operator, value })
}

pub(super) fn if_else(test: Expr, then: Vec<Statement>, otherwise: Vec<Statement>) -> Statement {
    statement(test.span, StatementKind::If { arms: vec![(test, then)], otherwise })
}

pub(super) fn for_each(target: Target, source: Expr, body: Vec<Statement>) -> Statement {
    statement(source.span, StatementKind::For { target, source, body, otherwise: Vec::new() })
}

pub(super) fn yield_value(value: Expr) -> Statement {
    evaluate(Expr::new(value.span, ExprKind::Yield(Box::new(value))))
}

pub(super) fn return_value(value: Expr) -> Statement {
    statement(value.span, StatementKind::Return(value))
}
