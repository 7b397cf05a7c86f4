//! A tree as text, with only the brackets that precedence needs. On the way it asserts that each
//! node's span lies within its parent's.

use crate::ops::{Arithmetic, Comparison};
use crate::syntax::Span;
use crate::syntax::ast::{
    Argument, Element, Entry, Expr, ExprKind, Label, Piece, Statement, StatementKind, Suffix,
    SuffixKind, Target, Yield,
};

/// Python's precedence, written apart from the parser's table so that each checks the other.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Level {
    Loosest,
    Or,
    And,
    Not,
    Comparison,
    Intersection,
    Sum,
    Product,
    Sign,
    Power,
    Postfix,
    Atom,
}

pub(super) fn program(statements: &[Statement], source: Span) -> String {
    block(statements, "", source)
}

fn inside(span: Span, parent: Span) -> Span {
    assert!(
        parent.start <= span.start && span.start <= span.end && span.end <= parent.end,
        "{span:?} is outside {parent:?}"
    );
    span
}

fn joined<T>(items: &[T], separator: &str, print: impl Fn(&T) -> String) -> String {
    items.iter().map(print).collect::<Vec<_>>().join(separator)
}

fn block(statements: &[Statement], indent: &str, parent: Span) -> String {
    joined(statements, "", |statement| {
        let span = inside(statement.span, parent);
        let value = |value| expression(value, Level::Loosest, span);
        let body = |body| block(body, &format!("{indent}  "), span);
        indent.to_owned()
            + &match &statement.kind {
                StatementKind::Assign(names, bound) => {
                    format!("{} = {}\n", target(names, span), value(bound))
                }
                StatementKind::Expr(bare) => format!("{}\n", value(bare)),
                StatementKind::Return(returned) => format!("return {}\n", value(returned)),
                StatementKind::If { arms, otherwise } => {
                    let arms: Vec<_> = arms
                        .iter()
                        .map(|(test, then)| format!("if {}:\n{}", value(test), body(then)))
                        .collect();
                    let last = if otherwise.is_empty() {
                        String::new()
                    } else {
                        format!("{indent}else:\n{}", body(otherwise))
                    };
                    arms.join(&format!("{indent}el")) + &last
                }
                StatementKind::For { target: names, source, body: steps } => {
                    format!("for {} in {}:\n{}", target(names, span), value(source), body(steps))
                }
                StatementKind::Break => "break\n".to_owned(),
                StatementKind::Continue => "continue\n".to_owned(),
                StatementKind::Nothing | StatementKind::Broken { .. } => "pass\n".to_owned(),
            }
    })
}

fn target(names: &Target, parent: Span) -> String {
    match names {
        Target::Name(name) => {
            inside(name.span, parent);
            name.text.to_string()
        }
        Target::Tuple(span, parts) => {
            format!("({})", joined(parts, ", ", |part| target(part, inside(*span, parent))))
        }
    }
}

fn expression(expr: &Expr, least: Level, parent: Span) -> String {
    let (level, text) = unbracketed(&expr.kind, inside(expr.span, parent));
    if level < least { format!("({text})") } else { text }
}

fn unbracketed(kind: &ExprKind, span: Span) -> (Level, String) {
    let at = |expr: &Expr, least| expression(expr, least, span);
    match kind {
        ExprKind::Lambda(names, body) => (
            Level::Loosest,
            format!("lambda {}: {}", target(names, span), at(body, Level::Loosest)),
        ),
        ExprKind::Conditional(parts) => {
            let [then, test, otherwise] = &**parts;
            (
                Level::Loosest,
                format!(
                    "{} if {} else {}",
                    at(then, Level::Or),
                    at(test, Level::Or),
                    at(otherwise, Level::Loosest)
                ),
            )
        }
        ExprKind::Or(operands) => {
            (Level::Or, joined(operands, " or ", |operand| at(operand, Level::And)))
        }
        ExprKind::And(operands) => {
            (Level::And, joined(operands, " and ", |operand| at(operand, Level::Not)))
        }
        ExprKind::Not(operand) => (Level::Not, format!("not {}", at(operand, Level::Not))),
        ExprKind::Compare(first, rest) => {
            let rest = joined(rest, "", |(comparison, right)| {
                format!(" {} {}", symbol(*comparison), at(right, Level::Intersection))
            });
            (Level::Comparison, at(first, Level::Intersection) + &rest)
        }
        ExprKind::Arithmetic(first, rest) => {
            let (level, left, right) = match rest.first().unwrap().0 {
                Arithmetic::Intersect => (Level::Intersection, Level::Sum, Level::Sum),
                Arithmetic::Add | Arithmetic::Subtract => {
                    (Level::Sum, Level::Product, Level::Product)
                }
                Arithmetic::Power => (Level::Power, Level::Postfix, Level::Sign),
                _ => (Level::Product, Level::Sign, Level::Sign),
            };
            (
                level,
                at(first, left)
                    + &joined(rest, "", |(operation, operand)| {
                        format!(" {} {}", operation.symbol(), at(operand, right))
                    }),
            )
        }
        ExprKind::Negate(operand) => (Level::Sign, format!("-{}", at(operand, Level::Sign))),
        ExprKind::Postfix(base, suffixes) => (
            Level::Postfix,
            at(base, Level::Atom) + &joined(suffixes, "", |next| suffix(next, span)),
        ),
        // A dot straight after digits would be read as part of the number.
        ExprKind::Int(integer) => (Level::Postfix, integer.to_string()),
        ExprKind::Float(float) => (Level::Postfix, format!("{float:?}")),
        other => (Level::Atom, atom(other, span)),
    }
}

fn atom(kind: &ExprKind, span: Span) -> String {
    let value = |expr: &Expr| expression(expr, Level::Loosest, span);
    let element = |element: &Element| match element {
        Element::One(item) => value(item),
        Element::Spread(items) => format!("*{}", value(items)),
    };
    match kind {
        ExprKind::Null => "None".to_owned(),
        ExprKind::Bool(flag) => flag.to_string(),
        ExprKind::Text(text) => serde_json::to_string(text.as_str()).unwrap(),
        ExprKind::Name(name) => name.to_string(),
        ExprKind::Template(pieces) => format!("f'{}'", template(pieces, span)),
        ExprKind::List(elements) => format!("[{}]", joined(elements, ",\n", element)),
        ExprKind::Set(elements) => format!("{{{},}}", joined(elements, ", ", element)),
        ExprKind::Object(entries) => {
            let entry = |entry: &Entry| match entry {
                Entry::Pair(key, item) => format!("{}: {}", value(key), value(item)),
                Entry::Spread(object) => format!("**{}", value(object)),
            };
            format!("{{{}}}", joined(entries, ", ", entry))
        }
        ExprKind::Comprehension(comprehension) => {
            let operand = |expr: &Expr| expression(expr, Level::Or, span);
            let clauses = joined(&comprehension.clauses, "", |clause| {
                let conditions =
                    joined(&clause.conditions, "", |test| format!(" if {}", operand(test)));
                format!(
                    " for {} in {}{conditions}",
                    target(&clause.target, span),
                    operand(&clause.source)
                )
            });
            match &comprehension.yields {
                Yield::Item(item) => format!("[{}{clauses}]", value(item)),
                Yield::Member(item) => format!("{{{}{clauses}}}", value(item)),
                Yield::Pair(key, item) => format!("{{{}: {}{clauses}}}", value(key), value(item)),
            }
        }
        other => format!("<{other:?}>"),
    }
}

fn template(pieces: &[Piece], span: Span) -> String {
    joined(pieces, "", |piece| match piece {
        Piece::Text(text) => text.replace('{', "{{").replace('}', "}}"),
        Piece::Field { value, repr, spec } => {
            let spec =
                if spec.is_empty() { String::new() } else { format!(":{}", template(spec, span)) };
            let value = expression(value, Level::Or, span).replace('\n', " ");
            format!("{{ {value}{}{spec}}}", if *repr { "!r" } else { "" })
        }
    })
}

fn suffix(suffix: &Suffix, parent: Span) -> String {
    let span = inside(suffix.span, parent);
    let value = |expr: &Expr| expression(expr, Level::Loosest, span);
    let argument = |Argument { label, value: given }: &Argument| match label {
        Label::Positional => value(given),
        Label::Keyword(name) => format!("{}={}", name.text, value(given)),
        Label::Spread => format!("**{}", value(given)),
    };
    match &suffix.kind {
        SuffixKind::Field(name) => format!(".{name}"),
        SuffixKind::Index(index) => format!("[{}]", value(index)),
        SuffixKind::Slice(bounds) => {
            format!(
                "[{}]",
                joined(&**bounds, ":", |bound| bound.as_ref().map(value).unwrap_or_default())
            )
        }
        SuffixKind::Call(arguments) => format!("({})", joined(arguments, ", ", argument)),
    }
}

fn symbol(comparison: Comparison) -> &'static str {
    match comparison {
        Comparison::Equal => "==",
        Comparison::NotEqual => "!=",
        Comparison::Less => "<",
        Comparison::LessOrEqual => "<=",
        Comparison::Greater => ">",
        Comparison::GreaterOrEqual => ">=",
        Comparison::In => "in",
        Comparison::NotIn => "not in",
    }
}
